//! Reading Kubernetes objects from raw JSON.

use serde_json::Value;

/// An object under review: its spec as a type, everything else as it arrived.
#[derive(Debug)]
pub(crate) struct Object<'a, Spec> {
    pub spec: Spec,
    pub raw: &'a Value,
}

/// Forgiving accessors: whatever is absent or of another type reads as empty.
pub(crate) trait Json {
    /// The value under `fields`, names joined by dots; null if there is none.
    fn at(&self, fields: &str) -> &Value;

    fn text(&self, fields: &str) -> &str {
        self.at(fields).as_str().unwrap_or_default()
    }

    fn flag(&self, fields: &str) -> bool {
        self.at(fields).as_bool().unwrap_or_default()
    }

    fn list(&self, fields: &str) -> &[Value] {
        self.at(fields).as_array().map_or(&[], Vec::as_slice)
    }

    /// Empty for the core group.
    fn group(&self) -> &str {
        self.text("apiVersion").split_once('/').map_or("", |(group, _)| group)
    }

    fn name(&self) -> &str {
        self.text("metadata.name")
    }

    fn namespace(&self) -> &str {
        self.text("metadata.namespace")
    }

    fn uid(&self) -> &str {
        self.text("metadata.uid")
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.at("metadata.labels").get(key)?.as_str()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.at("metadata.annotations").get(key)?.as_str()
    }

    fn owners(&self) -> &[Value] {
        self.list("metadata.ownerReferences")
    }

    fn is_being_deleted(&self) -> bool {
        !self.at("metadata.deletionTimestamp").is_null()
    }
}

impl Json for Value {
    fn at(&self, fields: &str) -> &Value {
        // For names this short, a list of separators is faster than the search for one.
        fields.split(['.']).try_fold(self, |value, name| value.get(name)).unwrap_or(&Value::Null)
    }
}

impl<Spec> Json for Object<'_, Spec> {
    fn at(&self, fields: &str) -> &Value {
        self.raw.at(fields)
    }
}

/// `value` without the members that are null, at any depth outside lists.
pub(crate) fn without_nulls(value: &Value) -> Value {
    let mut kept = Value::Null;
    json_patch::merge(&mut kept, value);
    kept
}
