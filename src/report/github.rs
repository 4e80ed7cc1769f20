//! Workflow commands, which GitHub Actions shows as annotations on the lines that they name.

use super::{Position, Report, from_checkout, printable};
use crate::policy::Severity;

pub(super) fn write(report: &Report) -> String {
    let findings = report.findings().map(|(judged, finding)| {
        let file = finding.file(judged);
        let text = finding.sentence(judged);
        command(finding.severity, &finding.rule.name, file, finding.position, &text)
    });
    let errors = report.errors.iter().map(|error| {
        let file = error.file.as_deref();
        let text = error.sentence();
        command(Severity::Error, "unreadable-input", file, error.position, &text)
    });
    let notes = report
        .unchecked
        .iter()
        .map(|note| command(Severity::Warning, "not-checked", None, None, note));
    let notices = report.notes.iter().map(|note| format!("::notice::{}\n", escape(note)));
    findings.chain(errors).chain(notes).chain(notices).chain([report.summary() + "\n"]).collect()
}

fn command(
    severity: Severity,
    title: &str,
    file: Option<&str>,
    position: Option<Position>,
    text: &str,
) -> String {
    let file = file.map(|file| format!("file={},", escape_property(&from_checkout(file))));
    let position = position.map(|Position { line, column }| format!("line={line},col={column},"));
    let file = file.unwrap_or_default();
    let position = position.unwrap_or_default();
    format!(
        "::{} {file}{position}title={}::{}\n",
        severity.word(),
        escape_property(title),
        escape(text)
    )
}

fn escape(text: &str) -> String {
    let lines = text.split(['\r', '\n']).map(|line| printable(line).replace('%', "%25"));
    Vec::from_iter(lines).join("%0A")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
