//! The guard against deleting an object on which servers in use depend.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::{DELETION, Denial, Target, command, record};
use crate::apis::consent::{ALLOW_DELETE, DeletionConsent, MOST_DAYS_AHEAD};
use crate::effects::sweep::Sweep;
use crate::policy::{
    Action, ConsentRecord, ConsentStep, Findings, Json, Path, Reading, Request, Resource, Seen,
    View, ViewType,
};

pub(crate) const NAMESPACE_VIEW: ViewType = ViewType::of::<NamespaceConsent>();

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

fn namespace_of<S>(request: &Request<'_, S>) -> Option<Arc<Seen<NamespaceConsent>>> {
    let is_namespaced = !Sweep::is_kind(request.new.text("kind"));
    is_namespaced.then(|| request.lookup.get("", request.new.namespace()).found())?
}

pub(crate) fn is_in_terminating_namespace<S>(request: &Request<'_, S>) -> bool {
    namespace_of(request).is_some_and(|namespace| namespace.deleted_at.is_some())
}

/// Denies deleting `request.new`, unless it has consent or its terminating Namespace does.
pub(crate) fn refuse_deletion<S>(
    request: &Request<'_, S>,
    resource: Resource,
    message: String,
    findings: &mut Findings,
) {
    refuse_deletion_unless(None, request, &resource.into(), message, findings);
}

/// Like [`refuse_deletion`], for an object that may have `inherited` consent from another.
pub(crate) fn refuse_deletion_unless<S>(
    inherited: Option<ConsentRecord>,
    request: &Request<'_, S>,
    target: &Target,
    message: String,
    findings: &mut Findings,
) {
    if request.new.is_being_deleted() {
        return;
    }
    let own = DeletionConsent::of(request.new.raw).holds_at(request.now);
    let own = own.then(|| record(ConsentStep::Used, ALLOW_DELETE, request.new.raw));
    let consent = own.or(inherited).or_else(|| {
        let namespace = namespace_of(request).filter(|it| it.is_inherited(request.now))?;
        Some(namespace.record.clone())
    });
    let object = request.new.raw;
    let print_uid = command::print_uid(target, object);
    let annotate = command::allow_deletion(target, object);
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
