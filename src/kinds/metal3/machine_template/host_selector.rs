//! What Metal3 cannot evaluate in `hostSelector`.

use super::MACHINE;
use crate::checks::selector;
use crate::model::machine::{HostOperator, HostRequirement, HostSelector};
use crate::policy::{Findings, Path, rules};

rules! {
    /// With an operator that Metal3 does not know, no host is ever chosen. They are not those of a
    /// label selector: case does not matter, and DoesNotExist is written "!".
    OPERATOR = deny "metal3-selector-operator";
    /// With values that do not suit the operator, no host is ever chosen. The operators in and
    /// notin need at least one; =, == and != exactly one; gt and lt one integer; exists and ! none.
    VALUES = deny "metal3-selector-values";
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

fn check_requirement(requirement: &HostRequirement, path: Path<'_>, findings: &mut Findings) {
    let HostRequirement { key, operator, values } = requirement;
    selector::check_key(key, path.field("key"), findings);
    for (path, value) in path.field("values").items(values) {
        selector::check_value(value, path, findings);
    }
    if let Some(known) = HostOperator::parse(operator) {
        if !known.accepts(values) {
            let message = format!("{} for {operator}", demand_on_values(known));
            findings.invalid(&VALUES, path.field("values"), message);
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

fn demand_on_values(operator: HostOperator) -> &'static str {
    match operator {
        HostOperator::In | HostOperator::NotIn => "must list a value",
        HostOperator::Equals | HostOperator::NotEquals => "must list exactly one value",
        HostOperator::Exists | HostOperator::Absent => "must be []",
        HostOperator::Greater | HostOperator::Less => "must list exactly one integer",
    }
}
