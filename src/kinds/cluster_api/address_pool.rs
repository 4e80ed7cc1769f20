//! A pool of IP addresses, against the other pools and against the machines that use it.

mod entries;
mod one_subnet;
#[cfg(test)]
mod tests;

use super::references;
use super::review::Review;
use crate::checks::reference;
use crate::model::Id;
use crate::model::address_pool::{AddressPool, Layout, PoolRange};
use crate::model::machine::MachineTemplate;
use crate::model::machine_data::MachineData;
use crate::policy::{Findings, Rule, rules};

rules! {
    /// The provider refuses a pool with such a range, or can hand out no address from it. What only
    /// some of its releases refuse is a warning.
    RANGE = deny "pool-range" in "pool";
    /// The prefix must be a length that the pool's addresses can have: at most 32 for IPv4, and 128
    /// for IPv6. What only some releases of the provider refuse is a warning.
    PREFIX = deny "pool-prefix" in "pool";
    /// The gateway must be an IP address of the same family as the pool's addresses. What only some
    /// releases of the provider refuse is a warning.
    GATEWAY = deny "pool-gateway" in "pool";
    /// A reserved address must lie in one of the pool's ranges, and be reserved only once. What only
    /// some releases of the provider refuse is a warning.
    RESERVATION = deny "pool-reservation" in "pool";
    /// Metal3 refuses a change of `namePrefix`, from which the pool's IPAddresses have their names.
    NAME_PREFIX = deny "pool-name-prefix" in "pool";
    /// Two machines could get the same address, because two ranges or two pools overlap.
    CONFLICT = warn "pool-conflict";
    /// A machine could get the address of the gateway, or its subnet's network or broadcast address.
    /// Metal3 skips none of them.
    SPECIAL_ADDRESS = warn "pool-special-address" in "pool-conflict";
    /// A machine would get an address but could not use it, for want of a prefix or a reachable gateway.
    SUBNET = warn "pool-subnet";
    /// The pool has fewer addresses than its machines need. A rollout needs one more, and every
    /// machine claims an address from each pool that its template names.
    TOO_SMALL = warn "pool-small";
}

pub(super) const ALL_RULES: &[&[&Rule]] = &[RULES, reference::RULES];

pub(super) fn check(review: &Review<'_, AddressPool>, findings: &mut Findings) {
    let pool = review.new;
    references::check_exists_beside(review, &pool.cluster, findings);
    if let Some(name_prefix) = &pool.name_prefix
        && review.changed_from(|pool| &pool.name_prefix).is_some()
    {
        // Certain: ip-address-manager `internal/webhooks/v1alpha1/ippool_webhook.go` refuses the
        // change in `ValidateUpdate`.
        findings.forbidden(&NAME_PREFIX, name_prefix, "may not be changed");
    }
    match &pool.layout {
        Some(Layout::OneSubnet(written)) => one_subnet::check(pool, written, findings),
        Some(Layout::Entries { entries, reservations }) => {
            entries::check(review, entries, reservations, findings);
        }
        None => {}
    }
    check_other_pools(review, findings);
    check_capacity(review, findings);
}

/// Reports the first pool that hands out some of the same addresses. Pools of other namespaces may
/// serve other sites, so only those of the same namespace and those without one are compared.
fn check_other_pools(review: &Review<'_, AddressPool>, findings: &mut Findings) {
    let pool = review.new;
    let namespace = pool.id().namespace.as_str();
    let mut others = review.neighbours.in_namespace::<AddressPool>(namespace).found;
    if !namespace.is_empty() {
        others.extend(review.neighbours.in_namespace(""));
    }
    for other in others.iter().filter(|other| other.id() != pool.id()) {
        let Some(range) = first_shared_range(pool, other) else { continue };
        let message = format!("shares addresses with pool {}", other.name());
        let finding = findings.invalid(&CONFLICT, &range.location, message);
        finding.related.extend(other.meta.related(&other.meta.spec, "the other pool"));
        if let Some(name_prefix) = &pool.name_prefix
            && pool.name_prefix == other.name_prefix
        {
            let message = format!(
                "is the same as in pool {}, so the IPAddresses of both get the same names",
                other.name()
            );
            findings.invalid(&CONFLICT, name_prefix, message);
        }
        return;
    }
}

/// The first range of `pool` with addresses that both pools hand out.
fn first_shared_range<'a>(pool: &'a AddressPool, other: &AddressPool) -> Option<&'a PoolRange> {
    pool.ranges.iter().find(|range| {
        let mut shared = other.shared_with(range.addresses);
        shared.any(|shared| pool.overlaps(shared) && other.overlaps(shared))
    })
}

fn check_capacity(review: &Review<'_, AddressPool>, findings: &mut Findings) {
    let pool = review.new;
    let templates = templates_claiming_from(review);
    let groups =
        Vec::from_iter(templates.iter().flat_map(|it| review.neighbours.groups_naming(it)));
    let machines: u64 = groups.iter().map(|group| group.size.most()).sum();
    // A rollout needs a spare address, unless every address is reserved for a host. Then a new
    // machine can only take over the address of the one that it replaces.
    let needs_spare =
        pool.has_unreserved_address() && groups.iter().any(|group| group.needs_spare_machine());
    let needed = (machines + u64::from(needs_spare)).max(1);
    let capacity = pool.capacity();
    if !pool.ranges.is_empty() && capacity < u128::from(needed) {
        let message = format!("has {capacity} addresses for {machines} machines and their rollout");
        findings.invalid(&TOO_SMALL, &pool.list, message);
    }
}

/// The machine templates that name the pool, themselves or through their machines' data.
fn templates_claiming_from(review: &Review<'_, AddressPool>) -> Vec<Id> {
    let neighbours = review.neighbours;
    let mut templates = neighbours.naming::<MachineTemplate>(review.new.id()).found;
    for data in neighbours.naming::<MachineData>(review.new.id()) {
        templates.extend(neighbours.naming(data.id()));
    }
    templates.iter().map(|template| template.id().clone()).collect()
}
