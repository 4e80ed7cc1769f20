//! References to other objects. Objects arrive in any order, so an absent one is never a denial.

use std::sync::Arc;

use crate::policy::{
    Answer, FieldPath, Findings, Origin, Path, Related, Request, Seen, View, rules,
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
    let kind = V::RESOURCE.kind;
    let message = format!("names no {kind} of this namespace");
    match (request.lookup.get::<V>(namespace, name), request.caller.origin) {
        (Answer::Found(found), _) => return Some(found),
        (Answer::Absent, Origin::Stored) => _ = findings.not_found(&DANGLING, field, message),
        (_, Origin::File) => {
            let others = request.lookup.all::<V>().filter(|others| !others.is_empty())?;
            // A name that no API server would store holds a variable, which may become this one.
            if others.iter().any(|it| is_unfilled_name(&it.name)) {
                return None;
            }
            let finding = findings.not_found(&DANGLING, field, message);
            let names = Vec::from_iter(
                others.iter().take(MOST_CANDIDATES).map(|other| other.name.as_str()),
            );
            let meant = closest(name, &names)
                .and_then(|meant| others.iter().find(|other| other.name == meant));
            finding.related.extend(
                meant.map(|other| {
                    Related::of(other, Path::root("metadata.name"), "was this meant?")
                }),
            );
        }
        _ => {}
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::engine::testing::Case;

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
