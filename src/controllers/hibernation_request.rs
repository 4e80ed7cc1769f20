//! The HibernationRequest controller.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use jiff::Timestamp;
use kube::runtime::WatchStreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Context;
use super::driver::{Id, Reconciler, changes};
use super::hibernation::{Hibernator, Job, PASS_TIMEOUT, time_until};
use crate::cluster::client::lost_race;
use crate::cluster::watch::{Whole, watch};
use crate::engine;
use crate::kinds::cluster_deployment::{CLUSTER_DEPLOYMENT, asked_for};
use crate::kinds::common::hardware::HARDWARE;
use crate::kinds::common::power::Power;
use crate::kinds::common::power::machine::{Fault, Machine};
use crate::kinds::common::power::phase::Phase;
use crate::kinds::common::power::transition::{Outcome, Standing, common_state};
use crate::kinds::common::selector::Labels;
use crate::kinds::hibernation_request::servers::{BareMetal, Operator};
use crate::kinds::hibernation_request::status::Status;
use crate::kinds::hibernation_request::timeline::{self, Timeline};
use crate::kinds::hibernation_request::{HIBERNATION_REQUEST, HibernationRequestSpec, Peer, hive};
use crate::kinds::node_config::HOST;
use crate::policy::{Json, Resource, Seen, Write};
use crate::power;

pub(super) struct Requests(Hibernator);

/// One request during one pass.
struct Pass<'a> {
    object: &'a Value,
    spec: HibernationRequestSpec,
    /// As stored, but for the schedules' baseline and the held Clusters.
    status: Status,
    now: Timestamp,
}

type Ending = (Outcome, Option<Vec<Machine>>);

impl Pass<'_> {
    fn timeline(&self) -> Timeline {
        Timeline::new(&self.spec, self.status.schedule_baseline.as_ref())
    }

    /// What is wanted of machines that are `found` in this state.
    fn wanted(&mut self, found: Option<Power>) -> Option<Power> {
        // Machines on their way somewhere are taken to be there.
        let found = found.or(Power::parse(&self.status.desired_power_state));
        let stored = self.status.schedule_baseline.as_ref();
        self.status.schedule_baseline =
            timeline::baseline(self.object, &self.spec.schedules, stored, found, self.now);
        self.timeline().wanted(self.now)
    }

    fn ending(&self, wanted: Option<Power>, standing: Standing) -> Ending {
        (
            self.status.progress(self.now).advance(&self.spec.intent(wanted), standing, self.now),
            None,
        )
    }
}

impl Requests {
    async fn through_hive(&self, pass: &mut Pass<'_>, name: &str) -> Result<Ending, kube::Error> {
        let objects = &self.0.objects;
        let deployment = objects.get(&CLUSTER_DEPLOYMENT, pass.object.namespace(), name).await?;
        let wanted = pass.wanted(deployment.as_ref().map(asked_for));
        let Some(mut deployment) = deployment else {
            let message = format!("ClusterDeployment {name} does not exist");
            return Ok(pass.ending(wanted, Standing::new(Phase::Unknown, "NoMachines", message)));
        };
        let intent = pass.spec.intent(wanted);
        let wish = pass.timeline().wish(pass.now).filter(|_| !intent.suspended);
        if let Some(write) = wish.and_then(|wish| hive::pass_on(pass.object, wish, &deployment)) {
            match objects.write(&write).await {
                Ok(written) => deployment = written.unwrap_or_default(),
                Err(error) if lost_race(&error) => return Err(error),
                Err(error) => {
                    let standing = Standing::of_fault(Phase::Unknown, &Fault::from(error));
                    return Ok(pass.ending(wanted, standing));
                }
            }
        }
        Ok(pass.ending(wanted, hive::mirror(&intent, &deployment)))
    }

    async fn by_ourselves(
        &self,
        pass: &mut Pass<'_>,
        peers: &[Arc<Seen<Peer>>],
    ) -> Result<Option<Ending>, kube::Error> {
        let (spec, held_clusters) = (pass.spec.clone(), pass.status.held_clusters.clone());
        let job = Job {
            resource: HIBERNATION_REQUEST,
            object: pass.object,
            target: &spec.target,
            may_borrow_credentials: false,
            kubeconfig: spec.kubeconfig_secret_ref.as_ref(),
            cluster: spec.cluster_ref.as_ref().map(|cluster| cluster.name.as_str()),
            held_clusters: &held_clusters,
            peers,
        };
        let mut found = self.0.find(&job, pass.now).await;
        let wanted = pass.wanted(found.as_ref().ok().and_then(|(_, all)| common_state(all)));
        let (intent, last) = (spec.intent(wanted), pass.status.progress(pass.now));
        let outcome = self.0.drive(&job, &intent, &mut found, &last, pass.now).await?;
        match outcome.as_ref().map(|outcome| &outcome.standing) {
            Some(Standing { phase: Phase::Running, reason: "", .. }) => {
                pass.status.held_clusters.clear()
            }
            _ if intent.goal() == Some(Power::Hibernating) => {
                let unlisted = job
                    .cluster
                    .filter(|&cluster| !held_clusters.iter().any(|held| held == cluster));
                pass.status.held_clusters.extend(unlisted.map(str::to_owned));
            }
            _ => {}
        }
        Ok(outcome.map(|outcome| (outcome, found.ok().map(|(_, machines)| machines))))
    }
}

/// Admission refuses a second request for a target, but may have been bypassed.
fn elder_twin(pass: &Pass<'_>, peers: &[Arc<Seen<Peer>>]) -> Option<Standing> {
    let age = (pass.object.text("metadata.creationTimestamp"), pass.object.name());
    let elder = |peer: &&Arc<Seen<Peer>>| (peer.created.as_str(), peer.name.as_str()) < age;
    let twin = peers.iter().filter(elder).find(|peer| peer.spec.target == pass.spec.target)?;
    let message = format!("HibernationRequest {} has the same target", twin.name);
    Some(Standing::new(Phase::Unknown, "DuplicateTarget", message))
}

impl Reconciler for Requests {
    const RESOURCE: Resource = HIBERNATION_REQUEST;
    const CONCURRENCY: u16 = 0;
    const TIMEOUT: Duration = PASS_TIMEOUT;

    fn new(context: &Context) -> Self {
        Self(Hibernator::new(context))
    }

    fn triggers(&self) -> BoxStream<'static, Id> {
        let Context { client, caches, .. } = self.0.context.clone();
        let those = move |namespace: &str, is_concerned: &dyn Fn(&Peer) -> bool| {
            let concerned =
                caches.with_key::<Peer>(namespace).into_iter().filter(|peer| is_concerned(peer));
            stream::iter(Vec::from_iter(concerned.map(|p| (p.namespace.clone(), p.name.clone()))))
        };
        let by_name = |resource, is_concerned: fn(&Peer, &str) -> bool| {
            let those = those.clone();
            let changed = changes(client.clone(), resource);
            changed
                .flat_map(move |(ns, name)| those(&ns, &|peer| is_concerned(peer, &name)))
                .boxed()
        };
        let by_labels = |&resource: &Resource| {
            let those = those.clone();
            let events = watch(client.clone(), resource, Default::default()).map(Ok);
            let concerned = move |changed: Result<Whole, _>| {
                let object = changed.map(|changed| changed.object).unwrap_or_default();
                let labels = Labels::deserialize(object.at("metadata.labels")).unwrap_or_default();
                let is_concerned = |hosts: BareMetal<'_>| match hosts.operator {
                    Operator::Metal3 => resource == HOST && hosts.selector.matches(&labels),
                    Operator::Tinkerbell if resource == HARDWARE => hosts.selector.matches(&labels),
                    // Rufio's objects do not have their Hardware's labels.
                    Operator::Tinkerbell => resource != HOST,
                };
                those(object.namespace(), &|peer| {
                    peer.spec.target.bare_metal().is_some_and(is_concerned)
                })
            };
            events.touched_objects().flat_map(concerned).boxed()
        };
        let named = [
            by_name(Resource::SECRET, Peer::reads_secret),
            by_name(CLUSTER_DEPLOYMENT, |peer, name| {
                peer.spec.target.cluster_deployment.as_ref().is_some_and(|d| d.name == name)
            }),
        ];
        let pacing = self.0.pacing.clone();
        stream::select_all(power::WATCHED.iter().map(by_labels).chain(named))
            .inspect(move |id| pacing.forget(id))
            .boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        let Hibernator { context, objects, pacing, .. } = &self.0;
        // Without its caches, a rival would go unseen.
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
        let (defaulted, refusal) = engine::vet(&object, &context.config.borrow(), now);
        let stored = Status::deserialize(object.at("status")).unwrap_or_default();
        let spec = Deserialize::deserialize(defaulted.at("spec")).unwrap_or_default();
        let mut pass = Pass { object: &object, spec, status: stored.clone(), now };
        let peers = context.caches.with_key::<Peer>(namespace);

        let refusal = refusal.map(|why| Standing::new(Phase::Unknown, "InvalidSpec", why));
        let ending = if let Some(standing) = refusal.or_else(|| elder_twin(&pass, &peers)) {
            Some(pass.ending(None, standing))
        } else if let Some(deployment) = pass.spec.target.cluster_deployment.clone() {
            Some(self.through_hive(&mut pass, &deployment.name).await?)
        } else {
            self.by_ourselves(&mut pass, &peers).await?
        };
        let Some((outcome, machines)) = ending else { return Ok(None) };

        let timeline = pass.timeline();
        let next = timeline.next_change(now);
        let generation = object.at("metadata.generation").as_i64().unwrap_or_default();
        let status = pass.status.after(&outcome, machines.as_deref(), next, generation, now);
        let mut written = None;
        if let Some(write) =
            Write::status(Self::RESOURCE, &object, &json!(status)).filter(|_| status != stored)
        {
            written = objects.write(&write).await?;
            self.0
                .announce(&object, &outcome, Phase::parse(&stored.power_state), &stored.message)
                .await;
        }
        let due = next.map(|(time, _)| time).into_iter().chain(timeline.next_tick(now, None)).min();
        let wait = time_until(due).min(outcome.next_check);
        Ok(Some(pacing.rest(written.as_ref().unwrap_or(&object), wait)))
    }

    fn forget(&self, namespace: &str, name: &str) {
        self.0.forget(&(namespace.to_owned(), name.to_owned()));
    }
}
