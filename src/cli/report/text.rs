//! The report for people, always styled. Whoever prints it strips the styles if need be.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::source::Excerpt;
use super::{Grouping, Judged, Position, Remark, Report, Unreadable, count, printable};
use crate::policy::Severity;

const STRONG: Style = Style::new().bold();
const FRAME: Style = AnsiColor::Blue.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::Red.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
    }
}

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

pub(super) fn write(report: &Report, grouping: Grouping) -> String {
    let mut paragraphs: Vec<_> = match grouping {
        Grouping::ByObject => report.results.iter().flat_map(in_file_order).collect(),
        Grouping::ByRule => by_rule(report),
    };
    for judged in report.results.iter().filter(|judged| judged.omitted > 0) {
        let more = count(judged.omitted, "more finding");
        paragraphs.push(vec![printable(&format!("{} has {more}", judged.subject()))]);
    }
    paragraphs.extend(report.errors.iter().map(unreadable));
    paragraphs.push(vec![paint(STRONG, &report.summary())]);
    paragraphs.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn in_file_order(judged: &Judged) -> Vec<Vec<String>> {
    let mut remarks = Vec::from_iter(&judged.findings);
    remarks.sort_by_key(|remark| remark.position);
    remarks.into_iter().map(|remark| diagnostic(judged, remark)).collect()
}

fn heading(remark: &Remark, text: &str) -> String {
    let label = format!("{}[{}]", remark.severity.word(), remark.rule);
    paint(style(remark.severity), &label) + &paint(STRONG, &format!(": {text}"))
}

fn diagnostic(judged: &Judged, remark: &Remark) -> Vec<String> {
    let number = remark.position.map(|at| at.line.to_string()).unwrap_or_default();
    let gutter = " ".repeat(number.len());
    let place = place(judged.file.as_deref().unwrap_or_default(), remark.position);
    let mut lines = vec![
        heading(remark, &format!("{}: {}", remark.field, remark.message)),
        format!("{gutter}{} {place} ({})", paint(FRAME, "-->"), printable(&judged.subject())),
    ];
    if let Some(Excerpt { before, marked, after }) = &remark.excerpt {
        let bar = |label: &str| paint(FRAME, &format!("{label} |"));
        let carets = paint(style(remark.severity), &"^".repeat(marked.width().max(1)));
        lines.push(format!("{} {before}{marked}{after}", bar(&number)));
        lines.push(format!("{} {}{carets}", bar(&gutter), " ".repeat(before.width())));
    }
    lines.extend(remark.hint.iter().map(|text| hint(&gutter, text)));
    lines
}

/// It has no excerpt: in a line that cannot be parsed, there is no telling what is secret.
fn unreadable(error: &Unreadable) -> Vec<String> {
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
    for (judged, remark) in report.remarks() {
        groups.entry((remark.severity, remark.rule)).or_default().push((judged, remark));
    }
    let paragraph = |group: Vec<(&Judged, &Remark)>| {
        let (_, first) = group.first()?;
        let mut lines =
            vec![heading(first, &count(group.len(), "finding")), format!("  {}", first.why)];
        let bullet = paint(FRAME, "-->");
        lines.extend(group.iter().map(|(judged, r)| format!("  {bullet} {}", r.sentence(judged))));
        Some(lines)
    };
    groups.into_values().filter_map(paragraph).collect()
}
