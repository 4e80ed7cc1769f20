//! The Hardware that a template can get, in the order in which the provider picks it.

use std::cmp::Reverse;
use std::sync::Arc;

use super::spec::{HardwareAffinity, Machine};
use super::{BOOT_OPTIONS, MACHINE};
use crate::apis::tinkerbell::Hardware;
use crate::kinds::tinkerbell::boot::Mode;
use crate::policy::{Findings, Lookup, Path, Rule, Seen, rules};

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

impl HardwareAffinity {
    /// The Hardware that matches, claimed or not, by namespace and name. `None` if that is unknown.
    pub(super) fn matching(&self, lookup: Lookup<'_>) -> Option<Vec<Host>> {
        if self.required.is_empty() {
            return lookup.all();
        }
        let mut hosts = Vec::new();
        for selector in self.required.iter().take(MOST_TERMS).map(|term| &term.label_selector) {
            hosts.extend(selector.select::<Hardware>(None, lookup)?);
        }
        if self.required.len() > 1 {
            hosts.sort_by(|a, b| a.id().cmp(&b.id()));
            hosts.dedup_by(|a, b| Arc::ptr_eq(a, b));
        }
        (self.required.len() <= MOST_TERMS).then_some(hosts)
    }

    /// The weight of the last preferred term that matches. The provider does not add them up.
    pub(super) fn score(&self, host: &Hardware) -> i32 {
        let mut terms = self.preferred.iter();
        let last =
            terms.rfind(|term| term.hardware_affinity_term.label_selector.matches(&host.labels));
        last.map_or(0, |term| term.weight)
    }

    pub(super) fn ranked(&self, lookup: Lookup<'_>) -> Option<Vec<Host>> {
        let mut hosts = self.matching(lookup)?;
        hosts.sort_by_cached_key(|host| (host.is_claimed, Reverse(self.score(host))));
        Some(hosts)
    }
}

/// Each term is a pass over the fleet, so an absurd number of them leaves it unchecked.
const MOST_TERMS: usize = 64;

/// Why the boot options would not work on this host.
pub(super) fn boot_fault(machine: &Machine, host: &Hardware) -> Option<&'static str> {
    if machine.boot_options.boot_mode.is_empty() || machine.boot_options.boot_mode == "none" {
        None
    } else if host.bmc.is_empty() {
        Some("has no bmcRef")
    } else if Mode::of(&machine.boot_options) == Mode::Iso && !host.has_mac_as_id() {
        Some("has an instance id that is no MAC address")
    } else {
        None
    }
}

/// The Hardware that a TinkerbellMachineTemplate selects, if any is known.
pub(crate) fn selected(
    template: &serde_json::Value,
    lookup: Lookup<'_>,
) -> Option<Vec<Arc<Seen<Hardware>>>> {
    let affinity = template
        .pointer("/spec/template/spec/hardwareAffinity")
        .unwrap_or(&serde_json::Value::Null);
    let affinity: Option<HardwareAffinity> = serde::Deserialize::deserialize(affinity).ok()?;
    affinity.unwrap_or_default().matching(lookup).filter(|found| !found.is_empty())
}

pub(super) fn check(
    machine: &Machine,
    namespace: &str,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) {
    let Some(matching) = machine.hardware_affinity.matching(lookup) else { return };
    let free: Vec<_> = matching.iter().filter(|host| !host.is_claimed).collect();
    if free.is_empty() {
        let message = if matching.is_empty() {
            "matches no Hardware"
        } else {
            "matches only Hardware that is claimed"
        };
        findings.not_found(&UNAVAILABLE, AFFINITY, message);
    }
    let mut report = |rule: &'static Rule, field, fault: &dyn Fn(&Host) -> Option<&'static str>| {
        let faulty: Vec<_> = free.iter().filter_map(|host| Some((host, fault(host)?))).collect();
        // The caller may have no right to know what other namespaces hold.
        let own = faulty.iter().find(|(host, _)| host.namespace == namespace);
        let Some((host, fault)) = own.or(faulty.first()) else { return };
        let which = if own.is_some() { format!("{:?}", host.name) } else { "one".to_owned() };
        let message = format!(
            "{} of {} free Hardware may not work: {which} {fault}",
            faulty.len(),
            free.len()
        );
        findings.invalid(rule, field, message);
    };
    report(&INCOMPLETE, AFFINITY, &|host| host.lacks);
    report(&BOOT, BOOT_OPTIONS.field("bootMode"), &|host| boot_fault(machine, host));
    report(&NAMESPACE, AFFINITY, &|host| {
        (host.namespace != namespace).then_some("is in another namespace")
    });
}
