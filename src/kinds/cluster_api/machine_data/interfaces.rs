//! How the links and the metadata of a template find the interfaces of each machine's host.

use std::collections::HashSet;
use std::sync::Arc;

use super::{LINK_MAC, MALFORMED_MAC};
use crate::kinds::cluster_api::review::Review;
use crate::kinds::metal3::machine_template::hosts;
use crate::model::links::LinkSort;
use crate::model::machine::MachineTemplate;
use crate::model::machine_data::MachineData;
use crate::model::{Part, Text};
use crate::policy::{Findings, rules};
use crate::syntax::mac::Mac;

rules! {
    /// Inspection found no interface of this name on a host that the template's machines may get.
    /// Metal3 cannot render its network data, so the installation never starts.
    NO_INTERFACE = warn "metal3-data-interface";
}

/// Each name is looked for on every host, so only this many are.
const MOST_NAMES: usize = 64;

pub(super) fn check(review: &Review<'_, MachineData>, findings: &mut Findings) {
    let data = review.new;
    let mut templates = review.neighbours.naming::<MachineTemplate>(data.id()).found;
    // The caller may have no right to hear of the hosts of other namespaces.
    templates.retain(|template| template.id().namespace == data.id().namespace);
    let groups = templates.iter().flat_map(|it| review.neighbours.groups_naming(it.id()));
    let machines = groups.map(|group| group.size.most()).sum();
    for link in data.links.links.iter().filter(|link| link.mac.is_set()) {
        check_written_mac(&link.mac, machines, findings);
    }
    check_matches(data, findings);
    check_against_hosts(review, &templates, findings);
}

fn check_written_mac(mac: &Text, machines: u64, findings: &mut Findings) {
    // Metal3 also takes hyphens between the octets.
    if Mac::parse(&mac.as_str().replace('-', ":")).is_none() {
        // Certain: cluster-api-provider-metal3 `baremetal/metal3data_manager.go` renders nothing
        // for a malformed one in `getLinkMacAddress`.
        findings.invalid(&MALFORMED_MAC, mac, "must be a MAC address");
    } else if machines > 1 {
        findings.invalid(&LINK_MAC, mac, format!("is given to all {machines} machines"));
    }
}

fn check_matches(data: &MachineData, findings: &mut Findings) {
    let mut taken = HashSet::new();
    for (link, matched) in data.links.links.iter().zip(&data.link_matches) {
        let is_bond = matches!(link.sort, LinkSort::Bond { .. });
        if !is_bond && !matched.has_mac && !matched.name_on_machine.is_set() {
            let message = "should be set, as cloud-init finds the link by it";
            findings.required(&LINK_MAC, &matched.mac_location, message);
        }
        let interface = &matched.host_interface;
        if link.is_ethernet() && interface.is_set() && !taken.insert(interface.as_str()) {
            findings.duplicate(&LINK_MAC, interface, "is also the interface of an earlier link");
        }
    }
}

fn check_against_hosts(
    review: &Review<'_, MachineData>,
    templates: &[Arc<Part<MachineTemplate>>],
    findings: &mut Findings,
) {
    let selected = templates.iter().filter_map(|it| hosts::selected(it, review.neighbours.lookup));
    let inspected = Vec::from_iter(selected.flatten().filter(|host| !host.interfaces.is_empty()));
    let in_links = review.new.link_matches.iter().map(|link| &link.host_interface);
    let in_metadata = review.new.metadata.iter().filter_map(|entry| entry.host_interface());
    for name in in_links.chain(in_metadata).filter(|name| name.is_set()).take(MOST_NAMES) {
        let is_among = |interfaces: &str| interfaces.split(' ').any(|found| found == name.as_str());
        if let Some(host) = inspected.iter().find(|host| !is_among(&host.interfaces)) {
            let message = format!("is not on host {}, which has {}", host.name, host.interfaces);
            findings.not_found(&NO_INTERFACE, name, message);
        }
    }
}
