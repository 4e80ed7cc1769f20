//! Rules for `spec.bmc`.

use super::spec::{Bmc, NodeConfigSpec};
use crate::apis::metal3::Host;
use crate::policy::{Findings, Path, SPEC, rules};
use crate::syntax::bmc_address::{BmcAddress, Driver, Error};
use crate::syntax::mac::Mac;

rules! {
    /// Metal3 cannot register a server without a BMC address that it understands. It may not hold
    /// credentials, and its host may have no underscore, final dot or IPv6 zone.
    ADDRESS = deny "bmc-address";
    /// Current releases of Metal3 have dropped the vendors' own protocols in favour of Redfish.
    DRIVER_REMOVED = warn "bmc-driver-removed";
    /// Over plain HTTP, the BMC's password crosses the network unencrypted.
    PLAIN_HTTP = warn "bmc-plain-http";
    /// A host that nodegate took over goes on accepting any certificate from its BMC, as tmax's
    /// operator set it to. Verifying it unasked could cut off a running server.
    UNVERIFIED = warn "bmc-certificate-unverified";
    /// Metal3 needs exactly one user name and password to log in to the BMC. Give either
    /// `credentialsName`, or `username` and `password`.
    CREDENTIALS = deny "bmc-credentials";
    /// Whoever can read the NodeConfig, or the repository that holds it, can take over the server.
    PASSWORD_INLINE = warn "bmc-password-inline";
    /// IPMI carries at most 20 bytes of password, so a longer one is refused or cut short.
    PASSWORD_LENGTH = warn "bmc-password-length";
    /// Metal3 recognises a booting server by this address. With a wrong one it waits for ever. It
    /// may not be multicast or all zero, and a `libvirt` machine must have one.
    BOOT_MAC = deny "boot-mac";
    /// Most releases of Metal3 refuse a Redfish host that has no boot MAC, so the server would get
    /// no host. The newest find the address by inspection; with those, turn this rule off.
    BOOT_MAC_MISSING = warn "boot-mac-missing";
    /// Metal3 refuses a boot mode that it does not know, or that the BMC's driver cannot set. IPMI
    /// cannot set secure boot.
    BOOT_MODE = deny "boot-mode";
}

const BMC: Path<'static> = SPEC.field("bmc");
pub(super) const ADDRESS_FIELD: Path<'static> = BMC.field("address");
pub(super) const BOOT_MAC_FIELD: Path<'static> = BMC.field("bootMACAddress");
pub(super) const BOOT_MODE_FIELD: Path<'static> = BMC.field("bootMode");
pub(super) const CREDENTIALS_NAME_FIELD: Path<'static> = BMC.field("credentialsName");

const LONGEST_IPMI_PASSWORD: usize = 20;

/// Returns the address, if it is well formed.
pub(super) fn check(bmc: Option<&Bmc>, findings: &mut Findings) -> Option<BmcAddress> {
    let Some(bmc) = bmc else {
        findings.required(&ADDRESS, BMC, "must give the BMC's address and credentials");
        return None;
    };
    let address = check_address(&bmc.address, findings);
    let speaks_ipmi = address.as_ref().is_some_and(BmcAddress::speaks_ipmi);
    check_credentials(bmc, speaks_ipmi, findings);
    check_boot_mac(&bmc.boot_mac_address, address.as_ref().map(|address| address.driver), findings);
    if let Some(mode) = &bmc.boot_mode {
        findings.one_of(&BOOT_MODE, BOOT_MODE_FIELD, mode, &["UEFI", "UEFISecureBoot", "legacy"]);
        if mode == "UEFISecureBoot" && speaks_ipmi {
            findings
                .forbidden(&BOOT_MODE, BOOT_MODE_FIELD, "may not be UEFISecureBoot with IPMI")
                .hint("use a Redfish address, or UEFI");
        }
    }
    address
}

pub(super) const VERIFY_HINT: &str = "the host accepts any certificate from its BMC; set \
    spec.bmc.disableCertificateVerification to false to verify it, or to true to say that you know";

/// Whether the host skips the check of its BMC's certificate although the spec does not say so.
pub(super) fn skips_certificate_unasked(spec: &NodeConfigSpec, host: &Host) -> bool {
    let is_unasked =
        spec.bmc.as_ref().is_some_and(|b| b.disable_certificate_verification.is_none());
    let uses_tls = |address: BmcAddress| !address.speaks_ipmi() && !address.plain_http;
    host.keeps_own_settings
        && host.skips_certificate
        && is_unasked
        && BmcAddress::parse(&host.address).is_ok_and(uses_tls)
}

pub(super) fn check_certificate(spec: &NodeConfigSpec, host: &Host, findings: &mut Findings) {
    if skips_certificate_unasked(spec, host) {
        findings.required(&UNVERIFIED, BMC.field("disableCertificateVerification"), VERIFY_HINT);
    }
}

fn check_address(text: &str, findings: &mut Findings) -> Option<BmcAddress> {
    if text.is_empty() {
        findings.required(&ADDRESS, ADDRESS_FIELD, "must give the BMC's address");
        return None;
    }
    let address = BmcAddress::parse(text).inspect_err(|error| {
        let finding = findings.invalid(&ADDRESS, ADDRESS_FIELD, error.to_string()).showing(text);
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
        findings.invalid(&ADDRESS, ADDRESS_FIELD, message).showing(text);
    }
    if address.driver == Driver::Removed {
        findings
            .invalid(&DRIVER_REMOVED, ADDRESS_FIELD, "uses a driver that Metal3 has removed")
            .hint("use one of the Redfish schemes");
    }
    if address.plain_http {
        findings.invalid(&PLAIN_HTTP, ADDRESS_FIELD, "sends the password unencrypted");
    }
    Some(address)
}

fn check_credentials(bmc: &Bmc, speaks_ipmi: bool, findings: &mut Findings) {
    let (username, password) = (BMC.field("username"), BMC.field("password"));
    let inline = bmc.username.is_some() || bmc.password.is_some();
    match (inline, bmc.credentials_name.is_some()) {
        (false, true) => {}
        (false, false) => {
            let message = "must name a Secret with keys username and password";
            findings
                .required(&CREDENTIALS, CREDENTIALS_NAME_FIELD, message)
                .hint("or give username and password here");
        }
        (true, true) => {
            let message = "may not be set beside username or password";
            findings.forbidden(&CREDENTIALS, CREDENTIALS_NAME_FIELD, message);
        }
        (true, false) => {
            for (field, value) in [(username, &bmc.username), (password, &bmc.password)] {
                if value.as_ref().is_none_or(String::is_empty) {
                    findings.required(&CREDENTIALS, field, "must not be empty");
                }
            }
        }
    }
    let length = bmc.password.as_ref().map_or(0, String::len);
    if length > 0 {
        findings
            .invalid(&PASSWORD_INLINE, password, "is visible to all who can read this object")
            .hint("use credentialsName");
    }
    if speaks_ipmi && length > LONGEST_IPMI_PASSWORD {
        findings.invalid(&PASSWORD_LENGTH, password, "is longer than the 20 bytes of IPMI");
    }
}

fn check_boot_mac(text: &str, driver: Option<Driver>, findings: &mut Findings) {
    if text.is_empty() {
        if driver == Some(Driver::Libvirt) {
            findings.required(&BOOT_MAC, BOOT_MAC_FIELD, "must be given for a libvirt machine");
        } else if driver == Some(Driver::Redfish) {
            let message = "should be given, as most releases of Metal3 require it with Redfish";
            findings.required(&BOOT_MAC_MISSING, BOOT_MAC_FIELD, message);
        }
        return;
    }
    let message = match Mac::parse(text) {
        Some(mac) if mac.is_assignable() => return,
        Some(_) => "must be an interface's own address, not multicast or all zero",
        None => "must be six octets separated by colons, such as 00:00:5e:00:53:01",
    };
    findings.invalid(&BOOT_MAC, BOOT_MAC_FIELD, message).showing(text);
}
