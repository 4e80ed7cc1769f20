//! Watches of any resource that outlast errors, and wait for a CRD that is not installed yet.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt};
use kube::api::{Api, ApiResource, DynamicObject, ObjectMeta};
use kube::core::DynamicResourceScope;
use kube::runtime::watcher::{self, Event};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tracing::{debug, warn};

use super::client::root_cause;
use super::objects::{api_resource, has_code};
use crate::policy::{Json, Resource};
use crate::syntax::json::Trimmed;

const RETRY: Duration = Duration::from_secs(2);

/// A watched object, or with `WHOLE` false no more than its identity.
#[derive(Clone)]
pub(crate) struct Watched<const WHOLE: bool> {
    identity: ObjectMeta,
    pub object: Value,
}

pub(crate) type FullObject = Watched<true>;
/// Only the name, namespace and version. Annotations are dropped too, because kubectl copies a
/// Secret's contents into one.
pub(crate) type NameOnly = Watched<false>;

/// The events of every object of `resource`, or of those that `config` selects.
/// While its CRD is absent, a resource reads as empty.
pub(crate) fn watch<const WHOLE: bool>(
    client: kube::Client,
    resource: Resource,
    config: watcher::Config,
) -> impl Stream<Item = Event<Watched<WHOLE>>> + Send {
    watch_either(client, resource, None, config)
}

/// Like [`watch`], for a caller that only needs to know which objects change.
pub(crate) fn watch_names(
    client: kube::Client,
    resource: Resource,
    config: watcher::Config,
) -> impl Stream<Item = Event<NameOnly>> + Send {
    watch(client, resource, config)
}

/// Like [`watch`], but reads `older_version` while that of `resource` is not served.
pub(crate) fn watch_either<const WHOLE: bool>(
    client: kube::Client,
    resource: Resource,
    older_version: Option<&'static str>,
    config: watcher::Config,
) -> impl Stream<Item = Event<Watched<WHOLE>>> + Send {
    start(client, resource, older_version, None, config)
}

/// Like [`watch`], in one namespace if that is given.
pub(crate) fn watch_in(
    client: kube::Client,
    resource: Resource,
    namespace: Option<&str>,
    config: watcher::Config,
) -> impl Stream<Item = Event<FullObject>> + Send + use<> {
    start(client, resource, None, namespace.map(str::to_owned), config)
}

fn start<const WHOLE: bool>(
    client: kube::Client,
    resource: Resource,
    older_version: Option<&'static str>,
    namespace: Option<String>,
    config: watcher::Config,
) -> impl Stream<Item = Event<Watched<WHOLE>>> + Send {
    // Small pages keep the peak of a list low.
    let target =
        WatchTarget { client, resource, older_version, namespace, config: config.page_size(200) };
    let watch = RunningWatch {
        events: target.open(resource.version),
        untried_version: older_version,
        pause: Duration::ZERO,
        target,
    };
    let next = |mut watch: RunningWatch<WHOLE>| async move { Some((watch.next().await?, watch)) };
    stream::unfold(watch, next).flat_map(stream::iter)
}

/// What is watched.
struct WatchTarget {
    client: kube::Client,
    resource: Resource,
    older_version: Option<&'static str>,
    namespace: Option<String>,
    config: watcher::Config,
}

type RawEvents<const WHOLE: bool> = BoxStream<'static, watcher::Result<Event<Watched<WHOLE>>>>;

impl WatchTarget {
    fn open<const WHOLE: bool>(&self, version: &'static str) -> RawEvents<WHOLE> {
        let served = api_resource(&Resource { version, ..self.resource });
        let api: Api<Watched<WHOLE>> = match &self.namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &served),
            None => Api::all_with(self.client.clone(), &served),
        };
        watcher::watcher(api, self.config.clone()).boxed()
    }
}

struct RunningWatch<const WHOLE: bool> {
    target: WatchTarget,
    events: RawEvents<WHOLE>,
    /// The version to try next if the current one is not served.
    untried_version: Option<&'static str>,
    /// How long to wait before the next event is asked for.
    pause: Duration,
}

impl<const WHOLE: bool> RunningWatch<WHOLE> {
    /// What to pass on for the watcher's next event or error, which may be nothing.
    async fn next(&mut self) -> Option<Vec<Event<Watched<WHOLE>>>> {
        if !self.pause.is_zero() {
            tokio::time::sleep(std::mem::take(&mut self.pause)).await;
        }
        match self.events.next().await? {
            Ok(event) => return Some(vec![event]),
            Err(error) if is_not_served(&error) => return Some(self.try_other_version()),
            // The watch has fallen too far behind, and the watcher lists again by itself.
            Err(watcher::Error::WatchError(status)) if status.code == 410 => {}
            Err(error) => {
                let resource = self.target.resource;
                warn!(%resource, error = root_cause(&error), "watch failed; retrying");
            }
        }
        self.pause = RETRY;
        Some(Vec::new())
    }

    /// When no version is left to try, it gives an empty list and begins again after a pause.
    fn try_other_version(&mut self) -> Vec<Event<Watched<WHOLE>>> {
        if let Some(older) = self.untried_version.take() {
            self.events = self.target.open(older);
            return Vec::new();
        }
        let WatchTarget { resource, older_version, .. } = self.target;
        debug!(%resource, "not installed");
        self.events = self.target.open(resource.version);
        self.untried_version = older_version;
        // Resources with two versions are Cluster API's, which most clusters will never install.
        self.pause = if older_version.is_some() { 5 * RETRY } else { RETRY };
        vec![Event::Init, Event::InitDone]
    }
}

fn is_not_served(error: &watcher::Error) -> bool {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => {
            has_code(error, 404)
        }
        WatchError(status) => status.code == 404,
        _ => false,
    }
}

impl<'de, const WHOLE: bool> Deserialize<'de> for Watched<WHOLE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Trimmed(object) = Trimmed::deserialize(deserializer)?;
        let text = |fields| object.at(fields).as_str().map(str::to_owned);
        let identity = ObjectMeta {
            name: text("metadata.name"),
            namespace: text("metadata.namespace"),
            resource_version: text("metadata.resourceVersion"),
            ..ObjectMeta::default()
        };
        Ok(Self { identity, object: if WHOLE { object } else { Value::Null } })
    }
}

impl<const WHOLE: bool> fmt::Debug for Watched<WHOLE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity.fmt(f)
    }
}

impl<const WHOLE: bool> kube::Resource for Watched<WHOLE> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn metadata_api() -> bool {
        !WHOLE
    }

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::kind(resource)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::group(resource)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::version(resource)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        DynamicObject::plural(resource)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.identity
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.identity
    }
}
