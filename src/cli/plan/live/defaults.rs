//! The defaults that a CRD gives. The API server would give them again, so a manifest that lacks
//! them changes nothing.

use serde_json::Value;

use crate::policy::Json;

/// The schema of a kind, in the OpenAPI document of its group and version.
pub(super) fn schema_of<'a>(document: &'a Value, kind: &str) -> Option<&'a Value> {
    document.at("components.schemas").as_object()?.values().find(|schema| {
        schema.list("x-kubernetes-group-version-kind").iter().any(|it| it.text("kind") == kind)
    })
}

/// Removes from `stored` each field that the manifest lacks, and that has its default. Both sides
/// then read alike.
pub(super) fn remove(stored: &mut Value, manifest: &Value, schema: &Value) {
    match stored {
        Value::Object(members) => members.retain(|name, member| {
            let known = schema.at("properties").get(name);
            let schema = known.unwrap_or(schema.at("additionalProperties"));
            let written = manifest.get(name).unwrap_or(&Value::Null);
            if written.is_null() && schema.get("default") == Some(member) {
                return false;
            }
            remove(member, written, schema);
            true
        }),
        Value::Array(items) => {
            for (item, written) in items.iter_mut().zip(manifest.as_array().into_iter().flatten()) {
                remove(item, written, schema.at("items"));
            }
        }
        _ => {}
    }
}
