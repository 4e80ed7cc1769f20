//! The one object that a stack has in the tenant: the registration of its webhook.

use serde_json::{Value, json};

use super::drift::{Derived, MARK};
use super::inputs::{decoded, encoded};
use super::stack::WEBHOOK;
use crate::pki::Bundle;
use crate::policy::{Json, Resource};

pub(crate) const NAME: &str = "machine-controller.kubermatic.io";

pub(crate) const RESOURCE: Resource = Resource {
    namespaced: false,
    has_status: false,
    ..Resource::new(
        "admissionregistration.k8s.io",
        "v1",
        "MutatingWebhookConfiguration",
        "mutatingwebhookconfigurations",
    )
};

pub(crate) const MACHINE: Resource =
    Resource::new("cluster.k8s.io", "v1alpha1", "Machine", "machines");

/// The registration as it should be. It names the webhook by a URL, because the tenant would look
/// for a Service in its own cluster. It spells out every field that the API server would fill, so
/// that any further field can be treated as drift.
pub(crate) fn derive(namespace: &str, cas: &Bundle) -> Derived {
    let webhooks = ["machinedeployments", MACHINE.plural].map(|plural| {
        json!({
            "name": format!("{NAME}-{plural}"),
            "clientConfig": {
                "url": format!("https://{WEBHOOK}.{namespace}.svc/{plural}"),
                "caBundle": (!cas.is_empty()).then(|| encoded(&cas.pem())),
            },
            "rules": [{
                "apiGroups": [MACHINE.group],
                "apiVersions": [MACHINE.version],
                "resources": [plural],
                "operations": ["CREATE", "UPDATE"],
                "scope": "*",
            }],
            "admissionReviewVersions": ["v1", "v1beta1"],
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
            "reinvocationPolicy": "Never",
            "timeoutSeconds": 10,
        })
    });
    let metadata = json!({"name": NAME, "annotations": {MARK: namespace}});
    Derived::new(RESOURCE, json!({"metadata": metadata, "webhooks": webhooks}), &["webhooks"])
}

/// The CAs that each entry of a registration trusts.
pub(crate) fn bundles(live: &Value) -> Vec<Bundle> {
    let bundle = |webhook: &Value| Bundle::parse(&decoded(webhook.at("clientConfig.caBundle")));
    live.list("webhooks").iter().map(bundle).collect()
}
