//! A plan for a terminal.

use anstyle::AnsiColor;

use super::Plan;
use crate::report::text::{self, STRONG, paint};
use crate::report::{Grouping, printable};

impl Plan {
    pub(super) fn text(&self) -> String {
        let colour = |is_harmful: bool| {
            if is_harmful { AnsiColor::Red } else { AnsiColor::Cyan }.on_default().bold()
        };
        let mut text =
            paint(if self.summary.wiped > 0 { colour(true) } else { STRONG }, &self.headline())
                + "\n\n";
        for change in &self.changes {
            text += &format!(
                "{} {}: {}\n",
                paint(colour(change.action.wipes()), &format!("{:9}", change.verb())),
                paint(STRONG, &change.subject()),
                change.size()
            );
            let details = change
                .servers()
                .map(|names| format!("servers: {names}"))
                .into_iter()
                .chain(change.causes().map(|cause| format!("because: {cause}")));
            text.extend(
                details
                    .chain((!change.note.is_empty()).then(|| format!("note:    {}", change.note)))
                    .map(|line| format!("          {}\n", printable(&line))),
            );
            text += "\n";
        }
        text + &text::write(&self.report, Grouping::ByObject)
    }
}
