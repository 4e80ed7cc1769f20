//! Hardware: one server, as Tinkerbell's DHCP and metadata services know it.

mod duplicates;
mod guard;
pub(crate) mod hold;
mod interfaces;
mod options;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::apis::rufio::RufioMachine;
use crate::apis::tinkerbell::HARDWARE;
use crate::checks::confirmation::{Confirmation, HardwareConfirmation};
use crate::checks::guard::{self as shared_guard, consumer};
use crate::checks::reference;
use crate::kinds::node_config::server;
use crate::policy::{
    Admission, Draft, Findings, Json, Kind, Profile, Project, Request, SPEC, ViewType, rules,
};
use crate::syntax::device;

rules! {
    /// Workflows write an image to a disk of the Hardware, and add partition numbers to its name. So
    /// each must be the path of a whole disk.
    DISK = warn "hardware-disk" in "hardware-setting";
    /// Tinkerbell serves user data only from `spec.userData`, so the server is installed without this.
    USER_DATA = warn "hardware-user-data" in "hardware-setting";
}

/// User data often holds credentials, so this has no `Debug`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HardwareSpec {
    #[serde(rename = "agentID")]
    agent_id: String,
    auto: Value,
    #[schemars(with = "Value")]
    bmc_ref: BmcReference,
    disks: Vec<Disk>,
    interfaces: Vec<interfaces::Interface>,
    #[schemars(with = "Value")]
    metadata: InstanceMetadata,
    references: Value,
    resources: Value,
    tink_version: i64,
    user_data: String,
    vendor_data: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Disk {
    device: String,
}

/// What the rules read of `bmcRef`.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
struct BmcReference {
    name: String,
}

impl From<Value> for BmcReference {
    fn from(reference: Value) -> Self {
        Self { name: reference.text("name").to_owned() }
    }
}

/// What the rules read of `spec.metadata`, which has many more fields.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
struct InstanceMetadata {
    instance_id: String,
    has_user_data: bool,
}

impl From<Value> for InstanceMetadata {
    fn from(metadata: Value) -> Self {
        let user_data = metadata.at("instance.userdata");
        Self {
            instance_id: metadata.text("instance.id").to_owned(),
            has_user_data: !user_data.is_null() && user_data != "",
        }
    }
}

impl Kind for HardwareSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            duplicates::RULES,
            RULES,
            interfaces::RULES,
            options::RULES,
            shared_guard::RULES,
            shared_guard::creation::RULES,
            server::RULES,
            reference::RULES,
        ],
        plan: Some(super::effects::of_hardware),
        examples: include_str!("hardware/examples.yaml"),
        reads: &[
            server::HARDWARE,
            server::HOSTS,
            server::NODE_CONFIGS,
            server::BMC_MACHINES,
            ViewType::of::<Confirmation>(),
            ViewType::of::<HardwareConfirmation>(),
            shared_guard::NAMESPACE_VIEW,
            consumer::TINKERBELL_MACHINE,
        ],
        secret_fields: &["spec.userData", "spec.vendorData", "spec.metadata"],
        admission: Admission::Guarded {
            harmful_writes: guard::HARMFUL_WRITES,
            held_writes: Some(guard::HELD_WRITES),
        },
        ..Profile::advising(Project::Tinkerbell, HARDWARE)
    };

    fn apply_defaults(request: &Request<'_, Self>, draft: &mut Draft<'_>) {
        if request.settings.holds_servers {
            hold::apply(request, draft);
        }
        // A mark of a move in a file is one that has been left behind.
        if request.caller.username().is_some() {
            guard::keep_marks_in_move(request, draft);
        }
    }

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let spec = &request.new.spec;
        interfaces::check(request, findings);
        check_disks(&spec.disks, findings);
        if spec.metadata.has_user_data && spec.user_data.is_empty() {
            let field = SPEC.field("metadata.instance.userdata");
            findings.invalid(&USER_DATA, field, "is not served; move it to spec.userData");
        }
        duplicates::check_ids(request, findings);
        let namespace = request.new.namespace();
        let field = SPEC.field("bmcRef.name");
        reference::find::<RufioMachine, _>(request, namespace, &spec.bmc_ref.name, field, findings);
        guard::check(request, findings);
        hold::check(request, findings);
    }

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::check_deletion(request, findings);
    }
}

fn check_disks(disks: &[Disk], findings: &mut Findings) {
    for (path, Disk { device: name }) in SPEC.field("disks").items(disks) {
        let may_be_whole_disk = !device::names_partition(name) && !device::is_nvme_controller(name);
        if !name.starts_with("/dev/") || !may_be_whole_disk {
            let message = "should be a whole disk, such as /dev/sda";
            findings.invalid(&DISK, path.field("device"), message).showing(name);
        }
    }
}
