//! The fields that the rules read.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::apis::rolling_update::RollingUpdate;
use crate::policy::selector::{LabelSelector, Labels};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct MachineDeploymentSpec {
    pub(super) replicas: i32,
    pub(super) selector: LabelSelector,
    pub(super) strategy: Strategy,
    pub(super) template: Template,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Strategy {
    pub r#type: String,
    pub rolling_update: RollingUpdate,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Template {
    pub metadata: Metadata,
    pub spec: Machine,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Metadata {
    pub labels: Labels,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Machine {
    pub provider_spec: ProviderSpec,
    pub versions: Versions,
    pub config_source: Value,
    /// What `providerSpec` was once called.
    provider_config: Value,
}

impl Machine {
    pub(super) fn has_provider_config(&self) -> bool {
        !self.provider_config.is_null() && self.provider_config != ""
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct ProviderSpec {
    /// A map, because machine-controller reads its keys in any case.
    pub value: Option<BTreeMap<String, Value>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Versions {
    pub kubelet: String,
}
