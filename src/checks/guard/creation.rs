//! The rules that guard the server of a new object, which may be running.

use serde_json::Value;

use crate::apis::hold::Decision;
use crate::policy::{Findings, Request, Resource, Rule, rules};

rules! {
    /// Metal3 reboots the server of a new host to inspect it, and then erases its disks. Cluster API
    /// installs new Hardware. In a rebuilt cluster those servers may be running, so nodegate holds
    /// them. This rule refuses the write if it arrives without that hold.
    CREATION = guard "creation-guard";
    /// nodegate cannot see whether a server is blank, so it holds one that may be running. That is
    /// every new server until the cluster is confirmed, and one whose NodeConfig or host is an export
    /// or comes from a backup. `nodegate approve` installs it, and `nodegate adopt` takes it on as it is.
    INSTALLATION_HELD = warn "installation-held";
}

pub(crate) const HELD_RULES: &[&Rule] = &[&INSTALLATION_HELD];

/// The way out that erases a server. It is not given as a command that could be pasted unread.
pub(crate) const IF_BLANK: &str =
    "only if the server is blank, give its name to nodegate approve, which lets it be erased";

/// Warns when a write gives a decision that is not the object's uid.
pub(crate) fn check_decisions<S>(
    request: &Request<'_, S>,
    resource: Resource,
    findings: &mut Findings,
) {
    for decision in Decision::ALL {
        super::check_own_uid(request, resource, decision.annotation(), findings);
    }
}

/// The decision that an update carries. A new object cannot have one, since it has no uid yet.
pub(crate) fn decision<S>(request: &Request<'_, S>) -> Option<Decision> {
    Decision::in_update(request.old?.raw, request.new.raw)
}

/// How a hold ends. `flags` follow each command.
pub(crate) fn how_to_release(object: &Value, flags: &str) -> String {
    format!("to keep it as it is, run `{}{flags}`; {IF_BLANK}", Decision::Adopt.command(object))
}
