//! From `spec.network` to OpenStack's `network_data.json`, which Metal3 hands to cloud-init.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::addresses::subnet_for;
use super::{Network, Route, Settings};
use crate::policy::without_nulls;

/// The key that Metal3 reads in the Secret.
pub(in crate::kinds::node_config) const KEY: &str = "networkData";

impl Network {
    /// For a network that the rules have passed.
    pub(in crate::kinds::node_config) fn to_data(&self) -> String {
        let ethernets = self.ethernets.iter().map(|(name, ethernet)| {
            without_nulls(&json!({
                "id": name,
                "name": name,
                "type": "phy",
                "ethernet_mac_address": self.mac_of(name),
                "mtu": ethernet.settings.mtu,
            }))
        });
        let bonds = self.bonds_in_order().into_iter().map(|(name, bond)| {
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
        });
        let vlans = self.vlans.iter().map(|(name, vlan)| {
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
        });
        let networks = self.interfaces().flat_map(|(_, name, settings)| networks(name, settings));
        let links = Value::from_iter(ethernets.chain(bonds).chain(vlans));
        format!(
            "{:#}\n",
            json!({"links": links, "networks": Value::from_iter(networks), "services": []})
        )
    }

    /// A bond has its first member's. Left to systemd, it would get a new one at each installation.
    fn mac_of(&self, name: &str) -> Option<String> {
        let member = self.bonds.get(name).and_then(|bond| bond.interfaces.first());
        let ethernet = self.ethernets.get(member.map_or(name, String::as_str))?;
        ethernet.r#match.macaddress.as_deref().map(str::to_ascii_lowercase)
    }
}

fn networks(link: &str, settings: &Settings) -> Vec<Value> {
    let subnets = Vec::from_iter(settings.subnets());
    let mut routes = Vec::from_iter(settings.routes.iter().filter_map(|route: &Route| {
        let (to, via) = route.parsed()?;
        Some((subnet_for(via, &subnets)?, to, via, route.metric))
    }));
    let dhcp = [(settings.dhcp4, "ipv4_dhcp"), (settings.dhcp6, "ipv6_dhcp")];
    let dhcp = dhcp.into_iter().filter(|(is_on, _)| *is_on).map(|(_, kind)| json!({"type": kind}));
    let fixed = subnets.iter().enumerate().map(|(index, subnet)| {
        let route = |(_, to, via, metric): (_, IpNet, IpAddr, _)| {
            without_nulls(&json!({"network": to.addr(), "netmask": to.netmask(), "gateway": via, "metric": metric}))
        };
        let once = |list: &[String]| (index == 0 && !list.is_empty()).then(|| json!(list));
        json!({
            "type": if subnet.addr().is_ipv4() { "ipv4" } else { "ipv6" },
            "ip_address": subnet.addr(),
            "netmask": subnet.netmask(),
            "routes": Value::from_iter(routes.extract_if(.., |(own, ..)| own == subnet).map(route)),
            "dns_nameservers": once(&settings.nameservers.addresses),
            "dns_search": once(&settings.nameservers.search),
        })
    });
    let named = |(index, network): (usize, Value)| {
        let id = format!("{link}-{index}");
        let mut named = json!({"id": id, "network_id": id, "link": link});
        json_patch::merge(&mut named, &network);
        named
    };
    dhcp.chain(fixed).enumerate().map(named).collect()
}
