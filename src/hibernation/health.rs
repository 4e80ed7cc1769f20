//! Whether a woken cluster's nodes and operators work.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::machine::{Health, Machine, State};
use crate::apis::identity::{is_uid_key, provider_key};
use crate::policy::Json;

/// Each node by name, with whether it has been seen to work since the resume began.
pub(crate) type Readiness = BTreeMap<String, bool>;

/// `Ready=True` alone proves nothing: etcd still holds it from before the sleep.
pub(crate) fn readiness(
    nodes: &[Value],
    leases: &[Value],
    machines: &[Machine],
    since: Timestamp,
) -> Readiness {
    let is_fresh = |lease: &&Value| time(lease, "spec.renewTime").is_some_and(|at| at > since);
    let fresh: HashSet<_> = leases.iter().filter(is_fresh).map(Json::name).collect();
    let judge = |node: &Value| {
        (node.name().to_owned(), has(node, "Ready", "True") && fresh.contains(node.name()))
    };
    nodes.iter().filter(|node| !is_kept_off(node, machines)).map(judge).collect()
}

pub(crate) fn health(nodes: Readiness, operators: Option<&[Value]>) -> Health {
    let (ready, unready): (Vec<_>, Vec<_>) = nodes.into_iter().partition(|(_, ready)| *ready);
    Health {
        ready_nodes: ready.len(),
        unready_nodes: unready.into_iter().map(|(name, _)| name).collect(),
        // Their CRD alone does not make a cluster OpenShift.
        unready_operators: operators.filter(|all| !all.is_empty()).map(unready_operators),
    }
}

fn unready_operators(operators: &[Value]) -> Vec<String> {
    let troubles = [("Available", "False"), ("Progressing", "True"), ("Degraded", "True")];
    let is_unready = |it: &&Value| troubles.iter().any(|(name, status)| has(it, name, status));
    let mut names: Vec<_> =
        operators.iter().filter(is_unready).map(|it| it.name().to_owned()).collect();
    names.sort();
    names
}

/// Whether the node's provider ID proves that it is on none of `machines`.
pub(crate) fn is_elsewhere(node: &Value, machines: &[Machine]) -> bool {
    let key = provider_key(node.text("spec.providerID")).filter(|key| !is_uid_key(key));
    key.is_some_and(|key| !machines.iter().any(|machine| machine.identity.keys.contains(&key)))
}

/// The machine that a node runs on. A name counts only without a usable provider ID, and only if
/// no other machine has it.
pub(super) fn machine_of<'m>(node: &Value, machines: &'m [Machine]) -> Option<&'m Machine> {
    let mut its = machines_of(node, machines);
    its.next().filter(|_| its.next().is_none())
}

fn machines_of<'m>(node: &Value, machines: &'m [Machine]) -> impl Iterator<Item = &'m Machine> {
    let id = node.text("spec.providerID");
    // A host keeps its name when it is moved to another namespace or cluster.
    let host = match id.split_once("://") {
        Some(("metal3" | "tinkerbell", path)) => path.split('/').nth(1),
        _ => None,
    };
    let key = provider_key(id);
    let has_key = move |machine: &Machine| {
        key.as_ref().is_some_and(|key| machine.identity.keys.contains(key))
    };
    let is_identified = machines.iter().any(&has_key) || is_elsewhere(node, machines);
    machines.iter().filter(move |machine| match host {
        Some(host) => machine.name == host,
        None if is_identified => has_key(machine),
        None => {
            machine.identity.host_names.iter().any(|name| name.eq_ignore_ascii_case(node.name()))
        }
    })
}

fn is_kept_off(node: &Value, machines: &[Machine]) -> bool {
    let mut its = machines_of(node, machines).peekable();
    its.peek().is_some() && its.all(|machine| machine.state == State::KeptOff)
}

pub(super) fn has(object: &Value, name: &str, status: &str) -> bool {
    let conditions = object.list("status.conditions");
    conditions.iter().any(|it| it.text("type") == name && it.text("status") == status)
}

pub(super) fn time(object: &Value, field: &str) -> Option<Timestamp> {
    object.text(field).parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::apis::identity::Identity;

    fn object(name: &str, condition: &str, status: &str) -> Value {
        let conditions = json!([{"type": condition, "status": status}]);
        json!({"metadata": {"name": name}, "status": {"conditions": conditions}})
    }

    fn judged(nodes: &[Value], leases: &[Value], machines: &[Machine]) -> Health {
        health(readiness(nodes, leases, machines, "2027-01-04T07:00:00Z".parse().unwrap()), None)
    }

    #[test]
    fn a_node_needs_both_its_condition_and_a_fresh_lease() {
        let nodes = [("stale", "True"), ("up", "True"), ("sick", "False"), ("leaseless", "True")]
            .map(|(name, status)| object(name, "Ready", status));
        let leases = [("stale", "06:59:59.9"), ("up", "07:00:00.1"), ("sick", "07:01:00")].map(
            |(name, at)| {
                json!({"metadata": {"name": name}, "spec": {"renewTime": format!("2027-01-04T{at}Z")}})
            },
        );
        let health = judged(&nodes, &leases, &[]);
        assert_eq!((health.ready_nodes, health.unready_operators), (1, None));
        assert_eq!(health.unready_nodes, ["leaseless", "sick", "stale"]);
    }

    #[test]
    fn operators_are_waited_for_only_if_there_are_any() {
        let unready = |operators: &[Value]| health([].into(), Some(operators)).unready_operators;
        assert_eq!(unready(&[]), None);
        assert_eq!(unready(&[object("dns", "Available", "True")]), Some(vec![]));
    }

    #[test]
    fn leaves_out_only_nodes_whose_machine_is_kept_off() {
        let machine = |name: &str, host: &str, state| Machine {
            name: name.to_owned(),
            identity: Identity { host_names: vec![host.to_owned()], ..Identity::default() },
            state,
            ..Machine::default()
        };
        let machines = [
            machine("a", "OFF", State::KeptOff),
            machine("b", "on", State::Running),
            machine("c", "shared", State::KeptOff),
            machine("d", "shared", State::Running),
        ];
        let mut nodes = ["renamed", "off", "on", "shared"].map(|it| object(it, "Ready", "False"));
        nodes[0]["spec"] = json!({"providerID": "metal3://lab/a/worker-x7"});
        assert_eq!(judged(&nodes, &[], &machines).unready_nodes, ["on", "shared"]);
    }

    #[test]
    fn only_a_provider_id_that_names_another_machine_puts_a_node_elsewhere() {
        let host = json!({"metadata": {"namespace": "lab", "name": "a"}});
        let machines =
            [Machine { identity: Identity::of_bare_metal_host(&host), ..Machine::default() }];
        let judged = ["metal3://lab/b/m", "metal3://lab/a/m", "metal3://1234", ""]
            .map(|id| is_elsewhere(&json!({"spec": {"providerID": id}}), &machines));
        assert_eq!(judged, [true, false, false, false]);
    }

    #[test]
    fn an_operator_is_unready_only_if_it_says_so() {
        let operators: Vec<_> = ["Progressing", "Degraded", "Available"]
            .iter()
            .flat_map(|name| {
                ["True", "False", "Unknown"].map(|is| object(&format!("{name}={is}"), name, is))
            })
            .collect();
        assert_eq!(
            health(Readiness::new(), Some(&operators)).unready_operators.unwrap(),
            ["Available=False", "Degraded=True", "Progressing=True"]
        );
    }
}
