use serde_json::json;

use super::*;

/// The sections, as `title: text` lines, at noon UTC on `day`.
fn rendered(spec: Value, day: &str) -> String {
    let typed = serde_json::from_value(spec.clone()).unwrap();
    let now = format!("{day}T12:00Z").parse().unwrap();
    let sections = render(&json!({"spec": spec}), &typed, now).sections.into_iter();
    sections.map(|Section { title, text }| format!("{title}: {}\n", text.trim_end())).collect()
}

fn office_hours() -> Value {
    let zone = "Europe/Berlin";
    json!({"schedules": [{"hibernate": "0 20 * * 1-5", "resume": "0 8 * * 1-5", "timeZone": zone}]})
}

#[test]
fn lists_transitions_in_utc_and_in_the_zone_of_the_schedule() {
    let text = rendered(office_hours(), "2026-03-27");
    let expected = "\
        Now: the machines stay as they are: a new schedule waits for its first tick\n\
        Coming transitions: Hibernating  Fri 2026-03-27 19:00 UTC  Fri 2026-03-27 20:00 CET\n\
        Running      Mon 2026-03-30 06:00 UTC  Mon 2026-03-30 08:00 CEST\n";
    assert!(text.starts_with(expected), "{text}");
    assert_eq!(text.matches(" UTC ").count(), 3 * 10);
    // That weekend is an hour short.
    assert!(text.contains("Asleep per week: 107 of 168 hours (64%)"), "{text}");
}

#[test]
fn an_override_shows_in_the_transitions_but_not_in_the_hours() {
    let mut spec = office_hours();
    spec["override"] = json!({"powerState": "Hibernating", "until": "2027-01-06T10:00:30Z"});
    let text = rendered(spec, "2027-01-04");
    let expected = "Now: Hibernating, by an override until Wed 2027-01-06 10:00:30 UTC\nComing transitions: Running      Wed 2027-01-06 10:00:30 UTC";
    assert!(text.starts_with(expected), "{text}");
    assert!(text.contains("108 of 168 hours"), "{text}");
}

#[test]
fn a_fixed_state_has_no_transitions_and_suspension_is_mentioned() {
    assert_eq!(
        rendered(json!({"powerState": "Running", "suspend": true}), "2027-01-04"),
        "Now: Running\nThe request is suspended, so nothing is powered on or off.\n\
         Coming transitions: none\n"
    );
}

#[test]
fn the_sum_is_bounded() {
    let of = |hibernate, resume| {
        rendered(json!({"schedules": [{"hibernate": hibernate, "resume": resume}]}), "2027-01-04")
    };
    assert!(of("10 * * * *", "22 * * * *").contains("33.6 of 168 hours (20%)"));
    assert!(of("0,30 * * * *", "15,45 * * * *").contains("not added up"));
}

#[test]
fn days_off_show_in_the_transitions_the_hours_and_a_list() {
    let mut spec = office_hours();
    spec["schedules"][0]["except"] = json!(["2026-01-01", "2027-01-05..2027-01-06", "2027-03-26"]);
    let text = rendered(spec, "2027-01-04");
    assert!(text.contains("20:00 CET\nRunning      Thu 2027-01-07 07:00 UTC"), "{text}");
    assert!(
        text.contains("Coming days off: Tue 2027-01-05 to Wed 2027-01-06\nFri 2027-03-26\n"),
        "{text}"
    );
    assert!(text.contains("132 of 168 hours"), "{text}");
}
