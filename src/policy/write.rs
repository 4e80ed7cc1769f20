//! Writes as values, so that deciding what to do needs no cluster.

use serde_json::{Value, json};

use super::{Json, Resource};

const APPLIED_FIELDS: &str = "nodegate.io/applied-fields";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    /// Server-side apply, which drops what an earlier apply set and this one leaves out.
    Apply,
    /// A JSON merge patch, which drops only what it sets to null.
    Merge,
    MergeStatus,
    Delete,
}

/// One write. It succeeds only if the object is still as it was seen, since a lease does not stop
/// a former leader's requests and other controllers write to the same objects.
pub(crate) struct Write {
    pub verb: Verb,
    pub resource: Resource,
    pub body: Value,
}

impl Write {
    /// Applies `desired` to `live`, or creates it.
    pub(crate) fn apply(resource: Resource, mut desired: Value, live: Option<&Value>) -> Self {
        // No custom resource or Secret has version 1, so this creates or conflicts.
        let absent = || json!({"metadata": {"resourceVersion": "1"}});
        json_patch::merge(&mut desired, &live.map_or_else(absent, identity));
        Self { verb: Verb::Apply, resource, body: desired }
    }

    /// Like [`Self::apply`], for an object from which fields can be dropped. An annotation sums up
    /// which fields are set, so that `live` stops [satisfying](satisfies) the write when one goes.
    pub(crate) fn apply_tracked(
        resource: Resource,
        mut desired: Value,
        live: Option<&Value>,
    ) -> Self {
        let short = short_digest(outline(&desired).to_string().as_bytes());
        json_patch::merge(
            &mut desired,
            &json!({"metadata": {"annotations": {APPLIED_FIELDS: short}}}),
        );
        Self::apply(resource, desired, live)
    }

    pub(crate) fn merge(resource: Resource, live: &Value, mut patch: Value) -> Self {
        json_patch::merge(&mut patch, &identity(live));
        Self { verb: Verb::Merge, resource, body: patch }
    }

    /// Replaces the status, unless it is already `status`.
    pub(crate) fn status(resource: Resource, live: &Value, status: &Value) -> Option<Self> {
        let patch = json!({"status": replacing(live.at("status"), status)});
        (live.at("status") != status)
            .then(|| Self { verb: Verb::MergeStatus, ..Self::merge(resource, live, patch) })
    }

    pub(crate) fn delete(resource: Resource, live: &Value) -> Self {
        Self { verb: Verb::Delete, resource, body: identity(live) }
    }
}

/// Enough of a SHA-256, in hexadecimal, to notice a change.
pub(crate) fn short_digest(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    digest.as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// `value` with its keys but none of its scalars.
fn outline(value: &Value) -> Value {
    match value {
        Value::Object(members) => members.iter().map(|(key, v)| (key, outline(v))).collect(),
        Value::Array(items) => items.iter().map(outline).collect(),
        _ => Value::Null,
    }
}

fn identity(live: &Value) -> Value {
    json!({"metadata": {
        "name": live.name(),
        "namespace": live.namespace(),
        "uid": live.uid(),
        "resourceVersion": live.text("metadata.resourceVersion"),
    }})
}

/// The merge patch that turns `old` into exactly `new`.
pub(crate) fn replacing(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let dropped = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key, Value::Null));
    let set = new.iter().map(|(key, v)| (key, replacing(old.get(key).unwrap_or(&Value::Null), v)));
    dropped.chain(set).collect()
}

/// Whether `live` already has everything in `desired`.
///
/// Go controllers drop empty values when they write an object back, so absent counts as empty.
pub(crate) fn satisfies(live: &Value, desired: &Value) -> bool {
    match desired {
        Value::Object(members) => {
            members.iter().all(|(key, v)| satisfies(live.get(key).unwrap_or(&Value::Null), v))
        }
        Value::Array(items) => {
            let present = live.as_array().map_or(&[][..], Vec::as_slice);
            present.len() == items.len() && present.iter().zip(items).all(|(a, b)| satisfies(a, b))
        }
        _ if live.is_null() => [json!(false), json!(0), json!(""), Value::Null].contains(desired),
        _ => live == desired,
    }
}
