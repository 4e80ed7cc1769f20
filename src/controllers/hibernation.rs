//! One pass of the hibernation state machine, for whichever kind asks: look at the machines, ask
//! `hibernation::transition` what to do, and do it.

mod fresh;
mod holds;
mod login;
mod pacing;
mod round;
mod workload;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Semaphore;

pub(super) use self::fresh::FreshReads;
pub(super) use self::holds::lifted_holds;
use self::login::KeptActuator;
pub(super) use self::pacing::Pacing;
use self::round::{Orders, Round};
use self::workload::Visit;
use super::Context;
use super::driver::ObjectId;
use crate::apis::identity::held_key;
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::cluster::events::Events;
use crate::cluster::objects::Objects;
use crate::cluster::remote;
use crate::hibernation::Power;
use crate::hibernation::machine::{Fault, Machine};
use crate::hibernation::membership::ClusterMachine;
use crate::hibernation::order::Shutdown;
use crate::hibernation::own_node::Node;
use crate::hibernation::phase::Phase;
use crate::hibernation::safeguards::Safeguards;
use crate::hibernation::transition::{
    self, Intent, Observed, PassResult, PowerPlan, PowerStatus, Progress,
};
use crate::kinds::hibernation_request::servers::Operator;
use crate::kinds::hibernation_request::spec::{KubeconfigReference, Target};
use crate::kinds::hibernation_request::{HIBERNATION_REQUEST, Peer};
use crate::policy::{Inventory, Json, Lookup, Resource, Seen, ViewType};
use crate::providers::{self, Actuator, Holder, OtherRequest};
use crate::telemetry::METRICS;

/// A pass over a large, throttled account takes long. Other passes do not wait for it.
pub(super) const PASS_TIMEOUT: Duration = Duration::from_secs(600);
/// Any number of passes run at once, and each Secret may have 1 MiB.
const CONCURRENT_SECRET_READS: usize = 8;

/// The object on whose behalf machines are driven, and what it names.
pub(super) struct Job<'a> {
    pub resource: Resource,
    pub object: &'a Value,
    pub target: &'a Target,
    pub kubeconfig: Option<&'a KubeconfigReference>,
    /// Whether nodegate chose the kubeconfig, so that a resume can do without it.
    pub is_kubeconfig_optional: bool,
    /// What takes the place of the kubeconfig's server.
    pub server: remote::Changes,
    /// `None` for a ClusterDeployment, whose machines stop together and undrained, as under Hive.
    pub drain_timeout: Option<Duration>,
    pub safeguards: Safeguards<'a>,
    /// The Clusters that have been held, and not released since.
    pub held_clusters: &'a [String],
    /// The namespace's requests, any of which may hold a host or a Cluster too.
    pub peers: &'a [Arc<Seen<Peer>>],
}

/// A target's machines, in order of name, and the actuator that has listed them.
pub(super) struct Listing {
    actuator: Arc<dyn Actuator>,
    pub machines: Vec<Machine>,
}

pub(super) struct Hibernator {
    pub context: Context,
    pub objects: Objects,
    pub pacing: Arc<Pacing>,
    events: Events,
    actuators: Mutex<HashMap<ObjectId, KeptActuator>>,
    secret_reads: Semaphore,
}

fn names<V>(views: &[Arc<Seen<V>>]) -> Vec<String> {
    views.iter().map(|seen| seen.name.clone()).collect()
}

/// Notes on each of `all` why its order was refused, and gives the status if any was.
async fn give_orders(
    actuator: &dyn Actuator,
    goal: Power,
    to_order: &[Machine],
    all: &mut [Machine],
) -> Option<PowerStatus> {
    let refusals = match goal {
        Power::Hibernating => actuator.stop(to_order).await,
        Power::Running => actuator.start(to_order).await,
    };
    for machine in all {
        if let Some(refusal) = refusals.iter().find(|r| r.machine == machine.name) {
            machine.trouble = Some(refusal.fault.to_string());
        }
    }
    PowerStatus::of_refusals(goal, &refusals)
}

/// The wait until `time`: zero if it has passed, and the longest possible if there is none.
pub(super) fn time_until(time: Option<Timestamp>) -> Duration {
    let until = |time| Timestamp::now().duration_until(time).try_into().unwrap_or_default();
    time.map_or(Duration::MAX, until)
}

impl Hibernator {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            objects: Objects::new(context.client.clone()),
            pacing: Arc::default(),
            events: Events::new(context.client.clone()),
            actuators: Mutex::default(),
            secret_reads: Semaphore::new(CONCURRENT_SECRET_READS),
        }
    }

    fn actuators(&self) -> MutexGuard<'_, HashMap<ObjectId, KeptActuator>> {
        self.actuators.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn forget(&self, id: &ObjectId) {
        self.actuators().remove(id);
        self.pacing.forget(id);
    }

    pub(super) async fn find(&self, job: &Job<'_>, now: Timestamp) -> Result<Listing, Fault> {
        let actuator = match job.target.bare_metal() {
            Some(hosts) => providers::on_bare_metal(hosts, self.holder(job, hosts.operator, now)),
            None => self.cloud_actuator(job).await?,
        };
        let mut machines = actuator.machines().await.inspect_err(|fault| {
            // A token may have been revoked.
            if matches!(fault, Fault::Credentials(_)) {
                self.actuators().remove(&ObjectId::of(job.object));
            }
        })?;
        machines.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Listing { actuator, machines })
    }

    fn holder(&self, job: &Job<'_>, operator: Operator, now: Timestamp) -> Holder {
        let ObjectId { namespace, name } = ObjectId::of(job.object);
        let caches = &self.context.caches;
        let key = held_key(&namespace, &name);
        let marked = match operator {
            Operator::Metal3 => names(&caches.with_key::<Host>(&key)),
            Operator::Tinkerbell => names(&caches.with_key::<Hardware>(&key)),
        };
        let rival = |peer: &Arc<Seen<Peer>>| {
            let hosts = peer.spec.target.bare_metal().filter(|hosts| hosts.operator == operator)?;
            let selector = hosts.selector.clone();
            Some(OtherRequest { name: peer.name.clone(), selector, wants: peer.wants(now) })
        };
        let rivals = job.peers.iter().filter(|peer| peer.name != name).filter_map(rival).collect();
        Holder { objects: self.objects.clone(), namespace, name, rivals, marked }
    }

    /// Takes the machines one step towards the goal, and notes on each why it was refused.
    /// `None` if the object has changed meanwhile.
    pub(super) async fn drive(
        &self,
        job: &Job<'_>,
        intent: &Intent,
        found: &mut Result<Listing, Fault>,
        last: &Progress,
        shutdown: &mut Shutdown,
        now: Timestamp,
    ) -> Result<Option<PassResult>, kube::Error> {
        if intent.goal() == Some(Power::Hibernating)
            && let Ok(listing) = found
            && let Err(fault) = self.note_obstacles(job, &mut listing.machines).await
        {
            *found = Err(fault);
        }
        let (Some(goal), Ok(Listing { actuator, machines })) = (intent.goal(), &mut *found) else {
            let machines = found.as_ref().map(|it| it.machines.clone()).map_err(Fault::clone);
            let PowerPlan { power, .. } =
                transition::plan(intent, &Observed { machines, cluster: None }, last, now);
            return Ok(Some(last.advance(intent, power, now)));
        };
        let visit = Visit { hibernator: self, job, actuator: &**actuator, machines };
        let round = Round { visit, intent, goal, last, now };
        let Some(Orders { mut power, to_order, cluster_hold }) = round.prepare(shutdown).await?
        else {
            return Ok(None);
        };
        if !to_order.is_empty() {
            power = give_orders(&**actuator, goal, &to_order, machines).await.unwrap_or(power);
        }
        Ok(Some(PassResult { cluster_hold, ..last.advance(intent, power, now) }))
    }

    /// Marks the machines that may not be stopped, whatever their provider says.
    async fn note_obstacles(&self, job: &Job<'_>, machines: &mut [Machine]) -> Result<(), Fault> {
        let is_at_stake = |m: &Machine| !m.is_leaving && !m.state.satisfies(Power::Hibernating);
        if !machines.iter().any(is_at_stake) {
            return Ok(());
        }
        let mut inventory = self.own_nodes().await?;
        // A ClusterDeployment's machines never belong to Cluster API.
        if job.resource == HIBERNATION_REQUEST {
            for resource in
                crate::apis::cluster_api::VERSIONS.map(crate::apis::cluster_api::machine)
            {
                let source = ViewType { resource, ..ViewType::of::<ClusterMachine>() };
                if self.read_into(&mut inventory, source).await? {
                    break;
                }
            }
        }
        for machine in machines.iter_mut().filter(|machine| is_at_stake(machine)) {
            let obstacle = job.safeguards.obstacle(machine, Lookup(&inventory));
            machine.unstoppable = obstacle.or(machine.unstoppable.take());
        }
        Ok(())
    }

    /// Read afresh, because a cache may lack the Node that has just joined.
    pub(super) async fn own_nodes(&self) -> Result<Inventory, kube::Error> {
        let mut inventory = Inventory::default();
        self.read_into(&mut inventory, ViewType::of::<Node>()).await?;
        Ok(inventory)
    }

    /// False if the resource is not served.
    async fn read_into(&self, inventory: &mut Inventory, source: ViewType) -> kube::Result<bool> {
        let listed = self.objects.list(&source.resource, None).await?;
        listed.iter().flatten().for_each(|object| inventory.add(&[source], object));
        Ok(listed.is_some())
    }

    async fn has_changed(&self, job: &Job<'_>) -> Result<bool, kube::Error> {
        let live =
            self.objects.get(&job.resource, job.object.namespace(), job.object.name()).await?;
        let parts = ["metadata.uid", "metadata.generation", "metadata.annotations"];
        Ok(live.is_none_or(|live| parts.iter().any(|part| live.at(part) != job.object.at(part))))
    }

    /// Publishes the event and the metric of an outcome that has been stored. `last` and `said` are
    /// the phase and the message that were stored before.
    pub(super) async fn announce(
        &self,
        object: &Value,
        outcome: &PassResult,
        last: Phase,
        said: &str,
    ) {
        if let Some((power, took)) = outcome.completed {
            METRICS.power_transition(power.as_str(), took);
        }
        if let Some(event) = outcome.event(last, said) {
            self.events.publish(object, event).await;
        }
    }
}
