//! Schedules that are valid but do not do what they seem to, found by playing them for a year.

use std::collections::BTreeSet;

use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::spec::Schedule;
use crate::hibernation::Power;
use crate::policy::{FieldPath, Findings, Path, SPEC, rules};
use crate::syntax::cron::{self, Cron};

rules! {
    /// Over a year of these schedules the machines miss a night, or one of the times never changes
    /// anything. `nodegate render` shows the coming transitions.
    PATTERN = warn "schedule-pattern";
    /// The cron expression is valid, but fires at other times than it seems to.
    MISLEADING_CRON = warn "schedule-cron-misleading" in "schedule-misleading";
    /// The time zone is valid, but is not what its name suggests. `Etc/GMT+1` is an hour behind
    /// UTC, and `EST` has no summer time.
    MISLEADING_ZONE = warn "schedule-zone-misleading" in "schedule-misleading";
}

const SCHEDULES: Path<'static> = SPEC.field("schedules");
const YEAR: SignedDuration = SignedDuration::from_hours(366 * 24);
/// A shorter play shows no weekly pattern.
const SHORTEST_PLAY: SignedDuration = SignedDuration::from_hours(21 * 24);
/// The limit for all expressions together. Denser schedules are played for a shorter time.
const MOST_TICKS: usize = 1600;
/// A time awake that is longer than usual by this many hours includes a night.
const MISSED_NIGHT_HOURS: i64 = 20;

/// One firing of a cron expression.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Tick {
    time: Timestamp,
    /// Of two ticks at one time, `Running` sorts last, and so wins.
    power: Power,
    /// The index of its schedule.
    entry: usize,
    is_weekend: bool,
}

impl Tick {
    fn wakes(&self) -> bool {
        self.power == Power::Running
    }
}

/// A time for which the machines run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct AwakeSpan<'a> {
    hours: i64,
    start: &'a Tick,
    end: &'a Tick,
}

/// The `hibernate` or the `resume` of one schedule.
struct Expression<'a> {
    entry: usize,
    power: Power,
    text: &'a str,
    cron: Cron,
    zone: TimeZone,
}

impl<'a> Expression<'a> {
    /// Those of the schedule that can be read.
    fn of(entry: usize, schedule: &'a Schedule) -> impl Iterator<Item = Self> {
        let read = |power, text: &'a str| {
            let cron = text.parse().ok()?;
            Some(Self { entry, power, text, cron, zone: cron::zone(&schedule.time_zone)? })
        };
        let hibernate = read(Power::Hibernating, &schedule.hibernate);
        hibernate.into_iter().chain(read(Power::Running, &schedule.resume))
    }

    fn tick_at(&self, time: Timestamp) -> Tick {
        let weekday = self.zone.to_datetime(time).weekday();
        let is_weekend = matches!(weekday, Weekday::Saturday | Weekday::Sunday);
        Tick { time, power: self.power, entry: self.entry, is_weekend }
    }
}

fn field(entry: usize, power: Power) -> FieldPath {
    let name = if power == Power::Running { "resume" } else { "hibernate" };
    SCHEDULES.index(entry).field(name).into()
}

/// The schedules must be valid.
pub(super) fn check(schedules: &[Schedule], now: Timestamp, findings: &mut Findings) {
    let mut expressions = Vec::new();
    for (entry, schedule) in schedules.iter().enumerate() {
        check_zone(&schedule.time_zone, SCHEDULES.index(entry).field("timeZone"), findings);
        for expression in Expression::of(entry, schedule) {
            if let Some(message) = misleading(expression.text) {
                findings.invalid(&MISLEADING_CRON, field(entry, expression.power), message);
            }
            expressions.push(expression);
        }
    }
    check_holidays(schedules, findings);
    // An odd pattern would only be a consequence of what has been reported.
    if findings.has(&MISLEADING_CRON) || findings.has(&MISLEADING_ZONE) {
        return;
    }
    let most_ticks_each = MOST_TICKS / (2 * schedules.len()).max(1);
    if let Some(ticks) = play(&expressions, most_ticks_each, now) {
        check_pattern(&ticks, findings);
    }
}

fn check_zone(name: &str, field: Path<'_>, findings: &mut Findings) {
    let message = if name.starts_with("Etc/GMT+") || name.starts_with("Etc/GMT-") {
        "has the opposite sign of UTC offsets"
    } else if matches!(name, "EST" | "MST") {
        "has no summer time"
    } else {
        return;
    };
    findings
        .invalid(&MISLEADING_ZONE, field, message)
        .hint("name a city, such as America/New_York");
}

/// How a cron expression differs from what its author probably meant, if it does.
fn misleading(text: &str) -> Option<&'static str> {
    let fields = Vec::from_iter(text.split_whitespace());
    let [minute, hour, day, _month, weekday] = fields[..] else { return None };
    let step = |field: &str| field.split_once('/')?.1.parse::<u32>().ok();
    let restricts = |field: &str| !field.starts_with(['*', '?']);
    if minute == "*" && [hour, day, weekday].iter().any(|field| *field != "*") {
        Some("fires every minute; a time is an instant, not a window, so give one minute")
    } else if step(minute) >= Some(60) || step(hour) >= Some(24) {
        Some("has a step that is larger than its field's range, so only the first value fires")
    } else if restricts(day) && restricts(weekday) {
        Some("fires when either the day of the month or the weekday matches")
    } else {
        None
    }
}

/// Finds an entry that tries to cancel a resume on certain dates by hibernating at the same time.
/// That does not work, because resume wins the tie.
fn check_holidays(schedules: &[Schedule], findings: &mut Findings) {
    for (entry, schedule) in schedules.iter().enumerate() {
        let mut day_and_month = schedule.hibernate.split_whitespace().skip(2).take(2);
        let is_holiday = schedule.resume.is_empty() && day_and_month.any(|field| field != "*");
        if !is_holiday {
            continue;
        }
        let Ok(off) = schedule.hibernate.parse::<Cron>() else { continue };
        let mut resumes = schedules.iter().filter_map(|it| it.resume.parse::<Cron>().ok());
        if resumes.any(|on| off.shared_time(&on).is_some()) {
            let message = "does not cancel the resume at the same time";
            findings
                .invalid(&PATTERN, field(entry, Power::Hibernating), message)
                .hint("list days off under except, beside resume");
        }
    }
}

/// The ticks of the coming year, in order. The play ends early where an expression has fired
/// `most_ticks_each` times, and gives nothing if it is then too short to judge.
fn play(
    expressions: &[Expression<'_>],
    most_ticks_each: usize,
    now: Timestamp,
) -> Option<Vec<Tick>> {
    let mut ticks = Vec::new();
    let mut end = now.checked_add(YEAR).ok()?;
    for expression in expressions {
        let times = expression.cron.ticks(now, &expression.zone, 367);
        let times = Vec::from_iter(times.take(most_ticks_each));
        if let Some(last) = times.last().filter(|_| times.len() == most_ticks_each) {
            end = end.min(*last);
        }
        ticks.extend(times.into_iter().map(|time| expression.tick_at(time)));
    }
    ticks.retain(|tick| tick.time <= end);
    ticks.sort_unstable();
    (end.duration_since(now) >= SHORTEST_PLAY).then_some(ticks)
}

/// Reports at most one oddity, because the later ones often follow from the earlier.
fn check_pattern(ticks: &[Tick], findings: &mut Findings) {
    let changes = changes_of_state(ticks);
    let spans = awake_spans(&changes);
    let Some(longest) = spans.last() else { return };
    let Some(median) = spans.get((spans.len() - 1) / 2) else { return };
    let usual = median.hours;
    let sleeps_every_day = usual < 24;
    let missed_nights = spans.iter().filter(|it| it.hours >= usual + MISSED_NIGHT_HOURS).count();
    let is_on_all_week = ticks.iter().all(|tick| tick.is_weekend) && longest.hours > 4 * 24;

    if let Some(entry) = entry_that_never_wakes(ticks, &changes) {
        let message = "never finds the machines asleep, as it overlaps another entry";
        findings.invalid(&PATTERN, field(entry, Power::Running), message);
    } else if sleeps_every_day && is_on_all_week {
        let message = "wakes the machines in the middle of the weekend";
        findings
            .invalid(&PATTERN, field(longest.start.entry, Power::Running), message)
            .hint("to sleep through it, resume on Monday");
    } else if sleeps_every_day && missed_nights > 2 {
        let message = format!(
            "misses a night: the machines stay on for {} hours, and usually for {usual}",
            longest.hours
        );
        findings
            .invalid(&PATTERN, field(longest.end.entry, Power::Hibernating), message)
            .hint("a time after midnight belongs to the next weekday");
    }
}

/// The ticks that ask for another state than the tick before.
fn changes_of_state(ticks: &[Tick]) -> Vec<&Tick> {
    let pairs = ticks.iter().zip(ticks.iter().skip(1));
    pairs.filter(|(before, tick)| before.power != tick.power).map(|(_, tick)| tick).collect()
}

/// The shortest comes first.
fn awake_spans<'a>(changes: &[&'a Tick]) -> Vec<AwakeSpan<'a>> {
    let pairs = changes.iter().zip(changes.iter().skip(1)).filter(|(start, _)| start.wakes());
    let mut spans = Vec::from_iter(pairs.map(|(start, end)| AwakeSpan {
        hours: end.time.duration_since(start.time).as_hours(),
        start,
        end,
    }));
    spans.sort_unstable();
    spans
}

/// The first entry whose `resume` fires regularly, and always finds the machines running.
///
/// A `hibernate` that always finds them asleep is fine: it catches machines that someone has woken.
fn entry_that_never_wakes(ticks: &[Tick], changes: &[&Tick]) -> Option<usize> {
    let entries = BTreeSet::from_iter(ticks.iter().map(|tick| tick.entry));
    entries.into_iter().find(|&entry| {
        let is_its_resume = |tick: &Tick| tick.wakes() && tick.entry == entry;
        let fires_regularly = ticks.iter().filter(|tick| is_its_resume(tick)).count() > 3;
        fires_regularly && !changes.iter().any(|tick| is_its_resume(tick))
    })
}
