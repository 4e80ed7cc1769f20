//! Holding a NodeConfig's first installation until someone says whether its server is blank.

use serde_json::Value;

use super::plan::objection_despite_adoption;
use super::status::StatusSummary;
use super::stored::StoredSpec;
use super::{NODE_CONFIG, NodeConfigSpec};
pub(super) use crate::apis::hold::{Decision, HELD, HoldReason};
use crate::apis::metal3::{Consumer, HOST, Host, IDLE_STATES, INSTALLED_STATES};
use crate::checks::confirmation::{Confirmation, RESTORE_LABEL};
use crate::checks::guard::creation::{self, INSTALLATION_HELD};
use crate::policy::{Draft, Findings, Json, Path, Request};

/// Whether a stored NodeConfig waits for a decision, or will once the controller has seen it.
pub(crate) fn awaits_decision(config: &Value, confirmation: Confirmation) -> bool {
    let is_marked = config.annotation(HELD).is_some() || confirmation != Confirmation::Confirmed;
    let status = StatusSummary::read(config);
    let is_held = status.is_held || (is_marked && !status.has_host);
    is_held
        && Decision::of(config).is_none()
        && !StoredSpec::read(config).is_external
        && !config.is_being_deleted()
        && foreign_host(config).is_none()
}

/// Why the existing host of this name cannot be taken over, if no decision would change that.
pub(crate) fn foreign_host(config: &Value) -> Option<&str> {
    objection_despite_adoption(config)
}

pub(super) fn is_reported_running(config: &Value) -> bool {
    INSTALLED_STATES.contains(&StatusSummary::read(config).host_state)
}

/// Whether a decision can still matter: it is held, its host is lost, or nothing is installed yet.
pub(crate) fn accepts_decision(config: &Value) -> bool {
    let status = StatusSummary::read(config);
    status.is_held || IDLE_STATES.contains(&status.host_state)
}

/// Why the server is held, and the commands that go on from there.
pub(super) fn advice(config: &Value, reason: HoldReason) -> String {
    let name = config.name();
    let adopt = Decision::Adopt.command(config);
    let how_to_approve = if reason == HoldReason::UnconfirmedCluster {
        "this cluster is not confirmed; to confirm it, and to erase and install all that are held, \
         run `nodegate approve --all -A`"
            .to_owned()
    } else {
        let approve = Decision::Approve.command(config);
        format!("it may be running; to erase and install it, run `{approve}`")
    };
    format!("server {name} is held, as {how_to_approve}; to keep it as it is, `{adopt}`")
}

/// Marks a new NodeConfig that is to be held, and keeps the mark until the hold ends.
///
/// The mark records how a user brought the NodeConfig into this cluster. So an object that no user
/// is writing, such as a manifest in a file, gets none.
pub(super) fn mark(request: &Request<'_, NodeConfigSpec>, draft: &mut Draft<'_>) {
    let mark = match (request.old, request.caller.username()) {
        (Some(old), _) if Decision::of(old.raw).is_some() || is_reported_running(old.raw) => None,
        (Some(old), _) => old.annotation(HELD),
        (None, Some(_creator)) => reason_to_hold(request, draft.original()).map(HoldReason::word),
        (None, None) => None,
    };
    if mark.is_some() {
        draft.annotate(HELD, mark);
    }
}

fn reason_to_hold(request: &Request<'_, NodeConfigSpec>, arrived: &Value) -> Option<HoldReason> {
    if request.new.spec.host.externally_provisioned || has_running_host(request) {
        return None;
    }
    let sent = || request.caller.sent.map_or_else(|| arrived.clone(), |read| read());
    let is_export = || own_annotations(arrived).next().is_some() && client_sent_ours(&sent());
    if has_earlier_life(arrived) || is_export() {
        return Some(HoldReason::Restored);
    }
    let is_unconfirmed = Confirmation::of_cluster(request.lookup) == Confirmation::Unconfirmed;
    is_unconfirmed.then_some(HoldReason::UnconfirmedCluster)
}

fn has_running_host(request: &Request<'_, NodeConfigSpec>) -> bool {
    let host = request.lookup.get::<Host>(request.new.namespace(), request.new.name());
    host.found().is_some_and(|host| host.is_running() && host.consumer == Consumer::Namesake)
}

/// Whether the object carries something that only a controller or a restore leaves on it.
fn has_earlier_life(config: &Value) -> bool {
    let is_ours = |name: &Value| name.as_str().is_some_and(|name| name.starts_with("nodegate.io/"));
    StatusSummary::read(config).is_from_controller
        || config.label(RESTORE_LABEL).is_some()
        || config.list("metadata.finalizers").iter().any(is_ours)
        || config.owners().iter().any(|owner| owner.text("kind") == HOST.kind)
}

fn own_annotations(config: &Value) -> impl Iterator<Item = &'static str> {
    let all = [
        "nodegate.io/defaulted",
        HELD,
        Decision::Approve.annotation(),
        Decision::Adopt.annotation(),
    ];
    all.into_iter().filter(|key| config.annotation(key).is_some())
}

/// Whether one of nodegate's annotations came from the client, and not from an earlier call of this
/// webhook for the same request. The API server fills `managedFields` before it calls any webhook,
/// so only what the client sent has a manager.
fn client_sent_ours(sent: &Value) -> bool {
    sent.list("metadata.managedFields").iter().any(|manager| {
        let managed = manager.at("fieldsV1.f:metadata.f:annotations");
        own_annotations(sent).any(|key| managed.get(format!("f:{key}")).is_some())
    })
}

pub(super) fn check(request: &Request<'_, NodeConfigSpec>, findings: &mut Findings) {
    creation::check_decisions(request, NODE_CONFIG, findings);
    let config = request.new.raw;
    let Some(reason) = HoldReason::of(config).filter(|_| request.old.is_none()) else { return };
    if awaits_decision(config, Confirmation::Confirmed) {
        let message = advice(config, reason);
        findings.invalid(&INSTALLATION_HELD, Path::root("metadata.name"), message);
    }
}
