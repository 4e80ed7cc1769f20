//! The guard against deleting an object on which servers in use depend.

use jiff::Timestamp;
use serde_json::Value;

use super::{DELETION, Denial, command, record, resting_on};
use crate::apis::consent::{ALLOW_DELETE, DeletionConsent, MOST_DAYS_AHEAD};
use crate::effects::Basis;
use crate::effects::sweep::{Sweep, SweptServer};
use crate::policy::{
    Action, ConsentRecord, ConsentStep, Findings, Json, Path, Premise, Reading, Request, Resource,
    View, ViewType,
};
use crate::syntax::text::first_few;

pub(crate) const NAMESPACE_VIEW: ViewType = ViewType::of::<NamespaceConsent>();

/// More names would not help the reader.
const MOST_NAMED: usize = 5;

struct NamespaceConsent {
    consent: DeletionConsent,
    record: ConsentRecord,
    deleted_at: Option<Timestamp>,
}

impl NamespaceConsent {
    /// Whether the Namespace is being deleted with consent, which its servers then inherit. A
    /// deletion that has begun goes to its end, even if the date lapses meanwhile.
    fn is_inherited(&self, now: Timestamp) -> bool {
        self.deleted_at
            .is_some_and(|began| self.consent.holds_at(began) || self.consent.holds_at(now))
    }
}

impl View for NamespaceConsent {
    const RESOURCE: Resource = Resource::NAMESPACE;
    const READING: Reading = Reading::Live;

    fn read(namespace: &Value) -> Self {
        Self {
            consent: DeletionConsent::of(namespace),
            record: record(ConsentStep::Used, ALLOW_DELETE, namespace),
            deleted_at: namespace.text("metadata.deletionTimestamp").parse().ok(),
        }
    }
}

/// The object's own consent, or that of its Namespace if that is being deleted.
fn consent<S>(request: &Request<'_, S>, resource: Resource) -> Option<ConsentRecord> {
    let object = request.new.raw;
    if DeletionConsent::of(object).holds_at(request.now) {
        return Some(record(ConsentStep::Used, ALLOW_DELETE, object));
    }
    let name = Some(object.namespace()).filter(|_| resource.namespaced)?;
    let namespace = request.lookup.get::<NamespaceConsent>("", name).found()?;
    namespace.is_inherited(request.now).then(|| namespace.record.clone())
}

/// Denies deleting `request.new`, unless someone has consented.
pub(crate) fn refuse_deletion<S>(
    request: &Request<'_, S>,
    resource: Resource,
    message: String,
    findings: &mut Findings,
) {
    if request.new.is_being_deleted() {
        return;
    }
    let consent = consent(request, resource);
    let object = request.new.raw;
    let print_uid = command::print_uid(resource, object);
    let annotate = command::allow_deletion(resource, object);
    let date = format!("a date of the next {MOST_DAYS_AHEAD} days");
    let denial = Denial {
        rule: &DELETION,
        field: Path::root("metadata.name").into(),
        message: match object.annotation(ALLOW_DELETE).filter(|_| consent.is_none()) {
            Some(_) => {
                format!("{message}, and annotation {ALLOW_DELETE} does not hold its uid or {date}")
            }
            None => message,
        },
        hint_for_manifest: format!(
            "to allow it, first commit annotation {ALLOW_DELETE} with {date}, as YYYY-MM-DD, or \
             with what this prints: {print_uid}"
        ),
        hint_for_cluster: format!("to allow it, first run: {annotate}"),
        consent,
    };
    denial.report(request, findings);
}

/// What a deletion with this action does to a server, as in "deleting it would wipe db-1".
pub(crate) fn deletion_verb(action: Action) -> &'static str {
    match action {
        Action::PowerOff => "switch off",
        Action::Release => "lose track of",
        _ => "wipe",
    }
}

/// Denies deleting a Namespace or a CRD that takes servers in use with it.
pub(crate) fn refuse_sweep<S>(
    request: &Request<'_, S>,
    resource: Resource,
    findings: &mut Findings,
) {
    let mut servers = Sweep::read(request.new.raw).servers(request.lookup);
    servers.retain(|server| server.effect.destroys() && !server.consent.holds_at(request.now));
    // A host of which nothing is known gets a warning of its own.
    servers.retain(|server| server.effect.basis != Basis::Unknown);
    resting_on(Basis::Assumed, findings, |findings| {
        refuse_losses(request, resource, &servers, findings);
    });
    // In a cluster, a host without a status is one that Metal3 has not yet touched.
    servers.retain(|server| server.effect.basis == Basis::Known);
    let in_cluster =
        findings.added_by(|findings| refuse_losses(request, resource, &servers, findings));
    for finding in in_cluster {
        finding.assuming(Premise::IsFromCluster);
    }
}

fn refuse_losses<S>(
    request: &Request<'_, S>,
    resource: Resource,
    servers: &[SweptServer],
    findings: &mut Findings,
) {
    let actions = [Action::Wipe, Action::PowerOff, Action::Release];
    let losses = Vec::from_iter(actions.into_iter().filter_map(|action| loss(action, servers)));
    if losses.is_empty() {
        return;
    }
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions or
    // switches off each host that goes with the object in `checkInitiateDelete`.
    let message = format!("deleting it would {}", losses.join(", and "));
    let places = Vec::from_iter(servers.iter().take(MOST_NAMED).map(|it| it.place.clone()));
    for finding in
        findings.added_by(|findings| refuse_deletion(request, resource, message, findings))
    {
        finding.related.clone_from(&places);
    }
}

/// Says which of `servers` meet with `action`, as in "wipe lab/a, lab/b and 3 more".
fn loss(action: Action, servers: &[SweptServer]) -> Option<String> {
    let hit = servers.iter().filter(|server| server.effect.action == action);
    let name = |server: &SweptServer| format!("{}/{}", server.place.namespace, server.place.name);
    let names = Vec::from_iter(hit.map(name));
    (!names.is_empty())
        .then(|| format!("{} {}", deletion_verb(action), first_few(&names, MOST_NAMED)))
}
