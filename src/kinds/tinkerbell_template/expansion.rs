//! What all the Go templates in a machine template share.

use crate::policy::{Finding, Findings, Path, Rule};
use crate::syntax::go_template::{self, Error, Template};

/// Parses `text`, and reports a syntax error under `rule`. `None` if there is nothing to go on.
pub(super) fn parse<'t>(
    text: &'t str,
    rule: &'static Rule,
    field: Path<'_>,
    is_used: bool,
    findings: &mut Findings,
) -> Option<Template<'t>> {
    let report = |error: &Error| {
        if let Error::Syntax { line, what } = *error {
            at_line(rule, field, line, &format!("must be a Go template, but {what}"), findings)
                .deny_only_if(is_used);
        }
    };
    go_template::parse(text).inspect_err(report).ok()
}

pub(super) fn at_line<'f>(
    rule: &'static Rule,
    field: Path<'_>,
    line: usize,
    message: &str,
    findings: &'f mut Findings,
) -> &'f mut Finding {
    let finding = findings.invalid(rule, field, format!("line {line}: {message}"));
    finding.line = Some(line);
    finding
}
