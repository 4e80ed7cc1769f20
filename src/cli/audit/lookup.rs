//! What an audit has listed of the cluster, as the rules ask for it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cluster::lookup::AtHand;
use crate::engine;
use crate::policy::{
    Answer, Erased, Freshness, Inventory, LookupBackend, Reading, Resource, ViewType,
};

/// The resources that can fill a view, the newer version first. Each has all of its objects.
pub(super) fn versions(source: &ViewType) -> impl Iterator<Item = Resource> + use<> {
    let older = source.older_version.map(|version| Resource { version, ..source.resource });
    [source.resource].into_iter().chain(older)
}

pub(super) struct AuditLookup {
    /// The only namespace that is read, if not all are.
    namespace: Option<String>,
    sources: Vec<ViewType>,
    /// The resources that the inventory holds whole.
    listed: BTreeSet<Resource>,
    /// The resources that the cluster does not serve, at least not in that version.
    unserved: BTreeSet<Resource>,
    inventory: Inventory,
}

impl AuditLookup {
    pub(super) fn new(namespace: Option<String>) -> Self {
        let mut inventory = Inventory::default();
        inventory.complete = true;
        Self {
            namespace,
            sources: engine::sources(|_| true),
            listed: BTreeSet::new(),
            unserved: BTreeSet::new(),
            inventory,
        }
    }

    /// Takes in every object that there is of a resource.
    pub(super) fn add_all(&mut self, resource: &Resource, objects: &[Value]) {
        objects.iter().for_each(|object| self.inventory.add(&self.sources, object));
        self.listed.insert(*resource);
    }

    pub(super) fn add_unserved(&mut self, resource: &Resource) {
        self.unserved.insert(*resource);
    }

    /// Whether the objects of `source` have been listed, in any version.
    pub(super) fn holds(&self, source: &ViewType) -> bool {
        versions(source).any(|resource| self.listed.contains(&resource))
    }

    /// Whether an object that the inventory lacks does not exist.
    fn knows_all(&self, source: &ViewType) -> bool {
        self.holds(source) || versions(source).all(|resource| self.unserved.contains(&resource))
    }
}

impl AtHand for AuditLookup {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Option<Answer<Erased>> {
        let is_elsewhere = self.namespace.as_ref().is_some_and(|audited| audited != namespace);
        if source.resource.namespaced && is_elsewhere {
            return Some(Answer::Unknown);
        }
        if self.knows_all(source) {
            return Some(self.inventory.named(source, namespace, name, freshness));
        }
        // What the webhook reads one at a time is read so here too, so that no Secret is listed.
        // Anything else should have been listed, and could not be.
        (source.reading == Reading::Cached).then_some(Answer::Unknown)
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.inventory.listed(source, key).filter(|_| self.knows_all(source))
    }
}
