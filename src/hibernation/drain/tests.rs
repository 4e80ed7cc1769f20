use serde_json::{Value, json};

use super::*;
use crate::apis::identity::MachineIdentity;
use crate::engine::testing::merged;

fn machine(name: &str) -> Machine {
    let identity =
        MachineIdentity::in_cloud(&format!("aws:///{name}"), vec!["same".into()], Vec::new());
    Machine { name: name.into(), state: State::Running, identity, ..Machine::default() }
}

fn node(instance: &str) -> Value {
    json!({"metadata": {"name": "same"}, "spec": {"providerID": format!("aws:///zone/{instance}")}})
}

#[test]
fn only_what_we_cordoned_is_uncordoned() {
    let ours = [machine("i-1")];
    assert_eq!(cordon(&node("i-2"), &ours, "lab/dev"), None);
    let theirs = merged(node("i-1"), json!({"spec": {"unschedulable": true}}));
    assert_eq!(
        (cordon(&theirs, &ours, "lab/dev"), uncordon(&theirs, &ours, "lab/dev")),
        (None, None)
    );

    let cordoned = merged(node("i-1"), cordon(&node("i-1"), &ours, "lab/dev").unwrap());
    assert_eq!(uncordon(&cordoned, &[machine("i-2")], "lab/other-pool"), None);
    for (machines, request) in [(&ours[..], "lab/made-anew"), (&[], "lab/dev")] {
        let undone = merged(cordoned.clone(), uncordon(&cordoned, machines, request).unwrap());
        assert!(!undone.flag("spec.unschedulable") && undone.annotation(CORDONED_BY).is_none());
    }
}

#[test]
fn a_pod_stays_if_it_or_its_data_would_not_come_back_or_waking_needs_it() {
    let owned =
        |kind: &str| json!({"metadata": {"ownerReferences": [{"kind": kind, "controller": true}]}});
    let webhook = |namespace: &str, policy: &str, resource: &str| {
        let rule = json!({"apiGroups": ["*"], "resources": [resource], "operations": ["*"]});
        json!({"webhooks": [{"failurePolicy": policy, "rules": [rule], "clientConfig": {"service": {"namespace": namespace}}}]})
    };
    let webhooks = [
        webhook("strict", "Fail", "*"),
        webhook("lax", "Ignore", "*"),
        webhook("pods", "Fail", "pods"),
    ];
    let spared = needed_to_uncordon(&webhooks);
    assert_eq!(spared, ["strict"].into());
    let with = |volumes| json!({"spec": {"volumes": volumes}});
    let scratch = with(json!([{"emptyDir": {}}]));
    for (patch, leaves) in [
        (json!({}), true),
        (owned("DaemonSet"), false),
        (owned("Node"), false),
        (json!({"metadata": {"ownerReferences": null}}), false),
        (json!({"metadata": {"namespace": "strict"}}), false),
        (json!({"spec": {"priority": CRITICAL}}), false),
        (json!({"status": {"phase": "Succeeded"}}), false),
        (scratch.clone(), false),
        (merged(scratch, json!({"metadata": {"annotations": {SAFE_TO_EVICT: "true"}}})), true),
        (with(json!([{"emptyDir": {"medium": "Memory"}}])), true),
        (with(json!([{"emptyDir": {}}, {"persistentVolumeClaim": {"claimName": "data"}}])), true),
    ] {
        assert_eq!(
            must_leave(&merged(owned("ReplicaSet"), patch.clone()), &spared),
            leaves,
            "{patch}"
        );
    }
}
