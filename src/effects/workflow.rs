//! What a Tinkerbell Workflow does to the server that it names. It runs once, when it starts.

pub(crate) mod servers;

use serde_json::Value;

use self::servers::{NamedServer, ServerNames};
use super::{Occasion, ServerEffect, ServerState, between};
use crate::apis::tinkerbell::{Hardware, has_finished};
use crate::policy::{Action, Json, Path, Transition};
use crate::syntax::mac::Mac;

/// What a Workflow says of its one run.
pub(crate) struct RunState<'a> {
    pub is_enabled: bool,
    /// Whether Tinkerbell has taken it up.
    pub has_status: bool,
    has_finished: bool,
    /// The name of its Hardware, or empty.
    pub hardware: &'a str,
    /// Whether it has a boot mode, with which Tinkerbell restarts the server through its BMC.
    restarts_server: bool,
    /// Whether the same change adds its Hardware.
    is_for_new_server: bool,
    /// The servers that it names and that are in use, or are held because they may be.
    running: Vec<NamedServer>,
}

impl<'a> RunState<'a> {
    /// `workflow` is one side of `change`. `worker` is the one that its Template gives, if known.
    fn read(workflow: &'a Value, worker: Option<&str>, change: &Transition<'_>) -> Self {
        let hardware = workflow.text("spec.hardwareRef");
        Self {
            is_enabled: !workflow.flag("spec.disabled"),
            has_status: !workflow.at("status").is_null(),
            has_finished: has_finished(workflow),
            hardware,
            restarts_server: !workflow.text("spec.bootOptions.bootMode").is_empty(),
            is_for_new_server: is_new(change, workflow.namespace(), hardware),
            running: ServerNames::of(workflow).and_worker(worker).running(change.after),
        }
    }

    /// The running servers that come under this Workflow, which was `before` until now.
    fn newly_hit(&self, before: Option<&Self>) -> Vec<&NamedServer> {
        let under_way = before.filter(|before| before.is_enabled);
        if !self.is_enabled || under_way.is_some_and(|before| before.has_finished) {
            return Vec::new();
        }
        let earlier = under_way.map_or(&[][..], |before| &before.running);
        let is_new = |server: &&NamedServer| {
            earlier.iter().all(|other| other.hardware.id() != server.hardware.id())
        };
        self.running.iter().filter(is_new).collect()
    }

    fn start(&self, occasion: Occasion) -> ServerEffect {
        let effect = match (self.running.is_empty(), self.is_for_new_server) {
            (false, _) => ServerEffect::new(Action::Reinstall, occasion).in_use(),
            (true, true) => ServerEffect::new(Action::Install, occasion),
            // No machine uses it, or its Hardware cannot be seen. It may still have something on it.
            (true, false) => ServerEffect::new(Action::Reinstall, occasion),
        };
        effect.noting(if self.restarts_server {
            "after a hard power cycle, at once"
        } else {
            "at its next network boot"
        })
    }
}

fn is_new(change: &Transition<'_>, namespace: &str, name: &str) -> bool {
    let Some(hardware) = change.after.get::<Hardware>(namespace, name).found() else {
        return false;
    };
    // Hardware under a new name may be a server that was known before.
    let was_known = |mac: &Mac| change.before.count::<Hardware>(&mac.index_key()) > 0;
    let existed = change.before.get::<Hardware>(namespace, name).found().is_some();
    !existed && !hardware.boot_macs.iter().any(was_known)
}

impl ServerState for RunState<'_> {
    fn on_creation(&self) -> Option<ServerEffect> {
        self.is_enabled.then(|| self.start(Occasion::Created))
    }

    fn on_update(&self, after: &Self) -> Vec<ServerEffect> {
        let cause = if after.is_enabled && !self.is_enabled {
            Some(Path::root("spec.disabled").into())
        } else {
            after.newly_hit(Some(self)).first().map(|server| server.field.clone())
        };
        Vec::from_iter(cause.map(|field| after.start(Occasion::Edited).caused_by(field)))
    }

    fn on_deletion(&self) -> Option<ServerEffect> {
        None
    }
}

/// A Workflow before and after a change that leaves it in place.
pub(crate) struct WorkflowChange<'a> {
    pub before: Option<RunState<'a>>,
    pub after: RunState<'a>,
    /// Whether its status is emptied. It then starts anew, and so has no `before`.
    pub is_reset: bool,
}

impl<'a> WorkflowChange<'a> {
    /// There is none for a deletion, which does nothing to a server. `worker` is the one that the
    /// Template gives after the change, if that is known.
    pub(crate) fn read(change: &Transition<'a>, worker: Option<&str>) -> Option<Self> {
        let inputs = ["spec.templateRef", "spec.hardwareRef", "spec.hardwareMap"];
        let earlier_worker = worker.filter(|_| change.changes(&inputs).is_empty());
        let new = change.new?;
        // Tinkerbell takes a Workflow without a state for a new one, in its `Reconcile`.
        let has_state = |workflow: &Value| !workflow.text("status.state").is_empty();
        let is_reset = change.old.is_some_and(has_state) && !has_state(new);
        let before = change.old.filter(|_| !is_reset);
        Some(Self {
            after: RunState::read(new, worker, change),
            before: before.map(|old| RunState::read(old, earlier_worker, change)),
            is_reset,
        })
    }

    pub(crate) fn effects(&self) -> Vec<ServerEffect> {
        between(self.before.as_ref(), Some(&self.after))
    }

    /// The running servers that the change would install again.
    pub(crate) fn victims(&self) -> Vec<&NamedServer> {
        self.after.newly_hit(self.before.as_ref())
    }
}
