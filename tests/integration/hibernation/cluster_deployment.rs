//! nodegate in place of Hive's hibernation controller.

use serde_json::{Value, json};

use super::fake_cloud::{Account, Phase};
use super::gcp::fake::GCP;
use super::store_secret;
use super::workload::sleeper::Sleeper;
use crate::cluster_deployment::on;
use crate::harness::{Nodegate, condition, free_port};

const DEV: &str = "clusterdeployment/dev";

/// One API server plays both the hub and the cluster that sleeps.
#[test]
fn the_opt_in_controller_follows_power_state_timer_and_annotations() {
    let (account, sleeper) = (Account::open(&GCP).with_cluster("dev-x7k2p", 2), Sleeper::start());
    sleeper.cluster.install_crds_where(|name| name.contains("hive") || name.contains("tmax"));
    let _nodegate = Nodegate::serve(&sleeper.cluster, &["--controllers=clusterdeployment"]);
    let ns = sleeper.cluster.namespace();
    let patch = |patch: Value| drop(ns.patch(DEV, &patch).admitted());
    let pause = |flag: Value| json!({"annotations": {"hive.openshift.io/powerstate-pause": flag}});
    let reaches = |state: &str, reasons: [&str; 2]| {
        ns.wait_for(DEV, |dev| {
            let reason = |name| condition(dev, name).and_then(|c| c["reason"].as_str());
            dev["status"]["powerState"] == state
                && ["Hibernating", "Ready"].map(reason) == reasons.map(Some)
        })
    };
    let asleep = ["Hibernating", "StoppingOrHibernating"];

    store_secret(&ns, "admin", json!({"kubeconfig": sleeper.kubeconfig.to_string()}));
    let mut manifest =
        on(json!({"gcp": {"region": "r", "credentialsSecretRef": {"name": "cloud"}}}));
    manifest["spec"]["powerState"] = "Hibernating".into();
    ns.create(&manifest).admitted();
    let mut conditions =
        reaches("Unknown", ["InvalidCredentials"; 2])["status"]["conditions"].take();
    let foreign = json!({"type": "Unreachable", "status": "False", "reason": "ClusterReachable"});
    conditions.as_array_mut().unwrap().insert(0, foreign.clone());
    ns.patch_status(DEV, &json!({"status": {"conditions": conditions}})).succeeded();
    store_secret(&ns, "cloud", account.secret());
    reaches("Hibernating", asleep);
    assert_eq!(account.phases("dev-x7k2p"), [Phase::Stopped; 2]);

    patch(json!({"metadata": pause("true".into()), "spec": {"powerState": "Running"}}));
    reaches("Unknown", ["PowerStatePaused"; 2]);
    assert_eq!(account.phases("dev-x7k2p"), [Phase::Stopped; 2]);

    sleeper.add_node("dev-x7k2p-master-0");
    patch(json!({"metadata": pause(Value::Null)}));
    reaches("WaitingForNodes", ["ResumingOrRunning", "WaitingForNodes"]);
    sleeper.renew_lease("dev-x7k2p-master-0");
    reaches("Running", ["ResumingOrRunning", "Running"]);
    assert_eq!(account.phases("dev-x7k2p"), [Phase::Running; 2]);

    // A ClusterPool would take any other state for a resume that has timed out.
    let mut unreachable = sleeper.kubeconfig.clone();
    unreachable["clusters"][0]["cluster"]["server"] =
        format!("https://127.0.0.1:{}", free_port()).into();
    store_secret(&ns, "admin", json!({"kubeconfig": unreachable.to_string()}));
    let dev = ns.wait_for(DEV, |dev| dev["status"].to_string().contains("API server fails"));
    assert_eq!(dev["status"]["powerState"], "Running");
    assert_eq!(condition(&dev, "Ready").unwrap()["status"], "True");

    patch(json!({"spec": {"hibernateAfter": "3s"}}));
    let dev = reaches("Hibernating", asleep);
    assert_eq!(dev["spec"]["powerState"], "Hibernating");
    assert_eq!(dev["status"]["conditions"][0], foreign);
    assert_eq!(account.phases("dev-x7k2p"), [Phase::Stopped; 2]);

    // An empty infraID must select nothing, rather than everything.
    patch(json!({"spec": {"clusterMetadata": {"infraID": ""}}}));
    reaches("Unknown", ["InvalidSpec"; 2]);
}
