//! A plan for a terminal.

use anstyle::{AnsiColor, Style};

use super::digest::{AlikeFindings, UNRELATED_ADVICE};
use super::row::Row;
use super::{Answer, PlanReport};
use crate::report::printable;
use crate::report::text::{self, STRONG, paint};

const HARMFUL: Style = AnsiColor::Red.on_default().bold();
const HARMLESS: Style = AnsiColor::Cyan.on_default().bold();

impl PlanReport {
    pub(super) fn text(&self) -> Vec<String> {
        let digest = self.digest();
        let style = if self.summary.answer == Answer::WipesNoMachine { STRONG } else { HARMFUL };
        let mut paragraphs = vec![vec![paint(style, &self.headline())]];
        paragraphs.extend(digest.rows.iter().map(paragraph));
        if let Some(yaml) = &digest.unrelated {
            paragraphs.extend([UNRELATED_ADVICE, yaml.trim_end()].map(|it| vec![it.to_owned()]));
        }
        paragraphs.extend(digest.findings.iter().map(finding));
        paragraphs.extend(digest.errors.into_iter().map(text::unreadable));
        let notes = digest.unchecked.into_iter().chain(&self.report.notes);
        paragraphs.extend(notes.map(|note| vec![text::note(note)]));
        paragraphs.extend(digest.left_out.map(|sentence| vec![sentence]));
        let paragraphs = paragraphs.into_iter().map(|lines| lines.join("\n") + "\n\n");
        paragraphs.chain([paint(STRONG, &self.report.summary()) + "\n"]).collect()
    }
}

fn paragraph(row: &Row) -> Vec<String> {
    let label = paint(if row.is_harmful { HARMFUL } else { HARMLESS }, &format!("{:9}", row.label));
    let size = row.size.as_ref().map(|size| format!(": {size}")).unwrap_or_default();
    let mut lines = vec![format!("{label} {}{size}", paint(STRONG, &row.subject))];
    let mut add = |label: &str, text: &String| {
        lines.push(format!("          {label:8} {}", printable(text)));
    };
    row.objects.iter().for_each(|names| add("which:", names));
    row.servers.iter().for_each(|names| add("servers:", names));
    row.causes.iter().for_each(|cause| add("because:", cause));
    row.note.iter().for_each(|note| add("note:", note));
    row.way_out.iter().for_each(|way_out| add("way out:", way_out));
    for advice in &row.consent {
        add("consent:", &advice.text);
        advice.line.iter().for_each(|line| add("", line));
    }
    lines
}

fn finding(findings: &AlikeFindings<'_>) -> Vec<String> {
    let mut lines = text::diagnostic(findings.object, findings.first);
    lines.extend(findings.others.iter().map(|others| format!("   and {}", printable(others))));
    lines
}
