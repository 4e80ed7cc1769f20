//! Holding a NodeConfig's first installation until someone says whether its server is blank.

use serde_json::{Value, json};

use super::plan::objection_despite_adoption;
use super::status::StatusSummary;
use super::stored::StoredSpec;
use super::{NODE_CONFIG, NodeConfigSpec};
use crate::apis::consent;
use crate::apis::metal3::{Consumer, HOST, Host, IDLE_STATES, INSTALLED_STATES};
use crate::checks::confirmation::{Confirmation, RESTORE_LABEL};
use crate::checks::guard;
use crate::policy::{Draft, Findings, Json, Path, Request, rules};
use crate::syntax::shell;

rules! {
    /// nodegate cannot see whether a server is blank, so it holds one that may be running. That is
    /// every new server until the cluster is confirmed, and one whose NodeConfig is an export or
    /// comes from a backup. `nodegate approve` installs it, and `nodegate adopt` takes it on as it is.
    INSTALLATION_HELD = warn "installation-held";
}

/// An annotation that the webhook puts on a NodeConfig that is to be held. Its value says why.
pub(super) const HELD: &str = "nodegate.io/held";

/// Why a server is held.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum HoldReason {
    UnconfirmedCluster,
    /// The NodeConfig is an export or comes from a backup.
    Restored,
}

impl HoldReason {
    /// Its value in the annotation [`HELD`].
    fn word(self) -> &'static str {
        match self {
            Self::UnconfirmedCluster => "unconfirmed-cluster",
            Self::Restored => "restored",
        }
    }

    fn of(config: &Value) -> Option<Self> {
        let is_unconfirmed = config.annotation(HELD)? == Self::UnconfirmedCluster.word();
        Some(if is_unconfirmed { Self::UnconfirmedCluster } else { Self::Restored })
    }
}

/// What a user decides about a held server. The decision is an annotation whose value is the
/// NodeConfig's uid, so that it cannot count for a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// It may be erased and installed.
    Approve,
    /// It is running, and is to stay as it is.
    Adopt,
}

impl Decision {
    pub(crate) const fn annotation(self) -> &'static str {
        match self {
            Self::Approve => consent::APPROVE,
            Self::Adopt => consent::ADOPT,
        }
    }

    /// The command that gives this decision.
    pub(super) fn command(self, config: &Value) -> String {
        let verb = if self == Self::Approve { "approve" } else { "adopt" };
        format!("nodegate {verb} {}", shell::target(config.namespace(), config.name()))
    }

    /// If both were given, the one that destroys nothing counts.
    pub(crate) fn of(config: &Value) -> Option<Self> {
        let uid = Some(config.uid()).filter(|uid| !uid.is_empty())?;
        let is_given = |decision: &Self| config.annotation(decision.annotation()) == Some(uid);
        [Self::Adopt, Self::Approve].into_iter().find(is_given)
    }

    /// The merge patch that gives this decision in place of any other.
    pub(crate) fn patch(self, config: &Value) -> Value {
        let value = |decision| (decision == self).then(|| config.uid());
        let annotations = [Self::Approve, Self::Adopt].map(|d| (d.annotation(), json!(value(d))));
        json!({"metadata": {"uid": config.uid(), "annotations": Value::from_iter(annotations)}})
    }
}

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
    for decision in [Decision::Approve, Decision::Adopt] {
        guard::check_own_uid(request, NODE_CONFIG, decision.annotation(), findings);
    }
    let config = request.new.raw;
    let Some(reason) = HoldReason::of(config).filter(|_| request.old.is_none()) else { return };
    if awaits_decision(config, Confirmation::Confirmed) {
        let message = advice(config, reason);
        findings.invalid(&INSTALLATION_HELD, Path::root("metadata.name"), message);
    }
}
