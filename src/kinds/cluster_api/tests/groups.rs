//! Control planes and deployments.

use serde_json::{Value, json};

use super::objects::*;
use super::{findings, update_of};
use crate::engine::testing::{Case, merged};

fn host(number: usize, state: &str) -> Value {
    let patch = json!({"metadata": {"name": format!("h{number}")}, "status": {"provisioning": {"state": state}}});
    merged(object("metal3.io/v1alpha1", "BareMetalHost", json!({})), patch)
}

#[test]
fn a_control_plane_has_a_size_that_etcd_and_its_rollout_allow() {
    let sized = |replicas: i8, surge: Value| {
        findings(
            &json!({"KubeadmControlPlane spec": {"replicas": replicas, "rolloutStrategy": {"rollingUpdate": {"maxSurge": surge}}}}),
        )
    };
    for (replicas, surge) in [(0, json!(1)), (2, json!(1)), (1, json!(0)), (1, json!("0"))] {
        assert_eq!(sized(replicas, surge), ["deny control-plane-size spec.replicas"]);
    }
    assert_eq!(
        sized(3, json!(2)),
        ["deny control-plane-size spec.rolloutStrategy.rollingUpdate.maxSurge"]
    );
    assert_eq!(sized(3, json!(0)), [""; 0]);
}

#[test]
fn a_step_back_is_denied_only_in_a_topology() {
    let image = "Metal3MachineTemplate spec.template.spec.image.url";
    let to = |version: &str| {
        let edits = json!({"KubeadmControlPlane spec.version": version, image: "https://images.example.test/a.qcow2"});
        update_of("KubeadmControlPlane", &edits).in_file()
    };
    to("v1.32.9").finds(&["warn kubernetes-version-step spec.version"]);
    to("v1.33.3").is_clean();
    let at = |version| topology_of(OLDER, json!({"version": version}));
    Case::update(at("v1.33.4"), at("v1.33.3"))
        .in_file()
        .with(class(json!({})))
        .finds(&["deny kubernetes-version-step spec.topology.version"]);
}

#[test]
fn workers_are_at_most_three_releases_behind() {
    let at = |version: &str| {
        findings(&json!({
            "MachineDeployment spec.template.spec.version": version,
            "Metal3MachineTemplate spec.template.spec.image.url": "https://images.example.test/a.qcow2",
        }))
    };
    assert_eq!(at("v1.29.1"), ["warn kubernetes-version-skew spec.template.spec.version"]);
    assert_eq!(at("v1.30.1"), ["warn kubernetes-version-lag spec.template.spec.version"]);
}

#[test]
fn a_deployment_names_its_cluster_and_has_a_selector() {
    deployment(OLDER, json!({"clusterName": ""}))
        .finds(&["deny cluster-api-cluster-name spec.clusterName"]);
    deployment(OLDER, json!({"selector": null}))
        .finds(&["warn cluster-api-selector spec.selector"]);
}

#[test]
fn a_deployments_selector_is_one_that_can_become_labels() {
    let selecting = |expression: Value| {
        let template = json!({"metadata": {"labels": {"pool": "a"}}});
        deployment(
            OLDER,
            json!({"selector": {"matchExpressions": [expression]}, "template": template}),
        )
    };
    selecting(json!({"key": "pool", "operator": "In", "values": ["a"]})).is_clean();
    selecting(json!({"key": "pool", "operator": "Exists"}))
        .finds(&["deny cluster-api-selector spec.selector.matchExpressions[0]"]);
}

#[test]
fn a_new_selector_must_still_match_the_machines_that_exist() {
    let labels = json!({"pool": "a"});
    let labelled = json!({"MachineDeployment spec.template.metadata.labels": labels});
    update_of("MachineDeployment", &labelled).is_clean();
    update_of(
        "MachineDeployment",
        &merged(labelled, json!({"MachineDeployment spec.selector.matchLabels": labels})),
    )
    .finds(&["warn cluster-api-selector-ambiguous spec.selector.matchLabels"]);
}

#[test]
fn the_autoscaler_needs_its_bounds_on_the_pool_and_no_count_in_the_manifest() {
    let on_machines = json!({"MachineDeployment spec.template.metadata.annotations": {MAX: "5"}});
    assert_eq!(
        findings(&on_machines),
        [format!("warn autoscaler-ineffective spec.template.metadata.annotations[{MAX}]")]
    );
    let bounded = json!({"MachineDeployment metadata.annotations": {MIN: "1", MAX: "20"}});
    assert_eq!(findings(&bounded), ["warn autoscaler-ineffective spec.replicas"]);
    update_of("MachineDeployment", &bounded).is_clean();
}

#[test]
fn a_pool_on_metal3_needs_a_node_size_to_grow_from_zero() {
    let from_zero = |annotations: Value| {
        let annotations = merged(json!({MIN: "0", MAX: "20"}), annotations);
        findings(
            &json!({"MachineDeployment metadata.annotations": annotations, "MachineDeployment spec.replicas": null}),
        )
    };
    assert_eq!(from_zero(json!({})), ["warn autoscaler-ineffective metadata.annotations"]);
    let size = json!({"capacity.cluster-autoscaler.kubernetes.io/cpu": "8", "capacity.cluster-autoscaler.kubernetes.io/memory": "64G"});
    assert_eq!(from_zero(size), [""; 0]);
}

#[test]
fn growing_needs_free_servers() {
    let grown = |free: usize| {
        let taken = (0..15).map(|number| host(number, "provisioned"));
        let hosts = taken.chain((0..free).map(|number| host(20 + number, "available")));
        hosts.fold(
            update_of("MachineDeployment", &json!({"MachineDeployment spec.replicas": 14})),
            Case::with,
        )
    };
    grown(1).finds(&["warn too-few-servers spec.replicas"]);
    grown(2).is_clean();
}

#[test]
fn a_shortage_of_servers_is_told_once_in_files_and_at_admission() {
    let case = || {
        update_of("MachineDeployment", &json!({"MachineDeployment spec.replicas": 14}))
            .with(host(0, "provisioned"))
    };
    assert!(case().messages().contains("needs 2 more servers"));
    case().in_file().finds(&["warn too-few-servers spec.replicas"]);
    assert!(case().in_file().messages().contains("needs 14 servers"));
}

#[test]
fn a_flag_that_another_needs_may_be_written_with_underscores() {
    let with = |companion: &str| {
        let flags = json!({"oidc-issuer-url": "https://login.example.test", companion: "edge"});
        findings(
            &json!({"KubeadmControlPlane spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs": flags}),
        )
    };
    let is_denied = |companion| with(companion).iter().any(|line| line.starts_with("deny"));
    assert_eq!(
        ["oidc-client-id", "oidc_client_id", "oidc-groups-claim"].map(is_denied),
        [false, false, true]
    );
}
