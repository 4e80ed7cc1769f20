//! The metadata and the network that each machine is given.

mod interfaces;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::references;
use super::review::Review;
use crate::checks::links::{self, LinkRules};
use crate::checks::reference;
use crate::model::address_pool::{AddressPool, Setting};
use crate::model::machine_data::{MachineData, MetadataSource, NetworkList, PoolSetting};
use crate::model::{Id, Reference};
use crate::policy::{Findings, Premise, Rule, rules};

rules! {
    /// Metal3's webhook refuses this template, so no machine is installed. A static network needs a
    /// pool, and an entry of `fromHostInterfaces` needs either `interface` or `fromBootMAC`. An edit
    /// of the metadata or the network is a warning, which only `check` gives.
    REFUSED = deny "metal3-data";
    /// Metal3 renders no network data for a link whose MAC address is malformed, so no machine is
    /// installed.
    MALFORMED_MAC = deny "metal3-data-mac" in "metal3-data";
    /// A VLAN's tag is from 1 to 4094, and is used once on a link. Only a tag that the CRD refuses
    /// is denied.
    VLAN_TAG = deny "metal3-data-vlan-id" in "metal3-data";
    /// Each link needs an id of its own, and bonds, VLANs and networks must name links that exist.
    /// Otherwise the machines are installed without some or all of their network.
    LINK = warn "metal3-data-link" in "metal3-data-suspicious";
    /// A bond takes all the traffic of its members. So a member can be in no other bond and have no
    /// address, and a VLAN on it does not fail over.
    BOND_MEMBER = warn "metal3-data-bond-member" in "metal3-data-suspicious";
    /// A VLAN's packets must fit into the link that carries it, and a bond gives its MTU to its
    /// members. A link without an MTU gets 1500.
    MTU = warn "metal3-data-mtu" in "metal3-data-suspicious";
    /// cloud-init finds a link by its MAC address. So each link needs one, no two ethernets can
    /// share one, and an address that is written out fits only one machine.
    LINK_MAC = warn "metal3-data-link-mac" in "metal3-data-suspicious";
    /// The machines would get two default routes. A route without a prefix is one too.
    ROUTE = warn "metal3-data-route" in "metal3-data-suspicious";
    /// The pool does not give what is taken from it: it is of the other IP family, it lacks the
    /// setting, or it is named twice although a machine gets only one address from it.
    POOL = warn "metal3-data-pool" in "metal3-data-suspicious";
    /// This key of the metadata does not get the value that the entry gives it, because another
    /// entry sets it too, or because Metal3 never renders such an entry.
    METADATA_KEY = warn "metal3-data-key" in "metal3-data-suspicious";
}

pub(super) const ALL_RULES: &[&[&Rule]] = &[RULES, interfaces::RULES, reference::RULES];

static LINK_RULES: LinkRules = LinkRules {
    repeated_name: &LINK,
    reference: &LINK,
    bond_member: &BOND_MEMBER,
    mtu: &MTU,
    vlan_tag: &VLAN_TAG,
    repeated_mac: &LINK_MAC,
};

pub(super) fn check(review: &Review<'_, MachineData>, findings: &mut Findings) {
    let data = review.new;
    check_edits(review, findings);
    for pool in &data.address_pools {
        references::check_exists_beside(review, pool, findings);
    }
    check_metadata(data, findings);
    links::check(&data.links, &LINK_RULES, findings);
    interfaces::check(review, findings);
    check_pools_of_networks(review, findings);
    for list in &data.networks {
        check_routes(list, findings);
    }
    for taken in &data.pool_settings {
        check_setting(review, taken, findings);
    }
}

fn check_edits(review: &Review<'_, MachineData>, findings: &mut Findings) {
    let new = review.new;
    let Some(old) = review.old.filter(|old| old.meta.api_version == new.meta.api_version) else {
        return;
    };
    for (part, before) in new.immutable_parts.iter().zip(&old.immutable_parts) {
        if part != before {
            // Defaults and conversions also change these, so the provider's webhook has the last word.
            findings
                .forbidden(&REFUSED, part, "may not be changed")
                .hint("create a template under a new name")
                .doubtful()
                .assuming(Premise::IsManifest);
        }
    }
}

/// Remembers the pools from which an address has been taken.
#[derive(Default)]
struct UsedPools(HashSet<Id>);

impl UsedPools {
    /// Notes `pool`, and returns whether it was noted before.
    fn is_repeated(&mut self, pool: &Reference) -> bool {
        pool.target().is_some_and(|id| !self.0.insert(id))
    }
}

fn check_metadata(data: &MachineData, findings: &mut Findings) {
    let mut keys = HashSet::new();
    let mut pools = UsedPools::default();
    for entry in &data.metadata {
        if !keys.insert(entry.key.as_str()) {
            findings.duplicate(&METADATA_KEY, &entry.key, "is also set by another entry");
        }
        match &entry.source {
            MetadataSource::Pool(PoolSetting { setting: Setting::NameServers, .. }) => {
                findings
                    .forbidden(&METADATA_KEY, entry, "is never rendered")
                    .hint("give the servers under strings");
            }
            MetadataSource::Address(pool) if pools.is_repeated(pool) => {
                findings.duplicate(&POOL, &pool.name, "gives the same address as an earlier entry");
            }
            MetadataSource::Interface { name, is_boot_interface }
                if name.is_set() == *is_boot_interface =>
            {
                // Certain: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3datatemplate_webhook.go`
                // refuses both and neither in `validate`.
                findings.invalid(&REFUSED, entry, "must have either interface or fromBootMAC");
            }
            _ => {}
        }
    }
}

fn check_pools_of_networks(review: &Review<'_, MachineData>, findings: &mut Findings) {
    let mut pools = UsedPools::default();
    for list in &review.new.networks {
        for pool in list.networks.iter().filter_map(|network| network.pool.as_ref()) {
            if !pool.name.is_set() {
                // Certain: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3datatemplate_webhook.go`
                // requires a pool in `validate`.
                findings.required(&REFUSED, &pool.name, "must name the pool of a static network");
                continue;
            }
            check_pool_suits(review, pool, list, findings);
            if pools.is_repeated(pool) {
                let message = "gives the same address as an earlier network";
                findings.duplicate(&POOL, &pool.name, message);
            }
        }
    }
}

fn check_pool_suits(
    review: &Review<'_, MachineData>,
    reference: &Reference,
    list: &NetworkList,
    findings: &mut Findings,
) {
    let Some(pool) = review.neighbours.follow::<AddressPool>(reference) else { return };
    let name = &reference.name;
    if pool.ranges.iter().any(|range| range.addresses.first.is_ipv4() != list.is_ipv4) {
        findings.invalid(&POOL, name, "names a pool with addresses of the other family");
    } else if pool.lacks.contains(&Setting::Prefix) {
        findings.invalid(&POOL, name, "names a pool without a prefix, so the netmask is /0");
    }
}

fn check_routes(list: &NetworkList, findings: &mut Findings) {
    let mut has_default = false;
    for route in list.networks.iter().flat_map(|network| &network.routes) {
        if route.is_default() {
            if has_default {
                findings.duplicate(&ROUTE, route, "is a second default route");
            }
            has_default = true;
        } else if route.prefix.get().is_none_or(|length| length == 0) {
            let message = "should be set, or this becomes a default route";
            findings.required(&ROUTE, &route.prefix, message);
        }
    }
}

fn check_setting(review: &Review<'_, MachineData>, taken: &PoolSetting, findings: &mut Findings) {
    let pool = review.neighbours.follow::<AddressPool>(&taken.pool);
    if pool.is_some_and(|pool| pool.lacks.contains(&taken.setting)) {
        let setting = match taken.setting {
            Setting::Prefix => "a prefix",
            Setting::Gateway => "a gateway",
            Setting::NameServers => "DNS servers",
        };
        findings.invalid(&POOL, &taken.pool.name, format!("names a pool without {setting}"));
    }
}
