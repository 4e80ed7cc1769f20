//! The plans for Tinkerbell's kinds: their effects, and the edits that have none yet.

use crate::effects::hardware;
use crate::effects::workflow::WorkflowChange;
use crate::policy::{Effect, Json, Transition};

/// The fields of Hardware that reach a server only when it boots or is installed.
const READ_AT_BOOT: &[&str] =
    &["spec.interfaces", "spec.disks", "spec.userData", "spec.vendorData", "spec.metadata"];

pub(super) fn of_hardware(change: &Transition<'_>) -> Vec<Effect> {
    let Some(object) = change.new.or(change.old) else { return Vec::new() };
    let mut effects = hardware::effects(change);
    effects.extend(change.new.and_then(hardware::awaits_approval));
    if effects.is_empty() {
        let note = "it counts from the next network boot or Workflow";
        return Vec::from_iter(Effect::deferred(change.changes(READ_AT_BOOT), note));
    }
    effects.into_iter().map(|effect| effect.planned(object.name())).collect()
}

pub(super) fn of_workflow(change: &Transition<'_>) -> Vec<Effect> {
    let Some(workflow) = WorkflowChange::read(change, None) else { return Vec::new() };
    let effects = workflow.effects();
    if effects.is_empty() && workflow.after.is_enabled {
        let note = "a Workflow runs once; to run it again, create another";
        return Vec::from_iter(Effect::deferred(change.changes(&["spec"]), note));
    }
    let victims = workflow.victims();
    let server = victims.first().map_or(workflow.after.hardware, |it| &it.hardware.name);
    effects.into_iter().map(|effect| effect.planned(server)).collect()
}

pub(super) fn of_template(change: &Transition<'_>) -> Vec<Effect> {
    Vec::from_iter(Effect::deferred(change.changes(&["spec.data"]), "only later Workflows get it"))
}
