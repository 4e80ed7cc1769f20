//! Holds, moves, and the ways in which a Workflow reaches a running server.

use serde_json::{Value, json};

use super::{MAC, hardware, in_use, template, workflow};
use crate::apis::consent::{ADOPT, ALLOW_WIPE, APPROVE, DELETE_FOR_MOVE};
use crate::apis::metal3::RESTORE_LABEL;
use crate::apis::tinkerbell::{ADOPTED_OWNER, HELD_OWNER, OWNER, PROVISIONED, USED_CONSENTS};
use crate::engine::testing::{Case, merged, summary};
use crate::policy::{Caller, Json, Origin};

const OTHER_MAC: &str = "00:00:5e:00:53:0b";

fn annotated(object: Value, annotations: Value) -> Value {
    merged(object, json!({"metadata": {"annotations": annotations}}))
}

fn free() -> Value {
    hardware("/dev/sda")
}

fn owned_by(owner: &str) -> Value {
    merged(free(), json!({"metadata": {"labels": {OWNER: owner}}}))
}

/// The fields at which a guard denies the write.
fn denials(case: &Case) -> Vec<String> {
    let verdict = case.verdict();
    let by_guards = verdict.errors().filter(|finding| finding.rule.name.ends_with("-guard"));
    by_guards.map(|finding| finding.field.to_string()).collect()
}

fn in_cluster(record: &str, case: Case) -> Case {
    let metadata = json!({"name": "kube-system", "uid": "k", "annotations": {record: "k"}});
    case.with(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
}

#[test]
fn a_finished_workflow_does_not_lose_its_status_while_its_server_is_in_use() {
    let with_state = |state: &str| merged(workflow(json!({})), json!({"status": {"state": state}}));
    let reset = |state, hardware| {
        denials(&Case::update(with_state("SUCCESS"), with_state(state)).with(hardware))
    };
    assert_eq!(reset("", in_use()), ["spec.hardwareRef"]);
    assert!(reset("FAILED", in_use()).is_empty() && reset("", free()).is_empty());
}

#[test]
fn free_hardware_is_held_until_the_cluster_is_confirmed() {
    let case = in_cluster("nodegate.io/hardware-checked", Case::create(free()));
    assert_eq!(case.stored().label(OWNER), Some(HELD_OWNER));
    case.finds(&["warn installation-held metadata.name"]);
    let backstop = format!("deny creation-guard metadata.labels[{OWNER}]");
    assert_eq!(summary(&case.verdict_without_defaults()), [backstop]);

    for record in ["nodegate.io/confirmed", "nodegate.io/hardware-confirmed"] {
        in_cluster(record, Case::create(free())).is_clean();
    }
    in_cluster("nodegate.io/hardware-checked", Case::create(in_use())).is_clean();
    in_cluster("nodegate.io/hardware-checked", Case::update(free(), free())).is_clean();
}

#[test]
fn a_workflow_does_not_wait_for_hardware_that_would_be_held() {
    let denied = |record, spec| denials(&in_cluster(record, Case::create(workflow(spec))));
    assert_eq!(denied("nodegate.io/hardware-checked", json!({})), ["spec.hardwareRef"]);
    assert_eq!(denied("nodegate.io/hardware-checked", json!({"disabled": true})), [""; 0]);
    assert_eq!(denied("nodegate.io/confirmed", json!({})), [""; 0]);
    let by_address = json!({"hardwareRef": null, "hardwareMap": {"device_1": MAC}});
    assert_eq!(denied("nodegate.io/hardware-checked", by_address.clone()), ["spec.hardwareRef"]);
    for spec in [json!({}), by_address] {
        let approved = Case::create(workflow(spec)).with(free());
        assert_eq!(denials(&in_cluster("nodegate.io/hardware-checked", approved)), [""; 0]);
    }
}

#[test]
fn a_hold_on_hardware_ends_by_a_decision_or_with_the_marks_of_a_server_in_use() {
    let held = owned_by(HELD_OWNER);
    for (new, owner) in [
        (free(), Some(HELD_OWNER)),
        (annotated(free(), json!({APPROVE: "other"})), Some(HELD_OWNER)),
        (annotated(held.clone(), json!({APPROVE: "u"})), None),
        (annotated(held.clone(), json!({ADOPT: "u"})), Some(ADOPTED_OWNER)),
        (in_use(), Some("m")),
    ] {
        let case = Case::update(held.clone(), new);
        assert_eq!(case.stored().label(OWNER), owner);
        assert!(case.verdict().allowed(), "{}", case.messages());
    }
    assert_eq!(denials(&Case::update(held.clone(), owned_by("m"))).len(), 1);
    assert_eq!(denials(&Case::update(owned_by(ADOPTED_OWNER), free())).len(), 1);
    assert!(Case::create(held).verdict_on_delete().allowed());
}

#[test]
fn only_a_move_that_is_under_way_lets_hardware_go() {
    let stripped = annotated(in_use(), json!({PROVISIONED: null, DELETE_FOR_MOVE: ""}));
    let first_step = Case::update(in_use(), stripped);
    first_step.is_clean();
    assert_eq!(first_step.stored().annotation(PROVISIONED), Some("true"));
    assert!(Case::create(first_step.stored()).verdict_on_delete().allowed());

    let left_over = annotated(in_use(), json!({DELETE_FOR_MOVE: ""}));
    assert!(!Case::create(left_over.clone()).verdict_on_delete().allowed());
    let unclaimed = merged(left_over.clone(), json!({"metadata": {"labels": null}}));
    assert_eq!(denials(&Case::update(left_over, unclaimed)).len(), 1);
}

#[test]
fn a_workflow_may_name_a_server_in_use_only_by_its_worker() {
    let server = merged(in_use(), json!({"spec": {"agentID": "one"}}));
    let by_worker =
        |id: &str| workflow(json!({"hardwareRef": null, "hardwareMap": {"device_1": id}}));
    for id in [MAC, &MAC.to_uppercase(), "one"] {
        let case = Case::create(by_worker(id)).with(server.clone());
        assert_eq!(denials(&case), ["spec.hardwareMap[device_1]"], "{id}");
    }
    let elsewhere = || Case::create(by_worker(OTHER_MAC)).with(server.clone());
    assert_eq!(denials(&elsewhere()), [""; 0]);
    let mut fixed = template("{{.device_1}}", MAC);
    let without_disks = fixed.text("spec.data").replace("index .Hardware.Disks 0", r#""/dev/sda""#);
    fixed["spec"]["data"] = json!(without_disks);
    assert_eq!(denials(&elsewhere().with(fixed)), ["spec.templateRef"]);
}

#[test]
fn giving_a_workflow_a_server_in_use_needs_consent_until_it_has_finished() {
    let elsewhere = workflow(json!({"hardwareRef": "b", "hardwareMap": {"device_1": OTHER_MAC}}));
    let here = workflow(json!({}));
    let update =
        |old: &Value, new: &Value| denials(&Case::update(old.clone(), new.clone()).with(in_use()));
    assert_eq!(update(&elsewhere, &here), ["spec.hardwareRef"]);
    assert_eq!(update(&elsewhere, &annotated(here.clone(), json!({ALLOW_WIPE: "1"}))), [""; 0]);
    let finished = |it: &Value| merged(it.clone(), json!({"status": {"state": "SUCCESS"}}));
    assert_eq!(update(&finished(&elsewhere), &finished(&here)), [""; 0]);
    assert_eq!(update(&here, &workflow(json!({"hardwareMap": {"image": "b"}}))), [""; 0]);
}

#[test]
fn a_new_workflows_consent_counts_only_if_it_cannot_be_an_old_one() {
    let with_number = |number| annotated(workflow(json!({})), json!({ALLOW_WIPE: number}));
    let is_admitted = |workflow, server| denials(&Case::create(workflow).with(server)).is_empty();
    let used_by =
        |name: &str| annotated(in_use(), json!({USED_CONSENTS: json!({name: 1}).to_string()}));
    assert!(is_admitted(with_number("1"), in_use()));
    assert!(is_admitted(with_number("1"), used_by("lab/other")));
    assert!(is_admitted(with_number("2"), used_by("lab/a")));
    assert!(!is_admitted(with_number("1"), used_by("lab/a")));
    assert!(!is_admitted(with_number("1"), owned_by(HELD_OWNER)));
    assert!(!is_admitted(with_number("1"), owned_by(ADOPTED_OWNER)));
    let label = json!({"metadata": {"labels": {RESTORE_LABEL: "monday"}}});
    assert!(!is_admitted(merged(with_number("1"), label), in_use()));

    let enabled = Case::update(workflow(json!({"disabled": true})), with_number("1"));
    assert_eq!(denials(&enabled.with(owned_by(ADOPTED_OWNER))), [""; 0]);
}

#[test]
fn a_moved_workflow_is_disabled_if_its_server_is_in_use() {
    let alice = Caller::strict(Origin::Webhook { username: Some("alice") });
    let by_move =
        |case: Case, server| case.with(server).caller(Caller { is_moving: true, ..alice });
    let moved = |server| by_move(Case::create(workflow(json!({}))), server).stored();
    assert!(moved(in_use()).flag("spec.disabled"));
    assert!(!moved(free()).flag("spec.disabled"));
    let enabled = by_move(Case::update(moved(in_use()), workflow(json!({}))), in_use());
    assert_eq!(denials(&enabled), ["spec.hardwareRef"]);
}
