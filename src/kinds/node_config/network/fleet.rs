//! `spec.network` against the other servers, and against what inspection has found.

use std::net::IpAddr;

use ipnet::IpNet;

use super::links::INTERFACE_MAC;
use super::{ETHERNETS, Interface, Network};
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::kinds::node_config::server::describe;
use crate::kinds::node_config::{Claim, NodeConfigSpec};
use crate::policy::{FieldPath, Finding, Findings, Json, Path, Related, Request, Seen, rules};
use crate::syntax::ip;
use crate::syntax::mac::Mac;

rules! {
    /// Two servers with one IP address take each other's traffic, and an interface with another
    /// server's MAC address is never found. NodeConfigs count, and so does Tinkerbell's Hardware.
    /// An IP address only warns in another namespace, which may be another site, or on an interface
    /// without routes, which may be a private link. A MAC address only warns unless the other
    /// server boots from it, since the USB interfaces of some BMCs all have the same.
    INTERFACE_DUPLICATE = deny "interface-duplicate";
}

fn address_key(address: IpAddr) -> String {
    format!("address {address}")
}

/// Not [`Mac::index_key`], under which boot addresses are filed.
fn interface_key(mac: Mac) -> String {
    format!("interface {}", mac.index_key())
}

/// Every server of a load balancer has its address on `lo`, and every link may have fe80::1.
fn is_exclusive(interface: &Interface<'_>, address: IpAddr) -> bool {
    !interface.is_loopback() && !address.is_loopback() && !ip::is_link_local(address)
}

/// An address of this server, and the field that gives it.
struct Given<T> {
    address: T,
    field: FieldPath,
}

impl Network {
    /// What no other server may have, as index keys with their fields.
    pub(in crate::kinds::node_config) fn claims(&self) -> Vec<(String, FieldPath)> {
        let addresses =
            self.exclusive_addresses().into_iter().map(|it| (address_key(it.address), it.field));
        addresses.chain(self.macs().map(|it| (interface_key(it.address), it.field))).collect()
    }

    fn exclusive_addresses(&self) -> Vec<Given<IpAddr>> {
        let mut found = Vec::new();
        for interface in self.interfaces() {
            let list = interface.path.field("addresses");
            for (field, text) in list.items(&interface.settings.addresses) {
                let Ok(address) = text.parse::<IpNet>().map(|it| it.addr()) else { continue };
                if is_exclusive(&interface, address) {
                    found.push(Given { address, field: field.into() });
                }
            }
        }
        found
    }

    /// Whether the interface with this address has a route, and so is on a network with others.
    fn is_routed(&self, address: IpAddr) -> bool {
        self.interfaces().any(|Interface { settings, .. }| {
            !settings.routes.is_empty() && settings.subnets().any(|own| own.addr() == address)
        })
    }

    fn macs(&self) -> impl Iterator<Item = Given<Mac>> {
        self.ethernets.iter().filter_map(|(name, ethernet)| {
            let address = Mac::parse(ethernet.r#match.macaddress.as_ref()?)?;
            Some(Given { address, field: ETHERNETS.key(name).field("match.macaddress").into() })
        })
    }
}

type NodeRequest<'a> = Request<'a, NodeConfigSpec>;

/// Where other NodeConfigs are looked for.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    OwnNamespace,
    Cluster,
}

pub(super) fn check(request: &NodeRequest<'_>, findings: &mut Findings) {
    check_addresses(request, findings);
    check_macs(request, findings);
    check_against_inspection(request, findings);
}

fn check_addresses(request: &NodeRequest<'_>, findings: &mut Findings) {
    let network = &request.new.spec.network;
    for Given { address, field } in network.exclusive_addresses() {
        let key = address_key(address);
        let holder = other_config_with(request, &key, Within::OwnNamespace)
            .or_else(|| hardware_with(request, address))
            .or_else(|| other_config_with(request, &key, Within::Cluster));
        let Some(holder) = holder else { continue };
        let is_on_same_network =
            holder.namespace == request.new.namespace() && network.is_routed(address);
        report_taken(request, field, holder, findings).certain_if(is_on_same_network);
    }
}

fn check_macs(request: &NodeRequest<'_>, findings: &mut Findings) {
    let spec = &request.new.spec;
    // A repeated boot address has its own rule.
    let boot_mac = spec.bmc.as_ref().and_then(|bmc| Mac::parse(&bmc.boot_mac_address));
    for Given { address, field } in spec.network.macs().filter(|it| Some(it.address) != boot_mac) {
        let holder_of = |key: String| other_config_with(request, &key, Within::Cluster);
        if let Some(booting_from_it) = holder_of(address.index_key()) {
            // Certain: cloud-init `cloudinit/distros/networking.py` gives up in `wait_for_physdevs`
            // unless an interface has the address.
            report_taken(request, field, booting_from_it, findings);
        } else if let Some(holder) = holder_of(interface_key(address)) {
            report_taken(request, field, holder, findings).doubtful();
        }
    }
}

fn report_taken<'f>(
    request: &NodeRequest<'_>,
    field: FieldPath,
    holder: Related,
    findings: &'f mut Findings,
) -> &'f mut Finding {
    let message = format!("already belongs to {}", describe(&holder, request.new.raw));
    findings.duplicate(&INTERFACE_DUPLICATE, field, message).related(holder)
}

fn other_config_with(request: &NodeRequest<'_>, key: &str, within: Within) -> Option<Related> {
    let namespace = request.new.namespace();
    let counts = |other: &Seen<Claim>| {
        let is_in_reach = within == Within::Cluster || other.namespace == namespace;
        is_in_reach && other.id() != (namespace, request.new.name())
    };
    let other = request.lookup.confirmed_with_key::<Claim>(key, counts).next()?;
    Some(Related::of(&other, other.field_of(key), "the same is given here"))
}

fn hardware_with(request: &NodeRequest<'_>, address: IpAddr) -> Option<Related> {
    let key = Hardware::address_key(&address.to_string());
    let other = request.lookup.confirmed_with_key::<Hardware>(&key, |_| true).next()?;
    Some(Related::of(&other, Path::root("spec.interfaces"), "the same is given here"))
}

fn check_against_inspection(request: &NodeRequest<'_>, findings: &mut Findings) {
    let new = request.new;
    let host = request.lookup.get::<Host>(new.namespace(), new.name()).found();
    let Some(host) = host.filter(|host| !host.macs.is_empty()) else { return };
    for given in new.spec.network.macs().filter(|it| !host.macs.contains(&it.address)) {
        let message = "is on none of the interfaces that inspection has found";
        findings
            .not_found(&INTERFACE_MAC, given.field, message)
            .related(Related::of(&host, Path::root("status.hardware.nics"), "these were found"))
            .doubtful();
    }
}
