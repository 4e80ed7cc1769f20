//! One pass of the hibernation state machine, for whichever kind asks: look at the machines, ask
//! `hibernation::transition` what to do, and do it.

mod fresh;
mod holds;
mod pacing;
mod workload;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Semaphore;

pub(super) use self::fresh::FreshReads;
pub(super) use self::holds::lifted_holds;
pub(super) use self::pacing::Pacing;
use self::workload::{Drain, Visit};
use super::Context;
use super::driver::{Events, Id};
use crate::apis::identity::held_key;
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::cluster::objects::Objects;
use crate::cluster::remote;
use crate::config::Config;
use crate::hibernation::Power;
use crate::hibernation::cluster_hold::{self, ClusterHold};
use crate::hibernation::machine::{Fault, Machine, State};
use crate::hibernation::membership::ClusterMachine;
use crate::hibernation::order::Shutdown;
use crate::hibernation::own_node::Node;
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::safeguards::Safeguards;
use crate::hibernation::transition::{
    self, Intent, Observed, PassResult, PowerPlan, PowerStatus, Progress, elapsed,
};
use crate::kinds::hibernation_request::servers::Operator;
use crate::kinds::hibernation_request::spec::{KubeconfigReference, Target};
use crate::kinds::hibernation_request::{HIBERNATION_REQUEST, Peer};
use crate::policy::{Inventory, Json, Lookup, Resource, Seen, ViewType};
use crate::providers::{self, Actuator, Credentials, Holder, Login, OtherRequest};
use crate::telemetry::METRICS;

/// A pass over a large, throttled account takes long, and holds up nobody else.
pub(super) const PASS_TIMEOUT: Duration = Duration::from_secs(600);
/// Any number of passes run at once, and each Secret may have 1 MiB.
const CONCURRENT_SECRET_READS: usize = 8;
const HIVE_CONFIG: Resource = Resource {
    namespaced: false,
    ..Resource::new("hive.openshift.io", "v1", "HiveConfig", "hiveconfigs")
};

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
    /// `None` in Hive's place, where all machines stop together as they do under Hive.
    pub drain_timeout: Option<Duration>,
    pub safeguards: Safeguards<'a>,
    /// The Clusters that have been held, and not released since.
    pub held_clusters: &'a [String],
    /// The namespace's requests, any of which may hold a host or a Cluster too.
    pub peers: &'a [Arc<Seen<Peer>>],
}

pub(super) type Found = Result<(Arc<dyn Actuator>, Vec<Machine>), Fault>;

/// An actuator, with all that it was made from.
struct Connection {
    made_from: (Target, Login, Arc<Config>),
    actuator: Arc<dyn Actuator>,
}

pub(super) struct Hibernator {
    pub context: Context,
    pub objects: Objects,
    pub pacing: Arc<Pacing>,
    events: Events,
    connections: Mutex<HashMap<Id, Connection>>,
    secret_reads: Semaphore,
}

fn id(object: &Value) -> Id {
    (object.namespace().to_owned(), object.name().to_owned())
}

fn names<V>(views: &[Arc<Seen<V>>]) -> Vec<String> {
    views.iter().map(|seen| seen.name.clone()).collect()
}

/// Whether the machines that are `to_stop` have been drained for this sleep. One that has only lost
/// its mark while it slept gets it back at once, before it boots.
fn is_drained(last: &Progress, shutdown: &Shutdown, to_stop: &[Machine]) -> bool {
    let is_underway = matches!(last.phase, Phase::Stopping | Phase::WaitingForMachinesToStop);
    let is_still_empty = last.phase == Phase::Hibernating
        && shutdown.cordoned
        && to_stop.iter().all(|machine| machine.state != State::Running);
    last.wanted == Some(Power::Hibernating) && (is_underway || is_still_empty)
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

/// Zero for the past, and for ever for `None`.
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
            connections: Mutex::default(),
            secret_reads: Semaphore::new(CONCURRENT_SECRET_READS),
        }
    }

    fn connections(&self) -> MutexGuard<'_, HashMap<Id, Connection>> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn forget(&self, id: &Id) {
        self.connections().remove(id);
        self.pacing.forget(id);
    }

    /// The machines, in order of name.
    pub(super) async fn find(&self, job: &Job<'_>, now: Timestamp) -> Found {
        let actuator = match job.target.bare_metal() {
            Some(hosts) => providers::on_bare_metal(hosts, self.holder(job, hosts.operator, now)),
            None => self.connect(job).await?,
        };
        let mut machines = actuator.machines().await.inspect_err(|fault| {
            // A token may have been revoked.
            if matches!(fault, Fault::Credentials(_)) {
                self.connections().remove(&id(job.object));
            }
        })?;
        machines.sort_by(|a, b| a.name.cmp(&b.name));
        Ok((actuator, machines))
    }

    fn holder(&self, job: &Job<'_>, operator: Operator, now: Timestamp) -> Holder {
        let (namespace, name) = id(job.object);
        let (caches, key) = (&self.context.caches, held_key(&namespace, &name));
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

    async fn connect(&self, job: &Job<'_>) -> Result<Arc<dyn Actuator>, Fault> {
        let config = self.context.config.borrow().clone();
        let made_from = (job.target.clone(), self.login(job, &config).await?, config);
        let mut connections = self.connections();
        if let Some(kept) = connections.get(&id(job.object)).filter(|c| c.made_from == made_from) {
            return Ok(kept.actuator.clone());
        }
        let actuator = providers::in_cloud(job.target, &made_from.1, &made_from.2)?;
        connections.insert(id(job.object), Connection { made_from, actuator: actuator.clone() });
        Ok(actuator)
    }

    /// The rule that asks for a Secret can be waived, so the operator's grant is looked up here too.
    async fn login(&self, job: &Job<'_>, config: &Config) -> Result<Login, Fault> {
        if let Some(name) = job.target.secret() {
            return Ok(Login::Secret(self.secret(job, name).await?));
        }
        if let Some(grant) = job.target.grant(job.object.namespace(), &config.workload_identity) {
            return Ok(Login::Own { account: grant.account.clone() });
        }
        let has_role = job.target.aws.as_ref().is_some_and(|aws| aws.assume_role.is_some());
        let refused =
            |why: &str| Err(Fault::Credentials(format!("the target names no Secret{why}")));
        match () {
            () if job.resource == HIBERNATION_REQUEST => refused(""),
            () if !has_role => refused(", and no role to assume"),
            () if !config.ambient_credentials => refused(", and ambientCredentials is off"),
            () => self.service_provider().await,
        }
    }

    /// With what the role of a ClusterDeployment is assumed.
    async fn service_provider(&self) -> Result<Login, Fault> {
        let own = Login::Own { account: String::new() };
        if providers::has_own_aws_identity() {
            return Ok(own);
        }
        let hive = self.objects.get(&HIVE_CONFIG, "", "hive").await?.unwrap_or_default();
        let namespace =
            hive.at("spec.targetNamespace").as_str().filter(|it| !it.is_empty()).unwrap_or("hive");
        match hive.text("spec.serviceProviderCredentialsConfig.aws.credentialsSecretRef.name") {
            "" => Ok(own),
            name => Ok(Login::Secret(self.secret_in(namespace, name).await?)),
        }
    }

    async fn secret(&self, job: &Job<'_>, name: &str) -> Result<Credentials, Fault> {
        self.secret_in(job.object.namespace(), name).await
    }

    async fn secret_in(&self, namespace: &str, name: &str) -> Result<Credentials, Fault> {
        let _permit = self.secret_reads.acquire().await;
        let secret = self.objects.get(&Resource::SECRET, namespace, name).await?;
        let missing = || Fault::Credentials(format!("Secret {name} does not exist"));
        Credentials::of(&secret.ok_or_else(missing)?)
    }

    /// Takes the machines one step towards the goal, and notes on each why it was refused.
    /// `None` if the object has changed meanwhile.
    pub(super) async fn drive(
        &self,
        job: &Job<'_>,
        intent: &Intent,
        found: &mut Found,
        (last, shutdown): (&Progress, &mut Shutdown),
        now: Timestamp,
    ) -> Result<Option<PassResult>, kube::Error> {
        if intent.goal() == Some(Power::Hibernating)
            && let Ok((_, machines)) = found
            && let Err(fault) = self.note_obstacles(job, machines).await
        {
            *found = Err(fault);
        }
        let (Some(goal), Ok((actuator, machines))) = (intent.goal(), &mut *found) else {
            let machines = found.as_ref().map(|(_, all)| all.clone()).map_err(Fault::clone);
            let PowerPlan { power, .. } =
                transition::plan(intent, &Observed { machines, cluster: None }, last, now);
            return Ok(Some(last.advance(intent, power, now)));
        };
        let visit = Visit { hibernator: self, job, actuator: &**actuator, machines };
        let (PowerPlan { mut power, mut to_order }, sees_nodes) = match goal {
            Power::Running => visit.plan_resume(intent, last, shutdown, now).await,
            Power::Hibernating => (
                transition::plan(
                    intent,
                    &Observed { machines: Ok(machines.clone()), cluster: None },
                    last,
                    now,
                ),
                false,
            ),
        };
        // Looking may have taken long, and the user may have thought better of it.
        if !to_order.is_empty() && self.has_changed(job).await? {
            return Ok(None);
        }
        let is_stopping = goal == Power::Hibernating && !to_order.is_empty();
        let needs_drain =
            is_stopping && job.kubeconfig.is_some() && !is_drained(last, shutdown, &to_order);
        let drain_timeout = job.drain_timeout.filter(|_| needs_drain);
        // This comes before the holds, so that a cluster which cannot sleep still heals and scales.
        if drain_timeout.is_some_and(|timeout| !timeout.is_zero())
            && last.phase != Phase::Draining
            && let Some(obstacle) = visit.obstacle_to_drain(shutdown).await
        {
            power = obstacle;
        }
        let mut cluster_hold = cluster_hold::due(intent, power.phase, sees_nodes, last, now);
        if let Err(fault) = self.guard_cluster(job, cluster_hold).await {
            let phase = if goal == Power::Hibernating { Phase::FailedToStop } else { power.phase };
            power = PowerStatus::new(phase, Reason::ClusterNotGuarded, fault.to_string());
            cluster_hold.take_if(|due| *due == ClusterHold::Release);
            to_order.clear();
        } else if cluster_hold == Some(ClusterHold::Hold)
            && let Err(fault) = actuator.hold(machines).await
        {
            power = PowerStatus::of_fault(Phase::FailedToStop, &fault);
        }
        let ending =
            |power| Ok(Some(PassResult { cluster_hold, ..last.advance(intent, power, now) }));
        if let Some(timeout) = drain_timeout.filter(|_| power.phase != Phase::FailedToStop) {
            let began = if last.phase == Phase::Draining { last.phase_since } else { now };
            match visit.drain(timeout, elapsed(began, now), shutdown).await {
                Drain::Awaits(what) => {
                    return ending(PowerStatus::new(Phase::Draining, Reason::PodsRemaining, what));
                }
                Drain::Impossible(obstacle) => power = obstacle,
                Drain::Over if self.has_changed(job).await? => return Ok(None),
                Drain::Over => {}
            }
        }
        if power.phase == Phase::FailedToStop {
            if shutdown.cordoned {
                // The machines stay on, so they should work. The next pass tries again.
                _ = visit.uncordon(shutdown).await;
            }
            return ending(power);
        }
        if is_stopping && shutdown.hold_back_control_plane(&mut to_order, machines) {
            power.message += "; the control plane stops last";
        }
        if !to_order.is_empty() {
            power = give_orders(&**actuator, goal, &to_order, machines).await.unwrap_or(power);
        }
        ending(power)
    }

    /// Marks the machines that may not be stopped, whatever their provider says.
    async fn note_obstacles(&self, job: &Job<'_>, machines: &mut [Machine]) -> Result<(), Fault> {
        let is_at_stake = |m: &Machine| !m.is_leaving && !m.state.satisfies(Power::Hibernating);
        if !machines.iter().any(is_at_stake) {
            return Ok(());
        }
        let mut inventory = self.own_nodes().await?;
        // Hive's clusters are none of Cluster API's.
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

    /// Tells of an outcome that has been stored. The one before had phase `last` and message `said`.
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
