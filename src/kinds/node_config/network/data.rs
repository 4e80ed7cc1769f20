//! From `spec.network` to OpenStack's `network_data.json`, which Metal3 hands to cloud-init.

use std::collections::HashMap;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::addresses::subnet_for;
use super::{Bond, Ethernet, Interface, Network, Route, Settings, Vlan};
use crate::policy::without_nulls;

/// The key that Metal3 reads in the Secret.
pub(in crate::kinds::node_config) const KEY: &str = "networkData";

impl Network {
    /// The text of `network_data.json`, for a network that the rules have passed.
    pub(in crate::kinds::node_config) fn to_data(&self) -> String {
        let ethernets = self.ethernets.iter().map(|(name, it)| self.ethernet_link(name, it));
        let bonds = self.bonds_in_order().into_iter().map(|(name, it)| self.bond_link(name, it));
        let vlans = self.vlans.iter().map(|(name, it)| self.vlan_link(name, it));
        let links = Value::from_iter(ethernets.chain(bonds).chain(vlans));
        let networks = Value::from_iter(self.interfaces().flat_map(networks));
        format!("{:#}\n", json!({"links": links, "networks": networks, "services": []}))
    }

    fn ethernet_link(&self, name: &str, ethernet: &Ethernet) -> Value {
        without_nulls(&json!({
            "id": name,
            "name": name,
            "type": "phy",
            "ethernet_mac_address": self.mac_of(name),
            "mtu": ethernet.settings.mtu,
        }))
    }

    fn bond_link(&self, name: &str, bond: &Bond) -> Value {
        let given = &bond.parameters;
        without_nulls(&json!({
            "id": name,
            "type": "bond",
            "ethernet_mac_address": self.mac_of(name),
            "mtu": bond.settings.mtu,
            "bond_links": bond.interfaces,
            "bond_mode": given.mode,
            "bond_lacp_rate": given.lacp_rate,
            "bond_xmit_hash_policy": given.transmit_hash_policy,
            "bond_primary": given.primary,
            "bond_miimon": given.mii_monitor_interval,
            "bond_min_links": given.min_links,
            "bond_updelay": given.up_delay,
            "bond_downdelay": given.down_delay,
        }))
    }

    fn vlan_link(&self, name: &str, vlan: &Vlan) -> Value {
        let mut link = without_nulls(&json!({
            "id": name,
            "type": "vlan",
            "mtu": vlan.settings.mtu,
            "vlan_link": vlan.link,
            "vlan_id": vlan.id,
        }));
        // cloud-init fails without this key, but takes null.
        if let Some(link) = link.as_object_mut() {
            link.insert("vlan_mac_address".into(), json!(self.mac_of(&vlan.link)));
        }
        link
    }

    /// A bond has the MAC address of its first member. Left to systemd, it would get a new one at
    /// each installation.
    fn mac_of(&self, name: &str) -> Option<String> {
        let member = self.bonds.get(name).and_then(|bond| bond.interfaces.first());
        let ethernet = self.ethernets.get(member.map_or(name, String::as_str))?;
        ethernet.r#match.macaddress.as_deref().map(str::to_ascii_lowercase)
    }
}

/// One network for each kind of DHCP that the interface uses, and one for each of its addresses.
fn networks(interface: Interface<'_>) -> Vec<Value> {
    let Interface { name: link, settings, .. } = interface;
    let dhcp4 = settings.dhcp4.then(|| json!({"type": "ipv4_dhcp"}));
    let dhcp6 = settings.dhcp6.then(|| json!({"type": "ipv6_dhcp"}));
    let named = |(index, network): (usize, Value)| {
        let id = format!("{link}-{index}");
        let mut named = json!({"id": id, "network_id": id, "link": link});
        json_patch::merge(&mut named, &network);
        named
    };
    dhcp4.into_iter().chain(dhcp6).chain(static_networks(settings)).enumerate().map(named).collect()
}

fn static_networks(settings: &Settings) -> Vec<Value> {
    let subnets = Vec::from_iter(settings.subnets());
    let mut routes = routes_by_subnet(&settings.routes, &subnets);
    let network = |(index, subnet): (usize, &IpNet)| {
        let on_first_only = |list: &[String]| (index == 0 && !list.is_empty()).then(|| json!(list));
        json!({
            "type": if subnet.addr().is_ipv4() { "ipv4" } else { "ipv6" },
            "ip_address": subnet.addr(),
            "netmask": subnet.netmask(),
            "routes": routes.remove(subnet).unwrap_or_default(),
            "dns_nameservers": on_first_only(&settings.nameservers.addresses),
            "dns_search": on_first_only(&settings.nameservers.search),
        })
    };
    subnets.iter().enumerate().map(network).collect()
}

/// Each route goes with the address whose subnet reaches its gateway.
fn routes_by_subnet(routes: &[Route], subnets: &[IpNet]) -> HashMap<IpNet, Vec<Value>> {
    let mut by_subnet = HashMap::<_, Vec<_>>::new();
    for route in routes.iter().filter_map(Route::parsed) {
        let Some(subnet) = subnet_for(route.via, subnets) else { continue };
        by_subnet.entry(subnet).or_default().push(without_nulls(&json!({
            "network": route.to.addr(),
            "netmask": route.to.netmask(),
            "gateway": route.via,
            "metric": route.metric,
        })));
    }
    by_subnet
}
