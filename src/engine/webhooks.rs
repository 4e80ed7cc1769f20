//! The two webhook configurations, made from the list of kinds.

use std::collections::HashSet;

use serde_json::{Value, json};
use url::Url;

use super::KINDS;
use crate::policy::{Profile, not_a_controller};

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
    fn client_config(&self, phase: Phase) -> Value {
        let path = format!("/{}", phase.word());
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
pub(crate) fn configurations(endpoint: &Endpoint, trusted_users: &[String]) -> [Value; 2] {
    [
        (Phase::Mutate, "MutatingWebhookConfiguration"),
        (Phase::Validate, "ValidatingWebhookConfiguration"),
    ]
    .map(|(phase, kind)| {
        // A webhook matches every version of its kind.
        let mut seen = HashSet::new();
        let kinds = KINDS.iter().filter(|kind| seen.insert(&kind.name));
        let webhooks = kinds.flat_map(|kind| {
            let of_kind = Webhooks { phase, profile: &kind.profile, endpoint, trusted_users };
            of_kind.ordinary().into_iter().chain(of_kind.guard())
        });
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {"name": NAME},
            "webhooks": webhooks.collect::<Vec<_>>(),
        })
    })
}

/// Each kind has webhooks of its own, so that it can have its own conditions and failure policy.
struct Webhooks<'a> {
    phase: Phase,
    profile: &'a Profile,
    endpoint: &'a Endpoint,
    trusted_users: &'a [String],
}

fn condition(name: &str, expression: &str) -> Value {
    json!({"name": name, "expression": Vec::from_iter(expression.split_whitespace()).join(" ")})
}

impl Webhooks<'_> {
    fn ordinary(&self) -> Option<Value> {
        let Profile { resource, reviews_writes, reviews_delete, guarded, .. } = self.profile;
        let mut operations = if *reviews_writes { vec!["CREATE", "UPDATE"] } else { vec![] };
        match self.phase {
            Phase::Mutate if !self.profile.mutates => return None,
            Phase::Validate if *reviews_delete && guarded.is_none() => operations.push("DELETE"),
            _ => {}
        }
        let own = self.profile.match_conditions.iter().map(|it| condition(it.name, it.expression));
        // Each write is reviewed once.
        let rest = guarded.map(|guarded| condition("not-guarded", &format!("!({guarded})")));
        let policy = if self.profile.fails_open { "Ignore" } else { "Fail" };
        let resources = [resource.plural.to_owned()];
        Some(self.webhook("", &operations, &resources, own.chain(rest).collect(), policy))
    }

    fn guard(&self) -> Option<Value> {
        let guarded = self.profile.guarded.filter(|_| self.phase == Phase::Validate)?;
        let plural = self.profile.resource.plural;
        let resources = [plural.to_owned(), format!("{plural}/status")];
        let conditions = vec![condition("guarded", guarded)];
        Some(self.webhook(
            "guard.",
            &["CREATE", "UPDATE", "DELETE"],
            &resources,
            conditions,
            "Fail",
        ))
    }

    fn webhook(
        &self,
        prefix: &str,
        operations: &[&str],
        resources: &[String],
        mut conditions: Vec<Value>,
        failure_policy: &str,
    ) -> Value {
        let Profile { resource, needs_group, trusts_controllers, .. } = self.profile;
        if *trusts_controllers {
            // The chart adds the second condition wherever it finds the first.
            conditions.push(condition("not-a-controller", &not_a_controller()));
            if !self.trusted_users.is_empty() {
                let listed =
                    format!("!(request.userInfo.username in {})", json!(self.trusted_users));
                conditions.push(json!({"name": "not-a-trusted-user", "expression": listed}));
            }
        }
        let name = if *needs_group { resource.to_string() } else { resource.plural.to_owned() };
        let mut webhook = json!({
            "name": format!("{prefix}{name}.nodegate.io"),
            "admissionReviewVersions": ["v1"],
            "clientConfig": self.endpoint.client_config(self.phase),
            "failurePolicy": failure_policy,
            "matchPolicy": "Equivalent",
            "sideEffects": "None",
            "timeoutSeconds": 10,
            "rules": [{
                "apiGroups": [resource.group],
                // Every version, so that one we do not know gets a warning rather than silence.
                "apiVersions": ["*"],
                "resources": resources,
                "operations": operations,
                "scope": if resource.namespaced { "Namespaced" } else { "Cluster" },
            }],
        });
        let optional = json!({
            "matchConditions": (!conditions.is_empty()).then_some(conditions),
            "reinvocationPolicy": (self.phase == Phase::Mutate).then_some("IfNeeded"),
        });
        json_patch::merge(&mut webhook, &optional);
        webhook
    }
}
