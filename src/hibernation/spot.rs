//! Which of OpenShift's Machines lost their spot instance to the sleep.

use jiff::Timestamp;
use serde_json::Value;

use super::machine::Machine;
use super::openshift::OpenShiftMachine;
use crate::policy::Json;

const NAMESPACE: &str = "openshift-machine-api";

/// The Machines among `listed` whose spot instance is gone. Once such a Machine is deleted, its
/// MachineSet replaces it.
pub(crate) fn lost<'a>(
    listed: &'a [Value],
    machines: &[Machine],
    since: Timestamp,
) -> Vec<&'a Value> {
    let exists = |id: &str| machines.iter().any(|machine| machine.name == id);
    // With a kubeconfig for the wrong cluster, every instance would seem to be gone.
    if !listed.iter().filter_map(|it| OpenShiftMachine::read(it).aws_instance()).any(exists) {
        return Vec::new();
    }
    let is_lost = |object: &&Value| {
        let machine = OpenShiftMachine::read(object);
        // A Machine that has been updated since may have an instance that is newer than our list.
        let is_active = machine.last_updated.is_some_and(|at| at > since)
            && !matches!(machine.phase, "" | "Failed");
        object.namespace() == NAMESPACE
            && !object.is_being_deleted()
            && machine.is_interruptible
            && machine.is_in_machine_set
            && machine.aws_instance().is_some_and(|id| !exists(id))
            && !is_active
    };
    listed.iter().filter(is_lost).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::hibernation::openshift::INTERRUPTIBLE;

    const LATER: &str = "2027-01-04T07:05:00Z";

    fn is_lost(change: &Value, live: &str) -> bool {
        let mut spot = json!({
            "metadata": {
                "namespace": NAMESPACE,
                "labels": {INTERRUPTIBLE: ""},
                "ownerReferences": [{"kind": "MachineSet"}],
            },
            "spec": {"providerID": "aws:///eu-central-1a/i-gone"},
            "status": {"phase": "Running", "lastUpdated": "2027-01-01T12:00:00Z"},
        });
        json_patch::merge(&mut spot, change);
        let listed = [json!({"spec": {"providerID": "aws:///eu-central-1a/i-live"}}), spot];
        let machines = [Machine { name: live.to_owned(), ..Machine::default() }];
        lost(&listed, &machines, "2027-01-04T07:00:00Z".parse().unwrap()) == [&listed[1]]
    }

    #[test]
    fn replaces_an_owned_machine_whose_instance_is_gone() {
        for change in [
            json!({}),
            json!({"status": {"lastUpdated": null}}),
            json!({"status": {"lastUpdated": LATER, "phase": "Failed"}}),
            json!({"status": {"lastUpdated": LATER, "phase": null}}),
        ] {
            assert!(is_lost(&change, "i-live"), "{change}");
        }
    }

    #[test]
    fn leaves_every_other_machine() {
        for change in [
            json!({"metadata": {"namespace": "other"}}),
            json!({"metadata": {"labels": null}}),
            json!({"metadata": {"ownerReferences": null}}),
            json!({"metadata": {"deletionTimestamp": LATER}}),
            json!({"spec": {"providerID": null}}),
            json!({"spec": {"providerID": "gce://project/zone/name"}}),
            json!({"spec": {"providerID": "aws:///eu-central-1a/i-live"}}),
            json!({"status": {"lastUpdated": LATER}}),
        ] {
            assert!(!is_lost(&change, "i-live"), "{change}");
        }
    }

    #[test]
    fn leaves_a_cluster_that_runs_on_other_machines() {
        assert!(!is_lost(&json!({}), "i-elsewhere"));
    }
}
