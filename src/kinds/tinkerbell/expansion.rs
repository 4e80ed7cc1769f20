//! What all of Tinkerbell's Go templates share.

use crate::policy::{Finding, Findings, Path, Rule, rules};
use crate::syntax::go_template::{self, Error, Template};

rules! {
    /// A Go template, or the workflow that it gives, is too long, too deep or too slow to be
    /// checked, by limits that real ones come nowhere near. The rest of it goes unchecked. Since
    /// v0.25 Tinkerbell itself refuses a workflow of over 256 KiB.
    LIMIT = warn "template-limit";
}

/// Parses `text`, and reports a syntax error under `rule`. `None` if there is nothing to go on.
pub(super) fn parse<'t>(
    text: &'t str,
    rule: &'static Rule,
    field: Path<'_>,
    findings: &mut Findings,
) -> Option<Template<'t>> {
    let report = |error: &Error| match *error {
        Error::Syntax { line, what } => {
            let message = format!("must be a Go template, but {what}");
            at_line(rule, field, line, &message, findings);
        }
        Error::TooLarge(requirement) => past_limit(field, requirement, findings),
        Error::NotChecked => {}
    };
    go_template::parse(text).inspect_err(report).ok()
}

pub(super) fn past_limit(field: Path<'_>, requirement: &str, findings: &mut Findings) {
    findings.too_long(&LIMIT, field, format!("{requirement}, or it is not checked"));
}

/// Reports on one line of the text in `field`.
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
