//! A plan for a terminal.

use anstyle::{AnsiColor, Style};

use super::{PlanReport, Planned};
use crate::report::text::{self, STRONG, paint};
use crate::report::{Grouping, printable};

const HARMFUL: Style = AnsiColor::Red.on_default().bold();
const HARMLESS: Style = AnsiColor::Cyan.on_default().bold();

impl PlanReport {
    pub(super) fn text(&self) -> impl Iterator<Item = String> {
        let headline =
            paint(if self.summary.wiped > 0 { HARMFUL } else { STRONG }, &self.headline());
        let changes = self.changes.iter().map(paragraph);
        let findings = text::write(&self.report, Grouping::ByObject);
        [headline + "\n\n"].into_iter().chain(changes).chain(findings)
    }
}

fn paragraph(change: &Planned) -> String {
    let style = if change.action.wipes() { HARMFUL } else { HARMLESS };
    let verb = paint(style, &format!("{:9}", change.verb()));
    let mut text = format!("{verb} {}: {}\n", paint(STRONG, &change.subject()), change.size());
    let servers = change.servers().map(|names| format!("servers: {names}"));
    let causes = change.causes().map(|cause| format!("because: {cause}"));
    let note = (!change.note.is_empty()).then(|| format!("note:    {}", change.note));
    for line in servers.into_iter().chain(causes).chain(note) {
        text += &format!("          {}\n", printable(&line));
    }
    text + "\n"
}
