//! The power fields of Hive's ClusterDeployment, written with kubectl.

use serde_json::{Value, json};

use crate::harness::{Cluster, Nodegate};
use crate::hibernation_request::{REQUESTED_BY, as_editor, requester};

const DEV: &str = "clusterdeployment/dev";

/// An installed cluster named `dev`.
pub(crate) fn on(platform: Value) -> Value {
    json!({
        "apiVersion": "hive.openshift.io/v1",
        "kind": "ClusterDeployment",
        "metadata": {"name": "dev"},
        "spec": {
            "clusterName": "dev",
            "baseDomain": "example.test",
            "platform": platform,
            "installed": true,
            "clusterMetadata": {
                "clusterID": "1",
                "infraID": "dev-x7k2p",
                "adminKubeconfigSecretRef": {"name": "admin"},
            },
        },
    })
}

fn on_aws() -> Value {
    on(json!({"aws": {"region": "eu-west-1", "credentialsSecretRef": {"name": "aws"}}}))
}

fn spec(fields: Value) -> Value {
    json!({"spec": fields})
}

fn requested_by(user: Option<&str>) -> Value {
    json!({"metadata": {"annotations": {REQUESTED_BY: user}}})
}

#[test]
fn hibernating_where_hive_cannot_is_refused() {
    let ns = Cluster::shared().namespace();
    let mut manifest = on(json!({"none": {}}));
    let stored = ns.apply(&manifest).admitted().without_warnings().json();
    manifest["spec"]["powerState"] = json!("Hibernating");
    ns.with(&["--force"]).apply(&manifest).denied_with(&["spec.powerState", "[hive-platform]"]);
    assert_eq!(ns.get(DEV), stored);

    manifest["metadata"]["name"] = json!("born-asleep");
    ns.create(&manifest).denied_with(&["spec.powerState", "[hive-platform]"]);
}

#[test]
fn the_requester_is_recorded_and_cannot_be_forged_or_removed() {
    let ns = Cluster::shared().namespace();
    let mut forged = on_aws();
    forged["metadata"]["annotations"] = json!({REQUESTED_BY: "mallory"});
    assert_eq!(requester(&ns.create(&forged).admitted().json()), None);

    // Bob may not read Secrets, so he is not told that they are missing.
    let bob = as_editor(&ns, "bob", "clusterdeployments");
    let asleep = bob.patch(DEV, &spec(json!({"powerState": "Hibernating"}))).admitted();
    assert_eq!(requester(&asleep.without_warnings().json()), Some("bob"));
    for user in [Some("mallory"), None] {
        assert_eq!(requester(&ns.patch(DEV, &requested_by(user)).admitted().json()), Some("bob"));
    }
    ns.patch(DEV, &spec(json!({"powerState": "Running"})))
        .admitted()
        .warned_with(&["[hive-secret-missing]"]);
}

#[test]
fn only_writes_to_the_power_fields_need_nodegate() {
    let cluster = Cluster::start();
    cluster.install_crds_where(|_| true);
    let mut nodegate = Nodegate::serve(&cluster, &["--controllers=none"]);
    let ns = cluster.namespace();
    let mut manifest = on_aws();
    manifest["spec"]["hibernateAfter"] = json!("1.5h");
    ns.create(&manifest).admitted();
    nodegate.kill();

    for unrelated in [
        spec(json!({"preserveOnDelete": true})),
        spec(json!({"hibernateAfter": "1h30m0s"})),
        spec(json!({"powerState": ""})),
        json!({"metadata": {"annotations": {"note": "x"}, "labels": {"team": "a"}}}),
    ] {
        ns.patch(DEV, &unrelated).succeeded();
    }
    for power in [
        spec(json!({"powerState": "Hibernating"})),
        spec(json!({"hibernateAfter": "2h"})),
        spec(json!({"hibernateAfter": "9999999h"})),
        spec(json!({"hibernateAfter": null})),
        requested_by(Some("mallory")),
    ] {
        ns.patch(DEV, &power).failed_with(&["failed calling webhook"]);
    }
    ns.patch_status(DEV, &json!({"status": {"powerState": "Running"}})).succeeded();
    ns.delete(DEV).succeeded();
    ns.create(&on_aws()).succeeded();
}
