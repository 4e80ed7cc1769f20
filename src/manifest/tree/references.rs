//! The objects that a node yields, and the names by which they refer to others.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::change::Reading;
use super::node::Node;
use super::pairs::Pair;
use super::reader::Reader;
use crate::engine;
use crate::engine::batch::in_namespace;
use crate::policy::Json;

/// An object, or what a reference says of one. The namespace is empty if it is not known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Name {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// The objects of a node that bear on machines.
pub(super) type Objects = HashMap<Name, Value>;

/// What both sides of a pair yield.
pub(super) struct Yields {
    pub old: Objects,
    pub new: Objects,
}

impl Yields {
    pub(super) fn of(reading: &Reading<'_>, pair: Pair<'_>) -> Self {
        Self { old: objects_of(&reading.old, pair.old), new: objects_of(&reading.new, pair.new) }
    }

    /// A Namespace or a CRD matters to other objects only by being deleted.
    pub(super) fn changed(&self) -> HashMap<&Name, &Value> {
        let Self { old, new } = self;
        let differs = |(name, _): &(&Name, &Value)| {
            let is_container = matches!(&*name.kind, "Namespace" | "CustomResourceDefinition");
            if is_container { !new.contains_key(name) } else { old.get(name) != new.get(name) }
        };
        old.iter().chain(new).filter(differs).collect()
    }
}

/// The classes among `objects` that have changed, or that refer to something which has.
pub(super) fn classes_reached<'a>(
    objects: impl Iterator<Item = (&'a Name, &'a Value)>,
    changed: &HashMap<&Name, &Value>,
) -> Vec<&'a Name> {
    let is_reached = |(class, object): &(&Name, &Value)| {
        let mut names = BTreeSet::from([(*class).clone()]);
        gather_references(object.at("spec"), class, &mut names);
        changed.keys().any(|it| names.iter().any(|to| (&to.kind, &to.name) == (&it.kind, &it.name)))
    };
    let classes = objects.filter(|(name, _)| name.kind == "ClusterClass");
    classes.filter(is_reached).map(|(class, _)| class).collect()
}

pub(super) fn objects_of(reader: &Reader<'_>, node: Option<&Node>) -> Objects {
    let Some((node, output)) = node.and_then(|it| Some((it, it.output.as_ref()?))) else {
        return Objects::new();
    };
    let manifests = output.manifests(&reader.loader.files).map(|(_, manifest)| manifest);
    let bearing = manifests.filter(|it| {
        engine::describes_machines(&it.group, &it.kind)
            || matches!(&*it.kind, "Namespace" | "CustomResourceDefinition" | "Secret")
    });
    let namespace = node.holder.namespace.as_deref().unwrap_or_default();
    let named = bearing.map(|manifest| {
        let object = in_namespace(manifest.object.unpack(), namespace);
        let [kind, namespace, name] =
            [&*manifest.kind, object.namespace(), object.name()].map(str::to_owned);
        (Name { kind, namespace, name }, object)
    });
    named.collect()
}

/// What the fields of `holder` refer to, in any of the ways that Cluster API has for it.
pub(super) fn gather_references(value: &Value, holder: &Name, found: &mut BTreeSet<Name>) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| gather_references(it, holder, found)),
        Value::Object(members) => {
            let own = Some(value.text("namespace")).filter(|namespace| !namespace.is_empty());
            let namespace = own.unwrap_or(&holder.namespace);
            let references = [
                [value.text("kind"), value.text("name")],
                ["Cluster", value.text("clusterName")],
                ["ClusterClass", value.text("topology.class")],
                ["ClusterClass", value.text("classRef.name")],
            ];
            let is_whole = |parts: &[&str; 2]| parts.iter().all(|part| !part.is_empty());
            found.extend(references.into_iter().filter(is_whole).map(|[kind, name]| Name {
                kind: kind.to_owned(),
                namespace: namespace.to_owned(),
                name: name.to_owned(),
            }));
            members.values().for_each(|member| gather_references(member, holder, found));
        }
        _ => {}
    }
}
