//! A pool whose addresses all lie in one subnet.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{GATEWAY, PREFIX, RANGE, SUBNET};
use crate::model::Text;
use crate::model::address_pool::{AddressPool, OneSubnet};
use crate::policy::Findings;
use crate::syntax::ip::{self, Range};

pub(super) fn check(pool: &AddressPool, written: &OneSubnet, findings: &mut Findings) {
    check_ranges(pool, written, findings);
    let Some(lowest) = pool.ranges.iter().map(|range| range.addresses.first).min() else { return };
    let prefix = &written.prefix;
    if !prefix.is_written() && written.bounds.subnet.is_set() {
        return;
    }
    // Certain: cluster-api-ipam-provider-in-cluster `internal/webhooks/inclusterippool.go` refuses such a prefix, and an address outside it, in `validateAddressesAreWithinPrefix`.
    let length = prefix.get().and_then(|length| u8::try_from(length).ok());
    let Some(subnet) = length.and_then(|length| IpNet::new(lowest, length).ok()) else {
        findings
            .invalid(&PREFIX, prefix, "must be a prefix length of the addresses' family")
            .certain_if(written.needs_prefix || prefix.is_written());
        return;
    };
    for range in pool.ranges.iter().filter(|range| !subnet.contains(&range.addresses.last)) {
        let message =
            format!("must lie in {}, the subnet of the pool's first address", subnet.trunc());
        findings.invalid(&RANGE, &range.location, message);
    }
    if written.gateway.is_set() {
        check_gateway(&written.gateway, subnet, findings);
    }
}

fn check_ranges(pool: &AddressPool, written: &OneSubnet, findings: &mut Findings) {
    // Certain: cluster-api-ipam-provider-in-cluster `internal/webhooks/inclusterippool.go` refuses a malformed entry, and an empty pool, in `validate`.
    for range in written.addresses.iter().chain(&written.exclusions) {
        if Range::parse(range.as_str()).is_none() {
            let message = "must be an address, a rising range FIRST-LAST or a subnet";
            findings.invalid(&RANGE, range, message).showing(range.as_str());
        }
    }
    if written.addresses.is_empty() && pool.ranges.is_empty() && !written.bounds.has_placeholder() {
        findings.required(&RANGE, &pool.list, "must list some addresses");
    }
}

fn check_gateway(gateway: &Text, subnet: IpNet, findings: &mut Findings) {
    let is_ipv4 = subnet.addr().is_ipv4();
    // An IPv6 gateway may name its interface, as in `fe80::1%eth0`.
    let without_zone = match gateway.as_str().split_once('%') {
        Some((address, _)) if !is_ipv4 => address,
        _ => gateway.as_str(),
    };
    match without_zone.parse::<IpAddr>().ok().filter(|address| address.is_ipv4() == is_ipv4) {
        None => {
            // Certain: cluster-api-ipam-provider-in-cluster `internal/webhooks/inclusterippool.go` refuses it in `validate`.
            findings.invalid(&GATEWAY, gateway, "must be an address of the pool's family");
        }
        Some(address) if ip::is_off_link(address, subnet) => {
            findings.invalid(&SUBNET, gateway, format!("is outside the subnet {}", subnet.trunc()));
        }
        Some(_) => {}
    }
}
