//! An update is denied only for the errors that it introduces. Otherwise a new rule would make
//! stored objects impossible to label, repair piecemeal or delete.

use std::collections::HashMap;

use serde_json::Value;

use crate::policy::{FieldPath, Finding, Severity};

/// Turns into warnings those of `findings` about `new` that `inherited` made about `old` too.
pub(super) fn forgive(findings: &mut [Finding], new: &Value, inherited: &[Finding], old: &Value) {
    let mut allowance = HashMap::<_, usize>::new();
    for finding in inherited.iter().filter(|finding| finding.is_error()) {
        *allowance.entry(identity(finding, old)).or_default() += 1;
    }
    for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
        if let Some(left @ 1..) = allowance.get_mut(&identity(finding, new)) {
            *left -= 1;
            finding.severity = Severity::Warning;
        }
    }
}

/// The value stands in for list indexes, which shift.
fn identity<'v>(finding: &Finding, object: &'v Value) -> (String, FieldPath, Option<&'v Value>) {
    (finding.rule.name.to_string(), finding.field.without_indexes(), finding.field.find(object))
}
