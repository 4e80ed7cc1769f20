//! The NodeConfig controller: reads the cluster, and carries out what `kinds::node_config::plan`
//! says, one write at a time.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;

use super::Context;
use super::driver::{Events, Id, Reconciler, changes};
use crate::cluster::inquiry::Inquiry;
use crate::cluster::objects::Objects;
use crate::engine;
use crate::kinds::node_config::plan::{self, Observed, Obstacle, Preflight, Premises, Step};
use crate::kinds::node_config::{BMC_SECRET_SUFFIX, Claim, HOST, NODE_CONFIG, Server, rival};
use crate::policy::{Json, Resource};
use crate::preflight::{self, Networks};

/// More writes than any plan needs. Reaching it means that something undoes ours.
const MOST_WRITES: usize = 20;
/// For obstacles whose end no watch reports, such as a rival that goes.
const RECHECK: Duration = Duration::from_secs(15);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct NodeConfigs {
    context: Context,
    objects: Objects,
    events: Events,
    reservations: Reservations,
}

impl NodeConfigs {
    async fn observe(&self, namespace: &str, name: &str) -> Result<Option<Observed>, kube::Error> {
        let Some(config) = self.objects.get(&NODE_CONFIG, namespace, name).await? else {
            return Ok(None);
        };
        let host = self.objects.get(&HOST, namespace, name).await?;
        let mut observed = Observed { config, host, ..Observed::default() };
        for name in plan::secret_names(&observed.config) {
            let secret = self.objects.get(&Resource::SECRET, namespace, &name).await?;
            observed.secrets.extend(secret.map(|secret| (name, secret)));
        }
        Ok(Some(observed))
    }

    async fn premises(&self, config: &Value, networks: &Networks) -> Premises {
        let now = Timestamp::now();
        let (defaulted, refusal) = engine::vet(config, &self.context.config.borrow(), now);
        let rival = Inquiry::new(&self.objects, &self.context.caches, None)
            .run(Instant::now() + LOOKUP_TIMEOUT, |lookup| rival(config, lookup))
            .await;
        Premises {
            defaulted,
            refusal,
            rival,
            hold_provisioning: self.context.hold_provisioning,
            preflight: if networks.0.is_empty() { Preflight::Off } else { Preflight::Due },
            now,
        }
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
        }
    }

    fn triggers(&self) -> BoxStream<'static, Id> {
        let Context { client, caches, .. } = self.context.clone();
        let users_of = move |(namespace, name): Id| {
            let key = Claim::secret_key(&namespace, &name);
            let claims = caches.with_key::<Claim>(&key).into_iter();
            let mut names: Vec<_> = claims.map(|claim| claim.name.clone()).collect();
            names.extend(name.strip_suffix(BMC_SECRET_SUFFIX).map(str::to_owned));
            names.push(name);
            stream::iter(names.into_iter().map(move |name| (namespace.clone(), name)))
        };
        let secrets = changes(client.clone(), Resource::SECRET).flat_map(users_of);
        stream::select(changes(client, HOST), secrets).boxed()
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
        let Some(mut observed) = self.observe(namespace, name).await? else { return Ok(None) };
        let networks = Networks(self.context.config.borrow().preflight.networks());
        let mut premises = self.premises(&observed.config, &networks).await;
        for _ in 0..MOST_WRITES {
            if let Some(targets) = plan::probes(&observed, &premises) {
                premises.preflight = Preflight::Done(preflight::run(&targets, &networks).await);
            }
            let Some(step) = plan::next(&observed, &premises) else {
                return Ok((!observed.is_synced()).then_some(RECHECK));
            };
            if step.claims_server && !self.reservations.reserve(&observed.config) {
                return Ok(Some(Duration::from_secs(1)));
            }
            let resource = step.write.resource;
            if let Err(error) = self.take(step, &mut observed).await {
                let obstacle = refusal(resource, &error).ok_or(error)?;
                if let Some(step) = plan::report(&observed, &premises, &obstacle) {
                    self.take(step, &mut observed).await?;
                }
                break;
            }
            // The NodeConfig has gone, or is no longer the one that the premises are about.
            if observed.config.at("metadata.generation")
                != premises.defaulted.at("metadata.generation")
            {
                return Ok(None);
            }
        }
        Ok(Some(RECHECK))
    }
}

/// A failed write that retrying alone will not mend, as the user should hear of it.
fn refusal(resource: Resource, error: &kube::Error) -> Option<Obstacle> {
    let kube::Error::Api(status) = error else { return None };
    let cause = match status.code {
        _ if resource == NODE_CONFIG => return None,
        404 if resource == HOST => "Metal3's BareMetalHost CRD is not installed",
        // The message could quote the Secret.
        400 | 403 | 413 | 422 if resource == Resource::SECRET => &status.reason,
        400 | 403 | 413 | 422 => &status.message,
        // How an apply learns that an older Metal3 lacks one of its fields.
        500 if resource == HOST && status.message.contains("typed patch") => &status.message,
        _ => return None,
    };
    Some(Obstacle {
        reason: "WriteRefused",
        message: format!("cannot write the {}: {cause}", resource.kind),
    })
}

/// Servers just taken, whose hosts may not have reached the cache yet. Without this, two
/// NodeConfigs reconciled side by side could each find the other's server free.
#[derive(Default)]
struct Reservations(Mutex<HashMap<String, (String, Instant)>>);

impl Reservations {
    const LIFETIME: Duration = Duration::from_secs(10);

    fn reserve(&self, config: &Value) -> bool {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        held.retain(|_, (_, since)| since.elapsed() < Self::LIFETIME);
        let holder = format!("{}/{}", config.namespace(), config.name());
        let keys: Vec<String> = Server::of(config).keys().collect();
        if keys.iter().filter_map(|key| held.get(key)).any(|(other, _)| *other != holder) {
            return false;
        }
        held.extend(keys.into_iter().map(|key| (key, (holder.clone(), Instant::now()))));
        true
    }
}
