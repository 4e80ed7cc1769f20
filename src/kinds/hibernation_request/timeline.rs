//! The wanted state, as a function of the request and the time. No tick can be missed, because
//! none is ever waited for.

#[cfg(test)]
mod tests;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;

use super::spec::HibernationRequestSpec;
use super::status::ScheduleBaseline;
use crate::hibernation::Power;
use crate::policy::{Json, short_digest};
use crate::syntax::cron::{self, Cron};

/// Bounds the search among schedules whose ticks keep cancelling each other.
const MOST_IDLE_TICKS: usize = 64;
/// Entries under one schedule's `except`.
pub(super) const MOST_DAYS_OFF: usize = 100;

/// Its JSON goes into a stored digest, so that must not change.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) enum Cause {
    Override {
        until: Option<Timestamp>,
    },
    Tick(Timestamp),
    /// `powerState`, or the state in which new schedules found the machines.
    #[serde(rename = "Standing")]
    Spec,
}

pub(crate) struct Timeline {
    /// With its end, if it has one.
    power_override: Option<(Power, Option<Timestamp>)>,
    fixed: Option<Power>,
    crons: Vec<(Power, Cron, TimeZone)>,
    /// Ticks up to this time do not count; until the first one, this state is wanted.
    baseline: (Timestamp, Option<Power>),
}

impl Timeline {
    /// Leaves out whatever the rules deny. Without a `baseline`, every past tick counts.
    pub(crate) fn new(spec: &HibernationRequestSpec, baseline: Option<&ScheduleBaseline>) -> Self {
        let crons = spec.schedules.iter().flat_map(|schedule| {
            let days_off =
                schedule.except.iter().take(MOST_DAYS_OFF).filter_map(|it| cron::days(it));
            [
                (Power::Hibernating, schedule.hibernate.parse::<Cron>()),
                (
                    Power::Running,
                    schedule.resume.parse().map(|it: Cron| it.except(days_off.collect())),
                ),
            ]
            .map(|(power, cron)| Some((power, cron.ok()?, cron::zone(&schedule.time_zone)?)))
        });
        let power_override = spec.power_override.as_ref().and_then(|given| {
            let until = given.until.as_deref().map(str::parse).transpose().ok()?;
            Some((Power::parse(&given.power_state)?, until))
        });
        let baseline = baseline
            .and_then(|from| Some((from.time.parse().ok()?, Power::parse(&from.power_state))));
        Self {
            power_override,
            fixed: Power::parse(&spec.power_state),
            crons: crons.flatten().collect(),
            baseline: baseline.unwrap_or((Timestamp::MIN, None)),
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
        self.wish(at).map(|(power, _)| power)
    }

    /// The wanted state, and what asks for it.
    pub(crate) fn wish(&self, at: Timestamp) -> Option<(Power, Cause)> {
        let in_force =
            self.power_override.filter(|(_, until)| until.is_none_or(|until| at < until));
        let overriding = in_force.map(|(power, until)| (power, Cause::Override { until }));
        overriding.or(self.fixed.map(|power| (power, Cause::Spec))).or_else(|| {
            let (since, before_any_tick) = self.baseline;
            let ticks = self.crons.iter().filter_map(|(power, cron, zone)| {
                Some((cron.previous(at, zone).filter(|tick| *tick > since)?, *power))
            });
            // Running is the greater, so it wins a tie.
            let latest = ticks.max().map(|(tick, power)| (power, Cause::Tick(tick)));
            latest.or(before_any_tick.map(|power| (power, Cause::Spec)))
        })
    }

    /// The first tick later than `after` that counts, and is not for the state `except`.
    pub(crate) fn next_tick(&self, after: Timestamp, except: Option<Power>) -> Option<Timestamp> {
        let after = after.max(self.baseline.0);
        let crons = self.crons.iter().filter(|(power, ..)| Some(*power) != except);
        crons.filter_map(|(_, cron, zone)| cron.next(after, zone)).min()
    }

    /// The first change of the wanted state later than `after`.
    pub(crate) fn next_change(&self, after: Timestamp) -> Option<(Timestamp, Power)> {
        let present = self.wanted(after);
        let first = match self.power_override {
            Some((_, None)) => None,
            Some((_, Some(until))) if until > after => Some(until),
            _ => self.next_tick(after, present),
        };
        std::iter::successors(first, |&tick| self.next_tick(tick, present))
            .take(MOST_IDLE_TICKS)
            .find_map(|at| Some((at, self.wanted(at).filter(|&power| Some(power) != present)?)))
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
    let schedules = &spec.schedules;
    if schedules.is_empty() {
        return None;
    }
    let lines = schedules
        .iter()
        .map(|s| format!("{}|{}|{}{}\n", s.hibernate, s.resume, s.time_zone, s.except.concat()));
    let digest = short_digest(lines.collect::<String>().as_bytes());
    let mut baseline =
        stored.filter(|stored| stored.digest == digest).cloned().unwrap_or_else(|| {
            // A request that has never been edited has had these schedules from the start.
            let time = match request.at("metadata.generation").as_i64() {
                Some(1) => request.text("metadata.creationTimestamp").to_owned(),
                _ => format!("{now:.0}"),
            };
            // The state of overridden machines is the override's, and must end with it.
            let timeline = Timeline::new(spec, None);
            let is_overridden = matches!(timeline.wish(now), Some((_, Cause::Override { .. })));
            let own = Timeline { power_override: None, ..timeline }.wanted(now);
            let power_state = own.filter(|_| is_overridden).map_or("", Power::as_str).to_owned();
            ScheduleBaseline { time, power_state, digest }
        });
    if let Some(found) = found.filter(|_| baseline.power_state.is_empty()) {
        baseline.power_state = found.as_str().to_owned();
    }
    Some(baseline)
}
