//! What becomes of OpenShift's Machines when their spot instances are terminated.

use serde_json::json;

use super::moto::launch;
use super::{ask, namespace_for};
use crate::harness::eventually;
use crate::hibernation::workload::sleeper::Sleeper;
use crate::hibernation::{reaches, store_secret, want};

pub(crate) fn replaces_only_the_terminated_machine(sleeper: &Sleeper) {
    let add_machine = |name: &str| {
        let set = json!({
            "apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet",
            "name": "spot", "uid": "1",
        });
        let metadata = json!({
            "name": name,
            "labels": {"machine.openshift.io/interruptible-instance": ""},
            "ownerReferences": [set],
            "finalizers": ["machine.machine.openshift.io"],
        });
        let id = launch("bidder", "owned", true);
        let id = format!("aws:///eu-west-1a/{}", id.as_str().unwrap());
        sleeper.add_machine(metadata, json!({"providerID": id}));
    };
    launch("bidder", "owned", false);
    add_machine("terminated");
    let ns = namespace_for("bidder");
    ask(&ns, "bidder", json!({"spot": "Terminate"}), "Hibernating");
    reaches(&ns, "bidder", "Hibernating");

    store_secret(&ns, "kubeconfig", json!({"value": sleeper.kubeconfig.to_string()}));
    want(&ns, "bidder", "Running");
    reaches(&ns, "bidder", "Running");
    add_machine("live");
    let spec = json!({"kubeconfigSecretRef": {"name": "kubeconfig"}});
    ns.patch("hib/bidder", &json!({"spec": spec})).succeeded();

    eventually("an event", || {
        ns.list("events").iter().any(|event| event["reason"] == "SpotMachineDeleted")
    });
    let [terminated, live] = ["machine/terminated", "machine/live"]
        .map(|name| sleeper.machine_api().get(name)["metadata"].take());
    assert!(terminated["deletionTimestamp"].is_string() && live["deletionTimestamp"].is_null());
    assert_eq!(terminated["annotations"]["machine.openshift.io/exclude-node-draining"], "true");
}
