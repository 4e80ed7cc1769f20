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
/// Not even annotations are kept: kubectl copies a Secret's contents into one.
pub(crate) type Identity = Watched<false>;

/// The events of every object of `resource`, or of those that `config` selects.
/// While its CRD is absent, a resource reads as empty.
pub(crate) fn watch<const WHOLE: bool>(
    client: kube::Client,
    resource: Resource,
    config: watcher::Config,
) -> impl Stream<Item = Event<Watched<WHOLE>>> + Send {
    watch_either(client, resource, None, config)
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
    let config = config.page_size(200);
    let start = move |version| {
        let served = api_resource(&Resource { version, ..resource });
        let api: Api<Watched<WHOLE>> = match &namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &served),
            None => Api::all_with(client.clone(), &served),
        };
        watcher::watcher(api, config.clone()).boxed()
    };
    // Most clusters will never have these, and nothing is guarded by them.
    let absent = if older_version.is_some() { 5 * RETRY } else { RETRY };
    let state = (start(resource.version), older_version, Duration::ZERO);
    stream::unfold(state, move |(mut events, untried, pause): (BoxStream<'static, _>, _, _)| {
        let start = start.clone();
        async move {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            Some(match events.next().await? {
                Ok(event) => (vec![event], (events, untried, Duration::ZERO)),
                Err(error) if is_not_served(&error) => match untried {
                    Some(older) => (Vec::new(), (start(older), None, Duration::ZERO)),
                    None => {
                        debug!(%resource, "not installed");
                        (
                            vec![Event::Init, Event::InitDone],
                            (start(resource.version), older_version, absent),
                        )
                    }
                },
                // The watcher lists again by itself.
                Err(watcher::Error::WatchError(status)) if status.code == 410 => {
                    (Vec::new(), (events, untried, RETRY))
                }
                Err(error) => {
                    warn!(%resource, error = root_cause(&error), "watch failed; retrying");
                    (Vec::new(), (events, untried, RETRY))
                }
            })
        }
    })
    .flat_map(stream::iter)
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
