//! The wanted state, as a function of the request and the time. No tick can be missed, because
//! none is ever waited for.

#[cfg(test)]
mod tests;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;

use super::spec::{HibernationRequestSpec, Override, Schedule};
use super::status::ScheduleBaseline;
use crate::hibernation::Power;
use crate::policy::{Json, short_digest};
use crate::syntax::cron::{self, Cron};

/// Bounds the search among schedules whose ticks keep cancelling each other.
const MOST_IDLE_TICKS: usize = 64;
/// Entries under one schedule's `except`.
pub(super) const MOST_DAYS_OFF: usize = 100;

/// What asks for a state. Its JSON goes into a digest that is stored on ClusterDeployments, so the
/// names of the variants and their fields must not change.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) enum WishSource {
    Override {
        until: Option<Timestamp>,
    },
    Tick(Timestamp),
    /// `powerState`, or the state in which new schedules found the machines.
    #[serde(rename = "Standing")]
    Spec,
}

/// A wanted state, and what asks for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wish {
    pub power: Power,
    pub source: WishSource,
}

/// A coming change of the wanted state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PowerChange {
    pub time: Timestamp,
    pub power: Power,
}

pub(crate) struct Timeline {
    power_override: Option<TimedOverride>,
    /// From `spec.powerState`.
    fixed: Option<Power>,
    triggers: Vec<Trigger>,
    /// Ticks up to this time do not count.
    start: Timestamp,
    /// What is wanted from `start` until the first tick.
    before_first_tick: Option<Power>,
}

#[derive(Clone, Copy)]
struct TimedOverride {
    power: Power,
    until: Option<Timestamp>,
}

impl TimedOverride {
    fn read(given: &Override) -> Option<Self> {
        let until = given.until.as_deref().map(str::parse).transpose().ok()?;
        Some(Self { power: Power::parse(&given.power_state)?, until })
    }
}

/// The `hibernate` or the `resume` of one schedule.
struct Trigger {
    power: Power,
    cron: Cron,
    zone: TimeZone,
}

impl Trigger {
    fn of(schedule: &Schedule) -> impl Iterator<Item = Self> {
        let trigger =
            |power, cron| Some(Self { power, cron, zone: cron::zone(&schedule.time_zone)? });
        let days_off = schedule.except.iter().take(MOST_DAYS_OFF).filter_map(|it| cron::days(it));
        let hibernate = schedule.hibernate.parse::<Cron>().ok();
        let resume = schedule.resume.parse::<Cron>().ok().map(|it| it.except(days_off.collect()));
        let hibernate = hibernate.and_then(|cron| trigger(Power::Hibernating, cron));
        hibernate.into_iter().chain(resume.and_then(|cron| trigger(Power::Running, cron)))
    }
}

impl Timeline {
    /// Leaves out whatever the rules deny. Without a `baseline`, every past tick counts.
    pub(crate) fn new(spec: &HibernationRequestSpec, baseline: Option<&ScheduleBaseline>) -> Self {
        let start = baseline.and_then(|baseline| baseline.time.parse().ok());
        let baseline = baseline.filter(|_| start.is_some());
        Self {
            power_override: spec.power_override.as_ref().and_then(TimedOverride::read),
            fixed: Power::parse(&spec.power_state),
            triggers: spec.schedules.iter().flat_map(Trigger::of).collect(),
            start: start.unwrap_or(Timestamp::MIN),
            before_first_tick: baseline.and_then(|baseline| Power::parse(&baseline.power_state)),
        }
    }

    /// For a reader who cannot see the machines, and has only what the status of `request` says.
    pub(crate) fn as_stored(
        request: &impl Json,
        spec: &HibernationRequestSpec,
        now: Timestamp,
    ) -> Self {
        let stored = ScheduleBaseline::deserialize(request.at("status.scheduleBaseline")).ok();
        Self::new(spec, baseline(request, spec, stored.as_ref(), None, now).as_ref())
    }

    /// `None` before the first tick of schedules that found the machines partly on and partly off.
    pub(crate) fn wanted(&self, at: Timestamp) -> Option<Power> {
        self.wish(at).map(|wish| wish.power)
    }

    /// An override wins over `powerState`, and that wins over the schedules.
    pub(crate) fn wish(&self, at: Timestamp) -> Option<Wish> {
        if let Some(TimedOverride { power, until }) = self.power_override
            && until.is_none_or(|until| at < until)
        {
            return Some(Wish { power, source: WishSource::Override { until } });
        }
        let standing = |power| Wish { power, source: WishSource::Spec };
        let scheduled = || self.latest_tick(at).or(self.before_first_tick.map(standing));
        self.fixed.map(standing).or_else(scheduled)
    }

    fn latest_tick(&self, at: Timestamp) -> Option<Wish> {
        let ticks = self.triggers.iter().filter_map(|Trigger { power, cron, zone }| {
            Some((cron.previous(at, zone).filter(|tick| *tick > self.start)?, *power))
        });
        // `Running` sorts after `Hibernating`, so it wins a tie.
        ticks.max().map(|(tick, power)| Wish { power, source: WishSource::Tick(tick) })
    }

    /// The first tick later than `after` that counts, and is not for the state `except`.
    pub(crate) fn next_tick(&self, after: Timestamp, except: Option<Power>) -> Option<Timestamp> {
        let after = after.max(self.start);
        let triggers = self.triggers.iter().filter(|trigger| Some(trigger.power) != except);
        triggers.filter_map(|trigger| trigger.cron.next(after, &trigger.zone)).min()
    }

    /// The first change of the wanted state later than `after`.
    pub(crate) fn next_change(&self, after: Timestamp) -> Option<PowerChange> {
        let present = self.wanted(after);
        let first = match self.power_override {
            Some(TimedOverride { until: None, .. }) => None,
            Some(TimedOverride { until: Some(until), .. }) if until > after => Some(until),
            _ => self.next_tick(after, present),
        };
        std::iter::successors(first, |&tick| self.next_tick(tick, present))
            .take(MOST_IDLE_TICKS)
            .find_map(|time| {
                let power = self.wanted(time).filter(|&power| Some(power) != present)?;
                Some(PowerChange { time, power })
            })
    }
}

/// A time as people read it, such as `Mon 2027-01-04 08:00 CET`.
pub(crate) fn wall_clock(time: Timestamp, zone: &TimeZone) -> String {
    let time = time.to_zoned_datetime(zone.clone());
    let layout = if time.second() == 0 { "%a %F %R %Z" } else { "%a %F %T %Z" };
    time.strftime(layout).to_string()
}

/// Where the schedules of `request` start from, given the baseline `stored` in its status and the
/// state in which the machines are `found`.
pub(crate) fn baseline(
    request: &impl Json,
    spec: &HibernationRequestSpec,
    stored: Option<&ScheduleBaseline>,
    found: Option<Power>,
    now: Timestamp,
) -> Option<ScheduleBaseline> {
    if spec.schedules.is_empty() {
        return None;
    }
    let digest = digest_of(&spec.schedules);
    let mut baseline = match stored.filter(|stored| stored.digest == digest) {
        Some(stored) => stored.clone(),
        None => ScheduleBaseline {
            time: time_of_last_edit(request, now),
            power_state: state_behind_override(spec, now).map_or("", Power::as_str).to_owned(),
            digest,
        },
    };
    if let Some(found) = found.filter(|_| baseline.power_state.is_empty()) {
        baseline.power_state = found.as_str().to_owned();
    }
    Some(baseline)
}

/// It is stored in the status, so its form must not change.
fn digest_of(schedules: &[Schedule]) -> String {
    let lines = schedules
        .iter()
        .map(|s| format!("{}|{}|{}{}\n", s.hibernate, s.resume, s.time_zone, s.except.concat()));
    short_digest(lines.collect::<String>().as_bytes())
}

/// Kubernetes records no time for an edit, so any edit is taken to have happened `now`.
fn time_of_last_edit(request: &impl Json, now: Timestamp) -> String {
    match request.at("metadata.generation").as_i64() {
        Some(1) => request.text("metadata.creationTimestamp").to_owned(),
        _ => format!("{now:.0}"),
    }
}

/// What the schedules alone want, if an override is in force. The state of the machines then
/// shows only what the override wants, and must not outlast it.
fn state_behind_override(spec: &HibernationRequestSpec, now: Timestamp) -> Option<Power> {
    let timeline = Timeline::new(spec, None);
    let is_overridden = matches!(timeline.wish(now)?.source, WishSource::Override { .. });
    Timeline { power_override: None, ..timeline }.wanted(now).filter(|_| is_overridden)
}
