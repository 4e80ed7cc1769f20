use serde_json::{Value, json};

use super::super::membership::{ClusterMachine, UNDO_ON_RESUME};
use super::super::own_node::Node;
use super::*;
use crate::apis::identity::{MachineIdentity, NOT_NODE, SKIP_REMEDIATION};
use crate::engine::testing::merged;
use crate::policy::{Inventory, ViewType};

const AZURE_VM: &str =
    "/subscriptions/1/resourceGroups/DEV/providers/Microsoft.Compute/virtualMachines/a";

fn node(patch: Value) -> Value {
    merged(json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}), patch)
}

fn with_id(id: &str) -> Value {
    json!({"spec": {"providerID": id}})
}

fn reachable_at(addresses: &[&str]) -> Value {
    let addresses = Vec::from_iter(addresses.iter().map(|address| json!({"address": address})));
    json!({"status": {"addresses": addresses}})
}

fn cluster_machine(patch: Value) -> Value {
    let machine = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Machine",
        "metadata": {"namespace": "lab", "name": "m"},
        "spec": {"clusterName": "dev", "infrastructureRef": {"kind": "Metal3Machine", "name": "m3"}},
    });
    merged(machine, patch)
}

fn host(patch: Value) -> MachineIdentity {
    let host = json!({
        "metadata": {"namespace": "lab", "name": "a", "uid": "1234"},
        "status": {"hardware": {"hostname": "w1.example.test", "nics": [{"ip": "192.0.2.1"}]}},
    });
    MachineIdentity::of_bare_metal_host(&merged(host, patch))
}

fn consumed(patch: Value) -> MachineIdentity {
    host(merged(json!({"spec": {"consumerRef": {"kind": "Metal3Machine", "name": "m3"}}}), patch))
}

fn in_cloud(id: &str) -> MachineIdentity {
    MachineIdentity::in_cloud(id, vec!["w1".to_owned()], vec!["192.0.2.1".parse().unwrap()])
}

/// Empty if the machine may be stopped.
fn obstacle(identity: &MachineIdentity, cluster: Option<&str>, objects: &[Value]) -> String {
    let mut inventory = Inventory::default();
    for object in objects {
        inventory.add(&[ViewType::of::<Node>(), ViewType::of::<ClusterMachine>()], object);
    }
    let machine = Machine { identity: identity.clone(), ..Machine::default() };
    let safeguards = Safeguards { namespace: "lab", cluster, ..Safeguards::default() };
    safeguards.obstacle(&machine, Lookup(&inventory)).unwrap_or_default()
}

#[test]
fn a_node_is_known_by_the_provider_id_of_each_provider() {
    let hardware =
        MachineIdentity::of_hardware(&json!({"metadata": {"namespace": "lab", "name": "a"}}));
    let azure = format!("azure://{AZURE_VM}");
    for (machine, its, another) in [
        (host(json!({})), "metal3://lab/a/m3", "metal3://other/a/m3"),
        (host(json!({})), "metal3://1234", "metal3://12345"),
        (host(json!({})), "baremetalhost:///lab/a/99", "baremetalhost:///lab/b/99"),
        (hardware, "tinkerbell://lab/a", "metal3://lab/a/m3"),
        (in_cloud("aws:///i-1"), "aws:///eu-west-1a/i-1", "aws:///eu-west-1a/i-2"),
        (in_cloud(&azure), &azure.replace("DEV", "dev"), &azure.replace("DEV", "hub")),
        (in_cloud("gce://p/z/a"), "gce://p/z/a", "gce://q/z/a"),
        (in_cloud("ibm:///02b7"), "ibm://account///dev/02b7", "ibm://account///dev/02b8"),
    ] {
        let said = obstacle(&machine, None, &[node(with_id(its))]);
        assert!(said.starts_with("it is Node n1 "), "{its}: {said}");
        let lookalike = merged(node(with_id(another)), reachable_at(&["w1", "192.0.2.1"]));
        assert_eq!(obstacle(&machine, None, &[lookalike]), "", "{another}");
    }
}

#[test]
fn a_host_is_known_by_its_uid_even_after_a_move() {
    let labelled = node(json!({"metadata": {"labels": {"metal3.io/uuid": "1234"}}}));
    assert!(obstacle(&host(json!({})), None, &[labelled]).starts_with("it is Node"));
    let moved = [node(with_id("metal3://old")), cluster_machine(with_id("metal3://old"))];
    assert!(obstacle(&consumed(json!({})), Some("dev"), &moved).starts_with("it is Node"));
    assert_eq!(obstacle(&consumed(json!({})), Some("dev"), &moved[..1]), "");
}

#[test]
fn without_a_provider_id_a_name_and_an_address_are_proof_and_either_is_a_doubt() {
    let plain = host(json!({}));
    let vouched = host(json!({"metadata": {"annotations": {NOT_NODE: "n0, n1"}}}));
    let said = |machine: &MachineIdentity, addresses: &[&str]| {
        obstacle(machine, Some("dev"), &[node(reachable_at(addresses))])
    };
    for machine in [&plain, &vouched, &in_cloud("aws:///i-1")] {
        assert!(said(machine, &["W1", "192.0.2.1"]).starts_with("it is Node n1"));
    }
    for likeness in [["w1", "192.0.2.2"], ["w2", "192.0.2.1"]] {
        assert!(said(&plain, &likeness).ends_with("nodegate.io/not-node=n1"));
        for machine in [&vouched, &consumed(json!({})), &in_cloud("aws:///i-1")] {
            assert_eq!(said(machine, &likeness), "");
        }
    }
    assert_eq!(said(&plain, &["w1.hub.example.test"]), "");
    let unnamed = host(json!({"status": {"hardware": {"hostname": "localhost.localdomain"}}}));
    assert_eq!(said(&unnamed, &["localhost"]), "");
}

#[test]
fn a_machine_of_cluster_api_needs_its_own_cluster_held() {
    let labelled = json!({"metadata": {"labels": {"cluster.x-k8s.io/cluster-name": "dev"}}});
    for (machine, objects) in [
        (consumed(labelled.clone()), vec![]),
        (consumed(json!({})), vec![cluster_machine(json!({}))]),
        (in_cloud("aws:///i-1"), vec![cluster_machine(with_id("aws:///eu-west-1a/i-1"))]),
    ] {
        for held in [None, Some("prod")] {
            assert!(obstacle(&machine, held, &objects).contains("belongs to Cluster dev"));
        }
        assert_eq!(obstacle(&machine, Some("dev"), &objects), "");
    }
    assert!(obstacle(&consumed(json!({})), None, &[]).contains("is used by Cluster API"));
    assert_eq!(obstacle(&host(labelled), None, &[]), "", "a label alone consumes nothing");
}

#[test]
fn only_its_owner_can_exempt_a_machine_of_another_namespace() {
    let elsewhere = json!({"spec": {"consumerRef": {"namespace": "other"}}});
    let said = |annotations: Value| {
        let metadata = json!({"metadata": {"namespace": "other", "annotations": annotations}});
        obstacle(&consumed(elsewhere.clone()), Some("dev"), &[cluster_machine(metadata)])
    };
    assert!(said(json!({})).contains("another namespace"));
    assert!(said(json!({SKIP_REMEDIATION: "", UNDO_ON_RESUME: ""})).contains("another namespace"));
    assert_eq!(said(json!({SKIP_REMEDIATION: ""})), "");

    let vouched =
        merged(elsewhere.clone(), json!({"metadata": {"annotations": {SKIP_REMEDIATION: ""}}}));
    assert_eq!(obstacle(&consumed(vouched), None, &[]), "");
}
