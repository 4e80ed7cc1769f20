use super::*;

fn cron(text: &str) -> Cron {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// Asserts that these are consecutive ticks, in both directions.
#[track_caller]
fn assert_ticks(text: &str, zone_name: &str, ticks: &[&str]) {
    let (cron, zone) = (cron(text), zone(zone_name).unwrap());
    let ticks: Vec<Timestamp> = ticks.iter().map(|tick| tick.parse().unwrap()).collect();
    for pair in ticks.windows(2) {
        assert_eq!(cron.next(pair[0], &zone), Some(pair[1]));
        assert_eq!(cron.previous(pair[1], &zone), Some(pair[1]));
        assert_eq!(cron.previous(pair[1] - 1.second(), &zone), Some(pair[0]));
    }
}

#[test]
fn weekdays_skip_the_weekend() {
    for text in ["0 20 * * 1-5", "0 20 ? * mon-FRI", " 0  20 * jan/1 1,2,3-5\n"] {
        assert_ticks(text, "Europe/Berlin", &["2027-01-01T19:00Z", "2027-01-04T19:00Z"]);
    }
}

#[test]
fn sunday_has_every_usual_name() {
    for text in ["0 0 * * 0", "0 0 * * 7", "0 0 * * SUN", "@weekly"] {
        assert_ticks(text, "UTC", &["2027-01-03T00:00Z", "2027-01-10T00:00Z"]);
    }
}

#[test]
fn a_day_or_a_weekday_is_enough_when_both_are_given() {
    let ticks = ["2027-01-01T00:00Z", "2027-01-02T00:00Z", "2027-01-08T00:00Z"];
    assert_ticks("0 0 2 * FRI", "UTC", &ticks);
}

#[test]
fn a_skipped_time_fires_once_as_the_clocks_jump() {
    let ticks = ["2026-03-28T01:30Z", "2026-03-29T01:00Z", "2026-03-30T00:00Z"];
    assert_ticks("0,30 2 * * *", "Europe/Berlin", &ticks);
    // Samoa had no 30 December 2011.
    assert_ticks("0 12 30 12 *", "Pacific/Apia", &["2010-12-30T22:00Z", "2011-12-30T10:00Z"]);
}

#[test]
fn a_repeated_time_fires_only_the_first_time() {
    assert_ticks("30 2 * * *", "Europe/Berlin", &["2026-10-25T00:30Z", "2026-10-26T01:30Z"]);
    assert_ticks("30 * * * *", "Europe/Berlin", &["2026-10-25T00:30Z", "2026-10-25T02:30Z"]);
}

#[test]
fn the_search_spans_the_longest_wait_and_stops_at_the_end_of_time() {
    assert_ticks("0 0 29 2 *", "UTC", &["2096-02-29T00:00Z", "2104-02-29T00:00Z"]);
    assert_eq!(cron("* * * * *").next(Timestamp::MAX, &TimeZone::UTC), None);
    assert_eq!(cron("* * * * *").previous(Timestamp::MIN, &TimeZone::UTC), None);
}

#[test]
fn errors_name_the_cause() {
    for (text, cause) in [
        ("", "five fields"),
        ("0 0 20 * * 1-5", "five fields"),
        ("@every 1h", "five fields"),
        ("TZ=UTC 0 20 * * *", "five fields"),
        ("60 20 * * *", "the minute"),
        ("*/0 20 * * *", "the minute"),
        ("0 22-6 * * *", "the hour"),
        ("0 0 L * *", "the day of the month"),
        ("0 0 15W * *", "the day of the month"),
        ("0 0 * 13 *", "the month"),
        ("0 0 * * 8", "the weekday"),
        ("0 0 * * 1#5", "the weekday"),
        ("0 0 1 * +1", "the weekday"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 31 4,6 *", "never fires"),
        (&"1,".repeat(500), "at most 400"),
    ] {
        let message = text.parse::<Cron>().unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn a_shared_time_needs_a_shared_day() {
    let shared = |a, b| cron(a).shared_time(&cron(b)).map(|time| time.to_string());
    assert_eq!(shared("0 */4 * * *", "0 6,8 * * 1").as_deref(), Some("08:00:00"));
    assert_eq!(shared("0 0 29 2 *", "0 0 * * 3").as_deref(), Some("00:00:00"));
    assert_eq!(shared("0 0 * * 6", "0 0 * * 1"), None);
    assert_eq!(shared("0 20 * * *", "1 20 * * *"), None);
}

#[test]
fn zones_are_iana_names() {
    assert!(["UTC", "Asia/Kolkata", "Etc/GMT+5"].iter().all(|name| zone(name).is_some()));
    let bad = ["", "Local", "CEST", "+02:00", "Etc/Unknown", "../zoneinfo/UTC"];
    assert!(bad.iter().all(|name| zone(name).is_none()));
}

#[test]
fn whatever_parses_has_neighbouring_ticks_around_any_instant() {
    let mut random = fastrand::Rng::with_seed(7);
    let parts = ["*", "*", "*", "*/7", "1", "2", "2-5", "3/2", "0,31", "?", "é", "-", "1/65535"];
    let zones = ["Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "America/Nuuk"];
    let mut parsed = 0;
    for _ in 0..1000 {
        let text = [(); 5].map(|()| random.choice(parts).unwrap()).join(" ");
        let Ok(cron) = text.parse::<Cron>() else { continue };
        let zone = zone(random.choice(zones).unwrap()).unwrap();
        let some_time = Timestamp::from_second(random.i64(1_700_000_000..2_000_000_000)).unwrap();
        let change = zone.following(some_time).next().unwrap().timestamp();
        let now = change + random.i64(-7200..7200).seconds();
        let (last, next) = (cron.previous(now, &zone).unwrap(), cron.next(now, &zone).unwrap());
        assert!(last <= now && now < next, "{text} at {now}");
        assert_eq!(cron.next(last, &zone), Some(next), "{text} at {now}");
        parsed += 1;
    }
    assert!(parsed > 100, "only {parsed} expressions parsed");
}
