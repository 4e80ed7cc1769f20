//! A template's spec never changes.
//!
//! The provider's own webhook says so too, but names no field. We compare decoded values as it
//! does, so that we refuse nothing that it admits: an absent field equals an empty one, and a
//! field that we do not know is left to the fork that added it.

use serde::Serialize;
use serde_json::Value;

use crate::policy::{FieldPath, Findings, Json, Path, Request, rules};

rules! {
    /// Cluster API copies a template when it makes a machine and never looks back, so an edit
    /// would reach no running machine, and the next one would differ from its peers.
    IMMUTABLE = deny "template-immutable";
}

/// Marks the dry runs by which the topology controller learns whether a template has changed.
pub(crate) const TOPOLOGY_DRY_RUN: &str = "topology.cluster.x-k8s.io/dry-run";

/// The fields whose members are the user's own keys.
const MAPS: [&str; 4] = ["matchLabels", "additionalTags", "settings", "protectedSettings"];

pub(crate) fn is_topology_dry_run<Spec>(request: &Request<'_, Spec>) -> bool {
    request.caller.dry_run && request.new.annotation(TOPOLOGY_DRY_RUN).is_some()
}

/// Judges an update, given the fixed part of the template before and after it, and its `path`.
pub(crate) fn check<Spec, Fixed: PartialEq + Serialize>(
    request: &Request<'_, Spec>,
    old: &Fixed,
    new: &Fixed,
    path: Path<'_>,
    findings: &mut Findings,
) {
    if old == new || is_topology_dry_run(request) {
        return;
    }
    let [old, new] = [old, new].map(|fixed| serde_json::to_value(fixed).unwrap_or_default());
    let field = first_difference(&old, &new, path, "");
    findings
        .forbidden(&IMMUTABLE, field, "may not be changed")
        .hint("create a template under a new name, and point infrastructureRef at it");
}

/// Narrows down where two unequal values differ. `name` is the field that holds them.
fn first_difference(old: &Value, new: &Value, path: Path<'_>, name: &str) -> FieldPath {
    let inner = match (old, new) {
        (Value::Object(before), Value::Object(after)) => {
            let changed = before.keys().chain(after.keys()).find(|&k| old.get(k) != new.get(k));
            changed.map(|key| {
                if MAPS.contains(&name) {
                    return path.key(key).into();
                }
                first_difference(old.at(key), new.at(key), path.field(key), key)
            })
        }
        (Value::Array(before), Value::Array(after)) => {
            let mut pairs = path.items(before).zip(after);
            let changed = pairs.find(|((_, old), new)| old != new);
            changed.map(|((path, old), new)| first_difference(old, new, path, name))
        }
        _ => None,
    };
    inner.unwrap_or_else(|| path.into())
}
