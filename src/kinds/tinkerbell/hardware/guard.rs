//! The writes by which Cluster API's provider would reinstall Hardware that is in use.

use serde_json::{Value, json};

use super::HardwareSpec;
use crate::apis::consent::DELETE_FOR_MOVE;
use crate::apis::server::ConsumerRef;
use crate::apis::tinkerbell::HARDWARE;
use crate::checks::guard::{self, consumer};
use crate::effects::ServerEffect;
use crate::effects::hardware::{self, HardwareState};
use crate::policy::{Findings, Json, Lookup, Request, Transition};

/// The writes that must not pass unreviewed. It may match more than the rules deny, but never less.
pub(super) const GUARDED: &str = "
    request.operation != 'CREATE' &&
    oldObject.metadata.?labels[?'v1alpha1.tinkerbell.org/ownerName'].hasValue() &&
    (request.operation == 'DELETE' ?
        !oldObject.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue()
    : !object.metadata.?annotations[?'clusterctl.cluster.x-k8s.io/delete-for-move'].hasValue() &&
        (['v1alpha1.tinkerbell.org/ownerName', 'v1alpha1.tinkerbell.org/ownerNamespace'].exists(key,
            object.metadata.?labels[?key] != oldObject.metadata.?labels[?key]) ||
         object.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned'] !=
            oldObject.metadata.?annotations[?'v1alpha1.tinkerbell.org/provisioned']))";

/// Whether the machine that has claimed the Hardware is being deleted.
fn is_given_up(hardware: &Value, lookup: Lookup<'_>) -> bool {
    ConsumerRef::of_hardware(hardware).is_some_and(|machine| consumer::is_leaving(machine, lookup))
}

pub(super) fn check(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    guard::check_consent(request, HARDWARE, findings);
    let Some(old) = request.old else { return };
    let effects = hardware::effects(&Transition::of(request));
    let wipe = effects.into_iter().find(ServerEffect::destroys);
    let Some(field) = wipe.and_then(|wipe| wipe.causes.into_iter().next()) else { return };
    let new = request.new;
    let is_meant = new.annotation(DELETE_FOR_MOVE).is_some();
    if is_meant || is_given_up(old.raw, request.lookup) {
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
        && request.new.annotation(DELETE_FOR_MOVE).is_none()
        && !is_given_up(request.new.raw, request.lookup)
    {
        let name = request.new.name();
        let message = format!(
            "server {name} is in use; created again, it would count as free and be installed again"
        );
        // Certain: cluster-api-provider-tinkerbell `controller/machine/hardware.go` knows whose a
        // server is only from the Hardware's labels, in `assignedHardware`.
        guard::refuse_deletion(request, HARDWARE, message, findings);
    }
}
