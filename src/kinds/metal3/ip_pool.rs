//! Metal3's IPPool. It skips no address of its ranges, and takes no prefix from a `subnet`.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::apis::stack;
use crate::checks::reference;
use crate::kinds::cluster_api::outline::{self, outlined_kind};
use crate::kinds::cluster_api::pools::{self, CONFLICT, POOL, Pool, SUBNET};
use crate::kinds::cluster_api::references;
use crate::kinds::cluster_api::review::{self, Review};
use crate::policy::{Field, Findings, Profile};
use crate::syntax::ip::{self, Range};

outlined_kind!(
    PoolSpec,
    check,
    Profile {
        needs_group: true,
        rules: &[pools::RULES, reference::RULES, review::RULES, outline::RULES],
        plan: Some(crate::kinds::cluster_api::plan::of_pool),
        examples: include_str!("ip_pool/examples.yaml"),
        ..review::profile(stack::METAL3_POOL.resource)
    }
);

pub(crate) fn check(review: &Review<'_>, findings: &mut Findings) {
    let (spec, pool) = (&review.spec, Pool::of(review.object.value));
    let entries = spec.get("pools");
    references::check_exists(review, "Cluster", &spec.get("clusterName"), findings);
    if review.changed_from(&spec.get("namePrefix")).is_some() {
        findings.forbidden(&POOL, &spec.get("namePrefix"), "may not be changed");
    }
    let is_sound = entries.items().filter(|entry| !check_entry(entry, findings)).count() == 0;
    let mut found = Findings::default();
    for (index, (entry, range)) in pool.ranges.iter().enumerate() {
        check_subnet(spec, entry, *range, &pool, &mut found);
        if pool.ranges.iter().take(index).any(|(_, earlier)| earlier.shared(*range).is_some()) {
            findings.invalid(&CONFLICT, entry, "overlaps an earlier range");
        }
    }
    found.into_vec().into_iter().for_each(|finding| findings.push(finding));
    let mut reserved = std::collections::HashSet::new();
    for field in
        spec.get("preAllocations").members().map(|(claim, _)| spec.get("preAllocations").key(claim))
    {
        let is_whole = is_sound && pool.ranges.len() == entries.items().count();
        if !field.str().parse().is_ok_and(|address| pool.has(address) || !is_whole) {
            findings.invalid(&POOL, &field, "must be an address in one of the ranges");
        } else if !reserved.insert(field.str()) {
            findings.invalid(&POOL, &field, "is reserved twice");
        }
    }
    pools::check(review, &entries, findings);
}

fn check_entry(entry: &Field<'_>, findings: &mut Findings) -> bool {
    let [start, end, subnet] = ["start", "end", "subnet"].map(|key| entry.get(key));
    let address = |field: &Field<'_>| field.str().parse::<IpAddr>().ok();
    let network = subnet.str().parse::<IpNet>().ok();
    let (field, message) = if let Some(field) =
        [&start, &end].into_iter().find(|field| field.is_set() && address(field).is_none())
    {
        (field, "must be an IP address")
    } else if subnet.is_set() && network.is_none() {
        (&subnet, "must be a subnet such as 192.0.2.0/24")
    } else if !start.is_set() && !subnet.is_set() {
        (entry, "must have start or subnet")
    } else if network.zip(address(&start)).is_some_and(|(network, start)| !network.contains(&start))
    {
        (&start, "must lie in the subnet")
    } else if address(&start)
        .zip(address(&end))
        .is_some_and(|(start, end)| Range::new(start, end).is_none())
    {
        (&start, "must come before end, and be of its family")
    } else {
        return true;
    };
    findings.invalid(&POOL, field, message);
    false
}

fn check_subnet(
    spec: &Field<'_>,
    entry: &Field<'_>,
    range: Range,
    pool: &Pool<'_>,
    findings: &mut Findings,
) {
    let setting = |key| {
        Some(entry.get(key)).filter(|own| own.is_set() && own.value != 0).unwrap_or(spec.get(key))
    };
    let (prefix, gateway) = (setting("prefix"), setting("gateway"));
    let router = gateway.str().parse::<IpAddr>().ok();
    if gateway.is_set() && router.is_none_or(|router| router.is_ipv4() != range.first.is_ipv4()) {
        findings
            .invalid(&POOL, &gateway, "must be an address of the range's family")
            .deny_only_if(router.is_none());
        return;
    }
    if router.is_some_and(|router| range.contains(router) && pool.hands_out(router)) {
        findings.invalid(&CONFLICT, entry, "hands out the gateway's address");
    }
    let Some(length) = prefix.int().filter(|length| *length != 0) else {
        if router.is_some() {
            findings.required(&SUBNET, &prefix, "should be set, or machines get the netmask /0");
        }
        return;
    };
    let Some(subnet) =
        length.try_into().ok().and_then(|length| IpNet::new(range.first, length).ok())
    else {
        findings.invalid(&POOL, &prefix, "must be a prefix length of the range's family");
        return;
    };
    let is_unusable = |address| {
        pool.hands_out(address)
            && IpNet::new(address, subnet.prefix_len()).is_ok_and(ip::is_network_or_broadcast)
    };
    if router.is_some_and(|router| ip::is_off_link(router, subnet)) {
        findings.invalid(&SUBNET, &gateway, format!("is outside the subnet {}", subnet.trunc()));
    } else if router.is_some()
        && !subnet.contains(&range.last)
        && subnet.prefix_len() < subnet.max_prefix_len()
    {
        findings.invalid(
            &SUBNET,
            entry,
            format!("runs past the end of the gateway's subnet {}", subnet.trunc()),
        );
    } else if entry.get("end").is_set() && [range.first, range.last].into_iter().any(is_unusable) {
        findings.invalid(&CONFLICT, entry, "hands out the subnet's network or broadcast address");
    }
}
