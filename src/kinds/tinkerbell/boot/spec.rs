//! The fields of `bootOptions`. The `schemars` attributes repeat the limits of the CRDs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the BMC is told to do. Hardware without one ignores all of it.
#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::kinds::tinkerbell) struct BootOptions {
    /// If absent the BMC is left alone, which is not the same as `netboot`.
    pub boot_mode: String,
    #[serde(rename = "isoURL")]
    pub iso_url: String,
    pub customboot_config: CustomBoot,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::kinds::tinkerbell) struct CustomBoot {
    /// Run before the workflow.
    pub preparing_actions: Vec<Action>,
    /// Run after the workflow has succeeded.
    pub post_actions: Vec<Action>,
}

/// One operation of the BMC. The CRD allows at most one field.
#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::kinds::tinkerbell) struct Action {
    pub power_action: String,
    pub boot_device: Option<BootDevice>,
    /// Deprecated in favour of `bootDevice`.
    pub one_time_boot_device_action: Option<OneTimeBootDevice>,
    pub virtual_media_action: Option<VirtualMedia>,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::kinds::tinkerbell) struct BootDevice {
    pub device: String,
    pub persistent: bool,
    pub efi_boot: bool,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::kinds::tinkerbell) struct OneTimeBootDevice {
    /// Only the first is used.
    pub device: Vec<String>,
    pub efi_boot: bool,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(in crate::kinds::tinkerbell) struct VirtualMedia {
    pub kind: String,
    /// What to insert; without it, the action ejects.
    #[serde(rename = "mediaURL")]
    pub media_url: String,
}
