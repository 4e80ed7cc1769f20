//! Input objects in place of a cluster. Whatever is not among them is unknown.

use std::collections::HashSet;

use serde_json::Value;

use super::KINDS;
use crate::apis::metal3::HOST;
use crate::apis::stack;
use crate::policy::{Access, Answer, Erased, Freshness, Inventory, Json, LookupBackend, ViewType};

pub(super) struct FileLookup {
    sources: Vec<ViewType>,
    inventory: Inventory,
    /// A host's manifest claims its BMC, but says nothing of what the server is running. Taken at
    /// its word it would be blank, and a change that wipes it would pass.
    hosts_without_state: HashSet<(String, String)>,
}

impl FileLookup {
    pub(super) fn new() -> Self {
        let mut sources = super::sources(|_| true);
        sources.extend(KINDS.iter().flat_map(|validator| validator.profile.reads_offline));
        sources.sort_by_key(|source| source.id);
        sources.dedup_by_key(|source| source.id);
        Self { sources, inventory: Inventory::default(), hosts_without_state: HashSet::new() }
    }

    /// Replaces an earlier object of the same name.
    pub(super) fn add(&mut self, object: &Value) {
        self.inventory.add(&self.sources, object);
        if object.text("kind") == HOST.kind {
            let id = (object.namespace().to_owned(), object.name().to_owned());
            match object.text("status.provisioning.state") {
                "" => self.hosts_without_state.insert(id),
                _ => self.hosts_without_state.remove(&id),
            };
        }
    }

    /// For an object that the new set has dropped. A server stays, as the guards ask about it.
    pub(super) fn remove(&mut self, object: &Value) {
        self.inventory.remove(stack::VIEWS, object);
        self.inventory.remove(&[stack::IN_FILES], object);
    }
}

impl LookupBackend for FileLookup {
    fn named(
        &self,
        source: &ViewType,
        namespace: &str,
        name: &str,
        how: Freshness,
    ) -> Answer<Erased> {
        if source.resource == HOST
            && self.hosts_without_state.contains(&(namespace.into(), name.into()))
        {
            return Answer::Unknown;
        }
        self.inventory.named(source, namespace, name, how)
    }

    fn listed(&self, source: &ViewType, key: Option<&str>) -> Option<Vec<Erased>> {
        self.inventory.listed(source, key)
    }

    fn holders(&self, source: &ViewType, key: &str) -> Box<dyn Iterator<Item = Erased> + '_> {
        self.inventory.holders(source, key)
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        self.inventory.permits(access)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::apis::tinkerbell::Hardware;
    use crate::policy::Lookup;
    use crate::policy::selector::index;

    #[test]
    fn finding_the_first_holder_of_a_key_touches_no_other() {
        let mut cluster = FileLookup::new();
        for name in ["a", "b"] {
            let metadata = json!({"namespace": "lab", "name": name, "labels": {"rack": "1"}});
            let version = "tinkerbell.org/v1alpha1";
            cluster.add(&json!({"apiVersion": version, "kind": "Hardware", "metadata": metadata}));
        }
        let (lookup, key) = (Lookup(&cluster), index::key(None, "rack", "1"));
        let last = lookup.with_key::<Hardware>(&key).unwrap().pop().unwrap();
        let copies = Arc::strong_count(&last);
        let mut holders = lookup.confirmed_with_key::<Hardware>(&key, |_| true);
        assert_eq!(holders.next().unwrap().name, "a");
        assert_eq!(Arc::strong_count(&last), copies);
        assert_eq!(holders.next().unwrap().name, "b");
    }
}
