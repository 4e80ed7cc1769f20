//! Whether a machine made from the template would find a host.

use std::sync::Arc;

use super::MACHINE;
use crate::apis::metal3::Host;
use crate::model::Part;
use crate::model::machine::{HostSelector, MachineTemplate, Stock};
use crate::policy::{Findings, Lookup, Premise, Seen, rules};

rules! {
    /// No BareMetalHost in the template's namespace is both selected and free, so a new machine
    /// would wait. A free host is available or ready, has no consumer and no error, and is not
    /// paused, marked unhealthy or being deleted.
    NO_HOST = warn "metal3-no-host";
}

/// The hosts that `template` selects. It is `None` if the template picks no hosts, if its selector
/// cannot be evaluated, or if no host of its namespace is known.
pub(crate) fn selected(
    template: &Part<MachineTemplate>,
    lookup: Lookup<'_>,
) -> Option<Vec<Arc<Seen<Host>>>> {
    let Stock::Hosts(Some(selector)) = &template.servers.as_ref()?.stock else { return None };
    let mut hosts =
        lookup.with_key::<Host>(&template.id().namespace).filter(|hosts| !hosts.is_empty())?;
    hosts.retain(|host| selector.matches(&host.labels));
    selector.is_well_formed().then_some(hosts)
}

pub(super) fn check(
    selector: &HostSelector,
    namespace: &str,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) {
    // Most of a fleet is taken, so all hosts are read only to explain a warning.
    let free = lookup.with_key::<Host>(&Host::free_key(namespace)).unwrap_or_default();
    if !selector.is_well_formed() || free.iter().any(|host| selector.matches(&host.labels)) {
        return;
    }
    let Some(hosts) = lookup.with_key::<Host>(namespace) else { return };
    let message = match hosts.iter().filter(|host| selector.matches(&host.labels)).count() {
        0 => "selects no BareMetalHost in this namespace".to_owned(),
        count => format!("selects no free BareMetalHost: {count} selected, all taken or not ready"),
    };
    let finding = findings.not_found(&NO_HOST, MACHINE.field("hostSelector"), message);
    // A template in service has usually taken all its hosts, which is no news.
    finding.assuming(Premise::IsBeingWritten);
    // Files tell which hosts are free only if they were exported from a cluster, with their states.
    if hosts.iter().all(|host| host.state.is_empty()) {
        finding.assuming(Premise::IsFromCluster);
    }
}
