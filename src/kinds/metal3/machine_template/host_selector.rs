//! `hostSelector`: its rules, and what it matches.

use super::MACHINE;
use super::spec::{HostSelector, Requirement};
use crate::checks::selector::{self};
use crate::policy::selector::Labels;
use crate::policy::{Findings, Path, rules};

rules! {
    /// With an operator that Metal3 does not know, no host is ever chosen. They are not those of a
    /// label selector: case does not matter, and DoesNotExist is written "!".
    OPERATOR = deny "metal3-selector-operator";
    /// With values that do not suit the operator, no host is ever chosen. The operators in and
    /// notin need at least one; =, == and != exactly one; gt and lt one integer; exists and ! none.
    VALUES = deny "metal3-selector-values";
}

#[derive(Clone, Copy)]
enum Operator {
    In,
    NotIn,
    Equals,
    NotEquals,
    Exists,
    Absent,
    Greater,
    Less,
}

impl Operator {
    fn parse(text: &str) -> Option<Self> {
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

    /// The requirement that `values` fail to meet, if any.
    fn unmet(self, values: &[String]) -> Option<&'static str> {
        let (is_met, requirement) = match self {
            Self::In | Self::NotIn => (!values.is_empty(), "must list a value"),
            Self::Equals | Self::NotEquals => (values.len() == 1, "must list exactly one value"),
            Self::Exists | Self::Absent => (values.is_empty(), "must be []"),
            Self::Greater | Self::Less => {
                (bound(values).is_some(), "must list exactly one integer")
            }
        };
        (!is_met).then_some(requirement)
    }

    fn passes(self, values: &[String], label: Option<&String>) -> bool {
        let is_listed = label.is_some_and(|label| values.contains(label));
        let numbers = label.and_then(|label| label.parse::<i64>().ok()).zip(bound(values));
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

fn bound(values: &[String]) -> Option<i64> {
    let [only] = values else { return None };
    only.parse().ok()
}

impl HostSelector {
    pub(super) fn is_well_formed(&self) -> bool {
        let mut findings = Findings::default();
        check(self, &mut findings);
        findings.into_vec().is_empty()
    }

    pub(super) fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|Requirement { key, operator, values }| {
                Operator::parse(operator).is_some_and(|op| op.passes(values, labels.get(key)))
            })
    }
}

pub(super) fn check(hosts: &HostSelector, findings: &mut Findings) {
    // Certain: cluster-api-provider-metal3 `baremetal/metal3machine_manager.go` chooses no host if
    // Kubernetes refuses a key, a value or an operator in `hostLabelSelectorForMachine`.
    selector::check_labels(
        &hosts.match_labels,
        MACHINE.field("hostSelector.matchLabels"),
        findings,
    );
    let list = MACHINE.field("hostSelector.matchExpressions");
    for (path, requirement) in list.items(&hosts.match_expressions) {
        check_requirement(requirement, path, findings);
    }
}

fn check_requirement(requirement: &Requirement, path: Path<'_>, findings: &mut Findings) {
    let Requirement { key, operator, values } = requirement;
    selector::check_key(key, path.field("key"), findings);
    for (path, value) in path.field("values").items(values) {
        selector::check_value(value, path, findings);
    }
    if let Some(known) = Operator::parse(operator) {
        if let Some(unmet) = known.unmet(values) {
            findings.invalid(&VALUES, path.field("values"), format!("{unmet} for {operator}"));
        }
        return;
    }
    let message = "must be one of in, notin, exists, !, =, ==, !=, gt, lt";
    let finding = findings.not_supported(&OPERATOR, path.field("operator"), message);
    finding.showing(operator);
    if operator.eq_ignore_ascii_case("DoesNotExist") {
        finding.hint("write it as \"!\"");
    }
}
