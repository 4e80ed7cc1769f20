//! The interfaces of `spec.network`, and how they are stacked.

use std::collections::{HashMap, HashSet};

use super::{BONDS, Bond, BondParameters, ETHERNETS, Ethernet, Interface, Network, VLANS, graph};
use crate::checks::links::{self, LinkRules, VLAN_TAGS};
use crate::policy::{Findings, Path, rules};
use crate::syntax::mac::Mac;

rules! {
    /// Linux takes an interface name of up to 15 characters, and each name only once.
    INTERFACE = deny "interface";
    /// `spec.network` and `spec.host.networkData` are two ways to say the same, and the host takes
    /// only one.
    NETWORK_DATA_TOO = deny "interface-network-data" in "interface";
    /// cloud-init numbers bonds from bond0 and names a VLAN `LINK.ID`, whatever they are called
    /// here. A command or file that uses the other name finds no such interface.
    INTERFACE_RENAMED = warn "interface-renamed";
    /// cloud-init gives up on the whole network if no interface has the MAC address. It only warns
    /// of one that inspection has not found, since a card may have been changed since.
    INTERFACE_MAC = deny "interface-mac";
    /// A bond's members and a VLAN's link must be interfaces of this NodeConfig.
    INTERFACE_LINK = deny "interface-link";
    /// A member belongs to one bond, which takes all its traffic, so it can have no address of its
    /// own. A VLAN on a member is a warning.
    BOND_MEMBER = deny "interface-bond-member" in "interface-link";
    /// A VLAN's packets must fit into its link, and a bond gives its MTU to its members. Linux
    /// switches IPv6 off below 1280.
    INTERFACE_MTU = deny "interface-mtu";
    /// Linux must know each parameter's value. It only warns of a bond without a mode, which sends
    /// packets round robin as few switches expect, and of one that never notices a dead member.
    BOND_PARAMETERS = deny "bond-parameters";
    /// A tag is from 1 to 4094, and is used once on a link.
    VLAN_ID = deny "vlan-id";
}

/// In the order of the kernel's numbers for them.
pub(in crate::kinds::node_config) const BOND_MODES: [&str; 7] = [
    "balance-rr",
    "active-backup",
    "balance-xor",
    "broadcast",
    "802.3ad",
    "balance-tlb",
    "balance-alb",
];
const HASH_POLICIES: [&str; 6] =
    ["layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4", "vlan+srcmac"];
const LONGEST_NAME: usize = 15;

static LINK_RULES: LinkRules = LinkRules {
    repeated_name: &INTERFACE,
    reference: &INTERFACE_LINK,
    bond_member: &BOND_MEMBER,
    mtu: &INTERFACE_MTU,
    vlan_tag: &VLAN_ID,
    repeated_mac: &INTERFACE_MAC,
};

pub(super) fn check(network: &Network, findings: &mut Findings) {
    links::check(&graph::of(network), &LINK_RULES, findings);
    for interface in network.interfaces() {
        check_mtu_range(&interface, findings);
    }
    for (name, ethernet) in &network.ethernets {
        check_ethernet_name(name, ethernet, findings);
        check_mac(name, ethernet, findings);
    }
    for (name, bond) in &network.bonds {
        let path = BONDS.key(name);
        check_parameter_values(&bond.parameters, path.field("parameters"), findings);
        check_failover(bond, path.field("parameters"), findings);
    }
    for (name, _) in network.vlans.iter().filter(|(_, vlan)| vlan.id.is_none()) {
        // Certain: netplan `src/validation.c` requires a tag.
        findings.required(&VLAN_ID, VLANS.key(name).field("id"), "must be set");
    }
    check_names_on_server(network, findings);
}

fn check_ethernet_name(name: &str, ethernet: &Ethernet, findings: &mut Findings) {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed) {
        return;
    }
    // Linux gives no interface such a name. But without a MAC address nothing is renamed, and the
    // name may be an alias or an alternative name that the interface has.
    let cannot_be_given = name.len() > LONGEST_NAME || name.contains(['/', ':']);
    let is_renamed = ethernet.r#match.macaddress.is_some();
    let cannot_exist = name.is_empty() || name.contains(char::is_whitespace);
    let message = "must be named with up to 15 letters, digits, `_`, `-` and `.`";
    findings
        .invalid(&INTERFACE, ETHERNETS.key(name), message)
        .certain_if(cannot_exist || cannot_be_given && is_renamed);
}

fn check_mac(name: &str, ethernet: &Ethernet, findings: &mut Findings) {
    let Some(given) = &ethernet.r#match.macaddress else { return };
    // Certain: cloud-init `cloudinit/distros/networking.py` gives up in `wait_for_physdevs` unless
    // an interface has the address.
    if !Mac::parse(given).is_some_and(Mac::is_assignable) {
        let message =
            "must be an interface's six octets, separated by colons, such as 00:00:5e:00:53:01";
        findings
            .invalid(&INTERFACE_MAC, ETHERNETS.key(name).field("match.macaddress"), message)
            .showing(given);
    }
}

/// Compares the names of bonds and VLANs with those that cloud-init gives them.
fn check_names_on_server(network: &Network, findings: &mut Findings) {
    let mut on_server: HashMap<&String, String> =
        network.ethernets.keys().map(|name| (name, name.clone())).collect();
    for (number, (name, _)) in network.bonds_in_order().into_iter().enumerate() {
        let given = format!("bond{number}");
        check_renaming(name, &given, BONDS.key(name), findings);
        on_server.insert(name, given);
    }
    // A VLAN with an unknown link, or with a wrong or repeated tag, has been reported for that.
    let mut seen = HashSet::new();
    for (name, vlan) in &network.vlans {
        let Some(tag) = vlan.id.filter(|tag| VLAN_TAGS.contains(&i64::from(*tag))) else {
            continue;
        };
        let Some(link) = on_server.get(&vlan.link) else { continue };
        let given = format!("{link}.{tag}");
        if seen.insert(given.clone()) {
            check_renaming(name, &given, VLANS.key(name), findings);
        }
    }
}

fn check_renaming(name: &str, on_server: &str, path: Path<'_>, findings: &mut Findings) {
    // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` names a VLAN `LINK.ID` in
    // `convert_net_json`, and Linux takes no longer name.
    if on_server.len() > LONGEST_NAME {
        let message = "would be named LINK.ID on the server, which is over 15 characters";
        findings
            .too_long(&INTERFACE, path, message)
            .hint("give the link a shorter name, with match.macaddress");
    } else if name != on_server {
        let message = format!("will be named {on_server} on the server");
        findings.invalid(&INTERFACE_RENAMED, path, message).hint("use that name here");
    }
}

fn check_mtu_range(interface: &Interface<'_>, findings: &mut Findings) {
    let settings = interface.settings;
    let has_ipv6 = settings.dhcp6 || settings.subnets().any(|subnet| subnet.addr().is_ipv6());
    let least = if has_ipv6 { 1280 } else { 68 };
    if let Some(mtu) = settings.mtu.filter(|mtu| !(least..=65535).contains(mtu)) {
        // Linux has these limits except for the loopback interface, and 0 leaves the MTU as it is.
        let message = format!("must be from {least} to 65535");
        findings
            .invalid(&INTERFACE_MTU, interface.path.field("mtu"), message)
            .certain_if(mtu != 0 && !interface.is_loopback());
    }
}

fn check_parameter_values(given: &BondParameters, path: Path<'_>, findings: &mut Findings) {
    // Certain: netplan `src/parse.c` refuses an unknown mode or rate and a negative number. Linux
    // knows no other hash policy.
    if let Some(mode) = &given.mode {
        findings.one_of(&BOND_PARAMETERS, path.field("mode"), mode, &BOND_MODES);
    }
    if let Some(rate) = &given.lacp_rate {
        findings.one_of(&BOND_PARAMETERS, path.field("lacp-rate"), rate, &["slow", "fast"]);
    }
    if let Some(policy) = &given.transmit_hash_policy {
        let field = path.field("transmit-hash-policy");
        findings.one_of(&BOND_PARAMETERS, field, policy, &HASH_POLICIES);
    }
    for (name, value) in [
        ("mii-monitor-interval", given.mii_monitor_interval),
        ("min-links", given.min_links),
        ("up-delay", given.up_delay),
        ("down-delay", given.down_delay),
    ] {
        if value.is_some_and(i32::is_negative) {
            findings.invalid(&BOND_PARAMETERS, path.field(name), "must not be negative");
        }
    }
}

/// Warns of parameters that Linux takes, but with which the bond does not work as people expect.
fn check_failover(bond: &Bond, path: Path<'_>, findings: &mut Findings) {
    let given = &bond.parameters;
    if let Some(primary) = given.primary.as_ref().filter(|it| !bond.interfaces.contains(it)) {
        findings
            .not_found(&BOND_PARAMETERS, path.field("primary"), "must name a member of the bond")
            .showing(primary)
            .doubtful();
    }
    if given.mode.is_none() {
        findings
            .required(&BOND_PARAMETERS, path.field("mode"), "is not set, so Linux takes balance-rr")
            .hint("give 802.3ad if the switch speaks LACP, else active-backup")
            .doubtful();
    }
    let is_monitored = given.mii_monitor_interval.is_some_and(|interval| interval != 0);
    if given.mode.as_deref() == Some("active-backup") && !is_monitored {
        let message = "is not set, so the bond never fails over";
        findings
            .required(&BOND_PARAMETERS, path.field("mii-monitor-interval"), message)
            .hint("100 is usual")
            .doubtful();
    }
}
