//! What no two Hardware may share.

use super::HardwareSpec;
use crate::apis::metal3::Host;
use crate::apis::server::Server;
use crate::apis::tinkerbell::Hardware;
use crate::kinds::node_config::server::{self, Claim, Subject};
use crate::policy::{Field, Findings, Json, Path, Related, Request, Seen, rules};
use crate::syntax::mac::Mac;

rules! {
    /// Two servers with one agent id take each other's Workflows, and two that boot with one IP
    /// address get no metadata. One BMC or instance id for two, the address of a further interface,
    /// or either in another namespace, is a warning.
    DUPLICATE = deny "hardware-duplicate";
}

/// What becomes of two servers that share a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clash {
    MayWork,
    Fails,
    /// One runs the other's Workflows, and is wiped by them.
    Wipes,
}

/// Reports `field` if other Hardware has `key`. Another namespace may have a Tinkerbell of its own.
pub(super) fn check_unique(
    request: &Request<'_, HardwareSpec>,
    key: &str,
    field: &Field<'_>,
    clash: Clash,
    findings: &mut Findings,
) {
    let own = (request.new.namespace(), request.new.name());
    let is_other = |other: &Seen<Hardware>| other.id() != own;
    let Some(other) =
        field.is_set().then(|| request.lookup.confirmed_with_key(key, is_other).next()).flatten()
    else {
        return;
    };
    let is_beside = other.namespace == own.0;
    let whose = if is_beside {
        format!("Hardware {:?}", other.name)
    } else {
        "Hardware in another namespace".to_owned()
    };
    let finding = findings
        .duplicate(&DUPLICATE, field, format!("already belongs to {whose}"))
        .related(Related::of(&other, field, "it has the same"))
        .certain_if(clash != Clash::MayWork && is_beside);
    if clash == Clash::Wipes {
        finding.irreversible();
    }
}

/// Reports a MAC address that another object has too, if either of the two boots from it. Many
/// boards give their BMC's USB interface one fixed address, and discovery lists it with the rest.
pub(super) fn check_mac(
    request: &Request<'_, HardwareSpec>,
    mac: Mac,
    boots_from_it: bool,
    field: Path<'_>,
    findings: &mut Findings,
) {
    if boots_from_it || another_boots_from(request, mac) {
        // Certain: tinkerbell `pkg/backend/kube/hardware.go` finds no Hardware for a MAC address
        // that two have, in `FilterHardware`.
        let server = Server { bmc: None, boot_mac: Some(mac) };
        let subject = Subject::Tinkerbell(request.new.raw);
        server::check_duplicates(
            subject,
            &server,
            server::ServerFields { bmc: field, boot_mac: field },
            request.lookup,
            findings,
        );
    }
}

fn another_boots_from(request: &Request<'_, HardwareSpec>, mac: Mac) -> bool {
    let (lookup, key) = (request.lookup, mac.index_key());
    let is_other =
        |other: &Seen<Hardware>| other.id() != (request.new.namespace(), request.new.name());
    let is_boot_mac = |host: &Seen<Host>| Mac::parse(&host.boot_mac) == Some(mac);
    lookup.confirmed_with_key(&Hardware::boot_key(mac), is_other).next().is_some()
        || lookup.confirmed_with_key(&key, is_boot_mac).next().is_some()
        || lookup.confirmed_with_key::<Claim>(&key, |_| true).next().is_some()
}
