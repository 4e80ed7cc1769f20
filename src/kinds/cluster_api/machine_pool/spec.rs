//! The fields that the rules read. In `v1beta2`, references have no namespace.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

#[derive(Default, JsonSchema)]
#[schemars(transparent)]
pub(crate) struct MachinePoolSpec<const V1BETA2: bool>(Spec);

// Serde cannot derive this for a type with a const parameter.
impl<'de, const V1BETA2: bool> Deserialize<'de> for MachinePoolSpec<V1BETA2> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spec::deserialize(deserializer).map(Self)
    }
}

impl<const V1BETA2: bool> Deref for MachinePoolSpec<V1BETA2> {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.0
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spec {
    pub(super) cluster_name: String,
    pub(super) replicas: Option<i32>,
    pub(super) failure_domains: Vec<String>,
    pub(super) template: Template,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Template {
    pub spec: Machine,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Machine {
    pub bootstrap: Bootstrap,
    pub infrastructure_ref: Reference,
}

impl Machine {
    /// Each with its field.
    pub(super) fn references(&self) -> impl Iterator<Item = (&'static str, &Reference)> {
        let bootstrap = self.bootstrap.config_ref.iter().map(|it| ("bootstrap.configRef", it));
        bootstrap.chain([("infrastructureRef", &self.infrastructure_ref)])
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Bootstrap {
    pub config_ref: Option<Reference>,
    pub data_secret_name: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Reference {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}
