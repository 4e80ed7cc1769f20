//! Every field of the template. One is an `Option` where the provider tells absent from empty.
//!
//! The `schemars` attributes repeat those limits of the CRD that no rule covers. They do not
//! require `vmSize`: a ClusterClass leaves it to a patch, and the provider's webhook writes `""`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::kinds::azure::capz::{Image, UserAssignedIdentity};

type Texts = BTreeMap<String, String>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct AzureTemplateSpec {
    template: Template,
}

impl AzureTemplateSpec {
    pub(super) fn machine(&self) -> &Machine {
        &self.template.spec
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Template {
    metadata: Metadata,
    spec: Machine,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Metadata {
    labels: Texts,
    annotations: Texts,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Machine {
    vm_size: String,
    pub image: Option<Image>,
    pub os_disk: Option<OsDisk>,
    pub data_disks: Vec<DataDisk>,
    pub security_profile: Option<SecurityProfile>,
    pub ssh_public_key: String,
    pub identity: String,
    pub user_assigned_identities: Vec<UserAssignedIdentity>,
    pub system_assigned_identity_role: Option<Role>,
    pub role_assignment_name: String,
    pub network_interfaces: Vec<Interface>,
    pub subnet_name: String,
    pub accelerated_networking: Option<bool>,
    pub diagnostics: Option<Diagnostics>,
    #[serde(rename = "capacityReservationGroupID")]
    pub capacity_reservation_group_id: Option<String>,
    #[serde(rename = "virtualMachineScaleSetID")]
    pub virtual_machine_scale_set_id: Option<String>,
    pub vm_extensions: Vec<Extension>,
    pub disable_extension_operations: Option<bool>,
    #[serde(rename = "disableVMBootstrapExtension")]
    disable_vm_bootstrap_extension: Option<bool>,
    #[serde(rename = "spotVMOptions")]
    pub spot_vm_options: Option<Spot>,
    additional_capabilities: Option<Capabilities>,
    additional_tags: Texts,
    #[serde(rename = "allocatePublicIP")]
    allocate_public_ip: bool,
    #[serde(rename = "enableIPForwarding")]
    enable_ip_forwarding: bool,
    dns_servers: Vec<String>,
    failure_domain: Option<String>,
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
}

impl Machine {
    pub(super) fn has_deprecated_network(&self) -> bool {
        !self.subnet_name.is_empty() || self.accelerated_networking.is_some()
    }
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OsDisk {
    pub os_type: Option<String>,
    #[serde(rename = "diskSizeGB")]
    pub disk_size_gb: Option<i32>,
    pub caching_type: String,
    pub managed_disk: Option<ManagedDisk>,
    pub diff_disk_settings: Option<Ephemeral>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Ephemeral {
    pub option: String,
    pub placement: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DataDisk {
    pub name_suffix: String,
    #[serde(rename = "diskSizeGB")]
    pub disk_size_gb: i32,
    pub lun: Option<i32>,
    pub caching_type: String,
    pub managed_disk: Option<ManagedDisk>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ManagedDisk {
    pub storage_account_type: String,
    pub disk_encryption_set: Option<EncryptionSet>,
    pub security_profile: Option<DiskSecurity>,
}

impl ManagedDisk {
    pub(super) fn is_ultra(&self) -> bool {
        self.storage_account_type == "UltraSSD_LRS"
    }
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EncryptionSet {
    id: String,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DiskSecurity {
    pub security_encryption_type: String,
    pub disk_encryption_set: Option<EncryptionSet>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SecurityProfile {
    pub security_type: String,
    pub encryption_at_host: Option<bool>,
    pub uefi_settings: Option<Uefi>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Uefi {
    pub secure_boot_enabled: Option<bool>,
    pub v_tpm_enabled: Option<bool>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Role {
    pub name: String,
    #[serde(rename = "definitionID")]
    pub definition_id: String,
    pub scope: String,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Interface {
    pub subnet_name: String,
    pub accelerated_networking: Option<bool>,
    #[serde(rename = "privateIPConfigs")]
    pub private_ip_configs: i64,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Diagnostics {
    pub boot: Option<BootDiagnostics>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct BootDiagnostics {
    pub storage_account_type: String,
    pub user_managed: Option<StorageAccount>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StorageAccount {
    #[serde(rename = "storageAccountURI")]
    pub storage_account_uri: String,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Extension {
    name: String,
    publisher: String,
    version: String,
    settings: Texts,
    protected_settings: Texts,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spot {
    eviction_policy: Option<String>,
    /// A quantity, as an integer or a string.
    pub max_price: Value,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Capabilities {
    #[serde(rename = "ultraSSDEnabled")]
    ultra_ssd_enabled: Option<bool>,
}
