//! Kinds that users define with Crossplane or kro. Their groups are the users' own.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::embedded;
use crate::policy::{Entry, Json, Lookup, Reading, Resource, ViewId, ViewType};

const CROSSPLANE: &str = "apiextensions.crossplane.io";
const KRO: &str = "kro.run";

/// Fields of the spec that only Crossplane's claims and composite resources have.
const OWN_FIELDS: &[&str] = &[
    "compositeDeletePolicy",
    "compositionRef",
    "compositionRevisionRef",
    "compositionRevisionSelector",
    "compositionSelector",
    "compositionUpdatePolicy",
    "crossplane",
];

/// The objects in files that define such kinds, filed under `GROUP/KIND`.
pub(in crate::engine) const DEFINITIONS: ViewType = ViewType {
    id: ViewId::Model("Composition"),
    resource: Resource::new("", "", "", ""),
    older_version: None,
    takes_only_if: Some(|object| Definition::read(object).is_some()),
    reading: Reading::InFiles,
    read: |object| {
        let definition = Definition::read(object).unwrap_or_default();
        let id = (object.text("kind").to_owned(), object.name().to_owned());
        Entry { id, keys: definition.defines.clone(), seen: Arc::new(definition) }
    },
};

/// A CompositeResourceDefinition, a Composition or a ResourceGraphDefinition.
#[derive(Default)]
struct Definition {
    /// The types that it is about, each as `GROUP/KIND`.
    defines: Vec<String>,
    /// The other types that an object of those leads to.
    leads_to: Vec<String>,
    /// Whether it makes machines itself. It is `None` if it does not show what is made.
    makes_machines: Option<bool>,
}

fn type_of(object: &Value) -> String {
    format!("{}/{}", object.group(), object.text("kind"))
}

impl Definition {
    fn read(object: &Value) -> Option<Self> {
        let spec = object.at("spec");
        let defined = match (object.group(), object.text("kind")) {
            (CROSSPLANE, "CompositeResourceDefinition") => {
                let named = |field| format!("{}/{}", spec.text("group"), spec.text(field));
                let defines = vec![named("names.kind"), named("claimNames.kind")];
                let leads_to = vec![named("names.kind")];
                return Some(Self { defines, leads_to, makes_machines: None });
            }
            (CROSSPLANE, "Composition") => type_of(spec.at("compositeTypeRef")),
            (KRO, "ResourceGraphDefinition") => {
                let group = spec.at("schema.group").as_str().unwrap_or(KRO);
                format!("{group}/{}", spec.text("schema.kind"))
            }
            _ => return None,
        };
        let mut leads_to = Vec::new();
        gather_types(spec, &mut leads_to);
        let makes_machines = Some(embedded::has_any(object));
        Some(Self { defines: vec![defined], leads_to, makes_machines })
    }
}

fn gather_types(value: &Value, found: &mut Vec<String>) {
    if value.get("apiVersion").is_some() {
        found.push(type_of(value));
    }
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    members.chain(value.as_array().into_iter().flatten()).for_each(|it| gather_types(it, found));
}

pub(super) fn has_own_fields(object: &Value) -> bool {
    OWN_FIELDS.iter().any(|field| !object.at("spec").at(field).is_null())
}

/// Whether the object is of such a kind or defines one, and nothing shows that it makes no machines.
pub(super) fn may_make_machines(object: &Value, lookup: Lookup<'_>) -> bool {
    let own = Definition::read(object);
    let is_instance = own.is_none();
    let mut waiting = own.map_or_else(|| vec![type_of(object)], |it| it.defines);
    let mut is_composite = is_instance && (has_own_fields(object) || object.group() == KRO);
    let (mut visited, mut is_shown) = (HashSet::new(), false);
    while let Some(name) = waiting.pop() {
        let listed = lookup.0.listed(&DEFINITIONS, Some(&name)).unwrap_or_default();
        for definition in listed.iter().filter_map(|it| it.downcast_ref::<Definition>()) {
            if definition.makes_machines == Some(true) {
                return true;
            }
            is_composite = true;
            is_shown |= definition.makes_machines.is_some();
            let further = definition.leads_to.iter().filter(|it| visited.insert(String::clone(it)));
            waiting.extend(further.cloned());
        }
    }
    is_composite && !is_shown
}
