//! The state machine of hibernation: from what is wanted, what is seen and the time, to a phase,
//! an order and the time of the next look.
//!
//! Orders follow from what is seen alone. What is remembered only dates things and picks among
//! phases that mean the same, so no reversal, failure or restart can leave it stuck.

#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;

use super::Power;
use super::cluster_hold::ClusterHold;
use super::machine::{Fault, Health, Machine, Refusal, State};
use super::phase::Phase;
use crate::apis::event::Event;
use crate::hibernation::reason::Reason;
use crate::syntax::duration;
use crate::syntax::text::first_few;

/// How often a settled state is checked for drift.
pub(crate) const DRIFT_CHECK: Duration = Duration::from_secs(300);
const SOONEST_CHECK: Duration = Duration::from_secs(1);
const LATEST_CHECK_IN_TRANSIT: Duration = Duration::from_secs(30);
/// Until they have run for this long, OpenShift's operators show their status from before the sleep.
const OPERATORS_SETTLE: Duration = Duration::from_secs(120);
const MOST_NAMES: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Intent {
    /// `None` asks for nothing.
    pub wanted: Option<Power>,
    pub suspended: bool,
    pub resume_timeout: Duration,
    pub awaits_operators: bool,
    /// Whether a settled state stands while it cannot be checked, as with Hive.
    pub stays_settled: bool,
}

pub(crate) struct Observed {
    pub machines: Result<Vec<Machine>, Fault>,
    /// Looked at only if there is a kubeconfig and the machines are up.
    pub cluster: Option<Result<Health, Fault>>,
}

/// All that one pass hands on to the next, through the status.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Progress {
    pub phase: Phase,
    pub phase_since: Timestamp,
    pub wanted: Option<Power>,
    /// When work towards `wanted` began.
    pub began: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PowerStatus {
    pub phase: Phase,
    pub reason: Reason,
    pub message: String,
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub power: PowerStatus,
    /// To be stopped or started, as is wanted.
    pub to_order: Vec<Machine>,
}

impl Intent {
    /// What the machines are to be driven to, if they may be touched.
    pub(crate) fn goal(&self) -> Option<Power> {
        self.wanted.filter(|_| !self.suspended)
    }

    /// Whether `phase` is the goal, and only evidence against it may end it.
    pub(crate) fn rests_in(&self, phase: Phase) -> bool {
        self.stays_settled && self.goal().map(Phase::settled_in) == Some(phase)
    }
}

/// The state that all of the machines are in, if they agree.
pub(crate) fn common_state(machines: &[Machine]) -> Option<Power> {
    // Those that their owners keep off are no sign of either state.
    let is_common = |power| {
        machines.iter().all(|machine| machine.state.satisfies(power))
            && machines.iter().any(|machine| machine.state != State::KeptOff)
    };
    [Power::Running, Power::Hibernating].into_iter().find(|&power| is_common(power))
}

pub(crate) fn plan(intent: &Intent, observed: &Observed, last: &Progress, now: Timestamp) -> Plan {
    let idle = |power| Plan { power, to_order: Vec::new() };
    let machines = match &observed.machines {
        Ok(machines) if machines.is_empty() => {
            return idle(PowerStatus::new(
                Phase::Unknown,
                Reason::NoMachines,
                "the target has no machines",
            ));
        }
        Ok(machines) => machines,
        Err(fault) => {
            // A provider's hiccup is no news about the machines.
            let stands = matches!(fault, Fault::Unavailable(_))
                && intent.goal().is_none_or(|goal| last.phase.heading() == Some(goal))
                || intent.rests_in(last.phase);
            return idle(PowerStatus::of_fault(
                if stands { last.phase } else { Phase::Unknown },
                fault,
            ));
        }
    };
    let Some(goal) = intent.goal() else { return idle(untouched(intent, machines)) };
    let outstanding: Vec<_> = machines.iter().filter(|m| !m.state.satisfies(goal)).collect();
    if goal == Power::Running && machines.iter().all(|machine| machine.state == State::KeptOff) {
        let message = "every machine has been turned off by its owner, and is left so";
        return idle(PowerStatus::new(Phase::Unknown, Reason::KeptOff, message));
    }
    if outstanding.is_empty() {
        return idle(match &observed.cluster {
            Some(cluster) if goal == Power::Running => coming_up(intent, cluster, last, now),
            _ => PowerStatus::settled(goal),
        });
    }
    if goal == Power::Hibernating {
        let why = |m: &&Machine| Some(format!("{} ({})", m.name, m.unstoppable.as_ref()?));
        let obstacles: Vec<_> = outstanding.iter().filter_map(why).collect();
        if !obstacles.is_empty() {
            let message = format!("stopping nothing, because of {}", listed(&obstacles));
            return idle(PowerStatus::new(Phase::FailedToStop, Reason::CannotStop, message));
        }
    }
    let is_underway = last.phase.heading() == Some(goal) && !last.phase.is_settled();
    let phase = match (goal, is_underway) {
        (Power::Hibernating, false) => Phase::Stopping,
        (Power::Hibernating, true) => Phase::WaitingForMachinesToStop,
        (Power::Running, false) => Phase::StartingMachines,
        (Power::Running, true) => Phase::WaitingForMachines,
    };
    let named = |machine: &&Machine| match &machine.trouble {
        Some(trouble) => format!("{} ({trouble})", machine.name),
        None => machine.name.clone(),
    };
    let message = format!("waiting for {}", listed(&Vec::from_iter(outstanding.iter().map(named))));
    Plan {
        power: PowerStatus::new(phase, Reason::MachinesOutstanding, message),
        to_order: outstanding.into_iter().filter(|m| m.state.takes_order(goal)).cloned().collect(),
    }
}

fn untouched(intent: &Intent, machines: &[Machine]) -> PowerStatus {
    let phase = common_state(machines).map_or(Phase::Unknown, Phase::settled_in);
    if intent.suspended {
        return PowerStatus::new(phase, Reason::Suspended, "the machines are only observed");
    }
    PowerStatus::new(
        phase,
        Reason::AwaitingSchedule,
        "the machines stay as they are until the first tick",
    )
}

/// The machines are up. Is the cluster?
fn coming_up(
    intent: &Intent,
    cluster: &Result<Health, Fault>,
    last: &Progress,
    now: Timestamp,
) -> PowerStatus {
    let waiting =
        |reason, message: String| PowerStatus::new(Phase::WaitingForNodes, reason, message);
    let phase = if intent.rests_in(last.phase) { last.phase } else { Phase::WaitingForNodes };
    let unchecked = |reason, message: String| PowerStatus::new(phase, reason, message);
    let health = match cluster {
        Ok(health) => health,
        Err(Fault::Credentials(why) | Fault::Forbidden(why)) => {
            return unchecked(
                Reason::InvalidKubeconfig,
                format!("the kubeconfig is of no use: {why}"),
            );
        }
        Err(why) => {
            let message = format!("the machines run, but the cluster's API server fails: {why}");
            return unchecked(Reason::APIUnreachable, message);
        }
    };
    if !health.unready_nodes.is_empty() {
        let message = format!("waiting for nodes {}", listed(&health.unready_nodes));
        return waiting(Reason::NodesNotReady, message);
    }
    if health.ready_nodes == 0 {
        return waiting(Reason::NodesNotReady, "the cluster has no nodes".to_owned());
    }
    let Some(unready) = health.unready_operators.as_ref().filter(|_| intent.awaits_operators)
    else {
        return PowerStatus::settled(Power::Running);
    };
    let are_credible = match last.phase {
        Phase::PausingForClusterOperatorsToSettle => {
            elapsed(last.phase_since, now) >= OPERATORS_SETTLE
        }
        Phase::WaitingForClusterOperators | Phase::Running | Phase::Unknown => true,
        _ => false,
    };
    if !are_credible {
        let message = "giving the cluster operators time to report";
        PowerStatus::new(
            Phase::PausingForClusterOperatorsToSettle,
            Reason::OperatorsNotReady,
            message,
        )
    } else if unready.is_empty() {
        PowerStatus::settled(Power::Running)
    } else {
        let message = format!("waiting for cluster operators {}", listed(unready));
        PowerStatus::new(Phase::WaitingForClusterOperators, Reason::OperatorsNotReady, message)
    }
}

impl PowerStatus {
    pub(crate) fn new(phase: Phase, reason: Reason, message: impl Into<String>) -> Self {
        Self { phase, reason, message: message.into() }
    }

    pub(crate) fn settled(power: Power) -> Self {
        let message = match power {
            Power::Hibernating => "the machines are stopped",
            Power::Running => "the machines are running",
        };
        Self::new(Phase::settled_in(power), Reason::Settled, message)
    }

    pub(crate) fn of_fault(phase: Phase, fault: &Fault) -> Self {
        let reason = match fault {
            Fault::Credentials(_) => Reason::InvalidCredentials,
            Fault::Forbidden(_) => Reason::PermissionDenied,
            Fault::Unavailable(_) => Reason::ProviderUnavailable,
            Fault::Refused(_) => Reason::ProviderError,
        };
        Self::new(phase, reason, fault.to_string())
    }

    /// Where things stand once some of the orders towards `goal` have been refused.
    pub(crate) fn of_refusals(goal: Power, refusals: &[Refusal]) -> Option<Self> {
        let fault = &refusals.first()?.fault;
        let (phase, verb) = match goal {
            Power::Hibernating => (Phase::FailedToStop, "stop"),
            Power::Running => (Phase::FailedToStartMachines, "start"),
        };
        let reason = match fault {
            Fault::Refused(_) => Reason::OrderRefused,
            fault => Self::of_fault(phase, fault).reason,
        };
        let names: Vec<_> = refusals.iter().map(|refusal| refusal.machine.clone()).collect();
        Some(Self::new(phase, reason, format!("cannot {verb} {}: {fault}", listed(&names))))
    }
}

/// How a pass has ended.
#[derive(Debug)]
pub(crate) struct PassResult {
    pub power: PowerStatus,
    pub progress: Progress,
    pub next_check: Duration,
    /// The transition that has just been completed, and how long it took.
    pub completed: Option<(Power, Duration)>,
    /// Whether the pass has begun to hold Cluster API back, or has given it its Clusters back.
    pub cluster_hold: Option<ClusterHold>,
}

impl Progress {
    /// When work towards `wanted` began, or begins. Nothing that a cluster said earlier counts.
    pub(crate) fn began_towards(&self, wanted: Option<Power>, now: Timestamp) -> Timestamp {
        if self.wanted == wanted { self.began } else { now }
    }

    pub(crate) fn advance(
        &self,
        intent: &Intent,
        mut power: PowerStatus,
        now: Timestamp,
    ) -> PassResult {
        let (goal, phase) = (intent.goal(), power.phase);
        let is_underway =
            |phase: Phase| goal.is_some() && !phase.is_settled() && phase.heading() == goal;
        // The time in which machines could not be seen, or were only watched, was no work on them.
        let gives_orders = !phase.awaits_cluster();
        let was_idle = self.phase.is_settled() || self.phase == Phase::Unknown && gives_orders;
        let is_setting_out = is_underway(phase) && was_idle;
        let began = if is_setting_out { now } else { self.began_towards(intent.wanted, now) };
        let phase_since = if phase == self.phase { self.phase_since } else { now };
        let taken = elapsed(began, now);

        let is_resuming = goal == Some(Power::Running) && is_underway(phase);
        if is_resuming && taken >= intent.resume_timeout {
            let timeout = duration::format(intent.resume_timeout);
            power.message = format!("not resumed within {timeout}: {}", power.message);
            power.reason = Reason::ResumeTimedOut;
        }
        // Quick transitions are noticed at once, and slow ones cost few calls.
        let backoff = |longest| (elapsed(phase_since, now) / 4).clamp(SOONEST_CHECK, longest);
        let next_check = match power.reason {
            _ if is_underway(phase) => backoff(LATEST_CHECK_IN_TRANSIT),
            Reason::ProviderUnavailable => backoff(LATEST_CHECK_IN_TRANSIT),
            Reason::NoMachines => DRIFT_CHECK,
            _ if !power.reason.is_expected() => backoff(DRIFT_CHECK),
            // Kubelets go on asking for serving certificates after their nodes are ready.
            _ if goal == Some(Power::Running) && taken < intent.resume_timeout => {
                LATEST_CHECK_IN_TRANSIT
            }
            _ => DRIFT_CHECK,
        };
        let has_arrived = is_underway(self.phase) && goal.map(Phase::settled_in) == Some(phase);
        PassResult {
            power,
            progress: Self { phase, phase_since, wanted: intent.wanted, began },
            next_check,
            completed: goal.filter(|_| has_arrived).map(|goal| (goal, taken)),
            cluster_hold: None,
        }
    }
}

impl PassResult {
    /// What to tell of this pass, after one that ended in `last` with the message `said`.
    pub(crate) fn event(&self, last: Phase, said: &str) -> Option<Event> {
        let PowerStatus { phase, reason, message } = &self.power;
        let is_warning = !reason.is_expected();
        let is_news = *phase != last || is_warning && message != said;
        let reason = if is_warning { reason.name() } else { phase.name() };
        is_news.then(|| Event { reason, note: message.clone(), is_warning })
    }
}

pub(crate) fn elapsed(since: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(since).try_into().unwrap_or_default()
}

pub(crate) fn listed(names: &[String]) -> String {
    first_few(names, MOST_NAMES)
}
