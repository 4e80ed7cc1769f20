mod affinity;
mod boot;
mod fleet;
mod image;
mod lifecycle;
mod workflow;

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};

fn template(machine: Value) -> Value {
    json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
        "kind": "TinkerbellMachineTemplate",
        "metadata": {"name": "workers", "namespace": "lab"},
        "spec": {"template": {"spec": machine}},
    })
}

/// A create in a cluster whose Hardware is unknown, so that nothing is said about it.
fn without_fleet(template: Value) -> Case {
    Case::create(template).offline()
}

/// As [`Case::finds`], with each path given from `spec.template.spec` and then `prefix`.
#[track_caller]
fn finds(case: &Case, prefix: &str, expected: &[&str]) {
    let in_full = |line: &&str| {
        let (verdict, path) = line.rsplit_once(' ').unwrap();
        format!("{verdict} spec.template.spec.{prefix}{path}")
    };
    let expected: Vec<String> = expected.iter().map(in_full).collect();
    case.finds(&Vec::from_iter(expected.iter().map(String::as_str)));
}

#[test]
fn accepts_an_empty_template_and_adds_nothing() {
    let no_spec = merged(template(json!({})), json!({"spec": null}));
    let nulls =
        json!({"hardwareAffinity": {"required": [{"labelSelector": {"matchLabels": null}}]}});
    let forked = json!({"ipamPoolRef": {"name": "pool"}});
    for object in [template(json!({})), no_spec, template(nulls), template(forked)] {
        let case = without_fleet(object.clone());
        case.is_clean();
        assert_eq!(case.stored(), object);
    }
}

#[test]
fn rejects_one_machines_identity() {
    let case =
        without_fleet(template(json!({"hardwareName": "a", "providerID": "tinkerbell://a/b"})));
    let expected = [
        "deny template-machine-identity hardwareName",
        "deny template-machine-identity providerID",
    ];
    finds(&case, "", &expected);
    without_fleet(template(json!({"hardwareName": "", "providerID": ""}))).is_clean();
}

#[test]
fn rejects_what_yaml_read_as_another_type() {
    let case = without_fleet(template(json!({
        "imageLookupOSVersion": 22.04,
        "hardwareAffinity": {"required": [{"labelSelector": {"matchLabels": {"rack": 1}}}]},
        "bootOptions": {"bootMode": "customboot", "custombootConfig": {
            "preparingActions": [{"powerAction": false}, {"virtualMediaAction": "CD"}],
        }},
    })));
    let expected = [
        "deny field-type imageLookupOSVersion",
        "deny field-type hardwareAffinity.required[0].labelSelector.matchLabels[rack]",
        "deny field-type bootOptions.custombootConfig.preparingActions[0].powerAction",
        "deny field-type bootOptions.custombootConfig.preparingActions[1].virtualMediaAction",
    ];
    finds(&case, "", &expected);
}
