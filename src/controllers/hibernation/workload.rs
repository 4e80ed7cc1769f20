//! What a pass does in the cluster that runs on the machines.

use std::time::Duration;

use jiff::Timestamp;
use tracing::warn;

use super::{Hibernator, Job};
use crate::apis::event::Event;
use crate::cluster::remote;
use crate::hibernation::drain::LAST_GRACE;
use crate::hibernation::machine::{Fault, Health, Machine, State};
use crate::hibernation::order::Shutdown;
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::transition::{
    self, Intent, Observed, PowerPlan, PowerStatus, Progress, elapsed, listed,
};
use crate::kinds::hibernation_request::cloud::aws::Aws;
use crate::policy::Json;
use crate::providers::Actuator;
use crate::providers::workload::drain::Force;
use crate::providers::workload::{Assistance, AwaitedNodes, Workload};

/// What one pass needs in order to reach that cluster.
pub(super) struct Visit<'a> {
    pub hibernator: &'a Hibernator,
    pub job: &'a Job<'a>,
    pub actuator: &'a dyn Actuator,
    pub machines: &'a [Machine],
}

/// How a round of a drain has ended.
pub(super) enum Drain {
    /// The machines may stop.
    Over,
    /// The text says what is waited for.
    Awaits(String),
    /// No machine may stop, and the status says why.
    Impossible(PowerStatus),
}

/// Which machines are due, and whether the cluster's nodes could be seen while that was decided.
pub(super) struct Planned {
    pub plan: PowerPlan,
    pub sees_nodes: bool,
}

/// Which token may be used for an EKS cluster.
#[derive(Clone, Copy, PartialEq)]
enum EksToken {
    /// Only a new one. Before a sleep, it must be certain that the resume can get in too.
    Renewed,
    /// The kubeconfig's own, if the cluster refuses a new one.
    RenewedOrStored,
}

impl Visit<'_> {
    fn request(&self) -> String {
        format!("{}/{}", self.job.object.namespace(), self.job.object.name())
    }

    /// An EKS token lasts 15 minutes, and Cluster API renews none while the Cluster is paused. So
    /// one is made from the target's credentials.
    async fn connect(&self, eks_token: EksToken) -> Result<Workload, Fault> {
        let job = self.job;
        let reference = job
            .kubeconfig
            .ok_or(Fault::Credentials("kubeconfigSecretRef is not set".to_owned()))?;
        let secret = self.hibernator.secret(job, &reference.name).await?;
        let kubeconfig = secret.require(&reference.key)?;
        // If nodegate chose the kubeconfig, another request may keep the rest of the Cluster asleep.
        let awaited =
            if job.is_kubeconfig_optional { AwaitedNodes::OfTarget } else { AwaitedNodes::All };
        let open = |changes: &remote::Changes| Workload::connect(kubeconfig, changes, awaited);
        if !kubeconfig.contains(crate::providers::EKS_TOKEN_PREFIX) {
            return open(&job.server);
        }
        let token = self.actuator.cluster_token().await?;
        let renewed = open(&remote::Changes { token, ..job.server.clone() })?;
        if eks_token == EksToken::Renewed || renewed.is_admitted().await {
            Ok(renewed)
        } else {
            open(&job.server)
        }
    }

    /// Does what a resume has to do inside the cluster, and says which machines are to start now.
    pub(super) async fn plan_resume(
        &self,
        intent: &Intent,
        last: &Progress,
        shutdown: &mut Shutdown,
        now: Timestamp,
    ) -> Planned {
        let machines = self.machines;
        let began = last.began_towards(intent.wanted, now);
        let has_cluster = self.job.kubeconfig.is_some() || shutdown.cordoned;
        let uncordoned = if has_cluster { self.uncordon_if_due(shutdown).await } else { None };
        let api_answers = match &uncordoned {
            Some(Ok(())) => Some(true),
            Some(Err(Fault::Unavailable(_))) => Some(false),
            _ => None,
        };
        let are_up = machines.iter().all(Machine::is_up)
            && machines.iter().any(|it| it.state != State::KeptOff);
        // A node's Ready may date from before the sleep, so it counts only if the node has reported
        // since the resume began. If there was no sleep, any report will do.
        let awake_since = if intent.rests_in(last.phase) { Timestamp::MIN } else { began };
        let mut cluster: Option<Result<Health, Fault>> = match uncordoned {
            _ if !has_cluster || !are_up => None,
            Some(Err(fault)) => Some(Err(fault)),
            _ => Some(self.tend(began, awake_since).await),
        };
        let can_do_without_kubeconfig = self.job.is_kubeconfig_optional && !shutdown.cordoned;
        if can_do_without_kubeconfig && matches!(cluster, Some(Err(Fault::Credentials(_)))) {
            cluster = None;
        }
        let is_healthy = match &cluster {
            None => are_up,
            Some(Ok(health)) => are_up && health.unready_nodes.is_empty(),
            Some(Err(_)) => false,
        };
        let sees_nodes = matches!(cluster, Some(Ok(_)));
        let observed = Observed { machines: Ok(machines.to_vec()), cluster };
        let mut plan = transition::plan(intent, &observed, last, now);
        let waited = elapsed(began, now);
        plan.to_order
            .retain(|it| !it.awaits_health || is_healthy || waited >= intent.resume_timeout);
        if shutdown.hold_back_workers(
            &mut plan.to_order,
            machines,
            api_answers,
            crate::hibernation::order::ResumeTime { waited, timeout: intent.resume_timeout },
        ) {
            plan.power.message += "; the control plane starts first";
        }
        Planned { plan, sees_nodes }
    }

    /// `None` if the nodes are never cordoned, or if no machine runs that could answer.
    async fn uncordon_if_due(&self, shutdown: &mut Shutdown) -> Option<Result<(), Fault>> {
        // One machine is enough, so that another which fails to start keeps no node cordoned.
        let may_answer =
            self.machines.iter().any(|it| matches!(it.state, State::Running | State::Halfway));
        if !may_answer || self.job.drain_timeout.is_none() {
            return None;
        }
        Some(self.uncordon(shutdown).await)
    }

    /// Helps the cluster to come up, and says how far it is.
    async fn tend(&self, began: Timestamp, awake_since: Timestamp) -> Result<Health, Fault> {
        let workload = self.connect(EksToken::RenewedOrStored).await?;
        let health = workload.health(awake_since, self.machines).await?;
        let replace_spot = self.job.target.aws.as_ref().is_some_and(Aws::terminates_spot);
        let Assistance { events, first_fault: fault } =
            workload.assist(began, self.machines, replace_spot).await;
        for event in events {
            self.hibernator.events.publish(self.job.object, event).await;
        }
        if let Some(error) = &fault {
            warn!(%error, "cannot approve certificates or replace spot Machines");
        }
        // Such a fault holds the resume up only while nodes are not ready.
        fault.filter(|_| !health.unready_nodes.is_empty()).map_or(Ok(health), Err)
    }

    pub(super) async fn uncordon(&self, shutdown: &mut Shutdown) -> Result<(), Fault> {
        self.connect(EksToken::RenewedOrStored)
            .await?
            .uncordon(self.machines, &self.request())
            .await?;
        shutdown.cordoned = false;
        Ok(())
    }

    /// Why no drain can begin, if none can. It changes nothing in the cluster.
    pub(super) async fn obstacle_to_drain(&self, shutdown: &Shutdown) -> Option<PowerStatus> {
        let checked = async { self.connect(EksToken::Renewed).await?.check_may_drain().await };
        self.obstacle(&checked.await.err()?, shutdown)
    }

    /// The status of a sleep that `fault` holds up, or `None` if the sleep may go on.
    fn obstacle(&self, fault: &Fault, shutdown: &Shutdown) -> Option<PowerStatus> {
        let (reason, remedy) = match fault {
            Fault::Unavailable(_) if shutdown.excuses_silence(self.machines) => return None,
            Fault::Credentials(_) | Fault::Forbidden(_) => (Reason::InvalidKubeconfig, "mend"),
            Fault::Unavailable(_) | Fault::Refused(_) => (Reason::CannotDrain, "check"),
        };
        let message = format!(
            "stopping nothing, because the nodes cannot be drained: {fault}; {remedy} the \
             kubeconfig, or set spec.drainTimeout to 0s to stop without a drain"
        );
        Some(PowerStatus::new(Phase::FailedToStop, reason, message))
    }

    /// One round of a drain that has lasted for `taken`. No pod holds the machines up for longer
    /// than the timeout and [`LAST_GRACE`].
    pub(super) async fn drain(
        &self,
        timeout: Duration,
        taken: Duration,
        shutdown: &mut Shutdown,
    ) -> Drain {
        let force = if timeout.is_zero() {
            Force::None
        } else if taken < timeout {
            Force::Evict
        } else {
            Force::Delete
        };
        let round = async {
            self.connect(EksToken::Renewed)
                .await?
                .drain(self.machines, &self.request(), force, shutdown)
                .await
        };
        let is_partly_off = self.machines.iter().any(Machine::may_be_off);
        let why = match round.await {
            Ok(awaited) if awaited.is_empty() => return Drain::Over,
            Ok(awaited) if taken < timeout.saturating_add(LAST_GRACE) => {
                return Drain::Awaits(format!("waiting for {}", listed(&awaited)));
            }
            Ok(awaited) => format!("gave up on {}", listed(&awaited)),
            Err(_) if timeout.is_zero() => return Drain::Over,
            Err(Fault::Unavailable(why)) if taken < timeout && !is_partly_off => {
                return Drain::Awaits(format!("waiting for the cluster's API server: {why}"));
            }
            Err(fault) => match self.obstacle(&fault, shutdown) {
                Some(obstacle) => return Drain::Impossible(obstacle),
                None => fault.to_string(),
            },
        };
        let note = format!("Stopping the machines without a full drain: {why}");
        let event = Event { reason: "NotDrained".to_owned(), note, is_warning: true };
        self.hibernator.events.publish(self.job.object, event).await;
        Drain::Over
    }
}
