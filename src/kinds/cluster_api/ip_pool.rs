//! InClusterIPPool and GlobalInClusterIPPool.

use std::net::IpAddr;

use ipnet::IpNet;

use super::matching::holds_placeholder;
use super::outline::{self, outlined_kind};
use super::pools::{self, POOL, Pool, SUBNET};
use super::review::{self, Review};
use crate::apis::stack;
use crate::policy::{Findings, Profile, Resource, Rule};
use crate::syntax::ip::{self, Range};

const RULES: &[&[&Rule]] = &[pools::RULES, review::RULES];

outlined_kind!(
    PoolSpec,
    check,
    Profile {
        rules: RULES,
        examples: include_str!("ip_pool/examples.yaml"),
        ..review::profile(stack::version(&stack::POOL, NEWER))
    }
);

outlined_kind!(
    GlobalPoolSpec,
    check,
    Profile {
        rules: RULES,
        examples: include_str!("ip_pool/global/examples.yaml"),
        ..review::profile(Resource {
            kind: "GlobalInClusterIPPool",
            plural: "globalinclusterippools",
            namespaced: false,
            ..stack::version(&stack::POOL, NEWER)
        })
    }
);

pub(super) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, pool) = (&review.spec, Pool::of(review.object.value));
    let (addresses, prefix, gateway) =
        (spec.get("addresses"), spec.get("prefix"), spec.get("gateway"));
    let is_newer = outline::is_newer(review.object.value);
    // v1alpha1 has no such field, so the API server drops it.
    let excluded = spec.get("excludedAddresses").items().filter(|_| is_newer);
    // Certain: cluster-api-ipam-provider-in-cluster `internal/webhooks/inclusterippool.go` refuses a malformed entry, and an empty pool, in `validate`.
    for entry in
        addresses.items().chain(excluded).filter(|entry| Range::parse(entry.str()).is_none())
    {
        findings
            .invalid(&POOL, &entry, "must be an address, a rising range FIRST-LAST or a subnet")
            .showing(entry.str());
    }
    let is_unfilled = ["subnet", "start", "end"].iter().any(|it| holds_placeholder(&spec.get(it)));
    if addresses.items().next().is_none() && pool.ranges.is_empty() && !is_unfilled {
        findings.required(&POOL, &addresses, "must list some addresses");
    }
    pools::check(review, &addresses, findings);
    let Some(lowest) = pool
        .ranges
        .iter()
        .map(|(_, range)| range.first)
        .min()
        .filter(|_| prefix.is_set() || !spec.get("subnet").is_set())
    else {
        return;
    };
    // Certain: cluster-api-ipam-provider-in-cluster `internal/webhooks/inclusterippool.go` refuses such a prefix, and an address outside it, in `validateAddressesAreWithinPrefix`.
    let Some(subnet) =
        prefix.int().and_then(|length| IpNet::new(lowest, length.try_into().ok()?).ok())
    else {
        // Only v1alpha2 requires it, and newer releases take its absence from v1alpha1 for /0.
        findings
            .invalid(&POOL, &prefix, "must be a prefix length of the addresses' family")
            .certain_if(is_newer || prefix.is_set());
        return;
    };
    for (field, _) in pool.ranges.iter().filter(|(_, range)| !subnet.contains(&range.last)) {
        findings.invalid(
            &POOL,
            field,
            format!("must lie in {}, with the pool's first address", subnet.trunc()),
        );
    }
    // An IPv6 gateway may name its interface, as in `fe80::1%eth0`.
    let zoned = gateway.str().split_once('%').filter(|_| lowest.is_ipv6());
    match zoned.map_or(gateway.str(), |(address, _)| address).parse::<IpAddr>() {
        Ok(address)
            if address.is_ipv4() == lowest.is_ipv4() && ip::is_off_link(address, subnet) =>
        {
            findings.invalid(
                &SUBNET,
                &gateway,
                format!("is outside the subnet {}", subnet.trunc()),
            );
        }
        Ok(address) if address.is_ipv4() == lowest.is_ipv4() => {}
        // Certain: cluster-api-ipam-provider-in-cluster `internal/webhooks/inclusterippool.go` refuses it in `validate`.
        _ if gateway.is_set() => {
            _ = findings.invalid(&POOL, &gateway, "must be an address of the pool's family")
        }
        _ => {}
    }
}
