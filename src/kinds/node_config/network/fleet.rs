//! `spec.network` against the other servers, and against what inspection has found.

use std::net::IpAddr;

use ipnet::IpNet;

use super::links::INTERFACE_MAC;
use super::{ETHERNETS, Network};
use crate::apis::metal3::Host;
use crate::apis::tinkerbell::Hardware;
use crate::kinds::node_config::server::describe;
use crate::kinds::node_config::{Claim, NodeConfigSpec};
use crate::policy::{FieldPath, Findings, Json, Path, Related, Request, Seen, rules};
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
fn is_exclusive(interface: &str, address: IpAddr) -> bool {
    interface != "lo" && !address.is_loopback() && !ip::is_link_local(address)
}

impl Network {
    /// What no other server may have, as index keys with their fields.
    pub(in crate::kinds::node_config) fn claims(&self) -> Vec<(String, FieldPath)> {
        let addresses =
            self.exclusive_addresses().into_iter().map(|(it, field)| (address_key(it), field));
        addresses.chain(self.macs().map(|(mac, field)| (interface_key(mac), field))).collect()
    }

    fn exclusive_addresses(&self) -> Vec<(IpAddr, FieldPath)> {
        let mut found = Vec::new();
        for (section, name, settings) in self.interfaces() {
            for (field, text) in section.key(name).field("addresses").items(&settings.addresses) {
                let address = text.parse::<IpNet>().ok().map(|it| it.addr());
                found.extend(
                    address.filter(|it| is_exclusive(name, *it)).map(|it| (it, field.into())),
                );
            }
        }
        found
    }

    /// Whether the interface with this address has a route, and so is on a network with others.
    fn is_routed(&self, address: IpAddr) -> bool {
        self.interfaces().any(|(.., settings)| {
            !settings.routes.is_empty() && settings.subnets().any(|own| own.addr() == address)
        })
    }

    fn macs(&self) -> impl Iterator<Item = (Mac, FieldPath)> {
        self.ethernets.iter().filter_map(|(name, ethernet)| {
            let mac = Mac::parse(ethernet.r#match.macaddress.as_ref()?)?;
            Some((mac, ETHERNETS.key(name).field("match.macaddress").into()))
        })
    }
}

pub(super) fn check(request: &Request<'_, NodeConfigSpec>, findings: &mut Findings) {
    let Request { new, lookup, .. } = *request;
    let own = (new.namespace(), new.name());
    let config_with = |key: &str, is_near: bool| {
        let counts =
            |other: &Seen<Claim>| other.id() != own && (!is_near || other.namespace == own.0);
        let other = lookup.confirmed_with_key::<Claim>(key, counts).next()?;
        Some(Related::of(&other, other.field_of(key), "the same is given here"))
    };
    let mut report = |field: FieldPath, holder: Related, is_certain| {
        let message = format!("already belongs to {}", describe(&holder, new.raw));
        findings
            .duplicate(&INTERFACE_DUPLICATE, field, message)
            .related(holder)
            .certain_if(is_certain);
    };
    for (address, field) in new.spec.network.exclusive_addresses() {
        let hardware = || {
            let key = Hardware::address_key(&address.to_string());
            let other = lookup.confirmed_with_key::<Hardware>(&key, |_| true).next()?;
            Some(Related::of(&other, Path::root("spec.interfaces"), "the same is given here"))
        };
        let key = address_key(address);
        if let Some(holder) =
            config_with(&key, true).or_else(hardware).or_else(|| config_with(&key, false))
        {
            let is_near = holder.namespace == own.0;
            report(field, holder, is_near && new.spec.network.is_routed(address));
        }
    }
    // A repeated boot address has its own rule.
    let boot_mac = Mac::parse(new.text("spec.bmc.bootMACAddress"));
    for (mac, field) in new.spec.network.macs().filter(|(mac, _)| Some(*mac) != boot_mac) {
        if let Some(holder) = config_with(&mac.index_key(), false) {
            // Certain: cloud-init `cloudinit/distros/networking.py` gives up in `wait_for_physdevs`
            // unless an interface has the address.
            report(field, holder, true);
        } else if let Some(holder) = config_with(&interface_key(mac), false) {
            report(field, holder, false);
        }
    }

    let Some(host) = lookup.get::<Host>(own.0, own.1).found().filter(|host| !host.macs.is_empty())
    else {
        return;
    };
    for (_, field) in new.spec.network.macs().filter(|(mac, _)| !host.macs.contains(mac)) {
        findings
            .not_found(
                &INTERFACE_MAC,
                field,
                "is on none of the interfaces that inspection has found",
            )
            .related(Related::of(&host, Path::root("status.hardware.nics"), "these were found"))
            .doubtful();
    }
}
