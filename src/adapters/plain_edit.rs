//! The part of an edit that a denial may print, because it cannot hold a secret.

use serde_json::{Value, json};

use crate::policy::{Json, replacing};

/// Sizes, versions and references. Bootstrap settings and variables are not among them.
const FIELDS: &[&str] = &[
    "spec.machineTemplate.infrastructureRef.name",
    "spec.machineTemplate.spec.infrastructureRef.name",
    "spec.paused",
    "spec.replicas",
    "spec.template.spec.bootstrap.configRef.name",
    "spec.template.spec.infrastructureRef.name",
    "spec.template.spec.version",
    "spec.topology.controlPlane.replicas",
    "spec.topology.version",
    "spec.topology.workers",
    "spec.version",
];

/// A merge patch with the changes from `old` to `new` in those fields.
pub(crate) fn plain_edit(old: &Value, new: &Value) -> Value {
    let mut patch = json!({});
    for field in FIELDS.iter().filter(|field| old.at(field) != new.at(field)) {
        let value = replacing(old.at(field), new.at(field));
        if !has_variables(&value) {
            // Indexing adds the objects on the way. No field lies within another, so it cannot fail.
            *field.split('.').fold(&mut patch, |object, name| &mut object[name]) = value;
        }
    }
    patch
}

fn has_variables(workers: &Value) -> bool {
    let groups = ["machineDeployments", "machinePools"].into_iter().flat_map(|it| workers.list(it));
    groups.into_iter().any(|group| !group.at("variables").is_null())
}
