//! Selectors of Machines, where the selector or the labels may hold a placeholder.
//!
//! The same text on both sides agrees, whatever it is filled with. Any other comparison with a
//! placeholder is undecided, and must lead to no finding.

use crate::checks;
use crate::model::Location;
use crate::policy::selector::{LabelSelector, Labels};
use crate::policy::{FieldPath, Findings, Path};
use crate::syntax::placeholder::{has_placeholder, may_equal};

/// Reports what Kubernetes refuses in the selector at `location`, apart from keys with a variable.
pub(super) fn check(selector: &LabelSelector, location: &Location, findings: &mut Findings) {
    let mut filled = selector.clone();
    filled.match_labels.retain(|key, _| !has_placeholder(key));
    for finding in findings.added_by(|it| checks::selector::check(&filled, Path::root(""), it)) {
        finding.field = FieldPath::from(location).join(&finding.field);
    }
}

/// Whether `selector` matches `labels`, or `None` if that depends on a variable.
pub(super) fn selects(selector: &LabelSelector, labels: &Labels) -> Option<bool> {
    let exact = selector.match_labels.iter();
    let exact = exact.map(|(key, value)| passes(labels, key, "In", std::slice::from_ref(value)));
    let expressions = selector.match_expressions.iter();
    let expressions = expressions.map(|it| passes(labels, &it.key, &it.operator, &it.values));
    let mut answer = Some(true);
    for passed in exact.chain(expressions) {
        match passed {
            Some(false) => return Some(false),
            Some(true) => {}
            None => answer = None,
        }
    }
    answer
}

fn passes(labels: &Labels, key: &str, operator: &str, values: &[String]) -> Option<bool> {
    let value = labels.get(key);
    let may_get_key = || has_placeholder(key) || labels.keys().any(|other| has_placeholder(other));
    if value.is_none() && may_get_key() {
        return None;
    }
    let is_listed = || value.map_or(Some(false), |value| is_among(value, values));
    match operator {
        "In" => is_listed(),
        "NotIn" => is_listed().map(|is_listed| !is_listed),
        "Exists" => Some(value.is_some()),
        "DoesNotExist" => Some(value.is_none()),
        _ => None,
    }
}

fn is_among(value: &String, values: &[String]) -> Option<bool> {
    if values.contains(value) {
        return Some(true);
    }
    (!values.iter().any(|listed| may_equal(listed, value))).then_some(false)
}
