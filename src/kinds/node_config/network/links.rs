//! The interfaces of `spec.network`, and how they are stacked.

use std::collections::{HashMap, HashSet};

use super::{BONDS, Bond, ETHERNETS, Network, Settings, VLANS, Vlan};
use crate::policy::{Findings, Path, rules};
use crate::syntax::mac::Mac;

rules! {
    /// Linux takes an interface name of up to 15 characters, once. `spec.network` and
    /// `spec.host.networkData` are two ways to say the same, and the host takes only one.
    INTERFACE = deny "interface";
    /// cloud-init numbers bonds from bond0 and names a VLAN `LINK.ID`, whatever they are called
    /// here. A command or file that uses the other name finds no such interface.
    INTERFACE_RENAMED = warn "interface-renamed";
    /// cloud-init gives up on the whole network if no interface has the MAC address. It only warns
    /// of one that inspection has not found, since a card may have been changed since.
    INTERFACE_MAC = deny "interface-mac";
    /// A bond's members and a VLAN's link must be interfaces of this NodeConfig. A member belongs
    /// to one bond, which takes all its traffic, so it can have no address of its own. A VLAN on
    /// a member is a warning.
    INTERFACE_LINK = deny "interface-link";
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
const USUAL_MTU: i32 = 1500;

pub(super) fn check(network: &Network, findings: &mut Findings) {
    let mut names = HashSet::new();
    for (section, name, settings) in network.interfaces() {
        // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` keeps one link for each id
        // in `convert_net_json`.
        if !names.insert(name) {
            findings.duplicate(&INTERFACE, section.key(name), "names two interfaces");
        }
        check_mtu(name, settings, section.key(name), findings);
    }
    check_ethernets(network, findings);

    let mut bond_of = HashMap::new();
    let mut on_server = HashMap::new();
    for (number, (name, bond)) in network.bonds_in_order().into_iter().enumerate() {
        check_members(network, name, bond, &mut bond_of, findings);
        check_parameters(bond, BONDS.key(name).field("parameters"), findings);
        let given = format!("bond{number}");
        check_renaming(name, &given, BONDS.key(name), findings);
        on_server.insert(name, given);
    }

    let mut tags = HashSet::new();
    for (name, vlan) in &network.vlans {
        let path = VLANS.key(name);
        check_link(network, vlan, &bond_of, path, findings);
        // Certain: netplan `src/validation.c` requires a tag of at most 4094. Linux also takes each
        // tag only once on a link.
        let Some(id) = vlan.id else {
            findings.required(&VLAN_ID, path.field("id"), "must be set");
            continue;
        };
        if !(1..=4094).contains(&id) {
            // Linux takes 0, for packets that carry only a priority.
            findings
                .invalid(&VLAN_ID, path.field("id"), "must be from 1 to 4094")
                .certain_if(id != 0);
        } else if !tags.insert((&vlan.link, id)) {
            findings.duplicate(&VLAN_ID, path.field("id"), "is used twice on this link");
        } else if network.ethernets.contains_key(&vlan.link) || on_server.contains_key(&vlan.link) {
            let link = on_server.get(&vlan.link).unwrap_or(&vlan.link);
            check_renaming(name, &format!("{link}.{id}"), path, findings);
        }
    }
}

fn check_ethernets(network: &Network, findings: &mut Findings) {
    let mut macs = HashSet::new();
    for (name, ethernet) in &network.ethernets {
        let path = ETHERNETS.key(name);
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(is_allowed) {
            // Linux gives no interface such a name, but without a MAC address nothing is renamed,
            // and the name may be an alias or an alternative name that the interface has.
            let is_refused = name.len() > LONGEST_NAME || name.contains(['/', ':']);
            let is_impossible = name.is_empty()
                || name.contains(char::is_whitespace)
                || is_refused && ethernet.r#match.macaddress.is_some();
            let message = "must be named with up to 15 letters, digits, `_`, `-` and `.`";
            findings.invalid(&INTERFACE, path, message).certain_if(is_impossible);
        }
        let Some(given) = &ethernet.r#match.macaddress else { continue };
        let field = path.field("match.macaddress");
        // Certain: cloud-init `cloudinit/distros/networking.py` gives up in `wait_for_physdevs`
        // unless an interface has the address, and that interface can take only one name.
        match Mac::parse(given).filter(|mac| mac.is_assignable()) {
            Some(mac) if macs.insert(mac) => {}
            Some(_) => {
                _ = findings.duplicate(&INTERFACE_MAC, field, "is that of another interface too")
            }
            None => {
                let message = "must be an interface's six octets, separated by colons, such as 00:00:5e:00:53:01";
                findings.invalid(&INTERFACE_MAC, field, message).showing(given);
            }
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

fn check_mtu(name: &str, settings: &Settings, path: Path<'_>, findings: &mut Findings) {
    let has_ipv6 = settings.dhcp6 || settings.subnets().any(|subnet| subnet.addr().is_ipv6());
    let least = if has_ipv6 { 1280 } else { 68 };
    if let Some(mtu) = settings.mtu.filter(|mtu| !(least..=65535).contains(mtu)) {
        // Linux has these limits except for the loopback interface, and 0 leaves the MTU as it is.
        findings
            .invalid(&INTERFACE_MTU, path.field("mtu"), format!("must be from {least} to 65535"))
            .certain_if(mtu != 0 && name != "lo");
    }
}

fn check_members<'a>(
    network: &Network,
    name: &'a str,
    bond: &'a Bond,
    bond_of: &mut HashMap<&'a str, &'a str>,
    findings: &mut Findings,
) {
    let path = BONDS.key(name);
    let members = path.field("interfaces");
    if bond.interfaces.is_empty() {
        findings.required(&INTERFACE_LINK, members, "must name the bond's members");
    }
    for (field, member) in members.items(&bond.interfaces) {
        // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` fails on an unknown member
        // in `convert_net_json`.
        let Some(ethernet) = network.ethernets.get(member) else {
            findings
                .not_found(&INTERFACE_LINK, field, "must name one of the ethernets")
                .showing(member);
            continue;
        };
        if let Some(other) = bond_of.insert(member, name) {
            // Certain: netplan `src/parse.c` refuses a second bond in `handle_bond_interfaces`.
            let message = format!("is already a member of {other:.15}");
            findings
                .duplicate(&INTERFACE_LINK, field, message)
                .showing(member)
                .certain_if(other != name);
            continue;
        }
        let own = ETHERNETS.key(member);
        // Linux hands what a member receives to its bond, so the member's own address is of no use.
        if ethernet.settings.asks_for_address() {
            findings
                .forbidden(
                    &INTERFACE_LINK,
                    own,
                    "is a bond's member, so it may have no addresses or DHCP",
                )
                .hint("move them to the bond");
        }
        let mtu = bond.settings.mtu.unwrap_or(USUAL_MTU);
        if ethernet.settings.mtu.is_some_and(|own| own != mtu) {
            let message = format!("gives way to the bond's {mtu}");
            findings
                .invalid(&INTERFACE_MTU, own.field("mtu"), message)
                .hint("set the MTU on the bond")
                .doubtful();
        }
    }
}

fn check_parameters(bond: &Bond, path: Path<'_>, findings: &mut Findings) {
    let given = &bond.parameters;
    // Certain: netplan `src/parse.c` refuses an unknown mode or rate and a negative number. Linux
    // knows no other hash policy.
    for (name, value, known) in [
        ("mode", &given.mode, &BOND_MODES[..]),
        ("lacp-rate", &given.lacp_rate, &["slow", "fast"]),
        ("transmit-hash-policy", &given.transmit_hash_policy, &HASH_POLICIES),
    ] {
        value
            .iter()
            .for_each(|value| findings.one_of(&BOND_PARAMETERS, path.field(name), value, known));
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
    if let Some(primary) = given.primary.as_ref().filter(|it| !bond.interfaces.contains(it)) {
        findings
            .not_found(&BOND_PARAMETERS, path.field("primary"), "must name a member of the bond")
            .showing(primary)
            .doubtful();
    }
    let (field, message, hint) = match given.mode.as_deref() {
        None => (
            "mode",
            "is not set, so Linux takes balance-rr",
            "give 802.3ad if the switch speaks LACP, else active-backup",
        ),
        Some("active-backup") if given.mii_monitor_interval.unwrap_or(0) == 0 => {
            ("mii-monitor-interval", "is not set, so the bond never fails over", "100 is usual")
        }
        Some(_) => return,
    };
    findings.required(&BOND_PARAMETERS, path.field(field), message).hint(hint).doubtful();
}

fn check_link(
    network: &Network,
    vlan: &Vlan,
    bond_of: &HashMap<&str, &str>,
    path: Path<'_>,
    findings: &mut Findings,
) {
    let field = path.field("link");
    let ethernet = network.ethernets.get(&vlan.link).map(|it| &it.settings);
    // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` fails on an unknown link in
    // `convert_net_json`.
    let Some(link) = ethernet.or(network.bonds.get(&vlan.link).map(|it| &it.settings)) else {
        findings
            .not_found(&INTERFACE_LINK, field, "must name one of the ethernets or bonds")
            .showing(&vlan.link);
        return;
    };
    if let Some(bond) = bond_of.get(&*vlan.link) {
        // Linux allows it, and storage networks use it.
        findings
            .invalid(&INTERFACE_LINK, field, "is a bond's member, so the VLAN does not fail over")
            .hint(format!("name {bond:.15}"))
            .doubtful();
    }
    let most = link.mtu.unwrap_or(USUAL_MTU);
    if vlan.settings.mtu.is_some_and(|mtu| mtu > most) {
        // Without a value of its own, the link's may be raised by DHCP or by systemd.
        findings
            .invalid(
                &INTERFACE_MTU,
                path.field("mtu"),
                format!("must not exceed its link's {most}"),
            )
            .hint("raise the link's MTU too")
            .certain_if(link.mtu.is_some());
    }
}
