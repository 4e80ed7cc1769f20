//! A resume that waits for the cluster on the machines, and helps it.

pub(super) mod sleeper;

use serde_json::{Value, json};

use self::sleeper::Sleeper;
use super::{is_held_up_by, poke, reaches, request, status_where, store_secret};
use crate::harness::{Cluster, Namespace, eventually, free_port};

/// One test, because its steps share an API server that takes seconds to start.
#[test]
fn a_resume_ends_in_a_working_cluster() {
    let (ns, sleeper) = (Cluster::shared().namespace(), Sleeper::start());
    for (name, address, is_on) in
        [("a", "192.0.2.1", true), ("b", "192.0.2.2", true), ("spare", "192.0.2.3", false)]
    {
        add_host(&ns, name, address, is_on);
        sleeper.add_node(name);
    }
    blames_the_api_or_the_kubeconfig(&ns, &sleeper);
    approves_only_a_nodes_own_certificates(&ns, &sleeper);
    times_out_on_a_stale_lease_and_recovers(&ns, &sleeper);
    sleeper.become_openshift();
    awaits_operators(&ns, &sleeper);
    believes_openshifts_machines_first(&ns, &sleeper);
    #[cfg(feature = "aws-tests")]
    super::aws::spot::replaces_only_the_terminated_machine(&sleeper);
}

fn add_host(ns: &Namespace, name: &str, address: &str, is_on: bool) {
    ns.create(&json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"name": name, "labels": {"cluster": "dev"}},
        "spec": {"online": is_on},
    }))
    .succeeded();
    let status = json!({
        "poweredOn": is_on,
        "hardware": {"hostname": name, "nics": [{"ip": address}]},
        "provisioning": {"ID": "", "state": "provisioned"},
        "operationalStatus": "OK",
        "errorCount": 0,
        "errorMessage": "",
        "provisioningFailCount": 0,
    });
    ns.patch_status(&format!("baremetalhost/{name}"), &json!({"status": status})).succeeded();
}

fn begin_resume(ns: &Namespace) {
    let hosts = json!({"bareMetalHosts": {"selector": {"matchLabels": {"cluster": "dev"}}}});
    let mut request = request("dev", hosts, "Running");
    request["spec"]["kubeconfigSecretRef"] = json!({"name": "kubeconfig"});
    ns.create(&request).succeeded();
}

fn store_kubeconfig(ns: &Namespace, kubeconfig: &Value) {
    store_secret(ns, "kubeconfig", json!({"value": kubeconfig.to_string()}));
}

#[track_caller]
fn says(ns: &Namespace, reason: &str, ending: &str) -> Value {
    status_where(ns, "dev", |status| {
        status["reason"] == reason && status["message"].as_str().unwrap().ends_with(ending)
    })
}

fn blames_the_api_or_the_kubeconfig(ns: &Namespace, sleeper: &Sleeper) {
    let mut kubeconfig = sleeper.kubeconfig.clone();
    kubeconfig["clusters"][0]["cluster"]["server"] =
        format!("https://127.0.0.1:{}", free_port()).into();
    store_kubeconfig(ns, &kubeconfig);
    begin_resume(ns);
    let status = is_held_up_by(ns, "dev", "APIUnreachable");
    assert_eq!(status["powerState"], "WaitingForNodes");
    assert_eq!(status["machines"]["running"], 2);
    assert!(status["machines"]["outstanding"][0].is_null(), "{status}");

    let (mut kubeconfig, trace) = (sleeper.kubeconfig.clone(), sleeper.cluster.dir().join("ran"));
    kubeconfig["users"][0]["user"] = json!({"exec": {"command": "touch", "args": [trace]}});
    store_kubeconfig(ns, &kubeconfig);
    says(ns, "InvalidKubeconfig", "may not use exec; give a server and inline credentials only");
    assert!(!trace.exists());

    kubeconfig["users"][0]["user"] = json!({"token": "expired"});
    store_kubeconfig(ns, &kubeconfig);
    says(ns, "InvalidKubeconfig", "status 401");

    store_kubeconfig(ns, &sleeper.kubeconfig);
    says(ns, "NodesNotReady", "waiting for nodes a, b");
}

/// Requests are judged in the order of their names, so the last one shows that all have been.
fn approves_only_a_nodes_own_certificates(ns: &Namespace, sleeper: &Sleeper) {
    sleeper.ask_for_certificate("1-foreign-name", "a", &["a", "b"]);
    sleeper.ask_for_certificate("2-foreign-address", "a", &["a", "192.0.2.2"]);
    sleeper.ask_for_certificate("3-client", "b", &[]);
    sleeper.ask_for_certificate("4-serving", "a", &["a", "192.0.2.1"]);
    poke(ns, "dev");
    eventually("an approval", || sleeper.is_approved("4-serving"));
    assert!(sleeper.is_approved("3-client"));
    assert!(sleeper.is_pending("1-foreign-name") && sleeper.is_pending("2-foreign-address"));
    eventually("an event", || {
        let note = "Approved certificate request 3-client of node b";
        ns.list("events").iter().any(|event| event["message"] == note)
    });
}

fn times_out_on_a_stale_lease_and_recovers(ns: &Namespace, sleeper: &Sleeper) {
    sleeper.renew_lease("a");
    poke(ns, "dev");
    says(ns, "NodesNotReady", "waiting for nodes b");

    let long_ago = json!({"status": {"desiredSince": "2021-01-01T00:00:00Z"}});
    ns.patch_status("hib/dev", &long_ago).succeeded();
    poke(ns, "dev");
    says(ns, "ResumeTimedOut", "waiting for nodes b");

    sleeper.renew_lease("b");
    poke(ns, "dev");
    assert_eq!(reaches(ns, "dev", "Running")["reason"].as_str().unwrap_or_default(), "");
}

fn awaits_operators(ns: &Namespace, sleeper: &Sleeper) {
    ns.delete("hib/dev").succeeded();
    ns.wait_until_gone("hib/dev");
    sleeper.let_lease_lapse("b");
    sleeper.report_operator("dns", "False");
    sleeper.report_operator("ingress", "True");
    begin_resume(ns);
    is_held_up_by(ns, "dev", "NodesNotReady");
    sleeper.renew_lease("a");
    sleeper.renew_lease("b");
    reaches(ns, "dev", "PausingForClusterOperatorsToSettle");

    let long_ago = json!({"status": {"stateSince": "2021-01-01T00:00:00Z"}});
    ns.patch_status("hib/dev", &long_ago).succeeded();
    poke(ns, "dev");
    let status = says(ns, "OperatorsNotReady", "waiting for cluster operators ingress");
    assert_eq!(status["powerState"], "WaitingForClusterOperators");

    sleeper.report_operator("ingress", "False");
    poke(ns, "dev");
    reaches(ns, "dev", "Running");
}

/// This also shows that approval goes on after the nodes are ready.
fn believes_openshifts_machines_first(ns: &Namespace, sleeper: &Sleeper) {
    sleeper.add_machine(json!({"name": "a"}), json!({}));
    let addresses = json!([{"type": "InternalDNS", "address": "a.example.test"}]);
    let status = json!({"status": {"nodeRef": {"name": "a"}, "addresses": addresses}});
    sleeper.machine_api().patch_status("machine/a", &status).succeeded();
    sleeper.ask_for_certificate("5-without-machine", "b", &["b"]);
    sleeper.ask_for_certificate("6-with-machine", "a", &["a.example.test"]);
    poke(ns, "dev");
    eventually("an approval", || sleeper.is_approved("6-with-machine"));
    assert!(sleeper.is_pending("5-without-machine"));
}
