//! BareMetalHost: one physical server, as Metal3 manages it.

mod annotations;
mod effects;
mod guard;
mod inventory;
mod secrets;
mod spec;
#[cfg(test)]
mod tests;

pub(crate) use spec::HostSpec;

use crate::apis::metal3::{DETACHED, HOST, Host, PAUSED, STATUS};
use crate::apis::secret::SecretFile;
use crate::apis::server::Server;
use crate::checks::guard::{self as shared_guard, consumer};
use crate::checks::secret::SecretExists;
use crate::checks::{bmc, confirmation::Confirmation, disks, image, login};
use crate::kinds::node_config::server::{self, Subject};
use crate::policy::{
    Admission, Findings, Json, Kind, Path, Profile, Project, Request, SPEC, View, ViewType, rules,
};
use crate::syntax::bmc_address::{self, BmcAddress, Driver};
use crate::syntax::names;

rules! {
    /// Metal3 refuses a host that is named like a UUID.
    NAME = deny "host-name";
    /// This setting has no effect beside the host's others, which is seldom what was meant.
    UNUSED = warn "host-setting-unused";
}

const ADDRESS: Path<'static> = SPEC.field("bmc.address");
const BOOT_MAC: Path<'static> = SPEC.field("bootMACAddress");
const PROFILES: &[&str] = &["unknown", "libvirt", "dell", "dell-raid", "openstack", "empty"];

impl Kind for HostSpec {
    const PROFILE: Profile = Profile {
        rules: &[
            RULES,
            shared_guard::RULES,
            guard::RULES,
            annotations::RULES,
            inventory::RULES,
            secrets::RULES,
            login::RULES,
            bmc::RULES,
            image::RULES,
            disks::RULES,
            server::RULES,
        ],
        plan: Some(effects::plan),
        examples: include_str!("host/examples.yaml"),
        reads: &[
            ViewType::of::<Host>(),
            ViewType::of::<Confirmation>(),
            server::NODE_CONFIGS,
            server::HARDWARE,
            server::BMC_MACHINES,
            shared_guard::NAMESPACE_VIEW,
            consumer::METAL3_MACHINE,
            consumer::METAL3_MACHINE_V1BETA1,
            consumer::OPENSHIFT_MACHINE,
            consumer::NODE_CONFIG,
        ],
        reads_offline: &[
            ViewType::of::<SecretFile>(),
            ViewType::of::<SecretExists>(),
            ViewType::of::<inventory::HardwareData>(),
        ],
        admission: Admission::Guarded { harmful_writes: guard::GUARDED },
        ..Profile::advising(Project::Metal3, HOST)
    };

    fn validate(request: &Request<'_, Self>, findings: &mut Findings) {
        let (host, spec) = (request.new.raw, &request.new.spec);
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // refuses a UUID in `validateBMHName`.
        if names::is_uuid(host.name()) {
            findings.invalid(&NAME, Path::root("metadata.name"), "may not be a UUID");
        }
        let address = check_bmc(request, findings);
        if let Some(given) = &spec.image {
            image::check(&given.image, spec.deployment(), address.as_ref(), findings);
        }
        let speaks_ipmi = address.as_ref().is_some_and(BmcAddress::speaks_ipmi);
        disks::check(
            spec.root_device_hints.as_ref(),
            spec.raid.as_ref(),
            speaks_ipmi,
            spec.deployment(),
            SPEC,
            findings,
        );
        check_settings(request, speaks_ipmi, findings);
        annotations::check(host, findings);
        let hardware = inventory::of(request);
        inventory::check(request, &hardware, address.as_ref(), findings);
        secrets::check(request, &hardware, findings);
        guard::check(request, findings);
    }

    fn validate_delete(request: &Request<'_, Self>, findings: &mut Findings) {
        guard::check_deletion(request, findings);
    }
}

/// Returns the address, if it is well formed. A host without one is not managed.
fn check_bmc(request: &Request<'_, HostSpec>, findings: &mut Findings) -> Option<BmcAddress> {
    let (host, spec) = (request.new.raw, &request.new.spec);
    let (text, mac) = (spec.bmc.address.as_str(), spec.boot_mac_address.as_str());
    if text.is_empty() && spec.bmc.credentials_name.is_empty() {
        bmc::check_boot_mac(mac, BOOT_MAC, findings);
        return None;
    }
    let address = check_address(text, findings);
    bmc::check_boot_mac(mac, BOOT_MAC, findings);
    if let Some(BmcAddress { driver, .. }) = address
        && mac.is_empty()
        && (driver == Driver::Libvirt || annotations::skips_inspection(host))
    {
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // requires it in `validateBMCAccess`. Before v0.12, it does so for Redfish always and for
        // IPMI never.
        let message = "must be given with libvirt, or without inspection";
        findings
            .required(&bmc::BOOT_MAC, BOOT_MAC, message)
            .certain_if(matches!(driver, Driver::Libvirt | Driver::Redfish));
    }
    if let Some(mode) = &spec.boot_mode {
        bmc::check_boot_mode(mode, address.as_ref(), SPEC.field("bootMode"), findings);
    }
    if let Some(old) = request.old.map(|old| Host::read(old.raw)) {
        // Without a status, the host may be stuck on the very address that is being corrected.
        let is_certain = !old.state.is_empty();
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // refuses both changes in `validateChanges`.
        if old.address != text && !old.may_move() && !old.is_released {
            let message = "may change only while the host is registering or detached";
            findings.forbidden(&bmc::ADDRESS_IMMUTABLE, ADDRESS, message).certain_if(is_certain);
        }
        if !old.boot_mac.is_empty() && !old.boot_mac.eq_ignore_ascii_case(mac) {
            findings.forbidden(&bmc::BOOT_MAC_IMMUTABLE, BOOT_MAC, "may not change once it is set");
        }
    }
    // A host that is being moved exists twice for a while.
    if [PAUSED, DETACHED].iter().all(|key| host.annotation(key).is_none()) {
        let server = Server { bmc: address.clone(), ..Server::new("", mac) };
        server::check_duplicates(
            Subject::Host(host),
            &server,
            [ADDRESS, BOOT_MAC],
            request.lookup,
            findings,
        );
    }
    address
}

fn check_address(text: &str, findings: &mut Findings) -> Option<BmcAddress> {
    let address = bmc::check_address(&bmc_address::from_metal3(text), ADDRESS, findings)?;
    if bmc_address::needs_scheme(text) {
        // Certain: baremetal-operator `pkg/hardwareutils/bmc/access.go` takes the name before a
        // colon for the scheme in `GetParsedURL`.
        let message = "must start with a scheme, as Metal3 takes the name for one";
        findings.invalid(&bmc::ADDRESS, ADDRESS, message).hint("start it with ipmi://");
    } else if BmcAddress::parse(text) == Err(bmc_address::Error::Credentials) {
        let message = "holds credentials, which Metal3 ignores and every reader of the host sees";
        findings.invalid(&bmc::ADDRESS, ADDRESS, message).doubtful();
    }
    Some(address)
}

fn check_settings(request: &Request<'_, HostSpec>, speaks_ipmi: bool, findings: &mut Findings) {
    let (host, spec) = (request.new.raw, &request.new.spec);
    let mut refuse = |field, message: &str, is_certain| {
        findings.forbidden(&disks::HOST_SETTING, SPEC.field(field), message).certain_if(is_certain);
    };
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses these in `validatePowerStatus` and `validateInspectionMode`, in every release that
    // has the field.
    if spec.disable_power_off && !spec.online {
        refuse("disablePowerOff", "may not be set while online is false", true);
    }
    if spec.inspection_mode == "fast" && speaks_ipmi {
        refuse("inspectionMode", "may not be fast with IPMI", true);
    }
    if !spec.hardware_profile.is_empty() && !PROFILES.contains(&spec.hardware_profile.as_str()) {
        // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go`
        // fails on an unknown one in `matchProfile`, but prefers that of the status once there is
        // one.
        let is_first_registration = request.old.is_none()
            && host.text("status.hardwareProfile").is_empty()
            && [STATUS, DETACHED].iter().all(|key| host.annotation(key).is_none());
        let is_read =
            is_first_registration && !spec.bmc.address.is_empty() && !spec.externally_provisioned;
        refuse("hardwareProfile", &format!("must be one of {}", PROFILES.join(", ")), is_read);
    }
    if !host.at("spec.firmware").is_null() {
        refuse("firmware", "is refused by current releases; use HostFirmwareSettings", false);
    }
    if matches!(spec.architecture.as_str(), "amd64" | "arm64") {
        refuse("architecture", "should be x86_64 or aarch64", false);
    }
    let mut unused =
        |field, message: &str| _ = findings.forbidden(&UNUSED, SPEC.field(field), message);
    if host.text("spec.image.format") == "live-iso" {
        for field in
            ["userData", "metaData"].into_iter().filter(|it| !host.at("spec").at(it).is_null())
        {
            unused(field, "is not passed to a live-iso, which gets no config drive");
        }
    }
    let is_idle = !spec.externally_provisioned
        && !host.text("status.provisioning.state").ends_with("provisioned");
    if request.old.is_none() && is_idle && spec.image.is_some() && host.at("spec.online") == false {
        unused("online", "is false, so the image is not installed");
    }
}
