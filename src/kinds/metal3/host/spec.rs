//! The fields of a BareMetalHost. The `schemars` attributes repeat the limits of its CRD.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::checks::disks::{DeviceHints, Raid};
use crate::checks::image::{Deployment, Image};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HostSpec {
    pub(super) architecture: String,
    pub(super) automated_cleaning_mode: String,
    pub(super) bmc: Bmc,
    #[serde(rename = "bootMACAddress")]
    pub(super) boot_mac_address: String,
    pub(super) boot_mode: Option<String>,
    pub(super) consumer_ref: Value,
    custom_deploy: CustomDeploy,
    description: String,
    pub(super) disable_power_off: bool,
    pub(super) externally_provisioned: bool,
    pub(super) firmware: Value,
    pub(super) hardware_profile: String,
    pub(super) image: Option<HostImage>,
    pub(super) inspection_mode: String,
    pub(super) meta_data: Option<SecretReference>,
    pub(super) network_data: Option<SecretReference>,
    network_interfaces: Vec<Value>,
    pub(super) online: Option<bool>,
    pub(super) preprovisioning_network_data_name: String,
    pub(super) raid: Option<Raid>,
    pub(super) root_device_hints: Option<DeviceHints>,
    taints: Vec<Value>,
    pub(super) user_data: Option<SecretReference>,
}

impl HostSpec {
    pub(super) fn has_live_iso(&self) -> bool {
        self.image.as_ref().is_some_and(|given| given.image.is_live_iso())
    }

    pub(super) fn deployment(&self) -> Deployment {
        match self.image.as_ref().map(|given| given.image.deployment()) {
            _ if self.externally_provisioned => Deployment::External,
            Some(Deployment::LiveIso) => Deployment::LiveIso,
            _ if !self.custom_deploy.method.is_empty() => Deployment::Custom,
            of_image => of_image.unwrap_or(Deployment::Undecided),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Bmc {
    pub address: String,
    pub credentials_name: String,
    disable_certificate_verification: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct CustomDeploy {
    method: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct HostImage {
    #[serde(flatten)]
    pub image: Image,
    pub oci_auth_secret_name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct SecretReference {
    pub name: String,
    pub namespace: String,
}
