//! Whether a woken cluster's nodes and operators work.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::machine::{Health, Machine};
use super::node::WorkloadNode;
use crate::policy::Json;

/// Each node by name, with whether it has been seen to work since the resume began.
pub(crate) type Readiness = BTreeMap<String, bool>;

/// A node works if it is Ready and has renewed its lease after `since`. Being Ready alone proves
/// nothing, because etcd still holds that condition from before the sleep.
pub(crate) fn readiness(
    nodes: &[Value],
    leases: &[Value],
    machines: &[Machine],
    since: Timestamp,
) -> Readiness {
    let is_fresh = |lease: &&Value| time(lease, "spec.renewTime").is_some_and(|at| at > since);
    let fresh: HashSet<_> = leases.iter().filter(is_fresh).map(Json::name).collect();
    let awaited = nodes.iter().map(WorkloadNode::read).filter(|node| !node.is_kept_off(machines));
    awaited.map(|node| (node.name.to_owned(), node.is_ready && fresh.contains(node.name))).collect()
}

pub(crate) fn health(nodes: Readiness, operators: Option<&[Value]>) -> Health {
    let (ready, unready): (Vec<_>, Vec<_>) = nodes.into_iter().partition(|(_, ready)| *ready);
    Health {
        ready_nodes: ready.len(),
        unready_nodes: unready.into_iter().map(|(name, _)| name).collect(),
        // A cluster that has the CRD but no ClusterOperator is not OpenShift.
        unready_operators: operators.filter(|all| !all.is_empty()).map(unready_operators),
    }
}

fn unready_operators(operators: &[Value]) -> Vec<String> {
    let troubles = [("Available", "False"), ("Progressing", "True"), ("Degraded", "True")];
    let is_unready =
        |it: &&Value| troubles.iter().any(|(name, status)| has_condition(it, name, status));
    let mut names: Vec<_> =
        operators.iter().filter(is_unready).map(|it| it.name().to_owned()).collect();
    names.sort();
    names
}

/// Whether the node's provider ID proves that it is on none of `machines`.
pub(crate) fn is_elsewhere(node: &Value, machines: &[Machine]) -> bool {
    WorkloadNode::read(node).is_elsewhere(machines)
}

pub(super) fn has_condition(object: &Value, name: &str, status: &str) -> bool {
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
    use crate::apis::identity::MachineIdentity;
    use crate::hibernation::machine::State;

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
            identity: MachineIdentity {
                host_names: vec![host.to_owned()],
                ..MachineIdentity::default()
            },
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
        let machines = [Machine {
            identity: MachineIdentity::of_bare_metal_host(&host),
            ..Machine::default()
        }];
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
