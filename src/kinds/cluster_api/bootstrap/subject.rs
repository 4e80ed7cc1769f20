//! A bootstrap, together with all that decides what it will do on one sort of machines.

use std::sync::Arc;

use super::machines::Machines;
use crate::model::bootstrap::kubeadm::Kubeadm;
use crate::model::bootstrap::{Bootstrap, File, Format, Node};
use crate::model::class::Class;
use crate::model::{Block, Part, Text};
use crate::neighbours::Neighbours;

pub(super) struct Subject<'a> {
    pub bootstrap: &'a Bootstrap,
    pub holder: Holder,
    /// Whether the object under review replaces an older one.
    pub is_update: bool,
    pub machines: &'a Machines,
    pub scripts: &'a Scripts,
    /// The classes that use the object as a template.
    pub classes: &'a [Arc<Part<Class>>],
    pub neighbours: Neighbours<'a>,
}

/// The sort of object that a bootstrap is written in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    ControlPlane,
    /// Only a class can use such a template.
    ControlPlaneTemplate,
    /// A configuration for workers, or a template of one.
    Workers,
}

/// Commands and files can do anything, and nodegate does not run them. So a rule searches them for
/// a word, and holds back if they seem to deal with its matter.
pub(super) struct Scripts {
    /// Every command, every file's path and content, and Ignition's settings.
    pub all: String,
    /// Only the commands that run before Kubernetes is set up.
    pub preparation: String,
    /// Whether those commands seem to run a script, which may do anything.
    runs_script: bool,
}

impl Scripts {
    pub(super) fn of(bootstrap: &Bootstrap) -> Self {
        let commands = bootstrap.commands.preparing().map(Text::as_str);
        let preparation = Vec::from_iter(commands).join("\n");
        // A command can also run every script in a folder under /etc, without naming one.
        let writes_script = bootstrap.files.iter().any(|file| file.path.as_str().ends_with(".sh"));
        let may_run_folder = writes_script && preparation.contains("/etc/");
        Self {
            all: Vec::from_iter(bootstrap.scripts()).join("\n"),
            runs_script: preparation.contains(".sh") || may_run_folder,
            preparation,
        }
    }

    pub(super) fn mention(&self, word: &str) -> bool {
        self.all.contains(word)
    }
}

impl<'a> Subject<'a> {
    pub(super) fn is_control_plane(&self) -> bool {
        self.holder != Holder::Workers
    }

    /// Whether the control plane exists already, so that there may never be a first machine again.
    pub(super) fn may_be_running(&self) -> bool {
        self.holder == Holder::ControlPlane && self.is_update
    }

    /// The machines' minor release of Kubernetes, if it is known.
    pub(super) fn minor(&self) -> Option<u64> {
        self.machines.minor
    }

    /// Windows runs a cloud-config with a program of its own, so there the format is unknown.
    pub(super) fn format(&self) -> Format {
        let user_data = &self.bootstrap.user_data;
        let is_windows = || user_data.is_for_windows || self.machines.image_is_any(&["windows"]);
        match user_data.format {
            Format::CloudConfig if is_windows() => Format::Unknown,
            format => format,
        }
    }

    pub(super) fn files(&self) -> std::slice::Iter<'a, File> {
        self.bootstrap.files.iter()
    }

    pub(super) fn kubeadm(&self) -> Option<&'a Kubeadm> {
        self.bootstrap.kubeadm.as_deref()
    }

    /// The nodes' settings that take effect. A worker is never a cluster's first machine.
    pub(super) fn nodes(&self) -> impl Iterator<Item = &'a Block<Node>> + use<'a> {
        let first = self.bootstrap.first_node.as_ref().filter(|_| self.is_control_plane());
        first.into_iter().chain([&self.bootstrap.node])
    }

    /// Whether a class may add what seems to be missing.
    pub(super) fn is_patched(&self) -> bool {
        let has_patches = self.classes.iter().any(|class| !class.patches.items().is_empty());
        has_patches || self.holder == Holder::ControlPlaneTemplate
    }

    /// Whether a patch, a script or Ignition may do anything at all before Kubernetes is set up.
    pub(super) fn has_unseen_steps(&self) -> bool {
        self.is_patched()
            || self.scripts.runs_script
            || self.bootstrap.user_data.ignition.is_written
    }

    /// Whether something may deal with the thing called `word` before Kubernetes is set up.
    pub(super) fn may_prepare(&self, word: &str) -> bool {
        self.has_unseen_steps() || self.scripts.preparation.contains(word)
    }
}
