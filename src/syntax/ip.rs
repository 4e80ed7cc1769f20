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

pub(crate) fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Whether a host in `subnet` has no direct way to `gateway`.
pub(crate) fn is_off_link(gateway: IpAddr, subnet: IpNet) -> bool {
    // Some hosting companies route a single address, with a gateway that is declared on-link.
    let is_routed = subnet.prefix_len() == subnet.max_prefix_len();
    !(is_link_local(gateway) || is_routed || gateway.is_unspecified() || subnet.contains(&gateway))
}

/// The addresses from one to another of the same family.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Range {
    pub first: IpAddr,
    pub last: IpAddr,
}

impl Range {
    pub(crate) fn new(first: IpAddr, last: IpAddr) -> Option<Self> {
        (first.is_ipv4() == last.is_ipv4() && first <= last).then_some(Self { first, last })
    }

    /// From `ADDRESS`, `FIRST-LAST` or `ADDRESS/LENGTH`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        text.parse::<IpNet>()
            .ok()
            .map(Self::from)
            .or_else(|| Self::new(first.parse().ok()?, last.parse().ok()?))
    }

    pub(crate) fn contains(self, address: IpAddr) -> bool {
        (self.first..=self.last).contains(&address)
    }

    /// The addresses that both ranges have.
    pub(crate) fn shared(self, other: Self) -> Option<Self> {
        Self::new(self.first.max(other.first), self.last.min(other.last))
    }

    pub(crate) fn count(self) -> u128 {
        (number(self.last) - number(self.first)).saturating_add(1)
    }
}

impl From<IpNet> for Range {
    fn from(subnet: IpNet) -> Self {
        Self { first: subnet.network(), last: subnet.broadcast() }
    }
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

/// The address after this one. The very last has none, and stays.
pub(crate) fn next(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(address) => IpAddr::V4(address.to_bits().saturating_add(1).into()),
        IpAddr::V6(address) => IpAddr::V6(address.to_bits().saturating_add(1).into()),
    }
}
