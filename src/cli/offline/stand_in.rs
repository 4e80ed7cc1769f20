//! Input objects in place of a cluster. Whatever is not among them is unknown.

use std::collections::HashSet;

use serde_json::Value;

use crate::engine::{self, KINDS};
use crate::kinds::node_config::HOST;
use crate::policy::{Access, Answer, Erased, Facts, Freshness, Inventory, Json, Source};

pub(super) struct StandIn {
    sources: Vec<Source>,
    inventory: Inventory,
    /// A host's manifest claims its BMC, but says nothing of what the server is running. Taken at
    /// its word it would be blank, and a change that wipes it would pass.
    hosts_without_state: HashSet<(String, String)>,
}

impl StandIn {
    pub(super) fn new() -> Self {
        let mut sources = engine::sources(|_| true);
        sources.extend(KINDS.iter().flat_map(|gate| gate.profile.renders_from));
        Self { sources, inventory: Inventory::default(), hosts_without_state: HashSet::new() }
    }

    /// Replaces an earlier object of the same name.
    pub(super) fn add(&mut self, object: &Value) {
        self.inventory.add(&self.sources, object);
        if object.text("kind") == HOST.kind && object.text("status.provisioning.state").is_empty() {
            self.hosts_without_state.insert((object.namespace().into(), object.name().into()));
        }
    }
}

impl Facts for StandIn {
    fn named(
        &self,
        source: &Source,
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

    fn listed(&self, source: &Source, key: Option<&str>) -> Option<Vec<Erased>> {
        self.inventory.listed(source, key)
    }

    fn permits(&self, access: &Access) -> Option<bool> {
        self.inventory.permits(access)
    }
}
