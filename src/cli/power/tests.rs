use super::wait::{Goal, Progress};
use super::*;
use crate::hibernation::Power::{Hibernating, Running};

/// A Monday.
fn at(time: &str) -> Timestamp {
    format!("2027-01-04T{time}Z").parse().unwrap()
}

fn plan(spec: &Value, power: Power, period: Option<&str>, time: &str) -> OverridePlan {
    let created = "2027-01-04T00:00:00Z";
    let metadata =
        json!({"name": "dev", "namespace": "lab", "generation": 1, "creationTimestamp": created});
    let period = period.map(|text| positive_duration(text).unwrap());
    OverridePlan::new(&json!({"metadata": metadata, "spec": spec}), power, period, at(time))
        .unwrap()
}

fn office_hours() -> Value {
    let zone = "Europe/Berlin";
    json!({"schedules": [{"hibernate": "0 20 * * *", "resume": "0 8 * * *", "timeZone": zone}]})
}

#[test]
fn without_a_period_an_override_lasts_until_the_opposite_tick() {
    let late = plan(&office_hours(), Running, None, "21:00");
    let expected = json!({"powerState": "Running", "until": "2027-01-05T19:00:00Z"});
    assert_eq!(late.power_override(), expected);
    assert_eq!(
        late.report(""),
        "lab/dev wants Running until Tue 2027-01-05 20:00 CET, by an override; \
         to undo: nodegate resume dev -n lab --undo"
    );
    assert!(late.report(" --context=east").ends_with("--undo --context=east"));
    let early = plan(&office_hours(), Hibernating, None, "15:00");
    assert_eq!(early.power_override()["until"], "2027-01-05T07:00:00Z");
}

#[test]
fn an_override_ends_even_if_no_tick_asks_for_the_opposite() {
    let new =
        plan(&json!({"schedules": [{"hibernate": "0 20 * * *"}]}), Hibernating, None, "12:00");
    assert_eq!(new.until, Some(at("20:00")));
    assert!(
        new.report("").contains("to undo: nodegate hibernate dev -n lab --undo"),
        "{}",
        new.report("")
    );
}

#[test]
fn without_schedules_an_override_has_no_end_and_drops_an_earlier_one() {
    let endless = plan(&json!({"powerState": "Running"}), Hibernating, None, "12:00");
    assert_eq!(endless.power_override(), json!({"powerState": "Hibernating", "until": null}));
}

#[test]
fn a_period_is_rounded_up_and_outlasts_the_schedules() {
    assert_eq!(
        plan(&office_hours(), Running, Some("3h"), "18:00:00.2").until,
        Some(at("21:00:01"))
    );
    assert!(positive_duration("0s").is_err());
}

#[test]
fn asking_for_the_requests_own_state_removes_the_override() {
    for (mut spec, period) in
        [(json!({"powerState": "Running"}), Some("1h")), (office_hours(), None)]
    {
        assert!(plan(&spec, Running, period, "12:00").report("").ends_with("nothing changed"));
        spec["override"] = json!({"powerState": "Hibernating"});
        let undone = plan(&spec, Running, period, "12:00");
        assert_eq!(undone.power_override(), Value::Null);
        assert!(undone.report("").ends_with("override removed"), "{}", undone.report(""));
    }
}

#[test]
fn undoing_puts_back_an_override_that_was_in_force() {
    let mut spec = office_hours();
    spec["override"] = json!({"powerState": "Hibernating", "until": at("13:00")});
    let said = plan(&spec, Running, Some("2h"), "12:00").report("");
    let mark = json!({"nodegate.io/kept-override": "Hibernating 2027-01-04T13:00:00Z"});
    let patch = json!({"metadata": {"annotations": mark}, "spec": {"override": spec["override"]}});
    assert!(said.ends_with(&format!("-p '{patch}'")), "{said}");
    assert!(plan(&spec, Running, Some("2h"), "13:00").report("").ends_with("--undo"));
}

/// The progress of a resume that generation 2 asked for, until noon.
fn progress(generation: i64, changes: Value, time: &str) -> Progress {
    let mut status =
        json!({"observedGeneration": 2, "desiredPowerState": "Running", "powerState": "Running"});
    json_patch::merge(&mut status, &changes);
    let goal = Goal { power: Running, generation: 2, until: Some(at("12:00")) };
    goal.progress(&json!({"metadata": {"generation": generation}, "status": status}), at(time))
}

#[test]
fn an_older_status_is_neither_success_nor_failure() {
    assert_eq!(progress(2, json!({}), "11:00"), Progress::Reached);
    assert_eq!(progress(2, json!({"observedGeneration": 1}), "11:00"), Progress::Unseen);
    let failed = json!({"observedGeneration": 1, "powerState": "Unknown", "reason": "NoMachines"});
    assert_eq!(progress(2, failed, "11:00"), Progress::Unseen);
}

#[test]
fn waiting_ends_only_on_what_it_cannot_cure() {
    let held_up = |reason| {
        let machines = json!({"total": 3, "running": 1, "stopped": 2});
        let status = json!({"powerState": "Unknown", "reason": reason, "message": "no", "machines": machines});
        progress(2, status, "11:00")
    };
    let step = "Unknown: no".to_owned();
    assert_eq!(held_up("ProviderUnavailable"), Progress::Underway { done: 1, total: 3, step });
    assert_eq!(
        held_up("PermissionDenied"),
        Progress::Failed("Unknown: no (PermissionDenied)".into())
    );
}

#[test]
fn waiting_ends_when_the_state_is_no_longer_wanted() {
    let asleep = || json!({"desiredPowerState": "Hibernating"});
    assert_eq!(progress(2, asleep(), "11:00"), Progress::Unseen);
    assert!(
        matches!(progress(2, asleep(), "12:00"), Progress::Failed(why) if why.contains("ran out"))
    );
    let reversed = json!({"observedGeneration": 3, "desiredPowerState": "Hibernating"});
    assert!(
        matches!(progress(3, reversed, "11:00"), Progress::Failed(why) if why.contains("changed"))
    );
}
