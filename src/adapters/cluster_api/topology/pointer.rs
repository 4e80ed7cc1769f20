//! Edits of a document at the steps of a JSON pointer.
//!
//! The `json-patch` crate does not say at which index it has added an item, nor which part of a
//! path is missing. The first traces a value to its patch, and the second tells how sure a fault is.

use serde_json::{Value, json};

use crate::policy::{FieldPath, Segment};

pub(super) fn steps(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

pub(super) fn steps_of_field(field: &FieldPath) -> Vec<String> {
    let step = |segment: &Segment| match segment {
        Segment::Index(index) => index.to_string(),
        named => named.name().unwrap_or_default().to_owned(),
    };
    field.segments().iter().map(step).collect()
}

/// The object or the list at `steps`.
pub(super) fn container<'v>(document: &'v mut Value, steps: &[String]) -> Option<&'v mut Value> {
    let found = steps.iter().try_fold(document, |value, step| match value {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    });
    found.filter(|value| value.is_object() || value.is_array())
}

/// Writes `value`, and makes an object of everything on the way that is none.
pub(super) fn set(document: &mut Value, names: &[impl AsRef<str>], value: Value) {
    let Some((first, rest)) = names.split_first() else { return *document = value };
    if !document.is_object() {
        *document = json!({});
    }
    if let Some(members) = document.as_object_mut() {
        set(members.entry(first.as_ref()).or_insert(Value::Null), rest, value);
    }
}

/// Like [`set`], with the names joined by dots. Null removes the member.
pub(super) fn put(document: &mut Value, fields: &str, value: Value) {
    let names = Vec::from_iter(fields.split('.').map(str::to_owned));
    if !value.is_null() {
        set(document, &names, value);
    } else if let Some((last, above)) = names.split_last() {
        container(document, above).and_then(Value::as_object_mut).map(|it| it.remove(last));
    }
}
