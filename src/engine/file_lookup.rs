//! Input objects in place of a cluster. Whatever is not among them is unknown.

use std::collections::HashSet;
use std::sync::OnceLock;

use serde_json::Value;

use super::{Identity, KINDS};
use crate::apis::metal3::{HOST, Host};
use crate::kinds::node_config::NODE_CONFIG;
use crate::neighbours::views;
use crate::policy::{
    Access, Answer, Erased, Freshness, InView, Inventory, Json, Lookup, LookupBackend, Packed,
    Query, ViewType,
};

pub(super) struct FileLookup {
    sources: Vec<ViewType>,
    inventory: Inventory,
    /// A host's manifest claims its BMC, but says nothing of what the server is running. Taken at
    /// its word it would be blank, and a change that wipes it would pass.
    hosts_without_state: HashSet<(String, String)>,
    /// What the new set has dropped.
    deleted: HashSet<Identity>,
    /// The objects of the older set. Most runs never look them up.
    stored: Vec<Packed>,
    older: OnceLock<Box<Self>>,
}

impl FileLookup {
    pub(super) fn new() -> Self {
        let mut sources = super::sources(|_| true);
        // Files have one view of the whole model, in place of those of its kinds.
        sources.retain(|source| views::WATCHED.iter().all(|watched| watched.id != source.id));
        sources.extend(KINDS.iter().flat_map(|validator| validator.profile.reads_offline));
        sources.push(super::machine_kinds::composite::DEFINITIONS);
        sources.sort_by_key(|source| source.id);
        sources.dedup_by_key(|source| source.id);
        Self {
            sources,
            inventory: Inventory::default(),
            hosts_without_state: HashSet::new(),
            deleted: HashSet::new(),
            stored: Vec::new(),
            older: OnceLock::new(),
        }
    }

    /// Takes these objects for what is stored before the change.
    pub(super) fn set_older(&mut self, stored: Vec<Packed>) {
        self.stored = stored;
    }

    /// The same look-ups, before the change.
    pub(super) fn older(&self) -> &Self {
        self.older.get_or_init(|| {
            let mut older = Self::new();
            self.stored.iter().for_each(|object| older.add(&object.unpack()));
            Box::new(older)
        })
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

    /// Notes that the new set has dropped an object. A dropped server can still be read, because
    /// the guards ask about it, but no other object counts as its duplicate.
    pub(super) fn remove(&mut self, object: &Value) {
        self.inventory.remove(&[views::FILES], object);
        if object.text("kind") == "Namespace" {
            // Only a Namespace that is being deleted passes its consent on to its servers.
            let mut going = object.clone();
            let mark =
                serde_json::json!({"metadata": {"deletionTimestamp": "1970-01-01T00:00:00Z"}});
            json_patch::merge(&mut going, &mark);
            self.add(&going);
        } else if !self.leaves_unseen_host(object) {
            self.deleted.insert(Identity::of(object));
        }
    }

    /// Whether this is a NodeConfig whose host outlives it and is not among the input. That host
    /// goes on claiming the server, so the NodeConfig has to stand in for it.
    fn leaves_unseen_host(&self, object: &Value) -> bool {
        let host = || Lookup(&self.inventory).get::<Host>(object.namespace(), object.name());
        (object.group(), object.text("kind")) == (NODE_CONFIG.group, NODE_CONFIG.kind)
            && object.text("spec.deletionPolicy") != "Delete"
            && host().found().is_none()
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

    fn is_dropped(&self, [group, kind, namespace, name]: [&str; 4]) -> bool {
        self.deleted.contains(&Identity::new(group, kind, namespace, name))
    }

    fn queried(&self, source: &ViewType, query: &Query, key: Option<&str>) -> InView {
        self.older().inventory.queried(source, query, key)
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
    use crate::config::Config;
    use crate::engine::examples;
    use crate::engine::testing::merged;
    use crate::engine::{Change, Member, ObjectSet};
    use crate::kinds::node_config::tests::config;
    use crate::policy::selector::index;

    fn renamed(object: &Value) -> Value {
        merged(object.clone(), json!({"metadata": {"name": "renamed"}}))
    }

    /// Whether any object of `new` is reported as a duplicate.
    fn has_duplicate(old: &[Value], new: &[Value], prunes: bool) -> bool {
        let members = |set: &[Value]| set.iter().map(|object| Member::new("", object)).collect();
        let (config, now) = (Config::default(), "2027-01-01T12:00:00Z".parse().unwrap());
        let set = ObjectSet::new(members(new), members(old), prunes, &config, now);
        set.members.iter().any(|member| {
            let verdict = set.judge(member, Change { new: &member.object.unpack(), old: None });
            verdict.unwrap().findings.iter().any(|found| found.rule.name.contains("duplicate"))
        })
    }

    #[test]
    fn a_renamed_object_is_no_duplicate_of_its_deleted_self() {
        for name in [
            "NodeConfig",
            "BareMetalHost",
            "HibernationRequest",
            "Hardware",
            "Machine.bmc.tinkerbell.org",
            "Workflow.tinkerbell.org",
        ] {
            let validator = KINDS.iter().find(|validator| validator.name == name).unwrap();
            let mut object = examples::of(validator).ok().unwrap().base;
            if name == "NodeConfig" {
                object["spec"]["deletionPolicy"] = json!("Delete");
            }
            let (old, new) = ([object.clone()], [renamed(&object)]);
            assert!(!has_duplicate(&old, &new, true), "{name} is renamed");
            assert!(has_duplicate(&old, &new, false), "{name} is not pruned");
            assert!(has_duplicate(&old, &[renamed(&object), object], true), "{name} is copied");
        }
    }

    #[test]
    fn the_host_of_a_renamed_node_config_claims_the_server_until_it_is_deleted_too() {
        let config = config(json!({}));
        let host = json!({
            "apiVersion": "metal3.io/v1alpha1",
            "kind": "BareMetalHost",
            "metadata": config["metadata"],
            "spec": {"bmc": {"address": config["spec"]["bmc"]["address"]}},
        });
        let new = [renamed(&config)];
        assert!(has_duplicate(std::slice::from_ref(&config), &new, true));
        assert!(!has_duplicate(&[config, host], &new, true));
    }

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
