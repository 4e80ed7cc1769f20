//! Hardware: one server, as Tinkerbell's DHCP and metadata services know it.

mod duplicates;
mod guard;
mod interfaces;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::duplicates::Clash;
use crate::apis::rufio::RufioMachine;
use crate::apis::tinkerbell::{HARDWARE, Hardware};
use crate::checks::guard::{self as shared_guard, consumer};
use crate::checks::reference;
use crate::kinds::node_config::server;
use crate::policy::{
    Admission, Field, Findings, Json, Kind, Origin, Profile, Project, Request, SPEC, rules,
};
use crate::syntax::device;

rules! {
    /// Tinkerbell does not serve or cannot use this value, so the server is installed without it.
    UNSERVED = warn "hardware-setting";
}

/// The rules read the rest without a type. User data often holds credentials, so it has no `Debug`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-complete" = true))]
pub(crate) struct HardwareSpec {
    #[serde(rename = "agentID")]
    agent_id: String,
    auto: Value,
    bmc_ref: Value,
    disks: Vec<Disk>,
    interfaces: Vec<interfaces::Interface>,
    metadata: Value,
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

impl Kind for HardwareSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            duplicates::RULES,
            RULES,
            interfaces::RULES,
            shared_guard::RULES,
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
            shared_guard::NAMESPACE_VIEW,
            consumer::TINKERBELL_MACHINE,
        ],
        secret_fields: &["spec.userData", "spec.vendorData", "spec.metadata"],
        admission: Admission::Guarded { harmful_writes: guard::GUARDED },
        ..Profile::advising(Project::Tinkerbell, HARDWARE)
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let (hardware, spec) = (request.new.raw, &request.new.spec);
        interfaces::check(request, findings);
        for (path, disk) in SPEC.field("disks").items(&spec.disks) {
            let name = disk.device.as_str();
            if !name.starts_with("/dev/")
                || device::names_partition(name)
                || device::is_nvme_controller(name)
            {
                findings
                    .invalid(
                        &UNSERVED,
                        path.field("device"),
                        "should be a whole disk, such as /dev/sda",
                    )
                    .showing(name);
            }
        }
        let fields = Field::root(hardware).get("spec");
        let instance = fields.get("metadata.instance");
        if instance.get("userdata").is_set() && spec.user_data.is_empty() {
            findings.invalid(
                &UNSERVED,
                &instance.get("userdata"),
                "is not served; move it to spec.userData",
            );
        }
        // Certain: tinkerbell `smee/internal/ipxe/script/ipxe.go` boots both servers with the one
        // agent id in `defaultScript`, and an agent takes every Workflow for its id.
        for (what, field, clash) in [
            ("agent", fields.get("agentID"), Clash::Wipes),
            ("instance", instance.get("id"), Clash::MayWork),
            ("bmc", fields.get("bmcRef.name"), Clash::MayWork),
        ] {
            let scope = if what == "bmc" { hardware.namespace() } else { "" };
            duplicates::check_unique(
                request,
                &Hardware::key(what, scope, field.str()),
                &field,
                clash,
                findings,
            );
        }
        // Only a Workflow with a boot mode needs the BMC.
        if request.caller.origin != Origin::File || !hardware.text("spec.bmcRef.name").is_empty() {
            let name = fields.get("bmcRef.name");
            reference::find::<RufioMachine, _>(
                request,
                hardware.namespace(),
                name.str(),
                &name,
                findings,
            );
        }
        guard::check(request, findings);
    }

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::check_deletion(request, findings);
    }
}
