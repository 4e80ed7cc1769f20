//! `spec.interfaces`, from which Tinkerbell answers DHCP and network boots.

use std::collections::HashSet;
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{HardwareSpec, check_unique};
use crate::apis::server::Server;
use crate::apis::tinkerbell::Hardware;
use crate::kinds::node_config::server::{self, Subject};
use crate::policy::{Cause, Field, Findings, Json, Request, SPEC, rules};
use crate::syntax::ip;
use crate::syntax::mac::Mac;

rules! {
    /// Tinkerbell cannot read this interface, or never finds it, so the server gets no DHCP answer
    /// and does not boot. A MAC address is looked up as text, in lower case.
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

pub(super) fn check(request: &Request<'_, HardwareSpec>, findings: &mut Findings) {
    let (hardware, mut macs) = (request.new.raw, HashSet::new());
    for (index, interface) in Field::root(hardware).get("spec.interfaces").items().enumerate() {
        let (dhcp, mac) = (interface.get("dhcp"), interface.get("dhcp.mac"));
        let parsed = Mac::parse(mac.str());
        // An InfiniBand address is longer.
        let is_long = mac.str().split(':').count() > 6;
        if mac.is_set()
            && !is_long
            && (parsed.is_none() || mac.str().contains(|c: char| c.is_ascii_uppercase()))
        {
            let message = "must be six octets in lower case, separated by colons";
            findings.invalid(&INTERFACE, &mac, message).showing(mac.str());
        } else if parsed.is_some() && !macs.insert(mac.str()) {
            findings.add(
                Cause::Duplicate,
                &DHCP,
                &mac,
                "is that of an earlier interface, which wins",
            );
        } else {
            let interfaces = SPEC.field("interfaces");
            let path = interfaces.index(index);
            let (server, field) = (Server { bmc: None, boot_mac: parsed }, path.field("dhcp.mac"));
            server::check_duplicates(
                Subject::Tinkerbell(hardware),
                &server,
                [field; 2],
                request.lookup,
                findings,
            );
        }
        if dhcp.get("ip").is_set() {
            check_address(&dhcp.get("ip"), findings);
            let address = dhcp.get("ip.address");
            check_unique(
                request,
                &Hardware::key("ip", "", address.str()),
                &address,
                true,
                findings,
            );
        }
        if !interface.value.flag("disableDhcp") && mac.is_set() {
            check_options(&interface, findings);
        }
    }
}

fn check_address(ip: &Field<'_>, findings: &mut Findings) {
    let [address, netmask, gateway] = ["address", "netmask", "gateway"].map(|name| ip.get(name));
    let Ok(parsed) = address.str().parse::<IpAddr>() else {
        findings
            .invalid(&INTERFACE, &address, "must be an IP address, without a prefix length")
            .showing(address.str());
        return;
    };
    if parsed.is_ipv6() {
        findings.invalid(&DHCP, &address, "is not served, since Tinkerbell has no DHCPv6");
        return;
    }
    if netmask.str().parse::<std::net::Ipv4Addr>().is_err() {
        findings
            .invalid(&INTERFACE, &netmask, "must be a netmask such as 255.255.255.0")
            .showing(netmask.str());
        return;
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
            _ = findings
                .invalid(&INTERFACE, &gateway, "must be an IP address")
                .showing(gateway.str())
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
