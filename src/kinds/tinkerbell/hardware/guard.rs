//! The writes by which Cluster API's provider would reinstall Hardware that is in use.

use serde_json::{Value, json};

use super::HardwareSpec;
use crate::apis::server::ConsumerRef;
use crate::apis::tinkerbell::{HARDWARE, PROVISIONED, USED_CONSENTS, is_claimed};
use crate::checks::guard::{self, consumer, creation};
use crate::checks::moves::{self, move_begins};
use crate::effects::ServerEffect;
use crate::effects::hardware::{self, HardwareState};
use crate::policy::{Draft, Findings, Json, Lookup, Request, Transition};

/// The writes that must not pass unreviewed. It may match more than the rules deny, but never less.
pub(super) const HARMFUL_WRITES: &str = "
    request.operation == 'CREATE' ?
        !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue()
    : request.operation == 'DELETE' ?
        oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].orValue('nodegate-held') != 'nodegate-held'
    : oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() &&
        (['v1alpha1.tinkerbell.org/ownerName', 'v1alpha1.tinkerbell.org/ownerNamespace'].exists(key,
            object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]) ||
         object.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'] !=
            oldObject.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'])";

/// New Hardware that is free, updates that may end a hold, and the first step of a move.
pub(super) const HELD_WRITES: &str = concat!(
    "request.operation == 'CREATE' ?
        !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue()
    : oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() &&
        (oldObject.metadata.labels['v1alpha1.tinkerbell.org/ownerName'] == 'nodegate-held' ?
            !object.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() ||
            ['nodegate.io/approved', 'nodegate.io/adopted'].exists(key,
                object.metadata.?annotations[?key].hasValue())
        : ",
    move_begins!(),
    ")",
);

/// Puts back the annotations that a move strips and that keep the server from being installed
/// again, since the move may fail before the Hardware has gone.
pub(super) fn keep_marks_in_move(request: &Request<'_, HardwareSpec>, draft: &mut Draft<'_>) {
    let Some(old) = request.old.filter(|old| is_claimed(old.raw) && moves::begins(request)) else {
        return;
    };
    moves::note_time(request, draft);
    for key in [PROVISIONED, USED_CONSENTS] {
        draft.annotate(key, request.new.annotation(key).or(old.annotation(key)));
    }
}

/// Whether the machine that has claimed the Hardware is being deleted.
fn is_given_up(hardware: &Value, lookup: Lookup<'_>) -> bool {
    ConsumerRef::of_hardware(hardware).is_some_and(|machine| consumer::is_leaving(machine, lookup))
}

pub(super) fn check(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    guard::check_consent(request, HARDWARE, findings);
    creation::check_decisions(request, HARDWARE, findings);
    let Some(old) = request.old else { return };
    let effects = hardware::effects(&Transition::of(request));
    let wipe = effects.into_iter().find(ServerEffect::destroys);
    let Some(field) = wipe.and_then(|wipe| wipe.causes.into_iter().next()) else { return };
    let new = request.new;
    if is_given_up(old.raw, request.lookup) {
        return;
    }
    let message =
        format!("must stay while server {} is in use, or it would be installed again", new.name());
    // Certain: cluster-api-provider-tinkerbell `controller/machine/hardware.go` takes Hardware
    // without its owner labels to be free, in `hardwareForMachine`.
    // Certain: cluster-api-provider-tinkerbell `controller/machine/scope.go` lets only the
    // annotation keep it from `ensureTemplateAndWorkflow`.
    let edit = patch_of_marks(old.raw, new.raw);
    guard::refuse_wipe(request, HARDWARE, field, message, edit, findings);
}

/// A merge patch that changes the marks of the claim as the update does.
fn patch_of_marks(old: &Value, new: &Value) -> Value {
    let lost = HardwareState::read(old).lost_marks(&HardwareState::read(new));
    let changes = |section: &str| {
        let marks = lost.iter().filter(|mark| mark.section == section);
        Value::from_iter(marks.map(|mark| (mark.key, mark.value_in(new).cloned())))
    };
    json!({"metadata": {"labels": changes("labels"), "annotations": changes("annotations")}})
}

pub(super) fn check_deletion(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    let effects = hardware::effects(&Transition::of_deletion(request));
    if effects.iter().any(ServerEffect::destroys)
        && !moves::is_deleting(request)
        && !is_given_up(request.new.raw, request.lookup)
    {
        let name = request.new.name();
        let leftover = moves::note_on_leftover(request);
        let message = format!(
            "server {name} is in use{leftover}; created again, it would count as free and be installed again"
        );
        // Certain: cluster-api-provider-tinkerbell `controller/machine/hardware.go` knows whose a
        // server is only from the Hardware's labels, in `assignedHardware`.
        guard::refuse_deletion(request, HARDWARE, message, findings);
    }
}
