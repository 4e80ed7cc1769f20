//! The fields that the rules read.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::apis::rolling_update::RollingUpdate;
use crate::kinds::azure::capz::{Image, UserAssignedIdentity};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AzureMachinePoolSpec {
    pub(super) location: String,
    pub(super) identity: String,
    pub(super) user_assigned_identities: Vec<UserAssignedIdentity>,
    pub(super) role_assignment_name: String,
    pub(super) strategy: Strategy,
    pub(super) template: Template,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Strategy {
    pub rolling_update: RollingUpdate,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Template {
    pub image: Option<Image>,
    pub os_disk: OsDisk,
    pub data_disks: Vec<Value>,
    pub ssh_public_key: String,
    pub accelerated_networking: Option<bool>,
    pub network_interfaces: Vec<NetworkInterface>,
    #[serde(rename = "spotVMOptions")]
    pub spot: Option<Spot>,
    pub terminate_notification_timeout: Option<i64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OsDisk {
    pub managed_disk: ManagedDisk,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ManagedDisk {
    pub storage_account_type: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct NetworkInterface {
    pub accelerated_networking: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spot {
    /// A quantity.
    pub max_price: Value,
}
