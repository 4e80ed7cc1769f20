//! `spec.network`: the part of netplan's format that `network_data.json` can carry.

pub(super) mod addresses;
#[cfg(test)]
#[cfg(feature = "cloud-init-tests")]
mod cloud_init_tests;
pub(super) mod data;
pub(super) mod fleet;
mod graph;
pub(super) mod links;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::NodeConfigSpec;
use crate::policy::{Findings, Path, Request, SPEC};

const NETWORK: Path<'static> = SPEC.field("network");
const ETHERNETS: Path<'static> = NETWORK.field("ethernets");
const BONDS: Path<'static> = NETWORK.field("bonds");
const VLANS: Path<'static> = NETWORK.field("vlans");

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Network {
    /// Physical interfaces, by name.
    ethernets: BTreeMap<String, Ethernet>,
    /// Bonds, by name. On the server they are bond0, bond1 and so on.
    bonds: BTreeMap<String, Bond>,
    /// VLANs, by name. On the server each is LINK.ID.
    vlans: BTreeMap<String, Vlan>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Ethernet {
    /// Which interface gets this name. Without it, the interface must have the name already.
    r#match: Match,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Match {
    /// Its MAC address.
    macaddress: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Bond {
    /// The names of its members, among the ethernets. Required.
    interfaces: Vec<String>,
    /// How the members work together.
    parameters: BondParameters,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct BondParameters {
    /// 802.3ad, active-backup, balance-alb, balance-rr, balance-tlb, balance-xor or broadcast.
    mode: Option<String>,
    /// slow or fast.
    lacp_rate: Option<String>,
    /// layer2, layer2+3, layer3+4, encap2+3, encap3+4 or vlan+srcmac.
    transmit_hash_policy: Option<String>,
    /// The member that is preferred while it is up.
    primary: Option<String>,
    /// How often the members' links are checked, in milliseconds.
    mii_monitor_interval: Option<i32>,
    /// How many members must be up for the bond to be.
    min_links: Option<i32>,
    /// Milliseconds before a member that has come up is used.
    up_delay: Option<i32>,
    /// Milliseconds before a member that has gone down is given up.
    down_delay: Option<i32>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Vlan {
    /// The tag, from 1 to 4094. Required.
    id: Option<i32>,
    /// The ethernet or bond that carries it. Required.
    link: String,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Static addresses, each with its prefix length, such as 192.0.2.10/24.
    addresses: Vec<String>,
    /// Routes. Each needs a static address of its family on this interface.
    routes: Vec<Route>,
    /// DNS. It needs a static address on this interface.
    nameservers: Nameservers,
    /// Ask for an IPv4 address by DHCP.
    dhcp4: bool,
    /// Ask for an IPv6 address by DHCP.
    dhcp6: bool,
    /// The largest packet, in bytes.
    mtu: Option<i32>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Route {
    /// default, or a network such as 198.51.100.0/24. Required.
    to: String,
    /// The gateway. Required.
    via: String,
    /// Of two routes to one network, the lower wins.
    metric: Option<i32>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Nameservers {
    /// The servers' IP addresses.
    addresses: Vec<String>,
    /// Domains in which to look for short names.
    search: Vec<String>,
}

/// What ethernets, bonds and VLANs have in common.
#[derive(Clone, Copy)]
struct Interface<'a> {
    name: &'a str,
    path: Path<'a>,
    settings: &'a Settings,
}

impl<'a> Interface<'a> {
    fn new(section: &'a Path<'a>, name: &'a str, settings: &'a Settings) -> Self {
        Self { name, path: section.key(name), settings }
    }

    fn is_loopback(&self) -> bool {
        self.name == "lo"
    }
}

impl Network {
    pub(super) fn is_empty(&self) -> bool {
        self.interfaces().next().is_none()
    }

    fn interfaces(&self) -> impl Iterator<Item = Interface<'_>> {
        let ethernets =
            self.ethernets.iter().map(|(name, it)| Interface::new(&ETHERNETS, name, &it.settings));
        let bonds = self.bonds.iter().map(|(name, it)| Interface::new(&BONDS, name, &it.settings));
        let vlans = self.vlans.iter().map(|(name, it)| Interface::new(&VLANS, name, &it.settings));
        ethernets.chain(bonds).chain(vlans)
    }

    /// cloud-init numbers bonds as they come, so bond10 must follow bond9.
    fn bonds_in_order(&self) -> Vec<(&String, &Bond)> {
        let mut bonds = Vec::from_iter(&self.bonds);
        bonds.sort_by_key(|(name, _)| name.len());
        bonds
    }
}

impl Settings {
    fn subnets(&self) -> impl Iterator<Item = IpNet> {
        self.addresses.iter().filter_map(|address| address.parse().ok())
    }

    fn asks_for_address(&self) -> bool {
        self.dhcp4 || self.dhcp6 || !self.addresses.is_empty()
    }
}

pub(super) fn check(request: &Request<'_, NodeConfigSpec>, findings: &mut Findings) {
    let spec = &request.new.spec;
    if spec.network.is_empty() {
        return;
    }
    if spec.host.network_data.is_some() {
        // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` gives a host
        // only one `NetworkData`.
        let message = "may not be set together with spec.network";
        findings.forbidden(&links::NETWORK_DATA_TOO, SPEC.field("host.networkData"), message);
    }
    links::check(&spec.network, findings);
    addresses::check(&spec.network, findings);
    fleet::check(request, findings);
}
