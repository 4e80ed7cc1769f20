use serde_json::{Value, json};

use super::guard::{NEXT, edit, marked, running, state};
use super::{IMAGE, host};
use crate::apis::consent::{ADOPT, APPROVE};
use crate::apis::hold::{Decision, HELD};
use crate::apis::metal3::{DETACHED, PAUSED, STATUS};
use crate::engine::testing::{Case, merged, summary};
use crate::kinds::metal3::host::adoption::release_patch;
use crate::policy::{Caller, Json, Origin};

const WARNED: &[&str] = &["warn installation-held metadata.name"];
const DENIED: &[&str] = &["deny creation-guard metadata.name"];

fn confirmed(case: Case) -> Case {
    let metadata =
        json!({"name": "kube-system", "uid": "k", "annotations": {"nodegate.io/confirmed": "k"}});
    case.with(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
}

fn copy(change: Value) -> Value {
    merged(host(json!({"metadata": {"finalizers": ["baremetalhost.metal3.io"]}})), change)
}

/// The host as an unconfirmed cluster stores it.
fn stored(change: Value) -> Value {
    merged(Case::create(host(change)).stored(), json!({"metadata": {"uid": "u"}}))
}

fn unpause() -> Value {
    json!({"metadata": {"annotations": {PAUSED: null}}})
}

fn status() -> String {
    running(json!({}))["status"].to_string()
}

#[track_caller]
fn assert_held(case: &Case) {
    assert_eq!(case.stored().annotation(PAUSED), Some(HELD));
    case.finds(WARNED);
    assert_eq!(summary(&case.verdict_without_defaults()), DENIED);
}

#[track_caller]
fn assert_free(case: &Case) {
    let stored = case.stored();
    assert_eq!([PAUSED, HELD].map(|key| stored.annotation(key)), [None; 2]);
    case.is_clean();
}

#[test]
fn a_new_host_is_held_until_the_cluster_is_confirmed() {
    let uninspected = json!({"spec": {"image": null, "inspectionMode": "disabled"}});
    for change in [json!({}), json!({"spec": {"image": null}}), uninspected] {
        assert_held(&Case::create(host(change.clone())));
        assert_free(&confirmed(Case::create(host(change.clone()))));
        assert_free(&Case::create(host(change)).in_file());
    }
}

#[test]
fn a_copy_is_held_in_any_cluster_unless_it_brings_its_status() {
    assert_held(&confirmed(Case::create(copy(json!({})))));
    assert_held(&confirmed(Case::create(copy(marked(STATUS, "{}")))));
    assert_free(&Case::create(copy(marked(STATUS, &status()))));
    assert_free(&Case::create(copy(json!({"spec": {"externallyProvisioned": true}}))));
    Case::create(copy(json!({}))).in_file().finds(&["warn creation-guard metadata.name"]);
}

#[test]
fn a_status_annotation_must_agree_with_the_spec_when_metal3_reads_it() {
    let stale = host(marked(STATUS, &status().replace(IMAGE, NEXT)));
    Case::create(stale.clone()).finds(&["deny creation-guard spec.image.url"]);
    let paused = merged(stale, marked(PAUSED, ""));
    Case::create(paused.clone()).is_clean();
    edit(&paused, unpause()).finds(&["deny creation-guard spec.image.url"]);
    edit(
        &paused,
        json!({"metadata": {"annotations": {PAUSED: null, "nodegate.io/allow-wipe": "1"}}}),
    )
    .is_clean();
}

#[test]
fn a_moved_host_without_its_status_is_held_even_if_it_is_a_spare() {
    let alice = Caller::strict(Origin::Webhook { username: Some("alice") });
    let spare = || confirmed(Case::create(copy(json!({"spec": {"image": null}}))));
    assert_held(&spare().caller(Caller { is_moving: true, ..alice }));
    assert_free(&spare());
}

#[test]
fn a_dropped_hold_comes_back_until_the_status_says_provisioned() {
    let held = stored(json!({}));
    assert_held(&confirmed(edit(&held, unpause())));
    assert_held(&confirmed(Case::update(held.clone(), host(json!({})))));
    assert_held(&edit(&merged(held.clone(), state("available")), unpause()));
    // What a client sends as the status of an update is not stored.
    assert_held(&Case::update(held.clone(), running(json!({}))));

    let restored = merged(held, json!({"status": running(json!({}))["status"]}));
    assert_free(&edit(&restored, unpause()));
    let outdated = merged(restored, json!({"spec": {"image": {"url": NEXT}}}));
    assert_eq!(edit(&outdated, unpause()).stored().annotation(PAUSED), Some(HELD));
}

#[test]
fn a_host_that_was_created_inert_is_held_when_metal3_would_start_on_it() {
    let paused = stored(marked(PAUSED, "mine"));
    assert_eq!(paused.annotation(PAUSED), Some("mine"));
    Case::create(host(marked(PAUSED, "mine"))).is_clean();
    assert_held(&confirmed(edit(&paused, unpause())));
    assert_free(&edit(&merged(paused, state("available")), unpause()));

    // These were stored without nodegate's mark.
    assert_held(&edit(&host(marked(PAUSED, "")), unpause()));
    assert_free(&confirmed(edit(&host(marked(PAUSED, "")), unpause())));
    for inert in [
        copy(marked(PAUSED, "")),
        copy(marked(DETACHED, r#"{"force":true}"#)),
        host(marked(STATUS, &status())),
    ] {
        assert_held(&confirmed(Case::update(inert, host(json!({})))));
    }
}

#[test]
fn a_host_that_metal3_knows_is_never_held() {
    for name in ["provisioned", "provisioning", "registering", "available"] {
        let paused = merged(running(state(name)), marked(PAUSED, ""));
        assert_free(&edit(&paused, unpause()));
    }
    assert_free(&edit(&host(json!({})), json!({"spec": {"description": "a"}})));
}

#[test]
fn the_providers_pause_stays_and_gets_the_status_that_belongs_to_it() {
    let stored = Case::create(copy(marked(PAUSED, "metal3.io/capm3"))).stored();
    assert_eq!(stored.annotation(PAUSED), Some("metal3.io/capm3"));
    assert!(stored.annotation(STATUS).unwrap().contains(IMAGE));
}

#[test]
fn the_providers_pause_never_stands_without_a_status() {
    let paused = |change| merged(copy(marked(PAUSED, "metal3.io/capm3")), change);
    let switched_off = Case::create(paused(json!({"spec": {"online": false}})));
    assert!(switched_off.stored().annotation(STATUS).unwrap().contains(IMAGE));
    Case::create(paused(json!({"spec": {"image": null}}))).finds(DENIED);

    let restored = paused(marked(STATUS, &status()));
    let stripped = edit(&restored, json!({"metadata": {"annotations": {STATUS: null}}}));
    assert!(stripped.stored().annotation(STATUS).unwrap().contains(IMAGE));
}

#[test]
fn a_host_whose_status_is_only_in_the_annotation_is_guarded() {
    let paused = copy(marked(PAUSED, "metal3.io/capm3"));
    let restored = merged(paused.clone(), marked(STATUS, &status()));
    let deletion = |host: &Value| summary(&Case::create(host.clone()).verdict_on_delete());
    assert_eq!(deletion(&restored), ["deny deletion-guard metadata.name"]);
    edit(&restored, json!({"spec": {"image": null}})).finds(&["deny wipe-guard spec.image.url"]);
    edit(&restored, json!({"spec": {"description": "a"}})).is_clean();

    let spare = merged(paused, marked(STATUS, r#"{"provisioning":{"state":"available"}}"#));
    assert_eq!(deletion(&spare), [""; 0]);
    assert_eq!(deletion(&merged(restored, state("available"))), [""; 0]);
}

#[test]
fn a_host_that_gets_its_bmc_later_is_held_then() {
    let with_bmc = copy(state("unmanaged"));
    let without = merged(with_bmc.clone(), json!({"spec": {"bmc": null}}));
    assert_held(&Case::update(without.clone(), with_bmc.clone()));
    assert_held(&Case::update(
        without.clone(),
        merged(with_bmc.clone(), marked(STATUS, &status())),
    ));
    assert_free(&confirmed(Case::update(without, with_bmc)));
}

#[test]
fn only_a_decision_with_the_hosts_uid_releases_it() {
    let held = stored(json!({}));
    for decision in Decision::ALL {
        let by_hand = edit(&held, marked(decision.annotation(), "u"));
        assert_free(&by_hand);
        let by_command = merged(held.clone(), release_patch(&held, decision));
        assert_eq!(by_command, by_hand.stored());
        assert!(Case::update(held.clone(), by_command).verdict_without_defaults().allowed());
        let ignored = edit(&held, marked(decision.annotation(), "other"));
        assert_eq!(ignored.stored().annotation(PAUSED), Some(HELD));
    }
    assert_held(&Case::create(host(
        json!({"metadata": {"uid": "u", "annotations": {APPROVE: "u"}}}),
    )));
    let unprepared = edit(&merged(held, marked(ADOPT, "u")), unpause());
    assert_eq!(summary(&unprepared.verdict_without_defaults()), DENIED);
}

#[test]
fn adoption_records_what_the_spec_names() {
    let deployed = json!({"spec": {"image": null, "customDeploy": {"method": "a"}}});
    for (change, field) in [(json!({}), "image"), (deployed, "customDeploy")] {
        let adopted = edit(&stored(change), marked(ADOPT, "u")).stored();
        let status: Value = serde_json::from_str(adopted.annotation(STATUS).unwrap()).unwrap();
        assert_eq!(status["provisioning"]["state"], "provisioned");
        assert_eq!(status["provisioning"][field], adopted["spec"][field]);
    }
}

#[test]
fn a_host_that_would_not_stay_as_it_is_cannot_be_adopted() {
    for (change, why) in [
        (json!({"spec": {"image": null}}), "names no image"),
        (json!({"spec": {"online": false}}), "switch it off"),
        (marked("reboot.metal3.io/asleep", ""), "switch it off"),
        (state("available"), "its status"),
    ] {
        let case = edit(&merged(stored(json!({})), change), marked(ADOPT, "u"));
        assert_eq!(case.stored().annotation(PAUSED), Some(HELD));
        assert!(case.messages().contains(why), "{}", case.messages());
    }
}
