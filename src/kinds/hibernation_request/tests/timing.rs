use super::*;

const PAST: &str = "2027-01-01T12:00:00Z";
const FUTURE: &str = "2027-01-01T12:00:01Z";

fn running_until(time: &str) -> Value {
    json!({"override": {"powerState": "Running", "until": time}})
}

#[test]
fn needs_either_a_power_state_or_schedules() {
    let denial = ["deny state-or-schedules spec.powerState"];
    create(nightly()).is_clean();
    create(request(json!({"powerState": "Hibernating", "schedules": []}))).is_clean();
    create(scheduled(json!([]))).finds(&denial);
    create(with_spec(nightly(), json!({"powerState": "Running"}))).finds(&denial);
}

#[test]
fn power_states_are_spelt_exactly() {
    create(request(json!({"powerState": "hibernating", "override": {}})))
        .finds(&["deny power-state spec.powerState", "deny power-state spec.override.powerState"]);
}

#[test]
fn reports_every_fault_of_every_schedule() {
    create(scheduled(json!([
        {"hibernate": "0 25 * * *", "resume": "0 0 30 2 *", "timeZone": "CEST"},
        {"timeZone": "Europe/Berlin"},
        {"hibernate": "0 8,20 * * *", "resume": "0 8 * * MON"},
        {"hibernate": "0 0 * * SAT", "resume": "0 0 * * MON"},
    ])))
    .finds(&[
        "deny schedule-cron spec.schedules[0].hibernate",
        "deny schedule-cron spec.schedules[0].resume",
        "deny schedule-time-zone spec.schedules[0].timeZone",
        "deny schedule-cron spec.schedules[1]",
        "deny schedule-conflict spec.schedules[2]",
    ]);
}

#[test]
fn some_schedule_should_resume() {
    create(scheduled(json!([{"hibernate": "@daily"}])))
        .finds(&["warn schedule-never-resumes spec.schedules"]);
    create(scheduled(json!([{"hibernate": "@daily"}, {"resume": "@weekly"}]))).is_clean();
}

#[test]
fn the_number_of_schedules_is_limited() {
    let many = |count| create(scheduled(json!(vec![json!({"resume": "@daily"}); count])));
    many(32).is_clean();
    many(33).finds(&["deny schedule-count spec.schedules"]);
}

#[test]
fn a_past_end_is_denied_on_update_and_warned_of_on_create() {
    let denial = ["deny override-until spec.override.until"];
    edit(nightly(), running_until(FUTURE)).is_clean();
    edit(nightly(), running_until(PAST)).finds(&denial);
    create(with_spec(nightly(), running_until(PAST)))
        .finds(&["warn override-until spec.override.until"]);
    for unreadable in ["", "Monday", "2027-01-04", "2027-01-04T07:00:00"] {
        create(with_spec(nightly(), running_until(unreadable))).finds(&denial);
    }
}

#[test]
fn an_override_that_has_run_out_hinders_nothing() {
    let old = with_spec(nightly(), running_until(PAST));
    edit(old.clone(), json!({"suspend": true})).is_clean();
    edit(old.clone(), running_until("2027-01-01T13:00:00+01:00")).is_clean();
    edit(old, json!({"override": {"powerState": "Hibernating"}}))
        .finds(&["warn override-until spec.override.until"]);
}

#[test]
fn an_endless_override_is_suspicious_only_with_schedules() {
    let endless = json!({"override": {"powerState": "Hibernating"}});
    create(request(endless.clone())).is_clean();
    create(with_spec(nightly(), endless)).finds(&["warn override-endless spec.override.until"]);
}

#[test]
fn the_resume_timeout_is_a_positive_duration() {
    create(request(json!({"resumeTimeout": "1h30m"}))).is_clean();
    for timeout in ["", "0s", "-1m", "30", "1d"] {
        create(request(json!({"resumeTimeout": timeout})))
            .finds(&["deny resume-timeout spec.resumeTimeout"]);
    }
}

#[test]
fn days_off_stand_beside_resume_and_are_no_entry_of_their_own() {
    let usual = json!({"hibernate": "0 20 * * 1-5", "resume": "0 8 * * 1-5"});
    let with = |entry: serde_json::Value| create(scheduled(json!([usual, entry])));
    with(json!({"hibernate": "0 8 1 1 *"}))
        .finds(&["warn schedule-pattern spec.schedules[1].hibernate"]);
    with(json!({"hibernate": "0 14 24 12 *"})).is_clean();
    with(json!({"hibernate": "0 22 * * *", "except": ["2027-01-01"]}))
        .finds(&["warn schedule-except spec.schedules[1].except"]);
    for bad in
        ["2027-02-30", "01.01.2027", "27-01-01", "2027-01-02..2027-01-01", "2027-01-01T08:00"]
    {
        create(scheduled(json!([merged(usual.clone(), json!({"except": [bad]}))])))
            .finds(&["deny schedule-except spec.schedules[0].except[0]"]);
    }
}

#[test]
fn the_number_of_days_off_is_limited() {
    let with_days_off = |count| {
        create(scheduled(json!([{"resume": "0 8 * * *", "except": vec!["2027-01-01"; count]}])))
    };
    with_days_off(100).is_clean();
    with_days_off(101).finds(&["deny schedule-except spec.schedules[0].except"]);
}

#[test]
fn a_cron_expression_or_a_zone_that_misleads_is_warned_of() {
    let resuming = |cron, zone| create(scheduled(json!([{"resume": cron, "timeZone": zone}])));
    for cron in ["* 8 * * *", "*/60 8 * * *", "0 */24 * * *", "0 8 1 * 1"] {
        resuming(cron, "UTC").finds(&["warn schedule-cron-misleading spec.schedules[0].resume"]);
    }
    for zone in ["Etc/GMT+5", "Etc/GMT-1", "EST", "MST"] {
        resuming("0 8 * * *", zone)
            .finds(&["warn schedule-zone-misleading spec.schedules[0].timeZone"]);
    }
    for cron in ["*/30 8 * * *", "0 */12 * * *", "0 8 1 * *"] {
        resuming(cron, "America/New_York").is_clean();
    }
}

#[test]
fn a_resume_that_never_finds_the_machines_asleep_is_warned_of() {
    let usual = json!({"hibernate": "0 20 * * 1-5", "resume": "0 8 * * 1-5"});
    let also_resuming = |cron| create(scheduled(json!([usual, {"resume": cron}])));
    also_resuming("0 9 * * 1").finds(&["warn schedule-pattern spec.schedules[1].resume"]);
    also_resuming("0 6 * * 1").is_clean();
}

#[test]
fn a_weekend_schedule_that_wakes_the_machines_in_its_middle_is_warned_of() {
    let weekend = |off, on| create(scheduled(json!([{"hibernate": off, "resume": on}])));
    weekend("0 0 * * 6,0", "0 8 * * 6,0")
        .finds(&["warn schedule-pattern spec.schedules[0].resume"]);
    weekend("0 0 * * 6", "0 8 * * 1").is_clean();
}
