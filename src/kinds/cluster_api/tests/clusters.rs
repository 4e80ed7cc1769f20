//! Clusters: their ranges, their endpoints and their topologies.

use serde_json::{Value, json};

use super::objects::*;
use super::{among, edited, findings, update_of};
use crate::engine::testing::Case;
use crate::policy::{Caller, Origin};

const PODS: &str = "Cluster spec.clusterNetwork.pods.cidrBlocks";

#[test]
fn a_cluster_that_is_being_written_has_some_parts() {
    let bare = || {
        in_file(cluster(
            OLDER,
            json!({"controlPlaneRef": null, "infrastructureRef": null, "paused": true}),
        ))
    };
    bare().finds(&["warn cluster-api-reference spec"]);
    bare().caller(Caller::strict(Origin::Stored)).is_clean();
}

#[test]
fn the_ranges_of_a_running_cluster_stay_as_they_are() {
    update_of("Cluster", &json!({"Cluster spec.paused": true})).is_clean();
    update_of("Cluster", &json!({PODS: ["10.245.0.0/16"]}))
        .finds(&["warn cluster-range spec.clusterNetwork.pods.cidrBlocks"]);
}

#[test]
fn the_ranges_share_a_family_and_leave_the_nodes_alone() {
    assert_eq!(
        findings(&json!({PODS: ["2001:db8::/56"]})),
        ["warn cluster-range spec.clusterNetwork.services.cidrBlocks"]
    );
    assert_eq!(
        findings(&json!({"Cluster spec.clusterNetwork.services.cidrBlocks": ["192.0.2.128/25"]})),
        ["warn cluster-range-overlap spec.clusterNetwork.services.cidrBlocks[0]"]
    );
}

#[test]
fn an_endpoint_has_a_host_and_a_port() {
    let with =
        |endpoint: Value| findings(&json!({"Metal3Cluster spec.controlPlaneEndpoint": endpoint}));
    assert_eq!(with(json!({"port": 70000})), ["deny endpoint spec.controlPlaneEndpoint.port"]);
    // Metal3's webhook fills in the port before the API server checks its minimum.
    assert_eq!(with(json!({"port": 0})), [""; 0]);
    let newer = |port: Value| {
        let spec = json!({"controlPlaneEndpoint": {"host": "192.0.2.10", "port": port}});
        in_file(object(&format!("{INFRASTRUCTURE}/{NEWER}"), "Metal3Cluster", spec))
    };
    newer(json!(0)).is_clean();
    newer(Value::Null).is_clean();
    assert_eq!(with(json!({"host": ""})), ["deny endpoint spec.controlPlaneEndpoint.host"]);
    let objects = edited(&json!({"Metal3Cluster spec.controlPlaneEndpoint.host": ""}));
    among(&objects, Case::create(objects[1].clone()))
        .finds(&["warn endpoint spec.controlPlaneEndpoint.host"]);
}

#[test]
fn kube_vip_forwards_a_port_only_if_it_balances_the_load() {
    let with = |balances: &str| {
        let env = json!([{"name": "cp_enable", "value": "true"}, {"name": "address", "value": "192.0.2.10"}, {"name": "lb_enable", "value": balances}]);
        let pod = json!({"kind": "Pod", "spec": {"containers": [{"image": "registry.example.test/kube-vip:v1.0.1", "env": env}]}});
        let objects = edited(&json!({
            "Metal3Cluster spec.controlPlaneEndpoint.port": 443,
            "KubeadmControlPlane spec.kubeadmConfigSpec.files": [{"path": "/etc/kubernetes/manifests/kube-vip.yaml", "content": pod.to_string()}],
        }));
        among(&objects, in_file(objects[1].clone()))
    };
    with("true").is_clean();
    with("false").finds(&["warn endpoint-kube-vip spec.controlPlaneEndpoint.port"]);
}

#[test]
fn a_cluster_is_told_of_a_fault_in_a_providers_object_that_is_not_judged() {
    let with = |host: &str| {
        let spec = json!({"controlPlaneEndpoint": {"host": host, "port": 6443}, "ipv4Config": {"addresses": ["192.0.2.100-192.0.2.149"]}});
        let theirs = object(&format!("{INFRASTRUCTURE}/v1alpha1"), "ProxmoxCluster", spec);
        let own = cluster(OLDER, json!({"infrastructureRef": {"kind": "ProxmoxCluster"}}));
        in_file(own).with(theirs)
    };
    with("192.0.2.10").is_clean();
    with("192.0.2.110").finds(&["warn endpoint-conflict spec.infrastructureRef"]);
    with("https://192.0.2.10").finds(&["warn endpoint spec.infrastructureRef"]);
}

#[test]
fn the_two_switches_for_a_cloud_provider_agree() {
    let with = |disabled: bool| findings(&json!({"Metal3Cluster spec.noCloudProvider": disabled}));
    assert_eq!(with(true), [""; 0]);
    assert_eq!(with(false), ["warn metal3-cloud-provider spec.cloudProviderEnabled"]);
}

#[test]
fn a_topology_names_a_class_and_each_pool_once() {
    topology(json!({"class": ""})).finds(&["deny topology spec.topology.class"]);
    let pool = |name| json!({"class": "worker", "name": name});
    topology(json!({"workers": {"machineDeployments": [pool("a")], "machinePools": [pool("a")]}}))
        .is_clean();
    topology(json!({"workers": {"machineDeployments": [pool("a"), pool("a")]}}))
        .finds(&["deny topology spec.topology.workers.machineDeployments[1].name"]);
}

#[test]
fn a_topology_sets_each_variable_once() {
    let set = json!({"name": "x", "value": "a"});
    let with = |variables: Value| {
        topology(json!({"variables": variables})).with(class(variable(json!({"type": "string"}))))
    };
    with(json!([set])).is_clean();
    with(json!([set, set])).finds(&["deny topology-variable spec.topology.variables[1].name"]);
}
