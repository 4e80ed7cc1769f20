//! Kubernetes label selectors: their rules, and what they match.
//!
//! k8s-openapi's type cannot be read with a field missing, and kube's `Selector` refuses a bad
//! expression without saying where it is.

mod constraints;
pub(crate) mod index;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use constraints::Constraints;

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

pub(crate) type Labels = BTreeMap<String, String>;

/// Selects objects by their labels. Every label and expression must match.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LabelSelector {
    /// Labels that an object must have, with exactly these values.
    pub match_labels: Labels,
    /// Further conditions on an object's labels.
    pub match_expressions: Vec<Expression>,
}

/// A condition on one label.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Expression {
    /// The label's key. Required.
    pub key: String,
    /// In, NotIn, Exists or DoesNotExist. NotIn also matches an object without the label. Required.
    pub operator: String,
    /// At least one value for In and NotIn; none for Exists and DoesNotExist.
    pub values: Vec<String>,
}

const OPERATORS: [&str; 4] = ["In", "NotIn", "Exists", "DoesNotExist"];

/// What a well-formed expression asks of its label.
#[derive(Clone, Copy)]
enum Test<'a> {
    In(&'a [String]),
    NotIn(&'a [String]),
    Exists,
    DoesNotExist,
}

impl Test<'_> {
    fn passes(self, value: Option<&String>) -> bool {
        match self {
            Self::In(values) => value.is_some_and(|value| values.contains(value)),
            Self::NotIn(values) => value.is_none_or(|value| !values.contains(value)),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
        }
    }
}

impl Expression {
    fn test(&self) -> Option<Test<'_>> {
        match (self.operator.as_str(), self.values.as_slice()) {
            ("In", values @ [_, ..]) => Some(Test::In(values)),
            ("NotIn", values @ [_, ..]) => Some(Test::NotIn(values)),
            ("Exists", []) => Some(Test::Exists),
            ("DoesNotExist", []) => Some(Test::DoesNotExist),
            _ => None,
        }
    }
}

impl LabelSelector {
    /// Whether it has no conditions, and so matches everything.
    pub(crate) fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    /// Whether an object with these labels is selected. A malformed selector selects nothing.
    pub(crate) fn matches(&self, labels: &Labels) -> bool {
        self.matcher()(labels)
    }

    /// [`Self::matches`] for many objects, with the selector's form checked once.
    pub(crate) fn matcher(&self) -> impl Fn(&Labels) -> bool {
        let tests: Option<Vec<_>> = self.tests().collect();
        move |labels| {
            tests
                .as_ref()
                .is_some_and(|all| all.iter().all(|(key, test)| test.passes(labels.get(*key))))
        }
    }

    /// As the `labelSelector` of a list request, or `None` if it is malformed.
    pub(crate) fn to_query(&self) -> Option<String> {
        let term = |(key, test): (&str, Test<'_>)| match test {
            Test::In(values) => format!("{key} in ({})", values.join(",")),
            Test::NotIn(values) => format!("{key} notin ({})", values.join(",")),
            Test::Exists => key.to_owned(),
            Test::DoesNotExist => format!("!{key}"),
        };
        Some(self.tests().map(|test| test.map(term)).collect::<Option<Vec<_>>>()?.join(","))
    }

    /// What it demands of each label, or `None` if it is malformed.
    pub(crate) fn constraints(&self) -> Option<Constraints<'_>> {
        self.tests().collect()
    }

    /// Each condition with its key; `None` for a malformed one.
    fn tests(&self) -> impl Iterator<Item = Option<(&str, Test<'_>)>> {
        let exact = self.match_labels.iter().map(|(key, value)| {
            let values = std::slice::from_ref(value);
            (key, values, Some(Test::In(values)))
        });
        let general = self.match_expressions.iter().map(|e| (&e.key, &*e.values, e.test()));
        exact.chain(general).map(|(key, values, test)| {
            let well_formed = labels::is_key(key) && values.iter().all(|v| labels::is_value(v));
            Some((key.as_str(), test.filter(|_| well_formed)?))
        })
    }
}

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
    findings.one_of(&SELECTOR_OPERATOR, path.field("operator"), operator, &OPERATORS);
    let path = path.field("values");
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
    if key.is_empty() {
        findings.required(&SELECTOR_LABEL, field, "must name a label");
    } else if !labels::is_key(key) {
        let message =
            format!("must be a label key: an optional prefix like example.test/, then {NAME}");
        findings.invalid(&SELECTOR_LABEL, field, message).showing(key);
    }
}

pub(crate) fn check_value(value: &str, field: Path<'_>, findings: &mut Findings) {
    if !labels::is_value(value) {
        let message = format!("must be a label value: {NAME}");
        findings.invalid(&SELECTOR_LABEL, field, message).showing(value);
    }
}
