//! References, and the objects that they lead to.

use serde_json::{Value, json};

use super::objects::*;
use super::{among, edited, findings};
use crate::engine::testing::{Case, merged};
use crate::policy::{Caller, Origin};

const AT: &str = "cluster-api-reference spec.template.spec.infrastructureRef";

fn referring(patch: Value) -> Case {
    machine(OLDER, json!({"infrastructureRef": patch}))
}

fn in_namespace(namespace: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace}}))
}

#[test]
fn a_reference_needs_a_type_a_kind_and_a_name() {
    referring(json!({})).is_clean();
    referring(json!({"name": null})).finds(&[&format!("deny {AT}")]);
    referring(json!({"apiVersion": INFRASTRUCTURE}))
        .in_this_version_only()
        .finds(&[&format!("deny {AT}.apiVersion")]);
    machine(NEWER, json!({"infrastructureRef": {"apiGroup": format!("{INFRASTRUCTURE}/v1beta1")}}))
        .finds(&[&format!("deny {AT}.apiGroup")]);
}

#[test]
fn a_reference_names_the_right_sort_of_object() {
    referring(reference(OLDER, BOOTSTRAP, "KubeadmConfigTemplate"))
        .finds(&[&format!("deny {AT}.kind")]);
    referring(json!({"apiVersion": "cluster.x-k8s.io/v1beta1"}))
        .finds(&[&format!("deny {AT}.apiVersion")]);
    for (kind, verb) in [
        ("VSphereMachine", "deny"),
        ("DockerMachineTemplates", "deny"),
        ("DockerMachine", "warn"),
        ("AcmeMachine", "warn"),
    ] {
        referring(json!({"kind": kind})).finds(&[&format!("{verb} {AT}.kind")]);
    }
    for (kind, verb) in [("DockerClusterTemplate", "deny"), ("AcmeClusterTemplate", "warn")] {
        in_file(cluster(OLDER, json!({"infrastructureRef": {"kind": kind}})))
            .finds(&[&format!("{verb} cluster-api-reference spec.infrastructureRef.kind")]);
    }
}

#[test]
fn a_manifest_without_a_namespace_may_end_up_in_the_one_that_it_refers_to() {
    let edits = json!({"Cluster spec.controlPlaneRef.namespace": "site"});
    let cluster = in_namespace("default", edited(&edits).remove(0));
    in_file(cluster.clone()).is_clean();
    Case::create(cluster).finds(&["warn cluster-api-reference spec.controlPlaneRef.namespace"]);
}

#[test]
fn a_namesake_is_not_taken_for_an_object_in_another_namespace() {
    let newer_workers = |namespace: &str| {
        findings(&json!({
            "MachineDeployment spec.template.spec.version": "v1.34.1",
            "Metal3MachineTemplate spec.template.spec.image.url": "https://images.example.test/a.qcow2",
            "Cluster spec.controlPlaneRef.namespace": namespace,
        }))
    };
    assert_eq!(newer_workers("lab"), ["warn kubernetes-version-skew spec.template.spec.version"]);
    let objects = edited(
        &json!({"MachineDeployment spec.template.spec.version": "v1.33.9", "KubeadmControlPlane spec.version": "v1.32.1", "Cluster spec.controlPlaneRef.namespace": "site"}),
    );
    among(&objects, in_file(objects[3].clone())).in_this_version_only().is_clean();
}

#[test]
fn a_topology_finds_its_class_in_the_namespace_that_it_names() {
    let pools = json!({"machineDeployments": [{"class": "gpu", "name": "a"}]});
    let with_class_in = |namespace: &str| {
        topology(json!({"classNamespace": "classes", "workers": pools}))
            .with(in_namespace(namespace, class(workers(json!({})))))
    };
    with_class_in("classes")
        .finds(&["deny topology spec.topology.workers.machineDeployments[0].class"]);
    with_class_in("lab").is_clean();
}

#[test]
fn a_class_is_told_nothing_of_the_clusters_in_other_namespaces() {
    let arrives_in = |namespace: &str| {
        let pools = json!({"machineDeployments": [{"class": "gpu", "name": "a"}]});
        let cluster = topology_of(OLDER, json!({"classNamespace": namespace, "workers": pools}));
        Case::create(in_namespace(namespace, class(workers(json!({}))))).with(cluster)
    };
    arrives_in("lab").finds(&["warn stack-conflict spec"]);
    arrives_in("classes").is_clean();
}

#[test]
fn an_audit_misses_an_object_only_if_it_can_read_its_kind() {
    let audit = || Case::create(cluster(OLDER, json!({}))).caller(Caller::strict(Origin::Stored));
    // No cache holds DockerClusters, so nothing is said of that reference.
    audit().finds(&["warn reference-dangling spec.controlPlaneRef.name"]);
    audit().offline().is_clean();
}

#[test]
fn a_generated_set_needs_its_templates_while_it_has_machines() {
    let set = |replicas: u8| {
        let mut objects =
            edited(&json!({"MachineDeployment spec.template.spec.infrastructureRef.name": "gone"}));
        let owner = json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment", "name": "edge-workers", "uid": "1"});
        let patch = json!({"kind": "MachineSet", "metadata": {"ownerReferences": [owner]}, "spec": {"replicas": replicas}});
        let set = merged(objects.remove(3), patch);
        among(&objects, in_file(set))
    };
    set(1).finds(&["warn reference-dangling spec.template.spec.infrastructureRef.name"]);
    set(0).is_clean();
}

#[test]
fn a_kind_that_holds_a_variable_may_be_that_of_any_object() {
    let with = |kind: &str| {
        findings(&json!({"MachineDeployment spec.template.spec.bootstrap.configRef.kind": kind}))
    };
    assert_eq!(with("${KIND}Template"), [""; 0]);
    assert_eq!(
        with("AcmeConfigTemplate"),
        ["warn reference-dangling spec.template.spec.bootstrap.configRef.name"]
    );
}
