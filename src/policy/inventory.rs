//! Indexed collections of views, behind both the server's caches and offline runs.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::{
    Access, Answer, Entry, Erased, Freshness, InView, LookupBackend, Query, ViewId, ViewType,
};

/// Namespace and name, as in [`Entry::id`].
type Id = (String, String);
type IndexKey = Arc<str>;

/// The views of one source, by name and by key.
#[derive(Default)]
pub(crate) struct Table {
    objects: BTreeMap<Arc<Id>, Filed>,
    /// Each list is sorted by id. Most keys have one object, and a tree would take room for eleven.
    index: HashMap<IndexKey, Vec<IndexEntry>>,
}

/// A view, and the keys under which the index has it.
struct Filed {
    keys: Box<[IndexKey]>,
    seen: Erased,
}

struct IndexEntry {
    id: Arc<Id>,
    seen: Erased,
}

impl Table {
    pub(crate) fn insert(&mut self, Entry { id, keys, seen }: Entry) {
        self.remove(&id);
        let id = Arc::new(id);
        let add_to_index = |key: String| {
            let entry = self.index.entry(key.into());
            let shared_key = entry.key().clone();
            let holders = entry.or_insert_with(|| Vec::with_capacity(1));
            if let Err(place) = holders.binary_search_by(|holder| holder.id.cmp(&id)) {
                holders.insert(place, IndexEntry { id: id.clone(), seen: seen.clone() });
            }
            shared_key
        };
        let keys = keys.into_iter().map(add_to_index).collect();
        self.objects.insert(id, Filed { keys, seen });
    }

    pub(crate) fn remove(&mut self, id: &Id) {
        for key in self.objects.remove(id).into_iter().flat_map(|filed| filed.keys) {
            let Some(holders) = self.index.get_mut(&key) else { continue };
            if let Ok(place) = holders.binary_search_by(|holder| holder.id.as_ref().cmp(id)) {
                holders.remove(place);
            }
            if holders.is_empty() {
                self.index.remove(&key);
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub(crate) fn get(&self, namespace: &str, name: &str) -> Option<Erased> {
        self.objects.get(&(namespace.to_owned(), name.to_owned())).map(|filed| filed.seen.clone())
    }

    pub(crate) fn count(&self, key: &str) -> usize {
        self.index.get(key).map_or(0, Vec::len)
    }

    /// The views with `key`, or all of them, ordered by namespace and name.
    pub(crate) fn list(&self, key: Option<&str>) -> Vec<Erased> {
        match key {
            None => self.objects.values().map(|filed| filed.seen.clone()).collect(),
            Some(key) => {
                let holders = self.index.get(key).map_or(&[][..], Vec::as_slice);
                holders.iter().map(|holder| holder.seen.clone()).collect()
            }
        }
    }
}

/// A fixed set of objects standing in for a cluster. It has no caller, so it permits everything.
#[derive(Default)]
pub(crate) struct Inventory {
    tables: HashMap<ViewId, Table>,
    /// Whether an object that is not here is absent, rather than unknown.
    pub complete: bool,
}

impl Inventory {
    /// Files `object` under each of `sources` that is a view of its kind.
    pub(crate) fn add(&mut self, sources: &[ViewType], object: &Value) {
        for source in sources.iter().filter(|source| source.takes(object)) {
            let mut entry = (source.read)(object);
            // The API server ignores the namespace of an object that cannot have one.
            if !source.resource.namespaced {
                entry.id.0.clear();
            }
            self.tables.entry(source.id).or_default().insert(entry);
        }
    }

    pub(crate) fn remove(&mut self, sources: &[ViewType], object: &Value) {
        for source in sources.iter().filter(|source| source.takes(object)) {
            self.tables.entry(source.id).or_default().remove(&(source.read)(object).id);
        }
    }
}

impl LookupBackend for Inventory {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        _: Freshness,
    ) -> Answer<Erased> {
        match self.tables.get(&source.id).and_then(|table| table.get(namespace, name)) {
            Some(seen) => Answer::Found(seen),
            None if self.complete => Answer::Absent,
            None => Answer::Unknown,
        }
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        let listed = self.tables.get(&source.id).map(|table| table.list(key));
        listed.or_else(|| self.complete.then(Vec::new))
    }

    /// Copies no list, or checking many objects that share a key would take quadratic time.
    fn holders(&self, source: &ViewType, key: &str) -> Box<dyn Iterator<Item = Erased> + '_> {
        let holders = self.tables.get(&source.id).and_then(|table| table.index.get(key));
        Box::new(holders.into_iter().flatten().map(|holder| holder.seen.clone()))
    }

    fn queried(&self, source: &ViewType, _: &Query, key: Option<&str>) -> InView {
        InView { found: self.listed(source, key).unwrap_or_default(), is_complete: self.complete }
    }

    fn permits(&self, _: &Access) -> Option<bool> {
        Some(true)
    }
}
