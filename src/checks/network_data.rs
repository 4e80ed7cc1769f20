//! `network_data.json`, as cloud-init reads it. An exception there loses the whole configuration.

mod document;
#[cfg(test)]
mod tests;

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use self::document::{Contents, Document, Network};
use super::links::{self, LinkRules};
use crate::model::Text;
use crate::model::links::Link;
use crate::policy::{Confidence, FieldPath, Findings, rules};
use crate::syntax::ip;
use crate::syntax::mac::Mac;

rules! {
    /// cloud-init cannot use this network_data.json, so the server boots without its addresses.
    /// What it would only drop or misread is a warning, and so is every fault unless the host's
    /// user data shows that it runs cloud-init. Only `check` sees this, where the Secrets are among
    /// its files.
    NETWORK_DATA = deny "network-data";
}

static LINK_RULES: LinkRules = LinkRules {
    repeated_name: &NETWORK_DATA,
    reference: &NETWORK_DATA,
    bond_member: &NETWORK_DATA,
    mtu: &NETWORK_DATA,
    vlan_tag: &NETWORK_DATA,
    repeated_mac: &NETWORK_DATA,
};

const NETWORK_TYPES: &[&str] = &[
    "dhcp",
    "dhcp4",
    "dhcp6",
    "ipv4",
    "ipv4_dhcp",
    "ipv6",
    "ipv6_dhcp",
    "ipv6_dhcpv6-stateful",
    "ipv6_dhcpv6-stateless",
    "ipv6_slaac",
    "manual",
    "static",
    "static6",
];

const STATIC_TYPES: &[&str] = &["ipv4", "ipv6", "static", "static6"];

/// It names places in the document, and never quotes it.
pub(crate) struct Problem {
    pub message: String,
    /// Whether cloud-init is sure to fail.
    pub is_certain: bool,
}

impl Problem {
    fn certain_if(&mut self, is_certain: bool) {
        self.is_certain = is_certain;
    }
}

#[derive(Default)]
struct Problems(Vec<Problem>);

impl Problems {
    /// Adds a problem on which cloud-init fails.
    fn fails(&mut self, field: impl Into<FieldPath>, message: &str) -> &mut Problem {
        let message = format!("{} {message}", field.into());
        self.0.push_mut(Problem { message, is_certain: true })
    }

    /// Adds something that cloud-init would only drop or misread.
    fn doubts(&mut self, field: impl Into<FieldPath>, message: &str) {
        self.fails(field, message).is_certain = false;
    }
}

/// `nics` are the server's interfaces, if they are known.
pub(crate) fn check(document: &Value, nics: &[Mac]) -> Vec<Problem> {
    let mut problems = Problems::default();
    match Document::read(document) {
        Document::Foreign(None) => {}
        Document::Foreign(Some(key)) => {
            let message =
                "is cloud-init's own format, which is ignored here; write links and networks";
            problems.doubts(&key, message);
        }
        Document::Misshapen { list, is_read } => {
            // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` reads each link, and for
            // it each network, as a mapping in `convert_net_json`.
            problems.fails(&list, "must be a list of mappings").certain_if(is_read);
        }
        Document::Readable(contents) => {
            check_links(&contents, nics, &mut problems);
            check_networks(&contents, &mut problems);
        }
    }
    problems.0
}

fn check_links(contents: &Contents, nics: &[Mac], problems: &mut Problems) {
    // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` fails in `convert_net_json` on a
    // missing key, a MAC address that is no text, and a link that it cannot name.
    for key in &contents.missing_keys {
        problems.fails(key, "must be set");
    }
    for (link, has_name) in contents.graph.links.iter().zip(&contents.has_name) {
        if link.mac.is_set() {
            check_mac(link, nics, problems);
        } else if link.is_ethernet() && !has_name {
            problems.fails(&link.mac, "must be set, unless the link has a name");
        }
    }
    let mut findings = Findings::default();
    links::check(&contents.graph, &LINK_RULES, &mut findings);
    for finding in findings.into_vec() {
        let is_certain = finding.confidence == Confidence::Certain;
        problems.fails(finding.field, &finding.message).certain_if(is_certain);
    }
}

fn check_mac(link: &Link, nics: &[Mac], problems: &mut Problems) {
    let Some(mac) = Mac::parse(link.mac.as_str()) else {
        let message = "must be six octets separated by colons, in quotes";
        return problems.fails(&link.mac, message).certain_if(link.mac.is_unknown());
    };
    if link.is_ethernet() && !nics.is_empty() && !nics.contains(&mac) {
        problems.doubts(&link.mac, "is on none of the server's interfaces");
    }
}

fn check_networks(contents: &Contents, problems: &mut Problems) {
    // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` reads each network's `link`, and
    // the `type` of those that it uses, in `convert_net_json`.
    let has_links = contents.graph.links.iter().any(|link| link.name.known().is_some());
    for link in &contents.unlinked {
        problems
            .fails(&link.field, "must name one of the links, or the network is dropped")
            .certain_if(link.lacks_key && has_links);
    }
    for network in &contents.networks {
        if network.lacks_sort {
            problems.fails(&network.sort, "must be set");
        } else if STATIC_TYPES.contains(&network.sort.as_str()) {
            check_static_network(network, problems);
        } else if network.sort.is_set() && !NETWORK_TYPES.contains(&network.sort.as_str()) {
            problems.doubts(&network.sort, "is no type that cloud-init knows");
        }
    }
}

// Certain: cloud-init `cloudinit/net/network_state.py` fails on a malformed address, netmask or
// route in `_normalize_net_keys`.
fn check_static_network(network: &Network, problems: &mut Problems) {
    let subnet = check_address(network, problems);
    for route in &network.routes {
        let destination = route.destination.as_str();
        let (address, mask) = destination.split_once('/').unwrap_or((destination, "0"));
        if destination != "default" && ip::with_subnet(address, mask).is_none() {
            problems.fails(&route.destination, "must be a network's address, in quotes");
        }
        check_gateway(&route.gateway, subnet, problems);
    }
    check_gateway(&network.gateway, subnet, problems);
}

/// Returns the address with its subnet, if both can be read.
fn check_address(network: &Network, problems: &mut Problems) -> Option<IpNet> {
    let Network { address, netmask, .. } = network;
    let written = address.as_str();
    let (host, mask) = written.split_once('/').unwrap_or((written, netmask.as_str()));
    let subnet = ip::with_subnet(host, mask);
    match subnet {
        Some(subnet) if ip::is_network_or_broadcast(subnet) => {
            problems.doubts(address, "is its subnet's network or broadcast address");
        }
        Some(_) => {}
        // Python also reads an inverted netmask, such as 0.0.0.255.
        None if mask.starts_with("0.") && host.parse::<IpAddr>().is_ok() => {}
        None if written.parse::<IpAddr>().is_err() => {
            problems.fails(address, "must be an IP address");
        }
        None => problems
            .fails(netmask, "must be a netmask, unless ip_address has a prefix length")
            .certain_if(netmask.is_set()),
    }
    subnet
}

fn check_gateway(gateway: &Text, subnet: Option<IpNet>, problems: &mut Problems) {
    match (gateway.as_str().parse(), subnet) {
        (Err(_), _) if gateway.is_set() => problems.doubts(gateway, "must be an IP address"),
        (Ok(address), Some(subnet)) if ip::is_off_link(address, subnet) => {
            problems.doubts(gateway, "is outside the network's subnet");
        }
        _ => {}
    }
}
