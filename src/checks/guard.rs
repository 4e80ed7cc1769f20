//! What the guards against wiping a server share: consent, and who needs none.

mod command;
pub(crate) mod consumer;

use serde_json::Value;

use command::RefusedUpdate;
pub(crate) use command::patch_between;

use crate::apis::consent::{
    ALLOW_DELETE, ALLOW_WIPE, DELETE_FOR_MOVE, allows_deletion, holds_own_uid,
};
use crate::apis::metal3::{Harm, Host};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{
    Finding, Findings, Json, Lookup, Origin, Path, Reading, Related, Request, Resource, Rule, Seen,
    View, ViewType, rules,
};
use crate::syntax::text::first_few;

rules! {
    /// This edit makes Metal3 or Tinkerbell erase or reinstall a server that is in use. To consent,
    /// raise the number in annotation nodegate.io/allow-wipe in the same update.
    WIPE = guard "wipe-guard";
    /// Deleting this object wipes or switches off a server that is in use. To consent, first give
    /// it annotation nodegate.io/allow-delete with its own uid.
    DELETION = guard "deletion-guard";
    /// This annotation does nothing, since its value is not one that counts as consent.
    /// `allow-delete`, `approved` and `adopted` must hold the object's own uid, and `allow-wipe` a
    /// number.
    CONSENT_IGNORED = warn "consent-ignored";
}

/// Whether a denial by this rule keeps a server from being wiped.
pub(crate) fn is_about_wipe(rule: &Rule) -> bool {
    ["creation-guard", "deletion-guard", "reprovision-required", "wipe-guard"]
        .contains(&&*rule.name)
}

pub(crate) const DELETION_RULES: &[&Rule] = &[&DELETION];
pub(crate) const WIPE_RULES: &[&Rule] = &[&WIPE];
pub(crate) const CONSENT_RULES: &[&Rule] = &[&CONSENT_IGNORED];
pub(crate) const NAMESPACE_VIEW: ViewType = ViewType::of::<ConsentingNamespace>();

const NAME: Path<'static> = Path::root("metadata.name");
const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");
/// More would not help the reader.
const MOST_NAMED: usize = 5;

fn consent_number(object: &Value) -> Option<u64> {
    object.annotation(ALLOW_WIPE)?.trim().parse().ok()
}

/// The lowest number with which this write would consent to a wipe.
fn next_number<S>(request: &Request<'_, S>) -> u64 {
    request.old.and_then(|old| consent_number(old.raw)).unwrap_or_default().saturating_add(1)
}

/// Whether this very write consents to a wipe.
pub(crate) fn allows_wipe<S>(request: &Request<'_, S>) -> bool {
    consent_number(request.new.raw)
        > request.old.and_then(|old| consent_number(old.raw)).or(Some(0))
}

/// The hint that says how this write can consent to a wipe.
pub(crate) fn how_to_allow_wipe<S>(request: &Request<'_, S>) -> String {
    let next = next_number(request);
    format!("to allow it, set annotation {ALLOW_WIPE} to \"{next}\" in the same edit")
}

/// Denies an update that wipes. `edit` is a merge patch with those of its changes that may be printed.
pub(crate) fn refuse_wipe<S>(
    request: &Request<'_, S>,
    resource: Resource,
    field: Path<'_>,
    message: String,
    edit: Value,
    findings: &mut Findings,
) {
    let stored = request.old.filter(|_| request.caller.origin != Origin::File);
    let command = stored.and_then(|old| {
        RefusedUpdate { resource, old: old.raw, new: request.new.raw, edit }
            .command(next_number(request))
    });
    let command = command.map(|command| format!(": {command}")).unwrap_or_default();
    findings.forbidden(&WIPE, field, message).hint(how_to_allow_wipe(request) + &command);
}

/// Warns when a write gives `allow-wipe` or `allow-delete` a value that consents to nothing.
pub(crate) fn check_consent<S>(
    request: &Request<'_, S>,
    resource: Resource,
    findings: &mut Findings,
) {
    if writes_annotation(request, ALLOW_WIPE) && consent_number(request.new.raw).is_none() {
        findings
            .invalid(
                &CONSENT_IGNORED,
                ANNOTATIONS.key(ALLOW_WIPE),
                "does nothing unless it is a number",
            )
            .hint(format!(
                "write \"{}\" in the edit that is to wipe the server",
                next_number(request)
            ));
    }
    check_own_uid(request, resource, ALLOW_DELETE, findings);
}

/// Warns when a write gives annotation `key` a value that is not the object's uid.
pub(crate) fn check_own_uid<S>(
    request: &Request<'_, S>,
    resource: Resource,
    key: &str,
    findings: &mut Findings,
) {
    let object = request.new.raw;
    if writes_annotation(request, key) && !holds_own_uid(object, key) {
        findings
            .invalid(
                &CONSENT_IGNORED,
                ANNOTATIONS.key(key),
                "does nothing unless it is this object's uid",
            )
            .hint(format!("write what this prints: {}", command::print_uid(resource, object)));
    }
}

fn writes_annotation<S>(request: &Request<'_, S>, key: &str) -> bool {
    let value = request.new.annotation(key);
    value.is_some() && value != request.old.and_then(|old| old.annotation(key))
}

/// Whether a Namespace is being deleted with consent, which its servers then inherit.
struct ConsentingNamespace(bool);

impl View for ConsentingNamespace {
    const RESOURCE: Resource = Resource::NAMESPACE;
    const READING: Reading = Reading::Live;

    fn read(namespace: &Value) -> Self {
        Self(namespace.is_being_deleted() && allows_deletion(namespace))
    }
}

/// Denies deleting `request.new`, unless someone has consented.
pub(crate) fn refuse_deletion<'f, S>(
    request: &Request<'_, S>,
    resource: Resource,
    message: String,
    findings: &'f mut Findings,
) -> Option<&'f mut Finding> {
    let object = request.new.raw;
    let is_file = request.caller.origin == Origin::File;
    let inherits = || {
        let namespace = request.lookup.get::<ConsentingNamespace>("", object.namespace());
        namespace.found().is_some_and(|namespace| namespace.0)
    };
    if object.is_being_deleted()
        || object.annotation(DELETE_FOR_MOVE).is_some()
        || allows_deletion(object)
        || (resource.namespaced && inherits())
    {
        return None;
    }
    let message = match object.annotation(ALLOW_DELETE) {
        Some(_) => format!("{message}, and annotation {ALLOW_DELETE} does not hold its uid"),
        None => message,
    };
    let hint = if is_file {
        let command = command::print_uid(resource, object);
        format!(
            "to allow it, first commit annotation {ALLOW_DELETE} with what this prints: {command}"
        )
    } else {
        format!("to allow it, first run: {}", command::allow_deletion(resource, object))
    };
    Some(findings.forbidden(&DELETION, NAME, message).hint(hint))
}

/// A server that would be harmed if its object went.
pub(crate) struct AtRisk {
    pub place: Related,
    pub harm: Harm,
}

impl AtRisk {
    fn of<V: View>(server: &Seen<V>, harm: Harm) -> Self {
        Self { place: Related::of(server, NAME, "this server is in use"), harm }
    }

    /// The hosts of one namespace, or of all.
    pub(crate) fn hosts(
        namespace: Option<&str>,
        origin: Origin<'_>,
        lookup: Lookup<'_>,
    ) -> Vec<Self> {
        let hosts = namespace.map_or_else(|| lookup.all::<Host>(), |name| lookup.with_key(name));
        let unconsenting = hosts.iter().flatten().filter(|host| !host.allows_deletion);
        let at_risk = |host: &std::sync::Arc<Seen<Host>>| {
            Some(Self::of(host, host.deletion_harm(origin == Origin::File)?))
        };
        unconsenting.filter_map(at_risk).collect()
    }

    pub(crate) fn hardware(namespace: &str, lookup: Lookup<'_>) -> Vec<Self> {
        let all = lookup.with_key::<Hardware>(namespace).unwrap_or_default();
        let in_use = all.iter().filter(|hardware| hardware.is_claimed && !hardware.allows_deletion);
        in_use.map(|hardware| Self::of(hardware, Harm::PowerOff)).collect()
    }
}

/// Denies deleting an object that takes `servers` with it.
pub(crate) fn refuse_cascade<S>(
    request: &Request<'_, S>,
    resource: Resource,
    servers: Vec<AtRisk>,
    findings: &mut Findings,
) {
    let named = |harm: Harm| {
        let names = servers.iter().filter(|server| server.harm == harm);
        let names =
            Vec::from_iter(names.map(|it| format!("{}/{}", it.place.namespace, it.place.name)));
        (!names.is_empty()).then(|| format!("{} {}", harm.verb(), first_few(&names, MOST_NAMED)))
    };
    let losses = Vec::from_iter([Harm::Wipe, Harm::PowerOff].into_iter().filter_map(named));
    if losses.is_empty() {
        return;
    }
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions or
    // switches off each host that goes with the object in `checkInitiateDelete`.
    let message = format!("deleting it would {}", losses.join(", and "));
    if let Some(finding) = refuse_deletion(request, resource, message, findings) {
        finding.related = servers.into_iter().take(MOST_NAMED).map(|server| server.place).collect();
    }
}
