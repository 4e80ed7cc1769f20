//! `diskSetup` and `mounts`, which cloud-init and Ignition each read in their own way.

use std::path::Path;

use super::{Config, Format};
use crate::policy::{Field, Findings, rules};

rules! {
    /// This disk is not mounted, or kubeadm stops because of it. A new ext4 filesystem has a folder
    /// lost+found, and kubeadm wants etcd's folder empty.
    DISK = deny "bootstrap-disk";
    /// Cluster API's translation for Ignition drops this setting, or gives something that Ignition
    /// refuses.
    IGNITION = warn "bootstrap-ignition";
}

pub(super) fn check(config: &Config<'_>, findings: &mut Findings) {
    let filesystems = Vec::from_iter(config.spec.get("diskSetup.filesystems").items().take(256));
    for mount in config.spec.get("mounts").items() {
        let (source, point) = (mount.index(0), mount.index(1));
        let label = source.str().strip_prefix("LABEL=");
        let candidates = Vec::from_iter(filesystems.iter().filter(|it| {
            it.text("label") == label.unwrap_or(source.str())
                || !it.text("device").is_empty() && source.str().starts_with(it.text("device"))
        }));
        let made = candidates.first();
        let is_bare_label =
            label.is_none() && made.is_some_and(|it| it.text("label") == source.str());
        match config.format {
            Format::Ignition if !is_bare_label => {
                findings.invalid(
                    &IGNITION,
                    &source,
                    "must be the bare label of one of diskSetup.filesystems",
                );
            }
            Format::CloudConfig
                if label.is_some()
                    && made.is_none()
                    && !filesystems.is_empty()
                    && !config.may_prepare("mkfs") =>
            {
                findings
                    .invalid(&DISK, &source, "is the label of none of diskSetup.filesystems")
                    .doubtful();
            }
            Format::CloudConfig if is_bare_label && !source.str().starts_with("ephemeral") => {
                findings
                    .invalid(&DISK, &source, "needs LABEL= before it, or cloud-init skips it")
                    .doubtful();
            }
            _ => {}
        }
        let is_ext = |it: &&Field<'_>| it.text("filesystem").starts_with("ext");
        if made.is_some_and(is_ext) {
            let is_mounted = match config.format {
                Format::CloudConfig => !is_bare_label && !mount.index(3).str().contains("noauto"),
                Format::Ignition => is_bare_label,
                Format::Other => false,
            };
            let is_certain = is_mounted && candidates.iter().all(is_ext);
            check_etcd_folder(config, &point, is_certain, findings);
        }
    }
    for filesystem in &filesystems {
        let longest = if filesystem.text("filesystem") == "xfs" { 12 } else { 16 };
        if ["ext4", "xfs"].contains(&filesystem.text("filesystem"))
            && filesystem.text("label").len() > longest
        {
            findings
                .invalid(
                    &DISK,
                    &filesystem.get("label"),
                    format!("is longer than the {longest} bytes that this filesystem keeps"),
                )
                .doubtful();
        }
    }
    if config.format == Format::Ignition {
        check_ignition(config, &filesystems, findings);
    }
}

/// Whether kubeadm is told not to mind what is in etcd's folder.
fn skips_folder_check(phase: &Field<'_>) -> bool {
    let ignored = phase.get("nodeRegistration.ignorePreflightErrors").items();
    ignored
        .map(|name| name.str().to_lowercase())
        .any(|it| it == "all" || it.starts_with("diravailable"))
        || phase.get("skipPhases").items().any(|name| name.str() == "preflight")
}

/// `is_ext_mounted` says whether `point` is certain to hold a new ext filesystem.
fn check_etcd_folder(
    config: &Config<'_>,
    point: &Field<'_>,
    is_ext_mounted: bool,
    findings: &mut Findings,
) {
    let etcd = config.spec.get("clusterConfiguration.etcd");
    let folder =
        Some(etcd.text("local.dataDir")).filter(|dir| !dir.is_empty()).unwrap_or("/var/lib/etcd");
    let is_handled = config.written.contains("lost+found")
        || config.preparation.contains(folder)
        || skips_folder_check(&config.spec.get("initConfiguration"))
        || config.may_be_running && skips_folder_check(&config.spec.get("joinConfiguration"));
    if config.is_control_plane
        && !etcd.get("external").is_set()
        && Path::new(point.str()) == Path::new(folder)
        && !is_handled
    {
        // Certain: kubernetes `cmd/kubeadm/app/preflight/checks.go` refuses a folder with anything
        // in it in `DirAvailableCheck`.
        findings
            .invalid(
                &DISK,
                point,
                "is etcd's own folder, where kubeadm then finds lost+found and stops",
            )
            .hint("set etcd.local.dataDir to a folder below it")
            .certain_if(is_ext_mounted && !config.may_prepare("etcd"));
    }
}

fn check_ignition(config: &Config<'_>, filesystems: &[Field<'_>], findings: &mut Findings) {
    let mut report =
        |field: Field<'_>, message: &str| _ = findings.invalid(&IGNITION, &field, message);
    for overwrite in filesystems.iter().map(|it| it.get("overwrite")).filter(|it| !it.is_set()) {
        report(overwrite, "should be set, or it is written as <nil>");
    }
    for layout in config
        .spec
        .get("diskSetup.partitions")
        .items()
        .map(|it| it.get("layout"))
        .filter(Field::flag)
    {
        report(layout, "gives a partition without a label or number, which Flatcar refuses");
    }
    for file in config.files() {
        if file.get("append").flag() {
            report(file.get("append"), "is ignored, so the file is replaced");
        }
        if file.text("permissions").len() == 3
            && file.text("permissions").starts_with(['4', '5', '6', '7'])
        {
            report(file.get("permissions"), "is read as a decimal number without a leading 0");
        }
        if file.text("encoding").starts_with("gzip") {
            report(file.get("encoding"), "is not supported");
        }
    }
    if config.spec.get("ntp.servers").is_set() && !config.spec.get("ntp.enabled").flag() {
        report(config.spec.get("ntp.servers"), "is ignored without ntp.enabled");
    }
}
