//! What Tinkerbell tells an interface besides its address: DHCP options, and what to boot.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use super::interfaces::{Dhcp, Interface};
use crate::policy::{Findings, Path, rules};

rules! {
    /// DHCP carries name servers and time servers as IP addresses, so Tinkerbell drops any other.
    SERVER = warn "hardware-dhcp-server" in "hardware-dhcp";
    /// A lease that ends while the installer boots takes the server's address away.
    LEASE = warn "hardware-dhcp-lease" in "hardware-dhcp";
    /// No VLAN has an id outside 1 to 4094.
    VLAN = warn "hardware-dhcp-vlan" in "hardware-dhcp";
    /// The server gets no installer to boot, because its architecture, a file's name or a URL does
    /// not lead to one.
    INSTALLER = warn "hardware-installer" in "hardware-dhcp";
}

const SHORTEST_LEASE_SECONDS: i64 = 300;
const VLAN_IDS: RangeInclusive<u16> = 1..=4094;

/// `path` is that of the interface.
pub(super) fn check(interface: &Interface, path: Path<'_>, findings: &mut Findings) {
    check_dhcp(&interface.dhcp, path.field("dhcp"), findings);
    check_installer(interface, path, findings);
}

fn check_dhcp(dhcp: &Dhcp, path: Path<'_>, findings: &mut Findings) {
    for (list, servers) in
        [("name_servers", &dhcp.name_servers), ("time_servers", &dhcp.time_servers)]
    {
        for (field, server) in path.field(list).items(servers) {
            if server.parse::<IpAddr>().is_err() {
                findings.invalid(&SERVER, field, "is dropped, since it is no IP address");
            }
        }
    }
    if dhcp.ip.is_some() && (0..SHORTEST_LEASE_SECONDS).contains(&dhcp.lease_time) {
        let message = "should be at least 300 seconds; without it, the lease ends at once";
        findings.invalid(&LEASE, path.field("lease_time"), message);
    }
    let is_vlan = |id: &str| id.parse().is_ok_and(|id| VLAN_IDS.contains(&id));
    if !dhcp.vlan_id.is_empty() && !dhcp.vlan_id.split(',').all(is_vlan) {
        findings.invalid(&VLAN, path.field("vlan_id"), "should be from 1 to 4094");
    }
}

fn check_installer(interface: &Interface, path: Path<'_>, findings: &mut Findings) {
    let ipxe = interface.netboot.ipxe.as_ref();
    let osie = &interface.netboot.osie;
    let has_own_installer = ipxe.is_some() || !osie.kernel.is_empty();
    if !has_own_installer && !matches!(interface.dhcp.arch.as_str(), "" | "x86_64" | "aarch64") {
        let message = "should be x86_64 or aarch64, after which the installer's files are named";
        findings.invalid(&INSTALLER, path.field("dhcp.arch"), message);
    }
    let netboot = path.field("netboot");
    for (field, file) in [("osie.kernel", &osie.kernel), ("osie.initrd", &osie.initrd)] {
        if file.contains("://") {
            let message = "should be a file's name, which is added to osie.baseURL";
            findings.invalid(&INSTALLER, netboot.field(field), message);
        }
    }
    let script_url = ipxe.map_or("", |script| &script.url);
    for (field, url) in [("osie.baseURL", osie.base_url.as_str()), ("ipxe.url", script_url)] {
        if !url.is_empty() && !url.contains("://") && !url.starts_with('/') {
            findings.invalid(&INSTALLER, netboot.field(field), "should be an absolute URL");
        }
    }
}
