//! What the CRD of another project's kind would refuse, for when there is no API server to ask.

use std::collections::HashSet;

use super::UNKNOWN_FIELD;
use super::unknown::MISPLACED;
use crate::policy::{Cause, Confidence, Finding, Findings, Path, Violation, rules};

rules! {
    /// The other project's CRD makes the API server refuse this value. It covers required keys,
    /// lists of values, ranges, lengths, empty lists and objects, and repeated items, but not
    /// patterns or CEL. It is checked only where there is no API server, as in `check`. What the
    /// latest release refuses and an older one accepts is a warning. If your release or fork
    /// accepts more, waive this rule.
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

/// Drops what the schema says of a field that one of the kind's rules explains in better words.
pub(in crate::engine) fn drop_repeats(findings: &mut Vec<Finding>) {
    let is_unknown = |found: &Finding| {
        !found.is_error() && (*found.rule == UNKNOWN_FIELD || *found.rule == MISPLACED)
    };
    drop_explained(findings, is_unknown, |other| other.cause == Cause::Forbidden);
    let is_limit = |found: &Finding| *found.rule == UPSTREAM_SCHEMA;
    drop_explained(findings, is_limit, Finding::is_error);
    let is_disputed = |found: &Finding| is_limit(found) && found.confidence == Confidence::Doubtful;
    drop_explained(findings, is_disputed, |other| !other.is_waived);
}

/// Drops each general finding whose field has another finding that explains it.
fn drop_explained(
    findings: &mut Vec<Finding>,
    is_general: impl Fn(&Finding) -> bool,
    explains: impl Fn(&Finding) -> bool,
) {
    if findings.iter().any(&is_general) {
        let others = findings.iter().filter(|found| !is_general(found) && explains(found));
        let fields = |cause: Option<Cause>| {
            let with_cause =
                others.clone().filter(|found| cause.is_none_or(|it| it == found.cause));
            HashSet::<_>::from_iter(with_cause.map(|found| found.field.clone()))
        };
        let (explained, required) = (fields(None), fields(Some(Cause::Required)));
        // A rule that refuses a whole block, such as a reference, also says what the block lacks.
        let is_explained = |found: &Finding| {
            explained.contains(&found.field)
                || found.cause == Cause::Required && required.contains(&found.field.parent())
        };
        findings.retain(|found| !is_general(found) || !is_explained(found));
    }
}
