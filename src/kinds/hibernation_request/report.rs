//! Reads the state machine's memory from a request's status, and writes its outcome back.

use jiff::Timestamp;

use super::HibernationRequestSpec;
use super::spec::{DEFAULT_DRAIN_TIMEOUT, DEFAULT_RESUME_TIMEOUT};
use super::status::{Machines, OutstandingMachine, Status, Transition};
use super::timeline::PowerChange;
use crate::hibernation::Power;
use crate::hibernation::machine::{Machine, State};
use crate::hibernation::phase::Phase;
use crate::hibernation::transition::{Intent, PassResult, PowerStatus, Progress};
use crate::policy::redact;
use crate::syntax::duration;

const MOST_OUTSTANDING: usize = 20;

/// How long the machines have slept.
#[derive(Clone, Copy)]
pub(crate) struct Sleep {
    /// The seconds of the sleeps that have ended.
    before: i64,
    /// When the present sleep began, if they are asleep.
    since: Option<Timestamp>,
}

impl Sleep {
    pub(crate) fn seconds(self, now: Timestamp) -> i64 {
        let present = self.since.map_or(0, |since| now.duration_since(since).as_secs().max(0));
        self.before.saturating_add(present)
    }
}

impl HibernationRequestSpec {
    pub(crate) fn drain_timeout(&self) -> std::time::Duration {
        duration::parse(self.drain_timeout.as_deref().unwrap_or(DEFAULT_DRAIN_TIMEOUT))
            .unwrap_or_default()
    }

    pub(crate) fn intent(&self, wanted: Option<Power>) -> Intent {
        let timeout = self.resume_timeout.as_deref().unwrap_or(DEFAULT_RESUME_TIMEOUT);
        Intent {
            wanted,
            suspended: self.suspend,
            resume_timeout: duration::parse(timeout).unwrap_or_default(),
            awaits_operators: true,
            stays_settled: false,
        }
    }
}

impl Status {
    pub(super) fn sleep(&self) -> Sleep {
        let since = self
            .state_since
            .as_ref()
            .filter(|_| Phase::parse(&self.power_state) == Phase::Hibernating);
        Sleep { before: self.seconds_slept_before, since: since.and_then(|it| it.parse().ok()) }
    }

    pub(crate) fn progress(&self, now: Timestamp) -> Progress {
        let time = |text: &Option<String>| text.as_deref()?.parse().ok();
        Progress {
            phase: Phase::parse(&self.power_state),
            phase_since: time(&self.state_since).unwrap_or(now),
            wanted: Power::parse(&self.desired_power_state),
            began: time(&self.desired_since).unwrap_or(now),
        }
    }

    /// The status after a pass. The fields that the pass has already set in this one are kept.
    pub(crate) fn after(
        &self,
        outcome: &PassResult,
        machines: Option<&[Machine]>,
        next: Option<PowerChange>,
        generation: i64,
        now: Timestamp,
    ) -> Self {
        let PassResult { power: PowerStatus { phase, reason, message }, progress, .. } = outcome;
        let conditions = phase.conditions(*reason, message);
        let transition = |PowerChange { time, power }| Transition {
            time: format!("{time:.0}"),
            power_state: power.as_str().to_owned(),
        };
        let slept = self.sleep().seconds(now);
        Self {
            shutdown: self.shutdown.clone(),
            hours_slept: slept / 3600,
            seconds_slept_before: if *phase == Phase::Hibernating {
                self.seconds_slept_before
            } else {
                slept
            },
            power_state: phase.name(),
            state_since: Some(format!("{:.0}", progress.phase_since)),
            desired_power_state: progress.wanted.map_or("", Power::as_str).to_owned(),
            desired_since: Some(format!("{:.0}", progress.began)),
            reason: reason.name(),
            message: redact(message),
            machines: machines.map(|machines| count(machines, progress.wanted)),
            next_transition: next.map(transition),
            schedule_baseline: self.schedule_baseline.clone(),
            held_clusters: self.held_clusters.clone(),
            conditions: conditions.map(|c| c.stamped(&self.conditions, generation, now)).into(),
            observed_generation: generation,
        }
    }
}

fn count(machines: &[Machine], wanted: Option<Power>) -> Machines {
    let number = |is_counted: fn(State) -> bool| {
        let counted = machines.iter().filter(|machine| is_counted(machine.state));
        counted.count().try_into().unwrap_or(i32::MAX)
    };
    let describe = |machine: &Machine| {
        let obstacle = machine.unstoppable.as_ref().filter(|_| wanted == Some(Power::Hibernating));
        OutstandingMachine {
            name: machine.name.clone(),
            state: machine.provider_state.clone(),
            message: obstacle
                .or(machine.trouble.as_ref())
                .map(|text| redact(text))
                .unwrap_or_default(),
        }
    };
    let is_outstanding = |machine: &&Machine| wanted.is_some_and(|w| !machine.state.satisfies(w));
    let mut outstanding: Vec<_> = machines.iter().filter(is_outstanding).map(describe).collect();
    // The machines that have a message come first, so that they stay when the list is cut short.
    outstanding.sort_by_key(|machine| machine.message.is_empty());
    outstanding.truncate(MOST_OUTSTANDING);
    outstanding.sort_by(|a, b| a.name.cmp(&b.name));
    Machines {
        total: number(|_| true),
        running: number(|state| state == State::Running),
        stopped: number(|state| state.satisfies(Power::Hibernating)),
        outstanding,
    }
}
