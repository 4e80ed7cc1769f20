//! How a Metal3 machine picks its host.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::policy::selector::Labels;
use crate::syntax::labels;

/// It looks like a label selector, but has other operators.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HostSelector {
    pub match_labels: Labels,
    pub match_expressions: Vec<HostRequirement>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct HostRequirement {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum HostOperator {
    In,
    NotIn,
    Equals,
    NotEquals,
    Exists,
    Absent,
    Greater,
    Less,
}

impl HostSelector {
    /// Whether Metal3 can evaluate it. Otherwise it chooses no host.
    pub(crate) fn is_well_formed(&self) -> bool {
        self.match_labels.iter().all(|(key, value)| labels::is_key(key) && labels::is_value(value))
            && self.match_expressions.iter().all(HostRequirement::is_well_formed)
    }

    pub(crate) fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.matches(labels))
    }
}

impl HostRequirement {
    fn is_well_formed(&self) -> bool {
        let operator = HostOperator::parse(&self.operator);
        labels::is_key(&self.key)
            && self.values.iter().all(|value| labels::is_value(value))
            && operator.is_some_and(|operator| operator.accepts(&self.values))
    }

    fn matches(&self, labels: &Labels) -> bool {
        let operator = HostOperator::parse(&self.operator);
        operator.is_some_and(|operator| operator.passes(&self.values, labels.get(&self.key)))
    }
}

impl HostOperator {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Some(match text.to_lowercase().as_str() {
            "in" => Self::In,
            "notin" => Self::NotIn,
            "=" | "==" => Self::Equals,
            "!=" => Self::NotEquals,
            "exists" => Self::Exists,
            "!" => Self::Absent,
            "gt" => Self::Greater,
            "lt" => Self::Less,
            _ => return None,
        })
    }

    /// Whether `values` are as many, and of the sort, that the operator needs.
    pub(crate) fn accepts(self, values: &[String]) -> bool {
        match self {
            Self::In | Self::NotIn => !values.is_empty(),
            Self::Equals | Self::NotEquals => values.len() == 1,
            Self::Exists | Self::Absent => values.is_empty(),
            Self::Greater | Self::Less => only_integer(values).is_some(),
        }
    }

    fn passes(self, values: &[String], label: Option<&String>) -> bool {
        let is_listed = label.is_some_and(|label| values.contains(label));
        let numbers = label.and_then(|label| label.parse::<i64>().ok()).zip(only_integer(values));
        match self {
            Self::In | Self::Equals => is_listed,
            Self::NotIn | Self::NotEquals => !is_listed,
            Self::Exists => label.is_some(),
            Self::Absent => label.is_none(),
            Self::Greater => numbers.is_some_and(|(label, bound)| label > bound),
            Self::Less => numbers.is_some_and(|(label, bound)| label < bound),
        }
    }
}

fn only_integer(values: &[String]) -> Option<i64> {
    let [only] = values else { return None };
    only.parse().ok()
}
