//! The one rule that belongs to no kind's validator, because it reports that there is none.

use std::borrow::Cow;

use serde_json::Value;

use super::{KINDS, is_ours};
use crate::policy::{Cause, Finding, Json, Path, Protection, Resource, Rule, Severity};
use crate::syntax::spelling::closest;

pub(crate) static RULE: Rule = Rule {
    family: None,
    name: Cow::Borrowed("unknown-version"),
    severity: Severity::Warning,
    protection: Protection::Mandatory,
    why: Cow::Borrowed(
        "nodegate has no rules for this version or spelling of the kind, so it admits the object \
          unchecked. The operator's file cannot change this warning.",
    ),
};

/// The kinds whose writes are judged. Of the others, such as CRDs, only deletions are, so a
/// manifest in another version misses no check.
fn written_kinds() -> impl Iterator<Item = Resource> {
    KINDS
        .iter()
        .filter(|kind| kind.profile.admission.reviews_writes())
        .map(|kind| kind.profile.resource)
}

/// For an object that no validator takes. `None` if it is simply of some other kind.
pub(crate) fn finding(object: &Value) -> Option<Finding> {
    let (version, kind) = (object.text("apiVersion"), object.text("kind"));
    let (group, _) = version.split_once('/')?;
    // Other projects' groups are full of kinds with names much like those that we judge.
    let resources = written_kinds().filter(|known| {
        known.group == group && (is_ours(known) || known.kind.eq_ignore_ascii_case(kind))
    });
    let candidates = Vec::from_iter(resources.map(|known| known.kind));
    if candidates.is_empty() {
        return None;
    }
    let (field, meant) = if candidates.contains(&kind) {
        ("apiVersion", None)
    } else {
        ("kind", closest(kind, &candidates))
    };
    let name = format!("{version} {kind}");
    let message = format!("nodegate does not know {}: not checked", name.escape_debug());
    let mut finding =
        Finding::new(Cause::NotSupported, (&RULE).into(), Path::root(field).into(), message);
    finding.hint = meant.map(|meant| format!("did you mean {meant}?"));
    Some(finding)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_near_miss_is_reported() {
        let cluster_api = "infrastructure.cluster.x-k8s.io/v1beta1";
        for (version, kind, expected) in [
            ("nodegate.io/v9", "HibernationRequest", Some(("apiVersion", None))),
            ("nodegate.io/v1alpha1", "Sleep", Some(("kind", None))),
            ("bootstrap.tmax.io/v1alpha1", "NodeConfigs", Some(("kind", Some("NodeConfig")))),
            (cluster_api, "azuremachinepool", Some(("kind", Some("AzureMachinePool")))),
            (cluster_api, "AzureMachine", None),
            ("cluster.x-k8s.io/v1beta1", "Machine", None),
            ("cluster.x-k8s.io/v1alpha4", "Cluster", Some(("apiVersion", None))),
            ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", None),
            ("v1", "Secret", None),
        ] {
            let found = finding(&json!({"apiVersion": version, "kind": kind}));
            let hint = |meant: Option<&str>| meant.map(|meant| format!("did you mean {meant}?"));
            assert_eq!(
                found.map(|found| (found.field.to_string(), found.hint)),
                expected.map(|(field, meant)| (field.to_owned(), hint(meant))),
                "{version} {kind}"
            );
        }
    }
}
