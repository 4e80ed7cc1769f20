//! Whether a machine is a Node of the cluster in which nodegate runs. If nodegate stopped that
//! machine, nothing might be left to start it again.

use std::net::IpAddr;

use serde_json::Value;

use super::membership;
use crate::apis::identity::{MachineIdentity, NOT_NODE, provider_key};
use crate::policy::{Findings, Json, Lookup, Path, Resource, Seen, View, rules};

rules! {
    /// Powering off the cluster in which nodegate runs leaves nothing to wake it. It is a warning
    /// if nothing asks for sleep yet, or if a Node and a host only share a name or an address.
    /// Whatever admission says, nodegate does not stop such a machine.
    OWN_NODE = guard "own-node";
}

pub(crate) const NODE: Resource =
    Resource { namespaced: false, ..Resource::new("", "v1", "Node", "nodes") };

/// A Node of nodegate's own cluster. It is found by its provider ID, or else by its short names and
/// its addresses.
pub(crate) struct Node {
    keys: Vec<String>,
    names: Vec<String>,
    addresses: Vec<IpAddr>,
    /// Whether its provider ID says which machine it is. Its names and addresses are then ignored.
    is_identified: bool,
}

impl View for Node {
    const RESOURCE: Resource = NODE;

    fn read(node: &Value) -> Self {
        let provider = provider_key(node.text("spec.providerID"));
        let uid =
            node.label("metal3.io/uuid").and_then(|id| provider_key(&format!("metal3://{id}")));
        // OpenShift names the Machines of its control plane after the cluster's infraID.
        let machine = node.annotation("machine.openshift.io/machine").unwrap_or_default();
        let infra_id = machine.rsplit('/').next().and_then(|name| name.rsplit_once("-master-"));
        let mut names = vec![node.name().to_owned()];
        let mut addresses = Vec::new();
        for entry in node.list("status.addresses") {
            match entry.text("address").parse() {
                Ok(address) => addresses.push(address),
                Err(_) => names.push(entry.text("address").to_owned()),
            }
        }
        let is_identified = provider.is_some();
        let keys = [provider, uid, infra_id.map(|(id, _)| infra_key(id))];
        Self { keys: keys.into_iter().flatten().collect(), names, addresses, is_identified }
    }

    fn keys(node: &Seen<Self>) -> Vec<String> {
        let likeness = likeness_keys(&node.names, &node.addresses).filter(|_| !node.is_identified);
        node.keys.iter().cloned().chain(likeness).collect()
    }
}

fn infra_key(infra_id: &str) -> String {
    format!("infraID {infra_id}")
}

fn likeness_keys(names: &[String], addresses: &[IpAddr]) -> impl Iterator<Item = String> {
    let names = names.iter().map(|name| format!("name {}", short(name).to_lowercase()));
    names.chain(addresses.iter().map(|address| format!("address {address}")))
}

fn short(name: &str) -> &str {
    name.split_once('.').map_or(name, |(first, _)| first)
}

/// A name without a domain matches the same name in any domain.
fn is_same_name(a: &str, b: &str) -> bool {
    let is_same =
        [(a, b), (short(a), b), (a, short(b))].iter().any(|(a, b)| a.eq_ignore_ascii_case(b));
    is_same && short(a) != "localhost"
}

/// The Node that a machine is, or may be.
pub(crate) struct Match {
    pub node: String,
    pub is_certain: bool,
}

impl Match {
    /// Continues a sentence about the machine.
    pub(crate) fn describe(&self) -> String {
        let Self { node, is_certain } = self;
        if *is_certain {
            return format!("is Node {node} of the cluster in which nodegate runs");
        }
        format!(
            "has the name or address of Node {node} of the cluster in which nodegate runs; \
             if it is another machine, annotate it with {NOT_NODE}={node}"
        )
    }
}

pub(crate) fn find(machine: &MachineIdentity, lookup: Lookup<'_>) -> Option<Match> {
    let nodes = |key: &String| lookup.with_key::<Node>(key).unwrap_or_default();
    // A Node's provider ID may hold the uid that the host had before it was moved to this cluster.
    // The host's Machine still has that ID.
    let inherited = membership::machine_of(machine, lookup).and_then(|it| it.provider_key.clone());
    if let Some(node) = machine.keys.iter().chain(&inherited).flat_map(nodes).next() {
        return Some(Match { node: node.name.clone(), is_certain: true });
    }
    let alike = likeness_keys(&machine.host_names, &machine.addresses).flat_map(|key| nodes(&key));
    let matches = alike.filter_map(|node| match_by_likeness(machine, &node));
    matches.min_by_key(|found| !found.is_certain)
}

/// A shared name together with a shared address is certain. Either alone is only a suspicion.
fn match_by_likeness(machine: &MachineIdentity, node: &Seen<Node>) -> Option<Match> {
    let is_its = |name: &String| machine.host_names.iter().any(|own| is_same_name(own, name));
    let by_name = node.names.iter().any(is_its);
    let by_address = node.addresses.iter().any(|address| machine.addresses.contains(address));
    // Only a bare-metal host that Cluster API does not use is suspected. Cluster API would have
    // given its Node a provider ID, and clouds reuse names and addresses.
    let may_be_suspected = machine
        .host
        .as_ref()
        .is_some_and(|host| host.consumer.is_none() && !host.not_nodes.contains(&node.name));
    let is_certain = by_name && by_address;
    let is_suspected = may_be_suspected && (by_name || by_address);
    (is_certain || is_suspected).then(|| Match { node: node.name.clone(), is_certain })
}

/// Whether `infra_id` is that of the OpenShift cluster in which nodegate runs.
pub(crate) fn is_own_cluster(infra_id: &str, lookup: Lookup<'_>) -> bool {
    lookup.count::<Node>(&infra_key(infra_id)) > 0
}

pub(crate) const OWN_CLUSTER: &str = "the cluster in which nodegate runs, which nothing could wake";

pub(crate) fn check_infra_id(
    infra_id: &str,
    may_sleep: bool,
    field: Path<'_>,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) {
    if is_own_cluster(infra_id, lookup) {
        let message = format!("may not hibernate {OWN_CLUSTER}");
        findings.forbidden(&OWN_NODE, field, message).certain_if(may_sleep);
    }
}
