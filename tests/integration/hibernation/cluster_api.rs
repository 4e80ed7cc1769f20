//! Pausing the Cluster of machines that sleep in a cloud.

use serde_json::json;

use super::fake_cloud::{Account, Phase};
use super::gcp::fake::GCP;
use super::{is_held_up_by, poke, reaches, want};

#[test]
fn a_cluster_is_paused_until_its_last_holder_runs_and_only_our_pause_is_undone() {
    const CLUSTER: &str = "clusters.cluster.x-k8s.io/dev";
    let account = Account::open(&GCP).with_cluster("east", 1).with_cluster("west", 1);
    let ns = account.namespace();
    let switch = |request, power_state| {
        want(&ns, request, power_state);
        reaches(&ns, request, power_state);
        ns.get(CLUSTER)
    };
    for request in ["east", "west"] {
        account.request(&ns, request, "Running");
        let reference = json!({"spec": {"clusterRef": {"name": "dev"}}});
        ns.patch(&format!("hib/{request}"), &reference).succeeded();
    }
    want(&ns, "east", "Hibernating");
    is_held_up_by(&ns, "east", "ClusterNotGuarded");
    assert_eq!(account.phases("east"), [Phase::Running]);

    ns.create(&json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Cluster",
        "metadata": {"name": "dev"},
        "spec": {},
    }))
    .succeeded();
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
