//! What must happen in a pass before machines get their orders: plan, hold the Cluster, drain.

use std::time::Duration;

use jiff::Timestamp;

use super::workload::{Drain, Planned, Visit};
use crate::hibernation::Power;
use crate::hibernation::cluster_hold::{self, ClusterHold};
use crate::hibernation::machine::{Machine, State};
use crate::hibernation::order::Shutdown;
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::transition::{self, Intent, Observed, PowerStatus, Progress, elapsed};

/// A pass that has a goal, and has listed the machines.
pub(super) struct Round<'a> {
    pub visit: Visit<'a>,
    pub intent: &'a Intent,
    pub goal: Power,
    /// Where the previous pass left off.
    pub last: &'a Progress,
    pub now: Timestamp,
}

/// What a round has decided.
pub(super) struct Orders {
    /// The status to report, unless an order is refused.
    pub power: PowerStatus,
    /// The machines that are to be started or stopped now.
    pub to_order: Vec<Machine>,
    /// The hold on the Cluster that is to be recorded, or its release.
    pub cluster_hold: Option<ClusterHold>,
}

impl Round<'_> {
    /// Does all that comes before the orders. `None` if the object has changed meanwhile.
    pub(super) async fn prepare(&self, shutdown: &mut Shutdown) -> kube::Result<Option<Orders>> {
        let Planned { plan, sees_nodes } = self.plan(shutdown).await;
        let mut orders = Orders { power: plan.power, to_order: plan.to_order, cluster_hold: None };
        // Looking may have taken long, and the user may have thought better of it.
        if !orders.to_order.is_empty() && self.has_changed().await? {
            return Ok(None);
        }
        let drain_timeout = self.due_drain(&orders.to_order, shutdown);
        // This comes before the holds, so that a cluster which cannot sleep still heals and scales.
        if drain_timeout.is_some_and(|timeout| !timeout.is_zero())
            && self.last.phase != Phase::Draining
            && let Some(obstacle) = self.visit.obstacle_to_drain(shutdown).await
        {
            orders.power = obstacle;
        }
        orders.cluster_hold =
            cluster_hold::due(self.intent, orders.power.phase, sees_nodes, self.last, self.now);
        self.hold_or_release(&mut orders).await;
        if let Some(timeout) = drain_timeout.filter(|_| orders.power.phase != Phase::FailedToStop) {
            match self.visit.drain(timeout, self.time_spent_draining(), shutdown).await {
                Drain::Awaits(what) => {
                    let power = PowerStatus::new(Phase::Draining, Reason::PodsRemaining, what);
                    return Ok(Some(Orders { power, to_order: Vec::new(), ..orders }));
                }
                Drain::Impossible(obstacle) => orders.power = obstacle,
                Drain::Over if self.has_changed().await? => return Ok(None),
                Drain::Over => {}
            }
        }
        self.withhold(&mut orders, shutdown).await;
        Ok(Some(orders))
    }

    async fn plan(&self, shutdown: &mut Shutdown) -> Planned {
        let Self { visit, intent, last, now, .. } = self;
        if self.goal == Power::Running {
            return visit.plan_resume(intent, last, shutdown, *now).await;
        }
        let observed = Observed { machines: Ok(visit.machines.to_vec()), cluster: None };
        Planned { plan: transition::plan(intent, &observed, last, *now), sees_nodes: false }
    }

    async fn has_changed(&self) -> kube::Result<bool> {
        self.visit.hibernator.has_changed(self.visit.job).await
    }

    /// The drain's timeout, if the nodes must be drained before `to_order` get their orders.
    fn due_drain(&self, to_order: &[Machine], shutdown: &Shutdown) -> Option<Duration> {
        let job = self.visit.job;
        let is_stopping = self.goal == Power::Hibernating && !to_order.is_empty();
        let is_due =
            is_stopping && job.kubeconfig.is_some() && !self.is_drained(to_order, shutdown);
        job.drain_timeout.filter(|_| is_due)
    }

    /// Whether the machines that are `to_stop` have been drained for this sleep.
    fn is_drained(&self, to_stop: &[Machine], shutdown: &Shutdown) -> bool {
        let last = self.last;
        let is_underway = matches!(last.phase, Phase::Stopping | Phase::WaitingForMachinesToStop);
        // A host whose annotation was removed while it slept must get it back at once, before it
        // boots. It has not run since the drain, so it needs no other.
        let is_still_empty = last.phase == Phase::Hibernating
            && shutdown.cordoned
            && to_stop.iter().all(|machine| machine.state != State::Running);
        last.wanted == Some(Power::Hibernating) && (is_underway || is_still_empty)
    }

    fn time_spent_draining(&self) -> Duration {
        match self.last.phase {
            Phase::Draining => elapsed(self.last.phase_since, self.now),
            _ => Duration::ZERO,
        }
    }

    /// Keeps Cluster API and the provider from replacing machines, or lets Cluster API go on.
    async fn hold_or_release(&self, orders: &mut Orders) {
        let Visit { hibernator, job, actuator, machines } = self.visit;
        if let Err(fault) = hibernator.guard_cluster(job, orders.cluster_hold).await {
            let phase = match self.goal {
                Power::Hibernating => Phase::FailedToStop,
                Power::Running => orders.power.phase,
            };
            orders.power = PowerStatus::new(phase, Reason::ClusterNotGuarded, fault.to_string());
            // A hold that failed may be partly in place, so it is recorded. A failed release is not.
            orders.cluster_hold.take_if(|due| *due == ClusterHold::Release);
            orders.to_order.clear();
        } else if orders.cluster_hold == Some(ClusterHold::Hold)
            && let Err(fault) = actuator.hold(machines).await
        {
            orders.power = PowerStatus::of_fault(Phase::FailedToStop, &fault);
        }
    }

    /// Takes out the orders that must wait: all if the sleep has failed, or else the control plane's.
    async fn withhold(&self, orders: &mut Orders, shutdown: &mut Shutdown) {
        if orders.power.phase == Phase::FailedToStop {
            orders.to_order.clear();
            if shutdown.cordoned {
                // The machines stay on, so they should take pods. If this fails, the next pass
                // tries again.
                _ = self.visit.uncordon(shutdown).await;
            }
        } else if self.goal == Power::Hibernating
            && !orders.to_order.is_empty()
            && shutdown.hold_back_control_plane(&mut orders.to_order, self.visit.machines)
        {
            orders.power.message += "; the control plane stops last";
        }
    }
}
