//! The disks and partitions that a task's actions write to and mount.

use super::actions::{ActionFault, TaskAction, Variable};
use super::catalog::mounted_device_variable;
use super::functions::partition_infix;
use super::order::BEFORE_IMAGE;
use crate::policy::{Rule, rules};
use crate::syntax::device::{is_nvme_controller, names_disk, names_partition};

rules! {
    /// No such device exists. Use `formatPartition`, since an NVMe disk's partitions have a `p`
    /// before their number. A device that is only unusual, such as a whole disk where the action
    /// mounts a file system, is a warning.
    DEVICE = deny "action-device";
}

/// The device on which a standard action works.
struct Target<'a> {
    action: &'a TaskAction<'a>,
    variable: &'static str,
    name: &'a str,
    /// Whether the name comes from the sample host.
    is_sampled: bool,
}

impl<'a> Target<'a> {
    fn of(action: &'a TaskAction<'a>) -> Option<Self> {
        let variable = mounted_device_variable(action.name()).unwrap_or("DEST_DISK");
        let value @ &Variable { text, is_sampled, .. } = action.environment.get(variable)?;
        // Of the sample's values, only its disks are like a real host's.
        let is_telling = value.is_filled_in() && (!is_sampled || text.starts_with("/dev/"));
        (action.is_standard() && is_telling).then_some(Self {
            action,
            variable,
            name: text,
            is_sampled,
        })
    }

    fn fault(&self, rule: &'static Rule, message: &str) -> ActionFault {
        self.action.fault_in(self.variable, rule, message)
    }
}

/// What is known of the disks at one point of a task.
struct Disks<'a> {
    /// Those that the Hardware lists. It is empty if the Hardware is not known.
    listed: &'a [String],
    /// Those to which an image has been written so far.
    imaged: Vec<&'a str>,
    /// Whether the task has an action that may partition disks or activate volumes.
    may_be_rearranged: bool,
    /// Whether every image goes to a disk that is the same on all hosts.
    are_images_on_fixed_disks: bool,
}

/// Judges the actions of one task. `listed` are the host's disks, if it is known.
pub(super) fn check(actions: &[TaskAction<'_>], listed: &[String], faults: &mut Vec<ActionFault>) {
    let mut image_writers = actions.iter().filter(|action| action.writes_image());
    let mut disks = Disks {
        listed,
        imaged: Vec::new(),
        may_be_rearranged: actions.iter().any(may_rearrange_disks),
        are_images_on_fixed_disks: image_writers.all(|action| action.known("DEST_DISK").is_some()),
    };
    let targets = Vec::from_iter(actions.iter().filter_map(Target::of));
    let mut remaining = targets.iter();
    while let Some(target) = remaining.next() {
        if let Some(fault) = disks.name_fault(target) {
            faults.push(fault);
        } else if target.action.writes_image() {
            if disks.is_unlisted(target.name) {
                faults.push(target.fault(&DEVICE, "is none of the Hardware's disks").doubtful());
            }
            disks.imaged.push(target.name);
        } else if mounted_device_variable(target.action.name()).is_some() {
            let fault = disks.mount_fault(target, remaining.as_slice());
            faults.extend(fault.map(ActionFault::doubtful));
        }
    }
}

fn may_rearrange_disks(action: &TaskAction<'_>) -> bool {
    !action.writes_image() && !action.restarts() && action.name() != "writefile"
}

impl Disks<'_> {
    /// Finds fault with a name that no device has.
    // Certain: actions `writefile/main.go` hands the name to the kernel as it is in `run`, like the
    // other standard actions, and Linux gives no disk or partition such a name.
    fn name_fault(&self, target: &Target<'_>) -> Option<ActionFault> {
        let name = target.name;
        if target.is_sampled {
            return None;
        }
        if !name.starts_with('/') {
            // Other sources can be mounted too, such as a share or a ZFS dataset.
            let is_device = !name.contains('/') && (names_disk(name) || names_partition(name));
            let fault = target.fault(&DEVICE, "must be a path such as /dev/sda");
            return Some(fault.certain_if(is_device));
        }
        let without_partition = name.split('p').next().unwrap_or_default();
        if is_nvme_controller(without_partition) {
            return Some(
                target.fault(&DEVICE, "names an NVMe controller; its first disk ends in n1"),
            );
        }
        let disk = self.disk_of_misspelt_partition(name)?;
        // With a digit more it can be another device, as /dev/md12 is beside /dev/md1.
        let may_be_another = !names_disk(disk) && disk.ends_with(|c: char| c.is_ascii_digit());
        let message = "is not what this disk's partitions are called; use formatPartition";
        let is_certain = !may_be_another && !target.action.writes_image();
        Some(target.fault(&DEVICE, message).certain_if(is_certain))
    }

    /// The disk of which `name` would be a partition, had it the right letters before its number.
    fn disk_of_misspelt_partition(&self, name: &str) -> Option<&str> {
        let is_numbered = |disk: &str, infix: &str| {
            let number = name.strip_prefix(disk).and_then(|rest| rest.strip_prefix(infix));
            number.is_some_and(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let mut known = self.listed.iter().map(String::as_str).chain(self.imaged.iter().copied());
        if known.clone().any(|disk| name == disk || is_numbered(disk, partition_infix(disk))) {
            return None;
        }
        known.find(|disk| is_numbered(disk, "") || is_numbered(disk, "p"))
    }

    /// Whether `name` is surely none of the listed disks. A link such as `/dev/disk/…` may be any.
    fn is_unlisted(&self, name: &str) -> bool {
        let is_another_disk = |disk: &String| names_disk(disk) && disk != name;
        names_disk(name) && !self.listed.is_empty() && self.listed.iter().all(is_another_disk)
    }

    /// Finds fault with a device that is mounted. `later` are the targets of the actions after it.
    fn mount_fault(&self, target: &Target<'_>, later: &[Target<'_>]) -> Option<ActionFault> {
        let name = target.name;
        let has_image = !self.imaged.is_empty();
        let overwrites_it = |it: &Target<'_>| it.action.writes_image() && name.starts_with(it.name);
        Some(if names_disk(name) && self.imaged.contains(&name) {
            target.fault(&DEVICE, "should be a partition, unless the image is a bare file system")
        } else if names_disk(name) && !self.may_be_rearranged {
            target.fault(&DEVICE, "is a whole disk, where a partition is usually meant")
        } else if is_logical_volume(name) && has_image && !self.may_be_rearranged {
            target.fault(&DEVICE, "is a logical volume, which no earlier action activates")
        } else if !has_image && later.iter().any(overwrites_it) {
            target.fault(&BEFORE_IMAGE, "is changed before the image is written over it")
        } else if self.is_on_another_disk_than_the_image(target) {
            target.fault(&DEVICE, "is on another disk than the image")
        } else {
            return None;
        })
    }

    fn is_on_another_disk_than_the_image(&self, target: &Target<'_>) -> bool {
        let [imaged] = self.imaged[..] else { return false };
        let is_layout_known = self.are_images_on_fixed_disks && !self.may_be_rearranged;
        let is_link = target.name.starts_with("/dev/disk/");
        let is_plain_partition = names_partition(target.name) && !is_link && !target.is_sampled;
        is_layout_known
            && is_plain_partition
            && names_disk(imaged)
            && !target.name.starts_with(imaged)
    }
}

/// Whether `name` is like `/dev/GROUP/VOLUME`, in a folder that the kernel does not use itself.
fn is_logical_volume(name: &str) -> bool {
    let folder = name.strip_prefix("/dev/").and_then(|rest| rest.split_once('/'));
    folder.is_some_and(|(folder, _)| !matches!(folder, "disk" | "md" | "cciss"))
}
