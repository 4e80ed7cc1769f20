//! What Kubernetes refuses in a label selector.

use crate::policy::selector::{Expression, LabelSelector, Labels};
use crate::policy::{Findings, Path, Rule, rules};
use crate::syntax::labels;

rules! {
    /// A selector with an unknown operator cannot be evaluated, so nothing is selected.
    SELECTOR_OPERATOR = deny "selector-operator";
    /// In and NotIn need values, and Exists and DoesNotExist take none. Otherwise the selector
    /// cannot be evaluated, so nothing is selected.
    SELECTOR_VALUES = deny "selector-values";
    /// No label can have such a key or value, and Kubernetes refuses a selector that names one.
    SELECTOR_LABEL = deny "selector-label";
}

/// For a kind that checks only the keys and values of a selector of its own.
pub(crate) const LABEL_RULES: &[&Rule] = &[&SELECTOR_LABEL];

pub(crate) const OPERATORS: [&str; 4] = ["In", "NotIn", "Exists", "DoesNotExist"];

/// Reports all that Kubernetes would refuse in the selector at `path`. An empty one is valid.
pub(crate) fn check(selector: &LabelSelector, path: Path<'_>, findings: &mut Findings) {
    check_labels(&selector.match_labels, path.field("matchLabels"), findings);
    for (path, expression) in path.field("matchExpressions").items(&selector.match_expressions) {
        check_expression(expression, path, findings);
    }
}

pub(crate) fn check_labels(labels: &Labels, path: Path<'_>, findings: &mut Findings) {
    for (key, value) in labels {
        check_key(key, path.key(key), findings);
        check_value(value, path.key(key), findings);
    }
}

fn check_expression(expression: &Expression, path: Path<'_>, findings: &mut Findings) {
    let Expression { key, operator, values } = expression;
    check_key(key, path.field("key"), findings);
    // Certain: apimachinery `pkg/apis/meta/v1/helpers.go` refuses any other operator in `LabelSelectorAsSelector`.
    findings.one_of(&SELECTOR_OPERATOR, path.field("operator"), operator, &OPERATORS);
    let path = path.field("values");
    // Certain: apimachinery `pkg/labels/selector.go` refuses both in `NewRequirement`.
    match (operator.as_str(), values.is_empty()) {
        ("In" | "NotIn", true) => {
            findings
                .required(&SELECTOR_VALUES, path, format!("must list a value for {operator}"))
                .hint("to test only for the key, use Exists or DoesNotExist");
        }
        ("Exists" | "DoesNotExist", false) => {
            findings
                .forbidden(&SELECTOR_VALUES, path, format!("may not be set for {operator}"))
                .hint("to test the value, use In or NotIn");
        }
        _ => {}
    }
    for (path, value) in path.items(values) {
        check_value(value, path, findings);
    }
}

const NAME: &str =
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

pub(crate) fn check_key(key: &str, field: Path<'_>, findings: &mut Findings) {
    // Certain: apimachinery `pkg/labels/selector.go` refuses such a key in `NewRequirement`.
    if key.is_empty() {
        findings.required(&SELECTOR_LABEL, field, "must name a label");
    } else if !labels::is_key(key) {
        let message =
            format!("must be a label key: an optional prefix like example.test/, then {NAME}");
        findings.invalid(&SELECTOR_LABEL, field, message).showing(key);
    }
}

pub(crate) fn check_value(value: &str, field: Path<'_>, findings: &mut Findings) {
    // Certain: apimachinery `pkg/labels/selector.go` refuses such a value in `NewRequirement`.
    if !labels::is_value(value) {
        let message = format!("must be a label value: {NAME}");
        findings.invalid(&SELECTOR_LABEL, field, message).showing(value);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::engine::testing::{Case, summary};

    /// What these rules say of the selector of a MachineHealthCheck, in both of its API versions.
    fn findings(expression: &Value) -> Vec<String> {
        let health_check = json!({
            "apiVersion": "cluster.x-k8s.io/v1beta1",
            "kind": "MachineHealthCheck",
            "metadata": {"name": "workers", "namespace": "lab"},
            "spec": {"clusterName": "edge", "selector": {"matchExpressions": [expression]}},
        });
        let mut found = summary(&Case::create(health_check).offline().verdict());
        found.retain(|finding| finding.contains(" selector-"));
        found
    }

    #[test]
    fn an_expression_needs_a_label_an_operator_and_the_values_that_suit_it() {
        let of = |key: &str, operator: &str, values: &[&str]| {
            findings(&json!({"key": key, "operator": operator, "values": values}))
        };
        assert_eq!(of("rack", "In", &["a"]), [""; 0]);
        assert_eq!(of("rack", "Exists", &[]), [""; 0]);
        for (found, rule, field) in [
            (of("", "In", &["a"]), "label", "key"),
            (of("a rack", "In", &["a"]), "label", "key"),
            (of("rack", "In", &["a b"]), "label", "values[0]"),
            (of("rack", "in", &["a"]), "operator", "operator"),
            (of("rack", "In", &[]), "values", "values"),
            (of("rack", "Exists", &["a"]), "values", "values"),
        ] {
            assert_eq!(
                found,
                [format!("deny selector-{rule} spec.selector.matchExpressions[0].{field}")]
            );
        }
    }
}
