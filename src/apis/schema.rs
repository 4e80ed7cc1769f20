//! The fields of other projects' kinds, as `scripts/distil-schemas` takes them from their CRDs.
//!
//! Each file of `schema/` is a JSON Schema whose `$defs` hold the spec of each kind, under the name
//! `KIND.VERSION.GROUP`, and the parts that several specs share. A spec is parsed when it is first
//! asked for.

mod index;

use std::collections::HashMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::policy::Shape;

/// The shape of this kind's `spec` in all supported releases that serve the version.
pub(crate) fn of_spec(group: &str, version: &str, kind: &str) -> Option<&'static Shape> {
    versions_of(group, kind).find(|entry| entry.version == version)?.shape()
}

/// The shapes of the kind's `spec` in each of its API versions but `version`.
pub(crate) fn of_other_versions(
    group: &str,
    version: &str,
    kind: &str,
) -> impl Iterator<Item = &'static Shape> {
    versions_of(group, kind).filter(move |entry| entry.version != version).filter_map(Entry::shape)
}

fn versions_of(group: &str, kind: &str) -> impl Iterator<Item = &'static Entry> {
    index::ENTRIES.iter().filter(move |entry| entry.group == group && entry.kind == kind)
}

/// One kind in one API version.
struct Entry {
    group: &'static str,
    version: &'static str,
    kind: &'static str,
    /// The text of its project's file.
    file: &'static str,
    shape: OnceLock<Option<Shape>>,
}

impl Entry {
    const fn new(
        group: &'static str,
        version: &'static str,
        kind: &'static str,
        file: &'static str,
    ) -> Self {
        Self { group, version, kind, file, shape: OnceLock::new() }
    }

    fn shape(&self) -> Option<&Shape> {
        let name = || format!("{}.{}.{}", self.kind, self.version, self.group);
        self.shape.get_or_init(|| definition(self.file, &name())).as_ref()
    }
}

/// The shape that `file` defines under `name`.
fn definition(file: &str, name: &str) -> Option<Shape> {
    let file: SchemaFile<'_> = serde_json::from_str(file).ok()?;
    Some(Shape::from_schema(&file.expanded(name)?))
}

#[derive(Deserialize)]
struct SchemaFile<'a> {
    #[serde(rename = "$defs", borrow)]
    definitions: HashMap<&'a str, &'a RawValue>,
}

impl SchemaFile<'_> {
    /// The definition of this name, with each reference replaced by what it refers to.
    fn expanded(&self, name: &str) -> Option<Value> {
        let mut schema = serde_json::from_str(self.definitions.get(name)?.get()).ok()?;
        self.expand(&mut schema)?;
        Some(schema)
    }

    fn expand(&self, schema: &mut Value) -> Option<()> {
        if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
            *schema = self.expanded(reference.strip_prefix("#/$defs/")?)?;
        } else if let Some(members) = schema.as_object_mut() {
            members.values_mut().try_for_each(|member| self.expand(member))?;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_schema_can_be_read() {
        for entry in &index::ENTRIES {
            let has_fields = entry.shape().is_some_and(|spec| spec.fields().next().is_some());
            assert!(has_fields, "{} {}", entry.kind, entry.version);
        }
    }

    #[test]
    fn a_field_has_the_type_of_its_version() {
        let steps = ["joinConfiguration", "nodeRegistration", "kubeletExtraArgs"];
        let type_in = |version| {
            of_spec("bootstrap.cluster.x-k8s.io", version, "KubeadmConfig")?.at(&steps)?.type_name()
        };
        assert_eq!(type_in("v1beta1"), Some("object"));
        assert_eq!(type_in("v1beta2"), Some("array"));
        assert_eq!(type_in("v1alpha4"), None);
    }
}
