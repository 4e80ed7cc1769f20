//! A Workflow's worker: the id of the agent that is to run its tasks.

use super::view::{WorkflowState, WorkflowView};
use super::{TEMPLATE_REF, WorkflowSpec};
use crate::apis::tinkerbell::Hardware;
use crate::kinds::tinkerbell::boot::Mode;
use crate::kinds::tinkerbell::tasks::RenderedWorkflow;
use crate::policy::{Findings, Json, Path, Related, Request, SPEC, Seen, rules};
use crate::syntax::mac::Mac;

rules! {
    /// An agent takes only the tasks whose worker is exactly its id, which is its MAC address in
    /// lower case unless the Hardware gives an `agentID`. Another host's address runs them there.
    /// It is a warning unless the Template and the Hardware show that no agent has that id.
    WORKER = deny "workflow-worker";
    /// Two Workflows for one server run in no set order, and in older releases one can block the other.
    DUPLICATE = warn "workflow-duplicate";
}

const HARDWARE_MAP: Path<'static> = SPEC.field("hardwareMap");

/// Without a `rendered` workflow, the worker is taken to be `device_1`, as it usually is.
pub(super) fn check(
    request: &Request<'_, WorkflowSpec>,
    rendered: Option<&RenderedWorkflow>,
    hardware: Option<&Seen<Hardware>>,
    findings: &mut Findings,
) {
    let spec = &request.new.spec;
    let worker = rendered.map(|workflow| &workflow.worker).or(spec.hardware_map.get("device_1"));
    let Some(worker) = worker else { return };
    let entry = spec.hardware_map.iter().find(|(_, value)| *value == worker);
    let field = entry.map_or(TEMPLATE_REF, |(key, _)| HARDWARE_MAP.key(key));
    // A Template that we could not run may change the value, or not use it as the worker.
    findings.certain_if(rendered.is_some(), |findings| {
        check_agent_has_id(spec, worker, hardware, field, findings);
    });
    check_duplicate(request, worker, field, findings);
}

fn check_agent_has_id(
    spec: &WorkflowSpec,
    worker: &str,
    hardware: Option<&Seen<Hardware>>,
    field: Path<'_>,
    findings: &mut Findings,
) {
    let agent_id = hardware.map(|hardware| hardware.agent_id.as_str()).filter(|id| !id.is_empty());
    if agent_id == Some(worker) {
        return;
    }
    let mac = Mac::parse(&worker.replace('-', ":"));
    let is_misspelt_mac =
        mac.is_some() && worker.contains(|c: char| c == '-' || c.is_ascii_uppercase());
    let is_own_mac = hardware.zip(mac).is_some_and(|(hardware, mac)| hardware.macs.contains(&mac));
    let is_id_predictable = hardware.is_some_and(|hardware| !hardware.sets_own_id);
    let boots_from_iso = Mode::of(&spec.boot_options.options) == Mode::Iso;

    if is_misspelt_mac {
        let message = "must be written in lower case with colons, as the agent reports it";
        // Certain: tinkerbell `smee/internal/ipxe/script/ipxe.go` gives the agent its agentID or
        // its MAC address in lower case as its id, in `defaultScript`.
        findings.invalid(&WORKER, field, message).certain_if(is_id_predictable && is_own_mac);
    } else if agent_id.is_some() && !boots_from_iso {
        let message = "should be the Hardware's agentID, which the agent reports";
        findings.invalid(&WORKER, field, message).doubtful();
    } else if is_id_predictable && !is_own_mac {
        let message = "is none of the Hardware's MAC addresses, so the tasks run nowhere, or on another server";
        findings.invalid(&WORKER, field, message).doubtful();
    }
}

fn check_duplicate(
    request: &Request<'_, WorkflowSpec>,
    worker: &str,
    field: Path<'_>,
    findings: &mut Findings,
) {
    let workflow = request.new;
    if workflow.spec.disabled || WorkflowState::of(workflow.raw) == WorkflowState::Finished {
        return;
    }
    let is_rival = |other: &Seen<WorkflowView>| {
        other.id() != (workflow.namespace(), workflow.name())
            && other.state != WorkflowState::Finished
    };
    if let Some(other) = request.lookup.confirmed_with_key(worker, is_rival).next() {
        let message = "is also the worker of another Workflow that has not finished";
        findings.duplicate(&DUPLICATE, field, message).related(Related::of(
            &other,
            HARDWARE_MAP,
            "the same worker is named here",
        ));
    }
}
