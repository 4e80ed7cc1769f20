//! InClusterIPPool and GlobalInClusterIPPool.

use std::net::IpAddr;

use ipnet::IpNet;

use super::outline::{self, outlined_kind};
use super::pools::{self, POOL, Pool, SUBNET};
use super::review::{self, Review};
use crate::apis::stack;
use crate::policy::{Findings, Profile, Resource, Rule};
use crate::syntax::ip::{self, Range};

const RULES: &[&[&Rule]] = &[pools::RULES, review::RULES, outline::RULES];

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
    for entry in addresses
        .items()
        .chain(spec.get("excludedAddresses").items())
        .filter(|entry| Range::parse(entry.str()).is_none())
    {
        findings
            .invalid(&POOL, &entry, "must be an address, a rising range FIRST-LAST or a subnet")
            .showing(entry.str());
    }
    if addresses.items().next().is_none() && pool.ranges.is_empty() {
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
    let Some(subnet) =
        prefix.int().and_then(|length| IpNet::new(lowest, length.try_into().ok()?).ok())
    else {
        findings.invalid(&POOL, &prefix, "must be a prefix length of the addresses' family");
        return;
    };
    for (field, _) in pool.ranges.iter().filter(|(_, range)| !subnet.contains(&range.last)) {
        findings.invalid(
            &POOL,
            field,
            format!("must lie in {}, with the pool's first address", subnet.trunc()),
        );
    }
    match gateway.str().parse::<IpAddr>() {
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
        _ if gateway.is_set() => {
            _ = findings.invalid(&POOL, &gateway, "must be an address of the pool's family")
        }
        _ => {}
    }
}
