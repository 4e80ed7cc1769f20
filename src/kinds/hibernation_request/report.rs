//! Between a request's status and the state machine.

use jiff::Timestamp;

use super::HibernationRequestSpec;
use super::spec::DEFAULT_RESUME_TIMEOUT;
use super::status::{Machines, OutstandingMachine, Status, Transition};
use crate::hibernation::Power;
use crate::hibernation::machine::{Machine, State};
use crate::hibernation::phase::Phase;
use crate::hibernation::transition::{Intent, PassResult, PowerStatus, Progress};
use crate::policy::redact;
use crate::syntax::duration;

const MOST_OUTSTANDING: usize = 20;

impl HibernationRequestSpec {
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
    pub(crate) fn progress(&self, now: Timestamp) -> Progress {
        let time = |text: &Option<String>| text.as_deref()?.parse().ok();
        Progress {
            phase: Phase::parse(&self.power_state),
            phase_since: time(&self.state_since).unwrap_or(now),
            wanted: Power::parse(&self.desired_power_state),
            began: time(&self.desired_since).unwrap_or(now),
        }
    }

    /// The status that follows this one. The schedules' baseline and the held Clusters are kept.
    pub(crate) fn after(
        &self,
        outcome: &PassResult,
        machines: Option<&[Machine]>,
        next: Option<(Timestamp, Power)>,
        generation: i64,
        now: Timestamp,
    ) -> Self {
        let PassResult { power: PowerStatus { phase, reason, message }, progress, .. } = outcome;
        let conditions = phase.conditions(*reason, message);
        let transition = |(time, power): (Timestamp, Power)| Transition {
            time: format!("{time:.0}"),
            power_state: power.as_str().to_owned(),
        };
        Self {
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
    // Those with something to say must survive the cut.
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
