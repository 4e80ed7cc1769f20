//! The values that a topology gives to the variables of its class.

use std::collections::HashSet;

use crate::checks::variable_value;
use crate::model::List;
use crate::model::class::Class;
use crate::model::cluster::{Topology, Variable};
use crate::policy::{Findings, rules};

rules! {
    /// Cluster API refuses a variable that is set twice, that the class does not define, or whose
    /// value the class's schema forbids. It also refuses a topology that lacks a required one.
    VARIABLE = deny "topology-variable" in "topology";
}

pub(super) fn check(topology: &Topology, class: &Class, findings: &mut Findings) {
    // Certain: cluster-api `internal/topology/variables/cluster_variable_validation.go` refuses repeated, undefined and missing variables in `validateClusterVariables`.
    for list in topology.groups.iter().map(|group| &group.overrides).chain([&topology.variables]) {
        check_list(list, class, findings);
    }
    for definition in class.variables.iter().filter(|it| it.is_required.is_true()) {
        let name = definition.name.as_str();
        let is_given = topology.variables.iter().any(|variable| variable.name.may_equal(name));
        if !is_given && !definition.default.is_written() {
            let message = format!("must set {name}, which the class requires");
            findings.required(&VARIABLE, &topology.variables, message);
        }
    }
}

fn check_list(list: &List<Variable>, class: &Class, findings: &mut Findings) {
    let mut seen = HashSet::new();
    for variable in list {
        let name = &variable.name;
        if !seen.insert((name.as_str(), variable.defined_by.as_str())) {
            findings.duplicate(&VARIABLE, name, "is set twice");
        } else if !class.may_define(name.as_str()) {
            findings.not_found(&VARIABLE, name, "is no variable of the class");
        } else {
            check_value(variable, class, findings);
        }
    }
}

fn check_value(variable: &Variable, class: &Class, findings: &mut Findings) {
    // In older releases an extension may define the same name with another schema.
    if !["", "inline"].contains(&variable.defined_by.as_str()) {
        return;
    }
    let Some(definition) = class.variable(variable.name.as_str()) else { return };
    let Some(value) = variable.value.known() else { return };
    variable_value::check_value(
        value,
        &(&variable.value).into(),
        &definition.schema,
        &mut |field, message| {
            findings.invalid(&VARIABLE, field, message);
        },
    );
}
