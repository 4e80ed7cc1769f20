//! MachineHealthChecks.

use serde_json::{Value, json};

use super::objects::*;
use super::{among, edited};
use crate::engine::testing::{Case, merged};
use crate::policy::{Caller, Origin};

/// The example's stack, in which the twelve workers have the label that `health_check` selects.
fn labelled() -> Vec<Value> {
    edited(&json!({"MachineDeployment spec.template.metadata.labels.pool": "a"}))
}

fn patient(patch: Value) -> Case {
    health_check(merged(json!({"nodeStartupTimeout": "1h"}), patch))
}

#[test]
fn a_range_must_be_within_reach() {
    among(&labelled(), patient(json!({"unhealthyRange": "[12-20]"}))).is_clean();
    among(&labelled(), patient(json!({"unhealthyRange": "[13-20]"})))
        .finds(&["warn health-check-ineffective spec.unhealthyRange"]);
}

#[test]
fn a_condition_has_a_status_that_nodes_can_have() {
    let condition = |status| json!({"unhealthyConditions": [{"type": "Ready", "status": status, "timeout": "5m"}]});
    health_check(condition("Unknown")).is_clean();
    health_check(condition("false"))
        .finds(&["warn health-check-ineffective spec.unhealthyConditions[0].status"]);
}

#[test]
fn two_health_checks_do_not_watch_the_same_machines_in_the_same_way() {
    let beside = |conditions: Value| {
        let spec = json!({"clusterName": "edge", "selector": {"matchLabels": {"pool": "a"}}, "nodeStartupTimeout": "1h", "unhealthyConditions": conditions});
        let other =
            merged(core(OLDER, "MachineHealthCheck", spec), json!({"metadata": {"name": "other"}}));
        among(&labelled(), patient(json!({}))).with(other)
    };
    beside(Value::Null).finds(&["warn health-check-ineffective spec.selector.matchLabels"]);
    beside(json!([{"type": "Ready", "status": "False", "timeout": "5m"}])).is_clean();
}

#[test]
fn the_machines_of_a_pool_count_in_an_audit() {
    let audit = |objects: &[Value]| {
        let case = patient(json!({})).caller(Caller::strict(Origin::Stored));
        among(objects, case.with_whole_cluster())
    };
    let mut objects = edited(&json!({}));
    audit(&objects).finds(&["warn health-check-ineffective spec.selector.matchLabels"]);
    objects.push(merged(labelled().remove(3), json!({"kind": "MachinePool"})));
    audit(&objects).is_clean();
}

#[test]
fn a_selector_is_one_that_kubernetes_can_evaluate() {
    let with =
        |expression: Value| health_check(json!({"selector": {"matchExpressions": [expression]}}));
    let at = "spec.selector.matchExpressions[0]";
    with(json!({"key": "zone", "operator": "Exists"})).is_clean();
    for (expression, rule, field) in [
        (
            json!({"key": "zone", "operator": "Exists", "values": ["a"]}),
            "selector-values",
            "values",
        ),
        (json!({"key": "zone", "operator": "In"}), "selector-values", "values"),
        (
            json!({"key": "zone", "operator": "Is", "values": ["a"]}),
            "selector-operator",
            "operator",
        ),
        (json!({"key": "", "operator": "Exists"}), "selector-label", "key"),
        (json!({"key": "a zone", "operator": "Exists"}), "selector-label", "key"),
        (
            json!({"key": "zone", "operator": "In", "values": ["a b"]}),
            "selector-label",
            "values[0]",
        ),
    ] {
        with(expression).finds(&[&format!("deny {rule} {at}.{field}")]);
    }
}
