//! A plan for a comment on a pull request.

use super::{PlanReport, Planned};
use crate::report::{Report, count, printable};

/// A comment on GitHub holds 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;

const TABLE_HEADER: &str = "| Action | Object | Machines | Why |\n|---|---|---|---|\n";

impl PlanReport {
    pub(super) fn markdown(&self) -> String {
        let header = (!self.changes.is_empty()).then(|| TABLE_HEADER.to_owned());
        let table = header.into_iter().chain(self.changes.iter().map(row));
        let mut lines = table.chain(["\n".to_owned()]).chain(bullets(&self.report));
        let mut text = format!("### {}\n\n", self.headline());
        while let Some(line) = lines.next() {
            if text.len() + line.len() > LONGEST_COMMENT {
                let rest = count(1 + lines.count(), "more line");
                text += &format!("\n… and {rest}; run `nodegate plan` to see them.\n");
                break;
            }
            text += &line;
        }
        format!("{text}\n{}\n", code(&self.report.summary()))
    }
}

fn row(change: &Planned) -> String {
    let verb = if change.action.wipes() { format!("**{}**", change.verb()) } else { change.verb() };
    let mut machines = vec![change.size()];
    machines.extend(change.servers().as_deref().map(code));
    let note = (!change.note.is_empty()).then(|| change.note.clone());
    let why = Vec::from_iter(change.causes().chain(note).map(|line| code(&line)));
    let subject = code(&change.subject());
    format!("| {verb} | {subject} | {} | {} |\n", machines.join("<br>"), why.join("<br>"))
}

/// What could not be read, what was not checked, and then the findings, with errors first.
fn bullets(report: &Report) -> impl Iterator<Item = String> {
    let errors = report.errors.iter().map(|error| {
        let file = error.file.as_deref().unwrap_or_default();
        bullet("unreadable", &format!("{file}: {}", error.sentence()))
    });
    let unchecked = report.unchecked.iter().map(|note| bullet("not checked", note));
    let mut findings = Vec::from_iter(report.findings());
    findings.sort_by_key(|(_, finding)| finding.severity);
    let findings = findings.into_iter().map(|(judged, finding)| {
        let text = format!("{} [{}]", finding.sentence(judged), finding.rule.name);
        bullet(finding.severity.word(), &text)
    });
    errors.chain(unchecked).chain(findings)
}

fn bullet(label: &str, text: &str) -> String {
    format!("- {label}: {}\n", code(text))
}

/// As inline code, in which nothing is a link, a mention or a tag.
fn code(text: &str) -> String {
    let text = printable(text).replace('`', "'").replace('|', "¦");
    let start: String = text.chars().take(400).collect();
    if start.len() == text.len() {
        return format!("`{text}`");
    }
    // A clause may hold a command, so it is shown whole or not at all.
    format!("`{}…`", start.rsplit_once("; ").map_or(&*start, |(whole, _)| whole))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_loses_its_command_whole() {
        assert_eq!(
            code(&format!("is in use; run: kubectl get {}", "a".repeat(400))),
            "`is in use…`"
        );
    }
}
