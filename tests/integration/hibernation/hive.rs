//! A ClusterDeployment as the target of a request. The test plays Hive.

use serde_json::json;

use super::{is_held_up_by, poke, reaches, request, want};
use crate::cluster_deployment::on;
use crate::harness::Cluster;

const DEV: &str = "clusterdeployment/dev";

#[test]
fn each_change_is_passed_on_once_and_hives_status_is_mirrored() {
    let ns = Cluster::shared().namespace();
    let hive_reports = |state: &str, name: &str, message: &str| {
        let conditions = json!([{"type": name, "status": "False", "message": message}]);
        ns.patch_status(DEV, &json!({"status": {"powerState": state, "conditions": conditions}}))
            .succeeded();
    };
    ns.create(&request("dev", json!({"clusterDeployment": {"name": "dev"}}), "Hibernating"))
        .admitted();
    is_held_up_by(&ns, "dev", "NoMachines");

    ns.create(&on(json!({"gcp": {"region": "r", "credentialsSecretRef": {"name": "gcp"}}})))
        .admitted();
    ns.wait_for(DEV, |dev| dev["spec"]["powerState"] == "Hibernating");
    hive_reports("WaitingForMachinesToStop", "Hibernating", "2 machines are left");
    let status = reaches(&ns, "dev", "WaitingForMachinesToStop");
    assert_eq!(status["message"], "Hive says: 2 machines are left");
    hive_reports("Hibernating", "Hibernating", "");
    assert_eq!(reaches(&ns, "dev", "Hibernating")["conditions"][0]["status"], "True");
    let trial = ns.with(&["--dry-run=server"]);
    trial.delete("hib/dev").succeeded().warned_with(&["[delete-while-asleep]"]);

    want(&ns, "dev", "Running");
    ns.wait_for(DEV, |dev| dev["spec"]["powerState"] == "Running");
    hive_reports("Running", "Ready", "");
    assert_eq!(reaches(&ns, "dev", "Running")["conditions"][1]["status"], "True");

    // As hibernateAfter would.
    ns.patch(DEV, &json!({"spec": {"powerState": "Hibernating"}})).admitted();
    poke(&ns, "dev");
    is_held_up_by(&ns, "dev", "ChangedElsewhere");
    assert_eq!(ns.get(DEV)["spec"]["powerState"], "Hibernating");
    ns.patch("hib/dev", &json!({"spec": {"override": {"powerState": "Running"}}})).admitted();
    ns.wait_for(DEV, |dev| dev["spec"]["powerState"] == "Running");

    let metrics = Cluster::shared_nodegate().health("/metrics").body;
    assert!(
        metrics.contains(r#"nodegate_power_transition_duration_seconds_count{to="Hibernating"}"#)
    );
    let events = ns.list("events");
    assert!(
        events.iter().any(|e| e["reason"] == "Hibernating" && e["type"] == "Normal"),
        "{events:?}"
    );
    assert!(
        events.iter().any(|e| e["reason"] == "NoMachines" && e["type"] == "Warning"),
        "{events:?}"
    );
}
