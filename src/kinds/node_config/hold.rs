//! Holding a NodeConfig's first installation until someone says whether its server is blank.

use serde_json::{Value, json};

use super::plan::{HOST_UNAVAILABLE, synced};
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

/// On the NodeConfig, from the webhook: why it is held.
pub(super) const HELD: &str = "nodegate.io/held";
const UNCONFIRMED: &str = "unconfirmed-cluster";
const RESTORED: &str = "restored";

/// What users say about a held server, by an annotation that holds the NodeConfig's uid.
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
    let is_held = config.flag("status.held") || (is_marked && config.at("status.host").is_null());
    is_held
        && Decision::of(config).is_none()
        && !config.flag("spec.host.externallyProvisioned")
        && !config.is_being_deleted()
        && foreign_host(config).is_none()
}

/// Why the host of this name cannot be taken over, unless adopting it would do.
pub(crate) fn foreign_host(config: &Value) -> Option<&str> {
    let (reason, message) = (synced(config).text("reason"), synced(config).text("message"));
    (reason == HOST_UNAVAILABLE && !message.contains("`nodegate adopt")).then_some(message)
}

pub(super) fn is_reported_running(config: &Value) -> bool {
    INSTALLED_STATES.contains(&config.text("status.host.state"))
}

/// Whether a decision can still matter: it is held, its host is lost, or nothing is installed yet.
pub(crate) fn accepts_decision(config: &Value) -> bool {
    config.flag("status.held") || IDLE_STATES.contains(&config.text("status.host.state"))
}

/// Why the server is held, and the commands that go on from there.
pub(super) fn advice(config: &Value, is_unconfirmed: bool) -> String {
    let (name, adopt) = (config.name(), Decision::Adopt.command(config));
    let how_to_approve = if is_unconfirmed {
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
pub(super) fn mark(request: &Request<'_, NodeConfigSpec>, draft: &mut Draft<'_>) {
    let cause = match request.old {
        Some(old) if Decision::of(old.raw).is_some() || is_reported_running(old.raw) => None,
        Some(old) => old.annotation(HELD),
        None => cause(request, draft.original()),
    };
    if cause.is_some() {
        draft.annotate(HELD, cause);
    }
}

fn cause(request: &Request<'_, NodeConfigSpec>, arrived: &Value) -> Option<&'static str> {
    // Only the webhook sees an object arrive.
    request.caller.username()?;
    if request.new.spec.host.externally_provisioned || has_running_host(request) {
        return None;
    }
    let sent = || request.caller.sent.map_or_else(|| arrived.clone(), |read| read());
    let is_marked = || own_annotations(arrived).next().is_some() && client_sent_ours(&sent());
    if has_earlier_life(arrived) || is_marked() {
        return Some(RESTORED);
    }
    (Confirmation::of_cluster(request.lookup) == Confirmation::Unconfirmed).then_some(UNCONFIRMED)
}

fn has_running_host(request: &Request<'_, NodeConfigSpec>) -> bool {
    let host = request.lookup.get::<Host>(request.new.namespace(), request.new.name());
    host.found().is_some_and(|host| host.is_running() && host.consumer == Consumer::Namesake)
}

/// What only a controller or a restore leaves on an object. Tools write an empty status too.
fn has_earlier_life(config: &Value) -> bool {
    let is_ours = |name: &Value| name.as_str().is_some_and(|name| name.starts_with("nodegate.io/"));
    config.flag("status.ready")
        || !config.at("status.host").is_null()
        || !config.list("status.conditions").is_empty()
        || !config.text("status.dataSecretName").is_empty()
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

/// The API server notes who sent each field before it calls any webhook. So what our own first
/// pass added has no manager when we are invoked again.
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
    let Some(cause) = config.annotation(HELD).filter(|_| request.old.is_none()) else { return };
    if awaits_decision(config, Confirmation::Confirmed) {
        let message = advice(config, cause == UNCONFIRMED);
        findings.invalid(&INSTALLATION_HELD, Path::root("metadata.name"), message);
    }
}
