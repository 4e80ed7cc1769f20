//! The addresses, routes and name servers of `spec.network`.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::{Interface, NETWORK, Network, Route, Settings};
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

/// A route whose addresses are well formed and of one family.
#[derive(Clone, Copy)]
pub(super) struct ParsedRoute {
    pub to: IpNet,
    pub via: IpAddr,
    pub metric: Option<i32>,
}

impl Route {
    pub(super) fn parsed(&self) -> Option<ParsedRoute> {
        let via: IpAddr = self.via.parse().ok()?;
        let any =
            if via.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let to = match self.to.as_str() {
            "default" => IpNet::new(any, 0).ok()?,
            to => to.parse().ok().or(to.parse::<IpAddr>().ok().map(IpNet::from))?,
        };
        let route = ParsedRoute { to: to.trunc(), via, metric: self.metric };
        (to.addr().is_ipv4() == via.is_ipv4()).then_some(route)
    }
}

/// Two routes compete if they agree in this.
#[derive(PartialEq, Eq, Hash)]
struct RouteKey {
    to: IpNet,
    metric: Option<i32>,
}

/// Which of an interface's subnets reaches `gateway`, or failing that is of its family.
pub(super) fn subnet_for(gateway: IpAddr, subnets: &[IpNet]) -> Option<IpNet> {
    let same_family = subnets.iter().filter(|subnet| subnet.addr().is_ipv4() == gateway.is_ipv4());
    same_family.min_by_key(|it| (!it.contains(&gateway), ip::is_off_link(gateway, **it))).copied()
}

pub(super) fn check(network: &Network, findings: &mut Findings) {
    let mut addresses = HashSet::new();
    let mut routes = HashSet::new();
    for interface in network.interfaces() {
        let Interface { path, settings, .. } = interface;
        if settings.addresses.len() > MOST_ADDRESSES {
            let message = format!("may have at most {MOST_ADDRESSES} entries");
            findings.too_long(&INTERFACE_ADDRESS, path.field("addresses"), message);
            continue;
        }
        for (field, text) in path.field("addresses").items(&settings.addresses) {
            let check = |it: &mut _| check_address(&interface, text, field, &mut addresses, it);
            findings.added_by(check).for_each(|finding| _ = finding.showing(text));
        }
        check_routes(settings, path, &mut routes, findings);
        check_nameservers(settings, path, findings);
    }
    if !network.interfaces().any(|interface| interface.settings.asks_for_address()) {
        findings
            .required(&INTERFACE_ADDRESS, NETWORK, "gives the server no address")
            .hint("give an interface addresses or dhcp4")
            .doubtful();
    }
}

fn check_address(
    interface: &Interface<'_>,
    text: &str,
    field: Path<'_>,
    seen: &mut HashSet<IpAddr>,
    findings: &mut Findings,
) {
    // Certain: netplan `src/parse.c` refuses a malformed address, and a missing or zero prefix
    // length, in `handle_generic_addresses`.
    let Ok(subnet) = text.parse::<IpNet>() else {
        if text.parse::<IpAddr>().is_ok() {
            findings.invalid(&INTERFACE_ADDRESS, field, "must have a prefix length, such as /24");
        } else {
            let message = "must be an IP address and its prefix length, such as 192.0.2.10/24";
            findings.invalid(&INTERFACE_ADDRESS, field, message);
        }
        return;
    };
    let address = subnet.addr();
    if address.is_multicast() || address.is_unspecified() || subnet.prefix_len() == 0 {
        findings.invalid(&INTERFACE_ADDRESS, field, "is not an address that a server can have");
    } else if ip::is_network_or_broadcast(subnet) {
        // Linux can use the first address, but no neighbour can send to the last one alone.
        findings
            .invalid(&INTERFACE_ADDRESS, field, "is its subnet's network or broadcast address")
            .certain_if(address == subnet.broadcast() && !interface.is_loopback());
    } else if !seen.insert(address) {
        // Unnumbered links share one address.
        findings.invalid(&INTERFACE_ADDRESS, field, "is given twice").doubtful();
    }
}

/// Returns whether `via` looks like a gateway for an interface with the address `own`.
fn check_gateway(via: IpAddr, own: IpNet, field: Path<'_>, findings: &mut Findings) -> bool {
    let is_first_or_last = own.contains(&via)
        && IpNet::new(via, own.prefix_len()).is_ok_and(ip::is_network_or_broadcast);
    // Linux refuses a broadcast address as a gateway, and in IPv6 also the server's own.
    let finding = if own.addr() == via {
        findings
            .invalid(&INTERFACE_ROUTE, field, "is the server's own address")
            .certain_if(via.is_ipv6())
    } else if ip::is_off_link(via, own) {
        let message = format!("should be within {}", own.trunc());
        findings.invalid(&INTERFACE_ROUTE, field, message).doubtful()
    } else if is_first_or_last {
        findings
            .invalid(&INTERFACE_ROUTE, field, "is the subnet's network or broadcast address")
            .certain_if(via == own.broadcast())
    } else {
        return true;
    };
    finding.showing(&via.to_string());
    false
}

/// Returns the route, if it is well formed.
fn check_route_form(route: &Route, path: Path<'_>, findings: &mut Findings) -> Option<ParsedRoute> {
    // Certain: netplan `src/parse.c` refuses a negative metric, a malformed address, and a route
    // that mixes the families.
    if route.metric.is_some_and(i32::is_negative) {
        findings.invalid(&INTERFACE_ROUTE, path.field("metric"), "must not be negative");
    }
    let parsed = route.parsed();
    if route.via.parse::<IpAddr>().is_err() {
        let message = "must be the gateway's IP address";
        findings.invalid(&INTERFACE_ROUTE, path.field("via"), message).showing(&route.via);
    } else if parsed.is_none() {
        let message = "must be default, or a network of the gateway's family";
        findings.invalid(&INTERFACE_ROUTE, path.field("to"), message).showing(&route.to);
    }
    parsed
}

fn check_routes(
    settings: &Settings,
    path: Path<'_>,
    seen: &mut HashSet<RouteKey>,
    findings: &mut Findings,
) {
    let subnets = Vec::from_iter(settings.subnets());
    let mut lacks_address = false;
    for (path, route) in path.field("routes").items(&settings.routes) {
        let Some(ParsedRoute { to, via, metric }) = check_route_form(route, path, findings) else {
            continue;
        };
        let own = subnet_for(via, &subnets);
        lacks_address |= own.is_none();
        let is_sound = own.is_none_or(|own| check_gateway(via, own, path.field("via"), findings));
        if is_sound && !seen.insert(RouteKey { to, metric }) {
            let message = "has another route with the same metric";
            findings
                .duplicate(&INTERFACE_ROUTE, path.field("to"), message)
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
