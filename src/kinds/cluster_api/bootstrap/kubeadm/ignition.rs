//! What is lost when Cluster API translates a kubeadm configuration for Ignition.

use crate::kinds::cluster_api::bootstrap::disks::{self, Mounted};
use crate::model::bootstrap::{Bootstrap, Disks, File};
use crate::policy::{Findings, rules};

rules! {
    /// Cluster API's translation for Ignition drops this setting, or gives something that Ignition
    /// refuses.
    IGNITION = warn "bootstrap-ignition";
}

pub(super) fn check(bootstrap: &Bootstrap, findings: &mut Findings) {
    check_disks(&bootstrap.disks, findings);
    for file in &bootstrap.files {
        check_file(file, findings);
    }
    let time = &bootstrap.time;
    if time.servers.is_written() && !time.is_enabled.is_true() {
        findings.invalid(&IGNITION, &time.servers, "is ignored without ntp.enabled");
    }
}

fn check_disks(disks: &Disks, findings: &mut Findings) {
    for mounted in Mounted::all(disks).filter(|mounted| !mounted.is_bare_label()) {
        let message = "must be the label of one of diskSetup.filesystems, without LABEL=";
        findings.invalid(&IGNITION, &mounted.mount.source, message);
    }
    for filesystem in disks::filesystems(disks).filter(|it| !it.overwrites.is_written()) {
        let message = "should be set, or Cluster API writes <nil> in its place";
        findings.invalid(&IGNITION, &filesystem.overwrites, message);
    }
    for partition in disks.partitions.iter().filter(|it| it.fills_disk.is_true()) {
        let message = "gives a partition without a label or number, which Flatcar refuses";
        findings.invalid(&IGNITION, &partition.fills_disk, message);
    }
}

fn check_file(file: &File, findings: &mut Findings) {
    if file.appends.is_true() {
        findings.invalid(&IGNITION, &file.appends, "is ignored, so the file is replaced");
    }
    let mode = file.permissions.as_str();
    let looks_octal = mode.len() == 3 && mode.starts_with(['4', '5', '6', '7']);
    if looks_octal {
        let message = "is read as a decimal number, since it has no leading 0";
        findings.invalid(&IGNITION, &file.permissions, message);
    }
    if file.encoding.as_str().starts_with("gzip") {
        findings.invalid(&IGNITION, &file.encoding, "is not supported with Ignition");
    }
}
