//! The standard actions: what each needs, and what must come before or after it.

use std::collections::BTreeMap;

use super::functions::partition_infix;
use crate::policy::{Rule, rules};
use crate::syntax::device::{is_nvme_controller, names_disk, names_partition};
use crate::syntax::placeholder::{Form, has_form};

rules! {
    /// A standard action fails without this variable, volume or `pid: host`, or cannot use its
    /// value. It is a warning for an image from another registry, which may be a fork, and for
    /// EKS Anywhere's builds, whose patches differ by release.
    SETTING = deny "action-setting";
    /// The action would succeed, or fail only on some hosts or releases, without doing what was
    /// meant. An image that is not decompressed, for one, is written to the disk as it is.
    SETTING_SUSPICIOUS = warn "action-setting-suspicious";
    /// No such device exists. Use `formatPartition`, since an NVMe disk's partitions have a `p`
    /// before their number. A device that is only unusual, such as a whole disk where the action
    /// mounts a file system, is a warning.
    DEVICE = deny "action-device";
    /// The registry is unlikely to have this image, so the workflow fails when it is pulled.
    IMAGE_SOURCE = warn "action-image-source";
    /// The actions are in an order that undoes or skips some of them, or the server restarts before
    /// the last one is reported, or never restarts.
    ORDER = warn "action-order";
}

const CURRENT: &str = "quay.io/tinkerbell/actions/";
const FORMER: &str = "quay.io/tinkerbell-actions/";
const WAITDAEMON: &str = "ghcr.io/jacobweinstock/waitdaemon";
/// Where EKS Anywhere has its builds, some of which have further variables.
const PATCHED: [&str; 2] = ["127.0.0.1/embedded/", "public.ecr.aws/"];

/// Each action with the variables that it requires.
const STANDARD: &[(&str, &[&str])] = &[
    // Certain: actions `archive2disk/main.go` fails without any of these.
    ("archive2disk", &["ARCHIVE_URL", "ARCHIVE_TYPE", "DEST_DISK", "FS_TYPE"]),
    // Certain: actions `cexec/main.go` requires these in `checkRequiredFields`.
    ("cexec", &["BLOCK_DEVICE", "FS_TYPE", "CMD_LINE"]),
    // Certain: actions `grub2disk/grub/grub.go` cannot mount the disk without these in `MountGrub`.
    ("grub2disk", &["GRUB_DISK", "FS_TYPE"]),
    // Certain: actions `image2disk/main.go` exits without either.
    ("image2disk", &["IMG_URL", "DEST_DISK"]),
    // Certain: actions `kexec/cmd/kexec.go` cannot mount the disk without either.
    ("kexec", &["BLOCK_DEVICE", "FS_TYPE"]),
    // Certain: actions `oci2disk/image/image.go` opens both in `Write`.
    ("oci2disk", &["IMG_URL", "DEST_DISK"]),
    // Certain: actions `qemuimg2disk/entrypoint.sh` exits without either.
    ("qemuimg2disk", &["IMG_URL", "DEST_DISK"]),
    ("rootio", &[]),
    // Certain: actions `slurp/main.go` has no default for either.
    ("slurp", &["SOURCE_DISK", "DEST_URL"]),
    // Certain: actions `syslinux/main.go` exits without any of these.
    ("syslinux", &["DEST_DISK", "DEST_PARTITION", "SYSLINUX_VERSION"]),
    // Certain: actions `writefile/main.go` fails without any of these in `run`.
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
        Some(found.text).filter(|text| !text.is_empty() && !has_form(text, Form::Braced))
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
        let is_known_build = self.is_upstreams() || self.image.starts_with(WAITDAEMON);
        let is_certain = is_known_build && !self.has_flags();
        Fault { rule, offset, message: format!("{}{subject} {message}", self.place), is_certain }
    }

    /// cexec also takes its settings as flags, which win over the variables.
    fn has_flags(&self) -> bool {
        self.name() == "cexec" && self.command.iter().any(|word| word.starts_with('-'))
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
        faults.extend(missing_variables(inner));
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

fn missing_variables(action: &Action<'_>) -> Vec<Fault> {
    let standard = STANDARD.iter().find(|(name, _)| *name == action.name());
    let Some((_, required)) = standard.filter(|_| !action.has_flags()) else { return Vec::new() };
    let report = |variable: &&str| {
        let fault = action.fault(&SETTING, variable, "must be set");
        // The former cexec runs its interpreter even without a command.
        let is_optional = action.is_former() && *variable == "CMD_LINE";
        Fault { is_certain: fault.is_certain && !is_optional, ..fault }
    };
    required.iter().filter(|variable| !action.has(variable)).map(report).collect()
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
        Some(found.text.to_owned()).filter(|text| !text.is_empty() && !has_form(text, Form::Braced))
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
        let known_disks = Vec::from_iter(disks.iter().chain(&written).map(String::as_str));
        if let Some(fault) = name_fault(action, &name, &known_disks).filter(|_| !is_sampled) {
            report(&DEVICE, fault.message, fault.is_certain);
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
            report(&DEVICE, "should be a partition, unless the image is a bare file system", false);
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

struct NameFault {
    message: &'static str,
    is_certain: bool,
}

// Certain: actions `writefile/main.go` hands the name to the kernel as it is in `run`, like the
// other standard actions, and Linux gives no disk or partition such a name.
fn name_fault(action: &Action<'_>, name: &str, disks: &[&str]) -> Option<NameFault> {
    if !name.starts_with('/') {
        // Other sources can be mounted too, such as a share or a ZFS dataset.
        let is_certain = !name.contains('/') && (names_disk(name) || names_partition(name));
        return Some(NameFault { message: "must be a path such as /dev/sda", is_certain });
    }
    if is_nvme_controller(name.split('p').next().unwrap_or_default()) {
        let message = "names an NVMe controller; its first disk ends in n1";
        return Some(NameFault { message, is_certain: true });
    }
    let has_infix = |disk: &str, infix: &str| {
        let number = name.strip_prefix(disk).and_then(|rest| rest.strip_prefix(infix));
        number.is_some_and(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit()))
    };
    if disks.iter().any(|disk| name == *disk || has_infix(disk, partition_infix(disk))) {
        return None;
    }
    let disk = disks.iter().find(|disk| has_infix(disk, "") || has_infix(disk, "p"))?;
    // With a digit more it can be another device, as /dev/md12 is beside /dev/md1.
    let is_plain = names_disk(disk) || !disk.ends_with(|c: char| c.is_ascii_digit());
    Some(NameFault {
        message: "is not what this disk's partitions are called; use formatPartition",
        is_certain: is_plain && !action.writes_image(),
    })
}
