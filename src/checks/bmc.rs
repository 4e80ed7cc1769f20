//! How Metal3 reaches and boots a server.

use crate::policy::{Findings, Path, rules};
use crate::syntax::bmc_address::{BmcAddress, Driver, Error};
use crate::syntax::mac::Mac;

rules! {
    /// Metal3 cannot register a server without a BMC address that it understands. Its host may have
    /// no underscore, final dot or IPv6 zone. Credentials in it are refused in a NodeConfig, and
    /// are a warning in a BareMetalHost, where Metal3 ignores them.
    ADDRESS = deny "bmc-address";
    /// Current releases of Metal3 have dropped the vendors' own protocols in favour of Redfish.
    DRIVER_REMOVED = warn "bmc-driver-removed";
    /// Metal3 reads the power state from this path, so it must name one Redfish system, or be left
    /// out if there is only one. A path that only looks odd is a warning, since proxies change it.
    REDFISH_PATH = deny "redfish-path";
    /// The parts of the address do not go together, so Metal3 will probably not reach the BMC or
    /// not boot the server.
    ADDRESS_SUSPICIOUS = warn "bmc-address-suspicious";
    /// Metal3 recognises a booting server by this address. With a wrong one it waits for ever. A
    /// `libvirt` machine must have one. A multicast or all-zero one is a warning, since a server
    /// that boots from virtual media or is already installed can do without.
    BOOT_MAC = deny "boot-mac";
    /// Metal3 refuses a boot mode that it does not know, or that the BMC's driver cannot set. IPMI
    /// cannot set secure boot.
    BOOT_MODE = deny "boot-mode";
    /// Metal3 refuses a new BMC address unless the host is registering or detached. On creating a
    /// NodeConfig it only warns, so that a restore goes through.
    ADDRESS_IMMUTABLE = deny "bmc-address-immutable";
    /// Metal3 refuses any change to a boot MAC address once it is set. On creating a NodeConfig it only
    /// warns, so that a restore goes through.
    BOOT_MAC_IMMUTABLE = deny "boot-mac-immutable";
}

/// Returns the address, if it is well formed.
pub(crate) fn check_address(
    text: &str,
    field: Path<'_>,
    findings: &mut Findings,
) -> Option<BmcAddress> {
    // Certain: baremetal-operator `internal/controller/metal3.io/baremetalhost_controller.go`
    // refuses an empty address in `buildAndValidateBMCCredentials`.
    if text.is_empty() {
        findings.required(&ADDRESS, field, "must give the BMC's address");
        return None;
    }
    // Certain: baremetal-operator `pkg/hardwareutils/bmc/access.go` refuses an unknown scheme in
    // `NewAccessDetails`, and a malformed host in `checkDNSValid`. Nothing can be reached at a port
    // or an IP address that is out of range.
    let address = BmcAddress::parse(text).inspect_err(|error| {
        let finding = findings.invalid(&ADDRESS, field, error.to_string()).showing(text);
        if *error == Error::Credentials {
            finding.hint("put them in a Secret, and name it in credentialsName");
        } else if text.starts_with("http") && *error == Error::Scheme {
            finding.hint("for Redfish, start with redfish://");
        }
    });
    let address = address.ok()?;
    if !address.has_strict_host {
        let message =
            "must have a host with no underscore, final dot or IPv6 zone, which Metal3 refuses";
        findings.invalid(&ADDRESS, field, message).showing(text);
    }
    if address.driver == Driver::Removed {
        findings
            .invalid(&DRIVER_REMOVED, field, "uses a driver that Metal3 has removed")
            .hint("use one of the Redfish schemes");
    }
    check_parts_agree(text, &address, field, findings);
    Some(address)
}

fn check_parts_agree(text: &str, address: &BmcAddress, field: Path<'_>, findings: &mut Findings) {
    let text = text.to_lowercase();
    if address.speaks_ipmi() && text.contains("/redfish/") {
        let message = "has a Redfish path, which IPMI ignores; start it with redfish://";
        findings.invalid(&ADDRESS_SUSPICIOUS, field, message);
    }
    if address.driver != Driver::Redfish {
        return;
    }
    check_redfish_path(&address.path, field, findings);
    // Only Dell calls its systems `System.Embedded.N`.
    let is_dell = text.contains("system.embedded.");
    if let Some(message) = port_mismatch(address) {
        findings.invalid(&ADDRESS_SUSPICIOUS, field, message);
    } else if is_dell && text.starts_with("redfish-virtualmedia") {
        let message = "looks like a Dell BMC, whose older firmware needs idrac-virtualmedia";
        findings.invalid(&ADDRESS_SUSPICIOUS, field, message);
    }
}

fn check_redfish_path(path: &str, field: Path<'_>, findings: &mut Findings) {
    const MESSAGE: &str = "must have the path of a system, such as /redfish/v1/Systems/1";
    let lower_case = path.to_lowercase();
    let is_meant_as_redfish = lower_case.contains("redfish") || lower_case.contains("systems");
    match Vec::from_iter(path.split('/').skip(1))[..] {
        // Certain: sushy `sushy/resources/system/system.py` requires `Boot` of a `System`, which a
        // collection, a manager and a chassis lack.
        ["redfish", "v1", "Systems"] | ["redfish", "v1", "Managers" | "Chassis", ..] => {
            findings.invalid(&REDFISH_PATH, field, MESSAGE);
        }
        [.., "redfish", "v1", "Systems", _] => {}
        _ if is_meant_as_redfish => {
            findings.invalid(&REDFISH_PATH, field, MESSAGE).doubtful();
        }
        _ => {}
    }
}

/// How a Redfish address names the well-known port of another protocol, if it does.
fn port_mismatch(address: &BmcAddress) -> Option<&'static str> {
    match address.port {
        623 => Some("has IPMI's port"),
        80 if !address.plain_http => Some("speaks HTTPS to port 80; add +http to the scheme"),
        443 if address.plain_http => Some("speaks plain HTTP to port 443; remove +http"),
        _ => None,
    }
}

/// An empty address passes, because only the caller knows whether one is required.
pub(crate) fn check_boot_mac(text: &str, field: Path<'_>, findings: &mut Findings) {
    match Mac::parse(text) {
        _ if text.is_empty() => {}
        Some(mac) if mac.is_assignable() => {}
        Some(_) => {
            let message = "should be an interface's own address, not multicast or all zero";
            findings.invalid(&BOOT_MAC, field, message).showing(text).doubtful();
        }
        None => {
            // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` gives
            // `BootMACAddress` this pattern.
            let message = "must be six octets separated by colons, such as 00:00:5e:00:53:01";
            findings.invalid(&BOOT_MAC, field, message).showing(text);
        }
    }
}

pub(crate) fn check_boot_mode(
    mode: &str,
    bmc: Option<&BmcAddress>,
    field: Path<'_>,
    findings: &mut Findings,
) {
    // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` lists the values
    // of `BootMode`.
    findings.one_of(&BOOT_MODE, field, mode, &["UEFI", "UEFISecureBoot", "legacy"]);
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses secure boot with IPMI in `validateBMCAccess`.
    if mode == "UEFISecureBoot" && bmc.is_some_and(BmcAddress::speaks_ipmi) {
        findings
            .forbidden(&BOOT_MODE, field, "may not be UEFISecureBoot with IPMI")
            .hint("use a Redfish address, or UEFI");
    }
}
