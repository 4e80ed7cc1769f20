//! Keeps, beside each object of a kind, the ConfigMap of names that the kind renders.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use kube::runtime::watcher;
use serde_json::Value;
use tokio::time::Instant;

use super::Context;
use super::driver::{ObjectId, Reconciler};
use crate::apis::event::Event;
use crate::cluster::events::Events;
use crate::cluster::lookup::LiveLookup;
use crate::cluster::objects::Objects;
use crate::cluster::watch::watch_names;
use crate::engine::{self, ReviewContext};
use crate::kinds::azure::giant_swarm::config_map::{self, NAMES_LABEL, Step};
use crate::policy::{Caller, Json, Kind, RenderOptions, Rendering, Resource};

/// Releases are applied in bursts, and each change concerns every object.
const SETTLE: Duration = Duration::from_secs(1);
/// Only our own ConfigMaps are watched, so nothing tells us when another has gone.
const RECHECK: Duration = Duration::from_secs(30);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct DerivedNames<K> {
    context: Context,
    objects: Objects,
    events: Events,
    owners: Owners,
    kind: PhantomData<fn() -> K>,
}

/// The objects that have been reconciled, by the identity of their ConfigMaps.
#[derive(Clone, Default)]
struct Owners(Arc<Mutex<HashMap<ObjectId, Owner>>>);

struct Owner {
    id: ObjectId,
    /// What stands in its way, so that it is said only once.
    obstacle: Option<String>,
}

impl Owners {
    fn lock(&self) -> MutexGuard<'_, HashMap<ObjectId, Owner>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn all(&self) -> Vec<ObjectId> {
        self.lock().values().map(|owner| owner.id.clone()).collect()
    }
}

impl<K: Kind> DerivedNames<K> {
    fn config_map_of(namespace: &str, name: &str) -> ObjectId {
        ObjectId::new(namespace, &config_map::name(Self::RESOURCE.kind, name))
    }

    async fn render(&self, owner: &Value) -> Result<Rendering, String> {
        let validator = engine::validator_for(owner).ok_or("nodegate does not know this kind")?;
        let config = self.context.config.borrow().clone();
        let options = RenderOptions { show_secrets: false, kubernetes_version: None };
        let caller = Caller::default();
        let now = jiff::Timestamp::now();
        LiveLookup::new(&self.objects, &self.context.caches, None)
            .run(Instant::now() + LOOKUP_TIMEOUT, |lookup| {
                validator.render(
                    owner,
                    ReviewContext { caller, lookup, config: &config, now },
                    &options,
                )
            })
            .await
    }

    /// Brings the ConfigMap in step with its owner. Returns what stands in the way, if anything.
    async fn keep(
        &self,
        owner: &Value,
        ObjectId { namespace, name }: &ObjectId,
    ) -> Result<Option<String>, kube::Error> {
        let desired = match self.render(owner).await {
            Ok(rendering) => rendering.objects.into_iter().find(|object| object.name() == name),
            Err(why) => return Ok(Some(why)),
        };
        let live = self.objects.get(&Resource::CONFIG_MAP, namespace, name).await?;
        match config_map::next_step(owner, desired, live.as_ref()) {
            Step::Settled => {}
            Step::Create(object) => {
                drop(self.objects.create(&Resource::CONFIG_MAP, &object).await?)
            }
            Step::Write(write) => drop(self.objects.write(&write).await?),
            Step::Foreign => {
                return Ok(Some(format!("ConfigMap {name} is not owned by this object")));
            }
        }
        Ok(None)
    }
}

impl<K: Kind> Reconciler for DerivedNames<K> {
    const RESOURCE: Resource = K::PROFILE.resource;

    fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            objects: Objects::new(context.client.clone()),
            events: Events::new(context.client.clone()),
            owners: Owners::default(),
            kind: PhantomData,
        }
    }

    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let caches = &self.context.caches;
        let bursts = K::PROFILE.reads.iter().map(|source| caches.bursts(source, SETTLE).boxed());
        let owners = self.owners.clone();
        let inputs = stream::select_all(bursts).flat_map(move |()| stream::iter(owners.all()));

        let ours = format!("{NAMES_LABEL}={}", Self::RESOURCE.kind);
        let ours = watcher::Config::default().labels(&ours);
        let owners = self.owners.clone();
        let drift = watch_names(self.context.client.clone(), Resource::CONFIG_MAP, ours).flat_map(
            move |event| {
                stream::iter(match event {
                    watcher::Event::Apply(changed) | watcher::Event::Delete(changed) => {
                        let id = ObjectId::of_watched(&changed);
                        Vec::from_iter(owners.lock().get(&id).map(|owner| owner.id.clone()))
                    }
                    // A list does not say what was deleted while the watch was down.
                    watcher::Event::InitDone => owners.all(),
                    watcher::Event::Init | watcher::Event::InitApply(_) => Vec::new(),
                })
            },
        );
        stream::select(inputs, drift).boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        // Otherwise the versions of a Release that is not cached yet could be dropped.
        if !self.context.caches.synced() {
            return Ok(Some(SETTLE));
        }
        let owner = self.objects.get(&Self::RESOURCE, namespace, name).await?;
        // The garbage collector is about to take the ConfigMap, which must not come back.
        let Some(owner) = owner.filter(|owner| !owner.is_being_deleted()) else { return Ok(None) };
        let config_map = Self::config_map_of(namespace, name);
        let id = ObjectId::new(namespace, name);
        self.owners.lock().entry(config_map.clone()).or_insert(Owner { id, obstacle: None });

        let obstacle = self.keep(&owner, &config_map).await?;
        let before = (self.owners.lock().get_mut(&config_map))
            .and_then(|known| std::mem::replace(&mut known.obstacle, obstacle.clone()));
        let Some(note) = obstacle else { return Ok(None) };
        if before.as_ref() != Some(&note) {
            let event = Event { reason: "NamesNotPublished".to_owned(), note, is_warning: true };
            self.events.publish(&owner, event).await;
        }
        Ok(Some(RECHECK))
    }

    fn forget(&self, namespace: &str, name: &str) {
        self.owners.lock().remove(&Self::config_map_of(namespace, name));
    }
}
