//! IP addresses, netmasks and ranges.

use std::net::IpAddr;

use ipnet::IpNet;

/// An address with its subnet, from `ADDRESS/LENGTH`, or from an address and a netmask or length.
pub(crate) fn with_subnet(address: &str, netmask: &str) -> Option<IpNet> {
    address.parse().ok().or_else(|| {
        let address = address.parse().ok()?;
        match netmask.parse::<IpAddr>() {
            Ok(mask) if mask.is_ipv4() == IpAddr::is_ipv4(&address) => {
                IpNet::with_netmask(address, mask).ok()
            }
            _ => IpNet::new(address, netmask.parse().ok()?).ok(),
        }
    })
}

/// Whether the address is its IPv4 subnet's first or last, which no host may have.
pub(crate) fn is_network_or_broadcast(address: IpNet) -> bool {
    address.addr().is_ipv4()
        && address.prefix_len() < 31
        && [address.network(), address.broadcast()].contains(&address.addr())
}

/// Whether a host in `subnet` has no direct way to `gateway`.
pub(crate) fn is_off_link(gateway: IpAddr, subnet: IpNet) -> bool {
    let is_link_local = match gateway {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    // Some hosting companies route a single address, with a gateway that is declared on-link.
    let is_routed = subnet.prefix_len() == subnet.max_prefix_len();
    !(is_link_local || is_routed || gateway.is_unspecified() || subnet.contains(&gateway))
}
