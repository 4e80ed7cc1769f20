//! The links of a data template, against each other and against the inspected hosts.

use std::collections::{HashMap, HashSet};

use super::{NETWORKS, SUSPICIOUS, TEMPLATE};
use crate::kinds::cluster_api::machines;
use crate::kinds::cluster_api::review::Review;
use crate::kinds::metal3::machine_template::hosts;
use crate::policy::{Field, Findings, rules};
use crate::syntax::mac::Mac;

rules! {
    /// Inspection found no interface of this name on a host that the template's machines may get.
    /// Metal3 cannot render its network data, so the installation never starts.
    NO_INTERFACE = warn "metal3-data-interface";
}

const USUAL_MTU: i64 = 1500;

pub(super) fn check(review: &Review<'_>, network: &Field<'_>, findings: &mut Findings) {
    let [ethernets, bonds, vlans] = ["links.ethernets", "links.bonds", "links.vlans"]
        .map(|list| Vec::from_iter(network.get(list).items()));
    let templates = review.stack.referring("Metal3MachineTemplate", review.object.value);
    let count: u64 = templates
        .iter()
        .flat_map(|it| review.stack.groups_using(it))
        .map(|group| machines::most(&group))
        .sum();
    let mut mtus = HashMap::new();
    let mtu = |link: &Field<'_>| link.get("mtu").int().unwrap_or(USUAL_MTU);
    for link in ethernets.iter().chain(&bonds).chain(&vlans) {
        let (id, literal) = (link.get("id"), link.get("macAddress.string"));
        if mtus.insert(id.str(), mtu(link)).is_some() {
            findings.duplicate(&SUSPICIOUS, &id, "is the id of an earlier link");
        }
        if literal.is_set() && Mac::parse(&literal.str().replace('-', ":")).is_none() {
            // Certain: cluster-api-provider-metal3 `baremetal/metal3data_manager.go` renders
            // nothing for a malformed one in `getLinkMacAddress`.
            findings.invalid(&TEMPLATE, &literal, "must be a MAC address");
        } else if literal.is_set() && count > 1 {
            findings.invalid(&SUSPICIOUS, &literal, format!("is given to all {count} machines"));
        }
    }
    let check_named = |name: &Field<'_>, findings: &mut Findings| {
        if name.is_set() && !mtus.contains_key(name.str()) {
            findings.not_found(&SUSPICIOUS, name, "is not the id of a link").showing(name.str());
        }
    };
    let mut members = HashSet::new();
    for bond in &bonds {
        let list = bond.get("bondLinks");
        if list.items().next().is_none() {
            findings.required(&SUSPICIOUS, &list, "should list the bond's members");
        }
        for member in list.items() {
            check_named(&member, findings);
            if !members.insert(member.str()) {
                findings.duplicate(&SUSPICIOUS, &member, "is in a bond already");
            }
        }
    }
    for vlan in &vlans {
        let (parent, id) = (vlan.get("vlanLink"), vlan.get("vlanID"));
        check_named(&parent, findings);
        if id.int().is_some_and(|id| !(0..4095).contains(&id)) {
            // Certain: cluster-api-provider-metal3 `api/v1beta2/metal3datatemplate_types.go` gives
            // `VlanID` the maximum 4096.
            findings
                .invalid(&TEMPLATE, &id, "must be from 0 to 4094")
                .certain_if(id.int() > Some(4096));
        }
        if mtus.get(parent.str()).is_some_and(|below| *below < mtu(vlan)) {
            findings.invalid(
                &SUSPICIOUS,
                &vlan.get("mtu"),
                "is above the MTU of the link that carries it",
            );
        }
    }
    for link in vlans
        .iter()
        .chain(&ethernets)
        .filter(|link| !link.get("macAddress").is_set() && !link.get("name").is_set())
    {
        findings.required(
            &SUSPICIOUS,
            &link.get("macAddress"),
            "should be set, as cloud-init finds the link by it",
        );
    }
    for link in NETWORKS
        .iter()
        .flat_map(|family| network.get("networks").get(family).items())
        .map(|entry| entry.get("link"))
    {
        check_named(&link, findings);
        if members.contains(link.str()) {
            findings.invalid(&SUSPICIOUS, &link, "is a member of a bond, which takes its traffic");
        }
    }

    let mut taken = HashSet::new();
    for name in ethernets
        .iter()
        .map(|link| link.get("macAddress.fromHostInterface"))
        .filter(|name| name.is_set() && !taken.insert(name.str()))
    {
        findings.duplicate(&SUSPICIOUS, &name, "is the interface of an earlier link");
    }
    let mut inspected = Vec::from_iter(
        templates
            .iter()
            .filter_map(|template| hosts::selected(template, review.stack.lookup))
            .flatten(),
    );
    inspected.retain(|host| !host.interfaces.is_empty());
    let in_links = ethernets
        .iter()
        .chain(&bonds)
        .chain(&vlans)
        .map(|link| link.get("macAddress.fromHostInterface"));
    let in_metadata =
        review.spec.get("metaData.fromHostInterfaces").items().map(|entry| entry.get("interface"));
    for name in in_links.chain(in_metadata).filter(Field::is_set).take(64) {
        if let Some(host) = inspected
            .iter()
            .find(|host| !host.interfaces.split(' ').any(|found| found == name.str()))
        {
            findings.not_found(
                &NO_INTERFACE,
                &name,
                format!("is not on host {}, which has {}", host.name, host.interfaces),
            );
        }
    }
}
