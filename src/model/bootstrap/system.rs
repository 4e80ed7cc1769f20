//! What is set up on a machine apart from Kubernetes: files, users, commands, disks and the clock.

use crate::model::{At, List, Text};

pub(crate) struct File {
    pub path: Text,
    /// `USER` or `USER:GROUP`.
    pub owner: Text,
    /// The mode, in octal.
    pub permissions: Text,
    pub content: Text,
    /// It is written if a Secret gives the content.
    pub content_from_secret: At<()>,
    pub encoding: Text,
    /// Whether the content is added to a file that exists.
    pub appends: At<bool>,
    /// Whether the provider runs the content as a template of its own, before the machine gets it.
    pub is_rendered_by_provider: bool,
}

impl File {
    /// The content, unless it is encoded.
    pub(crate) fn plain_content(&self) -> Option<&Text> {
        (!self.encoding.is_set()).then_some(&self.content)
    }
}

#[derive(Clone)]
pub(crate) struct User {
    pub name: Text,
    /// The full name or a comment.
    pub gecos: Text,
    pub primary_group: Text,
    /// Further groups, separated by commas.
    pub groups: Text,
    pub home: Text,
    pub shell: Text,
    pub password_hash: Text,
    /// It is written if a Secret gives the hash.
    pub password_from_secret: At<()>,
    pub locks_password: At<bool>,
    /// A rule for sudoers.
    pub sudo: Text,
    pub ssh_keys: List<Text>,
}

#[derive(Default)]
pub(crate) struct Commands {
    /// These run first, before any file is written.
    pub at_boot: List<Text>,
    /// These run in one script, followed by the command that sets up Kubernetes and then by
    /// `after_kubernetes`.
    pub before_kubernetes: List<Text>,
    pub after_kubernetes: List<Text>,
}

impl Commands {
    /// The commands in the order in which they run.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Text> {
        self.preparing().chain(&self.after_kubernetes)
    }

    /// The commands that run before Kubernetes is set up.
    pub(crate) fn preparing(&self) -> impl Iterator<Item = &Text> {
        self.at_boot.iter().chain(&self.before_kubernetes)
    }

    /// The commands that run as one script, after the files are written.
    pub(crate) fn in_script(&self) -> impl Iterator<Item = &Text> {
        self.before_kubernetes.iter().chain(&self.after_kubernetes)
    }
}

#[derive(Default)]
pub(crate) struct Disks {
    pub partitions: List<Partition>,
    pub filesystems: List<Filesystem>,
    pub mounts: List<Mount>,
}

pub(crate) struct Partition {
    /// Whether one partition is made that takes the whole disk.
    pub fills_disk: At<bool>,
}

/// A filesystem that is made at first boot.
pub(crate) struct Filesystem {
    pub device: Text,
    /// Such as `ext4`.
    pub sort: Text,
    pub label: Text,
    pub overwrites: At<bool>,
}

/// A line of fstab.
pub(crate) struct Mount {
    /// A device or a label.
    pub source: Text,
    pub point: Text,
    pub options: Text,
}

#[derive(Default)]
pub(crate) struct TimeSync {
    pub is_enabled: At<bool>,
    pub servers: List<Text>,
}
