//! The virtual network, its subnets and the Service range.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::AzureConfigSpec;
use super::spec::{Kubernetes, VirtualNetwork};
use crate::policy::{Draft, Findings, Path, Request, SPEC, is_defaulted, rules};

rules! {
    /// The virtual network must be an IPv4 network of /21 or larger, to hold the pods' half and
    /// three /24 subnets, and must leave the Service range alone. Leave `cidr` empty to have
    /// azure-operator allocate one.
    NETWORK = deny "azure-virtual-network";
    /// Azure refuses subnets that lie outside the virtual network or overlap. That includes the
    /// VPN gateway's, which has no field and is always the network's third /24.
    SUBNET = deny "azure-subnet";
    /// Pods find no Service if the cluster's DNS address is outside the Service range.
    SERVICE_RANGE = deny "azure-service-range";
}

pub(super) const VIRTUAL_NETWORK: Path<'static> = Path::root("spec.azure.virtualNetwork");

/// How azure-operator divides a virtual network.
pub(super) struct Split {
    /// In the order of [`VirtualNetwork::subnets`].
    subnets: [Ipv4Net; 3],
    pub vpn: Ipv4Net,
}

impl Split {
    /// `None` if `cidr` is no network, or has no room.
    pub(super) fn of(cidr: &str) -> Option<Self> {
        let whole = network(cidr).ok()?;
        let mut halves = whole.subnets(whole.prefix_len() + 1).ok()?;
        let mut lower = halves.next()?.subnets(24).ok()?;
        let calico = halves.next()?;
        Some(Self { subnets: [lower.next()?, lower.next()?, calico], vpn: lower.next()? })
    }
}

/// Reads a network as strictly as Azure does. The error is the requirement that `text` breaks.
fn network(text: &str) -> Result<Ipv4Net, String> {
    match text.parse::<Ipv4Net>() {
        Ok(net) if net.trunc().to_string() == text => Ok(net),
        Ok(net) => Err(format!("must be written as a network: {}", net.trunc())),
        Err(_) => Err("must be an IPv4 network, such as 10.1.0.0/16".to_owned()),
    }
}

fn overlap(a: Ipv4Net, b: Ipv4Net) -> bool {
    a.contains(&b) || b.contains(&a)
}

pub(super) fn fill_subnets(request: &Request<'_, AzureConfigSpec>, draft: &mut Draft<'_>) {
    let given = &request.new.spec.azure.virtual_network;
    let Some(split) = Split::of(&given.cidr) else { return };
    for ((name, _), subnet) in given.subnets().into_iter().zip(split.subnets) {
        let field = VIRTUAL_NETWORK.field(name);
        // The manifest that was applied at first still says "" when it is applied again.
        if request.old.is_none_or(|old| is_defaulted(old.raw, field)) {
            draft.fill_empty(field, subnet.to_string());
        }
    }
}

pub(super) fn check(spec: &AzureConfigSpec, findings: &mut Findings) {
    let services = check_services(&spec.cluster.kubernetes, findings);
    let given = &spec.azure.virtual_network;
    if given.cidr.is_empty() {
        for (name, subnet) in given.subnets().into_iter().filter(|(_, it)| !it.is_empty()) {
            findings
                .forbidden(
                    &SUBNET,
                    VIRTUAL_NETWORK.field(name),
                    "must be empty while cidr is empty",
                )
                .showing(subnet);
        }
        return;
    }
    let field = VIRTUAL_NETWORK.field("cidr");
    let whole = match network(&given.cidr) {
        Ok(whole) => whole,
        Err(requirement) => {
            findings.invalid(&NETWORK, field, requirement).showing(&given.cidr);
            return;
        }
    };
    let Some(split) = Split::of(&given.cidr) else {
        let message = "has no room for its subnets: it must be /21 or larger";
        findings.invalid(&NETWORK, field, message).showing(&given.cidr);
        return;
    };
    check_subnets(given, whole, split.vpn, findings);
    if let Some(services) = services.filter(|services| overlap(whole, *services)) {
        let message = format!("must not overlap the Service range {services}");
        findings.invalid(&NETWORK, field, message).showing(&given.cidr);
    }
}

fn check_subnets(given: &VirtualNetwork, whole: Ipv4Net, vpn: Ipv4Net, findings: &mut Findings) {
    let mut taken = vec![("the VPN gateway's subnet", vpn)];
    for (name, text) in given.subnets() {
        let field = VIRTUAL_NETWORK.field(name);
        if text.is_empty() {
            findings.required(&SUBNET, field, "should be set along with cidr").doubtful();
            continue;
        }
        match free_subnet(text, whole, &taken) {
            Ok(subnet) => taken.push((name, subnet)),
            Err(requirement) => _ = findings.invalid(&SUBNET, field, requirement).showing(text),
        }
    }
}

/// Reads a subnet that lies inside `whole`, and apart from the named ones that are `taken`.
fn free_subnet(text: &str, whole: Ipv4Net, taken: &[(&str, Ipv4Net)]) -> Result<Ipv4Net, String> {
    let subnet = network(text)?;
    if !whole.contains(&subnet) {
        return Err(format!("must lie inside {whole}"));
    }
    match taken.iter().find(|(_, other)| overlap(subnet, *other)) {
        Some((name, other)) => Err(format!("must not overlap {name}, {other}")),
        None => Ok(subnet),
    }
}

/// Returns the Service range. Kubernetes takes one with host bits, so we do too.
fn check_services(
    Kubernetes { api, dns }: &Kubernetes,
    findings: &mut Findings,
) -> Option<Ipv4Net> {
    let range = api.service_range.parse::<Ipv4Net>().ok();
    if range.is_none() && !api.service_range.is_empty() {
        let field = SPEC.field("cluster.kubernetes.api.clusterIPRange");
        findings
            .invalid(&SERVICE_RANGE, field, "must be an IPv4 network, such as 172.31.0.0/16")
            .showing(&api.service_range);
    }
    let is_inside = |ip: Ipv4Addr| range.is_none_or(|range| range.contains(&ip));
    if !dns.ip.is_empty() && !dns.ip.parse().is_ok_and(is_inside) {
        let field = SPEC.field("cluster.kubernetes.dns.ip");
        findings
            .invalid(&SERVICE_RANGE, field, "must be an IPv4 address inside api.clusterIPRange")
            .showing(&dns.ip);
    }
    range
}
