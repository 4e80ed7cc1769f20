//! When the machines would sleep and wake.

#[cfg(test)]
mod tests;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::HibernationRequestSpec;
use super::timeline::{Cause, Timeline, wall_clock};
use crate::hibernation::Power;
use crate::policy::{Rendering, Section};
use crate::syntax::cron;

/// The transitions of so many weeks are shown, but no fewer and no more than these.
const WEEKS_SHOWN: i32 = 3;
const FEWEST_SHOWN: usize = 10;
const MOST_SHOWN: usize = 50;
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Bounds the sum over a week. A sleep in every hour fits.
const MOST_TICKS: usize = 500;

pub(super) fn render(request: &Value, spec: &HibernationRequestSpec, now: Timestamp) -> Rendering {
    let timeline = Timeline::as_stored(request, spec, now);
    let mut sections = Vec::new();
    let mut add =
        |title: &str, text: String| sections.push(Section { title: title.to_owned(), text });

    let mut present = timeline.wanted(now).map_or_else(
        || "the machines stay as they are: a new schedule waits for its first tick".to_owned(),
        |power| power.as_str().to_owned(),
    );
    if let Some((_, Cause::Override { until })) = timeline.wish(now) {
        let end = until.map_or("with no end".to_owned(), |it| {
            format!("until {}", wall_clock(it, &TimeZone::UTC))
        });
        present += &format!(", by an override {end}");
    }
    if spec.suspend {
        present += "\nThe request is suspended, so nothing is powered on or off.";
    }
    add("Now", present);
    add("Coming transitions", transitions(&timeline, &zones(spec), now));
    let days_off = days_off(spec, now);
    if !days_off.is_empty() {
        add("Coming days off", days_off);
    }
    if !spec.schedules.is_empty() {
        let text = match asleep_in_week(spec, now) {
            Some(asleep) => {
                let hours = (asleep.as_secs_f64() / 360.0).round() / 10.0;
                let percent = 100.0 * asleep.div_duration_f64(WEEK);
                format!("{hours} of 168 hours ({percent:.0}%) in the next 7 days, by the schedules")
            }
            None => format!("not added up: the schedules fire more than {MOST_TICKS} times"),
        };
        add("Asleep per week", text);
    }
    Rendering { sections, objects: Vec::new() }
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
    let changes =
        std::iter::successors(timeline.next_change(now), |&(time, _)| timeline.next_change(time));
    let is_shown = |(index, (time, _)): &(usize, (Timestamp, Power))| {
        *index < FEWEST_SHOWN || time.duration_since(now) < WEEK * WEEKS_SHOWN
    };
    let rows =
        changes.take(MOST_SHOWN).enumerate().take_while(is_shown).map(|(_, (time, power))| {
            let times = Vec::from_iter(zones.iter().map(|zone| wall_clock(time, zone)));
            format!("{:11}  {}\n", power.as_str(), times.join("  "))
        });
    Some(rows.collect::<String>()).filter(|rows| !rows.is_empty()).unwrap_or("none".to_owned())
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

/// By the schedules alone, as if they had always been there.
fn asleep_in_week(spec: &HibernationRequestSpec, start: Timestamp) -> Option<SignedDuration> {
    let usual = HibernationRequestSpec { power_override: None, ..spec.clone() };
    let timeline = Timeline::new(&usual, None);
    let end = start.checked_add(WEEK).ok()?;
    let (mut from, mut asleep) = (start, SignedDuration::ZERO);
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
