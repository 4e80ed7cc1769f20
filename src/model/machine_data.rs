//! The metadata and the network that each machine of a template is given.

use serde_json::Value;

use super::address_pool::Setting;
use super::links::LinkGraph;
use super::{At, Block, Location, Reference, Text};

pub(crate) struct MachineData {
    pub cluster: Reference,
    /// The keys that it adds to cloud-init's `ds.meta_data`.
    pub metadata_keys: Vec<String>,
    /// Every pool that it names. Each machine claims one address from each of them.
    pub address_pools: Vec<Reference>,
    pub metadata: Vec<Block<MetadataEntry>>,
    pub links: LinkGraph,
    /// For each link of the graph, how it is matched to an interface of the machine.
    pub link_matches: Vec<LinkMatch>,
    /// One list for each combination of an IP family and a way to get the address.
    pub networks: Vec<NetworkList>,
    /// The gateways and name servers that its network takes from pools.
    pub pool_settings: Vec<PoolSetting>,
    /// The parts that the provider lets nobody edit, as they are written.
    pub immutable_parts: Vec<At<Value>>,
}

pub(crate) struct MetadataEntry {
    pub key: Text,
    pub source: MetadataSource,
}

/// Where the value of a key of the metadata comes from.
pub(crate) enum MetadataSource {
    /// The address that the machine gets from a pool.
    Address(Reference),
    Pool(PoolSetting),
    /// The MAC address of the interface with this name, or of the one that the host boots from.
    Interface {
        name: Text,
        is_boot_interface: bool,
    },
    /// A text, a label or something else that no rule looks at.
    Other,
}

pub(crate) struct PoolSetting {
    pub pool: Reference,
    pub setting: Setting,
}

pub(crate) struct LinkMatch {
    /// Whether the link is given a MAC address in any way.
    pub has_mac: bool,
    /// Where that is written, or would be.
    pub mac_location: Location,
    /// The name of the host's interface whose MAC address the link takes.
    pub host_interface: Text,
    /// The name that the link is to have on the machine.
    pub name_on_machine: Text,
}

pub(crate) struct NetworkList {
    pub is_ipv4: bool,
    pub networks: Vec<Network>,
}

pub(crate) struct Network {
    /// The pool of a static network. It is `None` if the machine asks the network for its address,
    /// or if each machine names its own pool.
    pub pool: Option<Reference>,
    pub routes: Vec<Block<Route>>,
}

pub(crate) struct Route {
    /// The address of the network that it leads to.
    pub destination: Text,
    pub prefix: At<i64>,
}

impl MetadataEntry {
    pub(crate) fn pool(&self) -> Option<&Reference> {
        match &self.source {
            MetadataSource::Address(pool) | MetadataSource::Pool(PoolSetting { pool, .. }) => {
                Some(pool)
            }
            MetadataSource::Interface { .. } | MetadataSource::Other => None,
        }
    }

    /// The field that names an interface of the host, if the entry has one.
    pub(crate) fn host_interface(&self) -> Option<&Text> {
        if let MetadataSource::Interface { name, .. } = &self.source { Some(name) } else { None }
    }
}

impl Route {
    pub(crate) fn is_default(&self) -> bool {
        matches!(self.destination.as_str(), "0.0.0.0" | "::" | "::0")
    }
}

impl MachineData {
    pub(super) fn references(&self) -> Vec<&Reference> {
        self.address_pools.iter().chain([&self.cluster]).collect()
    }
}
