//! Kubernetes label selectors, and what they match.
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

use crate::syntax::labels;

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
