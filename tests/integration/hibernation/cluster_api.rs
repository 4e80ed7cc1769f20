//! Pausing the Cluster of machines that sleep in a cloud.

use serde_json::{Value, json};

use super::fake_cloud::{Account, Phase};
use super::gcp::fake::GCP;
use super::workload::sleeper::Sleeper;
use super::{is_held_up_by, poke, reaches, status_where, store_secret, want};

const CLUSTER: &str = "clusters.cluster.x-k8s.io/dev";

fn object(kind: &str, metadata: Value, spec: Value) -> Value {
    json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, "metadata": metadata, "spec": spec})
}

#[test]
fn a_cluster_is_paused_until_its_last_holder_runs_and_only_our_pause_is_undone() {
    let account = Account::open(&GCP).with_cluster("east", 1).with_cluster("west", 1);
    let ns = account.namespace();
    let switch = |request, power_state| {
        want(&ns, request, power_state);
        status_where(&ns, request, |status| {
            let is_released = status["heldClusters"][0].is_null();
            status["powerState"] == power_state && is_released == (power_state == "Running")
        });
        ns.get(CLUSTER)
    };
    for request in ["east", "west"] {
        account.request(&ns, request, "Running");
        let reference = json!({"spec": {"clusterRef": {"name": "dev"}, "resumeTimeout": "1s"}});
        ns.patch(&format!("hib/{request}"), &reference).succeeded();
    }
    want(&ns, "east", "Hibernating");
    is_held_up_by(&ns, "east", "ClusterNotGuarded");
    assert_eq!(account.phases("east"), [Phase::Running]);

    ns.create(&object("Cluster", json!({"name": "dev"}), json!({}))).succeeded();
    poke(&ns, "east");
    assert_eq!(switch("east", "Hibernating")["spec"]["paused"], true);
    switch("west", "Hibernating");
    assert_eq!(switch("east", "Running")["spec"]["paused"], true);
    ns.patch("hib/west", &json!({"spec": {"clusterRef": null}})).succeeded();
    let awake = switch("west", "Running");
    assert!(awake["spec"]["paused"].is_null() && awake["metadata"]["annotations"].is_null());

    ns.patch(CLUSTER, &json!({"spec": {"paused": true}})).succeeded();
    switch("east", "Hibernating");
    let awake = switch("east", "Running");
    assert!(awake["spec"]["paused"] == true && awake["metadata"]["annotations"].is_null());
}

#[test]
fn a_resume_that_times_out_releases_the_cluster_but_no_machine_of_others() {
    let account = Account::open(&GCP).with_cluster("dev", 1);
    let ns = account.namespace();
    ns.create(&object("Cluster", json!({"name": "dev"}), json!({}))).succeeded();
    // A deleted request left its host asleep, and nobody checked our access to Machines.
    let annotations = json!({
        "cluster.x-k8s.io/skip-remediation": "",
        "nodegate.io/undo-on-resume": "cluster.x-k8s.io/skip-remediation",
        "nodegate.io/held-by": "deleted",
    });
    let metadata = json!({"name": "metal", "annotations": annotations});
    let mut machine = object("Machine", metadata, json!({"clusterName": "dev"}));
    machine["apiVersion"] = json!("cluster.x-k8s.io/v1beta1");
    ns.create(&machine).succeeded();

    account.request(&ns, "dev", "Running");
    let spec = json!({
        "powerState": "Hibernating",
        "clusterRef": {"name": "dev"},
        "kubeconfigSecretRef": {"name": "missing"},
    });
    ns.patch("hib/dev", &json!({"spec": spec})).succeeded();
    reaches(&ns, "dev", "Hibernating");
    want(&ns, "dev", "Running");
    is_held_up_by(&ns, "dev", "InvalidKubeconfig");
    assert_eq!(ns.get(CLUSTER)["spec"]["paused"], true);

    ns.patch("hib/dev", &json!({"spec": {"resumeTimeout": "1s"}})).succeeded();
    ns.wait_for(CLUSTER, |cluster| cluster["spec"]["paused"].is_null());
    // Another pass, so that the one which released the Cluster has ended.
    ns.patch("hib/dev", &json!({"spec": {"resumeTimeout": "2s"}})).succeeded();
    is_held_up_by(&ns, "dev", "ResumeTimedOut");
    assert_eq!(ns.get("machines.cluster.x-k8s.io/metal")["metadata"]["annotations"], annotations);
}

#[test]
fn cluster_apis_own_kubeconfig_shows_when_the_nodes_are_back() {
    let (account, sleeper) = (Account::open(&GCP).with_cluster("dev", 1), Sleeper::start());
    let ns = account.namespace();
    sleeper.add_node("dev-master-0");
    let spec = json!({"providerID": "gce://project/zone/of-another-request"});
    let asleep =
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "x"}, "spec": spec});
    sleeper.cluster.install(&asleep.to_string());
    store_secret(&ns, "dev-kubeconfig", json!({"value": sleeper.kubeconfig.to_string()}));
    ns.create(&object("Cluster", json!({"name": "dev"}), json!({}))).succeeded();
    account.request(&ns, "dev", "Running");
    let spec = json!({"powerState": "Hibernating", "clusterRef": {"name": "dev"}});
    ns.patch("hib/dev", &json!({"spec": spec})).succeeded();
    reaches(&ns, "dev", "Hibernating");

    want(&ns, "dev", "Running");
    is_held_up_by(&ns, "dev", "NodesNotReady");
    assert_eq!(ns.get(CLUSTER)["spec"]["paused"], true);
    sleeper.renew_lease("dev-master-0");
    reaches(&ns, "dev", "Running");
    assert!(ns.get(CLUSTER)["spec"]["paused"].is_null());
}
