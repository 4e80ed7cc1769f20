//! Schedules that are valid but do not do what they seem to, found by playing them for a year.

use jiff::civil::Weekday;
use jiff::{SignedDuration, Timestamp};

use super::spec::Schedule;
use crate::policy::{FieldPath, Findings, Path, SPEC, rules};
use crate::syntax::cron::{self, Cron};

rules! {
    /// Over a year of these schedules the machines miss a night, or one of the times never changes
    /// anything. `nodegate render` shows the coming transitions.
    PATTERN = warn "schedule-pattern";
    /// This is valid, but means something else than it seems to.
    MISLEADING = warn "schedule-misleading";
}

const SCHEDULES: Path<'static> = SPEC.field("schedules");
const YEAR: SignedDuration = SignedDuration::from_hours(366 * 24);
/// Of all expressions together. Denser schedules are played for a shorter time.
const MOST_TICKS: usize = 1600;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Tick {
    time: Timestamp,
    /// Sorts last, since it wins a tie.
    wakes: bool,
    entry: usize,
    is_weekend: bool,
}

fn field(entry: usize, wakes: bool) -> FieldPath {
    SCHEDULES.index(entry).field(if wakes { "resume" } else { "hibernate" }).into()
}

fn misleading(text: &str) -> Option<&'static str> {
    let [minute, hour, day, _, weekday] =
        <[&str; 5]>::try_from(Vec::from_iter(text.split_whitespace())).ok()?;
    let overshoots = |field: &str, size| {
        field
            .split_once('/')
            .is_some_and(|(_, step)| step.parse::<u32>().is_ok_and(|step| step >= size))
    };
    if minute == "*" && (hour, day, weekday) != ("*", "*", "*") {
        Some("fires every minute; a time is an instant, not a window, so give one minute")
    } else if overshoots(minute, 60) || overshoots(hour, 24) {
        Some("has a step beyond its field, so it fires only once")
    } else if ![day, weekday].iter().any(|field| field.starts_with(['*', '?'])) {
        Some("fires when either the day of the month or the weekday matches")
    } else {
        None
    }
}

/// The schedules must be valid.
pub(super) fn check(schedules: &[Schedule], now: Timestamp, findings: &mut Findings) {
    let (mut ticks, mut end) = (Vec::new(), now.checked_add(YEAR).unwrap_or(now));
    let most = MOST_TICKS / (2 * schedules.len()).max(1);
    for (entry, schedule) in schedules.iter().enumerate() {
        let name = schedule.time_zone.as_str();
        if name.starts_with("Etc/GMT+")
            || name.starts_with("Etc/GMT-")
            || ["EST", "MST"].contains(&name)
        {
            let why = if name.starts_with("Etc") {
                "has the opposite sign of UTC offsets"
            } else {
                "has no summer time"
            };
            findings
                .invalid(&MISLEADING, SCHEDULES.index(entry).field("timeZone"), why)
                .hint("name a city, such as America/New_York");
        }
        for (wakes, text) in [(false, &schedule.hibernate), (true, &schedule.resume)] {
            let Some((cron, zone)) = text.parse::<Cron>().ok().zip(cron::zone(name)) else {
                continue;
            };
            if let Some(message) = misleading(text) {
                findings.invalid(&MISLEADING, field(entry, wakes), message);
            }
            let times = Vec::from_iter(cron.ticks(now, &zone, 367).take(most));
            end = times.last().filter(|_| times.len() == most).map_or(end, |last| end.min(*last));
            let is_weekend = |time| {
                matches!(zone.to_datetime(time).weekday(), Weekday::Saturday | Weekday::Sunday)
            };
            ticks.extend(times.into_iter().map(|time| Tick {
                time,
                wakes,
                entry,
                is_weekend: is_weekend(time),
            }));
        }
    }
    check_holidays(schedules, findings);
    ticks.retain(|tick| tick.time <= end);
    ticks.sort_unstable();
    if !findings.has(&MISLEADING) && end.duration_since(now).as_hours() >= 21 * 24 {
        check_pattern(&ticks, findings);
    }
}

/// An entry that tries to cancel a resume on certain dates loses the tie.
fn check_holidays(schedules: &[Schedule], findings: &mut Findings) {
    let is_dated =
        |it: &Schedule| it.hibernate.split_whitespace().skip(2).take(2).any(|field| field != "*");
    for (entry, holiday) in
        schedules.iter().enumerate().filter(|(_, it)| it.resume.is_empty() && is_dated(it))
    {
        let Ok(off) = holiday.hibernate.parse::<Cron>() else { continue };
        let mut resumes = schedules.iter().filter_map(|it| it.resume.parse::<Cron>().ok());
        if resumes.any(|on| off.shared_time(&on).is_some()) {
            findings
                .invalid(
                    &PATTERN,
                    field(entry, false),
                    "does not cancel the resume at the same time",
                )
                .hint("list days off under except, beside resume");
        }
    }
}

fn check_pattern(ticks: &[Tick], findings: &mut Findings) {
    let changes = Vec::from_iter(
        ticks
            .iter()
            .zip(ticks.iter().skip(1))
            .filter(|(before, tick)| before.wakes != tick.wakes)
            .map(|(_, tick)| tick),
    );
    let spans = changes.iter().zip(changes.iter().skip(1)).filter(|(start, _)| start.wakes);
    let mut awake = Vec::from_iter(
        spans.map(|(start, end)| (end.time.duration_since(start.time).as_hours(), *start, *end)),
    );
    awake.sort_unstable();
    let Some((&(usual, ..), &(longest, start, end))) =
        awake.get(awake.len().saturating_sub(1) / 2).zip(awake.last())
    else {
        return;
    };
    // A second time to sleep is a safety net for machines that someone has woken.
    let is_idle = |entry: &usize| {
        ticks.iter().filter(|it| it.wakes && it.entry == *entry).count() > 3
            && !changes.iter().any(|it| it.wakes && it.entry == *entry)
    };
    let idle = std::collections::BTreeSet::from_iter(ticks.iter().map(|tick| tick.entry))
        .into_iter()
        .find(is_idle);
    if let Some(entry) = idle {
        findings.invalid(
            &PATTERN,
            field(entry, true),
            "never finds the machines asleep, as it overlaps another entry",
        );
    } else if ticks.iter().all(|tick| tick.is_weekend) && usual < 24 && longest > 96 {
        findings
            .invalid(
                &PATTERN,
                field(start.entry, true),
                "wakes the machines in the middle of the weekend",
            )
            .hint("to sleep through it, resume on Monday");
    } else if usual < 24
        && longest >= usual + 20
        && awake.iter().filter(|(hours, ..)| *hours >= usual + 20).count() > 2
    {
        findings
            .invalid(&PATTERN, field(end.entry, false), format!("misses a night: the machines stay on for {longest} hours, and usually for {usual}"))
            .hint("a time after midnight belongs to the next weekday");
    }
}
