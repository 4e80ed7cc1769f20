//! A comparison in which one side holds a variable gives no finding. With a literal it does.

use serde_json::{Value, json};

use super::objects::{class, in_file, object, patch_of, topology, variable, workers};
use super::{among, edited, findings, stack};
use crate::engine::testing::{Case, merged, summary};

const VARIABLE: &str = "${NAME}";

/// `review` gives the findings for a text, and `rule` must be among them only for `literal`.
#[track_caller]
fn compares(rule: &str, literal: &str, review: impl Fn(&str) -> Vec<String>) {
    for (text, is_expected) in [(VARIABLE, false), (literal, true)] {
        let found = review(text);
        let is_found = found.iter().any(|line| line.contains(&format!(" {rule} ")));
        assert_eq!(is_found, is_expected, "{text}: {found:?}");
    }
}

fn said(case: &Case) -> Vec<String> {
    summary(&case.verdict())
}

/// What is said of a health check among the edited stack.
fn health_check(patch: Value, edits: &Value) -> Vec<String> {
    let spec = merged(json!({"clusterName": "edge", "nodeStartupTimeout": "1h"}), patch);
    let check = object("cluster.x-k8s.io/v1beta1", "MachineHealthCheck", spec);
    said(&among(&edited(edits), in_file(check)))
}

fn selecting(labels: Value) -> Value {
    json!({"selector": {"matchLabels": labels}})
}

fn labelled(labels: Value) -> Value {
    json!({"MachineDeployment spec.template.metadata.labels": labels})
}

#[test]
fn a_health_check_may_match_through_a_variable() {
    let rule = "health-check-ineffective";
    let pool = |value: &str| json!({"pool": value});
    compares(rule, "b", |text| health_check(selecting(pool(text)), &labelled(pool("a"))));
    compares(rule, "b", |text| health_check(selecting(pool("a")), &labelled(pool(text))));
    compares(rule, "b", |key| health_check(selecting(json!({key: "a"})), &labelled(pool("a"))));
    compares(rule, "b", |key| health_check(selecting(pool("a")), &labelled(json!({key: "a"}))));
    compares(rule, "core", |text| {
        let spec = json!({"clusterName": text, "template": {"spec": {"clusterName": text}}});
        let edits = merged(labelled(pool("a")), json!({"MachineDeployment spec": spec}));
        health_check(selecting(pool("a")), &edits)
    });
    compares(rule, "2", |text| {
        let count = text.parse().map_or(json!(text), |count: u8| json!(count));
        let edits = merged(labelled(pool("a")), json!({"MachineDeployment spec.replicas": count}));
        health_check(merged(selecting(pool("a")), json!({"maxUnhealthy": "40%"})), &edits)
    });
    compares("health-check-selector", "core", |text| {
        let named = selecting(json!({"cluster.x-k8s.io/cluster-name": "edge"}));
        health_check(merged(named, json!({"clusterName": text})), &json!({}))
    });
}

#[test]
fn the_same_variable_matches_and_a_literal_beside_one_still_counts() {
    let edits = labelled(json!({"pool": VARIABLE, "zone": "a"}));
    let hasty = merged(selecting(json!({"pool": VARIABLE})), json!({"nodeStartupTimeout": "5m"}));
    assert_eq!(health_check(hasty, &edits), ["warn health-check-hasty spec.nodeStartupTimeout"]);
    assert_eq!(
        health_check(selecting(json!({"pool": VARIABLE, "zone": "b"})), &edits),
        ["warn health-check-ineffective spec.selector.matchLabels"]
    );
}

#[test]
fn names_and_labels_of_a_stack_may_agree_through_a_variable() {
    let own = json!({"cluster.x-k8s.io/deployment-name": "workers"});
    compares("cluster-api-selector", "other", |text| {
        let edits = json!({"MachineDeployment metadata.name": text, "MachineDeployment spec.selector.matchLabels": own});
        findings(&merged(edits, labelled(own.clone())))
    });
    compares("cluster-api-selector", "b", |text| {
        let edits = json!({"MachineDeployment spec.selector.matchLabels.pool": "a"});
        findings(&merged(edits, labelled(json!({"pool": text}))))
    });
    compares("selector-label", "no key", |key| findings(&labelled(json!({key: "a"}))));
    compares("cluster-api-cluster-name", "core", |text| {
        findings(&json!({"MachineDeployment spec.clusterName": text}))
    });
    compares("reference-dangling", "other", |text| {
        findings(&json!({"KubeadmConfigTemplate metadata.name": text}))
    });
    compares("endpoint-conflict", "192.0.2.11", |text| {
        findings(&json!({
            "Cluster spec.controlPlaneEndpoint": {"host": "192.0.2.10", "port": 6443},
            "Metal3Cluster spec.controlPlaneEndpoint.host": text,
        }))
    });
    compares("cluster-range", "8", |text| {
        let flags = "KubeadmControlPlane spec.kubeadmConfigSpec.clusterConfiguration.controllerManager.extraArgs";
        findings(&json!({
            "Cluster spec.clusterNetwork.pods.cidrBlocks": ["10.244.0.0/25"],
            flags: {"node-cidr-mask-size-ipv4": text},
        }))
    });
}

#[test]
fn a_server_may_be_selected_through_a_variable() {
    compares("too-few-servers", "b", |text| {
        let edits =
            json!({"Metal3MachineTemplate spec.template.spec.hostSelector.matchLabels.pool": "a"});
        let host = object("metal3.io/v1alpha1", "BareMetalHost", json!({}));
        let host = merged(host, json!({"metadata": {"labels": {"pool": text}}}));
        said(&among(&edited(&edits), Case::create(stack().remove(2)).in_file()).with(host))
    });
}

#[test]
fn a_topology_may_fit_its_class_through_a_variable() {
    let fits = |patch: Value, class_patch: Value| said(&topology(patch).with(class(class_patch)));
    compares("topology", "other", |text| {
        let pools = json!({"workers": {"machineDeployments": [{"class": "worker", "name": "a"}]}});
        fits(pools, workers(json!({"class": text})))
    });
    compares("topology", "v1.32.0", |text| fits(json!({}), json!({"kubernetesVersions": [text]})));
    compares("topology-variable", "b", |text| {
        let given = json!({"variables": [{"name": "x", "value": "a"}]});
        fits(given, variable(json!({"type": "string", "enum": [text]})))
    });
    compares("topology-variable", "y", |text| {
        let required = json!({"variables": [{"name": text, "required": true, "schema": {}}]});
        fits(json!({"variables": [{"name": "x", "value": "a"}]}), required)
    });
    compares("class-patch", "v1alpha4", |text| {
        let version = format!("controlplane.cluster.x-k8s.io/{text}");
        let spec = json!({"controlPlane": {"ref": {"apiVersion": version}}, "patches": [patch_of(json!([]))]});
        said(&in_file(class(spec)))
    });
}
