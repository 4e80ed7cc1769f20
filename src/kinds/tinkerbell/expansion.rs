//! What all of Tinkerbell's Go templates share.

use crate::policy::{Cause, Finding, Findings, Path, Rule, rules};
use crate::syntax::go_template::{self, Error, Template};

rules! {
    /// A Go template, or the workflow that it gives, is too long, too deep or too slow to be
    /// checked, by limits that real ones come nowhere near. If you waive this, the rest of it goes
    /// unchecked. In a field that is not in use, or for too many values or levels in a sampled
    /// workflow, it is a warning.
    LIMIT = deny "template-limit";
}

/// Parses `text`, and reports a syntax error under `rule`. `None` if there is nothing to go on.
pub(super) fn parse<'t>(
    text: &'t str,
    rule: &'static Rule,
    field: Path<'_>,
    is_used: bool,
    findings: &mut Findings,
) -> Option<Template<'t>> {
    let report = |error: &Error| {
        let finding = match *error {
            Error::Syntax { line, what } => {
                at_line(rule, field, line, &format!("must be a Go template, but {what}"), findings)
            }
            Error::TooLarge(requirement) => past_limit(field, requirement, findings),
            Error::NotChecked => return,
        };
        finding.deny_only_if(is_used);
    };
    go_template::parse(text).inspect_err(report).ok()
}

pub(super) fn past_limit<'f>(
    field: Path<'_>,
    requirement: &str,
    findings: &'f mut Findings,
) -> &'f mut Finding {
    findings.add(Cause::TooLong, &LIMIT, field, requirement)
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
