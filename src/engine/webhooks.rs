//! The two webhook configurations, made from the list of kinds.

use std::collections::HashSet;

use serde_json::{Value, json};
use url::Url;

use super::KINDS;
use crate::policy::Profile;

/// Of both configurations.
pub(crate) const NAME: &str = "nodegate";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Mutate,
    Validate,
}

impl Phase {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

/// How the API server reaches nodegate.
#[derive(Clone, Debug)]
pub(crate) enum Endpoint {
    Url(Url),
    Service { name: String, namespace: String },
}

impl Endpoint {
    fn client_config(&self, path: &str) -> Value {
        match self {
            Self::Url(base) => {
                json!({"url": format!("{}{path}", base.as_str().trim_end_matches('/'))})
            }
            Self::Service { name, namespace } => {
                json!({"service": {"name": name, "namespace": namespace, "path": path, "port": 443}})
            }
        }
    }
}

/// Both configurations, without `caBundle`: the server fills that in.
pub(crate) fn configurations(endpoint: &Endpoint) -> [Value; 2] {
    [
        (Phase::Mutate, "MutatingWebhookConfiguration"),
        (Phase::Validate, "ValidatingWebhookConfiguration"),
    ]
    .map(|(phase, kind)| {
        // A webhook matches every version of its kind.
        let mut seen = HashSet::new();
        let kinds =
            KINDS.iter().filter(|validator| seen.insert(validator.profile.resource.to_string()));
        let webhooks = kinds.map(|validator| webhook(phase, &validator.profile, endpoint));
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {"name": NAME},
            "webhooks": webhooks.collect::<Vec<_>>(),
        })
    })
}

/// One webhook per kind, so that each can have its own conditions and failure policy.
fn webhook(phase: Phase, profile: &Profile, endpoint: &Endpoint) -> Value {
    let resource = &profile.resource;
    let (path, operations) = match phase {
        Phase::Mutate => ("/mutate", &["CREATE", "UPDATE"][..]),
        Phase::Validate if profile.reviews_delete => {
            ("/validate", &["CREATE", "UPDATE", "DELETE"][..])
        }
        Phase::Validate => ("/validate", &["CREATE", "UPDATE"][..]),
    };
    let conditions: Vec<Value> = (profile.match_conditions.iter())
        .map(|condition| json!({"name": condition.name, "expression": condition.expression}))
        .collect();
    let name = if profile.needs_group { resource.to_string() } else { resource.plural.to_owned() };
    let mut webhook = json!({
        "name": format!("{name}.nodegate.io"),
        "admissionReviewVersions": ["v1"],
        "clientConfig": endpoint.client_config(path),
        "failurePolicy": if profile.fails_open { "Ignore" } else { "Fail" },
        "matchPolicy": "Equivalent",
        "sideEffects": "None",
        "timeoutSeconds": 10,
        "rules": [{
            "apiGroups": [resource.group],
            // Every version, so that one we do not know gets a warning rather than silence.
            "apiVersions": ["*"],
            "resources": [resource.plural],
            "operations": operations,
            "scope": "Namespaced",
        }],
    });
    if let Some(webhook) = webhook.as_object_mut() {
        if !conditions.is_empty() {
            webhook.insert("matchConditions".to_owned(), json!(conditions));
        }
        if phase == Phase::Mutate {
            webhook.insert("reinvocationPolicy".to_owned(), json!("IfNeeded"));
        }
    }
    webhook
}
