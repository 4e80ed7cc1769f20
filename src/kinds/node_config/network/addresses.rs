//! The addresses, routes and name servers of `spec.network`.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::{NETWORK, Network, Route, Settings};
use crate::policy::{Findings, Path, rules};
use crate::syntax::{ip, names};

rules! {
    /// An address needs its prefix length, and cannot be its subnet's broadcast address. It only
    /// warns of the subnet's first address, of one that is given twice, and of a network in which
    /// nothing has an address or asks for one.
    INTERFACE_ADDRESS = deny "interface-address";
    /// A route needs a gateway of its family, and cloud-init drops one that has no static address
    /// beside it. A gateway outside the interface's subnets is a warning, since NetworkManager
    /// takes it to be on the link. So are two routes that compete.
    INTERFACE_ROUTE = deny "interface-route";
    /// Name servers are IP addresses, and cloud-init drops those that have no static address beside
    /// them.
    INTERFACE_NAMESERVERS = deny "interface-nameservers";
}

/// Each route is compared with each address.
const MOST_ADDRESSES: usize = 256;

impl Route {
    /// The network that it leads to, and its gateway.
    pub(super) fn parsed(&self) -> Option<(IpNet, IpAddr)> {
        let via: IpAddr = self.via.parse().ok()?;
        let any =
            if via.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let to = match self.to.as_str() {
            "default" => IpNet::new(any, 0).ok()?,
            to => to.parse().ok().or(to.parse::<IpAddr>().ok().map(IpNet::from))?,
        };
        (to.addr().is_ipv4() == via.is_ipv4()).then_some((to.trunc(), via))
    }
}

/// Which of an interface's subnets reaches `gateway`, or failing that is of its family.
pub(super) fn subnet_for(gateway: IpAddr, subnets: &[IpNet]) -> Option<IpNet> {
    let same_family = subnets.iter().filter(|subnet| subnet.addr().is_ipv4() == gateway.is_ipv4());
    same_family.min_by_key(|it| (!it.contains(&gateway), ip::is_off_link(gateway, **it))).copied()
}

pub(super) fn check(network: &Network, findings: &mut Findings) {
    let (mut addresses, mut routes) = (HashSet::new(), HashSet::new());
    for (section, name, settings) in network.interfaces() {
        let path = section.key(name);
        if settings.addresses.len() > MOST_ADDRESSES {
            let message = format!("may have at most {MOST_ADDRESSES}");
            findings.too_long(&INTERFACE_ADDRESS, path.field("addresses"), message);
            continue;
        }
        for (field, address) in path.field("addresses").items(&settings.addresses) {
            check_address(name, address, field, &mut addresses, findings);
        }
        check_routes(settings, path, &mut routes, findings);
        check_nameservers(settings, path, findings);
    }
    if !network.interfaces().any(|(.., settings)| settings.asks_for_address()) {
        findings
            .required(&INTERFACE_ADDRESS, NETWORK, "gives the server no address")
            .hint("give an interface addresses or dhcp4")
            .doubtful();
    }
}

fn check_address(
    interface: &str,
    text: &str,
    field: Path<'_>,
    seen: &mut HashSet<IpAddr>,
    findings: &mut Findings,
) {
    // Certain: netplan `src/parse.c` refuses a malformed address, and a missing or zero prefix
    // length, in `handle_generic_addresses`.
    let (message, is_certain) = match text.parse::<IpNet>() {
        Err(_) if text.parse::<IpAddr>().is_ok() => {
            ("must have a prefix length, such as /24", true)
        }
        Err(_) => ("must be an IP address and its prefix length, such as 192.0.2.10/24", true),
        Ok(address)
            if address.addr().is_multicast()
                || address.addr().is_unspecified()
                || address.prefix_len() == 0 =>
        {
            ("is not an address that a server can have", true)
        }
        // Linux can use the first address, but no neighbour can send to the last one alone.
        Ok(address) if ip::is_network_or_broadcast(address) => (
            "is its subnet's network or broadcast address",
            address.addr() == address.broadcast() && interface != "lo",
        ),
        // Unnumbered links share one address.
        Ok(address) if !seen.insert(address.addr()) => ("is given twice", false),
        Ok(_) => return,
    };
    findings.invalid(&INTERFACE_ADDRESS, field, message).showing(text).certain_if(is_certain);
}

/// Returns whether `via` looks like a gateway for an interface with the address `own`.
fn check_gateway(via: IpAddr, own: IpNet, field: Path<'_>, findings: &mut Findings) -> bool {
    let is_edge = own.contains(&via)
        && IpNet::new(via, own.prefix_len()).is_ok_and(ip::is_network_or_broadcast);
    // Linux refuses a broadcast address as a gateway, and in IPv6 also the server's own.
    let (message, is_certain) = if own.addr() == via {
        ("is the server's own address".to_owned(), via.is_ipv6())
    } else if ip::is_off_link(via, own) {
        (format!("should be within {}", own.trunc()), false)
    } else if is_edge {
        ("is the subnet's network or broadcast address".to_owned(), via == own.broadcast())
    } else {
        return true;
    };
    findings
        .invalid(&INTERFACE_ROUTE, field, message)
        .showing(&via.to_string())
        .certain_if(is_certain);
    false
}

fn check_routes(
    settings: &Settings,
    path: Path<'_>,
    seen: &mut HashSet<(IpNet, Option<i32>)>,
    findings: &mut Findings,
) {
    let subnets = Vec::from_iter(settings.subnets());
    let mut lacks_address = false;
    for (path, route) in path.field("routes").items(&settings.routes) {
        // Certain: netplan `src/parse.c` refuses a negative metric, a malformed address, and a
        // route that mixes the families.
        if route.metric.is_some_and(i32::is_negative) {
            findings.invalid(&INTERFACE_ROUTE, path.field("metric"), "must not be negative");
        }
        let Some((to, via)) = route.parsed() else {
            match route.via.parse::<IpAddr>() {
                Err(_) => findings
                    .invalid(
                        &INTERFACE_ROUTE,
                        path.field("via"),
                        "must be the gateway's IP address",
                    )
                    .showing(&route.via),
                Ok(_) => findings
                    .invalid(
                        &INTERFACE_ROUTE,
                        path.field("to"),
                        "must be default, or a network of the gateway's family",
                    )
                    .showing(&route.to),
            };
            continue;
        };
        let own = subnet_for(via, &subnets);
        lacks_address |= own.is_none();
        let is_sound = own.is_none_or(|own| check_gateway(via, own, path.field("via"), findings));
        if is_sound && !seen.insert((to, route.metric)) {
            findings
                .duplicate(
                    &INTERFACE_ROUTE,
                    path.field("to"),
                    "has another route with the same metric",
                )
                .hint("give the one that should lose a higher metric")
                .doubtful();
        }
    }
    // Certain: cloud-init `cloudinit/net/netplan.py` takes routes only from a static address in
    // `_extract_addresses`. A malformed address has its own finding.
    if lacks_address && subnets.len() == settings.addresses.len() {
        let message =
            "must have an address of each gateway's family, or cloud-init drops the route";
        findings.required(&INTERFACE_ROUTE, path.field("addresses"), message);
    }
}

fn check_nameservers(settings: &Settings, path: Path<'_>, findings: &mut Findings) {
    let given = &settings.nameservers;
    for (field, server) in path.field("nameservers.addresses").items(&given.addresses) {
        // Certain: netplan `src/parse.c` refuses a name server that is no IP address.
        if server.parse::<IpAddr>().is_err() {
            findings
                .invalid(&INTERFACE_NAMESERVERS, field, "must be an IP address")
                .showing(server);
        }
    }
    for (field, domain) in path.field("nameservers.search").items(&given.search) {
        if !names::is_host_name(domain) {
            // Some resolvers take more, such as systemd's `~.`.
            findings
                .invalid(&INTERFACE_NAMESERVERS, field, "should be one domain")
                .showing(domain)
                .doubtful();
        }
    }
    // Certain: cloud-init `cloudinit/net/netplan.py` takes name servers only from a static address
    // in `_extract_addresses`.
    if settings.addresses.is_empty() && !(given.addresses.is_empty() && given.search.is_empty()) {
        let message = "must have an address, or cloud-init drops the name servers";
        findings.required(&INTERFACE_NAMESERVERS, path.field("addresses"), message);
    }
}
