//! What an audit has seen of the cluster, as the rules ask for it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::cluster::objects::Objects;
use crate::engine;
use crate::policy::{
    Access, Answer, Erased, Freshness, Inventory, LookupBackend, Reading, Resource, ViewId,
    ViewType,
};

type Question = (ViewId, String, String);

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
    /// Objects that the webhook reads one at a time are read so here, and no Secret is listed.
    fetched: HashMap<Question, Answer<Erased>>,
    wanted: RefCell<HashMap<Question, ViewType>>,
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
            fetched: HashMap::new(),
            wanted: RefCell::default(),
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

    /// Reads what the rules have asked for in vain, and returns whether there was any.
    pub(super) async fn fetch_wanted(&mut self, objects: &Objects) -> bool {
        let wanted = self.wanted.take();
        for (question @ (_, namespace, name), source) in &wanted {
            let answer = objects.get_view(source, namespace, name).await.unwrap_or(Answer::Unknown);
            self.fetched.insert(question.clone(), answer);
        }
        !wanted.is_empty()
    }
}

impl LookupBackend for AuditLookup {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        how: Freshness,
    ) -> Answer<Erased> {
        if source.resource.namespaced && self.namespace.as_ref().is_some_and(|n| n != namespace) {
            return Answer::Unknown;
        }
        if self.knows_all(source) {
            return self.inventory.named(source, namespace, name, how);
        }
        let question = (source.id, namespace.to_owned(), name.to_owned());
        let answer = self.fetched.get(&question).cloned();
        if answer.is_none() && source.reading != Reading::Cached {
            self.wanted.borrow_mut().insert(question, *source);
        }
        answer.unwrap_or(Answer::Unknown)
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.inventory.listed(source, key).filter(|_| self.knows_all(source))
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        self.inventory.permits(access)
    }
}
