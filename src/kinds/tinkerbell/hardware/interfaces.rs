//! `spec.interfaces`, from which Tinkerbell answers DHCP and network boots.

use std::collections::HashSet;
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{HardwareSpec, duplicates};
use crate::apis::tinkerbell::{Hardware, boot_interfaces};
use crate::policy::{Field, Findings, Json, Request, SPEC, rules};
use crate::syntax::ip;
use crate::syntax::mac::Mac;

rules! {
    /// Tinkerbell cannot read this interface, or never finds it, so the server gets no DHCP answer
    /// and does not boot. A MAC address is looked up as text, in lower case. It is a warning if the
    /// server can boot from another interface, or if a value is only missing: as an automatic DHCP
    /// proxy, Tinkerbell does without it.
    INTERFACE = deny "hardware-interface";
    /// The server gets a DHCP answer that it cannot work with, or no installer to boot.
    DHCP = warn "hardware-dhcp";
}

/// In seconds. A lease that ends while the installer boots takes its address away.
const SHORTEST_LEASE: i64 = 300;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Interface {
    dhcp: Dhcp,
    disable_dhcp: bool,
    isoboot: Value,
    netboot: Netboot,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Dhcp {
    arch: String,
    boot_file_name: String,
    classless_static_routes: Vec<Value>,
    domain_name: String,
    hostname: String,
    iface_name: String,
    ip: Address,
    lease_time: i64,
    mac: String,
    name_servers: Vec<String>,
    tftp_server_name: String,
    time_servers: Vec<String>,
    uefi: bool,
    vlan_id: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Address {
    address: String,
    family: i64,
    gateway: String,
    netmask: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Netboot {
    #[serde(rename = "allowPXE")]
    allow_pxe: bool,
    allow_workflow: bool,
    ipxe: Value,
    osie: Value,
    pxelinux: Value,
    rpi: Value,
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
    let interfaces = Field::root(request.new.raw).get("spec.interfaces");
    let (booting, mut macs) = (boot_interfaces(request.new.raw), HashSet::new());
    let can_boot = booting.iter().any(|&index| is_readable(&interfaces.index(index).get("dhcp")));
    for (index, interface) in interfaces.items().enumerate() {
        let (mac, ip) = (interface.get("dhcp.mac"), interface.get("dhcp.ip"));
        let (boots, has_dhcp) = (booting.contains(&index), !interface.value.flag("disableDhcp"));
        let role = match (boots, has_dhcp) {
            (true, true) if !can_boot => Role::Needed,
            (false, false) => Role::Unused,
            _ => Role::Optional,
        };
        if mac.is_set() && !is_mac(mac.str()) {
            // Certain: tinkerbell `crd/bases/v1alpha1/tinkerbell.org_hardware.yaml` refuses a `mac`
            // that does not fit its pattern.
            // Certain: tinkerbell `smee/internal/dhcp/conv.go` compares it as text in `ConvertByMac`.
            findings
                .invalid(&INTERFACE, &mac, "must be six octets in lower case, separated by colons")
                .showing(mac.str())
                .certain_if(role == Role::Needed || !fits_crd(mac.str()));
        } else if let Some(parsed) = Mac::parse(mac.str()) {
            if macs.insert(parsed) {
                let list = SPEC.field("interfaces");
                let path = list.index(index);
                duplicates::check_mac(request, parsed, boots, path.field("dhcp.mac"), findings);
            } else {
                let message = "is that of an earlier interface, which wins";
                findings.duplicate(&DHCP, &mac, message);
            }
        }
        if ip.is_set() {
            check_address(&ip, role, findings);
            let address = ip.get("address");
            let key = Hardware::key("ip", "", address.str());
            // Certain: tinkerbell `pkg/backend/kube/hardware.go` finds no Hardware, and so no
            // metadata, for an address that two have, in `FilterHardware`.
            let clash = if boots { duplicates::Clash::Fails } else { duplicates::Clash::MayWork };
            duplicates::check_unique(request, &key, &address, clash, findings);
        }
        if has_dhcp && mac.is_set() {
            check_options(&interface, findings);
        }
    }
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

/// Whether Tinkerbell can find this interface, and read the addresses that it gives.
fn is_readable(dhcp: &Field<'_>) -> bool {
    let is_address = |name| dhcp.text(name).is_empty() || dhcp.text(name).parse::<IpAddr>().is_ok();
    is_mac(dhcp.text("mac"))
        && ["ip.address", "ip.netmask", "ip.gateway"].into_iter().all(is_address)
}

fn report_unreadable(field: &Field<'_>, message: &str, role: Role, findings: &mut Findings) {
    if field.is_set() || role != Role::Unused {
        // Certain: tinkerbell `smee/internal/dhcp/conv.go` discards the whole interface if its
        // address, netmask or gateway does not parse, in `toDHCPData`.
        findings
            .invalid(&INTERFACE, field, message)
            .showing(field.str())
            .certain_if(field.is_set() && role == Role::Needed);
    }
}

fn check_address(ip: &Field<'_>, role: Role, findings: &mut Findings) {
    let [address, netmask, gateway] = ["address", "netmask", "gateway"].map(|name| ip.get(name));
    let Ok(parsed) = address.str().parse::<IpAddr>() else {
        let message = "must be an IP address, without a prefix length";
        return report_unreadable(&address, message, role, findings);
    };
    if parsed.is_ipv6() {
        findings.invalid(&DHCP, &address, "is not served, since Tinkerbell has no DHCPv6");
        return;
    }
    if netmask.str().parse::<std::net::Ipv4Addr>().is_err() {
        let message = "must be a netmask such as 255.255.255.0";
        return report_unreadable(&netmask, message, role, findings);
    }
    let Some(subnet) = ip::with_subnet(address.str(), netmask.str()) else {
        findings
            .invalid(&DHCP, &netmask, "should have all of its ones before its zeros")
            .showing(netmask.str());
        return;
    };
    if ip::is_network_or_broadcast(subnet) {
        findings.invalid(&DHCP, &address, "is its subnet's network or broadcast address");
    }
    match gateway.str().parse() {
        Err(_) if gateway.is_set() => {
            report_unreadable(&gateway, "must be an IP address", role, findings);
        }
        Ok(router) if router == parsed => {
            _ = findings.invalid(&DHCP, &gateway, "is the server's own address")
        }
        Ok(router) if ip::is_off_link(router, subnet) => {
            findings.invalid(&DHCP, &gateway, format!("is outside the subnet {}", subnet.trunc()));
        }
        _ => {}
    }
}

fn check_options(interface: &Field<'_>, findings: &mut Findings) {
    let (dhcp, netboot) = (interface.get("dhcp"), interface.get("netboot"));
    let mut doubt = |field: &Field<'_>, message: &str| _ = findings.invalid(&DHCP, field, message);
    for server in
        ["name_servers", "time_servers"].into_iter().flat_map(|list| dhcp.get(list).items())
    {
        if server.str().parse::<IpAddr>().is_err() {
            doubt(&server, "is dropped, since it is no IP address");
        }
    }
    let lease = dhcp.get("lease_time");
    if dhcp.get("ip").is_set() && (0..SHORTEST_LEASE).contains(&lease.int().unwrap_or_default()) {
        doubt(&lease, "should be at least 300 seconds; without it, the lease ends at once");
    }
    let has_own_installer = netboot.get("ipxe").is_set() || netboot.get("osie.kernel").is_set();
    if !matches!(dhcp.text("arch"), "" | "x86_64" | "aarch64") && !has_own_installer {
        doubt(
            &dhcp.get("arch"),
            "should be x86_64 or aarch64, after which the installer's files are named",
        );
    }
    let vlan = dhcp.get("vlan_id");
    if vlan.is_set()
        && !vlan.str().split(',').all(|id| id.parse().is_ok_and(|id: u16| (1..=4094).contains(&id)))
    {
        doubt(&vlan, "should be from 1 to 4094");
    }
    for file in ["osie.kernel", "osie.initrd"].map(|name| netboot.get(name)) {
        if file.str().contains("://") {
            doubt(&file, "should be a file's name, which is added to osie.baseURL");
        }
    }
    for url in ["osie.baseURL", "ipxe.url"].map(|name| netboot.get(name)) {
        if url.is_set() && !url.str().contains("://") && !url.str().starts_with('/') {
            doubt(&url, "should be an absolute URL");
        }
    }
}
