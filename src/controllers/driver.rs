//! What every controller shares: the work queue, retries, and waiting for the right CRD.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, Stream, StreamExt, future, stream};
use kube::ResourceExt;
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::reflector::{ObjectRef, store::Writer};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::Value;
use tracing::{Instrument, debug, info, info_span, warn};

use super::Context;
use super::scoped::Scoped;
use crate::cluster::client::{limited, root_cause};
use crate::cluster::objects::{api_resource, has_code};
use crate::cluster::watch::{FullObject, NameOnly, watch, watch_names};
use crate::engine;
use crate::policy::{Json, Resource, Seen};
use crate::telemetry::{GaugeGuard, METRICS};

const CRD: Resource = Resource {
    namespaced: false,
    ..Resource::new(
        "apiextensions.k8s.io",
        "v1",
        "CustomResourceDefinition",
        "customresourcedefinitions",
    )
};

/// The limit for each controller. The API server queues an account's requests together, so more would
/// hold up the Lease's renewal and the webhook's look-ups.
const REQUESTS_AT_ONCE: usize = 8;
const RETRY: Duration = Duration::from_secs(5);
/// A conflict only means that someone else wrote first.
const RETRY_AFTER_CONFLICT: Duration = Duration::from_millis(200);

/// Names an object of a kind that is known from the context.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ObjectId {
    pub namespace: String,
    pub name: String,
}

impl ObjectId {
    pub(super) fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub(super) fn of(object: &Value) -> Self {
        Self::new(object.namespace(), object.name())
    }

    pub(super) fn of_view<V>(seen: &Seen<V>) -> Self {
        Self::new(&seen.namespace, &seen.name)
    }

    pub(super) fn of_watched(object: &NameOnly) -> Self {
        Self { namespace: object.namespace().unwrap_or_default(), name: object.name_any() }
    }
}

pub(super) trait Reconciler: Send + Sync + 'static {
    const RESOURCE: Resource;
    /// How many objects are reconciled at once. 0 sets no limit.
    const CONCURRENCY: u16 = 8;
    /// The client has no timeout of its own, and a stuck request must not hold a worker for ever.
    const TIMEOUT: Duration = Duration::from_secs(60);

    fn new(context: &Context) -> Self;

    /// The objects to look at again because something else has changed.
    fn triggers(&self) -> BoxStream<'static, ObjectId>;

    /// Brings one object in step, and says when to look again if nothing changes.
    fn reconcile(
        &self,
        namespace: &str,
        name: &str,
    ) -> impl Future<Output = Result<Option<Duration>, kube::Error>> + Send;

    /// Drops what is held in memory about an object that has gone.
    fn forget(&self, _namespace: &str, _name: &str) {}
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("timed out")]
    Timeout(#[from] tokio::time::error::Elapsed),
}

impl Error {
    fn is_conflict(&self) -> bool {
        matches!(self, Self::Api(error) if has_code(error, 409))
    }
}

/// Runs an `R` for as long as the installed CRD can store all that it writes.
pub(super) fn run<R: Reconciler>(context: Context) -> BoxFuture<'static, ()> {
    let context = Context { client: limited(&context.client, REQUESTS_AT_ONCE), ..context };
    let reconciler = Arc::new(Scoped::<R>::new(&context));
    let resource = R::RESOURCE;
    let running = METRICS.controller(resource.kind);
    async move {
        let mut states = pin!(definition_states(context.client.clone(), resource));
        let mut next = states.next().await;
        while let Some(state) = next {
            let other_state = states.as_mut().skip_while(|next| future::ready(*next == state));
            let mut other_state = pin!(other_state);
            next = match &state {
                Definition::Usable => {
                    info!(%resource, "controller started");
                    let _running = GaugeGuard::new(running.clone());
                    tokio::select! {
                        () = work(reconciler.clone(), context.client.clone()) => return,
                        next = other_state.next() => next,
                    }
                }
                Definition::Unusable(why) => {
                    warn!(%resource, why, "controller idle; apply the output of `nodegate crds`");
                    other_state.next().await
                }
            };
        }
    }
    .boxed()
}

/// Whether the installed CRD can store all that a controller writes.
#[derive(PartialEq)]
enum Definition {
    Usable,
    /// With the reason.
    Unusable(String),
}

/// The state of a kind's CRD, each time that it changes. Other projects' CRDs count as usable.
fn definition_states(client: kube::Client, resource: Resource) -> impl Stream<Item = Definition> {
    if !engine::is_ours(&resource) {
        return stream::iter([Definition::Usable]).chain(stream::pending()).boxed();
    }
    let only = watcher::Config::default().fields(&format!("metadata.name={resource}"));
    let mut installed = Value::Null;
    let state = move |event: watcher::Event<FullObject>| {
        let settled = !matches!(event, watcher::Event::Init | watcher::Event::InitApply(_));
        match event {
            watcher::Event::Init | watcher::Event::Delete(_) => installed = Value::Null,
            watcher::Event::InitApply(crd) | watcher::Event::Apply(crd) => installed = crd.object,
            watcher::Event::InitDone => {}
        }
        let fault = settled.then(|| engine::definition_fault(&resource, &installed));
        future::ready(fault.map(|fault| fault.map_or(Definition::Usable, Definition::Unusable)))
    };
    watch(client, CRD, only).filter_map(state).boxed()
}

async fn work<R: Reconciler>(reconciler: Arc<R>, client: kube::Client) {
    let resource = api_resource(&R::RESOURCE);
    // The queue holds names only. Reconcilers read what they need afresh, because acting on a
    // stale copy could wipe a server.
    let names = Writer::<NameOnly>::new(resource.clone());
    let reader = names.as_reader();
    let forgetful = reconciler.clone();
    let forget = move |ObjectId { namespace, name }| forgetful.forget(&namespace, &name);
    let changes = once_stored(names, watch(client, R::RESOURCE, Default::default()), forget);
    let reference = {
        let resource = resource.clone();
        move |ObjectId { namespace, name }| {
            ObjectRef::new_with(&name, resource.clone()).within(&namespace)
        }
    };
    Controller::for_stream_with(changes.map(Ok), reader, resource)
        .with_config(controller::Config::default().concurrency(R::CONCURRENCY))
        .reconcile_on(reconciler.triggers().map(reference))
        .run(reconcile, retry, reconciler)
        .for_each(|_| future::ready(()))
        .await;
}

/// Each new or changed object, as soon as it is in `names`.
///
/// The queue drops a name that the store lacks, and a list reaches the store only with its last
/// page. So the objects of a list are announced when it ends. Otherwise one that was created while
/// the watch was down would never be reconciled.
fn once_stored(
    mut names: Writer<NameOnly>,
    events: impl Stream<Item = watcher::Event<NameOnly>>,
    forget: impl Fn(ObjectId),
) -> impl Stream<Item = NameOnly> {
    let store = names.as_reader();
    events.flat_map(move |event| {
        let ids = || {
            store.state().iter().map(|object| ObjectId::of_watched(object)).collect::<HashSet<_>>()
        };
        let before = matches!(event, watcher::Event::InitDone).then(ids).unwrap_or_default();
        names.apply_watcher_event(&event);
        stream::iter(match event {
            watcher::Event::Apply(object) => vec![object],
            watcher::Event::Delete(gone) => {
                forget(ObjectId::of_watched(&gone));
                Vec::new()
            }
            watcher::Event::InitDone => {
                before.difference(&ids()).cloned().for_each(&forget);
                store.state().into_iter().map(Arc::unwrap_or_clone).collect()
            }
            watcher::Event::Init | watcher::Event::InitApply(_) => Vec::new(),
        })
    })
}

async fn reconcile<R: Reconciler>(
    object: Arc<NameOnly>,
    reconciler: Arc<R>,
) -> Result<Action, Error> {
    let ObjectId { namespace, name } = ObjectId::of_watched(&object);
    let span = info_span!("reconcile", kind = R::RESOURCE.kind, namespace, name);
    let done = reconciler.reconcile(&namespace, &name).instrument(span);
    let started = Instant::now();
    let outcome = async { Ok(tokio::time::timeout(R::TIMEOUT, done).await??) }.await;
    let result = match &outcome {
        Ok(_) => "ok",
        Err(error) if Error::is_conflict(error) => "conflict",
        Err(_) => "error",
    };
    METRICS.reconcile(R::RESOURCE.kind, result, started.elapsed());
    Ok(outcome?.map_or_else(Action::await_change, Action::requeue))
}

fn retry<R: Reconciler>(object: Arc<NameOnly>, error: &Error, _: Arc<R>) -> Action {
    let kind = R::RESOURCE.kind;
    let namespace = object.namespace();
    let name = object.name_any();
    if error.is_conflict() {
        debug!(kind, namespace, name, "changed meanwhile; retrying");
        return Action::requeue(RETRY_AFTER_CONFLICT);
    }
    warn!(kind, namespace, name, error = root_cause(error), "reconcile failed; retrying");
    Action::requeue(RETRY)
}

/// The identity of each object of `resource` as it appears, changes or goes.
pub(super) fn changes(
    client: kube::Client,
    resource: Resource,
) -> impl Stream<Item = ObjectId> + Send {
    let events = watch_names(client, resource, Default::default()).map(Ok);
    events
        .touched_objects()
        .filter_map(|object| future::ready(object.ok().as_ref().map(ObjectId::of_watched)))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use kube::runtime::watcher::Event::{Init, InitApply, InitDone};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_relist_announces_only_stored_objects_and_forgets_those_that_went() {
        let listed = |name| {
            let object = json!({"metadata": {"namespace": "lab", "name": name}});
            InitApply(serde_json::from_value(object).unwrap())
        };
        let events = [Init, listed("old"), InitDone, Init, listed("new"), InitDone];
        let names = Writer::<NameOnly>::new(api_resource(&Resource::SECRET));
        let (store, forgotten) = (names.as_reader(), RefCell::new(Vec::new()));
        let announced =
            once_stored(names, stream::iter(events), |id| forgotten.borrow_mut().push(id.name))
                .map(|object| {
                    (object.name_any(), store.find(|o| o.name_any() == object.name_any()).is_some())
                })
                .collect::<Vec<_>>()
                .now_or_never();
        assert_eq!(announced.unwrap(), [("old".to_owned(), true), ("new".to_owned(), true)]);
        assert_eq!(forgotten.into_inner(), ["old"]);
    }
}
