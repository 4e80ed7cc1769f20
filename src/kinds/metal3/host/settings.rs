//! Single settings of a host that Metal3 refuses or ignores.

use super::{HostReview, HostSpec};
use crate::apis::metal3::{INSTALLED_STATES, STATUS};
use crate::policy::{Findings, Json, SPEC, rules};
use crate::syntax::bmc_address::BmcAddress;

rules! {
    /// Metal3 refuses a host that is to be off, and yet may never be switched off.
    DISABLE_POWER_OFF = deny "host-disable-power-off" in "host-setting";
    /// Metal3 refuses fast inspection for a BMC that speaks IPMI.
    INSPECTION_MODE = deny "host-inspection-mode" in "host-setting";
    /// Metal3 cannot register a host whose hardware profile it does not know. It is a warning where
    /// the profile is not read, as on a host that has been registered already.
    HARDWARE_PROFILE = deny "host-hardware-profile" in "host-setting";
    /// Current releases of Metal3 refuse `spec.firmware`. HostFirmwareSettings has taken its place.
    FIRMWARE = warn "host-firmware" in "host-setting";
    /// Metal3 calls architectures x86_64 and aarch64, and not amd64 and arm64.
    ARCHITECTURE = warn "host-architecture" in "host-setting";
    /// A live-iso gets no config drive, so it never sees the host's user data or metadata.
    CONFIG_DRIVE_UNUSED = warn "host-config-drive-unused" in "host-setting-unused";
    /// Metal3 does not install the image of a host while `online` is false.
    IMAGE_UNUSED = warn "host-image-unused" in "host-setting-unused";
}

const PROFILES: &[&str] = &["unknown", "libvirt", "dell", "dell-raid", "openstack", "empty"];

pub(super) fn check(review: &HostReview<'_>, bmc: Option<&BmcAddress>, findings: &mut Findings) {
    let spec = &review.request.new.spec;
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses these in `validatePowerStatus` and `validateInspectionMode`, in every release that
    // has the field.
    if spec.disable_power_off && !review.new.is_online {
        let message = "may not be set while online is false";
        findings.forbidden(&DISABLE_POWER_OFF, SPEC.field("disablePowerOff"), message);
    }
    if spec.inspection_mode == "fast" && bmc.is_some_and(BmcAddress::speaks_ipmi) {
        let message = "may not be fast with IPMI";
        findings.forbidden(&INSPECTION_MODE, SPEC.field("inspectionMode"), message);
    }
    check_hardware_profile(review, findings);
    if !spec.firmware.is_null() {
        let message = "is refused by current releases; use HostFirmwareSettings";
        findings.forbidden(&FIRMWARE, SPEC.field("firmware"), message);
    }
    if matches!(spec.architecture.as_str(), "amd64" | "arm64") {
        let message = "should be x86_64 or aarch64";
        findings.forbidden(&ARCHITECTURE, SPEC.field("architecture"), message);
    }
    check_config_drive(spec, findings);
    check_image_is_installed(review, findings);
}

fn check_hardware_profile(review: &HostReview<'_>, findings: &mut Findings) {
    let host = review.request.new;
    let profile = host.spec.hardware_profile.as_str();
    if profile.is_empty() || PROFILES.contains(&profile) {
        return;
    }
    // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go`
    // fails on an unknown one in `matchProfile`, but prefers that of the status once there is
    // one.
    let has_status =
        !host.text("status.hardwareProfile").is_empty() || host.annotation(STATUS).is_some();
    let is_managed = !host.spec.bmc.address.is_empty()
        && !host.spec.externally_provisioned
        && !review.new.marks.asks_to_detach;
    let message = format!("must be one of {}", PROFILES.join(", "));
    findings
        .forbidden(&HARDWARE_PROFILE, SPEC.field("hardwareProfile"), message)
        .certain_if(review.old.is_none() && !has_status && is_managed);
}

fn check_config_drive(spec: &HostSpec, findings: &mut Findings) {
    for (field, secret) in [("userData", &spec.user_data), ("metaData", &spec.meta_data)] {
        if secret.is_some() && spec.has_live_iso() {
            let message = "is not passed to a live-iso, which gets no config drive";
            findings.forbidden(&CONFIG_DRIVE_UNUSED, SPEC.field(field), message);
        }
    }
}

fn check_image_is_installed(review: &HostReview<'_>, findings: &mut Findings) {
    let spec = &review.request.new.spec;
    let has_system =
        spec.externally_provisioned || INSTALLED_STATES.contains(&review.new.state.as_str());
    let awaits_image = review.old.is_none() && !has_system && spec.image.is_some();
    if awaits_image && spec.online == Some(false) {
        let message = "is false, so the image is not installed";
        findings.forbidden(&IMAGE_UNUSED, SPEC.field("online"), message);
    }
}
