//! Filesystems and their mounts.

use std::path::Path;

use super::subject::Subject;
use crate::model::bootstrap::kubeadm::Run;
use crate::model::bootstrap::{Disks, Filesystem, Format, Mount};
use crate::policy::{Findings, rules};

rules! {
    /// This disk is not mounted, or kubeadm stops because of it. A new ext4 filesystem has a folder
    /// lost+found, and kubeadm wants etcd's folder empty.
    DISK = deny "bootstrap-disk";
}

/// Each mount is compared with each filesystem, so any further ones are not read.
const MOST_FILESYSTEMS: usize = 256;
const USUAL_ETCD_FOLDER: &str = "/var/lib/etcd";

pub(super) fn filesystems(disks: &Disks) -> impl Iterator<Item = &Filesystem> {
    disks.filesystems.iter().take(MOST_FILESYSTEMS)
}

/// A mount, with the new filesystems that its source may mean.
pub(super) struct Mounted<'a> {
    pub mount: &'a Mount,
    candidates: Vec<&'a Filesystem>,
}

impl<'a> Mounted<'a> {
    pub(super) fn all(disks: &'a Disks) -> impl Iterator<Item = Self> {
        disks.mounts.iter().map(|mount| {
            let source = mount.source.as_str();
            let label = source.strip_prefix("LABEL=").unwrap_or(source);
            let may_be_meant = |filesystem: &&Filesystem| {
                let device = filesystem.device.as_str();
                filesystem.label.as_str() == label
                    || !device.is_empty() && source.starts_with(device)
            };
            Self { mount, candidates: filesystems(disks).filter(may_be_meant).collect() }
        })
    }

    fn has_label_prefix(&self) -> bool {
        self.mount.source.as_str().starts_with("LABEL=")
    }

    /// Whether the source is a filesystem's label without `LABEL=` before it.
    pub(super) fn is_bare_label(&self) -> bool {
        let source = self.mount.source.as_str();
        let is_label = self.candidates.first().is_some_and(|it| it.label.as_str() == source);
        is_label && !self.has_label_prefix()
    }

    /// With Ignition the source must be a bare label, and with cloud-init it must not be one.
    fn is_sure_to_be_mounted(&self, format: Format) -> bool {
        if format == Format::CloudConfig {
            return !self.is_bare_label() && !self.mount.options.as_str().contains("noauto");
        }
        format == Format::Ignition && self.is_bare_label()
    }
}

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let disks = &subject.bootstrap.disks;
    for mounted in Mounted::all(disks) {
        if subject.format() == Format::CloudConfig {
            check_source(subject, &mounted, findings);
        }
        check_etcd_folder(subject, &mounted, findings);
    }
    for filesystem in filesystems(disks) {
        check_label_length(filesystem, findings);
    }
}

fn check_source(subject: &Subject<'_>, mounted: &Mounted<'_>, findings: &mut Findings) {
    let source = &mounted.mount.source;
    let makes_filesystems = !subject.bootstrap.disks.filesystems.items().is_empty();
    let is_unknown_label = mounted.has_label_prefix() && mounted.candidates.is_empty();
    // cloud-init knows a cloud's scratch disks as `ephemeral0` and so on.
    let is_scratch_disk = source.as_str().starts_with("ephemeral");
    if is_unknown_label && makes_filesystems && !subject.may_prepare("mkfs") {
        findings.invalid(&DISK, source, "has a label that none of the filesystems has").doubtful();
    } else if mounted.is_bare_label() && !is_scratch_disk {
        findings
            .invalid(&DISK, source, "needs LABEL= before it, or cloud-init skips it")
            .doubtful();
    }
}

fn check_label_length(filesystem: &Filesystem, findings: &mut Findings) {
    let longest = match filesystem.sort.as_str() {
        "ext4" => 16,
        "xfs" => 12,
        _ => return,
    };
    if filesystem.label.as_str().len() > longest {
        let message = format!("is longer than the {longest} bytes that this filesystem keeps");
        findings.invalid(&DISK, &filesystem.label, message).doubtful();
    }
}

fn check_etcd_folder(subject: &Subject<'_>, mounted: &Mounted<'_>, findings: &mut Findings) {
    let Some(kubeadm) = subject.kubeadm() else { return };
    let written_folder = kubeadm.cluster.local_etcd.data_folder.as_str();
    let folder = if written_folder.is_empty() { USUAL_ETCD_FOLDER } else { written_folder };
    let point = &mounted.mount.point;
    let runs_etcd = subject.is_control_plane() && !subject.bootstrap.has_external_etcd();
    let is_etcds_disk = runs_etcd && Path::new(point.as_str()) == Path::new(folder);
    if !is_etcds_disk || !mounted.candidates.first().is_some_and(|it| has_lost_and_found(it)) {
        return;
    }
    let may_be_emptied =
        subject.scripts.mention("lost+found") || subject.scripts.preparation.contains(folder);
    let is_unchecked = skips_folder_check(&kubeadm.init)
        || subject.may_be_running() && skips_folder_check(&kubeadm.join);
    if may_be_emptied || is_unchecked {
        return;
    }
    let is_certain = mounted.is_sure_to_be_mounted(subject.format())
        && mounted.candidates.iter().all(|it| has_lost_and_found(it))
        && !subject.may_prepare("etcd");
    // Certain: kubernetes `cmd/kubeadm/app/preflight/checks.go` refuses a folder with anything
    // in it in `DirAvailableCheck`.
    findings
        .invalid(
            &DISK,
            point,
            "is etcd's own folder, where kubeadm then finds lost+found and stops",
        )
        .hint("set etcd.local.dataDir to a folder below it")
        .certain_if(is_certain);
}

fn has_lost_and_found(filesystem: &Filesystem) -> bool {
    filesystem.sort.as_str().starts_with("ext")
}

/// Whether kubeadm is told not to mind what is in etcd's folder.
fn skips_folder_check(run: &Run) -> bool {
    let mut ignored = run.ignored_checks.iter().map(|name| name.as_str().to_lowercase());
    ignored.any(|name| name == "all" || name.starts_with("diravailable"))
        || run.skipped_phases.iter().any(|phase| phase.as_str() == "preflight")
}
