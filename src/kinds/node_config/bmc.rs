//! Rules for `spec.bmc`.

use super::spec::{Bmc, NodeConfigSpec};
use crate::apis::metal3::Host;
use crate::checks::bmc::{ADDRESS, BOOT_MAC, check_address, check_boot_mac, check_boot_mode};
use crate::policy::{Findings, Path, SPEC, rules};
use crate::syntax::bmc_address::{BmcAddress, Driver};

rules! {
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
    /// Most releases of Metal3 refuse a Redfish host that has no boot MAC, so the server would get
    /// no host. The newest find the address by inspection; with those, turn this rule off.
    BOOT_MAC_MISSING = warn "boot-mac-missing";
}

const BMC: Path<'static> = SPEC.field("bmc");
pub(super) const ADDRESS_FIELD: Path<'static> = BMC.field("address");
pub(super) const BOOT_MAC_FIELD: Path<'static> = BMC.field("bootMACAddress");
pub(super) const BOOT_MODE_FIELD: Path<'static> = BMC.field("bootMode");
pub(super) const CREDENTIALS_NAME_FIELD: Path<'static> = BMC.field("credentialsName");
const USERNAME_FIELD: Path<'static> = BMC.field("username");
const PASSWORD_FIELD: Path<'static> = BMC.field("password");

const LONGEST_IPMI_PASSWORD: usize = 20;

/// Returns the address, if it is well formed.
pub(super) fn check(bmc: Option<&Bmc>, findings: &mut Findings) -> Option<BmcAddress> {
    let Some(bmc) = bmc else {
        findings.required(&ADDRESS, BMC, "must give the BMC's address and credentials");
        return None;
    };
    let address = check_address(&bmc.address, ADDRESS_FIELD, findings);
    if address.as_ref().is_some_and(|address| address.plain_http) {
        findings.invalid(&PLAIN_HTTP, ADDRESS_FIELD, "sends the password unencrypted");
    }
    check_credentials(bmc, findings);
    check_inline_password(bmc, address.as_ref(), findings);
    check_boot_mac(&bmc.boot_mac_address, BOOT_MAC_FIELD, findings);
    if let Some(address) = &address
        && bmc.boot_mac_address.is_empty()
    {
        check_missing_boot_mac(address.driver, findings);
    }
    if let Some(mode) = &bmc.boot_mode {
        check_boot_mode(mode, address.as_ref(), BOOT_MODE_FIELD, findings);
    }
    address
}

fn check_missing_boot_mac(driver: Driver, findings: &mut Findings) {
    match driver {
        Driver::Libvirt => {
            // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
            // requires it in `validateBMCAccess`.
            findings.required(&BOOT_MAC, BOOT_MAC_FIELD, "must be given for a libvirt machine");
        }
        Driver::Redfish => {
            let message = "should be given, as most releases of Metal3 require it with Redfish";
            findings.required(&BOOT_MAC_MISSING, BOOT_MAC_FIELD, message);
        }
        _ => {}
    }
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

fn check_credentials(bmc: &Bmc, findings: &mut Findings) {
    let inline = bmc.username.is_some() || bmc.password.is_some();
    // Certain: baremetal-operator `pkg/hardwareutils/bmc/credentials.go` requires a user name and a
    // password in `Validate`. A host names only one Secret for them.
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
            for (field, value) in [(USERNAME_FIELD, &bmc.username), (PASSWORD_FIELD, &bmc.password)]
            {
                if value.as_ref().is_none_or(String::is_empty) {
                    findings.required(&CREDENTIALS, field, "must not be empty");
                }
            }
        }
    }
}

fn check_inline_password(bmc: &Bmc, address: Option<&BmcAddress>, findings: &mut Findings) {
    let length = bmc.password.as_ref().map_or(0, String::len);
    if length > 0 {
        findings
            .invalid(&PASSWORD_INLINE, PASSWORD_FIELD, "is visible to all who can read this object")
            .hint("use credentialsName");
    }
    if address.is_some_and(BmcAddress::speaks_ipmi) && length > LONGEST_IPMI_PASSWORD {
        findings.invalid(&PASSWORD_LENGTH, PASSWORD_FIELD, "is longer than the 20 bytes of IPMI");
    }
}
