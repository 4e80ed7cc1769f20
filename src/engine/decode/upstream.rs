//! What the CRD of another project's kind would refuse, for when there is no API server to ask.

use super::UNKNOWN_FIELD;
use crate::policy::{Cause, Finding, Findings, Path, Violation, rules};

rules! {
    /// The other project's CRD makes the API server refuse this value. It covers required keys,
    /// lists of values, ranges and lengths, but not patterns, and is checked only where there is no
    /// API server, as in `check`. What only some releases refuse is a warning. If your release or
    /// fork accepts more, waive this rule.
    UPSTREAM_SCHEMA = deny "upstream-schema";
}

pub(super) fn violated(path: Path<'_>, violation: Violation<'_>, findings: &mut Findings) {
    let finding =
        findings.with_cause(violation.cause, &UPSTREAM_SCHEMA, path, violation.requirement);
    if let Some(word) = violation.word {
        finding.showing(word);
    }
    if !violation.certain {
        finding.doubtful().hint("only some releases accept this, and not the latest");
    }
}

/// Where we know only some of the fields, most others are right, so only a near miss is reported.
pub(super) fn near_miss(path: Path<'_>, name: &str, known: &[&str], findings: &mut Findings) {
    let is_near = |known: &&&str| {
        let slips = (known.len() / 4).min(2);
        known.len().abs_diff(name.len()) <= slips
            && strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase()) <= slips
    };
    if let Some(meant) = known.iter().find(is_near) {
        findings
            .forbidden(&UNKNOWN_FIELD, path, "is not a known field")
            .hint(format!("did you mean {meant}?"))
            .doubtful();
    }
}

/// Drops what the schema says of a field that one of the kind's rules refuses in better words.
pub(in crate::engine) fn drop_repeats(findings: &mut Vec<Finding>) {
    let is_unknown = |finding: &Finding| *finding.rule == UNKNOWN_FIELD && !finding.is_error();
    if findings.iter().any(is_unknown) {
        let explained =
            findings.iter().filter(|found| found.cause == Cause::Forbidden && !is_unknown(found));
        let explained: std::collections::HashSet<_> =
            explained.map(|found| found.field.clone()).collect();
        findings.retain(|found| !is_unknown(found) || !explained.contains(&found.field));
    }
    let is_schema = |finding: &Finding| std::ptr::eq(&*finding.rule, &UPSTREAM_SCHEMA);
    if findings.iter().any(is_schema) {
        let refusals = findings.iter().filter(|found| found.is_error() && !is_schema(found));
        let refused: std::collections::HashSet<_> = refusals.map(|f| f.field.clone()).collect();
        findings.retain(|found| !is_schema(found) || !refused.contains(&found.field));
    }
}
