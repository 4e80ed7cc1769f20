//! Starting a Workflow on Hardware that is in use installs the server again.

use crate::apis::consent::ALLOW_WIPE;
use crate::checks::guard;
use crate::effects::ServerEffect;
use crate::effects::workflow::WorkflowChange;
use crate::policy::{Findings, Premise, Request, SPEC, Transition};

/// The writes that start a Workflow. The API server cannot see whether its Hardware is in use.
pub(super) const GUARDED: &str = "
    request.operation != 'DELETE' && !object.?spec.?disabled.orValue(false) &&
    (request.operation == 'CREATE' || oldObject.?spec.?disabled.orValue(false))";

/// A finished Workflow that is restored without its status runs again.
pub(super) fn check<S>(request: &Request<'_, S>, findings: &mut Findings) {
    let Some(workflow) = WorkflowChange::read(&Transition::of(request)) else { return };
    let destroys = workflow.effects().iter().any(ServerEffect::destroys);
    if !destroys || request.caller.is_moving {
        return;
    }
    let server = workflow.after.hardware;
    let message = format!("names server {server}, which is in use and would be installed again");
    // Certain: tinkerbell `tink/controller/internal/workflow/reconciler.go` starts every new
    // Workflow in `processNewWorkflow`, whatever the Hardware's labels say.
    let finding = findings.forbidden(&guard::WIPE, SPEC.field("hardwareRef"), message).hint(
        format!("to allow it, raise annotation {ALLOW_WIPE} of this Workflow, to \"1\" at first"),
    );
    guard::unless_raised(request, finding);
    if workflow.before.is_none() {
        // A file without an older one may describe a Workflow that the cluster has run already.
        finding.assuming(Premise::IsBeingWritten).certain_assuming(Premise::IsFromCluster);
        if workflow.after.has_status {
            // A file with a status does describe such a Workflow.
            finding.assuming(Premise::IsFromCluster);
        }
    }
}
