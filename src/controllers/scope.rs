//! Where controllers may act: only where the webhook reviews.
//!
//! Only a review checks that an author may use the Secrets and machines that an object names.

use std::collections::HashMap;
use std::pin::pin;

use futures::stream::{self, BoxStream, StreamExt};
use kube::runtime::watcher::{self, Event};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::watch;

use crate::checks::access::CALLER_ACCESS;
use crate::cluster::watch::{FullObject, watch as watch_objects};
use crate::engine;
use crate::engine::webhooks::{NAME, OPEN_TWIN, Phase};
use crate::policy::selector::{LabelSelector, Labels};
use crate::policy::{Json, Resource};

const CONFIGURATION: Resource = Resource {
    namespaced: false,
    ..Resource::new(
        "admissionregistration.k8s.io",
        "v1",
        "ValidatingWebhookConfiguration",
        "validatingwebhookconfigurations",
    )
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Coverage {
    Reviewed,
    /// With the reason, for the object's author.
    NotReviewed(&'static str),
    /// The configuration or the namespace has not been seen yet.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Scope(watch::Receiver<ScopeState>);

impl Scope {
    /// `selector` holds even if no webhook configuration is ever seen.
    pub(crate) fn follow(client: kube::Client, selector: LabelSelector) -> Self {
        let (sender, receiver) = watch::channel(ScopeState { selector, ..ScopeState::default() });
        tokio::spawn(async move {
            tokio::join!(follow_webhooks(&client, &sender), follow_namespaces(&client, &sender))
        });
        Self(receiver)
    }

    pub(super) fn coverage(&self, resource: &Resource, namespace: &str) -> Coverage {
        self.0.borrow().coverage(resource, namespace)
    }

    /// Yields whenever [`Self::coverage`] may have changed.
    pub(super) fn changes(&self) -> BoxStream<'static, ()> {
        let next = |mut state: watch::Receiver<ScopeState>| async {
            state.changed().await.ok().map(|()| ((), state))
        };
        stream::unfold(self.0.clone(), next).boxed()
    }
}

async fn follow_webhooks(client: &kube::Client, state: &watch::Sender<ScopeState>) {
    let ours = watcher::Config::default().fields(&format!("metadata.name={NAME}"));
    let mut events = pin!(watch_objects(client.clone(), CONFIGURATION, ours));
    while let Some(event) = events.next().await {
        state.send_modify(|state| state.note_configuration(event));
    }
}

async fn follow_namespaces(client: &kube::Client, state: &watch::Sender<ScopeState>) {
    // Namespaces are watched only once there is a selector, which saves memory and a permission.
    drop(state.subscribe().wait_for(ScopeState::has_selector).await);
    let mut events = pin!(watch_objects(client.clone(), Resource::NAMESPACE, Default::default()));
    let mut listed = HashMap::new();
    let entry = |FullObject { object, .. }| {
        let labels = Labels::deserialize(object.at("metadata.labels")).unwrap_or_default();
        (object.name().to_owned(), labels)
    };
    while let Some(event) = events.next().await {
        match event {
            Event::Init => listed.clear(),
            Event::InitApply(namespace) => listed.extend([entry(namespace)]),
            Event::InitDone => state.send_modify(|s| s.namespaces = std::mem::take(&mut listed)),
            Event::Apply(namespace) => {
                state.send_modify(|state| state.namespaces.extend([entry(namespace)]))
            }
            Event::Delete(gone) => {
                state.send_modify(|state| drop(state.namespaces.remove(gone.object.name())))
            }
        }
    }
}

#[derive(Default)]
struct ScopeState {
    selector: LabelSelector,
    is_loaded: bool,
    /// As last seen. They are kept when the configuration is deleted, as someone may do during an
    /// outage, so that controllers do not start to act in more namespaces.
    webhooks: Option<Vec<Webhook>>,
    namespaces: HashMap<String, Labels>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Webhook {
    name: String,
    client_config: Value,
    rules: Vec<Value>,
    namespace_selector: LabelSelector,
    object_selector: LabelSelector,
}

impl Webhook {
    fn is_called_for(&self, resource: &Resource, operation: &str) -> bool {
        // A kind may have a second webhook that fails open, which gets no write that needs an
        // access check. The guard's path checks no access at all.
        let calls_guard = |field| self.client_config.text(field).ends_with(Phase::Guard.word());
        if self.name.starts_with(OPEN_TWIN) || ["url", "service.path"].into_iter().any(calls_guard)
        {
            return false;
        }
        self.rules.iter().any(|rule| {
            let has = |field, wanted| rule.list(field).iter().any(|it| it == wanted || it == "*");
            has("apiGroups", resource.group)
                && has("resources", resource.plural)
                && has("operations", operation)
        })
    }
}

impl ScopeState {
    fn note_configuration(&mut self, event: Event<FullObject>) {
        match event {
            Event::InitApply(found) | Event::Apply(found) => {
                self.webhooks = Vec::deserialize(found.object.at("webhooks")).ok().or(Some(vec![]));
            }
            Event::InitDone => self.is_loaded = true,
            Event::Init | Event::Delete(_) => {}
        }
    }

    fn has_selector(&self) -> bool {
        !self.selector.is_empty()
            || self.webhooks.iter().flatten().any(|webhook| !webhook.namespace_selector.is_empty())
    }

    fn coverage(&self, resource: &Resource, namespace: &str) -> Coverage {
        const LEFT_OUT: Coverage =
            Coverage::NotReviewed("the webhook's namespaceSelector leaves this namespace out");
        let labels = self.namespaces.get(namespace);
        if !self.is_loaded || (labels.is_none() && self.has_selector()) {
            return Coverage::Unknown;
        }
        let selects = |selector: &LabelSelector| labels.is_none_or(|all| selector.matches(all));
        if !selects(&self.selector) {
            return LEFT_OUT;
        }
        let Some(webhooks) = &self.webhooks else { return Coverage::Reviewed };
        for operation in ["CREATE", "UPDATE"] {
            let of_kind = || webhooks.iter().filter(|it| it.is_called_for(resource, operation));
            let here = || of_kind().filter(|webhook| selects(&webhook.namespace_selector));
            if of_kind().next().is_some() && here().next().is_none() {
                return LEFT_OUT;
            }
            // An author can store an object unreviewed, and add the selected label afterwards.
            if checks_access(resource) && !here().any(|it| it.object_selector.is_empty()) {
                return Coverage::NotReviewed(
                    "the webhook for this kind is switched off or has an objectSelector",
                );
            }
        }
        Coverage::Reviewed
    }
}

/// Whether the kind's review checks its author's access. If not, its controller may run without one.
fn checks_access(resource: &Resource) -> bool {
    engine::validator(resource.group, resource.version, resource.kind).is_none_or(|validator| {
        validator.profile.rules.iter().any(|rules| rules.contains(&&CALLER_ACCESS))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::webhooks::{Endpoint, configurations};
    use crate::kinds::node_config::NODE_CONFIG;
    use crate::kinds::tinkerbell::machine_template::TINKERBELL_TEMPLATE;

    /// Our own configuration, with `change` merged into each webhook.
    fn configuration(change: Value) -> FullObject {
        let endpoint = Endpoint::Url("https://example.test".parse().unwrap());
        let [_, mut ours] = configurations(&endpoint, &Default::default(), &[]);
        let webhooks = ours["webhooks"].as_array_mut().unwrap();
        webhooks.iter_mut().for_each(|webhook| json_patch::merge(webhook, &change));
        serde_json::from_value(ours).unwrap()
    }

    fn state(events: impl IntoIterator<Item = Event<FullObject>>) -> ScopeState {
        let namespace = |name: &str| (name.to_owned(), [("name".into(), name.into())].into());
        let mut state =
            ScopeState { namespaces: ["in", "out"].map(namespace).into(), ..ScopeState::default() };
        events.into_iter().for_each(|event| state.note_configuration(event));
        state
    }

    fn with(change: Value) -> ScopeState {
        state([Event::InitApply(configuration(change)), Event::InitDone])
    }

    fn acts(state: &ScopeState, resource: Resource) -> [bool; 2] {
        ["in", "out"].map(|namespace| state.coverage(&resource, namespace) == Coverage::Reviewed)
    }

    fn only_in() -> Value {
        json!({"matchLabels": {"name": "in"}})
    }

    #[test]
    fn nothing_is_acted_on_before_the_configuration_and_the_namespace_are_known() {
        assert_eq!(state([]).coverage(&NODE_CONFIG, "in"), Coverage::Unknown);
        let selective = with(json!({"namespaceSelector": only_in()}));
        assert_eq!(selective.coverage(&NODE_CONFIG, "new"), Coverage::Unknown);
        assert_eq!(with(json!({})).coverage(&NODE_CONFIG, "new"), Coverage::Reviewed);
    }

    #[test]
    fn a_namespace_selector_binds_every_controller_and_outlasts_its_configuration() {
        let selective = || configuration(json!({"namespaceSelector": only_in()}));
        let state = state([Event::InitDone, Event::Apply(selective()), Event::Delete(selective())]);
        assert_eq!(acts(&state, NODE_CONFIG), [true, false]);
        assert_eq!(acts(&state, TINKERBELL_TEMPLATE), [true, false]);
    }

    #[test]
    fn without_a_configuration_only_the_flag_counts() {
        let mut state = state([Event::InitDone]);
        assert_eq!(acts(&state, NODE_CONFIG), [true, true]);
        state.selector = serde_json::from_value(only_in()).unwrap();
        assert_eq!(acts(&state, NODE_CONFIG), [true, false]);
    }

    #[test]
    fn a_review_that_authors_can_avoid_stops_the_controllers_that_rely_on_it() {
        let creates = json!({"apiGroups": ["*"], "resources": ["*"], "operations": ["CREATE"]});
        for change in [
            json!({"rules": []}),
            json!({"rules": [creates]}),
            json!({"objectSelector": only_in()}),
        ] {
            let state = with(change);
            assert_eq!(acts(&state, NODE_CONFIG), [false, false]);
            assert_eq!(acts(&state, TINKERBELL_TEMPLATE), [true, true]);
        }
    }
}
