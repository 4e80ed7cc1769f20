//! Whether the Hardware that a template selects is there, and would work.

use std::sync::Arc;

use super::spec::Machine;
use super::{BOOT_OPTIONS, MACHINE};
use crate::apis::tinkerbell::Hardware;
use crate::kinds::tinkerbell::boot::Mode;
use crate::policy::{Findings, Lookup, Path, Seen, rules};

rules! {
    /// Machines made from the template wait until Hardware matches and is free. It may come later,
    /// or live in another cluster.
    UNAVAILABLE = warn "hardware-unavailable";
    /// The provider claims Hardware first and checks it later, so a machine sticks on a host that
    /// lacks an IP address, a disk or an instance id.
    INCOMPLETE = warn "hardware-incomplete";
    /// Boot options are ignored on Hardware without a BMC, and Tinkerbell's ISO server needs the
    /// instance id to be a MAC address.
    BOOT = warn "hardware-boot";
    /// The provider picks Hardware from every namespace, but before v0.7.0 can use only that of
    /// the machine's own.
    NAMESPACE = warn "hardware-namespace";
}

const AFFINITY: Path<'static> = MACHINE.field("hardwareAffinity");

pub(super) type Host = Arc<Seen<Hardware>>;

/// Why the boot options would not work on this host.
pub(super) fn boot_fault(machine: &Machine, host: &Hardware) -> Option<&'static str> {
    if !machine.boot_options.uses_bmc() {
        None
    } else if host.bmc.is_empty() {
        Some("has no bmcRef")
    } else if Mode::of(&machine.boot_options) == Mode::Iso && !host.has_mac_as_id() {
        Some("has an instance id that is no MAC address")
    } else {
        None
    }
}

pub(super) fn check(
    machine: &Machine,
    namespace: &str,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) {
    let Some(matching) = machine.hardware_affinity.matching(lookup) else { return };
    let free = Vec::from_iter(matching.iter().filter(|host| !host.is_claimed));
    if matching.is_empty() {
        findings.not_found(&UNAVAILABLE, AFFINITY, "matches no Hardware");
    } else if free.is_empty() {
        findings.not_found(&UNAVAILABLE, AFFINITY, "matches only Hardware that is claimed");
    }
    if let Some(message) = describe_faulty(&free, namespace, |host| host.lacks) {
        findings.invalid(&INCOMPLETE, AFFINITY, message);
    }
    if let Some(message) = describe_faulty(&free, namespace, |host| boot_fault(machine, host)) {
        findings.invalid(&BOOT, BOOT_OPTIONS.field("bootMode"), message);
    }
    let elsewhere =
        |host: &Host| (host.namespace != namespace).then_some("is in another namespace");
    if let Some(message) = describe_faulty(&free, namespace, elsewhere) {
        findings.invalid(&NAMESPACE, AFFINITY, message);
    }
}

/// Says how many of the `free` hosts have a fault, with one of them as an example.
fn describe_faulty(
    free: &[&Host],
    namespace: &str,
    fault_of: impl Fn(&Host) -> Option<&'static str>,
) -> Option<String> {
    let faulty = Vec::from_iter(free.iter().filter_map(|host| Some((host, fault_of(host)?))));
    // The caller may have no right to know what other namespaces hold.
    let example = match faulty.iter().find(|(host, _)| host.namespace == namespace) {
        Some((host, fault)) => format!("{:?} {fault}", host.name),
        None => faulty.first().map(|(_, fault)| format!("one {fault}"))?,
    };
    Some(format!("{} of {} free Hardware may not work: {example}", faulty.len(), free.len()))
}
