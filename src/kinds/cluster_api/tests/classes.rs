//! ClusterClasses: their variables, and the form of their patches.

use serde_json::{Value, json};

use super::objects::*;
use crate::engine::testing::merged;

const OPERATION: &str = "spec.patches[0].definitions[0].jsonPatches[0]";
const COMMANDS: &str = "/spec/template/spec/kubeadmConfigSpec/preKubeadmCommands";

#[test]
fn a_variable_has_a_plain_name_and_says_whether_it_is_required() {
    let with = |patch: Value| {
        let variable = merged(variable(json!({"type": "string"}))["variables"][0].clone(), patch);
        in_file(class(json!({"variables": [variable]})))
    };
    with(json!({})).is_clean();
    with(json!({"name": "builtin"})).finds(&["deny cluster-class-variable spec.variables[0].name"]);
    with(json!({"required": null}))
        .finds(&["warn cluster-class-variable spec.variables[0].required"]);
}

#[test]
fn an_operation_has_a_verb_a_path_and_one_value() {
    let with = |patch: Value| {
        let operation =
            merged(json!({"op": "add", "path": format!("{COMMANDS}/-"), "value": "sync"}), patch);
        in_file(class(json!({"patches": [patch_of(json!([operation]))]})))
    };
    with(json!({})).is_clean();
    for (patch, field) in [
        (json!({"op": "copy"}), ".op"),
        (json!({"path": "/metadata/name"}), ".path"),
        (json!({"path": format!("{COMMANDS}/1")}), ".path"),
        (json!({"valueFrom": {"template": "sync"}}), ""),
    ] {
        with(patch).finds(&[&format!("deny class-patch {OPERATION}{field}")]);
    }
}

#[test]
fn a_patch_selects_some_template() {
    let mut patch = patch_of(json!([{"op": "remove", "path": COMMANDS}]));
    in_file(class(json!({"patches": [patch]}))).is_clean();
    patch["definitions"][0]["selector"]["matchResources"] = json!({"infrastructureCluster": true});
    in_file(class(json!({"patches": [patch]})))
        .finds(&["deny class-patch spec.patches[0].definitions[0].selector.matchResources"]);
}

#[test]
fn a_patch_appends_only_to_a_list_that_is_stored() {
    let with = |commands: Value| {
        let config = json!({"spec": {"template": {"spec": {"kubeadmConfigSpec": {"preKubeadmCommands": commands}}}}});
        let patch =
            patch_of(json!([{"op": "add", "path": format!("{COMMANDS}/-"), "value": "sync"}]));
        in_file(class(json!({"patches": [patch]}))).with(merged(control_plane_template(), config))
    };
    with(json!(["swapoff -a"])).is_clean();
    with(json!([])).finds(&[&format!("warn class-patch-fails {OPERATION}.path")]);
}

#[test]
fn a_patch_names_a_real_builtin_and_its_templates_parse() {
    let with = |value_from: Value, enabled_if: &str| {
        let operation =
            json!({"op": "add", "path": format!("{COMMANDS}/-"), "valueFrom": value_from});
        let patch = merged(patch_of(json!([operation])), json!({"enabledIf": enabled_if}));
        in_file(class(json!({"patches": [patch]})))
    };
    with(json!({"variable": "builtin.cluster.name"}), "true").is_clean();
    with(json!({"template": "{{ .a.b | upper }}"}), "{{ eq .a ${VALUE} }}").is_clean();
    with(json!({"variable": "builtin.cluster.nope"}), "true")
        .finds(&[&format!("deny class-patch {OPERATION}.valueFrom.variable")]);
    with(json!({"template": "{{ nope .a }}"}), "true")
        .finds(&[&format!("deny class-patch {OPERATION}.valueFrom.template")]);
    with(json!({"template": "sync"}), "{{ if .a }}true")
        .finds(&["deny class-patch spec.patches[0].enabledIf"]);
}

#[test]
fn a_condition_that_holds_for_a_cluster_makes_a_failure_certain() {
    let patch = patch_of(json!([{"op": "add", "path": format!("{COMMANDS}/-"), "value": "sync"}]));
    let with = |enabled_if: &str| {
        let patch = merged(patch.clone(), json!({"enabledIf": enabled_if}));
        let case = in_file(class(json!({"patches": [patch]}))).with(control_plane_template());
        case.with(topology_of(OLDER, json!({})))
    };
    with("true").finds(&[&format!("deny class-patch-fails {OPERATION}.path")]);
    with("false").finds(&[&format!("warn class-patch-fails {OPERATION}.path")]);
}
