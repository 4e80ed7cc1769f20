//! The OS disk, the data disks and their encryption.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::MACHINE;
use super::spec::{DataDisk, DiskSecurity, Machine, ManagedDisk, OsDisk, SecurityProfile};
use crate::policy::{Findings, Path, rules};

rules! {
    /// Every Azure machine needs an osDisk with an osType. Where osDisk leaves the type out, it is
    /// Linux.
    OS_DISK = deny "azure-template-os-disk";
    /// An ephemeral OS disk lies on the host, so it cannot have a disk encryption set. Its
    /// placement needs the option Local.
    EPHEMERAL = deny "azure-template-ephemeral-disk";
    /// An OS disk has 1 to 2048 GB, and a data disk 4 to 32767 GB.
    SIZE = deny "azure-template-disk-size";
    /// A managedDisk names one of Azure's storage account types. An ultra disk cannot be the OS
    /// disk.
    STORAGE = deny "azure-template-storage-type";
    /// A disk's caching is None, ReadOnly or ReadWrite, and an ultra disk has none.
    CACHING = deny "azure-template-disk-caching";
    /// A data disk is named after its machine and its nameSuffix, so each needs a suffix of its own.
    NAME = deny "azure-template-disk-name";
    /// Each data disk is attached at a logical unit number of its own, from 0 to 63.
    LUN = deny "azure-template-disk-lun";
    /// Confidential encryption of the OS disk needs a confidential VM with a virtual TPM. To
    /// encrypt the whole disk, as DiskWithVMGuestState does, also takes secure boot and excludes
    /// encryption at the host. Only that type can use a disk encryption set.
    CONFIDENTIAL = deny "azure-template-confidential-vm";
}

pub(super) const LUNS: RangeInclusive<i32> = 0..=63;
const WHOLE_DISK: &str = "DiskWithVMGuestState";
const STORAGE_TYPES: &[&str] = &[
    "Standard_LRS",
    "StandardSSD_LRS",
    "StandardSSD_ZRS",
    "Premium_LRS",
    "Premium_ZRS",
    "PremiumV2_LRS",
    "UltraSSD_LRS",
];

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    match &machine.os_disk {
        Some(disk) => check_os_disk(disk, machine.security_profile.as_ref(), findings),
        None => drop(findings.required(&OS_DISK, MACHINE.field("osDisk"), "must be set")),
    }
    check_data_disks(&machine.data_disks, findings);
}

fn check_os_disk(disk: &OsDisk, profile: Option<&SecurityProfile>, findings: &mut Findings) {
    let path = MACHINE.field("osDisk");
    let managed = disk.managed_disk.as_ref();
    if disk.os_type.as_deref() == Some("") {
        findings.required(&OS_DISK, path.field("osType"), "must be set, to Linux or Windows");
    }
    if let Some(size) = disk.disk_size_gb {
        check_size(size, 1..=2048, path, findings);
    }
    check_storage(managed, &disk.caching_type, path, findings);
    if managed.is_some_and(ManagedDisk::is_ultra) {
        let field = path.field("managedDisk.storageAccountType");
        findings.forbidden(&STORAGE, field, "may be UltraSSD_LRS only on a data disk");
    }
    if let Some(ephemeral) = &disk.diff_disk_settings {
        if managed.is_some_and(|managed| managed.disk_encryption_set.is_some()) {
            let field = path.field("managedDisk.diskEncryptionSet");
            findings.forbidden(&EPHEMERAL, field, "may not be set together with diffDiskSettings");
        }
        if ephemeral.placement.is_some() && ephemeral.option != "Local" {
            let field = path.field("diffDiskSettings.option");
            findings.invalid(&EPHEMERAL, field, "must be Local when placement is set");
        }
    }
    if let Some(security) = managed.and_then(|managed| managed.security_profile.as_ref()) {
        check_confidential(security, profile, findings);
    }
}

fn check_confidential(
    disk: &DiskSecurity,
    profile: Option<&SecurityProfile>,
    findings: &mut Findings,
) {
    let encryption = disk.security_encryption_type.as_str();
    let is_whole = encryption == WHOLE_DISK;
    if disk.disk_encryption_set.is_some() && !is_whole {
        let field = MACHINE.field("osDisk.managedDisk.securityProfile.diskEncryptionSet");
        let message = format!("may be set only when securityEncryptionType is {WHOLE_DISK}");
        findings.forbidden(&CONFIDENTIAL, field, message);
    }
    let Some(profile) = profile.filter(|_| !encryption.is_empty()) else { return };
    let uefi = profile.uefi_settings.clone().unwrap_or_default();
    let path = MACHINE.field("securityProfile");
    let mut demand = |is_met: bool, field: &str, value: &str| {
        if !is_met {
            let message = format!("must be {value} for the OS disk's securityEncryptionType");
            findings.invalid(&CONFIDENTIAL, path.field(field), message);
        }
    };
    demand(profile.security_type == "ConfidentialVM", "securityType", "ConfidentialVM");
    demand(uefi.v_tpm_enabled == Some(true), "uefiSettings.vTpmEnabled", "true");
    if is_whole {
        demand(uefi.secure_boot_enabled == Some(true), "uefiSettings.secureBootEnabled", "true");
        demand(profile.encryption_at_host != Some(true), "encryptionAtHost", "false");
    }
}

fn check_data_disks(disks: &[DataDisk], findings: &mut Findings) {
    const REPEATED: &str = "must differ from that of every other data disk";
    let mut names = HashSet::new();
    let mut luns = HashSet::new();
    for (path, disk) in MACHINE.field("dataDisks").items(disks) {
        check_size(disk.disk_size_gb, 4..=32767, path, findings);
        check_storage(disk.managed_disk.as_ref(), &disk.caching_type, path, findings);

        let field = path.field("nameSuffix");
        let name = &disk.name_suffix;
        if name.is_empty() {
            findings.required(&NAME, field, "must be set");
        } else if !names.insert(name) {
            findings.duplicate(&NAME, field, REPEATED).showing(name);
        }

        let field = path.field("lun");
        match disk.lun {
            None => findings.required(&LUN, field, "must be set, but all of 0 to 63 are taken"),
            Some(lun) if !LUNS.contains(&lun) => {
                findings.invalid(&LUN, field, "must be from 0 to 63")
            }
            Some(lun) if !luns.insert(lun) => findings.duplicate(&LUN, field, REPEATED),
            Some(_) => continue,
        };
    }
}

fn check_size(size: i32, allowed: RangeInclusive<i32>, disk: Path<'_>, findings: &mut Findings) {
    if !allowed.contains(&size) {
        let message = format!("must be from {} to {}", allowed.start(), allowed.end());
        findings.invalid(&SIZE, disk.field("diskSizeGB"), message);
    }
}

fn check_storage(
    managed: Option<&ManagedDisk>,
    caching: &str,
    disk: Path<'_>,
    findings: &mut Findings,
) {
    if let Some(managed) = managed {
        let field = disk.field("managedDisk.storageAccountType");
        findings.one_of(&STORAGE, field, &managed.storage_account_type, STORAGE_TYPES);
    }
    let field = disk.field("cachingType");
    if !managed.is_some_and(ManagedDisk::is_ultra) {
        findings.one_of(&CACHING, field, caching, &["None", "ReadOnly", "ReadWrite"]);
    } else if caching != "None" {
        findings.invalid(&CACHING, field, "must be None on an UltraSSD_LRS disk").showing(caching);
    }
}
