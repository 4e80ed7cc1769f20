//! `spec.host`: settings that pass to the BareMetalHost as they are.
//!
//! The rules repeat what Metal3 refuses, so that users hear of it at once.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::policy::{Cause, Findings, Path, SPEC, rules};

rules! {
    /// Metal3 refuses a BareMetalHost with this setting, so the server would get no host. That
    /// includes a Secret in another namespace.
    HOST_SETTING = deny "host-setting";
}

const LONGEST_VOLUME_NAME: usize = 64;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HostSettings {
    /// Which disk gets the image.
    pub root_device_hints: Option<DeviceHints>,
    /// A Secret with the network configuration, as static addresses and bonds need.
    pub network_data: Option<SecretReference>,
    /// A Secret with cloud-init's instance metadata.
    pub meta_data: Option<SecretReference>,
    /// A Secret with the network configuration of the provisioning ramdisk.
    pub preprovisioning_network_data_name: Option<String>,
    /// RAID volumes to build before installing.
    pub raid: Option<Raid>,
    /// metadata or disabled.
    pub automated_cleaning_mode: Option<String>,
    /// The server is already running: manage it, but install nothing.
    pub externally_provisioned: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecretReference {
    /// The Secret's name.
    pub name: String,
    /// If given, it must be the NodeConfig's own.
    pub namespace: String,
}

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

pub(super) fn check(
    host: &HostSettings,
    namespace: &str,
    speaks_ipmi: bool,
    findings: &mut Findings,
) {
    let path = SPEC.field("host");
    if let Some(hints) = &host.root_device_hints {
        check_hints(hints, path.field("rootDeviceHints"), findings);
    }
    if let Some(mode) = &host.automated_cleaning_mode {
        let field = path.field("automatedCleaningMode");
        findings.one_of(&HOST_SETTING, field, mode, &["metadata", "disabled"]);
    }
    if let Some(raid) = &host.raid {
        check_raid(raid, speaks_ipmi, path.field("raid"), findings);
        check_root_volume(raid, host.root_device_hints.is_some(), path.field("raid"), findings);
    }
    let references =
        [("networkData.namespace", &host.network_data), ("metaData.namespace", &host.meta_data)];
    for (field, reference) in references {
        let given = reference.as_ref().map_or("", |reference| &reference.namespace);
        if !given.is_empty() && given != namespace {
            findings
                .forbidden(&HOST_SETTING, path.field(field), "must be the NodeConfig's namespace")
                .hint("copy the Secret here, and leave the namespace out");
        }
    }
}

fn check_hints(hints: &DeviceHints, path: Path<'_>, findings: &mut Findings) {
    let name = hints.device_name.as_str();
    let device = name.strip_prefix("/dev/disk/by-path/").or_else(|| name.strip_prefix("/dev/"));
    if !name.is_empty() && device.is_none_or(|device| device.is_empty() || device.contains('/')) {
        let message = "must be /dev/NAME or /dev/disk/by-path/NAME";
        findings
            .invalid(&HOST_SETTING, path.field("deviceName"), message)
            .showing(name)
            .hint("to pick a disk by its identity, use wwn or serialNumber");
    }
    at_least(0, hints.min_size_gigabytes, path.field("minSizeGigabytes"), findings);
}

fn check_raid(raid: &Raid, speaks_ipmi: bool, path: Path<'_>, findings: &mut Findings) {
    let (hardware, software) =
        (path.field("hardwareRAIDVolumes"), path.field("softwareRAIDVolumes"));
    if !raid.hardware.is_empty() && !raid.software.is_empty() {
        findings.forbidden(&HOST_SETTING, software, "may not be set beside hardwareRAIDVolumes");
    } else if raid.software.len() > 2 {
        findings.invalid(&HOST_SETTING, software, "must have at most two volumes");
    }
    if speaks_ipmi && !raid.hardware.is_empty() {
        findings
            .forbidden(&HOST_SETTING, hardware, "may not be set with IPMI, which cannot build RAID")
            .hint("use a Redfish address, or softwareRAIDVolumes");
    }
    let mut names = HashSet::new();
    for (path, volume) in hardware.items(&raid.hardware) {
        if volume.name.chars().count() > LONGEST_VOLUME_NAME {
            let message = format!("must have at most {LONGEST_VOLUME_NAME} characters");
            findings.add(Cause::TooLong, &HOST_SETTING, path.field("name"), message);
        } else if !volume.name.is_empty() && !names.insert(&volume.name) {
            findings.add(Cause::Duplicate, &HOST_SETTING, path.field("name"), "must be unique");
        }
        let levels = ["0", "1", "2", "5", "6", "1+0", "5+0", "6+0"];
        findings.one_of(&HOST_SETTING, path.field("level"), &volume.level, &levels);
        at_least(0, volume.size_gibibytes, path.field("sizeGibibytes"), findings);
        if !volume.physical_disks.is_empty() && volume.controller.is_empty() {
            findings.required(
                &HOST_SETTING,
                path.field("controller"),
                "must be set beside physicalDisks",
            );
        }
        if let Some(disks) = volume.number_of_physical_disks {
            let (field, listed) =
                (path.field("numberOfPhysicalDisks"), volume.physical_disks.len());
            if listed > 0 && usize::try_from(disks) != Ok(listed) {
                let message = format!("must be {listed}, the number of physicalDisks");
                findings.invalid(&HOST_SETTING, field, message);
            } else {
                at_least(1, disks, field, findings);
            }
        }
    }
    for (path, volume) in software.items(&raid.software) {
        findings.one_of(&HOST_SETTING, path.field("level"), &volume.level, &["0", "1", "1+0"]);
        at_least(0, volume.size_gibibytes, path.field("sizeGibibytes"), findings);
        let Some(disks) = &volume.physical_disks else { continue };
        let path = path.field("physicalDisks");
        if disks.len() < 2 {
            findings.invalid(&HOST_SETTING, path, "must list at least two disks");
        }
        for (path, disk) in path.items(disks) {
            at_least(0, disk.min_size_gigabytes, path.field("minSizeGigabytes"), findings);
        }
    }
}

/// Metal3 boots only from a mirror, which is the first software volume or the one so marked.
fn check_root_volume(raid: &Raid, has_hints: bool, path: Path<'_>, findings: &mut Findings) {
    let (software, mut has_root) = (path.field("softwareRAIDVolumes"), false);
    for (index, (path, volume)) in software.items(&raid.software).enumerate() {
        let is_striped = matches!(volume.level.as_str(), "0" | "1+0");
        if is_striped && (index == 0 || volume.root_volume) {
            let message = r#"must be "1" for the first volume and for the root volume"#;
            findings.invalid(&HOST_SETTING, path.field("level"), message);
        }
        let field = path.field("rootVolume");
        if volume.root_volume && has_root {
            findings.forbidden(&HOST_SETTING, field, "may be set on one volume only");
        } else if volume.root_volume && has_hints {
            findings.forbidden(&HOST_SETTING, field, "may not be set beside rootDeviceHints");
        }
        has_root |= volume.root_volume;
    }
}

fn at_least(least: i64, value: i64, field: Path<'_>, findings: &mut Findings) {
    if value < least {
        findings.invalid(&HOST_SETTING, field, format!("must be at least {least}"));
    }
}
