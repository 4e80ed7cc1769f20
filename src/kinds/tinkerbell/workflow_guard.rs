//! Starting a Workflow on Hardware that is in use installs the server again.

use super::used_consent::key_of;
use crate::apis::consent::{ALLOW_WIPE, wipe_number};
use crate::apis::metal3::RESTORE_LABEL;
use crate::checks::confirmation::HardwareConfirmation;
use crate::checks::guard::{self, creation};
use crate::effects::workflow::WorkflowChange;
use crate::effects::workflow::servers::{NamedServer, ServerNames};
use crate::policy::{Draft, Findings, Json, Premise, Request, SPEC, Transition};

/// The writes that start a Workflow, or give it another server. The API server cannot see whether
/// its Hardware is in use.
pub(super) const HARMFUL_WRITES: &str = "
    request.operation != 'DELETE' && !object.?spec.?disabled.orValue(false) &&
    (request.operation == 'CREATE' || oldObject.?spec.?disabled.orValue(false) ||
     object.?spec.?hardwareRef != oldObject.?spec.?hardwareRef ||
     object.?spec.?hardwareMap != oldObject.?spec.?hardwareMap ||
     object.?spec.?templateRef != oldObject.?spec.?templateRef ||
     oldObject.?status.?state.orValue('') != '' && object.?status.?state.orValue('') == '')";

/// The Workflows that `clusterctl move` creates.
pub(super) const HELD_WRITES: &str = "
    request.operation == 'CREATE' && !object.?spec.?disabled.orValue(false) &&
    object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == 'clusterctl')";

fn is_moved_here<S>(request: &Request<'_, S>) -> bool {
    request.old.is_none() && request.caller.is_moving
}

/// A move drops the status, so a finished Workflow would run again. A denial would break the move.
pub(super) fn disable_if_moved<S>(request: &Request<'_, S>, draft: &mut Draft<'_>) {
    let hits_running_server = || {
        let change = WorkflowChange::read(&Transition::of(request), None);
        change.is_some_and(|change| !change.victims().is_empty())
    };
    if is_moved_here(request) && hits_running_server() {
        draft.keep_stored(SPEC.field("disabled"), true);
    }
}

/// `worker` is the one that the Workflow's Template gives, if that is known.
pub(super) fn check<S>(request: &Request<'_, S>, worker: Option<&str>, findings: &mut Findings) {
    let Some(workflow) = WorkflowChange::read(&Transition::of(request), worker) else { return };
    // The CRD of an older Tinkerbell drops `spec.disabled`.
    if is_moved_here(request) {
        return;
    }
    if workflow.after.is_enabled && workflow.before.as_ref().is_none_or(|it| !it.is_enabled) {
        check_awaited_hardware(request, worker, findings);
    }
    for server in workflow.victims() {
        let found = findings.added_by(|findings| refuse(request, server, findings));
        for finding in found.filter(|_| workflow.before.is_none()) {
            if workflow.is_reset {
                finding.hint("leave its status to Tinkerbell; to run it again, create another");
            }
            // A file without an older one may describe a Workflow that the cluster has run already.
            finding.assuming(Premise::IsBeingWritten).certain_assuming(Premise::IsFromCluster);
            if workflow.after.has_status {
                // A file with a status does describe such a Workflow.
                finding.assuming(Premise::IsFromCluster);
            }
        }
    }
}

/// Tinkerbell keeps a Workflow until its server turns up, and then runs it whatever the Hardware's
/// labels say. So a hold would come too late.
fn check_awaited_hardware<S>(
    request: &Request<'_, S>,
    worker: Option<&str>,
    findings: &mut Findings,
) {
    let names = ServerNames::of(request.new.raw).and_worker(worker);
    if HardwareConfirmation::is_missing(request.lookup) && names.lacks_hardware(request.lookup) {
        let message = "names a server that has no Hardware yet and may be running, as this cluster \
            is not confirmed";
        findings
            .forbidden(&guard::WIPE, SPEC.field("hardwareRef"), message)
            .hint("apply its Hardware first; if it has run before, set spec.disabled to true")
            .assuming(Premise::IsBeingWritten)
            .assuming(Premise::IsFromCluster);
    }
}

fn refuse<S>(request: &Request<'_, S>, server: &NamedServer, findings: &mut Findings) {
    let hardware = &server.hardware;
    let state = if hardware.is_held { "is held as it may be running," } else { "is in use" };
    let message =
        format!("names server {}, which {state} and would be installed again", hardware.name);
    // Certain: tinkerbell `tink/controller/internal/workflow/reconciler.go` starts every new
    // Workflow in `processNewWorkflow`, whatever the Hardware's labels say.
    let denial = findings.forbidden(&guard::WIPE, server.field.clone(), message);
    match why_consent_is_void(request, server) {
        Some(hint) => _ = denial.hint(hint),
        None => guard::unless_raised(request, denial.hint(guard::how_to_allow_wipe(request))),
    }
}

/// A new Workflow may carry an `allow-wipe` that was meant for an earlier run. Where that cannot be
/// ruled out, this gives the hint that says how to go on.
fn why_consent_is_void<S>(request: &Request<'_, S>, server: &NamedServer) -> Option<String> {
    const IF_DONE: &str = "if it has run before, set spec.disabled to true";
    if request.old.is_some() {
        return None;
    }
    let hardware = &server.hardware;
    if hardware.is_held {
        return Some(format!("{IF_DONE}; {}", creation::IF_BLANK));
    }
    let is_restored = request.new.label(RESTORE_LABEL).is_some() || hardware.is_adopted;
    if is_restored || server.is_from_template {
        return Some(format!(
            "{IF_DONE}; to erase the server, create it disabled, and then enable it and raise \
             annotation {ALLOW_WIPE} in one edit"
        ));
    }
    let used = *hardware.used_consents.get(&key_of(request.new.namespace(), request.new.name()))?;
    (wipe_number(request.new.raw).unwrap_or_default() <= used).then(|| {
        format!(
            "it has run before, so set spec.disabled to true; to erase the server once more, \
             raise annotation {ALLOW_WIPE} above \"{used}\""
        )
    })
}
