//! Small objects that are free of faults, each with a patch of its spec.

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};

pub(super) const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
pub(super) const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub(super) const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
pub(super) const MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
pub(super) const MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
pub(super) const OLDER: &str = "v1beta1";
pub(super) const NEWER: &str = "v1beta2";

pub(super) fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({"name": "edge", "namespace": "lab"});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

pub(super) fn core(version: &str, kind: &str, spec: Value) -> Value {
    object(&format!("cluster.x-k8s.io/{version}"), kind, spec)
}

pub(super) fn reference(version: &str, group: &str, kind: &str) -> Value {
    match version {
        OLDER => json!({"apiVersion": format!("{group}/v1beta1"), "kind": kind, "name": "edge"}),
        _ => json!({"apiGroup": group, "kind": kind, "name": "edge"}),
    }
}

pub(super) fn in_file(object: Value) -> Case {
    Case::create(object).in_file()
}

pub(super) fn deployment(version: &str, patch: Value) -> Case {
    let machine = json!({
        "clusterName": "edge",
        "bootstrap": {"dataSecretName": "boot"},
        "infrastructureRef": reference(version, INFRASTRUCTURE, "VSphereMachineTemplate"),
    });
    let spec = json!({"clusterName": "edge", "selector": {}, "template": {"spec": machine}});
    in_file(core(version, "MachineDeployment", merged(spec, patch)))
}

pub(super) fn machine(version: &str, patch: Value) -> Case {
    deployment(version, json!({"template": {"spec": patch}}))
}

pub(super) fn cluster(version: &str, patch: Value) -> Value {
    let spec = json!({
        "controlPlaneRef": reference(version, CONTROL_PLANE, "KubeadmControlPlane"),
        "infrastructureRef": reference(version, INFRASTRUCTURE, "DockerCluster"),
    });
    core(version, "Cluster", merged(spec, patch))
}

pub(super) fn topology_of(version: &str, patch: Value) -> Value {
    let class = match version {
        OLDER => json!({"class": "edge", "version": "v1.33.4"}),
        _ => json!({"classRef": {"name": "edge"}, "version": "v1.33.4"}),
    };
    core(version, "Cluster", json!({"topology": merged(class, patch)}))
}

pub(super) fn topology(patch: Value) -> Case {
    in_file(topology_of(OLDER, patch))
}

pub(super) fn class(patch: Value) -> Value {
    let template = |group, kind| json!({"ref": reference(OLDER, group, kind)});
    let spec = json!({
        "infrastructure": template(INFRASTRUCTURE, "DockerClusterTemplate"),
        "controlPlane": template(CONTROL_PLANE, "KubeadmControlPlaneTemplate"),
    });
    core(OLDER, "ClusterClass", merged(spec, patch))
}

pub(super) fn workers(patch: Value) -> Value {
    let template = json!({
        "bootstrap": {"ref": reference(OLDER, BOOTSTRAP, "KubeadmConfigTemplate")},
        "infrastructure": {"ref": reference(OLDER, INFRASTRUCTURE, "DockerMachineTemplate")},
    });
    let worker = merged(json!({"class": "worker", "template": template}), patch);
    json!({"workers": {"machineDeployments": [worker]}})
}

/// One patch of the control plane's template.
pub(super) fn patch_of(operations: Value) -> Value {
    let selector = json!({
        "apiVersion": format!("{CONTROL_PLANE}/v1beta1"),
        "kind": "KubeadmControlPlaneTemplate",
        "matchResources": {"controlPlane": true},
    });
    json!({"name": "a", "definitions": [{"selector": selector, "jsonPatches": operations}]})
}

pub(super) fn control_plane_template() -> Value {
    let spec = json!({"template": {"spec": {"kubeadmConfigSpec": {}}}});
    object(&format!("{CONTROL_PLANE}/v1beta1"), "KubeadmControlPlaneTemplate", spec)
}

pub(super) fn variable(schema: Value) -> Value {
    json!({"variables": [{"name": "x", "required": false, "schema": {"openAPIV3Schema": schema}}]})
}

pub(super) fn health_check(patch: Value) -> Case {
    let spec = json!({"clusterName": "edge", "selector": {"matchLabels": {"pool": "a"}}});
    in_file(core(OLDER, "MachineHealthCheck", merged(spec, patch)))
}
