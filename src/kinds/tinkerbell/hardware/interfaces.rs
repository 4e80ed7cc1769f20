//! `spec.interfaces`, from which Tinkerbell answers DHCP and network boots.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{HardwareSpec, duplicates, options};
use crate::apis::tinkerbell::{Hardware, boot_interfaces};
use crate::policy::{Findings, Json, Path, Request, SPEC, rules};
use crate::syntax::ip;
use crate::syntax::mac::Mac;

rules! {
    /// Tinkerbell cannot read this interface, or never finds it, so the server gets no DHCP answer
    /// and does not boot. A MAC address is looked up as text, in lower case. It is a warning if the
    /// server can boot from another interface, or if a value is only missing: as an automatic DHCP
    /// proxy, Tinkerbell does without it.
    INTERFACE = deny "hardware-interface";
    /// The server gets no address, or one with which it cannot reach its network or its gateway.
    ADDRESS = warn "hardware-dhcp-address" in "hardware-dhcp";
    /// Of two interfaces with one MAC address, Tinkerbell reads only the first.
    MAC_REPEATED = warn "hardware-mac-repeated" in "hardware-dhcp";
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Interface {
    pub dhcp: Dhcp,
    disable_dhcp: bool,
    isoboot: Value,
    pub netboot: Netboot,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Dhcp {
    pub arch: String,
    boot_file_name: String,
    classless_static_routes: Vec<Value>,
    domain_name: String,
    hostname: String,
    iface_name: String,
    pub ip: Option<Address>,
    pub lease_time: i64,
    mac: String,
    pub name_servers: Vec<String>,
    tftp_server_name: String,
    pub time_servers: Vec<String>,
    uefi: bool,
    pub vlan_id: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Address {
    address: String,
    family: i64,
    gateway: String,
    netmask: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Netboot {
    #[serde(rename = "allowPXE")]
    allow_pxe: bool,
    allow_workflow: bool,
    #[schemars(with = "Value")]
    pub ipxe: Option<IpxeScript>,
    #[schemars(with = "Value")]
    pub osie: InstallerFiles,
    pxelinux: Value,
    rpi: Value,
}

/// What the rules read of `netboot.ipxe`.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub(super) struct IpxeScript {
    pub url: String,
}

impl From<Value> for IpxeScript {
    fn from(ipxe: Value) -> Self {
        Self { url: ipxe.text("url").to_owned() }
    }
}

/// What the rules read of `netboot.osie`.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub(super) struct InstallerFiles {
    pub base_url: String,
    pub kernel: String,
    pub initrd: String,
}

impl From<Value> for InstallerFiles {
    fn from(osie: Value) -> Self {
        Self {
            base_url: osie.text("baseURL").to_owned(),
            kernel: osie.text("kernel").to_owned(),
            initrd: osie.text("initrd").to_owned(),
        }
    }
}

impl Interface {
    /// Whether Tinkerbell can find this interface, and read the addresses that it gives.
    fn is_readable(&self) -> bool {
        let is_address = |text: &String| text.is_empty() || text.parse::<IpAddr>().is_ok();
        let has_addresses =
            |ip: &Address| [&ip.address, &ip.netmask, &ip.gateway].into_iter().all(is_address);
        is_mac(&self.dhcp.mac) && self.dhcp.ip.as_ref().is_none_or(has_addresses)
    }
}

/// How much a fault in an interface matters.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The server has no other interface to boot from.
    Needed,
    /// Tinkerbell may be asked about it.
    Optional,
    /// It gets no DHCP answer, and the server boots from another.
    Unused,
}

pub(super) fn check(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    let interfaces = &request.new.spec.interfaces;
    let booting = boot_interfaces(request.new.raw);
    let can_boot =
        booting.iter().filter_map(|&index| interfaces.get(index)).any(Interface::is_readable);
    let mut earlier_macs = HashSet::new();
    for (index, (path, interface)) in SPEC.field("interfaces").items(interfaces).enumerate() {
        let boots = booting.contains(&index);
        let has_dhcp = !interface.disable_dhcp;
        let role = match (boots, has_dhcp) {
            (true, true) if !can_boot => Role::Needed,
            (false, false) => Role::Unused,
            _ => Role::Optional,
        };
        let field = path.field("dhcp.mac");
        if let Some(mac) = read_mac(&interface.dhcp.mac, field, role, findings) {
            if !earlier_macs.insert(mac) {
                let message = "is also on an earlier interface, so this interface is ignored";
                findings.duplicate(&MAC_REPEATED, field, message);
            } else if boots || duplicates::another_boots_from(request, mac) {
                // Servers may share an address from which none boots. Many boards give their BMC's
                // USB interface one fixed address, and discovery lists it with the rest.
                duplicates::check_mac(request, mac, field, findings);
            }
        }
        if let Some(ip) = &interface.dhcp.ip {
            check_address(ip, path.field("dhcp.ip"), role, findings);
            let key = Hardware::address_key(&ip.address);
            let field = path.field("dhcp.ip.address");
            // Certain: tinkerbell `pkg/backend/kube/hardware.go` finds no Hardware, and so no
            // metadata, for an address that two have, in `FilterHardware`.
            findings.certain_if(boots, |findings| {
                duplicates::check_unique(request, &duplicates::ADDRESS, &key, field, findings);
            });
        }
        if has_dhcp && !interface.dhcp.mac.is_empty() {
            options::check(interface, path, findings);
        }
    }
}

/// Reports a MAC address that Tinkerbell would not find, and otherwise returns it.
fn read_mac(text: &str, field: Path<'_>, role: Role, findings: &mut Findings) -> Option<Mac> {
    if text.is_empty() || is_mac(text) {
        return Mac::parse(text);
    }
    // Certain: tinkerbell `crd/bases/v1alpha1/tinkerbell.org_hardware.yaml` refuses a `mac`
    // that does not fit its pattern.
    // Certain: tinkerbell `smee/internal/dhcp/conv.go` compares it as text in `ConvertByMac`.
    findings
        .invalid(&INTERFACE, field, "must be six octets in lower case, separated by colons")
        .showing(text)
        .certain_if(role == Role::Needed || !fits_crd(text));
    None
}

/// Six or more octets in lower case. An InfiniBand address has twenty.
fn is_mac(text: &str) -> bool {
    let is_octet = |part: &str| {
        part.len() == 2 && part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    text.split(':').count() >= 6 && text.split(':').all(is_octet)
}

/// The CRD's pattern is not anchored, so it admits any text that has a MAC address in it.
fn fits_crd(text: &str) -> bool {
    let mut windows = text.as_bytes().windows("00:00:00:00:00:00".len());
    windows.any(|window| str::from_utf8(window).is_ok_and(is_mac))
}

/// `path` is that of `dhcp.ip`.
fn check_address(ip: &Address, path: Path<'_>, role: Role, findings: &mut Findings) {
    let report_unreadable = |field: &str, value: &str, message: &str, findings: &mut Findings| {
        let is_given = !value.is_empty();
        if is_given || role != Role::Unused {
            // Certain: tinkerbell `smee/internal/dhcp/conv.go` discards the whole interface if its
            // address, netmask or gateway does not parse, in `toDHCPData`.
            findings
                .invalid(&INTERFACE, path.field(field), message)
                .showing(value)
                .certain_if(is_given && role == Role::Needed);
        }
    };
    let Ok(address) = ip.address.parse::<IpAddr>() else {
        let message = "must be an IP address, without a prefix length";
        return report_unreadable("address", &ip.address, message, findings);
    };
    if address.is_ipv6() {
        let message = "is not served, since Tinkerbell has no DHCPv6";
        findings.invalid(&ADDRESS, path.field("address"), message);
        return;
    }
    if ip.netmask.parse::<Ipv4Addr>().is_err() {
        let message = "must be a netmask such as 255.255.255.0";
        return report_unreadable("netmask", &ip.netmask, message, findings);
    }
    let Some(subnet) = ip::with_subnet(&ip.address, &ip.netmask) else {
        let message = "should have all of its ones before its zeros";
        findings.invalid(&ADDRESS, path.field("netmask"), message).showing(&ip.netmask);
        return;
    };
    if ip::is_network_or_broadcast(subnet) {
        let message = "is its subnet's network or broadcast address";
        findings.invalid(&ADDRESS, path.field("address"), message);
    }
    if let Ok(gateway) = ip.gateway.parse() {
        check_gateway(gateway, subnet, path.field("gateway"), findings);
    } else if !ip.gateway.is_empty() {
        report_unreadable("gateway", &ip.gateway, "must be an IP address", findings);
    }
}

/// `own` is the server's address, with the length of its subnet's prefix.
fn check_gateway(gateway: IpAddr, own: IpNet, field: Path<'_>, findings: &mut Findings) {
    if gateway == own.addr() {
        findings.invalid(&ADDRESS, field, "is the server's own address");
    } else if ip::is_off_link(gateway, own) {
        findings.invalid(&ADDRESS, field, format!("is outside the subnet {}", own.trunc()));
    }
}
