//! What the guards against wiping a server share: consent, and who needs none.

pub(crate) mod consumer;

use serde_json::{Value, json};

use crate::apis::consent::{ALLOW_DELETE, ALLOW_WIPE, DELETE_FOR_MOVE, allows_deletion};
use crate::apis::metal3::{Harm, Host};
use crate::apis::tinkerbell::Hardware;
use crate::policy::{
    Finding, Findings, Json, Lookup, Origin, Path, Reading, Related, Request, Resource, Rule, Seen,
    View, ViewType, rules, without_credentials,
};

rules! {
    /// This edit makes Metal3 or Tinkerbell erase or reinstall a server that is in use. To consent,
    /// raise the number in annotation nodegate.io/allow-wipe in the same update.
    WIPE = guard "wipe-guard";
    /// Deleting this object wipes or switches off a server that is in use. To consent, first give
    /// it annotation nodegate.io/allow-delete with its own uid.
    DELETION = guard "deletion-guard";
}

/// Whether a denial by this rule keeps a server from being wiped.
pub(crate) fn is_about_wipe(rule: &Rule) -> bool {
    ["creation-guard", "deletion-guard", "reprovision-required", "wipe-guard"]
        .contains(&&*rule.name)
}

pub(crate) const DELETION_RULES: &[&Rule] = &[&DELETION];
pub(crate) const WIPE_RULES: &[&Rule] = &[&WIPE];
pub(crate) const NAMESPACE_VIEW: ViewType = ViewType::of::<ConsentingNamespace>();

const NAME: Path<'static> = Path::root("metadata.name");
/// More would not help the reader.
const MOST_NAMED: usize = 5;

fn consent_number(object: &Value) -> u64 {
    object.annotation(ALLOW_WIPE).and_then(|text| text.trim().parse().ok()).unwrap_or_default()
}

/// Whether this very write consents to a wipe.
pub(crate) fn allows_wipe<S>(request: &Request<'_, S>) -> bool {
    consent_number(request.new.raw) > request.old.map_or(0, |old| consent_number(old.raw))
}

/// Denies an update that wipes. `edit` is the merge patch that does the harm.
pub(crate) fn refuse_wipe<S>(
    request: &Request<'_, S>,
    resource: Resource,
    field: Path<'_>,
    message: String,
    mut edit: Value,
    findings: &mut Findings,
) {
    let next = request.old.map_or(0, |old| consent_number(old.raw)).saturating_add(1);
    let mut hint =
        format!("to allow it, set annotation {ALLOW_WIPE} to \"{next}\" in the same edit");
    let consent = json!({ALLOW_WIPE: next.to_string()});
    match edit.pointer_mut("/metadata/annotations") {
        Some(Value::Object(annotations)) => {
            annotations.extend(consent.as_object().cloned().unwrap_or_default())
        }
        _ => json_patch::merge(&mut edit, &json!({"metadata": {"annotations": consent}})),
    }
    let url = edit.text("spec.image.url");
    if request.caller.origin != Origin::File && without_credentials(url) == url {
        let patch = edit.to_string().replace('\'', r"'\''");
        hint += &format!(
            ": kubectl patch {} --type=merge -p '{patch}'",
            target(resource, request.new.raw)
        );
    }
    findings.forbidden(&WIPE, field, message).hint(hint);
}

/// How kubectl names the object.
fn target(resource: Resource, object: &Value) -> String {
    let scope =
        if resource.namespaced { format!(" -n {}", object.namespace()) } else { String::new() };
    format!("{resource}{scope} {}", object.name())
}

/// Whether a Namespace is being deleted with consent, which its servers then inherit.
struct ConsentingNamespace(bool);

impl View for ConsentingNamespace {
    const RESOURCE: Resource = Resource::NAMESPACE;
    const READING: Reading = Reading::Live;

    fn read(namespace: &Value) -> Self {
        // A file has no uid, and its namespace is never seen to terminate.
        let is_going = namespace.is_being_deleted() || namespace.uid().is_empty();
        Self(is_going && allows_deletion(namespace))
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
        || (is_file && object.annotation(ALLOW_DELETE).is_some())
        || (resource.namespaced && inherits())
    {
        return None;
    }
    let target = target(resource, object);
    let hint = if is_file {
        format!(
            "to allow it, first commit annotation {ALLOW_DELETE} with the uid that `kubectl get {target} -o jsonpath={{.metadata.uid}}` prints"
        )
    } else {
        format!(
            "to allow it, first run: kubectl annotate --overwrite {target} {ALLOW_DELETE}={}",
            object.uid()
        )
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
        let (first, rest) = names.split_at(names.len().min(MOST_NAMED));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        (!first.is_empty()).then(|| format!("{} {}{more}", harm.verb(), first.join(", ")))
    };
    let losses = Vec::from_iter([Harm::Wipe, Harm::PowerOff].into_iter().filter_map(named));
    if losses.is_empty() {
        return;
    }
    let message = format!("deleting it would {}", losses.join(", and "));
    if let Some(finding) = refuse_deletion(request, resource, message, findings) {
        finding.related = servers.into_iter().take(MOST_NAMED).map(|server| server.place).collect();
    }
}
