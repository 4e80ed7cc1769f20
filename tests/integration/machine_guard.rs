//! The guard of Cluster API's machines, behind the real API server and garbage collector.
//!
//! The owners, labels and accounts are those that Cluster API's controllers really have.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Nodegate, Output, eventually, example};

const CLUSTER: &str = "clusters.cluster.x-k8s.io/edge";
const WORKERS: &str = "machinedeployments.cluster.x-k8s.io/edge-workers";
const CONTROL_PLANE: &str = "kubeadmcontrolplanes/edge";
const CLUSTER_API: &str = "capi-system:capi-manager";
const UNKNOWN_PROVIDER: &str = "acme-system:default";
const DOWN: &str = "failed calling webhook";

fn account(ns: &Namespace, name: &str) -> Namespace {
    ns.with(&[&format!("--as=system:serviceaccount:{name}"), "--as-group=system:masters"])
}

fn machine(name: &str) -> String {
    format!("machines.cluster.x-k8s.io/{name}")
}

fn owner(ns: &Namespace, object: &str, is_controller: bool) -> Value {
    let Value::Object(owner) = ns.get(object) else { panic!("{object}") };
    json!([{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"], "controller": is_controller, "blockOwnerDeletion": true,
    }])
}

/// The example's cluster, with Machines `cp-0` to `cp-2` and `w-0` to `w-3`.
fn running(cluster: &Cluster) -> Namespace {
    let ns = cluster.namespace();
    let controller = account(&ns, CLUSTER_API);
    let mut items = example("cluster-api/good.yaml");
    items.truncate(4);
    items[3]["spec"]["replicas"] = json!(4);
    controller.create(&json!({"apiVersion": "v1", "kind": "List", "items": items})).admitted();
    let of_cluster = json!({"metadata": {"ownerReferences": owner(&ns, CLUSTER, false)}});
    let mut machines = Vec::new();
    for (group, prefix, count, labels) in [
        (CONTROL_PLANE, "cp", 3, json!({"cluster.x-k8s.io/control-plane": ""})),
        (WORKERS, "w", 4, json!({"cluster.x-k8s.io/deployment-name": "edge-workers"})),
    ] {
        controller.patch(group, &of_cluster).admitted();
        controller.patch_status(group, &json!({"status": {"replicas": count}})).admitted();
        let mut metadata = json!({"labels": labels, "ownerReferences": owner(&ns, group, true)});
        metadata["labels"]["cluster.x-k8s.io/cluster-name"] = json!("edge");
        machines.extend((0..count).map(|index| {
            metadata["name"] = json!(format!("{prefix}-{index}"));
            let spec = json!({"clusterName": "edge", "providerID": format!("acme://{prefix}-{index}")});
            json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Machine", "metadata": metadata, "spec": spec})
        }));
    }
    controller.create(&json!({"apiVersion": "v1", "kind": "List", "items": machines})).admitted();
    ns
}

/// Runs the command that a denial prints.
fn consent(ns: &Namespace, denial: &Output) -> Output {
    let (_, command) = denial.stderr.split_once(": kubectl ").unwrap();
    let (command, _) = command.rsplit_once(" [").unwrap();
    ns.kubectl(&Vec::from_iter(command.split(' ').map(|word| word.trim_matches('\'')))).succeeded()
}

fn scale(ns: &Namespace, group: &str, replicas: u8) -> Output {
    ns.kubectl(&["scale", group, &format!("--replicas={replicas}")])
}

#[test]
fn a_cluster_goes_to_its_end_only_with_consent_which_leaves_a_trail() {
    let cluster = Cluster::shared();
    for cascade in ["--cascade=background", "--cascade=foreground"] {
        let ns = running(cluster);
        for part in [WORKERS, CONTROL_PLANE, "metal3clusters/edge"] {
            ns.delete(part).denied_with(&["deletion-guard"]);
        }
        ns.kubectl(&["delete", CLUSTER, "--cascade=orphan"]).denied_with(&["deletion-guard"]);
        cluster.kubectl(&["delete", "namespace", &ns.name]).denied_with(&["7 machines in use"]);
        let crd = ["delete", "crd", "machines.cluster.x-k8s.io", "--dry-run=server"];
        cluster.kubectl(&crd).denied_with(&["machines in use"]);

        let bob = ns.with(&["--as=bob", "--as-group=system:masters"]);
        consent(&bob, &ns.delete(CLUSTER).denied_with(&["7 machines in use (cp-0, cp-1,"]));
        let audit = cluster.nodegate(&["audit", "-n", &ns.name], "").stdout;
        let status = cluster.nodegate(&["status", "-n", &ns.name], "").succeeded().stdout;
        let standing = format!("Cluster {}/edge until the annotation is removed", ns.name);
        assert!(audit.contains("edge  guarded: 7 machines in use"), "{audit}");
        assert!(audit.contains(&standing) && status.contains(&standing), "{audit}{status}");

        ns.kubectl(&["delete", CLUSTER, "--dry-run=server"]).succeeded();
        ns.kubectl(&["delete", CLUSTER, cascade, "--wait=false"]).succeeded();
        let events =
            eventually("both events", || Some(ns.list("events")).filter(|it| it.len() >= 2));
        let notes = String::from_iter(events.iter().map(|event| event["message"].to_string()));
        assert!(notes.contains("bob set nodegate.io/allow-delete="), "{notes}");
        assert_eq!(notes.matches("on Cluster edge, although").count(), 1, "{notes}");
        if cluster.has_controller_manager() {
            eventually("every Machine to go", || ns.list("machines.cluster.x-k8s.io").is_empty());
            ns.wait_until_gone(CLUSTER);
        }
    }
    let nodegate = Cluster::shared_nodegate();
    assert!(
        nodegate.logs().lines().any(|it| it.contains("consent") && it.contains("user=\"bob\""))
    );
    let counted = r#"nodegate_consents_total{step="used",annotation="nodegate.io/allow-delete"}"#;
    assert!(nodegate.health("/metrics").body.contains(counted));
}

#[test]
fn scaling_and_rolling_are_told_or_refused_however_they_are_written() {
    let ns = running(Cluster::shared());
    let replicas = |count: Value| json!({"spec": {"replicas": count}});
    ns.patch(CONTROL_PLANE, &replicas(Value::Null)).denied_with(&["2 of the 3 machines"]);
    ns.patch(WORKERS, &replicas(json!(1))).denied_with(&["wipe-guard"]);
    let dry = ns.with(&["--dry-run=server"]);
    dry.patch(WORKERS, &replicas(json!(2))).warned_with(&["spec.replicas: removes 2 machines"]);
    scale(&dry, WORKERS, 3).warned_with(&["removes 1 machine"]);
    let upgrade = json!({"spec": {"version": "v1.34.1"}});
    dry.patch(CONTROL_PLANE, &upgrade).warned_with(&["spec.version: replaces 3 machines"]);

    let autoscaler = account(&ns, "kube-system:cluster-autoscaler");
    scale(&autoscaler, WORKERS, 1).denied_with(&["guard.trustedUsers"]);
    let bound = |side| format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{side}-size");
    let bounds = json!({"metadata": {"annotations": {bound("min"): "1", bound("max"): "9"}}});
    ns.patch(WORKERS, &bounds).admitted();
    scale(&autoscaler.with(&["--dry-run=server"]), WORKERS, 1).without_warnings();

    consent(&ns, &scale(&ns, WORKERS, 0).denied_with(&["4 of the 4 machines"]));
    assert_eq!(ns.get(WORKERS)["spec"]["replicas"], 0);
}

#[test]
fn deleting_all_machines_takes_one_of_each_group() {
    let ns = running(Cluster::shared());
    let held = json!({"metadata": {"finalizers": ["machine.cluster.x-k8s.io"]}});
    let names = ["cp-0", "cp-1", "cp-2", "w-0", "w-1", "w-2", "w-3"];
    names.iter().for_each(|name| _ = ns.patch(&machine(name), &held).admitted());
    let all = ns.kubectl(&["delete", "machines.cluster.x-k8s.io", "--all", "--wait=false"]);
    all.denied_with(&["while cp-0 of the same group", "while w-0 of the same group"]);
    let is_going =
        |name: &&str| ns.get(&machine(name))["metadata"]["deletionTimestamp"].is_string();
    assert_eq!(Vec::from_iter(names.into_iter().filter(is_going)), ["cp-0", "w-0"]);
}

/// The CRD of a control plane that nodegate has never heard of.
fn unknown_control_plane() -> Value {
    let scale =
        json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": "v3", "served": true, "storage": true, "schema": schema, "subresources": {"scale": scale}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "acmecontrolplanes.controlplane.cluster.x-k8s.io"},
        "spec": {
            "group": "controlplane.cluster.x-k8s.io", "scope": "Namespaced", "versions": [version],
            "names": {"kind": "AcmeControlPlane", "plural": "acmecontrolplanes"},
        },
    })
}

fn an_unknown_provider_is_guarded(cluster: &Cluster, ns: &Namespace) {
    cluster.install(&unknown_control_plane().to_string());
    cluster.wait_for_crds();
    let template = json!({"kind": "AcmeMachineTemplate", "name": "nodes"});
    let object = json!({
        "apiVersion": "controlplane.cluster.x-k8s.io/v3", "kind": "AcmeControlPlane", "metadata": {"name": "acme"},
        "spec": {"replicas": 3, "infrastructureTemplate": template}, "status": {"readyReplicas": 3},
    });
    eventually("the kind to be served", || ns.create(&object).into_result());
    ns.delete("acmecontrolplanes/acme").denied_with(&["3 machines in use"]);
    scale(ns, "acmecontrolplanes/acme", 1).denied_with(&["2 of the 3 machines"]);
    let crd = ["delete", "crd", "acmecontrolplanes.controlplane.cluster.x-k8s.io"];
    cluster.kubectl(&crd).denied_with(&["deletion-guard"]);
}

#[test]
fn an_outage_stops_only_harm_and_a_namespace_deleted_meanwhile_keeps_its_machines() {
    let cluster = Cluster::start();
    cluster.install_crds();
    let mut nodegate = Nodegate::serve(&cluster, &[]);
    let (ns, doomed) = (running(&cluster), running(&cluster));
    an_unknown_provider_is_guarded(&cluster, &ns);
    nodegate.kill();

    let emptied = json!({"spec": {"replicas": 0}});
    for harm in [
        ns.delete(CLUSTER),
        ns.delete(&machine("w-0")),
        ns.patch(WORKERS, &emptied),
        scale(&ns, WORKERS, 1),
    ] {
        harm.failed_with(&[DOWN]);
    }
    account(&ns, "flux-system:kustomize-controller").delete(WORKERS).failed_with(&[DOWN]);
    ns.patch(CONTROL_PLANE, &json!({"spec": {"version": "v1.34.1"}})).admitted();
    scale(&ns, WORKERS, 6).admitted();
    scale(&ns, WORKERS, 3).admitted();
    scale(&account(&ns, "kube-system:cluster-autoscaler"), WORKERS, 0).admitted();
    account(&ns, UNKNOWN_PROVIDER).delete(&machine("cp-0")).succeeded();
    account(&ns, CLUSTER_API).delete(WORKERS).succeeded();

    cluster.kubectl(&["delete", "namespace", &doomed.name, "--wait=false"]).succeeded();
    nodegate.start();
    nodegate.wait_until_called();
    if cluster.has_controller_manager() {
        eventually("the namespace controller to be refused", || {
            let logs = nodegate.logs();
            let is_refusal = |line: &&str| line.contains(&doomed.name) && line.contains("denied");
            logs.lines().filter(is_refusal).any(|line| line.contains("kind=\"Machine\""))
        });
    }
    doomed.delete(&machine("w-0")).denied_with(&["deletion-guard"]);
    assert_eq!(doomed.list("machines.cluster.x-k8s.io").len(), 7);
}
