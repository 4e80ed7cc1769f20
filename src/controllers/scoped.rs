//! Keeps a reconciler within the [`Scope`](super::Scope).

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};

use super::Context;
use super::driver::{ObjectId, Reconciler};
use super::scope::Coverage;
use crate::apis::event::Event;
use crate::cluster::events::Events;
use crate::cluster::objects::Objects;
use crate::policy::Resource;

/// A reconciler that is kept from the objects that the webhook does not review.
pub(super) struct Scoped<R> {
    inner: R,
    context: Context,
    /// The objects that were left alone, to be looked at again when the scope changes.
    skipped: Arc<Skipped>,
}

#[derive(Default)]
struct Skipped(Mutex<HashMap<ObjectId, Coverage>>);

impl Skipped {
    fn lock(&self) -> MutexGuard<'_, HashMap<ObjectId, Coverage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R: Reconciler> Reconciler for Scoped<R> {
    const RESOURCE: Resource = R::RESOURCE;
    const CONCURRENCY: u16 = R::CONCURRENCY;
    const TIMEOUT: Duration = R::TIMEOUT;

    fn new(context: &Context) -> Self {
        Self { inner: R::new(context), context: context.clone(), skipped: Arc::default() }
    }

    fn triggers(&self) -> BoxStream<'static, ObjectId> {
        let scope = self.context.scope.clone();
        let skipped = self.skipped.clone();
        let affected = self.context.scope.changes().flat_map(move |()| {
            let skipped = skipped.lock();
            let changed = (skipped.iter())
                .filter(|(id, was)| scope.coverage(&R::RESOURCE, &id.namespace) != **was);
            stream::iter(changed.map(|(id, _)| id.clone()).collect::<Vec<_>>())
        });
        stream::select(self.inner.triggers(), affected).boxed()
    }

    async fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Duration>, kube::Error> {
        let id = ObjectId::new(namespace, name);
        let (coverage, before) = {
            // Under the lock, so that a change of scope cannot pass unnoticed in between.
            let mut skipped = self.skipped.lock();
            match self.context.scope.coverage(&R::RESOURCE, namespace) {
                Coverage::Reviewed => (Coverage::Reviewed, skipped.remove(&id)),
                coverage => (coverage, skipped.insert(id, coverage)),
            }
        };
        match coverage {
            Coverage::Reviewed => return self.inner.reconcile(namespace, name).await,
            Coverage::NotReviewed(why) if before != Some(coverage) => {
                self.inner.forget(namespace, name);
                let client = &self.context.client;
                let object =
                    Objects::new(client.clone()).get(&R::RESOURCE, namespace, name).await?;
                let note = format!("nodegate does not act on this object: {why}");
                let event = Event { reason: "NotReviewed".to_owned(), note, is_warning: true };
                if let Some(object) = object {
                    Events::new(client.clone()).publish(&object, event).await;
                }
            }
            Coverage::NotReviewed(_) | Coverage::Unknown => {}
        }
        Ok(None)
    }

    fn forget(&self, namespace: &str, name: &str) {
        self.skipped.lock().remove(&ObjectId::new(namespace, name));
        self.inner.forget(namespace, name);
    }
}
