//! What nodegate reads of the Compute API's replies.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// One page of a list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ResourceList<T> {
    pub value: Option<Vec<T>>,
    pub next_link: Option<String>,
}

pub(super) type Tags = BTreeMap<String, IgnoredAny>;

/// A virtual machine, by itself or as a member of a scale set.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct VirtualMachine {
    pub id: String,
    pub name: String,
    /// Its number in a Uniform scale set.
    pub instance_id: String,
    pub tags: Tags,
    pub properties: MachineProperties,
}

impl VirtualMachine {
    pub(super) fn has_ephemeral_os_disk(&self) -> bool {
        self.properties.storage_profile.os_disk.diff_disk_settings.is_some()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct MachineProperties {
    pub provisioning_state: String,
    /// Only the list of a scale set's members has it.
    pub instance_view: InstanceView,
    pub virtual_machine_scale_set: SubResource,
    pub os_profile: OsProfile,
    storage_profile: StorageProfile,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SubResource {
    pub id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OsProfile {
    pub computer_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StorageProfile {
    os_disk: OsDisk,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OsDisk {
    diff_disk_settings: Option<IgnoredAny>,
}

/// The states of a machine, each with a code such as `PowerState/running`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InstanceView {
    statuses: Vec<WithCode>,
}

impl InstanceView {
    /// The rest of the first code that starts with `prefix`.
    pub(super) fn code_after(&self, prefix: &str) -> Option<&str> {
        self.statuses.iter().find_map(|status| status.code.strip_prefix(prefix))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ScaleSet {
    pub id: String,
    pub name: String,
    pub tags: Tags,
    pub properties: ScaleSetProperties,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ScaleSetProperties {
    pub provisioning_state: String,
    pub orchestration_mode: String,
    pub automatic_repairs_policy: RepairsPolicy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RepairsPolicy {
    pub enabled: bool,
}

/// How an order is getting on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct AsyncOperation {
    pub status: String,
    pub error: WithCode,
}

/// A status or an error. Its message is not read, because it holds trace IDs and identities.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct WithCode {
    pub code: String,
}
