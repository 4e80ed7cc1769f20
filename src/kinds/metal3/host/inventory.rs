//! The spec against what inspection has found. That may be out of date, so these only warn.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{BOOT_MAC, HostSpec};
use crate::policy::{Findings, Json, Origin, Reading, Request, Resource, SPEC, View, rules};
use crate::syntax::bmc_address::{BmcAddress, Driver};
use crate::syntax::mac::Mac;

rules! {
    /// No inspected disk matches the root device hints, so the installation fails. Without hints
    /// Metal3 asks for /dev/sda, and `minSizeGigabytes` counts GiB.
    NO_ROOT_DISK = warn "root-device-missing";
    /// The hints fit several disks, or name one by a letter that can change from boot to boot. The
    /// image may then be written over another disk than was meant.
    ROOT_DISK_AMBIGUOUS = warn "root-device-ambiguous";
    /// Inspection found no interface with this address, so Metal3 does not recognise the server
    /// when it boots.
    BOOT_MAC_ABSENT = warn "boot-mac-not-found";
}

/// Where current releases keep the result of inspection.
pub(super) struct HardwareData(Value);

impl View for HardwareData {
    const RESOURCE: Resource =
        Resource::new("metal3.io", "v1alpha1", "HardwareData", "hardwaredata");
    const READING: Reading = Reading::Live;

    fn read(data: &Value) -> Self {
        Self(data.at("spec.hardware").clone())
    }
}

/// The host's `status.hardware`, or null.
pub(super) fn of<'a>(request: &Request<'a, HostSpec>) -> Cow<'a, Value> {
    let hosts = [Some(request.new), request.old].into_iter().flatten();
    if let Some(found) = hosts.map(|host| host.raw.at("status.hardware")).find(|it| it.is_object())
    {
        return Cow::Borrowed(found);
    }
    let host = request.new;
    let details = host.annotation("inspect.metal3.io/hardwaredetails");
    let in_file = || {
        let lookup = Some(request.lookup).filter(|_| request.caller.origin == Origin::File)?;
        Some(lookup.get::<HardwareData>(host.namespace(), host.name()).found()?.0.clone())
    };
    Cow::Owned(
        details
            .and_then(|text| serde_json::from_str(text).ok())
            .or_else(in_file)
            .unwrap_or_default(),
    )
}

pub(super) fn macs(hardware: &Value) -> Vec<Mac> {
    hardware.list("nics").iter().filter_map(|nic| Mac::parse(nic.text("mac"))).collect()
}

pub(super) fn check(
    request: &Request<'_, HostSpec>,
    hardware: &Value,
    bmc: Option<&BmcAddress>,
    findings: &mut Findings,
) {
    let (host, spec) = (request.new.raw, &request.new.spec);
    let nics = macs(hardware);
    if Mac::parse(&spec.boot_mac_address)
        .is_some_and(|mac| !nics.is_empty() && !nics.contains(&mac))
    {
        findings.invalid(&BOOT_MAC_ABSENT, BOOT_MAC, "is on none of the inspected interfaces");
    }
    let builds_disks = ["hardwareRAIDVolumes", "softwareRAIDVolumes"]
        .iter()
        .any(|it| !host.at("spec.raid").list(it).is_empty());
    let is_installed = host.text("status.provisioning.state").ends_with("provisioned");
    let is_unchanged = request
        .old
        .is_none_or(|old| old.at("spec.rootDeviceHints") == host.at("spec.rootDeviceHints"));
    let disks = hardware.list("storage");
    if disks.is_empty()
        || builds_disks
        || spec.externally_provisioned
        || (is_installed && is_unchanged)
        || host.text("spec.image.format") == "live-iso"
    {
        return;
    }
    let given = host.at("spec.rootDeviceHints");
    let (hints, field) = match spec.hardware_profile.as_str() {
        _ if given.is_object() => (given.clone(), "rootDeviceHints"),
        "" if bmc.is_some_and(|bmc| bmc.driver == Driver::Libvirt) => {
            (json!({"deviceName": "/dev/vda"}), "rootDeviceHints")
        }
        "" => (json!({"deviceName": "/dev/sda"}), "rootDeviceHints"),
        profile => (hints_of_profile(profile), "hardwareProfile"),
    };
    let field = SPEC.field(field);
    let name = hints.text("deviceName");
    let names_by_path = |disk: &Value| names(disk).any(|name| name.contains("/by-path/"));
    if name.contains("/by-path/") && !disks.iter().any(names_by_path) {
        return;
    }
    let sizes = Vec::from_iter(
        disks.iter().filter(|disk| matches(&hints, disk)).map(|disk| disk.at("sizeBytes")),
    );
    let is_by_letter =
        name.starts_with("/dev/sd") && given.as_object().is_some_and(|all| all.len() == 1);
    let lettered = disks.iter().filter(|disk| names(disk).any(|name| name.starts_with("/dev/sd")));
    let hint = "name the disk by wwn, serialNumber or /dev/disk/by-path";
    if sizes.is_empty() {
        let message = if given.is_object() {
            "matches none of the inspected disks"
        } else {
            "gives hints that match none of the inspected disks"
        };
        findings.invalid(&NO_ROOT_DISK, field, message).hint(hint);
    } else if sizes.windows(2).any(|pair| pair.first() != pair.last())
        && given.as_object().is_some_and(|all| !all.is_empty())
    {
        findings
            .invalid(&ROOT_DISK_AMBIGUOUS, field, "matches several disks of different sizes")
            .hint(hint);
    } else if is_by_letter && lettered.count() > 1 {
        findings
            .invalid(
                &ROOT_DISK_AMBIGUOUS,
                field.field("deviceName"),
                "may be another of the disks at each boot",
            )
            .hint(hint);
    }
}

fn hints_of_profile(profile: &str) -> Value {
    match profile {
        "unknown" => json!({"deviceName": "/dev/sda"}),
        "libvirt" => json!({"deviceName": "/dev/vda"}),
        "openstack" => json!({"deviceName": "/dev/vdb"}),
        "dell" => json!({"hctl": "0:0:0:0"}),
        "dell-raid" => json!({"hctl": "0:2:0:0"}),
        _ => json!({}),
    }
}

fn names(disk: &Value) -> impl Iterator<Item = &str> {
    disk.list("alternateNames").iter().filter_map(Value::as_str).chain([disk.text("name")])
}

/// As Ironic's agent compares them.
fn matches(hints: &Value, disk: &Value) -> bool {
    let plain = |text: &str| text.trim().to_lowercase();
    hints.as_object().into_iter().flatten().all(|(key, hint)| {
        let (wanted, found) = (plain(hint.as_str().unwrap_or_default()), plain(disk.text(key)));
        match key.as_str() {
            "minSizeGigabytes" => {
                disk.at("sizeBytes").as_u64().is_none_or(|size| hint.as_u64() <= Some(size >> 30))
            }
            "rotational" => hint.as_bool().is_none_or(|wanted| wanted == disk.flag(key)),
            _ if wanted.is_empty() => true,
            "deviceName" => names(disk).any(|name| plain(name) == wanted),
            "model" | "vendor" => found.contains(&wanted),
            "hctl" | "serialNumber" | "wwn" | "wwnWithExtension" | "wwnVendorExtension" => {
                found == wanted
            }
            _ => true,
        }
    })
}
