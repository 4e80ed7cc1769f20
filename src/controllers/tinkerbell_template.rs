//! Keeps each TinkerbellMachineTemplate's count of Hardware in its annotations and in metrics.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use tokio::time::Instant;

use super::Context;
use super::driver::{ObjectId, Reconciler};
use crate::apis::tinkerbell::Hardware;
use crate::cluster::events::Events;
use crate::cluster::lookup::LiveLookup;
use crate::cluster::objects::Objects;
use crate::kinds::tinkerbell::machine_template::{
    Capacity, TINKERBELL_TEMPLATE, TinkerbellTemplateSpec,
};
use crate::policy::{Resource, Shape, ViewType};
use crate::telemetry::METRICS;

/// Hardware changes in bursts, and each change concerns every template.
const SETTLE: Duration = Duration::from_secs(1);

pub(super) struct Templates {
    context: Context,
    objects: Objects,
    events: Events,
    shape: Shape,
    /// Those that have been counted, to be counted again when Hardware changes.
    known: Arc<Mutex<BTreeSet<ObjectId>>>,
}

impl Templates {
    fn known(&self) -> MutexGuard<'_, BTreeSet<ObjectId>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reconciler for Templates {
    const RESOURCE: Resource = TINKERBELL_TEMPLATE;

    fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            objects: Objects::new(context.client.clone()),
            events: Events::new(context.client.clone()),
            shape: Shape::of::<TinkerbellTemplateSpec>(),
            known: Arc::default(),
        }
    }

    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let known = self.known.clone();
        let bursts = self.context.caches.bursts(&ViewType::of::<Hardware>(), SETTLE);
        let all = move |()| stream::iter(known.lock().map(|ids| ids.clone()).unwrap_or_default());
        bursts.flat_map(all).boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        let Some(template) = self.objects.get(&Self::RESOURCE, namespace, name).await? else {
            return Ok(None);
        };
        self.known().insert(ObjectId::new(namespace, name));
        let capacity = LiveLookup::new(&self.objects, &self.context.caches, None)
            .run(Instant::now(), |lookup| Capacity::of(&template, &self.shape, lookup))
            .await;
        let Some(capacity) = capacity else {
            return Ok((!self.context.caches.synced()).then_some(SETTLE));
        };
        METRICS.template_hardware(namespace, name, capacity.counts());
        if let Some((write, event)) = capacity.update(&template) {
            self.objects.write(&write).await?;
            if let Some(event) = event {
                self.events.publish(&template, event).await;
            }
        }
        Ok(None)
    }

    fn forget(&self, namespace: &str, name: &str) {
        self.known().remove(&ObjectId::new(namespace, name));
        METRICS.forget_template(namespace, name, Capacity::STATES);
    }
}

/// A replica that no longer leads must not go on reporting old counts.
impl Drop for Templates {
    fn drop(&mut self) {
        self.known().iter().for_each(|ObjectId { namespace, name }| {
            METRICS.forget_template(namespace, name, Capacity::STATES)
        });
    }
}
