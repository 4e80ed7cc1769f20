//! How machines are replaced.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Each is a number or a percentage.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RollingUpdate {
    pub max_surge: Value,
    pub max_unavailable: Value,
}
