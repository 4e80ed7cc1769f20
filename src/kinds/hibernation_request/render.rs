//! When the machines would sleep and wake.

#[cfg(test)]
mod tests;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::HibernationRequestSpec;
use super::timeline::{PowerChange, Timeline, WishSource, wall_clock};
use crate::hibernation::Power;
use crate::policy::{Rendering, Section};
use crate::syntax::cron;

/// The transitions of this many weeks are shown, within the two limits below.
const WEEKS_SHOWN: i32 = 3;
const FEWEST_SHOWN: usize = 10;
const MOST_SHOWN: usize = 50;
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
/// With more ticks in a week, the hours of sleep are not added up. A sleep in every hour stays
/// below it.
const MOST_TICKS: usize = 500;

pub(super) fn render(request: &Value, spec: &HibernationRequestSpec, now: Timestamp) -> Rendering {
    let timeline = Timeline::as_stored(request, spec, now);
    let mut sections = Vec::new();
    let mut add =
        |title: &str, text: String| sections.push(Section { title: title.to_owned(), text });

    add("Now", present_state(&timeline, spec, now));
    add("Coming transitions", transitions(&timeline, &zones(spec), now));
    let days_off = days_off(spec, now);
    if !days_off.is_empty() {
        add("Coming days off", days_off);
    }
    if !spec.schedules.is_empty() {
        add("Asleep per week", weekly_sleep(spec, now));
    }
    Rendering { sections, objects: Vec::new() }
}

fn present_state(timeline: &Timeline, spec: &HibernationRequestSpec, now: Timestamp) -> String {
    let wish = timeline.wish(now);
    let undecided = "the machines stay as they are: a new schedule waits for its first tick";
    let mut text = wish.map_or(undecided, |wish| wish.power.as_str()).to_owned();
    if let Some(WishSource::Override { until }) = wish.map(|wish| wish.source) {
        let end = until.map_or("with no end".to_owned(), |it| {
            format!("until {}", wall_clock(it, &TimeZone::UTC))
        });
        text += &format!(", by an override {end}");
    }
    if spec.suspend {
        text += "\nThe request is suspended, so nothing is powered on or off.";
    }
    text
}

fn weekly_sleep(spec: &HibernationRequestSpec, now: Timestamp) -> String {
    let Some(asleep) = asleep_in_week(spec, now) else {
        return format!("not added up: the schedules fire more than {MOST_TICKS} times");
    };
    let tenths_of_hours = (asleep.as_secs_f64() / 360.0).round();
    let hours = tenths_of_hours / 10.0;
    let percent = 100.0 * asleep.div_duration_f64(WEEK);
    format!("{hours} of 168 hours ({percent:.0}%) in the next 7 days, by the schedules")
}

/// UTC, then each other zone that a schedule names.
fn zones(spec: &HibernationRequestSpec) -> Vec<TimeZone> {
    let mut names = vec!["UTC"];
    for schedule in &spec.schedules {
        if !names.iter().any(|name| name.eq_ignore_ascii_case(&schedule.time_zone)) {
            names.push(&schedule.time_zone);
        }
    }
    names.into_iter().filter_map(cron::zone).collect()
}

fn transitions(timeline: &Timeline, zones: &[TimeZone], now: Timestamp) -> String {
    let next = |change: &PowerChange| timeline.next_change(change.time);
    let changes = std::iter::successors(timeline.next_change(now), next).take(MOST_SHOWN);
    let mut rows = String::new();
    for (index, PowerChange { time, power }) in changes.enumerate() {
        if index >= FEWEST_SHOWN && time.duration_since(now) >= WEEK * WEEKS_SHOWN {
            break;
        }
        let times = Vec::from_iter(zones.iter().map(|zone| wall_clock(time, zone)));
        rows += &format!("{:11}  {}\n", power.as_str(), times.join("  "));
    }
    if rows.is_empty() { "none".to_owned() } else { rows }
}

fn days_off(spec: &HibernationRequestSpec, now: Timestamp) -> String {
    let mut coming = std::collections::BTreeSet::new();
    for schedule in &spec.schedules {
        let today =
            cron::zone(&schedule.time_zone).unwrap_or(TimeZone::UTC).to_datetime(now).date();
        let ranges = schedule.except.iter().filter_map(|text| cron::days(text));
        coming.extend(ranges.map(|it| it.into_inner()).filter(|(_, last)| *last >= today));
    }
    let line = |(first, last): (jiff::civil::Date, _)| match first == last {
        true => format!("{}\n", first.strftime("%a %F")),
        false => format!("{} to {}\n", first.strftime("%a %F"), last.strftime("%a %F")),
    };
    coming.into_iter().map(line).collect()
}

/// How long the machines sleep in the week from `start`. Any override is ignored, and the schedules
/// count as if they had always been there.
fn asleep_in_week(spec: &HibernationRequestSpec, start: Timestamp) -> Option<SignedDuration> {
    let usual = HibernationRequestSpec { power_override: None, ..spec.clone() };
    let timeline = Timeline::new(&usual, None);
    let end = start.checked_add(WEEK).ok()?;
    let mut from = start;
    let mut asleep = SignedDuration::ZERO;
    for _ in 0..=MOST_TICKS {
        let wanted = timeline.wanted(from);
        let to = timeline.next_tick(from, wanted).map_or(end, |tick| tick.min(end));
        if wanted == Some(Power::Hibernating) {
            asleep += to.duration_since(from);
        }
        if to == end {
            return Some(asleep);
        }
        from = to;
    }
    None
}
