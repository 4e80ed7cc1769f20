//! Which edits of an object may destroy machines, where nodegate cannot follow its controller.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::policy::{FieldPath, Json, Path, SPEC, differences};

/// Naming more fields would not help the reader.
pub(super) const MOST_CAUSES: usize = 5;

/// Fields that count machines. To raise one destroys nothing.
const COUNTS: &[&str] = &[
    "controlPlaneNumber",
    "desiredSize",
    "maxCount",
    "maxNodeCount",
    "maxReplicas",
    "maxSize",
    "minCount",
    "minNodeCount",
    "minReplicas",
    "minSize",
    "nodeCount",
    "replicas",
    "workersNumber",
];

/// These may also measure a part of each machine, such as its disk. To raise that replaces them all.
const AMOUNTS: &[&str] = &["count", "max", "maximum", "min", "minimum", "quantity", "size"];

/// The fields in which such an amount counts machines, as it does in an item of an open list.
const GROUPS: &[&str] = &[
    "autoScaling",
    "autoscaling",
    "controlPlaneConfiguration",
    "externalEtcdConfiguration",
    "spec",
];

/// Lists whose items stand each for itself, so that a further one destroys nothing.
const OPEN_LISTS: &[&str] = &[
    "clusters",
    "inputs",
    "machinePools",
    "machines",
    "nodes",
    "paths",
    "workerNodeGroupConfigurations",
    "workers",
];

/// The fields by which an item of such a list is known.
const ITEM_NAMES: &[&str] = &["name", "clusterName", "hostName"];

#[derive(Clone, Copy)]
pub(super) enum Edits {
    /// Only an edit in one of these fields of the spec.
    Only(&'static [&'static str]),
    /// Any edit of the spec, except in fields of these names, at whatever depth.
    AllBut(&'static [&'static str]),
}

impl Edits {
    pub(super) fn between(self, old: &Value, new: &Value) -> Vec<FieldPath> {
        let (old, new) = (old.at("spec"), new.at("spec"));
        let mut search = Search { harmless: &[], found: Vec::new() };
        match self {
            Self::Only(fields) => {
                for field in fields {
                    let name = Name { own: field, holder: "spec" };
                    search.member(name, old.at(field), new.at(field), SPEC.field(field));
                }
            }
            Self::AllBut(harmless) => {
                search.harmless = harmless;
                search.value("spec", old, new, SPEC);
            }
        }
        search.found.truncate(MOST_CAUSES);
        search.found
    }
}

/// The name of a field, and that of the field or the list which holds it.
#[derive(Clone, Copy)]
struct Name<'a> {
    own: &'a str,
    holder: &'a str,
}

impl Name<'_> {
    fn counts_machines(self) -> bool {
        let is_in_group = GROUPS.contains(&self.holder) || OPEN_LISTS.contains(&self.holder);
        COUNTS.contains(&self.own) || is_in_group && AMOUNTS.contains(&self.own)
    }
}

struct Search {
    harmless: &'static [&'static str],
    found: Vec<FieldPath>,
}

impl Search {
    fn value(&mut self, holder: &str, old: &Value, new: &Value, path: Path<'_>) {
        let is_map = |value: &Value| value.is_object() || value.is_null();
        match (old, new) {
            _ if old == new || self.found.len() >= MOST_CAUSES => {}
            _ if is_map(old) && is_map(new) => {
                let maps = [old, new].into_iter().filter_map(Value::as_object);
                for name in BTreeSet::from_iter(maps.flat_map(|members| members.keys())) {
                    let [old, new] = [old, new].map(|side| side.get(name).unwrap_or(&Value::Null));
                    self.member(Name { own: name, holder }, old, new, path.member(name));
                }
            }
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
                path.items(old)
                    .zip(new)
                    .for_each(|((path, old), new)| self.value(holder, old, new, path));
            }
            _ => self.found.extend(differences(old, new, path)),
        }
    }

    fn member(&mut self, name: Name<'_>, old: &Value, new: &Value, path: Path<'_>) {
        let is_raised = old.as_u64().zip(new.as_u64()).is_some_and(|(old, new)| old < new);
        match (old, new) {
            _ if self.harmless.contains(&name.own) || is_raised && name.counts_machines() => {}
            (Value::Array(old), Value::Array(new)) if OPEN_LISTS.contains(&name.own) => {
                self.items(name.own, old, new, path);
            }
            _ => self.value(name.own, old, new, path),
        }
    }

    /// Compares each old item with the new one of its name, wherever that stands.
    fn items(&mut self, list: &str, old: &[Value], new: &[Value], path: Path<'_>) {
        let key = |item: &Value| {
            ITEM_NAMES.iter().find_map(|name| item.get(name)).unwrap_or(item).to_string()
        };
        let by_key: HashMap<_, _> = path.items(new).map(|it| (key(it.1), it)).collect();
        let mut has_lost_one = false;
        for was in old.iter().filter(|_| old != new) {
            match by_key.get(&key(was)) {
                Some((path, is)) => self.value(list, was, is, *path),
                None => has_lost_one = true,
            }
        }
        self.found.extend(has_lost_one.then(|| path.into()));
    }
}
