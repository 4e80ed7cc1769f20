//! Machines put to sleep and woken, through the real API server.

#[cfg(feature = "aws-tests")]
mod aws;
mod azure;
mod cluster_api;
mod cluster_deployment;
mod every_cloud;
mod fake_cloud;
mod gcp;
mod hive;
mod ibmcloud;
mod metal3;
mod orderly;
mod outbound;
mod safeguards;
mod schedules;
mod tinkerbell;
mod workload;

use serde_json::{Value, json};

use crate::harness::{Namespace, condition};

/// A request named `name` that wants the machines of `target` in `power_state`.
fn request(name: &str, target: Value, power_state: &str) -> Value {
    json!({
        "apiVersion": "nodegate.io/v1alpha1",
        "kind": "HibernationRequest",
        "metadata": {"name": name},
        "spec": {"target": target, "powerState": power_state},
    })
}

/// Creates or replaces a Secret.
fn store_secret(ns: &Namespace, name: &str, values: Value) {
    let metadata = json!({"name": name});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values});
    ns.apply(&secret).succeeded();
}

#[track_caller]
fn want(ns: &Namespace, name: &str, power_state: &str) {
    ns.patch(&format!("hib/{name}"), &json!({"spec": {"powerState": power_state}})).succeeded();
}

/// Makes the controller look again now, not at its next check.
fn poke(ns: &Namespace, name: &str) {
    let annotations = json!({"example.test/poked": fastrand::u64(..).to_string()});
    ns.patch(&format!("hib/{name}"), &json!({"metadata": {"annotations": annotations}}))
        .succeeded();
}

/// Waits until the status describes the present spec and satisfies `is_wanted`, and returns it.
#[track_caller]
fn status_where(ns: &Namespace, name: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
    let found = ns.wait_for(&format!("hib/{name}"), |found| {
        let holds = |name| condition(found, name).is_some_and(|c| c["status"] == "True");
        assert!(!(holds("Ready") && holds("Hibernating")), "both conditions hold: {found:#}");
        found["status"]["observedGeneration"] == found["metadata"]["generation"]
            && is_wanted(&found["status"])
    });
    found["status"].clone()
}

#[track_caller]
fn reaches(ns: &Namespace, name: &str, power_state: &str) -> Value {
    status_where(ns, name, |status| status["powerState"] == power_state)
}

#[track_caller]
fn is_held_up_by(ns: &Namespace, name: &str, reason: &str) -> Value {
    status_where(ns, name, |status| status["reason"] == reason)
}
