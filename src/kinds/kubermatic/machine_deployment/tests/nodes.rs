use serde_json::{Value, json};

use super::{VALUE, deployment, machine, settings};
use crate::engine::testing::{Case, merged};

const PROFILE: &str = "k8c.io/operating-system-profile";
const KUBELET: &str = "v1.kubelet-config.machine-controller.kubermatic.io";

fn annotated(object: Value, annotations: Value) -> Case {
    Case::create(merged(object, json!({"metadata": {"annotations": annotations}})))
}

#[test]
fn a_stock_profile_is_known_by_its_name() {
    let system = json!({
        "operatingSystem": "flatcar", "operatingSystemSpec": {"provisioningUtility": "cloud-init"},
    });
    let flatcar = machine(json!({"providerSpec": {"value": system}}));
    let with = |name: &str| annotated(flatcar.clone(), json!({PROFILE: name}));
    with("osp-flatcar-cloud-init").is_clean();
    with("own").is_clean();
    let tool = format!("{VALUE}.operatingSystemSpec.provisioningUtility");
    with("osp-flatcar").finds(&[&format!("deny machine-deployment-profile {tool}")]);
    with("flatcar")
        .finds(&[&format!("warn machine-deployment-profile metadata.annotations[{PROFILE}]")]);
}

#[test]
fn a_profile_of_ones_own_is_read_only_from_files() {
    let supporting = |provider: &str| {
        annotated(deployment(json!({})), json!({PROFILE: "own"})).with(json!({
            "apiVersion": "operatingsystemmanager.k8c.io/v1alpha1",
            "kind": "OperatingSystemProfile",
            "metadata": {"name": "own", "namespace": "lab"},
            "spec": {"osName": "ubuntu", "supportedCloudProviders": [{"name": provider}]},
        }))
    };
    supporting("hetzner").in_file().is_clean();
    supporting("aws").is_clean();
    supporting("aws")
        .in_file()
        .finds(&[&format!("deny machine-deployment-profile metadata.annotations[{PROFILE}]")]);
}

#[test]
fn kubelet_settings_must_be_readable() {
    for (setting, bad, good, verb) in [
        ("KubeReserved", "cpu=200m, memory=1Gi", "cpu=200m,memory=1Gi", "warn"),
        ("EvictionHard", "memory.available=100Mi", "memory.available<100Mi", "warn"),
        ("MaxPods", "-1", "200", "deny"),
        ("ImageMaximumGCAge", "7d", "168h", "deny"),
    ] {
        let key = format!("{KUBELET}/{setting}");
        let with = |text: &str| annotated(deployment(json!({})), json!({&key: text}));
        with(good).is_clean();
        with(bad).finds(&[&format!(
            "{verb} machine-deployment-kubelet-setting metadata.annotations[{key}]"
        )]);
    }
}

#[test]
fn an_annotation_that_nothing_reads_is_a_warning() {
    let update = "flatcar-linux-update.v1.flatcar-linux.net/reboot-paused";
    let capacity = "capacity.cluster-autoscaler.kubernetes.io/maxPods";
    let with = |key: &str| annotated(deployment(json!({})), json!({key: "1"}));
    for key in [&format!("{KUBELET}/maxPods"), "cluster.k8s.io/autoscaler-min", update] {
        with(key).finds(&[&format!("warn machine-deployment-ignored metadata.annotations[{key}]")]);
    }
    with(&format!("{KUBELET}/ContainerLogMaxSize")).is_clean();
    with(capacity).is_clean();
    let on_nodes = machine(json!({"metadata": {"annotations": {update: "1"}}}));
    annotated(on_nodes, json!({update: "1"})).is_clean();
}

#[test]
fn a_taint_needs_the_key_and_value_of_a_label() {
    let with = |value: &str| {
        let taint = json!({"key": "gpu", "value": value, "effect": "NoSchedule"});
        Case::create(machine(json!({"taints": [taint]})))
    };
    with("a100").is_clean();
    with("a 100").finds(&["deny machine-deployment-node-taint spec.template.spec.taints[0]"]);
}

#[test]
fn a_static_network_must_fit_one_node() {
    let sound = json!({"ipFamily": "IPv4", "cidr": "192.0.2.10/24", "gateway": "192.0.2.1"});
    let finding = |key| format!("warn machine-deployment-node-network {VALUE}.network.{key}");
    settings(json!({"network": sound})).is_clean();
    for (key, bad) in [("ipFamily", "ipv4"), ("cidr", "192.0.2.10"), ("gateway", "198.51.100.1")] {
        let network = merged(sound.clone(), json!({key: bad}));
        settings(json!({"network": network})).finds(&[&finding(key)]);
    }
    let one = machine(json!({"providerSpec": {"value": {"network": sound}}}));
    Case::create(merged(one, json!({"spec": {"replicas": 2}}))).finds(&[&finding("cidr")]);
}
