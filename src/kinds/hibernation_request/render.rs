//! When the machines would sleep and wake.

#[cfg(test)]
mod tests;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::HibernationRequestSpec;
use super::timeline::{Timeline, wall_clock};
use crate::hibernation::Power;
use crate::policy::{Rendering, Section};
use crate::syntax::cron;

/// A working week's worth.
const TRANSITIONS_SHOWN: usize = 10;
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
    if spec.suspend {
        present += "\nThe request is suspended, so nothing is powered on or off.";
    }
    add("Now", present);
    add("Coming transitions", transitions(&timeline, &zones(spec), now));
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
    let rows = changes.take(TRANSITIONS_SHOWN).map(|(time, power)| {
        let times = Vec::from_iter(zones.iter().map(|zone| wall_clock(time, zone)));
        format!("{:11}  {}\n", power.as_str(), times.join("  "))
    });
    Some(rows.collect::<String>()).filter(|rows| !rows.is_empty()).unwrap_or("none".to_owned())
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
