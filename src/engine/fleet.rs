//! The state of every server, from whichever objects stand for it.

pub(crate) mod diagnosis;
mod metal3;
#[cfg(test)]
mod tests;
mod tinkerbell;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::apis::metal3::HOST;
use crate::apis::rufio::MACHINE;
use crate::apis::tinkerbell::{HARDWARE, WORKFLOW};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Resource};

/// Those that stand for a server.
pub(crate) const SERVERS: [Resource; 3] = [NODE_CONFIG, HOST, HARDWARE];
/// Those that tell more of a Hardware.
pub(crate) const DETAILS: [Resource; 2] = [MACHINE, WORKFLOW];

/// Worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Health {
    Failed,
    /// It waits for a person.
    Blocked,
    Busy,
    Queued,
    #[default]
    Fine,
}

/// One row of `nodegate status`, and its JSON. What is unknown is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Server {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    pub health: Health,
    pub state: String,
    pub since: Option<Timestamp>,
    pub image: String,
    pub power: &'static str,
    pub consumer: String,
    pub error: String,
    /// Why it is not as its spec says, as one word.
    pub reason: String,
    pub has_turn: bool,
}

impl Server {
    fn of(resource: Resource, object: &Value) -> Self {
        let (namespace, name) = id(object);
        Self { kind: resource.kind, namespace, name, ..Self::default() }
    }
}

type Id = (String, String);

fn id(object: &Value) -> Id {
    (object.namespace().to_owned(), object.name().to_owned())
}

/// Only summaries are kept, never the objects.
#[derive(Default)]
pub(crate) struct Fleet {
    configs: BTreeMap<Id, Server>,
    hosts: BTreeMap<Id, Server>,
    /// Each with the name of its Machine.
    hardware: BTreeMap<Id, (Server, String)>,
    machines: BTreeMap<Id, tinkerbell::Bmc>,
    workflows: BTreeMap<Id, tinkerbell::Run>,
}

impl Fleet {
    pub(crate) fn add(&mut self, resource: Resource, object: &Value) {
        let id = id(object);
        match resource {
            NODE_CONFIG => _ = self.configs.insert(id, metal3::config(object)),
            HOST => _ = self.hosts.insert(id, metal3::host(object)),
            HARDWARE => _ = self.hardware.insert(id, tinkerbell::hardware(object)),
            MACHINE => _ = self.machines.insert(id, tinkerbell::Bmc::of(object)),
            _ => _ = self.workflows.insert(id, tinkerbell::Run::of(object)),
        }
    }

    /// Drops one object, or all of the resource.
    pub(crate) fn remove(&mut self, resource: Resource, object: Option<&Value>) {
        fn drop_from<T>(map: &mut BTreeMap<Id, T>, object: Option<&Value>) {
            match object {
                Some(object) => _ = map.remove(&id(object)),
                None => map.clear(),
            }
        }
        match resource {
            NODE_CONFIG => drop_from(&mut self.configs, object),
            HOST => drop_from(&mut self.hosts, object),
            HARDWARE => drop_from(&mut self.hardware, object),
            MACHINE => drop_from(&mut self.machines, object),
            _ => drop_from(&mut self.workflows, object),
        }
    }

    /// Trouble first. A NodeConfig and its host are one server.
    pub(crate) fn servers(&self) -> Vec<Server> {
        let host_of = |id: &Id| {
            let is_own = |host: &&Server| host.consumer.strip_prefix("NodeConfig/") == Some(&id.1);
            self.hosts.get(id).filter(is_own).filter(|_| self.configs.contains_key(id))
        };
        let configs = self.configs.iter().map(|(id, config)| metal3::together(config, host_of(id)));
        let hosts =
            self.hosts.iter().filter(|(id, _)| host_of(id).is_none()).map(|(_, it)| it.clone());
        let mut runs = Vec::from_iter(&self.workflows);
        runs.sort_by_key(|(_, run)| run.created);
        let latest = BTreeMap::from_iter(
            runs.into_iter().map(|((namespace, _), run)| ((namespace, &run.hardware), run)),
        );
        let hardware = self.hardware.iter().map(|((namespace, name), (server, bmc))| {
            let bmc = self.machines.get(&(namespace.clone(), bmc.clone()));
            tinkerbell::together(server.clone(), bmc, latest.get(&(namespace, name)).copied())
        });
        let mut servers = Vec::from_iter(configs.chain(hosts).chain(hardware));
        servers.sort_by(|a, b| {
            (a.health, &a.namespace, &a.name).cmp(&(b.health, &b.namespace, &b.name))
        });
        servers
    }
}
