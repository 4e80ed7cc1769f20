//! The NodeConfig controller: reads the cluster, and carries out what `kinds::node_config::plan`
//! says, one write at a time.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream, Stream, StreamExt};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;

use super::Context;
use super::driver::{ObjectId, Reconciler, changes};
use crate::apis::metal3::{HOST, Host, TURN};
use crate::apis::server::Server;
use crate::checks::confirmation::Confirmation;
use crate::cluster::events::Events;
use crate::cluster::lookup::LiveLookup;
use crate::cluster::objects::Objects;
use crate::engine;
use crate::kinds::node_config::plan::{
    self, Inputs, Need, Next, Observed, Obstacle, Preflight, Step,
};
use crate::kinds::node_config::rollout::{Turns, count_turns};
use crate::kinds::node_config::{Claim, NODE_CONFIG, SECRET_SUFFIXES, rival};
use crate::policy::{Json, Lookup, Resource, ViewType};
use crate::preflight::{self, Networks};

/// More steps than any plan needs. Reaching it means that something undoes our writes.
const MOST_STEPS: usize = 40;
/// Hosts change in bursts, and each look at the turns wakes every queued NodeConfig.
const SETTLE: Duration = Duration::from_millis(250);
/// For obstacles whose end no watch reports, such as a rival that goes.
const RECHECK: Duration = Duration::from_secs(15);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct NodeConfigs {
    context: Context,
    objects: Objects,
    events: Events,
    reservations: Reservations,
    /// Lets one NodeConfig at a time claim a turn. Two that saw each other's claim would both give up.
    claiming: tokio::sync::Mutex<()>,
}

impl NodeConfigs {
    async fn observe(&self, namespace: &str, name: &str) -> Result<Option<Observed>, kube::Error> {
        let Some(config) = self.objects.get(&NODE_CONFIG, namespace, name).await? else {
            return Ok(None);
        };
        let host = self.objects.get(&HOST, namespace, name).await?;
        let mut observed = Observed { config, host, ..Observed::default() };
        let mut used = 0;
        for wanted in observed.wanted_secrets() {
            if let Some(secret) =
                self.objects.get(&Resource::SECRET, namespace, &wanted.name).await?
            {
                observed.add_secret(wanted, secret, &mut used);
            }
            if observed.has_too_much_data {
                break;
            }
        }
        Ok(Some(observed))
    }

    async fn look_up<T>(&self, question: impl Fn(Lookup<'_>) -> T) -> T {
        let lookup = LiveLookup::new(&self.objects, &self.context.caches, None);
        lookup.run(Instant::now() + LOOKUP_TIMEOUT, question).await
    }

    async fn inputs(&self, config: &Value, is_confirmed: bool, networks: &Networks) -> Inputs {
        let now = Timestamp::now();
        let (defaulted, refusal) = engine::revalidate(config, &self.context.config.borrow(), now);
        Inputs {
            defaulted,
            refusal,
            rival: self.look_up(|lookup| rival(config, lookup)).await,
            is_confirmed,
            hold_provisioning: self.context.hold_provisioning,
            preflight: if networks.0.is_empty() { Preflight::Off } else { Preflight::Due },
            now,
        }
    }

    async fn turns(&self, config: &Value, listed: Option<&[Value]>) -> Turns {
        let settings = self.context.config.borrow().clone();
        self.look_up(|lookup| count_turns(config, &settings.rollouts, listed, lookup)).await
    }

    /// Takes the plan's steps until it rests, and says when to look again.
    async fn follow_plan(
        &self,
        mut observed: Observed,
        is_confirmed: bool,
    ) -> Result<Option<Duration>, kube::Error> {
        let networks = Networks(self.context.config.borrow().preflight.networks());
        let mut inputs = self.inputs(&observed.config, is_confirmed, &networks).await;
        let mut claiming = None;
        for _ in 0..MOST_STEPS {
            match plan::next(&observed, &inputs) {
                Next::Rest => return Ok((!observed.is_synced()).then_some(RECHECK)),
                Next::Find(Need::Probes(targets)) => {
                    inputs.preflight = Preflight::Done(preflight::run(&targets, &networks).await);
                }
                Next::Find(Need::DryRun(write)) => {
                    let refusal = match self.objects.dry_run(&write).await {
                        Ok(()) => None,
                        Err(error) => Some(refusal(write.resource, &error).ok_or(error)?),
                    };
                    observed.note_dry_run(&write, refusal);
                }
                Next::Find(Need::CachedTurns) => {
                    observed.turns = Some(self.turns(&observed.config, None).await);
                }
                Next::Find(Need::CurrentTurns) => {
                    if claiming.is_none() {
                        claiming = Some(self.claiming.lock().await);
                    }
                    let listed = self.objects.list_labelled(&HOST, None, Some(TURN.into())).await?;
                    let listed = listed.unwrap_or_default();
                    observed.turns = Some(self.turns(&observed.config, Some(&listed)).await);
                }
                Next::Do(step) => {
                    if step.claims_server && !self.reservations.reserve(&observed.config) {
                        return Ok(Some(Duration::from_secs(1)));
                    }
                    let resource = step.write.resource;
                    if let Err(error) = self.take(*step, &mut observed).await {
                        let cause = refusal(resource, &error).ok_or(error)?;
                        let obstacle = Obstacle::write_refused(resource.kind, &cause);
                        if let Some(step) = plan::report(&observed, &inputs, &obstacle) {
                            self.take(step, &mut observed).await?;
                        }
                        break;
                    }
                }
            }
            // If the NodeConfig has gone or its spec has changed, `inputs` no longer describe it.
            let generation = "metadata.generation";
            if observed.config.at(generation) != inputs.defaulted.at(generation) {
                return Ok(None);
            }
        }
        Ok(Some(RECHECK))
    }

    /// The queued NodeConfigs, each time that the holders of turns change.
    fn queued_on_new_turns(&self) -> impl Stream<Item = ObjectId> + use<> {
        let caches = self.context.caches.clone();
        let mut known = Vec::new();
        caches.bursts(&ViewType::of::<Host>(), SETTLE).flat_map(move |()| {
            let holders: Vec<ObjectId> =
                caches.with_key::<Host>(TURN).iter().map(|host| ObjectId::of_view(host)).collect();
            let is_news = std::mem::replace(&mut known, holders.clone()) != holders;
            let queued = is_news.then(|| caches.with_key::<Claim>(Claim::QUEUED_KEY));
            stream::iter(queued.into_iter().flatten().map(|claim| ObjectId::of_view(&claim)))
        })
    }

    async fn take(&self, step: Step, observed: &mut Observed) -> Result<(), kube::Error> {
        let answer = self.objects.write(&step.write).await?;
        for event in step.events {
            self.events.publish(&observed.config, event).await;
        }
        observed.update(step.write.resource, answer);
        Ok(())
    }
}

impl Reconciler for NodeConfigs {
    const RESOURCE: Resource = NODE_CONFIG;

    fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            objects: Objects::new(context.client.clone()),
            events: Events::new(context.client.clone()),
            reservations: Reservations::default(),
            claiming: tokio::sync::Mutex::default(),
        }
    }

    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let Context { client, caches, .. } = self.context.clone();
        let users_of = move |ObjectId { namespace, name }| {
            let key = Claim::secret_key(&namespace, &name);
            let claims = caches.with_key::<Claim>(&key).into_iter();
            let mut names: Vec<_> = claims.map(|claim| claim.name.clone()).collect();
            names.extend(
                SECRET_SUFFIXES.iter().filter_map(|it| name.strip_suffix(it)).map(str::to_owned),
            );
            stream::iter(names.into_iter().map(move |name| ObjectId::new(&namespace, &name)))
        };
        let secrets = changes(client.clone(), Resource::SECRET).flat_map(users_of);
        let others = stream::select(secrets, self.queued_on_new_turns());
        stream::select(changes(client, HOST), others).boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        // Without its caches, a rival would go unseen.
        if !self.context.caches.synced() {
            return Ok(Some(Duration::from_secs(1)));
        }
        let confirmation = self.look_up(Confirmation::of_cluster).await;
        if confirmation == Confirmation::Undecided {
            return Ok(Some(Duration::from_secs(1)));
        }
        let Some(observed) = self.observe(namespace, name).await? else { return Ok(None) };
        self.follow_plan(observed, confirmation == Confirmation::Confirmed).await
    }
}

/// The cause of a failed write that retrying alone will not mend, as the user should hear of it.
fn refusal(resource: Resource, error: &kube::Error) -> Option<String> {
    let kube::Error::Api(status) = error else { return None };
    let cause = match status.code {
        _ if resource == NODE_CONFIG => return None,
        404 if resource == HOST => "Metal3's BareMetalHost CRD is not installed",
        // The message could quote the Secret.
        400 | 403 | 413 | 422 if resource == Resource::SECRET => &status.reason,
        400 | 403 | 413 | 422 => &status.message,
        // An older Metal3 lacks a field that was applied. The API server has no code for that, so
        // only its message tells this from a passing fault.
        500 if resource == HOST && status.message.contains("typed patch") => &status.message,
        _ => return None,
    };
    Some(cause.to_owned())
}

/// Servers just taken, whose hosts may not have reached the cache yet. Without this, two
/// NodeConfigs reconciled side by side could each find the other's server free.
#[derive(Default)]
struct Reservations(Mutex<HashMap<String, Reservation>>);

#[derive(Clone)]
struct Reservation {
    holder: ObjectId,
    since: Instant,
}

impl Reservations {
    const LIFETIME: Duration = Duration::from_secs(10);

    /// False if another NodeConfig has just taken the same server.
    fn reserve(&self, config: &Value) -> bool {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        held.retain(|_, reservation| reservation.since.elapsed() < Self::LIFETIME);
        let holder = ObjectId::of(config);
        let server = Server::of(config);
        let is_taken = |key: &String| held.get(key).is_some_and(|other| other.holder != holder);
        if server.conflicting_keys().iter().any(is_taken) {
            return false;
        }
        let reservation = Reservation { holder, since: Instant::now() };
        held.extend(server.keys().into_iter().map(|key| (key, reservation.clone())));
        true
    }
}
