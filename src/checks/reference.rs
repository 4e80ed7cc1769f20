//! References to other objects. Objects arrive in any order, so an absent one is never a denial.

use std::sync::Arc;

use crate::policy::{
    Answer, FieldPath, Findings, Lookup, Path, Premise, Related, Request, Seen, View, rules,
};
use crate::syntax::placeholder::is_unfilled_name;
use crate::syntax::spelling::closest;

rules! {
    /// No object has this name, so whatever needs it waits. `audit` reports this, and `check` does
    /// if the files hold other objects of that kind. At admission the object may still be on its way.
    DANGLING = warn "reference-dangling";
}

/// The most objects among which a near miss is looked for.
const MOST_CANDIDATES: usize = 200;

/// The object, if it is known. An empty name gives none.
pub(crate) fn find<V: View, S>(
    request: &Request<'_, S>,
    namespace: &str,
    name: &str,
    field: impl Into<FieldPath>,
    findings: &mut Findings,
) -> Option<Arc<Seen<V>>> {
    if name.is_empty() {
        return None;
    }
    match request.lookup.get::<V>(namespace, name) {
        Answer::Found(found) => return Some(found),
        Answer::Absent => {
            let finding = findings
                .not_found(&DANGLING, field, message::<V>())
                .assuming(Premise::OthersAreSettled);
            // Manifests that hold nothing of this kind leave it to some other source.
            if request.lookup.all::<V>().is_none_or(|others| others.is_empty()) {
                finding.assuming(Premise::IsFromCluster);
            }
        }
        Answer::Unknown => check_among_files::<V>(request.lookup, name, field.into(), findings),
    }
    None
}

fn message<V: View>() -> String {
    format!("names no {} of this namespace", V::RESOURCE.kind)
}

/// Files never show that an object does not exist. But if they hold others of its kind, it is
/// likely that they were meant to hold this one too.
fn check_among_files<V: View>(
    lookup: Lookup<'_>,
    name: &str,
    field: FieldPath,
    findings: &mut Findings,
) {
    let others = lookup.all::<V>().unwrap_or_default();
    // A name that no API server would store holds a variable, which may become this one.
    if others.is_empty() || others.iter().any(|other| is_unfilled_name(&other.name)) {
        return;
    }
    let finding =
        findings.not_found(&DANGLING, field, message::<V>()).assuming(Premise::IsManifest);
    let names = Vec::from_iter(others.iter().take(MOST_CANDIDATES).map(|it| it.name.as_str()));
    let meant = closest(name, &names).and_then(|meant| others.iter().find(|it| it.name == meant));
    if let Some(meant) = meant {
        finding.related(Related::of(meant, Path::root("metadata.name"), "was this meant?"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::engine::testing::{Case, summary};
    use crate::policy::Caller;

    #[test]
    fn an_absent_object_is_reported_by_an_audit_but_not_at_admission() {
        let hardware = json!({
            "apiVersion": "tinkerbell.org/v1alpha1",
            "kind": "Hardware",
            "metadata": {"name": "a", "namespace": "lab"},
            "spec": {"bmcRef": {"apiGroup": "bmc.tinkerbell.org", "kind": "Machine", "name": "a"}},
        });
        let dangling = "warn reference-dangling spec.bmcRef.name".to_owned();
        let at_admission = Case::create(hardware);
        assert!(!summary(&at_admission.verdict()).contains(&dangling));
        let stored = at_admission.caller(Caller::default());
        assert!(summary(&stored.verdict_on_audit()).contains(&dangling));
    }

    #[test]
    fn a_name_that_holds_a_variable_may_be_the_one_that_is_meant() {
        let is_dangling = |name: &str| {
            let machine = json!({
                "apiVersion": "bmc.tinkerbell.org/v1alpha1",
                "kind": "Machine",
                "metadata": {"name": name, "namespace": "lab"},
            });
            let hardware = json!({
                "apiVersion": "tinkerbell.org/v1alpha1",
                "kind": "Hardware",
                "metadata": {"name": "a", "namespace": "lab"},
                "spec": {"bmcRef": {"apiGroup": "bmc.tinkerbell.org", "kind": "Machine", "name": "a"}},
            });
            Case::create(hardware).in_file().with(machine).messages().contains("reference-dangling")
        };
        assert_eq!(["${NAME}", "b"].map(is_dangling), [false, true]);
    }
}
