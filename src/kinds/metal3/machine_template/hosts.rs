//! Whether a machine made from the template would find a host.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::MACHINE;
use super::spec::HostSelector;
use crate::apis::metal3::Host;
use crate::policy::{Findings, Json, Lookup, Origin, Request, Seen, rules};

rules! {
    /// No BareMetalHost in the template's namespace is both selected and free, so a new machine
    /// would wait. A free host is available or ready, has no consumer and no error, and is not
    /// paused, marked unhealthy or being deleted.
    NO_HOST = warn "metal3-no-host";
}

/// The hosts that a Metal3MachineTemplate selects, if any of its namespace are known.
pub(crate) fn selected(template: &Value, lookup: Lookup<'_>) -> Option<Vec<Arc<Seen<Host>>>> {
    let selector =
        Option::<HostSelector>::deserialize(template.at("spec.template.spec.hostSelector"))
            .ok()?
            .unwrap_or_default();
    let mut hosts =
        lookup.with_key::<Host>(template.namespace()).filter(|hosts| !hosts.is_empty())?;
    hosts.retain(|host| selector.matches(&host.labels));
    selector.is_well_formed().then_some(hosts)
}

pub(super) fn check<S>(selector: &HostSelector, request: &Request<'_, S>, findings: &mut Findings) {
    let namespace = request.new.raw.namespace();
    let is_selected = |host: &&Arc<Seen<Host>>| selector.matches(&host.labels);
    // Most of a fleet is taken, so those are read only to explain a warning.
    let free = request.lookup.with_key(&Host::free_key(namespace)).unwrap_or_default();
    if free.iter().any(|host| is_selected(&host)) {
        return;
    }
    let Some(hosts) = request.lookup.with_key::<Host>(namespace) else { return };
    // Files tell which hosts are free only if they were exported from a cluster.
    let is_known =
        request.caller.origin != Origin::File || hosts.iter().any(|host| !host.state.is_empty());
    if !is_known || !selector.is_well_formed() {
        return;
    }
    let message = match hosts.iter().filter(is_selected).count() {
        0 => "selects no BareMetalHost in this namespace".to_owned(),
        count => format!("selects no free BareMetalHost: {count} selected, all taken or not ready"),
    };
    findings.not_found(&NO_HOST, MACHINE.field("hostSelector"), message);
}
