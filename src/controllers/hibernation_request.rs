//! The HibernationRequest controller.

mod triggers;

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{BoxStream, StreamExt};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Context;
use super::driver::{ObjectId, Reconciler};
use super::hibernation::{FreshReads, Hibernator, Job, PASS_TIMEOUT, time_until};
use crate::cluster::client::lost_race;
use crate::engine;
use crate::hibernation::Power;
use crate::hibernation::cluster_hold::ClusterHold;
use crate::hibernation::machine::{Fault, Machine};
use crate::hibernation::own_node::{self, OWN_CLUSTER};
use crate::hibernation::phase::Phase;
use crate::hibernation::reason::Reason;
use crate::hibernation::safeguards::{Safeguards, wanted_running_by};
use crate::hibernation::transition::{Intent, PassResult, PowerStatus, common_state};
use crate::kinds::hibernation_request::cluster_defaults::KUBECONFIG;
use crate::kinds::hibernation_request::status::Status;
use crate::kinds::hibernation_request::timeline::{self, Timeline};
use crate::kinds::hibernation_request::{HIBERNATION_REQUEST, HibernationRequestSpec, Peer, hive};
use crate::kinds::hive::cluster_deployment::{CLUSTER_DEPLOYMENT, asked_for};
use crate::policy::{Json, Lookup, Resource, Seen, Write, is_defaulted};

/// Requests that are applied together arrive one by one. A new one waits this long before it
/// stops anything, so that it sees those that want its machines running.
const ARRIVAL_GRACE: SignedDuration = SignedDuration::from_secs(3);

type Peers = Arc<[Arc<Seen<Peer>>]>;

pub(super) struct Requests {
    hibernator: Hibernator,
    /// A new leader looks at every request at once, and a list for each would swamp the API server.
    peers: FreshReads<Peers>,
}

/// One request during one pass.
struct Pass<'a> {
    object: &'a Value,
    spec: HibernationRequestSpec,
    /// As stored, but for the schedules' baseline, the held Clusters and the shutdown.
    status: Status,
    /// The namespace's requests.
    peers: &'a [Arc<Seen<Peer>>],
    now: Timestamp,
}

struct PassEnd {
    outcome: PassResult,
    /// `None` if the pass has not listed them.
    machines: Option<Vec<Machine>>,
}

impl<'a> Pass<'a> {
    fn timeline(&self) -> Timeline {
        Timeline::new(&self.spec, self.status.schedule_baseline.as_ref())
    }

    /// The power state that is wanted now. `found` is the one that all machines are in, if there is
    /// one, and becomes the schedules' baseline.
    fn wanted(&mut self, found: Option<Power>) -> Option<Power> {
        // While the machines are changing state, they count as being in the one that was last wanted.
        let found = found.or(Power::parse(&self.status.desired_power_state));
        let stored = self.status.schedule_baseline.as_ref();
        self.status.schedule_baseline =
            timeline::baseline(self.object, &self.spec, stored, found, self.now);
        self.timeline().wanted(self.now)
    }

    /// Another request for the same machines that wants them running.
    fn needed_by(&self) -> Option<&'a str> {
        let others = self.peers.iter().filter(|peer| peer.name != self.object.name());
        let mut twins = others.filter(|peer| peer.spec.target.is_same_as(&self.spec.target));
        twins.find(|twin| twin.wants(self.now) == Some(Power::Running)).map(|twin| &*twin.name)
    }

    /// What is left of [`ARRIVAL_GRACE`], if the request wants sleep from the start.
    fn grace(&self) -> Option<Duration> {
        let created: Timestamp = self.object.text("metadata.creationTimestamp").parse().ok()?;
        // The API server's clock may be ahead of ours, which must not prolong the wait.
        let age = self.now.duration_since(created);
        let wanted = Timeline::as_stored(self.object, &self.spec, self.now).wanted(self.now);
        (wanted == Some(Power::Hibernating) && age.abs() < ARRIVAL_GRACE)
            .then(|| (ARRIVAL_GRACE - age).unsigned_abs())
    }

    fn ending(&self, wanted: Option<Power>, power: PowerStatus) -> PassEnd {
        let outcome =
            self.status.progress(self.now).advance(&self.spec.intent(wanted), power, self.now);
        PassEnd { outcome, machines: None }
    }

    /// Notes in the status that the pass has held `cluster`, or has released every Cluster.
    fn note_holds(&mut self, cluster: Option<&str>, intent: &Intent, outcome: &mut PassResult) {
        let held = &mut self.status.held_clusters;
        if outcome.cluster_hold == Some(ClusterHold::Hold) {
            let unlisted = cluster.filter(|cluster| !held.iter().any(|it| it == cluster));
            held.extend(unlisted.map(str::to_owned));
        } else if outcome.cluster_hold == Some(ClusterHold::Release) {
            held.clear();
        } else if outcome.power == PowerStatus::settled(Power::Running) && !held.is_empty() {
            let release = outcome.progress.phase_since.checked_add(intent.resume_timeout).ok();
            outcome.next_check = outcome.next_check.min(time_until(release));
            outcome.power.message = format!(
                "the machines are running; Cluster {} stays held for resumeTimeout, because \
                 no usable kubeconfig shows its nodes",
                held.join(", ")
            );
        }
    }
}

impl Requests {
    /// Read afresh, because a cache may lack the rival that has just been created.
    async fn peers(&self, namespace: &str) -> Result<Peers, kube::Error> {
        let read = async {
            let all = self.hibernator.objects.list(&HIBERNATION_REQUEST, Some(namespace)).await?;
            let staying = all.iter().flatten().filter(|peer| !peer.is_being_deleted());
            Ok(staying.map(|peer| Arc::new(Seen::of(peer))).collect())
        };
        self.peers.get(namespace, read).await
    }

    /// Passes the wish on to the ClusterDeployment `name`, and reports what that says.
    async fn through_hive(&self, pass: &mut Pass<'_>, name: &str) -> Result<PassEnd, kube::Error> {
        let objects = &self.hibernator.objects;
        let deployment = objects.get(&CLUSTER_DEPLOYMENT, pass.object.namespace(), name).await?;
        let wanted = pass.wanted(deployment.as_ref().map(asked_for));
        let Some(mut deployment) = deployment else {
            let message = format!("ClusterDeployment {name} does not exist");
            return Ok(
                pass.ending(wanted, PowerStatus::new(Phase::Unknown, Reason::NoMachines, message))
            );
        };
        let intent = pass.spec.intent(wanted);
        let wish = pass.timeline().wish(pass.now).filter(|_| !intent.suspended);
        if let Some(write) = wish.and_then(|wish| hive::pass_on(pass.object, wish, &deployment)) {
            if intent.goal() == Some(Power::Hibernating)
                && let Some(why) = self.obstacle_for_hive(pass, &deployment).await?
            {
                let message = format!("stopping nothing, because of {name} ({why})");
                return Ok(pass.ending(
                    wanted,
                    PowerStatus::new(Phase::FailedToStop, Reason::CannotStop, message),
                ));
            }
            match objects.write(&write).await {
                Ok(written) => deployment = written.unwrap_or_default(),
                Err(error) if lost_race(&error) => return Err(error),
                Err(error) => {
                    let power = PowerStatus::of_fault(Phase::Unknown, &Fault::from(error));
                    return Ok(pass.ending(wanted, power));
                }
            }
        }
        Ok(pass.ending(wanted, hive::mirror(&intent, &deployment)))
    }

    async fn obstacle_for_hive(
        &self,
        pass: &Pass<'_>,
        deployment: &Value,
    ) -> Result<Option<String>, kube::Error> {
        let infra_id = deployment.text("spec.clusterMetadata.infraID");
        let nodes = self.hibernator.own_nodes().await?;
        let own = own_node::is_own_cluster(infra_id, Lookup(&nodes))
            .then(|| format!("it is {OWN_CLUSTER}"));
        Ok(own.or(pass.needed_by().map(wanted_running_by)))
    }

    /// Drives the machines. `None` if the request has changed meanwhile.
    async fn by_ourselves(&self, pass: &mut Pass<'_>) -> Result<Option<PassEnd>, kube::Error> {
        let spec = pass.spec.clone();
        let held_clusters = pass.status.held_clusters.clone();
        let job = Job {
            resource: HIBERNATION_REQUEST,
            object: pass.object,
            target: &spec.target,
            server: Default::default(),
            drain_timeout: Some(spec.drain_timeout()),
            kubeconfig: spec.kubeconfig_secret_ref.as_ref(),
            is_kubeconfig_optional: is_defaulted(pass.object, KUBECONFIG),
            safeguards: Safeguards {
                namespace: pass.object.namespace(),
                cluster: spec.cluster_ref.as_ref().map(|cluster| cluster.name.as_str()),
                discards_local_disks: spec.discard_local_disks,
                needed_by: pass.needed_by(),
            },
            held_clusters: &held_clusters,
            peers: pass.peers,
        };
        if !spec.suspend {
            self.hibernator.renew_holds(&job).await;
        }
        let mut found = self.hibernator.find(&job, pass.now).await;
        let wanted =
            pass.wanted(found.as_ref().ok().and_then(|listing| common_state(&listing.machines)));
        let intent = spec.intent(wanted);
        let last = pass.status.progress(pass.now);
        let mut shutdown = pass.status.shutdown.take().unwrap_or_default();
        let driven =
            self.hibernator.drive(&job, &intent, &mut found, &last, &mut shutdown, pass.now);
        let Some(mut outcome) = driven.await? else { return Ok(None) };
        let is_over = outcome.power.phase == Phase::Running;
        pass.status.shutdown = Some(shutdown).filter(|it| !is_over && *it != Default::default());
        pass.note_holds(job.safeguards.cluster, &intent, &mut outcome);
        Ok(Some(PassEnd { outcome, machines: found.ok().map(|listing| listing.machines) }))
    }

    /// Writes the status if it differs from the `stored` one, and says when to look again.
    async fn finish(
        &self,
        pass: Pass<'_>,
        stored: &Status,
        end: PassEnd,
    ) -> kube::Result<Duration> {
        let Hibernator { objects, pacing, .. } = &self.hibernator;
        let Pass { object, now, .. } = pass;
        let PassEnd { outcome, machines } = end;
        let timeline = pass.timeline();
        let next = timeline.next_change(now);
        let generation = object.at("metadata.generation").as_i64().unwrap_or_default();
        let status = pass.status.after(&outcome, machines.as_deref(), next, generation, now);
        let mut written = None;
        if status != *stored
            && let Some(write) = Write::status(HIBERNATION_REQUEST, object, &json!(status))
        {
            written = objects.write(&write).await?;
            let last_phase = Phase::parse(&stored.power_state);
            self.hibernator.announce(object, &outcome, last_phase, &stored.message).await;
        }
        let due =
            next.map(|change| change.time).into_iter().chain(timeline.next_tick(now, None)).min();
        let wait = time_until(due).min(outcome.next_check);
        Ok(pacing.rest(written.as_ref().unwrap_or(object), wait))
    }
}

/// Admission only warns of a second request for a target, so the younger one is left idle here.
fn elder_twin(pass: &Pass<'_>) -> Option<PowerStatus> {
    let age = (pass.object.text("metadata.creationTimestamp"), pass.object.name());
    let elder = |peer: &&Arc<Seen<Peer>>| (peer.created.as_str(), peer.name.as_str()) < age;
    let twin = pass.peers.iter().filter(elder).find(|peer| peer.spec.target == pass.spec.target)?;
    let message = format!("HibernationRequest {} has the same target", twin.name);
    Some(PowerStatus::new(Phase::Unknown, Reason::DuplicateTarget, message))
}

impl Reconciler for Requests {
    const RESOURCE: Resource = HIBERNATION_REQUEST;
    const CONCURRENCY: u16 = 0;
    const TIMEOUT: Duration = PASS_TIMEOUT;

    fn new(context: &Context) -> Self {
        Self { hibernator: Hibernator::new(context), peers: FreshReads::default() }
    }

    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let pacing = self.hibernator.pacing.clone();
        triggers::all(&self.hibernator.context).inspect(move |id| pacing.forget(id)).boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        let Hibernator { context, objects, pacing, .. } = &self.hibernator;
        // Without its caches, a host that has left the target would go unseen.
        if !context.caches.synced() {
            return Ok(Some(Duration::from_secs(1)));
        }
        let object = objects.get(&Self::RESOURCE, namespace, name).await?;
        let Some(object) = object.filter(|object| !object.is_being_deleted()) else {
            return Ok(None);
        };
        if let Err(wait) = pacing.begin(&object) {
            return Ok(Some(wait));
        }
        let now = Timestamp::now();
        let (defaulted, refusal) = engine::revalidate(&object, &context.config.borrow(), now);
        let stored = Status::deserialize(object.at("status")).unwrap_or_default();
        let spec = Deserialize::deserialize(defaulted.at("spec")).unwrap_or_default();
        let peers = self.peers(namespace).await?;
        let mut pass = Pass { object: &object, spec, status: stored.clone(), peers: &peers, now };
        if let Some(wait) = pass.grace() {
            return Ok(Some(wait));
        }

        let refusal = refusal.map(|why| PowerStatus::new(Phase::Unknown, Reason::InvalidSpec, why));
        let ending = if let Some(power) = refusal.or_else(|| elder_twin(&pass)) {
            Some(pass.ending(None, power))
        } else if let Some(deployment) = pass.spec.target.cluster_deployment.clone() {
            Some(self.through_hive(&mut pass, &deployment.name).await?)
        } else {
            self.by_ourselves(&mut pass).await?
        };
        let Some(ending) = ending else { return Ok(None) };
        self.finish(pass, &stored, ending).await.map(Some)
    }

    fn forget(&self, namespace: &str, name: &str) {
        self.hibernator.forget(&ObjectId::new(namespace, name));
    }
}
