use serde_json::{Value, json};

use super::guard::{edit, marked, running, state};
use crate::apis::consent::DELETE_FOR_MOVE;
use crate::apis::metal3::PAUSED;
use crate::checks::moves::MOVED_AT;
use crate::engine::testing::{Case, merged};
use crate::policy::{Caller, Json, Origin};

const NAMESPACE_CONTROLLER: &str = "system:serviceaccount:kube-system:namespace-controller";

/// The host after the first step of a move, which replaces all of its annotations.
fn moving(old: &Value) -> Value {
    let mut new = old.clone();
    new["metadata"]["annotations"] = json!({DELETE_FOR_MOVE: ""});
    Case::update(old.clone(), new).stored()
}

fn may_delete(user: &'static str, host: &Value) -> bool {
    let caller = Caller::strict(Origin::Webhook { username: Some(user) });
    Case::create(host.clone()).caller(caller).verdict_on_delete().allowed()
}

fn lets_namespace_go(host: Value) -> bool {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab"}});
    Case::create(namespace).with(host).verdict_on_delete().allowed()
}

#[test]
fn a_move_leaves_a_host_in_use_paused() {
    let by_provider = moving(&running(marked(PAUSED, "metal3.io/capm3")));
    assert_eq!(by_provider.annotation(PAUSED), Some("metal3.io/capm3"));
    let plain = moving(&running(json!({})));
    assert_eq!(plain.annotation(PAUSED), Some("nodegate.io/moving"));
    assert_eq!(moving(&plain), plain, "clusterctl tries again");
    assert!(may_delete("alice", &by_provider) && may_delete("alice", &plain));
    assert_eq!(moving(&running(state("available"))).annotation(PAUSED), None);
}

#[test]
fn a_move_works_where_only_deletions_are_guarded_and_nothing_is_held() {
    let config = json!({"mode": "warn", "rules": {"deletion-guard": "deny"}});
    let moved = edit(&running(json!({})), marked(DELETE_FOR_MOVE, "")).config(&config).stored();
    assert!(Case::create(moved).config(&config).verdict_on_delete().allowed());
    let new = Case::create(super::host(json!({}))).config(&config).stored();
    assert_eq!(new.annotation(PAUSED), None);
}

#[test]
fn a_mark_that_a_move_has_left_behind_consents_to_nothing() {
    let moved = moving(&running(json!({})));
    assert!(!may_delete(NAMESPACE_CONTROLLER, &moved) && !lets_namespace_go(moved.clone()));
    assert!(!may_delete("alice", &merged(moved.clone(), marked(MOVED_AT, "2027-01-01T11:54:00Z"))));
    let unpaused = edit(&moved, json!({"metadata": {"annotations": {PAUSED: null}}})).stored();
    assert_eq!(unpaused.annotation(PAUSED), None);
    assert!(!may_delete("alice", &unpaused));

    let left_over = running(marked(DELETE_FOR_MOVE, ""));
    let labelled = edit(&left_over, json!({"metadata": {"labels": {"rack": "1"}}})).stored();
    assert_eq!(labelled.annotation(PAUSED), None);
    assert!(!may_delete("alice", &labelled));
}

#[test]
fn openshifts_mark_lets_a_person_delete_a_host_that_its_agent_manages() {
    let key = "bmac.agent-install.openshift.io/remove-agent-and-node-on-delete";
    let other = running(marked(key, "true"));
    let label = json!({"metadata": {"labels": {"infraenvs.agent-install.openshift.io": "lab"}}});
    let managed = merged(other.clone(), label);
    assert!(may_delete("alice", &managed));
    assert!(!may_delete("alice", &other));
    assert!(!may_delete(NAMESPACE_CONTROLLER, &managed) && !lets_namespace_go(managed));
}
