//! The status of a NodeConfig. The doc comments of its fields are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::apis::condition::Condition;
use crate::policy::Json;

/// What nodegate has made of the spec.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// The user data is written and the host is associated, as tmax's operator meant it. Condition
    /// Ready says whether the server is provisioned and healthy.
    pub ready: bool,
    /// tmax's operator set ready. It then stays true, since that operator deletes the host of a
    /// NodeConfig that is not ready.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inherited: bool,
    /// The name of the Secret that holds the user data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_secret_name: Option<String>,
    /// The Secret that holds the user data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_data: Option<UserDataSecret>,
    /// Why the NodeConfig is not ready, as one word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_reason: Option<String>,
    /// Why the NodeConfig is not ready, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_message: Option<String>,
    /// The metadata.generation that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, Synced, HostHealthy and BmcUnverified; with preflight, also ImageReachable, ChecksumListed and
    /// BmcAccepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The BareMetalHost, as last seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<HostRecord>,
    /// The server is not installed until it is approved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub held: bool,
    /// The host that nodegate has deleted in order to create it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_host: Option<ReplacedHost>,
    /// Stands for the login that the BMC refused, which preflight does not try again. Its form
    /// may change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_login: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct UserDataSecret {
    /// The Secret's name.
    pub name: String,
    /// The Secret's namespace.
    pub namespace: String,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct HostRecord {
    /// Its uid, by which nodegate notices that it has gone or been replaced.
    pub uid: String,
    /// Its provisioning state.
    pub state: String,
    /// The type of error that Metal3 reports, if any.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error: String,
    /// The highest spec.reprovision seen while it existed. If the host goes, only a higher one
    /// makes another.
    pub reprovision: i64,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ReplacedHost {
    /// Its uid.
    pub uid: String,
    /// The new host installs the server only if spec.reprovision is higher than this. If absent,
    /// it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reprovision: Option<i64>,
}

/// What the rules and the commands need of the status. Unlike [`Status`], it can be read from any
/// manifest, however malformed the rest of its status is.
pub(super) struct StatusSummary<'a> {
    pub is_held: bool,
    pub has_host: bool,
    /// Empty if there is no host, or if Metal3 has not taken it up yet.
    pub host_state: &'a str,
    /// Whether a controller has written it. Some tools write an empty status into manifests.
    pub is_from_controller: bool,
}

impl<'a> StatusSummary<'a> {
    pub(super) fn read(config: &'a Value) -> Self {
        let status = config.at("status");
        let has_host = !status.at("host").is_null();
        Self {
            is_held: status.flag("held"),
            has_host,
            host_state: status.text("host.state"),
            is_from_controller: has_host
                || status.flag("ready")
                || !status.list("conditions").is_empty()
                || !status.text("dataSecretName").is_empty(),
        }
    }
}
