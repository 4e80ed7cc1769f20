//! Keeps Cluster API's provider from claiming Hardware whose server may be running.
//!
//! `hardwareForMachine`, in the provider's `controller/machine/hardware.go`, takes any Hardware
//! that has no owner label, and knows of no pause. So held Hardware gets an owner that is no
//! machine. Without the label for the owner's namespace, `assignedHardware` never finds it either.

use serde_json::{Value, json};

use super::HardwareSpec;
use crate::apis::hold::{Decision, HoldReason};
use crate::apis::tinkerbell::{ADOPTED_OWNER, HELD_OWNER, OWNER};
use crate::checks::confirmation::HardwareConfirmation;
use crate::checks::guard::creation::{self, CREATION, INSTALLATION_HELD};
use crate::effects::hardware::HardwareState;
use crate::policy::{Draft, Findings, Json, Path, Premise, Request};

/// Whether the Hardware has to be held after this write, unless someone decides about it.
fn needs_hold(request: &Request<'_, HardwareSpec>) -> bool {
    let new = HardwareState::read(request.new.raw);
    match request.old {
        None if request.new.label(OWNER).is_some() => new.is_held,
        None => HardwareConfirmation::is_missing(request.lookup),
        // A backup may bring back the marks of a server in use.
        Some(old) => HardwareState::read(old.raw).is_held && !new.is_in_use(),
    }
}

fn owner_after(decision: Decision) -> Option<&'static str> {
    (decision == Decision::Adopt).then_some(ADOPTED_OWNER)
}

/// The merge patch that gives a decision and carries it out.
pub(crate) fn release_patch(hardware: &Value, decision: Decision) -> Value {
    let mut patch = decision.patch(hardware);
    if let Some(metadata) = patch.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.insert("labels".into(), json!({OWNER: owner_after(decision)}));
        // Another decision may have come first, and a machine may have claimed the Hardware since.
        metadata.insert("resourceVersion".into(), hardware.at("metadata.resourceVersion").clone());
    }
    patch
}

/// Holds the Hardware, keeps its hold, or carries out a decision.
pub(super) fn apply(request: &Request<'_, HardwareSpec>, draft: &mut Draft<'_>) {
    let names_machine = request.new.label(OWNER).is_some_and(|owner| owner != HELD_OWNER);
    if !names_machine && needs_hold(request) {
        draft.label(OWNER, creation::decision(request).map_or(Some(HELD_OWNER), owner_after));
    }
}

pub(super) fn check(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    if creation::decision(request) == Some(Decision::Approve) || !needs_hold(request) {
        return;
    }
    let hardware = request.new.raw;
    let name = hardware.name();
    let why = HoldReason::UnconfirmedCluster.clause();
    let way_out = creation::how_to_release(hardware, "");
    let finding = if HardwareState::read(hardware).is_held {
        let message = format!("server {name} may be running and is held, as {why}; {way_out}");
        findings.invalid(&INSTALLATION_HELD, Path::root("metadata.name"), message)
    } else {
        // Certain: cluster-api-provider-tinkerbell `controller/machine/scope.go` installs the
        // Hardware that a machine has claimed, unless it is marked as provisioned, in `reconcile`.
        let message = format!("must be {HELD_OWNER}, as {why}, and server {name} may be running");
        let field = Path::root("metadata.labels");
        findings.forbidden(&CREATION, field.key(OWNER), message).hint(format!("then, {way_out}"))
    };
    finding.assuming(Premise::IsBeingWritten).assuming(Premise::IsFromCluster);
}
