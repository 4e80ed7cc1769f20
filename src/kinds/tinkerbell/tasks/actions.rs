//! The standard actions: what each needs, and what must come before or after it.

use std::collections::BTreeMap;

use crate::policy::{Rule, rules};
use crate::syntax::device::{is_nvme_controller, names_disk, names_partition};

rules! {
    /// A standard action fails without this variable, volume or `pid: host`, or cannot use its
    /// value. It is a warning for an image from another registry, which may be a fork.
    SETTING = deny "action-setting";
    /// The action would succeed, or fail only on some hosts or releases, without doing what was
    /// meant. An image that is not decompressed, for one, is written to the disk as it is.
    SETTING_SUSPICIOUS = warn "action-setting-suspicious";
    /// No such device exists, or it is a whole disk where the action mounts a file system. Use
    /// `formatPartition`, since an NVMe disk's partitions have a `p` before their number.
    DEVICE = deny "action-device";
    /// The registry is unlikely to have this image, so the workflow fails when it is pulled.
    IMAGE_SOURCE = warn "action-image-source";
    /// The actions are in an order that undoes or skips some of them, or the server restarts before
    /// the last one is reported, or never restarts.
    ORDER = warn "action-order";
}

const CURRENT: &str = "quay.io/tinkerbell/actions/";
const FORMER: &str = "quay.io/tinkerbell-actions/";
/// EKS Anywhere's builds, which have further variables.
const PATCHED: [&str; 2] = ["127.0.0.1/embedded/", "public.ecr.aws/"];

/// Each action with the variables that it requires.
const STANDARD: &[(&str, &[&str])] = &[
    ("archive2disk", &["ARCHIVE_URL", "ARCHIVE_TYPE", "DEST_DISK", "FS_TYPE"]),
    ("cexec", &["BLOCK_DEVICE", "FS_TYPE", "CMD_LINE"]),
    ("grub2disk", &["GRUB_INSTALL_PATH", "GRUB_DISK", "FS_TYPE"]),
    ("image2disk", &["IMG_URL", "DEST_DISK"]),
    ("kexec", &["BLOCK_DEVICE", "FS_TYPE"]),
    ("oci2disk", &["IMG_URL", "DEST_DISK"]),
    ("qemuimg2disk", &["IMG_URL", "DEST_DISK"]),
    ("rootio", &[]),
    ("slurp", &["SOURCE_DISK", "DEST_URL"]),
    ("syslinux", &["DEST_DISK", "DEST_PARTITION", "SYSLINUX_VERSION"]),
    ("writefile", &["DEST_DISK", "FS_TYPE", "DEST_PATH", "MODE", "DIRMODE", "UID", "GID"]),
];

/// One action, with its task's environment and volumes merged in.
#[derive(Clone, Default)]
pub(super) struct Action<'a> {
    /// Such as `tasks[0].actions[1]`.
    pub place: String,
    pub offset: usize,
    pub image: &'a str,
    pub environment: BTreeMap<&'a str, Variable<'a>>,
    pub command: Vec<&'a str>,
    pub volumes: Vec<&'a str>,
    pub has_host_pid: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// Whether some of it comes from sample data.
    pub is_sampled: bool,
}

/// It names places and variables, and never quotes a value, which may be secret.
pub(super) struct Fault {
    pub rule: &'static Rule,
    pub offset: usize,
    pub message: String,
    pub is_certain: bool,
}

impl<'a> Action<'a> {
    /// The last part of the image's path.
    pub(super) fn name(&self) -> &'a str {
        let last = self.image.split('@').next().unwrap_or_default().rsplit('/').next();
        last.unwrap_or_default().split(':').next().unwrap_or_default()
    }

    fn tag(&self) -> &'a str {
        let last = self.image.rsplit('/').next().filter(|last| !last.contains('@'));
        last.and_then(|last| last.split_once(':')).map_or("", |(_, tag)| tag)
    }

    pub(super) fn is_patched(&self) -> bool {
        PATCHED.iter().any(|start| self.image.starts_with(start))
    }

    pub(super) fn is_former(&self) -> bool {
        self.image.starts_with(FORMER) || self.tag() == "v1.0.0"
    }

    pub(super) fn is_upstreams(&self) -> bool {
        [CURRENT, FORMER].iter().any(|start| self.image.starts_with(start))
    }

    pub(super) fn has(&self, variable: &str) -> bool {
        self.environment.get(variable).is_some_and(|found| !found.text.is_empty())
    }

    /// The value, if it is given and does not depend on the host.
    pub(super) fn known(&self, variable: &str) -> Option<&'a str> {
        let found = self.environment.get(variable).filter(|found| !found.is_sampled)?;
        Some(found.text).filter(|text| !text.is_empty() && !text.contains("${"))
    }

    pub(super) fn mounts(&self, target: &str) -> bool {
        self.volumes
            .iter()
            .any(|volume| volume.split(':').nth(1).is_some_and(|at| at.starts_with(target)))
    }

    /// A fault of `variable`, or of the whole action if that is empty.
    pub(super) fn fault(&self, rule: &'static Rule, variable: &str, message: &str) -> Fault {
        let offset = self.environment.get(variable).map_or(self.offset, |found| found.offset);
        let subject = if variable.is_empty() { String::new() } else { format!(": {variable}") };
        let is_certain =
            self.is_upstreams() || self.is_patched() || self.image.contains("/jacobweinstock/");
        Fault { rule, offset, message: format!("{}{subject} {message}", self.place), is_certain }
    }

    /// The action that waitdaemon starts after it has reported.
    fn wrapped(&self) -> Option<Self> {
        Some(Self {
            image: self.known("IMAGE").filter(|_| self.name() == "waitdaemon")?,
            ..self.clone()
        })
    }

    pub(super) fn writes_image(&self) -> bool {
        matches!(self.name(), "image2disk" | "oci2disk" | "qemuimg2disk")
    }

    fn runs_reboot(&self) -> bool {
        let words = self.command.iter().flat_map(|part| part.split([' ', ';', '&', '/']));
        words.into_iter().any(|word| matches!(word, "reboot" | "sysrq-trigger"))
    }

    fn restarts(&self) -> bool {
        matches!(self.name(), "kexec" | "reboot") || self.runs_reboot()
    }

    fn mounted_variable(&self) -> Option<&'static str> {
        match self.name() {
            "archive2disk" | "writefile" => Some("DEST_DISK"),
            "cexec" | "kexec" => Some("BLOCK_DEVICE"),
            "grub2disk" => Some("GRUB_DISK"),
            "syslinux" => Some("DEST_PARTITION"),
            _ => None,
        }
    }
}

/// The actions of one task. `disks` are the host's, if it is known.
pub(super) fn check(actions: &[Action<'_>], disks: &[String]) -> Vec<Fault> {
    let mut faults = Vec::new();
    let inner = Vec::from_iter(
        actions.iter().map(|action| action.wrapped().unwrap_or_else(|| action.clone())),
    );
    for (action, inner) in actions.iter().zip(&inner) {
        if action.name() == "waitdaemon" {
            super::settings::check(action, &mut faults);
        } else if action.runs_reboot()
            && action.name() != "reboot"
            && !action.command.concat().contains("sleep")
        {
            let message =
                "restarts the server before it is reported as done; run it through waitdaemon";
            faults.push(action.fault(&ORDER, "", message));
        }
        if let Some((_, required)) = STANDARD.iter().find(|(name, _)| *name == inner.name()) {
            // cexec also takes its settings as flags.
            let has_flags =
                inner.name() == "cexec" && inner.command.iter().any(|it| it.starts_with('-'));
            let missing = required.iter().filter(|variable| !has_flags && !inner.has(variable));
            faults.extend(missing.map(|variable| inner.fault(&SETTING, variable, "must be set")));
        }
        if inner.name() != "waitdaemon" {
            super::settings::check(inner, &mut faults);
        }
        faults.extend(image_fault(inner).map(|message| inner.fault(&IMAGE_SOURCE, "", message)));
    }
    check_devices(&inner, disks, &mut faults);
    let mut after_restart = inner.iter().skip_while(|action| !action.restarts()).skip(1);
    faults.extend(
        after_restart
            .next()
            .map(|late| late.fault(&ORDER, "", "comes after the server is restarted")),
    );
    faults
}

/// Whether an image is written and every action is known to leave the installer running.
pub(super) fn never_restarts(actions: &[Action<'_>]) -> bool {
    let stays =
        |action: &Action<'_>| is_standard(action) && !action.restarts() && action.name() != "cexec";
    actions.iter().any(Action::writes_image)
        && actions.last().is_some_and(stays)
        && !actions.iter().any(Action::restarts)
}

/// Whether every action is known, and none puts a system on the disk.
pub(super) fn installs_nothing(actions: &[Action<'_>]) -> bool {
    let is_harmless = |action: &Action<'_>| {
        matches!(action.name(), "writefile" | "kexec" | "reboot" | "waitdaemon")
    };
    actions.iter().any(|action| action.name() == "writefile") && actions.iter().all(is_harmless)
}

fn is_standard(action: &Action<'_>) -> bool {
    STANDARD.iter().any(|(name, _)| *name == action.name())
}

fn image_fault(action: &Action<'_>) -> Option<&'static str> {
    let (image, tag) = (action.image, action.tag());
    let is_commit = tag.len() == 40 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some(match () {
        () if !image.contains('/')
            && (is_standard(action) || matches!(action.name(), "reboot" | "waitdaemon")) =>
        {
            "has an image without a registry, and Docker Hub has none of that name"
        }
        () if image.starts_with(CURRENT) && !is_standard(action) => {
            "names no action of that registry"
        }
        () if image.starts_with(CURRENT) && !(matches!(tag, "" | "latest") || is_commit) => {
            "has a tag that is not published: that registry has only latest and commits"
        }
        () if image.starts_with(FORMER) && !matches!(tag, "" | "latest" | "v0.1.0" | "v1.0.0") => {
            "has a tag that the former registry never published; use quay.io/tinkerbell/actions"
        }
        () => return None,
    })
}

fn check_devices(actions: &[Action<'_>], disks: &[String], faults: &mut Vec<Fault>) {
    let device = |action: &Action<'_>, variable| {
        let found = action
            .environment
            .get(variable)
            .filter(|found| found.text.starts_with("/dev/") || !found.is_sampled)?;
        Some(found.text.to_owned()).filter(|text| !text.is_empty() && !text.contains("${"))
    };
    let imaged =
        |action: &Action<'_>| device(action, "DEST_DISK").filter(|_| action.writes_image());
    let has_unknown_steps = actions.iter().any(|it| {
        !it.writes_image()
            && !matches!(it.name(), "writefile" | "kexec" | "reboot")
            && !it.restarts()
    });
    let mut written = Vec::new();
    for (index, action) in actions.iter().enumerate() {
        let variable = action.mounted_variable().unwrap_or("DEST_DISK");
        let Some(name) = device(action, variable).filter(|_| is_standard(action)) else { continue };
        let is_sampled = action.known(variable).is_none();
        let mut report = |rule, message: &str, is_certain: bool| {
            let fault = action.fault(rule, variable, message);
            faults.push(Fault { is_certain: fault.is_certain && is_certain, ..fault });
        };
        let known_disks = || disks.iter().chain(&written);
        if let Some(message) = impossible_name(&name, known_disks()).filter(|_| !is_sampled) {
            report(&DEVICE, message, true);
        } else if action.writes_image() {
            let is_other = names_disk(&name)
                && !disks.contains(&name)
                && disks.iter().all(|disk| names_disk(disk));
            if is_other && !disks.is_empty() {
                report(&DEVICE, "is none of the Hardware's disks", false);
            }
            written.push(name);
        } else if action.mounted_variable().is_none() {
        } else if written.contains(&name) && names_disk(&name) {
            report(
                &DEVICE,
                "must be a partition, since the image gives the disk a partition table",
                true,
            );
        } else if names_disk(&name) && !has_unknown_steps {
            report(&DEVICE, "is a whole disk, where a partition is usually meant", false);
        } else if is_logical_volume(&name) && !has_unknown_steps && !written.is_empty() {
            report(&DEVICE, "is a logical volume, which no earlier action activates", false);
        } else if actions.iter().skip(index).filter_map(imaged).any(|disk| name.starts_with(&disk))
            && written.is_empty()
        {
            report(&ORDER, "is changed before the image is written over it", false);
        } else if let ([disk], true) =
            (&written[..], names_partition(&name) && !is_sampled && !has_unknown_steps)
            && names_disk(disk)
            && !name.starts_with(disk)
            && !name.starts_with("/dev/disk/")
            && actions
                .iter()
                .filter(|it| it.writes_image())
                .all(|it| it.known("DEST_DISK").is_some())
        {
            report(&DEVICE, "is on another disk than the image", false);
        }
    }
}

fn is_logical_volume(name: &str) -> bool {
    let folder = name.strip_prefix("/dev/").and_then(|rest| rest.split_once('/'));
    folder.is_some_and(|(folder, _)| !matches!(folder, "disk" | "md" | "cciss"))
}

fn impossible_name<'d>(
    name: &str,
    mut disks: impl Iterator<Item = &'d String>,
) -> Option<&'static str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_misjoined = |disk: &String| {
        let Some(rest) = name.strip_prefix(disk.as_str()) else { return false };
        if disk.starts_with("/dev/disk/") || disk.ends_with(|c: char| c.is_ascii_digit()) {
            is_number(rest)
        } else {
            rest.strip_prefix('p').is_some_and(is_number)
        }
    };
    if !name.starts_with('/') {
        Some("must be a path such as /dev/sda")
    } else if is_nvme_controller(name.split('p').next().unwrap_or_default()) {
        Some("names an NVMe controller; its first disk ends in n1")
    } else if disks.any(is_misjoined) {
        Some("is not what this disk's partitions are called; use formatPartition")
    } else {
        None
    }
}
