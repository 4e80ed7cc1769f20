//! The fields that the rules read. In `v1beta2`, references have no namespace.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachinePoolSpec {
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
    /// The references that it has, each with the path of its field.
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
