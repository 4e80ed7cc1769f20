use jiff::ToSpan;
use serde_json::{Value, json};

use super::*;
use crate::hibernation::Power::{Hibernating, Running};

fn at(text: &str) -> Timestamp {
    format!("{text}Z").parse().unwrap()
}

fn spec(given: Value) -> HibernationRequestSpec {
    serde_json::from_value(given).unwrap()
}

fn timeline(given: Value) -> Timeline {
    Timeline::new(&spec(given), None)
}

fn in_berlin(hibernate: &str, resume: &str) -> Value {
    json!({"schedules": [{"hibernate": hibernate, "resume": resume, "timeZone": "Europe/Berlin"}]})
}

/// In January, awake from 07:00 to 19:00 UTC. 2027-01-04 is a Monday.
fn office_hours() -> Value {
    in_berlin("0 20 * * 1-5", "0 8 * * 1-5")
}

fn overridden(mut given: Value, power: Power, until: Option<Timestamp>) -> Value {
    given["override"] = json!({"powerState": power.as_str(), "until": until});
    given
}

fn since(time: Timestamp, power_state: &str) -> ScheduleBaseline {
    let (time, power_state) = (time.to_string(), power_state.to_owned());
    ScheduleBaseline { time, power_state, digest: String::new() }
}

#[track_caller]
fn assert_changes(timeline: &Timeline, from: &str, changes: &[(&str, Power)]) {
    let mut now = at(from);
    for &(time, power) in changes {
        assert_eq!(
            timeline.next_change(now),
            Some(PowerChange { time: at(time), power }),
            "after {now}"
        );
        now = at(time);
        assert_eq!(timeline.wanted(now), Some(power), "at {now}");
        assert_ne!(timeline.wanted(now - 1.second()), Some(power), "just before {now}");
    }
}

#[test]
fn a_power_state_holds_for_ever() {
    let fixed = timeline(json!({"powerState": "Hibernating"}));
    assert_eq!(fixed.wanted(at("2027-01-04T12:00")), Some(Hibernating));
    assert_eq!(fixed.next_change(at("2027-01-04T12:00")), None);
}

#[test]
fn office_hours_sleep_through_the_weekend() {
    let changes = [("2027-01-08T19:00", Hibernating), ("2027-01-11T07:00", Running)];
    assert_changes(&timeline(office_hours()), "2027-01-08T12:00", &changes);
}

#[test]
fn an_override_gives_way_at_its_end() {
    let end = "2027-01-04T21:30";
    for given in [json!({"powerState": "Hibernating"}), office_hours()] {
        let late = timeline(overridden(given, Running, Some(at(end))));
        assert_changes(&late, "2027-01-04T12:00", &[(end, Hibernating)]);
    }
}

#[test]
fn the_end_of_an_override_is_no_change_if_the_schedules_agree() {
    let holiday = timeline(overridden(office_hours(), Hibernating, Some(at("2027-01-07T03:00"))));
    let changes = [("2027-01-07T07:00", Running), ("2027-01-07T19:00", Hibernating)];
    assert_changes(&holiday, "2027-01-04T12:00", &changes);
}

#[test]
fn an_override_without_an_end_silences_the_schedules() {
    let awake = timeline(overridden(office_hours(), Running, None));
    assert_eq!(awake.wanted(at("2027-01-04T23:00")), Some(Running));
    assert_eq!(awake.next_change(at("2027-01-04T12:00")), None);
}

#[test]
fn an_override_whose_end_is_unreadable_has_no_effect() {
    let given = json!({"powerState": "Hibernating", "until": "Monday"});
    let faulty = timeline(json!({"powerState": "Running", "override": given}));
    assert_eq!(faulty.wanted(at("2027-01-04T12:00")), Some(Running));
}

#[test]
fn resume_wins_a_tie_in_either_order_and_across_zones() {
    let off = json!({"hibernate": "0 19 * * *"});
    let on = json!({"resume": "0 20 * * 1", "timeZone": "Europe/Berlin"});
    for schedules in [[&off, &on], [&on, &off]] {
        let changes = [("2027-01-04T19:00", Running), ("2027-01-05T19:00", Hibernating)];
        assert_changes(&timeline(json!({"schedules": schedules})), "2027-01-04T12:00", &changes);
    }
}

#[test]
fn the_search_ends_among_ticks_that_always_cancel() {
    let tied = timeline(json!({"schedules": [{"hibernate": "@daily"}, {"resume": "@daily"}]}));
    assert_eq!(tied.wanted(at("2027-01-04T12:00")), Some(Running));
    assert_eq!(tied.next_change(at("2027-01-04T12:00")), None);
}

#[test]
fn a_time_that_the_clocks_skip_takes_effect_as_they_jump() {
    let changes = [
        ("2026-03-29T01:00", Hibernating),
        ("2026-03-29T06:00", Running),
        ("2026-03-30T00:30", Hibernating),
    ];
    assert_changes(&timeline(in_berlin("30 2 * * *", "0 8 * * *")), "2026-03-28T12:00", &changes);
}

#[test]
fn a_sleep_inside_the_skipped_hour_leaves_the_machines_awake() {
    let nap = timeline(in_berlin("10 2 * * *", "50 2 * * *"));
    assert_changes(&nap, "2026-03-28T12:00", &[("2026-03-30T00:10", Hibernating)]);
}

#[test]
fn a_time_that_the_clocks_repeat_takes_effect_once() {
    let nap = timeline(in_berlin("10 2 * * *", "50 2 * * *"));
    let changes = [
        ("2026-10-25T00:10", Hibernating),
        ("2026-10-25T00:50", Running),
        ("2026-10-26T01:10", Hibernating),
    ];
    assert_changes(&nap, "2026-10-24T12:00", &changes);
    assert_eq!(nap.wanted(at("2026-10-25T01:30")), Some(Running));
}

#[test]
fn new_schedules_keep_the_state_found_until_their_first_tick() {
    let night = "2027-01-04T22:00";
    let found = |state| Timeline::new(&spec(office_hours()), Some(&since(at(night), state)));
    assert_eq!(found("Running").wanted(at(night)), Some(Running));
    assert_changes(&found("Running"), night, &[("2027-01-05T19:00", Hibernating)]);
    assert_eq!(found("").wanted(at(night)), None);
    assert_changes(&found(""), night, &[("2027-01-05T07:00", Running)]);
}

#[test]
fn ticks_up_to_the_baseline_do_not_count() {
    let tick = at("2027-01-04T19:00");
    let new = Timeline::new(&spec(office_hours()), Some(&since(tick, "Running")));
    assert_eq!(new.wanted(tick), Some(Running));
    // The clock that wrote the baseline may be ahead of this one.
    assert_eq!(new.next_tick(tick - 1.second(), None), Some(at("2027-01-05T07:00")));
}

#[test]
fn the_baseline_moves_only_when_the_schedules_change() {
    let (created, now) = ("2027-01-04T09:00:00Z", at("2027-01-04T22:00:00.5"));
    let request = |n: i64| json!({"metadata": {"generation": n, "creationTimestamp": created}});
    let schedules = spec(office_hours());

    let unsettled = baseline(&request(1), &schedules, None, None, now).unwrap();
    assert_eq!((&*unsettled.time, &*unsettled.power_state), (created, ""));
    let first = baseline(&request(1), &schedules, Some(&unsettled), Some(Running), now).unwrap();
    assert_eq!((&*first.time, &*first.power_state), (created, "Running"));

    let unscheduled = HibernationRequestSpec::default();
    let later = |schedules| baseline(&request(2), schedules, Some(&first), Some(Hibernating), now);
    assert_eq!(later(&schedules).as_ref(), Some(&first));
    assert_eq!(later(&unscheduled), None);
    let mut moved = schedules.clone();
    moved.schedules[0].time_zone = "Asia/Tokyo".to_owned();
    let edited = later(&moved).unwrap();
    assert_eq!((&*edited.time, &*edited.power_state), ("2027-01-04T22:00:00Z", "Hibernating"));

    // `resume --for 1h` at night, and then an edit: the machines still go back to sleep.
    let mut woken = schedules.clone();
    let until = "2027-01-04T23:00:00Z";
    woken.power_override =
        Deserialize::deserialize(json!({"powerState": "Running", "until": until})).unwrap();
    let during = baseline(&request(2), &woken, None, Some(Running), now);
    let timeline = Timeline::new(&woken, during.as_ref());
    assert_eq!(
        timeline.next_change(now),
        Some(PowerChange { time: until.parse().unwrap(), power: Hibernating })
    );
}

#[test]
fn next_change_is_the_first_change_of_wanted() {
    // Every tick and every end below falls on one of these steps.
    let half_hours = |count: i64| (30 * count).minutes();
    const HORIZON: i64 = 4 * 48;
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..200 {
        let cron = |rng: &mut fastrand::Rng| {
            let hours = rng.choice(["0", "1", "2", "3", "2,20", "*/6", "23"]).unwrap();
            let days = rng.choice(["*", "*", "1-5", "0", "0,6"]).unwrap();
            format!("{} {hours} * * {days}", 30 * rng.u8(..2))
        };
        let schedules = Vec::from_iter((0..rng.u8(1..=3)).map(|_| {
            let zones = ["UTC", "Europe/Berlin", "America/Havana", "Australia/Lord_Howe"];
            let zone = rng.choice(zones);
            json!({"hibernate": cron(&mut rng), "resume": cron(&mut rng), "timeZone": zone})
        }));
        // Each is shortly before one of those zones changes its clocks.
        let days = ["2026-03-07", "2026-03-28", "2026-04-03", "2026-10-02", "2026-10-24"];
        let now = at(&format!("{}T00:00", rng.choice(days).unwrap())) + half_hours(rng.i64(0..60));
        let mut given = json!({"schedules": schedules});
        if let Some(power) = rng.choice([None, Some(Running), Some(Hibernating)]).unwrap() {
            let until = (rng.u8(..8) > 0).then(|| now + half_hours(rng.i64(-10..100)));
            given = overridden(given, power, until);
        }
        let found = rng.choice(["", "Running", "Hibernating"]).unwrap();
        let start = since(now + half_hours(rng.i64(-100..10)), found);
        let timeline = Timeline::new(&spec(given.clone()), Some(&start));

        let present = timeline.wanted(now);
        let by_stepping = (1..=HORIZON).map(|step| now + half_hours(step)).find_map(|time| {
            Some((time, timeline.wanted(time).filter(|&power| Some(power) != present)?))
        });
        let next = timeline.next_change(now).filter(|it| it.time <= now + half_hours(HORIZON));
        let next = next.map(|it| (it.time, it.power));
        assert_eq!(next, by_stepping, "at {now}, from {start:?}, for {given}");
    }
}

#[test]
fn a_day_off_is_a_day_in_the_schedules_zone_and_never_keeps_machines_awake() {
    let schedule = json!({"hibernate": "0 20 * * *", "resume": "0 8 * * *", "timeZone": "Pacific/Auckland", "except": ["2027-01-05"]});
    let off = timeline(json!({"schedules": [schedule]}));
    // There, 5 January 08:00 is 4 January 19:00 UTC.
    assert_eq!(off.wanted(at("2027-01-04T06:00")), Some(Running));
    assert_eq!(off.wanted(at("2027-01-04T20:00")), Some(Hibernating));
    assert_eq!(
        off.next_change(at("2027-01-04T08:00")),
        Some(PowerChange { time: at("2027-01-05T19:00"), power: Running })
    );
    assert_eq!(off.next_tick(at("2027-01-04T20:00"), Some(Running)), Some(at("2027-01-05T07:00")));
}
