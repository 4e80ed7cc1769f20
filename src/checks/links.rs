//! The checks of a link graph, whichever format it was read from.
//!
//! No message quotes a name or a number from the graph, because that may come from a Secret. Only
//! hints and shown values do.

mod cycles;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::model::links::{Consumer, Link, LinkGraph, LinkSort};
use crate::model::{At, List, Text};
use crate::policy::{Findings, Rule};
use crate::syntax::mac::Mac;

/// The tags that put a packet into a VLAN.
pub(crate) const VLAN_TAGS: RangeInclusive<i64> = 1..=4094;
/// What Linux gives a link that has no MTU of its own.
const USUAL_MTU: i64 = 1500;

/// The rule under which one format reports each group of checks.
pub(crate) struct LinkRules {
    /// Two links have one name.
    pub repeated_name: &'static Rule,
    /// A name leads to no suitable link, or back to the link itself, or a bond names none.
    pub reference: &'static Rule,
    /// A member of a bond is used for something else too.
    pub bond_member: &'static Rule,
    pub mtu: &'static Rule,
    pub vlan_tag: &'static Rule,
    /// Two ethernets have one MAC address.
    pub repeated_mac: &'static Rule,
}

pub(crate) fn check(graph: &LinkGraph, rules: &LinkRules, findings: &mut Findings) {
    let mut checker = Checker {
        rules,
        consumer: graph.consumer,
        by_name: HashMap::new(),
        bond_of: HashMap::new(),
        tags: HashSet::new(),
        findings,
    };
    checker.learn_names(&graph.links);
    checker.check_macs(&graph.links);
    for link in &graph.links {
        if let LinkSort::Bond { members } = &link.sort {
            checker.check_bond(link, members);
        }
    }
    // These checks need to know the members of every bond.
    for link in &graph.links {
        if let LinkSort::Vlan { parent, tag } = &link.sort {
            checker.check_parent(link, parent);
            checker.check_tag(parent, tag);
        }
    }
    graph.addressed.iter().for_each(|name| checker.check_addressed(name));
    // Otherwise a cycle needs a link of the wrong sort, which has been reported.
    if graph.consumer.stacks_freely {
        checker.check_cycles(&graph.links);
    }
}

struct Checker<'a> {
    rules: &'a LinkRules,
    consumer: &'a Consumer,
    /// The first link of each name.
    by_name: HashMap<&'a str, &'a Link>,
    /// The name of each member's first bond, by the member's name.
    bond_of: HashMap<&'a str, &'a str>,
    /// The VLANs so far.
    tags: HashSet<TagOnLink<'a>>,
    findings: &'a mut Findings,
}

#[derive(PartialEq, Eq, Hash)]
struct TagOnLink<'a> {
    parent: &'a str,
    tag: i64,
}

impl<'a> Checker<'a> {
    fn learn_names(&mut self, links: &'a [Link]) {
        for link in links {
            let Some(name) = link.name.known() else { continue };
            if self.by_name.contains_key(name.as_str()) {
                // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` keeps one link for
                // each id in `convert_net_json`.
                self.findings
                    .duplicate(self.rules.repeated_name, &link.name, "also names an earlier link")
                    .certain_if(self.consumer.forbids_conflicts);
            } else {
                self.by_name.insert(name, link);
            }
        }
    }

    /// A bond or a VLAN usually has the address of a link below it, so only ethernets are compared.
    fn check_macs(&mut self, links: &[Link]) {
        let mut seen = HashSet::new();
        for link in links.iter().filter(|link| link.is_ethernet()) {
            let mac = Mac::parse(link.mac.as_str()).filter(|mac| mac.is_assignable());
            if mac.is_some_and(|mac| !seen.insert(mac)) {
                // Certain: cloud-init `cloudinit/distros/networking.py` waits for an interface of
                // each name in `wait_for_physdevs`, and one interface can take only one name.
                let message = "is also the MAC address of an earlier link";
                self.findings
                    .duplicate(self.rules.repeated_mac, &link.mac, message)
                    .certain_if(self.consumer.forbids_conflicts);
            }
        }
    }

    /// The link that `upper` means by `name`. It reports a name that leads to none that can carry it.
    fn carrier(&mut self, upper: &Link, name: &Text) -> Option<&'a Link> {
        let found = self.by_name.get(name.known()?.as_str()).copied();
        let (carrier, message) = if self.consumer.stacks_freely {
            (found, "must name one of the links")
        } else if upper.is_vlan() {
            (found.filter(|link| !link.is_vlan()), "must name one of the ethernets or bonds")
        } else {
            (found.filter(|link| link.is_ethernet()), "must name one of the ethernets")
        };
        if carrier.is_none() {
            // Certain: cloud-init `cloudinit/sources/helpers/openstack.py` fails on an unknown link
            // below a bond or a VLAN in `convert_net_json`.
            self.findings
                .not_found(self.rules.reference, name, message)
                .showing(name.as_str())
                .certain_if(self.consumer.fails_on_broken_link);
        }
        carrier
    }

    fn check_bond(&mut self, bond: &'a Link, members: &'a List<Text>) {
        if members.items().is_empty() && !members.is_unknown() {
            self.findings
                .required(self.rules.reference, members, "must name the bond's members")
                .certain_if(self.consumer.forbids_conflicts);
        }
        for name in members {
            let Some(member) = self.carrier(bond, name) else { continue };
            if let Some(earlier) = self.bond_of.get(name.as_str()) {
                // Certain: netplan `src/parse.c` refuses a second bond in `handle_bond_interfaces`.
                let is_in_two_bonds = *earlier != bond.name.as_str();
                self.findings
                    .duplicate(self.rules.bond_member, name, "is already a member of a bond")
                    .showing(name.as_str())
                    .hint(format!("see {earlier:.15}"))
                    .certain_if(is_in_two_bonds && self.consumer.forbids_conflicts);
            } else {
                self.bond_of.insert(name.as_str(), bond.name.as_str());
                self.check_member_mtu(bond, member);
            }
        }
    }

    fn check_member_mtu(&mut self, bond: &Link, member: &Link) {
        // An MTU that may have been filled in says nothing of what the author wants.
        let chosen = own_mtu(member).filter(|mtu| Some(*mtu) != self.consumer.default_mtu);
        let of_bond = own_mtu(bond).unwrap_or(USUAL_MTU);
        if !bond.mtu.is_unknown() && chosen.is_some_and(|mtu| mtu != of_bond) {
            let message = "has no effect, since a bond gives its own MTU to its members";
            self.findings
                .invalid(self.rules.mtu, &member.mtu, message)
                .hint(format!("set the MTU on the bond, which has {of_bond}"))
                .doubtful();
        }
    }

    fn check_parent(&mut self, vlan: &Link, name: &Text) {
        let Some(parent) = self.carrier(vlan, name) else { return };
        if let Some(bond) = self.bond_of.get(name.as_str()) {
            // Linux allows it, and storage networks use it.
            let message = "is a member of a bond, so the VLAN does not fail over";
            self.findings
                .invalid(self.rules.bond_member, name, message)
                .hint(format!("name {bond:.15}"))
                .doubtful();
        }
        let mtu = vlan.mtu.get().or(self.consumer.default_mtu);
        let most = own_mtu(parent).unwrap_or(USUAL_MTU);
        if !parent.mtu.is_unknown() && mtu.is_some_and(|mtu| mtu > most) {
            // Without a value of its own, the parent's MTU may be raised by DHCP or by systemd.
            let message = "must not exceed the MTU of the link that carries the VLAN";
            self.findings
                .invalid(self.rules.mtu, &vlan.mtu, message)
                .hint(format!("raise that link's MTU too, which is {most}"))
                .certain_if(own_mtu(parent).is_some() && self.consumer.forbids_conflicts);
        }
    }

    fn check_tag(&mut self, parent: &'a Text, field: &At<i64>) {
        let Some(tag) = field.get() else { return };
        let rule = self.rules.vlan_tag;
        if tag == 0 {
            // Linux and netplan take it, for packets that carry only a priority.
            self.findings
                .invalid(rule, field, "should be from 1 to 4094, since 0 stands for no VLAN")
                .hint("for untagged traffic, use the link itself")
                .doubtful();
        } else if !VLAN_TAGS.contains(&tag) {
            // Certain: netplan `src/validation.c` refuses a tag above 4094, as Linux does.
            let is_refused = self.consumer.highest_accepted_tag.is_some_and(|most| tag > most);
            self.findings
                .invalid(rule, field, "must be from 1 to 4094")
                .certain_if(is_refused || self.consumer.fails_on_broken_link);
        } else if !self.tags.insert(TagOnLink { parent: parent.as_str(), tag }) {
            // Linux takes each tag only once on a link.
            self.findings
                .duplicate(rule, field, "is also the tag of an earlier VLAN on this link")
                .certain_if(self.consumer.forbids_conflicts);
        }
    }

    fn check_addressed(&mut self, name: &Text) {
        let Some(known) = name.known().map(String::as_str) else { return };
        if !self.by_name.contains_key(known) {
            let message = "must name one of the links, or the network is dropped";
            self.findings.not_found(self.rules.reference, name, message).showing(known).doubtful();
        } else if self.bond_of.contains_key(known) {
            // Linux hands what a member receives to its bond.
            let message = "is a member of a bond, so an address of its own is of no use";
            self.findings
                .forbidden(self.rules.bond_member, name, message)
                .hint("give the addresses or DHCP to the bond")
                .certain_if(self.consumer.forbids_conflicts);
        }
    }

    fn check_cycles(&mut self, links: &'a [Link]) {
        for name in cycles::closing_names(links, &self.by_name) {
            self.findings
                .invalid(self.rules.reference, name, "makes the link depend on itself")
                .showing(name.as_str())
                .certain_if(self.consumer.forbids_conflicts);
        }
    }
}

/// An MTU of 0 leaves the link's MTU as it is.
fn own_mtu(link: &Link) -> Option<i64> {
    link.mtu.get().filter(|mtu| *mtu != 0)
}
