//! CustomResourceDefinitions: ours in full, and stand-ins for upstream's.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::KINDS;
use crate::adapters::{self, Reader};
use crate::policy::{Column, Definition, FieldPath, Json, Path, Resource, Shape};

/// The definitions of the kinds that nodegate owns.
pub(crate) fn definitions() -> Vec<Value> {
    let ours =
        KINDS.iter().filter_map(|validator| Some((validator, validator.profile.definition?)));
    ours.map(|(validator, ours)| definition(&validator.profile.resource, &validator.shape, &ours))
        .collect()
}

/// Schemaless definitions of the upstream kinds that nodegate judges, reads or writes, for trying
/// it out where their operators are not installed.
pub(crate) fn stand_ins() -> Vec<Value> {
    let judged = KINDS.iter().map(|validator| validator.profile.resource);
    let read = super::sources(|_| true).into_iter().flat_map(|view| {
        let older = view.older_version.map(|version| Resource { version, ..view.resource });
        older.into_iter().chain([view.resource])
    });
    let operated = KINDS.iter().flat_map(|validator| validator.profile.operates).copied();
    let mut by_name = BTreeMap::<String, Vec<Resource>>::new();
    for resource in judged.chain(read).chain(operated).filter(|r| r.is_custom() && !is_ours(r)) {
        let versions = by_name.entry(resource.to_string()).or_default();
        if versions.iter().all(|known| known.version != resource.version) {
            versions.push(resource);
        }
    }
    by_name.values().filter_map(|versions| stand_in(versions)).collect()
}

pub(crate) fn is_ours(resource: &Resource) -> bool {
    KINDS.iter().any(|validator| {
        validator.profile.resource == *resource && validator.profile.definition.is_some()
    })
}

/// Why `installed`, a CRD or null, cannot store one of our kinds whole. The API server would drop
/// the fields that it lacks, such as the record that keeps a server from being reinstalled.
pub(crate) fn definition_fault(resource: &Resource, installed: &Value) -> Option<String> {
    if installed.is_null() {
        return Some("its CRD is not installed".to_owned());
    }
    let schema = |crd: &Value| {
        let version = crd.list("spec.versions").iter().find(|v| v.text("name") == resource.version);
        version.map_or(Value::Null, |version| version.at("schema.openAPIV3Schema").clone())
    };
    let ours = schema(&definitions().into_iter().find(|crd| crd.name() == installed.name())?);
    let theirs = schema(installed);
    let lacking = ["spec", "status"].into_iter().find_map(|part| {
        first_lacking(
            ours.at("properties").at(part),
            theirs.at("properties").at(part),
            Path::root(part),
        )
    });
    lacking.map(|field| format!("the installed CRD lacks {field}"))
}

/// The first field that the schema `ours` has and `theirs` does not.
fn first_lacking(ours: &Value, theirs: &Value, path: Path<'_>) -> Option<FieldPath> {
    if theirs.is_null() {
        return Some(path.into());
    }
    if let Some(item) = ours.get("items") {
        return first_lacking(item, theirs.at("items"), path.index(0));
    }
    let mut fields = ours.at("properties").as_object()?.iter();
    fields.find_map(|(name, ours)| {
        first_lacking(ours, theirs.at("properties").at(name), path.field(name))
    })
}

fn definition(resource: &Resource, spec: &Shape, ours: &Definition) -> Value {
    let age = Column { name: "Age", data_type: "date", json_path: ".metadata.creationTimestamp" };
    let columns: Vec<Value> = (ours.columns.iter().chain([&age]))
        .map(|it| json!({"name": it.name, "type": it.data_type, "jsonPath": it.json_path}))
        .collect();
    let version = json!({
        "name": resource.version,
        "served": true,
        "storage": true,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": {
            "type": "object",
            "description": ours.description,
            "properties": {
                "apiVersion": {"type": "string"},
                "kind": {"type": "string"},
                "metadata": {"type": "object"},
                "spec": spec.to_openapi(),
                "status": (ours.status)().to_openapi(),
            },
        }},
    });
    document(resource, ours.short_names, vec![version])
}

fn stand_in(versions: &[Resource]) -> Option<Value> {
    let stored = versions.last()?;
    let version = |resource: &Resource| {
        json!({
            "name": resource.version,
            "served": true,
            "storage": resource == stored,
            "subresources": subresources(resource),
            "schema": {"openAPIV3Schema": {
                "type": "object",
                "description": "A stand-in for the real definition. It accepts any field.",
                "x-kubernetes-preserve-unknown-fields": true,
            }},
        })
    };
    let mut crd = document(stored, &[], versions.iter().map(version).collect());
    // The API server refuses a CRD in one of Kubernetes' own groups without this.
    if stored.group.ends_with(".k8s.io") {
        let annotations = json!({"api-approved.kubernetes.io": "unapproved, a stand-in"});
        crd.get_mut("metadata")?.as_object_mut()?.insert("annotations".to_owned(), annotations);
    }
    Some(crd)
}

fn subresources(resource: &Resource) -> Value {
    let mut subresources = Map::new();
    if resource.has_status {
        subresources.insert("status".to_owned(), json!({}));
    }
    let reader = adapters::adapter_for(resource.group, resource.kind).map(|adapter| adapter.read);
    if matches!(reader, Some(Reader::ControlPlane(_) | Reader::Workers(_))) {
        let paths =
            json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
        subresources.insert("scale".to_owned(), paths);
    }
    subresources.into()
}

fn document(resource: &Resource, short_names: &[&str], versions: Vec<Value>) -> Value {
    let mut names = BTreeMap::from([
        ("kind", json!(resource.kind)),
        ("listKind", json!(format!("{}List", resource.kind))),
        ("plural", json!(resource.plural)),
        ("singular", json!(resource.kind.to_lowercase())),
    ]);
    if !short_names.is_empty() {
        names.insert("shortNames", json!(short_names));
    }
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": resource.to_string()},
        "spec": {
            "group": resource.group,
            "names": names,
            "scope": if resource.namespaced { "Namespaced" } else { "Cluster" },
            "versions": versions,
        },
    })
}
