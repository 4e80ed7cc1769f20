//! The `caBundle` fields of our two webhook configurations. Nothing else in them is ever written.

use std::time::SystemTime;

use anyhow::{Context, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::stream::{self, BoxStream, StreamExt};
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use crate::engine::webhooks::NAME;
use crate::pki::Bundle;

/// Annotations that ask another controller to write `caBundle`. Two writers would fight for ever.
const INJECTORS: [&str; 4] = [
    "cert-manager.io/inject-ca-from",
    "cert-manager.io/inject-ca-from-secret",
    "cert-manager.io/inject-apiserver-ca",
    "service.beta.openshift.io/inject-cabundle",
];

/// What each `caBundle` should hold.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    Exactly(&'a Bundle),
    /// For CAs that someone else rotates. Replicas see their change at different times, and agree
    /// only if nobody removes what another has added.
    AtLeast(&'a Bundle),
}

pub(super) struct Configurations {
    client: Client,
    resources: [ApiResource; 2],
}

/// A configuration as it was read.
pub(super) struct Configuration {
    resource: ApiResource,
    object: DynamicObject,
}

impl Configurations {
    pub(super) fn new(client: Client) -> Self {
        let mutating = ApiResource::erase::<MutatingWebhookConfiguration>(&());
        let validating = ApiResource::erase::<ValidatingWebhookConfiguration>(&());
        Self { client, resources: [mutating, validating] }
    }

    pub(super) fn changes(&self) -> BoxStream<'static, ()> {
        let watches = self.resources.iter().map(|kind| super::changes(self.api(kind), NAME));
        stream::select_all(watches).boxed()
    }

    /// Those that exist. We never create one: it would outlive an uninstall and block writes.
    pub(super) async fn read(&self) -> anyhow::Result<Vec<Configuration>> {
        let mut found = Vec::new();
        for resource in &self.resources {
            let object = self.api(resource).get_opt(NAME).await;
            let object = object.with_context(|| format!("cannot read {} {NAME}", resource.kind))?;
            found.extend(object.map(|object| Configuration { resource: resource.clone(), object }));
        }
        Ok(found)
    }

    /// Returns whether anything had to be written.
    pub(super) async fn publish(
        &self,
        configurations: &[Configuration],
        wanted: Wanted<'_>,
    ) -> anyhow::Result<bool> {
        let params = PatchParams { field_manager: Some(NAME.into()), ..PatchParams::default() };
        let mut has_written = false;
        for configuration in configurations {
            let Some(patch) = configuration.patch(wanted, SystemTime::now())? else { continue };
            let resource = &configuration.resource;
            let patch = Patch::<()>::Json(patch);
            let patched = self.api(resource).patch(NAME, &params, &patch).await;
            patched.with_context(|| format!("cannot patch {} {NAME}", resource.kind))?;
            tracing::info!(kind = resource.kind, name = NAME, "published the CA bundle");
            has_written = true;
        }
        Ok(has_written)
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::all_with(self.client.clone(), resource)
    }
}

impl Configuration {
    /// The bundle of each webhook, in order.
    pub(super) fn bundles(&self) -> impl Iterator<Item = Bundle> {
        let webhooks = self.object.data.get("webhooks").and_then(Value::as_array);
        webhooks.into_iter().flatten().map(|webhook| {
            let encoded = webhook.pointer("/clientConfig/caBundle").and_then(Value::as_str);
            Bundle::parse(&BASE64_STANDARD.decode(encoded.unwrap_or_default()).unwrap_or_default())
        })
    }

    fn patch(
        &self,
        wanted: Wanted<'_>,
        now: SystemTime,
    ) -> anyhow::Result<Option<json_patch::Patch>> {
        let annotations = self.object.annotations();
        if let Some(injector) = INJECTORS.iter().find(|&&key| annotations.contains_key(key)) {
            let is_injected = self.bundles().all(|bundle| match wanted {
                Wanted::Exactly(cas) => bundle.includes(cas),
                Wanted::AtLeast(_) => !bundle.is_empty(),
            });
            ensure!(
                is_injected,
                "{} {NAME} lacks our CA, and its annotation {injector} leaves that to an injector",
                self.resource.kind
            );
            return Ok(None);
        }

        let mut operations = Vec::new();
        for (index, bundle) in self.bundles().enumerate() {
            let pem = match wanted {
                Wanted::Exactly(cas) if bundle != *cas => cas.pem(),
                Wanted::AtLeast(cas) if cas.unexpired(now).any(|ca| !bundle.contains(&ca)) => {
                    bundle.unexpired(now).chain(cas.unexpired(now)).collect::<Bundle>().pem()
                }
                _ => continue,
            };
            let path = format!("/webhooks/{index}/clientConfig/caBundle");
            operations
                .push(json!({"op": "add", "path": path, "value": BASE64_STANDARD.encode(pem)}));
        }
        if operations.is_empty() {
            return Ok(None);
        }
        let version = self.object.resource_version();
        operations
            .push(json!({"op": "add", "path": "/metadata/resourceVersion", "value": version}));
        Ok(Some(serde_json::from_value(operations.into())?))
    }
}
