//! What the pods read from the user's Secrets and ConfigMap.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::MachineControllerSpec;
use crate::policy::{Json, Resource};

/// An object that must exist before the pods can start.
pub(crate) struct Input<'a> {
    pub resource: Resource,
    pub name: &'a str,
    /// Absent if every key is read.
    key: Option<&'a str>,
}

impl MachineControllerSpec {
    pub(crate) fn kubeconfig(&self) -> Input<'_> {
        let secret = &self.kubeconfig_secret_ref;
        Input { resource: Resource::SECRET, name: &secret.name, key: Some(&secret.key) }
    }

    /// Pull secrets are not among them: a pod starts without, and need not restart for one.
    pub(crate) fn inputs(&self) -> Vec<Input<'_>> {
        let credentials = self.credentials_secret_ref.iter().map(|secret| Input {
            resource: Resource::SECRET,
            name: &secret.name,
            key: None,
        });
        let bundle = self.ca_bundle_config_map_ref.iter().map(|map| Input {
            resource: Resource::CONFIG_MAP,
            name: &map.name,
            key: Some(&map.key),
        });
        [self.kubeconfig()].into_iter().chain(credentials).chain(bundle).collect()
    }
}

impl Input<'_> {
    /// The part of `object` that reaches the pods, or what is missing.
    pub(crate) fn content(&self, object: Option<&Value>) -> Result<Value, String> {
        let Self { resource: Resource { kind, .. }, name, key } = self;
        let object = object.ok_or_else(|| format!("{kind} {name} does not exist"))?;
        let Some(key) = key else { return Ok(json!(object.at("data"))) };
        let value = ["data", "binaryData"].into_iter().find_map(|map| object.at(map).get(key));
        value.cloned().ok_or_else(|| format!("{kind} {name} has no key {key}"))
    }
}

/// The bytes of a base64 field. A damaged one has none.
pub(crate) fn decoded(field: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(field.as_str().unwrap_or_default()).unwrap_or_default()
}

pub(super) fn encoded(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}
