//! The report for people, always styled. Whoever prints it strips the styles if need be.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::source::Excerpt;
use super::{
    Grouping, ObjectResult, Position, Report, ReportedFinding, Unreadable, count, guard, printable,
};
use crate::policy::Severity;

pub(super) const STRONG: Style = Style::new().bold();
const FRAME: Style = AnsiColor::Blue.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::Red.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
    }
}

pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

/// Gives the report paragraph by paragraph, since all of it may not fit in memory.
pub(super) fn write(report: &Report, grouping: Grouping) -> impl Iterator<Item = String> {
    let findings: Box<dyn Iterator<Item = _>> = match grouping {
        Grouping::ByObject => Box::new(report.results.iter().flat_map(in_file_order)),
        Grouping::ByRule => Box::new(by_rule(report).into_iter()),
    };
    let omitted = report.results.iter().filter(|judged| judged.omitted > 0).map(|judged| {
        let more = count(judged.omitted, "more finding");
        vec![printable(&format!("{} has {more}", judged.subject()))]
    });
    let paragraphs = findings
        .chain(omitted)
        .chain(guard::clusters_paragraph(&report.clusters))
        .chain(guard::consents_paragraph(&report.consents))
        .chain(report.errors.iter().map(unreadable))
        .chain(report.unchecked.iter().chain(&report.notes).map(|text| vec![note(text)]));
    paragraphs
        .map(|lines| lines.join("\n") + "\n\n")
        .chain([paint(STRONG, &report.summary()) + "\n"])
}

pub(super) fn note(text: &str) -> String {
    paint(HINT, "note:") + " " + &printable(text)
}

fn in_file_order(judged: &ObjectResult) -> Vec<Vec<String>> {
    let mut findings = Vec::from_iter(&judged.findings);
    findings.sort_by_key(|finding| finding.position);
    findings.into_iter().map(|finding| diagnostic(judged, finding)).collect()
}

fn heading(finding: &ReportedFinding, text: &str) -> String {
    let label = format!("{}[{}]", finding.severity.word(), finding.rule.name);
    paint(style(finding.severity), &label) + &paint(STRONG, &format!(": {text}"))
}

pub(super) fn diagnostic(judged: &ObjectResult, finding: &ReportedFinding) -> Vec<String> {
    let number = finding.position.map(|at| at.line.to_string()).unwrap_or_default();
    let gutter = " ".repeat(number.len());
    let place = place(finding.file(judged).unwrap_or_default(), finding.position);
    let mut lines = vec![
        heading(finding, &format!("{}: {}", finding.field, finding.message)),
        format!("{gutter}{} {place} ({})", paint(FRAME, "-->"), printable(&judged.subject())),
    ];
    if let Some(Excerpt { before, marked, after }) = &finding.excerpt {
        let bar = |label: &str| paint(FRAME, &format!("{label} |"));
        let carets = paint(style(finding.severity), &"^".repeat(marked.width().max(1)));
        lines.push(format!("{} {before}{marked}{after}", bar(&number)));
        lines.push(format!("{} {}{carets}", bar(&gutter), " ".repeat(before.width())));
    }
    for other in &finding.related {
        let at = other.file.as_ref().map(|file| self::place(file, other.position) + ": ");
        let arrow = paint(FRAME, ":::");
        let text = other.sentence();
        lines.push(format!("{gutter}{arrow} {}{text}", at.unwrap_or_default()));
    }
    lines.extend(finding.hint.iter().map(|text| hint(&gutter, text)));
    lines
}

/// It has no excerpt: in a line that cannot be parsed, there is no telling what is secret.
pub(super) fn unreadable(error: &Unreadable) -> Vec<String> {
    let label = paint(style(Severity::Error), "error");
    let mut lines = vec![label + &paint(STRONG, &format!(": {}", error.message))];
    let arrow = |file: &String| format!(" {} {}", paint(FRAME, "-->"), place(file, error.position));
    lines.extend(error.file.iter().map(arrow));
    lines.extend(error.hint.iter().map(|text| hint(" ", text)));
    lines
}

fn place(file: &str, position: Option<Position>) -> String {
    let at = position.map(|Position { line, column }| format!(":{line}:{column}"));
    printable(file) + &at.unwrap_or_default()
}

fn hint(gutter: &str, text: &str) -> String {
    format!("{gutter} {} {}", paint(HINT, "= hint:"), printable(text))
}

fn by_rule(report: &Report) -> Vec<Vec<String>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (judged, finding) in report.findings() {
        groups.entry((finding.severity, &finding.rule.name)).or_default().push((judged, finding));
    }
    let paragraph = |group: Vec<(&ObjectResult, &ReportedFinding)>| {
        let (_, first) = group.first()?;
        let mut lines =
            vec![heading(first, &count(group.len(), "finding")), format!("  {}", first.rule.why)];
        let bullet = paint(FRAME, "-->");
        lines.extend(group.iter().map(|(judged, r)| format!("  {bullet} {}", r.sentence(judged))));
        Some(lines)
    };
    groups.into_values().filter_map(paragraph).collect()
}
