//! The model of `nodegate status`: every server, from whichever objects stand for it.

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
use crate::apis::server::ConsumerRef;
use crate::apis::tinkerbell::{HARDWARE, WORKFLOW};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Resource};

/// The resources whose objects each stand for a server.
pub(crate) const SERVERS: [Resource; 3] = [NODE_CONFIG, HOST, HARDWARE];
/// The resources that tell more about a Hardware's server.
pub(crate) const DETAILS: [Resource; 2] = [MACHINE, WORKFLOW];

/// The state of a server whose host or Hardware nodegate holds.
const HELD: &str = "held";

/// The worst comes first.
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
        let Id { namespace, name } = id(object);
        Self { kind: resource.kind, namespace, name, ..Self::default() }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Id {
    namespace: String,
    name: String,
}

impl Id {
    /// The object of this name in the same namespace.
    fn sibling(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.to_owned() }
    }
}

fn id(object: &Value) -> Id {
    Id { namespace: object.namespace().to_owned(), name: object.name().to_owned() }
}

/// `Kind/name`, or empty.
fn consumer_name(consumer: Option<ConsumerRef<'_>>) -> String {
    consumer.map(|consumer| format!("{}/{}", consumer.kind, consumer.name)).unwrap_or_default()
}

/// Only summaries are kept, never the objects.
#[derive(Default)]
pub(crate) struct Fleet {
    configs: BTreeMap<Id, Server>,
    hosts: BTreeMap<Id, Server>,
    hardware: BTreeMap<Id, tinkerbell::HardwareRow>,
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

    /// The servers in trouble come first. A NodeConfig and its host are one server.
    pub(crate) fn servers(&self) -> Vec<Server> {
        let configs = self
            .configs
            .iter()
            .map(|(id, config)| metal3::together(config, self.host_of_config(id)));
        let plain_hosts = self.hosts.iter().filter(|(id, _)| self.host_of_config(id).is_none());
        let plain_hosts = plain_hosts.map(|(_, host)| host.clone());
        let latest_runs = self.latest_runs();
        let hardware = self.hardware.iter().map(|(id, row)| {
            let bmc = self.machines.get(&id.sibling(&row.bmc));
            tinkerbell::together(row.server.clone(), bmc, latest_runs.get(id).copied())
        });
        let mut servers = Vec::from_iter(configs.chain(plain_hosts).chain(hardware));
        servers.sort_by(|a, b| {
            (a.health, &a.namespace, &a.name).cmp(&(b.health, &b.namespace, &b.name))
        });
        servers
    }

    /// The host with this id, if it belongs to a NodeConfig that is in the fleet.
    fn host_of_config(&self, id: &Id) -> Option<&Server> {
        let host = self.hosts.get(id).filter(|_| self.configs.contains_key(id))?;
        (host.consumer.strip_prefix("NodeConfig/") == Some(&id.name)).then_some(host)
    }

    /// The newest Workflow of each Hardware, by the Hardware's id.
    fn latest_runs(&self) -> BTreeMap<Id, &tinkerbell::Run> {
        let mut runs = Vec::from_iter(&self.workflows);
        runs.sort_by_key(|(_, run)| run.created);
        runs.into_iter().map(|(id, run)| (id.sibling(&run.hardware), run)).collect()
    }
}
