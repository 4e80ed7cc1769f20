//! The parts of `network_data.json` that are checked, as types.

use std::collections::HashSet;

use serde_json::Value;

use crate::adapters::Cursor;
use crate::model::links::{Consumer, Link, LinkGraph, LinkSort};
use crate::model::{At, List, Location, Text, Written};

/// cloud-init `cloudinit/sources/helpers/openstack.py` looks up each name in `convert_net_json`, and
/// fails on one that it lacks. It neither compares the links nor minds how they are stacked.
static CLOUD_INIT: Consumer = Consumer {
    fails_on_broken_link: true,
    forbids_conflicts: false,
    stacks_freely: true,
    default_mtu: None,
    highest_accepted_tag: None,
};

/// The keys with which a document in one of cloud-init's own formats starts.
const FOREIGN_KEYS: [&str; 4] = ["ethernets", "network", "config", "bonds"];

pub(super) enum Document {
    /// It has neither links nor networks. If it is in one of cloud-init's own formats, this has the
    /// key that shows it.
    Foreign(Option<Location>),
    /// The links or the networks are not a list of mappings.
    Misshapen {
        list: Location,
        /// Whether cloud-init gets as far as an item of that list.
        is_read: bool,
    },
    Readable(Contents),
}

pub(super) struct Contents {
    pub graph: LinkGraph,
    /// The keys that a link lacks, although cloud-init reads them.
    pub missing_keys: Vec<Location>,
    /// For each link of the graph, whether it says what it is called on the server.
    pub has_name: Vec<bool>,
    /// The `link` of each network that does not name one.
    pub unlinked: Vec<Unlinked>,
    /// The networks that name one of the links. cloud-init drops the others.
    pub networks: Vec<Network>,
}

pub(super) struct Unlinked {
    pub field: Location,
    /// cloud-init takes a null, but fails if the key is not there at all.
    pub lacks_key: bool,
}

pub(super) struct Network {
    pub sort: Text,
    pub lacks_sort: bool,
    pub address: Text,
    /// A netmask, or a prefix length.
    pub netmask: Text,
    pub gateway: Text,
    pub routes: List<Route>,
}

pub(super) struct Route {
    pub destination: Text,
    pub gateway: Text,
}

impl Document {
    pub(super) fn read(document: &Value) -> Self {
        let root = Cursor::new(document);
        let lists = Vec::from_iter(["links", "networks"].into_iter().filter(|it| has(&root, it)));
        if lists.is_empty() {
            let foreign = root.first_written(FOREIGN_KEYS);
            return Self::Foreign(foreign.text().is_set().then(|| foreign.location()));
        }
        let misshapen = lists.into_iter().map(|name| root.at(name)).find(|list| {
            let items = list.read(Value::as_array).get();
            !items.is_some_and(|items| items.iter().all(Value::is_object))
        });
        let Some(list) = misshapen else { return Self::Readable(contents(&root)) };
        let links = root.at("links").read(Value::as_array).get();
        let has_links = has(&root, "links") && !links.is_some_and(Vec::is_empty);
        let is_empty_mapping = list.read(Value::as_object).get().is_some_and(|it| it.is_empty());
        Self::Misshapen { list: list.location(), is_read: has_links && !is_empty_mapping }
    }
}

/// Whether `mapping` has this key, if only with a null.
fn has(mapping: &Cursor<'_>, key: &str) -> bool {
    mapping.read(Value::as_object).get().is_some_and(|members| members.contains_key(key))
}

/// An id may be of any type, and a number differs from its text. So ids are kept as JSON.
fn id(field: &Cursor<'_>) -> Text {
    field.read(|value| (value != "").then(|| value.to_string()))
}

fn contents(root: &Cursor<'_>) -> Contents {
    let written = Vec::from_iter(root.at("links").items());
    let mut contents = Contents {
        graph: LinkGraph {
            links: written.iter().map(link).collect(),
            addressed: Vec::new(),
            consumer: &CLOUD_INIT,
        },
        missing_keys: written.iter().flat_map(missing_keys).collect(),
        has_name: written.iter().map(|link| link.at("name").text().is_set()).collect(),
        unlinked: Vec::new(),
        networks: Vec::new(),
    };
    let ids = contents.graph.links.iter().filter_map(|link| link.name.known());
    let ids = HashSet::<_>::from_iter(ids);
    for written in root.at("networks").items() {
        let link = id(&written.at("link"));
        let Some(name) = link.known() else {
            let lacks_key = !has(&written, "link");
            contents.unlinked.push(Unlinked { field: link.location, lacks_key });
            continue;
        };
        let network = network(&written);
        let is_used = ids.contains(name);
        // A manual network only brings its link up.
        if !is_used || network.sort.as_str() != "manual" {
            contents.graph.addressed.push(link);
        }
        if is_used {
            contents.networks.push(network);
        }
    }
    contents
}

fn link(link: &Cursor<'_>) -> Link {
    let sort = match link.at("type").text().as_str() {
        "bond" => LinkSort::Bond { members: members(&link.at("bond_links")) },
        "vlan" => {
            LinkSort::Vlan { parent: id(&link.at("vlan_link")), tag: link.at("vlan_id").integer() }
        }
        _ => LinkSort::Ethernet,
    };
    Link {
        name: id(&link.at("id")),
        sort,
        mtu: link.at("mtu").integer(),
        mac: link.at("ethernet_mac_address").text(),
    }
}

/// A missing list is reported as a missing key, so the graph need not call the bond empty too.
fn members(list: &Cursor<'_>) -> List<Text> {
    if list.is_written() {
        list.list(id)
    } else {
        At { written: Written::Unknown(Box::default()), location: list.location() }
    }
}

fn missing_keys(link: &Cursor<'_>) -> Vec<Location> {
    let of_sort: &[&str] = match link.at("type").text().as_str() {
        "bond" => &["bond_links"],
        "vlan" => &["vlan_link", "vlan_id", "vlan_mac_address"],
        _ => &[],
    };
    let needed = ["id", "type"].iter().chain(of_sort);
    needed.filter(|key| !has(link, key)).map(|key| link.at(key).location()).collect()
}

fn network(network: &Cursor<'_>) -> Network {
    let text_or_number = |value: &Value| {
        value.as_str().map(str::to_owned).or(value.as_i64().map(|length| length.to_string()))
    };
    Network {
        sort: network.at("type").text(),
        lacks_sort: !has(network, "type"),
        address: network.at("ip_address").text(),
        netmask: network.at("netmask").read(text_or_number),
        gateway: network.at("gateway").text(),
        routes: network.at("routes").list(|route| Route {
            destination: route.first_written(["network", "destination"]).text(),
            gateway: route.at("gateway").text(),
        }),
    }
}
