//! A class's patches are held against the schema of a template, even if its kind is not judged.

use serde_json::{Value, json};

use crate::apis::cluster_api::{CONTROL_PLANE, INFRASTRUCTURE};
use crate::engine::testing::Case;

const KIND: &str = "ProxmoxMachineTemplate";
const OPERATION: &str = "spec.patches[0].definitions[0].jsonPatches[0]";

/// A class that adds `value` to the machines of its control plane, in this version of their template.
fn class_adding(version: &str, pointer: &str, value: Value) -> Case {
    let api_version = format!("{INFRASTRUCTURE}/{version}");
    let template = |api_version: &str, kind: &str| json!({"templateRef": {"apiVersion": api_version, "kind": kind, "name": "nodes"}});
    let mut control_plane =
        template(&format!("{CONTROL_PLANE}/v1beta2"), "KubeadmControlPlaneTemplate");
    control_plane["machineInfrastructure"] = template(&api_version, KIND);
    let definition = json!({
        "selector": {"apiVersion": api_version, "kind": KIND, "matchResources": {"controlPlane": true}},
        "jsonPatches": [{"op": "add", "path": format!("/spec/template/spec/{pointer}"), "value": value}],
    });
    let class = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "ClusterClass",
        "metadata": {"name": "small", "namespace": "lab"},
        "spec": {
            "infrastructure": template(&api_version, "ProxmoxClusterTemplate"),
            "controlPlane": control_plane,
            "patches": [{"name": "machines", "definitions": [definition]}],
        },
    });
    Case::create(class).in_file()
}

#[test]
fn a_value_of_the_wrong_type_is_denied_only_where_the_schema_has_the_field() {
    class_adding("v1alpha2", "numCores", json!(4)).is_clean();
    class_adding("v1alpha2", "numCores", json!("four"))
        .finds(&[&format!("deny class-patch-fails {OPERATION}.value")]);
    class_adding("v1alpha2", "fieldOfALaterRelease", json!("four")).is_clean();
    class_adding("v1beta1", "numCores", json!("four")).is_clean();
}

#[test]
fn a_missing_list_is_denied_only_if_no_conversion_can_add_it() {
    let with_template_in = |version: &str| {
        class_adding("v1alpha2", "network/networkDevices/-", json!({"bridge": "vmbr1"})).with(
            json!({
                "apiVersion": format!("{INFRASTRUCTURE}/{version}"),
                "kind": KIND,
                "metadata": {"name": "nodes", "namespace": "lab"},
                "spec": {"template": {"spec": {"templateID": 100}}},
            }),
        )
    };
    with_template_in("v1alpha2").finds(&[&format!("deny class-patch-fails {OPERATION}.path")]);
    with_template_in("v1alpha1").finds(&[&format!("warn class-patch-fails {OPERATION}.path")]);
}
