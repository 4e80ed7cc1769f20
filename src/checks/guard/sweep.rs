//! The guard against deleting a Namespace or a CRD that takes servers or machines in use with it.

use super::MOST_NAMED;
use super::deletion::{deletion_verb, refuse_deletion};
use crate::effects::Basis;
use crate::effects::sweep::{Sweep, SweptServer};
use crate::policy::{Action, Findings, Freshness, InView, Premise, Request, Resource};
use crate::syntax::text::first_few;

/// What the deletion does to the machines of Cluster API.
pub(crate) struct SweptMachines {
    /// As in "wipe 3 machines of Cluster lab/edge". It is `None` if none are known to be in use.
    pub loss: Option<String>,
    pub is_complete: bool,
}

/// Denies deleting `request.new`, unless someone has consented.
pub(crate) fn refuse_sweep<S>(
    request: &Request<'_, S>,
    resource: Resource,
    machines: &SweptMachines,
    findings: &mut Findings,
) {
    // A cache is good enough to refuse by, but a watch that has fallen silent would admit a wipe.
    let mut servers = at_risk(request, Freshness::MayLag);
    if !servers.found.iter().any(|server| server.effect.basis == Basis::Known) {
        servers = at_risk(request, Freshness::Current);
    }
    let is_complete = servers.is_complete && machines.is_complete;
    let mut refuse = |servers: &[SweptServer], premise, is_complete: bool| {
        let Some(message) = describe(servers, machines, is_complete) else { return };
        let places = Vec::from_iter(servers.iter().take(MOST_NAMED).map(|it| it.place.clone()));
        for finding in findings.added_by(|it| refuse_deletion(request, resource, message, it)) {
            finding.assuming(premise).related.clone_from(&places);
        }
    };
    // Files are all that there is to see of a manifest.
    refuse(&servers.found, Premise::IsManifest, true);
    // In a cluster, a host without a status is one that Metal3 has not yet touched.
    servers.found.retain(|server| server.effect.basis == Basis::Known);
    refuse(&servers.found, Premise::IsFromCluster, is_complete);
}

/// A host of which nothing is known gets a warning of its own, and is not among these.
fn at_risk<S>(request: &Request<'_, S>, freshness: Freshness) -> InView<SweptServer> {
    let mut servers = Sweep::read(request.new.raw).servers(request.lookup, freshness);
    servers.found.retain(|SweptServer { effect, consent, .. }| {
        effect.destroys() && effect.basis != Basis::Unknown && !consent.holds_at(request.now)
    });
    servers
}

fn describe(
    servers: &[SweptServer],
    machines: &SweptMachines,
    is_complete: bool,
) -> Option<String> {
    // Certain: baremetal-operator `internal/controller/metal3.io/host_state_machine.go` deprovisions or
    // switches off each host that goes with the object in `checkInitiateDelete`.
    let actions = [Action::Wipe, Action::PowerOff, Action::Release];
    let of_servers = actions.into_iter().filter_map(|action| loss(action, servers));
    let losses = Vec::from_iter(of_servers.chain(machines.loss.clone()));
    match (losses.is_empty(), is_complete) {
        (true, true) => None,
        (true, false) => {
            Some("nodegate could not read just now whether it holds machines in use".to_owned())
        }
        (false, _) => Some(format!("deleting it would {}", losses.join(", and "))),
    }
}

/// Says which of `servers` meet with `action`, as in "wipe lab/a, lab/b and 3 more".
fn loss(action: Action, servers: &[SweptServer]) -> Option<String> {
    let hit = servers.iter().filter(|server| server.effect.action == action);
    let name = |server: &SweptServer| format!("{}/{}", server.place.namespace, server.place.name);
    let names = Vec::from_iter(hit.map(name));
    (!names.is_empty())
        .then(|| format!("{} {}", deletion_verb(action), first_few(&names, MOST_NAMED)))
}
