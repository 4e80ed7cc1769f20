//! `spec.network` as a link graph.

use std::sync::Arc;

use super::{Bond, Network, Settings};
use crate::model::links::{Consumer, Link, LinkGraph, LinkSort};
use crate::model::{At, Location, Text, Written};

/// The format is nodegate's own, and follows netplan's, which refuses links that contradict each
/// other in `src/parse.c`. What nodegate makes of it is meant for cloud-init alone. The names and
/// the MAC addresses that it gives to bonds and VLANs assume the usual stacking.
static NODE_CONFIG: Consumer = Consumer {
    fails_on_broken_link: true,
    forbids_conflicts: true,
    stacks_freely: false,
    default_mtu: None,
    highest_accepted_tag: None,
};

/// Where one interface is written.
struct Place(Arc<Location>);

impl Place {
    fn new(section: &'static str, name: &str) -> Self {
        let section = Location::field(Arc::default(), section);
        Self(Arc::new(Location::key(Arc::new(section), name)))
    }

    fn field<T>(&self, field: &'static str, value: Option<T>) -> At<T> {
        let written = value.map_or(Written::Absent, Written::Known);
        At { written, location: Location::field(self.0.clone(), field) }
    }
}

fn text(value: &str, location: Location) -> Text {
    At { written: Written::Known(value.to_owned()), location }
}

pub(super) fn of(network: &Network) -> LinkGraph {
    let mut graph = LinkGraph { links: Vec::new(), addressed: Vec::new(), consumer: &NODE_CONFIG };
    let mut add = |name: &str, place: &Place, settings: &Settings, sort, mac| {
        let name = text(name, Location::clone(&place.0));
        if settings.asks_for_address() {
            graph.addressed.push(name.clone());
        }
        let mtu = place.field("mtu", settings.mtu.map(i64::from));
        graph.links.push(Link { name, sort, mtu, mac });
    };
    for (name, ethernet) in &network.ethernets {
        let place = Place::new("spec.network.ethernets", name);
        let mac = place.field("match.macaddress", ethernet.r#match.macaddress.clone());
        add(name, &place, &ethernet.settings, LinkSort::Ethernet, mac);
    }
    for (name, bond) in network.bonds_in_order() {
        let place = Place::new("spec.network.bonds", name);
        add(name, &place, &bond.settings, sort_of_bond(bond, &place), Text::default());
    }
    for (name, vlan) in &network.vlans {
        let place = Place::new("spec.network.vlans", name);
        let sort = LinkSort::Vlan {
            parent: place.field("link", Some(vlan.link.clone())),
            tag: place.field("id", vlan.id.map(i64::from)),
        };
        add(name, &place, &vlan.settings, sort, Text::default());
    }
    graph
}

fn sort_of_bond(bond: &Bond, place: &Place) -> LinkSort {
    let list = Arc::new(Location::field(place.0.clone(), "interfaces"));
    let member = |(index, name): (usize, &String)| text(name, Location::index(list.clone(), index));
    let members = bond.interfaces.iter().enumerate().map(member).collect();
    LinkSort::Bond { members: place.field("interfaces", Some(members)) }
}
