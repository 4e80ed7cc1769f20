//! A host's root device hints and RAID volumes.
//!
//! The rules repeat what Metal3 refuses, so that users hear of it at once.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::image::Deployment;
use crate::policy::{Findings, Path, Rule, rules};
use crate::syntax::device::{is_nvme_controller, names_partition};

rules! {
    /// Metal3 refuses a BareMetalHost with this setting, or cannot install it. That includes a
    /// Secret in another namespace. What only some releases refuse is a warning, and so is a fault
    /// in a setting that is not used.
    HOST_SETTING = deny "host-setting";
    /// Metal3 refuses these `rootDeviceHints`, or finds no disk that matches them. Hints that match
    /// no disk are only a warning where they are not used, as on an externally provisioned host.
    ROOT_DEVICE = deny "host-root-device" in "host-setting";
    /// Metal3 refuses these RAID volumes, or cannot build them. Volumes that cannot be built are
    /// only a warning on an externally provisioned host, where Metal3 builds none.
    RAID = deny "host-raid" in "host-setting";
    /// Without `rootVolume` or hints, Metal3 writes the image to /dev/sda, over a member of the
    /// software RAID, and not to the volume.
    RAID_UNUSED = warn "raid-not-root";
}

const LONGEST_VOLUME_NAME: usize = 64;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeviceHints {
    /// /dev/NAME or /dev/disk/by-path/NAME.
    device_name: String,
    /// A SCSI address such as 0:0:0:0.
    hctl: String,
    /// Part of the model name.
    model: String,
    /// Part of the vendor's name.
    vendor: String,
    /// The serial number.
    serial_number: String,
    /// The least size.
    min_size_gigabytes: i64,
    /// The World Wide Name.
    wwn: String,
    /// The World Wide Name with the vendor's extension.
    wwn_with_extension: String,
    /// The vendor's extension alone.
    wwn_vendor_extension: String,
    /// True for a spinning disk, false for solid state.
    rotational: Option<bool>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Raid {
    /// Volumes built by the RAID controller.
    #[serde(rename = "hardwareRAIDVolumes")]
    hardware: Vec<HardwareVolume>,
    /// At most two volumes built by Linux.
    #[serde(rename = "softwareRAIDVolumes")]
    software: Vec<SoftwareVolume>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct HardwareVolume {
    /// "0", "1", "2", "5", "6", "1+0", "5+0" or "6+0". Required.
    level: String,
    /// The volume's name.
    name: String,
    /// The RAID controller to use.
    controller: String,
    /// How many disks to use.
    number_of_physical_disks: Option<i64>,
    /// Which disks to use, as the controller names them.
    physical_disks: Vec<String>,
    /// True for spinning disks, false for solid state.
    rotational: Option<bool>,
    /// The size; all the space if absent.
    size_gibibytes: i64,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct SoftwareVolume {
    /// "0", "1" or "1+0". Required.
    level: String,
    /// At least two disks to use.
    physical_disks: Option<Vec<DeviceHints>>,
    /// Install on this volume.
    root_volume: bool,
    /// The size; all the space if absent.
    size_gibibytes: i64,
}

/// `path` is the parent of the fields `rootDeviceHints` and `raid`.
pub(crate) fn check(
    hints: Option<&DeviceHints>,
    raid: Option<&Raid>,
    speaks_ipmi: bool,
    deployment: Deployment,
    path: Path<'_>,
    findings: &mut Findings,
) {
    if let Some(hints) = hints {
        check_hints(hints, deployment, path.field("rootDeviceHints"), findings);
    }
    let Some(raid) = raid else { return };
    let path = path.field("raid");
    let hardware = path.field("hardwareRAIDVolumes");
    let software = path.field("softwareRAIDVolumes");
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses both kinds together in `validateRAID`, and hardware RAID with IPMI in
    // `validateBMCAccess`.
    if !raid.hardware.is_empty() && !raid.software.is_empty() {
        findings.forbidden(&RAID, software, "may not be set beside hardwareRAIDVolumes");
    }
    if speaks_ipmi && !raid.hardware.is_empty() {
        findings
            .forbidden(&RAID, hardware, "may not be set with IPMI, which cannot build RAID")
            .hint("use a Redfish address, or softwareRAIDVolumes");
    }
    check_hardware_volumes(&raid.hardware, deployment, hardware, findings);
    check_software_volumes(&raid.software, deployment, software, findings);
    check_root_volume(&raid.software, hints, deployment, software, findings);
}

fn check_hints(
    hints: &DeviceHints,
    deployment: Deployment,
    path: Path<'_>,
    findings: &mut Findings,
) {
    let name = hints.device_name.as_str();
    let device = name.strip_prefix("/dev/disk/by-path/").or_else(|| name.strip_prefix("/dev/"));
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses another path in `validateRootDeviceHints`.
    if !name.is_empty() && device.is_none_or(|device| device.contains('/')) {
        let message = "must be /dev/NAME or /dev/disk/by-path/NAME";
        findings
            .invalid(&ROOT_DEVICE, path.field("deviceName"), message)
            .showing(name)
            .hint("to pick a disk by its identity, use wwn or serialNumber");
    }
    // Certain: ironic-python-agent `ironic_python_agent/hardware.py` offers only whole disks, with
    // the kernel's four numbers as their `hctl`, in `list_all_block_devices`.
    if device.is_some_and(|it| it.is_empty() || names_partition(it) || is_nvme_controller(it)) {
        findings
            .invalid(&ROOT_DEVICE, path.field("deviceName"), "must be a whole disk")
            .showing(name)
            .certain_if(deployment.picks_root_disk());
    }
    let numbers = Vec::from_iter(hints.hctl.trim().split(':').map(str::parse::<u32>));
    if !hints.hctl.is_empty() && (numbers.len() != 4 || numbers.iter().any(Result::is_err)) {
        findings
            .invalid(&ROOT_DEVICE, path.field("hctl"), "must be four numbers, such as 0:0:0:0")
            .certain_if(deployment.picks_root_disk());
    }
    // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` gives
    // `MinSizeGigabytes` this minimum.
    check_not_negative(
        &ROOT_DEVICE,
        hints.min_size_gigabytes,
        path.field("minSizeGigabytes"),
        findings,
    );
}

fn check_hardware_volumes(
    volumes: &[HardwareVolume],
    deployment: Deployment,
    list: Path<'_>,
    findings: &mut Findings,
) {
    let mut names = HashSet::new();
    for (path, volume) in list.items(volumes) {
        // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` limits the
        // level, size and name of a `HardwareRAIDVolume`.
        let levels = ["0", "1", "2", "5", "6", "1+0", "5+0", "6+0"];
        findings.one_of(&RAID, path.field("level"), &volume.level, &levels);
        check_not_negative(&RAID, volume.size_gibibytes, path.field("sizeGibibytes"), findings);
        if volume.name.chars().count() > LONGEST_VOLUME_NAME {
            let message = format!("must have at most {LONGEST_VOLUME_NAME} characters");
            findings.too_long(&RAID, path.field("name"), message);
        } else if !volume.name.is_empty() && !names.insert(&volume.name) {
            // Certain: baremetal-operator `pkg/provisioner/ironic/raid.go` refuses a repeated name
            // in `buildTargetHardwareRAIDCfg`.
            findings
                .duplicate(&RAID, path.field("name"), "must be unique")
                .certain_if(deployment.builds_raid());
        }
        check_physical_disks(volume, deployment, path, findings);
    }
}

fn check_physical_disks(
    volume: &HardwareVolume,
    deployment: Deployment,
    path: Path<'_>,
    findings: &mut Findings,
) {
    let field = path.field("numberOfPhysicalDisks");
    let listed = volume.physical_disks.len();
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // requires the controller, and a count that fits the list, in `validateRAID`.
    if listed > 0 && volume.controller.is_empty() {
        let message = "must be set beside physicalDisks";
        findings.required(&RAID, path.field("controller"), message);
    }
    let Some(disks) = volume.number_of_physical_disks else { return };
    let least = match volume.level.as_str() {
        "1" => 2,
        "5" => 3,
        "6" | "1+0" => 4,
        _ => 1,
    };
    if listed > 0 && usize::try_from(disks) != Ok(listed) {
        let message = format!("must be {listed}, the number of physicalDisks");
        findings.invalid(&RAID, field, message);
    } else if disks < least {
        // Certain: ironic `ironic/drivers/modules/redfish/raid.py` picks no fewer disks in
        // `_assign_disks_to_volume`, though it can make 1+0 of one pair. Disks that are listed are
        // left to the controller.
        let finds_no_disks =
            deployment.builds_raid() && listed == 0 && (volume.level != "1+0" || disks < 2);
        findings
            .invalid(&RAID, field, format!("must be at least {least}"))
            .certain_if(disks < 1 || finds_no_disks);
    }
}

fn check_software_volumes(
    volumes: &[SoftwareVolume],
    deployment: Deployment,
    list: Path<'_>,
    findings: &mut Findings,
) {
    // Certain: ironic-python-agent `ironic_python_agent/hardware.py` refuses two volumes of the
    // largest size in `validate_configuration`.
    if volumes.iter().filter(|volume| volume.size_gibibytes == 0).count() == 2 {
        let message = "may have only one volume without sizeGibibytes, as that takes all the space";
        findings.invalid(&RAID, list, message).certain_if(deployment.builds_raid());
    }
    // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` limits the
    // number of `SoftwareRAIDVolumes`, and the level, size and disks of each.
    if volumes.len() > 2 {
        findings.invalid(&RAID, list, "must have at most two volumes");
    }
    for (path, volume) in list.items(volumes) {
        findings.one_of(&RAID, path.field("level"), &volume.level, &["0", "1", "1+0"]);
        check_not_negative(&RAID, volume.size_gibibytes, path.field("sizeGibibytes"), findings);
        let Some(disks) = &volume.physical_disks else { continue };
        let path = path.field("physicalDisks");
        if disks.len() < 2 {
            findings.invalid(&RAID, path, "must list at least two disks");
        }
        for (path, disk) in path.items(disks) {
            check_not_negative(
                &RAID,
                disk.min_size_gigabytes,
                path.field("minSizeGigabytes"),
                findings,
            );
        }
    }
}

/// Metal3 boots only from a mirror. It takes the volume that has `rootVolume`, and requires the
/// first volume to be a mirror too.
fn check_root_volume(
    volumes: &[SoftwareVolume],
    hints: Option<&DeviceHints>,
    deployment: Deployment,
    list: Path<'_>,
    findings: &mut Findings,
) {
    let mut has_root = false;
    for (index, (path, volume)) in list.items(volumes).enumerate() {
        let is_striped = matches!(volume.level.as_str(), "0" | "1+0");
        // Certain: baremetal-operator `pkg/provisioner/ironic/raid.go` refuses a striped first
        // volume in `buildTargetSoftwareRAIDCfg`.
        if is_striped && (index == 0 || volume.root_volume) {
            let message = r#"must be "1" for the first volume and for the root volume"#;
            findings
                .invalid(&RAID, path.field("level"), message)
                .certain_if(deployment.builds_raid() || volume.root_volume);
        }
        // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
        // allows one root volume, which is a mirror and has no hints beside it, in `validateRAID`.
        let field = path.field("rootVolume");
        if volume.root_volume && has_root {
            findings.forbidden(&RAID, field, "may be set on one volume only");
        } else if volume.root_volume && hints.is_some() {
            findings.forbidden(&RAID, field, "may not be set beside rootDeviceHints");
        }
        has_root |= volume.root_volume;
    }
    if !volumes.is_empty() && !has_root && hints.is_none() {
        let message = "should have a rootVolume, or rootDeviceHints that name one";
        findings.required(&RAID_UNUSED, list, message);
    }
}

fn check_not_negative(rule: &'static Rule, value: i64, field: Path<'_>, findings: &mut Findings) {
    if value < 0 {
        findings.invalid(rule, field, "must be at least 0");
    }
}
