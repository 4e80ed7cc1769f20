//! The spec against what inspection has found. That may be out of date, so these only warn.

use serde_json::Value;

use super::{BOOT_MAC, HostReview, HostSpec};
use crate::apis::metal3::INSTALLED_STATES;
use crate::policy::{Findings, Json, Path, Reading, Request, Resource, SPEC, View, rules};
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

const HINTS: Path<'static> = SPEC.field("rootDeviceHints");
const NAME_THE_DISK: &str = "name the disk by wwn, serialNumber or /dev/disk/by-path";

/// What inspection has found in a server. It is empty if that is not known.
#[derive(Clone, Default)]
pub(super) struct Inspection {
    pub macs: Vec<Mac>,
    disks: Vec<Disk>,
}

impl Inspection {
    /// Takes it from the host's status, its annotation or its HardwareData, in that order.
    pub(super) fn of(request: &Request<'_, HostSpec>) -> Self {
        let hosts = [Some(request.new), request.old].into_iter().flatten();
        let mut in_status = hosts.map(|host| host.raw.at("status.hardware"));
        if let Some(hardware) = in_status.find(|hardware| hardware.is_object()) {
            return Self::read(hardware);
        }
        let host = request.new;
        let details = host.annotation("inspect.metal3.io/hardwaredetails");
        if let Some(hardware) = details.and_then(|text| serde_json::from_str(text).ok()) {
            return Self::read(&hardware);
        }
        let data = request.lookup.get::<HardwareData>(host.namespace(), host.name()).found();
        data.map(|data| data.0.clone()).unwrap_or_default()
    }

    fn read(hardware: &Value) -> Self {
        let nics = hardware.list("nics").iter();
        Self {
            macs: nics.filter_map(|nic| Mac::parse(nic.text("mac"))).collect(),
            disks: hardware.list("storage").iter().map(Disk::read).collect(),
        }
    }
}

/// Where current releases keep the result of inspection.
pub(super) struct HardwareData(Inspection);

impl View for HardwareData {
    const RESOURCE: Resource =
        Resource::new("metal3.io", "v1alpha1", "HardwareData", "hardwaredata");
    const READING: Reading = Reading::InFiles;

    fn read(data: &Value) -> Self {
        Self(Inspection::read(data.at("spec.hardware")))
    }
}

/// Ironic's agent compares texts without their case and their outer spaces.
fn plain(text: &str) -> String {
    text.trim().to_lowercase()
}

/// The properties that a disk and a hint spell alike. Each is [`plain`], and empty if not given.
#[derive(Clone, Default, PartialEq)]
struct Traits {
    model: String,
    vendor: String,
    hctl: String,
    serial_number: String,
    wwn: String,
    wwn_with_extension: String,
    wwn_vendor_extension: String,
}

impl Traits {
    fn read(holder: &Value) -> Self {
        Self {
            model: plain(holder.text("model")),
            vendor: plain(holder.text("vendor")),
            hctl: plain(holder.text("hctl")),
            serial_number: plain(holder.text("serialNumber")),
            wwn: plain(holder.text("wwn")),
            wwn_with_extension: plain(holder.text("wwnWithExtension")),
            wwn_vendor_extension: plain(holder.text("wwnVendorExtension")),
        }
    }

    fn satisfy(&self, wanted: &Self) -> bool {
        let agrees = |found: &str, wanted: &str| wanted.is_empty() || found == wanted;
        self.model.contains(&wanted.model)
            && self.vendor.contains(&wanted.vendor)
            && agrees(&self.hctl, &wanted.hctl)
            && agrees(&self.serial_number, &wanted.serial_number)
            && agrees(&self.wwn, &wanted.wwn)
            && agrees(&self.wwn_with_extension, &wanted.wwn_with_extension)
            && agrees(&self.wwn_vendor_extension, &wanted.wwn_vendor_extension)
    }
}

#[derive(Clone)]
struct Disk {
    /// Its name and its alternate names, each [`plain`].
    names: Vec<String>,
    size_bytes: Option<u64>,
    is_rotational: bool,
    traits: Traits,
}

impl Disk {
    fn read(disk: &Value) -> Self {
        let alternates = disk.list("alternateNames").iter().filter_map(Value::as_str);
        Self {
            names: alternates.chain([disk.text("name")]).map(plain).collect(),
            size_bytes: disk.at("sizeBytes").as_u64(),
            is_rotational: disk.flag("rotational"),
            traits: Traits::read(disk),
        }
    }

    fn matches(&self, hints: &RootHints) -> bool {
        (hints.device_name.is_empty() || self.names.contains(&hints.device_name))
            && self.size_bytes.is_none_or(|bytes| hints.min_gibibytes <= bytes >> 30)
            && hints.is_rotational.is_none_or(|wanted| wanted == self.is_rotational)
            && self.traits.satisfy(&hints.traits)
    }

    fn has_name(&self, is_wanted: fn(&str) -> bool) -> bool {
        self.names.iter().any(|name| is_wanted(name))
    }
}

fn is_by_path(name: &str) -> bool {
    name.contains("/by-path/")
}

fn is_by_letter(name: &str) -> bool {
    name.starts_with("/dev/sd")
}

/// Root device hints, as Ironic's agent compares them.
#[derive(Default, PartialEq)]
struct RootHints {
    device_name: String,
    min_gibibytes: u64,
    is_rotational: Option<bool>,
    traits: Traits,
}

impl RootHints {
    /// The hints that the host's spec gives, if it has that field.
    fn of(host: &Value) -> Option<Self> {
        let hints = Some(host.at("spec.rootDeviceHints")).filter(|hints| hints.is_object())?;
        Some(Self {
            device_name: plain(hints.text("deviceName")),
            min_gibibytes: hints.at("minSizeGigabytes").as_u64().unwrap_or_default(),
            is_rotational: hints.at("rotational").as_bool(),
            traits: Traits::read(hints),
        })
    }

    fn of_device(name: &str) -> Self {
        Self { device_name: name.to_owned(), ..Self::default() }
    }

    /// The hints that Metal3 uses for a host that gives none.
    fn of_profile(profile: &str, bmc: Option<&BmcAddress>) -> Self {
        let of_hctl = |hctl: &str| Self {
            traits: Traits { hctl: hctl.to_owned(), ..Traits::default() },
            ..Self::default()
        };
        let is_libvirt = bmc.is_some_and(|bmc| bmc.driver == Driver::Libvirt);
        match profile {
            "" if is_libvirt => Self::of_device("/dev/vda"),
            "" | "unknown" => Self::of_device("/dev/sda"),
            "libvirt" => Self::of_device("/dev/vda"),
            "openstack" => Self::of_device("/dev/vdb"),
            "dell" => of_hctl("0:0:0:0"),
            "dell-raid" => of_hctl("0:2:0:0"),
            _ => Self::default(),
        }
    }
}

pub(super) fn check(
    review: &HostReview<'_>,
    inspection: &Inspection,
    bmc: Option<&BmcAddress>,
    findings: &mut Findings,
) {
    let host = review.request.new;
    let Inspection { macs, disks } = inspection;
    let boot_mac = Mac::parse(&host.spec.boot_mac_address);
    if boot_mac.is_some_and(|mac| !macs.is_empty() && !macs.contains(&mac)) {
        findings.invalid(&BOOT_MAC_ABSENT, BOOT_MAC, "is on none of the inspected interfaces");
    }
    if disks.is_empty() || !picks_among_inspected_disks(review) {
        return;
    }
    match RootHints::of(host.raw) {
        Some(hints) => check_hints(&hints, disks, findings),
        None => check_profile(&host.spec.hardware_profile, bmc, disks, findings),
    }
}

/// Whether Metal3 has yet to pick a root disk, and will find the disks as they were inspected.
fn picks_among_inspected_disks(review: &HostReview<'_>) -> bool {
    let Request { new, old, .. } = review.request;
    let builds_volumes = ["spec.raid.hardwareRAIDVolumes", "spec.raid.softwareRAIDVolumes"]
        .iter()
        .any(|volumes| !new.list(volumes).is_empty());
    let has_picked = INSTALLED_STATES.contains(&review.new.state.as_str())
        && old.is_none_or(|old| RootHints::of(old.raw) == RootHints::of(new.raw));
    let writes_disk = !new.spec.externally_provisioned && !new.spec.has_live_iso();
    writes_disk && !builds_volumes && !has_picked
}

fn check_profile(profile: &str, bmc: Option<&BmcAddress>, disks: &[Disk], findings: &mut Findings) {
    let hints = RootHints::of_profile(profile, bmc);
    if !disks.iter().any(|disk| disk.matches(&hints)) {
        let field = if profile.is_empty() { HINTS } else { SPEC.field("hardwareProfile") };
        let message = "gives hints that match none of the inspected disks";
        findings.invalid(&NO_ROOT_DISK, field, message).hint(NAME_THE_DISK);
    }
}

fn check_hints(hints: &RootHints, disks: &[Disk], findings: &mut Findings) {
    // Older releases do not record the disks' paths.
    if is_by_path(&hints.device_name) && !disks.iter().any(|disk| disk.has_name(is_by_path)) {
        return;
    }
    let mut matching = disks.iter().filter(|disk| disk.matches(hints));
    let Some(first) = matching.next() else {
        let message = "matches none of the inspected disks";
        findings.invalid(&NO_ROOT_DISK, HINTS, message).hint(NAME_THE_DISK);
        return;
    };
    let sizes_differ = matching.any(|disk| disk.size_bytes != first.size_bytes);
    let names_only_a_letter =
        is_by_letter(&hints.device_name) && *hints == RootHints::of_device(&hints.device_name);
    let lettered_disks = disks.iter().filter(|disk| disk.has_name(is_by_letter)).count();
    if sizes_differ && *hints != RootHints::default() {
        let message = "matches several disks of different sizes";
        findings.invalid(&ROOT_DISK_AMBIGUOUS, HINTS, message).hint(NAME_THE_DISK);
    } else if names_only_a_letter && lettered_disks > 1 {
        let message = "may be another of the disks at each boot";
        findings
            .invalid(&ROOT_DISK_AMBIGUOUS, HINTS.field("deviceName"), message)
            .hint(NAME_THE_DISK);
    }
}
