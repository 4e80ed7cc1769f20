//! The wipe guard, with each actor under an account of its own.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Nodegate, Output, eventually};

pub(crate) const HOST: &str = "baremetalhost/h1";
const IMAGE: &str = "https://images.example.test/one.qcow2";
const OPERATOR: &str = "metal3:baremetal-operator-controller-manager";
const PROVIDER: &str = "capm3-system:capm3-manager";
const DETACHED: &str = "baremetalhost.metal3.io/detached";

pub(crate) fn account(ns: &Namespace, name: &str) -> Namespace {
    ns.with(&[&format!("--as=system:serviceaccount:{name}"), "--as-group=system:masters"])
}

pub(crate) fn manifest(ns: &Namespace) -> Value {
    let bmc =
        json!({"address": format!("ipmi://{}.example.test", ns.name), "credentialsName": "login"});
    let spec =
        json!({"online": true, "bmc": bmc, "image": {"url": IMAGE, "checksum": "a".repeat(64)}});
    json!({"apiVersion": "metal3.io/v1alpha1", "kind": "BareMetalHost", "metadata": {"name": "h1"}, "spec": spec})
}

fn report(ns: &Namespace, state: &str, operational: &str) {
    let provisioning = json!({"ID": "1", "state": state, "image": {"url": IMAGE}});
    let status = json!({
        "provisioning": provisioning, "operationalStatus": operational, "poweredOn": true, "errorCount": 0, "errorMessage": "",
    });
    account(ns, OPERATOR).patch_status(HOST, &json!({"status": status})).admitted();
}

/// A namespace with one provisioned host.
pub(crate) fn running(cluster: &Cluster) -> Namespace {
    let ns = cluster.namespace();
    account(&ns, PROVIDER).apply(&manifest(&ns)).admitted();
    report(&ns, "provisioned", "OK");
    ns
}

pub(crate) fn annotations(annotations: Value) -> Value {
    json!({"metadata": {"annotations": annotations}})
}

/// Runs the command that a denial prints.
fn consent(ns: &Namespace, denial: &Output) {
    let (_, command) = denial.stderr.split_once(": kubectl ").unwrap();
    let (command, _) = command.rsplit_once(" [").unwrap();
    ns.kubectl(&Vec::from_iter(command.split(' ').map(|word| word.trim_matches('\'')))).succeeded();
}

#[test]
fn a_running_host_is_wiped_only_by_the_command_that_its_denial_prints() {
    let ns = running(Cluster::shared());
    let mut edited = manifest(&ns);
    edited["spec"]["image"]["url"] = json!("https://images.example.test/two.qcow2");
    ns.with(&["--force"]).apply(&edited).denied_with(&["wipe-guard"]);
    ns.with(&["--force"]).replace(&edited).denied_with(&["deletion-guard"]);
    ns.kubectl(&[
        "delete",
        "--raw",
        &format!("/apis/metal3.io/v1alpha1/namespaces/{}/baremetalhosts", ns.name),
    ])
    .denied_with(&["h1"]);
    let moved = json!({"status": {"provisioning": {"image": edited["spec"]["image"]}}});
    ns.patch_status(HOST, &moved).denied_with(&["wipe-guard"]);
    ns.with(&["--subresource=status"]).replace(&manifest(&ns)).failed_with(&["wipe-guard"]);
    for state in ["available", "deprovisioning"] {
        let status = json!({"status": {"provisioning": {"state": state}}});
        ns.patch_status(HOST, &status).denied_with(&["wipe-guard"]);
    }
    ns.patch(HOST, &annotations(json!({"reboot.metal3.io": ""}))).warned_with(&["host-power-off"]);
    for relay in ["kube-system:generic-garbage-collector", "kube-system:namespace-controller"] {
        account(&ns, relay).delete(HOST).denied_with(&["deletion-guard"]);
    }
    ns.patch(HOST, &json!({"spec": {"online": false}})).warned_with(&["host-power-off"]);

    consent(&ns, &ns.apply(&edited).denied_with(&["server h1", "all of its disks"]));
    assert_eq!(ns.get(HOST)["spec"]["image"]["url"], edited["spec"]["image"]["url"]);
    consent(&ns, &ns.delete(HOST).denied_with(&["would wipe server h1"]));
    ns.delete(HOST).succeeded();
}

#[test]
fn an_installation_under_way_is_guarded_too() {
    let ns = running(Cluster::shared());
    report(&ns, "provisioning", "OK");
    ns.patch(HOST, &json!({"spec": {"image": null}})).denied_with(&["is being installed"]);
    ns.delete(HOST).denied_with(&["deletion-guard"]);
    report(&ns, "provisioning", "error");
    ns.delete(HOST).succeeded();
}

#[test]
fn a_namespace_and_the_crd_go_only_with_consent() {
    let cluster = Cluster::shared();
    let ns = running(cluster);
    let delete =
        |flags: &[&str]| cluster.kubectl(&[&["delete", "namespace", &ns.name], flags].concat());
    let denial =
        eventually("the host to be known", || delete(&["--dry-run=server"]).into_result().err());
    cluster
        .kubectl(&["delete", "crd", "baremetalhosts.metal3.io", "--dry-run=server"])
        .denied_with(&["would wipe"]);
    consent(&ns, &denial.denied_with(&[&format!("would wipe {}/h1", ns.name)]));
    ns.delete(HOST).denied_with(&["deletion-guard"]);
    delete(&["--wait=false"]).succeeded();
    if cluster.has_controller_manager() {
        ns.wait_until_gone(&format!("namespace/{}", ns.name));
    } else {
        ns.delete(HOST).succeeded();
    }
}

/// What the controllers do.
fn replay_the_actors(cluster: &Cluster) {
    let release = json!({"spec": {"image": null, "userData": null, "online": false}});
    for actor in [
        PROVIDER,
        "openshift-machine-api:machine-api-controllers",
        "multicluster-engine:assisted-service",
    ] {
        let ns = running(cluster);
        let actor = account(&ns, actor);
        actor
            .patch(HOST, &annotations(json!({"reboot.metal3.io/metal3-remediation-1": ""})))
            .without_warnings();
        actor
            .patch(HOST, &annotations(json!({DETACHED: "assisted-service-controller"})))
            .without_warnings();
        actor.patch(HOST, &release).without_warnings();
        report(&ns, "deprovisioning", "OK");
    }

    let ns = running(cluster);
    ns.patch(HOST, &annotations(json!({DETACHED: ""}))).admitted();
    report(&ns, "provisioned", "detached");
    ns.delete(HOST).succeeded();
}

#[test]
fn the_actors_pass_in_a_new_cluster_and_during_an_outage_which_stops_only_harm() {
    let cluster = Cluster::start();
    cluster.install_crds();
    let mut nodegate = Nodegate::new(&cluster, &[]);
    nodegate.confirms_cluster = false;
    let mut nodegate = nodegate.behind_webhooks();
    eventually("the first look", || {
        cluster.get("namespace/kube-system")["metadata"]["annotations"].is_object()
    });
    let (new, ns) = (cluster.namespace(), running(&cluster));
    new.create(&manifest(&new)).warned_with(&["installation-held"]);
    replay_the_actors(&cluster);

    let labels = json!({"v1alpha1.tinkerbell.org/ownerName": "m", "v1alpha1.tinkerbell.org/ownerNamespace": ns.name});
    let metadata = json!({"name": "h1", "labels": labels});
    ns.create(&json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata, "spec": {}})).admitted();
    let unclaim = json!({"metadata": {"labels": null}});
    ns.patch("hardware.tinkerbell.org/h1", &unclaim).denied_with(&["wipe-guard"]);
    cluster.nodegate(&["approve", "--all", "-A", "--yes"], "").succeeded();
    let ordered = running(&cluster);
    let consent = annotations(json!({"nodegate.io/allow-wipe": "1"}));
    ordered
        .patch(HOST, &json!({"metadata": consent["metadata"], "spec": {"image": null}}))
        .admitted();

    nodegate.kill();
    let deprovisioning = json!({"status": {"provisioning": {"state": "deprovisioning"}}});
    account(&ordered, "lab:unknown-operator").patch_status(HOST, &deprovisioning).admitted();
    let for_move = annotations(json!({"clusterctl.cluster.x-k8s.io/delete-for-move": ""}));
    for waiting in [ns.patch_status(HOST, &deprovisioning), ns.patch(HOST, &for_move)] {
        waiting.failed_with(&["failed calling webhook"]);
    }
    replay_the_actors(&cluster);
    ns.patch(HOST, &json!({"spec": {"description": "routine"}})).admitted();
    let wipe = json!({"spec": {"image": null}});
    for harm in [ns.patch(HOST, &wipe), ns.delete(HOST), ns.delete("hardware.tinkerbell.org/h1")] {
        harm.failed_with(&["failed calling webhook"]);
    }
    account(&ns, "capt-system:capt-controller-manager")
        .patch("hardware.tinkerbell.org/h1", &unclaim)
        .admitted();
    cluster.kubectl(&["delete", "namespace", &new.name, "--wait=false"]).succeeded();

    cluster.kubectl(&["delete", "validatingwebhookconfiguration/nodegate"]).succeeded();
    eventually("nothing to be blocked", || ns.delete(HOST).is_success());
}

/// While nodegate is down, the API server's own CEL decides who gets past a guard.
#[test]
fn the_api_server_trusts_the_same_accounts_as_nodegate() {
    let cluster = Cluster::start();
    cluster.install_crds();
    let mut nodegate = Nodegate::serve(&cluster, &[]);
    let ns = running(&cluster);
    let metadata = json!({"name": "h1", "labels": {"v1alpha1.tinkerbell.org/ownerName": "m"}});
    ns.create(&json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata, "spec": {}})).admitted();
    nodegate.kill();

    let accounts = include_str!("../fixtures/accounts.txt").lines();
    for line in accounts.filter(|line| !line.starts_with('#')) {
        let (verdict, user) = line.split_once(' ').unwrap();
        let actor =
            ns.with(&[&format!("--as={user}"), "--as-group=system:masters", "--dry-run=server"]);
        let release = json!({"metadata": {"labels": null}});
        for write in [actor.patch("hardware.tinkerbell.org/h1", &release), actor.delete(HOST)] {
            assert_eq!(write.is_success(), verdict == "trusted", "{user}: {}", write.stderr);
            assert!(write.is_success() || write.stderr.contains("failed calling webhook"));
        }
    }
}
