//! What a Tinkerbell Workflow does to the server that it names. It runs once, when it starts.

use serde_json::Value;

use super::hardware::HardwareState;
use super::{Occasion, ServerEffect, ServerState, between};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{Action, Json, Path, Transition};
use crate::syntax::mac::Mac;

/// What a Workflow says of its one run.
pub(crate) struct RunState<'a> {
    pub is_enabled: bool,
    /// Whether Tinkerbell has taken it up.
    pub has_status: bool,
    /// The name of its Hardware, or empty.
    pub hardware: &'a str,
    /// Whether it has a boot mode, with which Tinkerbell restarts the server through its BMC.
    restarts_server: bool,
    target: Target,
}

/// The server on which a Workflow runs.
#[derive(Clone, Copy)]
enum Target {
    /// The same change adds its Hardware.
    New,
    /// A machine has claimed it and installed it.
    InUse,
    /// No machine uses it, or its Hardware cannot be seen. It may still have something on it.
    Other,
}

impl<'a> RunState<'a> {
    /// `workflow` is one side of `change`.
    pub(crate) fn read(workflow: &'a Value, change: &Transition<'_>) -> Self {
        let hardware = workflow.text("spec.hardwareRef");
        Self {
            is_enabled: !workflow.flag("spec.disabled"),
            has_status: !workflow.at("status").is_null(),
            hardware,
            restarts_server: !workflow.text("spec.bootOptions.bootMode").is_empty(),
            target: Target::find(change, workflow.namespace(), hardware),
        }
    }

    fn start(&self, occasion: Occasion) -> Option<ServerEffect> {
        let effect = match self.target {
            _ if !self.is_enabled => return None,
            Target::New => ServerEffect::new(Action::Install, occasion),
            Target::InUse => ServerEffect::new(Action::Reinstall, occasion).in_use(),
            Target::Other => ServerEffect::new(Action::Reinstall, occasion),
        };
        Some(effect.noting(if self.restarts_server {
            "after a hard power cycle, at once"
        } else {
            "at its next network boot"
        }))
    }
}

impl Target {
    fn find(change: &Transition<'_>, namespace: &str, name: &str) -> Self {
        let Some(hardware) = change.after.get::<Hardware>(namespace, name).found() else {
            return Self::Other;
        };
        let state = HardwareState::of_view(&hardware);
        if state.is_claimed && state.is_provisioned {
            return Self::InUse;
        }
        // Hardware under a new name may be a server that was known before.
        let was_known = |mac: &Mac| change.before.count::<Hardware>(&mac.index_key()) > 0;
        let existed = change.before.get::<Hardware>(namespace, name).found().is_some();
        if existed || hardware.boot_macs.iter().any(was_known) { Self::Other } else { Self::New }
    }
}

impl ServerState for RunState<'_> {
    fn on_creation(&self) -> Option<ServerEffect> {
        self.start(Occasion::Created)
    }

    fn on_update(&self, after: &Self) -> Vec<ServerEffect> {
        let start = after.start(Occasion::Edited).filter(|_| !self.is_enabled);
        Vec::from_iter(start.map(|effect| effect.caused_by(Path::root("spec.disabled"))))
    }

    fn on_deletion(&self) -> Option<ServerEffect> {
        None
    }
}

/// A Workflow before and after a change that leaves it in place.
pub(crate) struct WorkflowChange<'a> {
    pub before: Option<RunState<'a>>,
    pub after: RunState<'a>,
}

impl<'a> WorkflowChange<'a> {
    /// There is none for a deletion, which does nothing to a server.
    pub(crate) fn read(change: &Transition<'a>) -> Option<Self> {
        let read = |workflow| RunState::read(workflow, change);
        Some(Self { after: read(change.new?), before: change.old.map(read) })
    }

    pub(crate) fn effects(&self) -> Vec<ServerEffect> {
        between(self.before.as_ref(), Some(&self.after))
    }
}
