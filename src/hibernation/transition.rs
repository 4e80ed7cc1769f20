//! The state machine of hibernation. From what is wanted, what is seen and the time, it works out a
//! phase, the orders to give and when to look again.
//!
//! Orders depend only on what is seen. What the status remembers is used only for times, and to
//! choose between phases that lead to the same orders. So no reversal, failure or restart can leave
//! the state machine stuck.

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
    /// It is `None` if no state is asked for yet.
    pub wanted: Option<Power>,
    pub suspended: bool,
    pub resume_timeout: Duration,
    pub awaits_operators: bool,
    /// Whether a settled state is still reported while it cannot be checked, as Hive does.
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
pub(crate) struct PowerPlan {
    pub power: PowerStatus,
    /// The machines that are to be stopped or started now.
    pub to_order: Vec<Machine>,
}

impl Intent {
    /// What the machines are to be driven to, if they may be touched.
    pub(crate) fn goal(&self) -> Option<Power> {
        self.wanted.filter(|_| !self.suspended)
    }

    /// Whether `phase` is the goal, and is to be reported until something shows that it has ended.
    pub(crate) fn rests_in(&self, phase: Phase) -> bool {
        self.stays_settled && self.goal().map(Phase::settled_in) == Some(phase)
    }
}

/// The state that all of the machines are in, if they agree.
pub(crate) fn common_state(machines: &[Machine]) -> Option<Power> {
    // A machine that its owner keeps off says nothing about the state of the others.
    let is_common = |power| {
        machines.iter().all(|machine| machine.state.satisfies(power))
            && machines.iter().any(|machine| machine.state != State::KeptOff)
    };
    [Power::Running, Power::Hibernating].into_iter().find(|&power| is_common(power))
}

pub(crate) fn plan(
    intent: &Intent,
    observed: &Observed,
    last: &Progress,
    now: Timestamp,
) -> PowerPlan {
    let without_orders = |power| PowerPlan { power, to_order: Vec::new() };
    let machines = match &observed.machines {
        Ok(machines) => machines,
        Err(fault) => return without_orders(unlisted(intent, fault, last)),
    };
    if machines.is_empty() {
        let message = "the target has no machines";
        return without_orders(PowerStatus::new(Phase::Unknown, Reason::NoMachines, message));
    }
    let Some(goal) = intent.goal() else { return without_orders(untouched(intent, machines)) };
    if goal == Power::Running && machines.iter().all(|machine| machine.state == State::KeptOff) {
        let message = "every machine has been turned off by its owner, and is left so";
        return without_orders(PowerStatus::new(Phase::Unknown, Reason::KeptOff, message));
    }
    let outstanding: Vec<_> = machines.iter().filter(|m| !m.state.satisfies(goal)).collect();
    if outstanding.is_empty() {
        return without_orders(match &observed.cluster {
            Some(cluster) if goal == Power::Running => coming_up(intent, cluster, last, now),
            _ => PowerStatus::settled(goal),
        });
    }
    if goal == Power::Hibernating
        && let Some(refusal) = refusal_to_stop(&outstanding)
    {
        return without_orders(refusal);
    }
    PowerPlan {
        power: waiting_for(&outstanding, goal, last),
        to_order: outstanding.into_iter().filter(|m| m.state.takes_order(goal)).cloned().collect(),
    }
}

/// The status when the machines could not be listed.
fn unlisted(intent: &Intent, fault: &Fault, last: &Progress) -> PowerStatus {
    // A passing failure of the provider says nothing about the machines, so the last phase stays.
    let is_passing = matches!(fault, Fault::Unavailable(_));
    let has_same_goal = intent.goal().is_none_or(|goal| last.phase.heading() == Some(goal));
    let keeps_phase = (is_passing && has_same_goal) || intent.rests_in(last.phase);
    PowerStatus::of_fault(if keeps_phase { last.phase } else { Phase::Unknown }, fault)
}

/// If one machine may not be stopped, none is.
fn refusal_to_stop(outstanding: &[&Machine]) -> Option<PowerStatus> {
    let why = |m: &&Machine| Some(format!("{} ({})", m.name, m.unstoppable.as_ref()?));
    let obstacles: Vec<_> = outstanding.iter().filter_map(why).collect();
    (!obstacles.is_empty()).then(|| {
        let message = format!("stopping nothing, because of {}", listed(&obstacles));
        PowerStatus::new(Phase::FailedToStop, Reason::CannotStop, message)
    })
}

fn waiting_for(outstanding: &[&Machine], goal: Power, last: &Progress) -> PowerStatus {
    let is_underway = last.phase.heading() == Some(goal) && !last.phase.is_settled();
    let phase = match goal {
        Power::Hibernating if is_underway => Phase::WaitingForMachinesToStop,
        Power::Hibernating => Phase::Stopping,
        Power::Running if is_underway => Phase::WaitingForMachines,
        Power::Running => Phase::StartingMachines,
    };
    let named = |machine: &&Machine| match &machine.trouble {
        Some(trouble) => format!("{} ({trouble})", machine.name),
        None => machine.name.clone(),
    };
    let message = format!("waiting for {}", listed(&Vec::from_iter(outstanding.iter().map(named))));
    PowerStatus::new(phase, Reason::MachinesOutstanding, message)
}

/// The status when there is no goal, so that the machines are only observed.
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

/// The status when all machines are up, which depends on the cluster that runs on them.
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
    match &health.unready_operators {
        Some(unready) if intent.awaits_operators => awaiting_operators(unready, last, now),
        _ => PowerStatus::settled(Power::Running),
    }
}

/// The status when all nodes of an OpenShift cluster are ready.
fn awaiting_operators(unready: &[String], last: &Progress, now: Timestamp) -> PowerStatus {
    let are_reports_fresh = match last.phase {
        Phase::PausingForClusterOperatorsToSettle => {
            elapsed(last.phase_since, now) >= OPERATORS_SETTLE
        }
        Phase::WaitingForClusterOperators | Phase::Running | Phase::Unknown => true,
        _ => false,
    };
    if !are_reports_fresh {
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
    /// When work towards `wanted` began, which is now if something else was wanted before. What the
    /// cluster reported before that time is stale.
    pub(crate) fn began_towards(&self, wanted: Option<Power>, now: Timestamp) -> Timestamp {
        if self.wanted == wanted { self.began } else { now }
    }

    pub(crate) fn advance(
        &self,
        intent: &Intent,
        mut power: PowerStatus,
        now: Timestamp,
    ) -> PassResult {
        let goal = intent.goal();
        let phase = power.phase;
        let is_underway =
            |phase: Phase| goal.is_some() && !phase.is_settled() && phase.heading() == goal;
        // Time in which the machines could not be seen, or were only watched, does not count
        // towards the timeout.
        let gives_orders = !phase.awaits_cluster();
        let was_idle = self.phase.is_settled() || (self.phase == Phase::Unknown && gives_orders);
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
        // The interval grows with the time in this phase. So a quick transition is noticed at once,
        // and a slow one costs few calls.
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
    /// The event for this pass, if it has news. The pass before ended in phase `last`, with the
    /// message `said`.
    pub(crate) fn event(&self, last: Phase, said: &str) -> Option<Event> {
        let PowerStatus { phase, reason, message } = &self.power;
        let is_warning = !reason.is_expected();
        let is_news = *phase != last || (is_warning && message != said);
        let reason = if is_warning { reason.name() } else { phase.name() };
        is_news.then(|| Event { reason, note: message.clone(), is_warning })
    }
}

pub(crate) fn elapsed(since: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(since).try_into().unwrap_or_default()
}

/// The first few names, and how many more there are.
pub(crate) fn listed(names: &[String]) -> String {
    first_few(names, MOST_NAMES)
}
