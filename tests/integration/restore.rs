//! Restores and moves: no running server is erased, whatever is applied again.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::guard::{HOST, account, annotations, manifest, running};
use crate::harness::{Cluster, Namespace, Nodegate, Output, eventually};
use crate::metal3::{PAUSED, Release, Server, reconcile};

const HELD: &str = "nodegate.io/held";
const STATUS: &str = "baremetalhost.metal3.io/status";
const FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";
const OWNER: &str = "v1alpha1.tinkerbell.org/ownerName";
const PROVISIONED: &str = "v1alpha1.tinkerbell.org/provisioned";
const HARDWARE: &str = "hardware.tinkerbell.org/h1";
const WORKFLOW: &str = "workflows.tinkerbell.org/run";

fn merged(mut base: Value, patch: &Value) -> Value {
    json_patch::merge(&mut base, patch);
    base
}

/// An empty cluster, and a nodegate that has not yet been started.
fn rebuilt() -> (Cluster, Nodegate) {
    let cluster = Cluster::start();
    cluster.install_crds_where(|_| true);
    let mut nodegate = Nodegate::new(&cluster, &[]);
    nodegate.confirms_cluster = false;
    (cluster, nodegate)
}

/// The harness probes the webhooks with a NodeConfig, so that CRD goes only afterwards.
fn start(nodegate: Nodegate) -> Nodegate {
    let nodegate = nodegate.behind_webhooks();
    eventually("the first look", || {
        let system = nodegate.cluster().get("namespace/kube-system");
        system["metadata"]["annotations"]["nodegate.io/hardware-checked"].is_string()
    });
    nodegate.cluster().kubectl(&["delete", "crd/nodeconfigs.bootstrap.tmax.io"]).succeeded();
    nodegate
}

fn command(ns: &Namespace, args: &[&str]) -> Output {
    ns.cluster.nodegate(&[args, &["-n", &ns.name]].concat(), "")
}

fn host(ns: &Namespace, name: &str, spec: &Value) -> Value {
    let bmc = json!({"address": format!("ipmi://{name}.{}.example.test", ns.name)});
    let own = json!({"metadata": {"name": name}, "spec": {"bmc": bmc}});
    merged(merged(manifest(ns), &own), &json!({"spec": spec}))
}

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

fn pause(ns: &Namespace, name: &str) -> Value {
    ns.get(&format!("baremetalhost/{name}"))["metadata"]["annotations"][PAUSED].take()
}

/// How often the model of Metal3 erases or stops each host's server, if all of them are running.
fn harm(ns: &Namespace) -> BTreeMap<String, i64> {
    let of_host = |mut host: Value| {
        let mut server = Server::running("what it runs");
        for _ in 0..12 {
            host = reconcile(Release::Current, &host, true, &mut server);
        }
        (host["metadata"]["name"].as_str().unwrap().to_owned(), server.wipes + server.stops)
    };
    ns.list("baremetalhosts").into_iter().map(of_host).filter(|(_, harm)| *harm > 0).collect()
}

fn planned_wipes(ns: &Namespace, manifests: &Value) -> String {
    let args = ["plan", "--live", "-n", &ns.name, "--max-wipes=0"];
    let plan = ns.cluster.nodegate(&args, &manifests.to_string());
    assert!(!plan.is_success(), "{plan}");
    plan.stdout
}

#[test]
fn applying_git_to_a_rebuilt_cluster_and_following_the_advice_erases_nothing() {
    let (cluster, nodegate) = rebuilt();
    let _nodegate = start(nodegate);
    let ns = cluster.namespace();
    let spec = |index| match index {
        0 => json!({"online": false}),
        1..80 => json!({"image": null}),
        _ => json!({}),
    };
    let hosts = Vec::from_iter((0..200).map(|index| host(&ns, &format!("h{index}"), &spec(index))));
    let git = list(&hosts);
    let flux = ns.with(&["--server-side", "--field-manager=kustomize-controller"]);
    assert!(!planned_wipes(&ns, &git).contains("wipes no machine"));
    flux.apply(&git).warned_with(&["server h199 may be running", "installation-held"]);
    assert!(planned_wipes(&ns, &git).contains("it is held"));

    let first = ns.get("baremetalhost/h100");
    flux.apply(&hosts[100]).admitted();
    assert_eq!(ns.get("baremetalhost/h100"), first, "the hold causes no drift");
    ns.replace(&hosts[101]).admitted();
    ns.kubectl(&["annotate", "baremetalhost/h102", &format!("{PAUSED}-")]).succeeded();
    assert_eq!(harm(&ns), BTreeMap::new());
    let table = command(&ns, &["status"]).succeeded().stdout;
    assert_eq!(table.matches("ProvisioningHeld").count(), 200, "{table}");
    assert!(command(&ns, &["status", "h100"]).stdout.contains("nodegate adopt h100 -n"));

    command(&ns, &["adopt", "h100", "h1"])
        .failed_with(&["names no image", "before git is applied"]);
    assert_eq!(pause(&ns, "h100"), HELD);
    let adopted = cluster.nodegate(&["adopt", "--all", "-A", "--yes"], "");
    assert_eq!(adopted.stdout.matches(" adopted\n").count(), 120, "{adopted}");
    assert!(adopted.failed_with(&["80 of the held"]).stdout.contains("would switch it off"));
    let approved = cluster.nodegate(&["approve", "--all", "-A", "--yes"], "").succeeded().stdout;
    assert!(
        approved.contains("left out") && approved.ends_with("cluster confirmed\n"),
        "{approved}"
    );
    flux.apply(&git).admitted();
    assert_eq!([pause(&ns, "h1"), pause(&ns, "h100")], [json!(HELD), Value::Null]);
    assert_eq!(harm(&ns), BTreeMap::new());
    assert!(!planned_wipes(&ns, &git).contains("wipes no machine"));

    // Metal3 makes the annotation the status, which its CRD must accept.
    let annotation = ns.get("baremetalhost/h100")["metadata"]["annotations"][STATUS].take();
    let status: Value = serde_json::from_str(annotation.as_str().unwrap()).unwrap();
    ns.patch_status("baremetalhost/h100", &json!({"status": status})).admitted();
    ns.delete("baremetalhost/h100").denied_with(&["deletion-guard"]);

    command(&ns, &["approve", "h1"]).succeeded();
    assert_eq!(Vec::from_iter(harm(&ns).into_keys()), ["h1"]);
    command(&ns, &["approve", "h1"]).failed_with(&["is not held"]);
}

#[test]
fn confirming_releases_no_host_and_the_denial_stands_in_for_a_missing_hold() {
    let (cluster, nodegate) = rebuilt();
    let _nodegate = start(nodegate);
    let ns = cluster.namespace();
    let plain = |name| host(&ns, name, &json!({}));
    ns.create(&plain("held")).warned_with(&["installation-held"]);
    ns.create(&merged(plain("paused"), &annotations(json!({PAUSED: ""})))).without_warnings();
    cluster.nodegate(&["confirm"], "n\n").failed_with(&["nothing was changed"]);
    cluster.nodegate(&["confirm", "--yes"], "").succeeded();
    ns.replace(&plain("held")).admitted();
    ns.replace(&plain("paused")).warned_with(&["installation-held"]);
    let copy = |name| {
        merged(plain(name), &json!({"metadata": {"finalizers": ["baremetalhost.metal3.io"]}}))
    };
    ns.create(&copy("copy")).warned_with(&["has lost its status"]);
    assert_eq!(harm(&ns), BTreeMap::new());
    ns.create(&plain("new")).without_warnings();

    let uid = ns.get("baremetalhost/copy")["metadata"]["uid"].take();
    ns.patch("baremetalhost/copy", &annotations(json!({"nodegate.io/adopted": uid})))
        .without_warnings();
    assert_eq!(pause(&ns, "copy"), Value::Null);
    assert_eq!(Vec::from_iter(harm(&ns).into_keys()), ["new"]);

    cluster.kubectl(&["delete", "mutatingwebhookconfiguration/nodegate"]).succeeded();
    let dry_run = ns.with(&["--dry-run=server"]);
    eventually("the denial", || dry_run.create(&copy("second")).into_result().err())
        .denied_with(&["creation-guard", PAUSED]);
    ns.replace(&plain("held")).denied_with(&["creation-guard"]);
    command(&ns, &["adopt", "held"]).succeeded();
    assert_eq!(Vec::from_iter(harm(&ns).into_keys()), ["new"]);
}

/// The first step of `clusterctl move` at the source.
fn begin_move(ns: &Namespace, object: &str) -> Output {
    let patch = json!([{"op": "add", "path": "/metadata/annotations", "value": {FOR_MOVE: ""}}]);
    ns.kubectl(&["patch", object, "--type=json", "-p", &patch.to_string()])
}

#[test]
fn a_move_keeps_its_hosts_paused_on_both_sides() {
    let source = running(Cluster::shared());
    let finalizer = json!({"metadata": {"finalizers": ["baremetalhost.metal3.io"]}});
    let provider = account(&source, "capm3-system:capm3-manager");
    let saved = source.get(HOST)["status"].to_string();
    let paused = annotations(json!({PAUSED: "metal3.io/capm3", STATUS: saved}));
    provider.patch(HOST, &merged(paused.clone(), &finalizer)).admitted();

    let target = Cluster::shared().namespace();
    let clusterctl = target.with(&["--field-manager=clusterctl"]);
    clusterctl.create(&merged(host(&target, "h1", &json!({})), &paused)).without_warnings();
    let spare = merged(host(&target, "spare", &json!({"image": null})), &finalizer);
    clusterctl.create(&spare).warned_with(&["installation-held"]);
    assert_eq!([pause(&target, "h1"), pause(&target, "spare")], ["metal3.io/capm3", HELD]);

    // The first move fails, and the provider ends its pause.
    begin_move(&source, HOST).admitted();
    provider.patch(HOST, &annotations(json!({PAUSED: null}))).admitted();
    source.delete(HOST).denied_with(&["deletion-guard", "delete-for-move"]);

    begin_move(&source, HOST).admitted();
    begin_move(&source, HOST).admitted();
    source.kubectl(&["delete", HOST, "--wait=false"]).succeeded();
    assert_eq!(harm(&source), BTreeMap::new());
    assert!(command(&source, &["status", "h1"]).stdout.contains("keep it paused"));
    source.patch(HOST, &annotations(json!({PAUSED: null}))).denied_with(&["wipe-guard"]);
    begin_move(&source, HOST).admitted();
    assert_eq!(harm(&source), BTreeMap::new());
    source.patch(HOST, &json!({"metadata": {"finalizers": null}})).admitted();
    source.wait_until_gone(HOST);
}

fn hardware(name: &str, last_byte: u8) -> Value {
    let interface = json!({"dhcp": {"mac": format!("00:00:5e:00:53:{last_byte:02x}")}, "netboot": {"allowPXE": true}});
    json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": {"name": name}, "spec": {"interfaces": [interface]}})
}

fn in_use(hardware: Value) -> Value {
    merged(
        hardware,
        &json!({"metadata": {"labels": {OWNER: "m"}, "annotations": {PROVISIONED: "true"}}}),
    )
}

/// It names its server only by a MAC address.
fn workflow(last_byte: u8, allow_wipe: Option<&str>) -> Value {
    let spec = json!({"templateRef": "t", "hardwareMap": {"device_1": format!("00:00:5e:00:53:{last_byte:02x}")}});
    let workflow = json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Workflow", "metadata": {"name": "run"}, "spec": spec});
    merged(workflow, &annotations(json!({"nodegate.io/allow-wipe": allow_wipe})))
}

/// The Hardware that Cluster API's provider would find.
fn free_hardware(ns: &Namespace) -> String {
    let args = [
        "get",
        "hardware.tinkerbell.org",
        "-l",
        &format!("!{OWNER}"),
        "-o=jsonpath={.items[*].metadata.name}",
    ];
    ns.kubectl(&args).succeeded().stdout
}

#[test]
fn hardware_from_git_is_not_free_in_a_rebuilt_cluster() {
    let (cluster, nodegate) = rebuilt();
    let _nodegate = start(nodegate);
    let ns = cluster.namespace();
    let git = list(&[hardware("h1", 1), hardware("h2", 2), hardware("h3", 3)]);
    let flux = ns.with(&["--server-side"]);
    flux.apply(&git).warned_with(&["installation-held"]);
    let first = ns.get(HARDWARE);
    flux.apply(&git).admitted();
    assert_eq!(ns.get(HARDWARE), first, "the hold causes no drift");
    ns.replace(&hardware("h3", 3)).admitted();
    cluster.nodegate(&["confirm", "--yes"], "").succeeded();
    assert_eq!(free_hardware(&ns), "");
    assert!(planned_wipes(&ns, &git).contains("it is held"));
    assert!(command(&ns, &["status", "h1"]).stdout.contains("nodegate adopt h1 -n"));
    ns.create(&workflow(1, Some("1"))).denied_with(&["wipe-guard", "is held"]);

    command(&ns, &["approve", "h2"]).succeeded();
    command(&ns, &["adopt", "--all", "--yes"]).succeeded();
    flux.apply(&git).without_warnings();
    assert_eq!(free_hardware(&ns), "h2");
    ns.create(&workflow(1, Some("1"))).denied_with(&["wipe-guard", "spec.disabled"]);
    ns.create(&workflow(2, None)).admitted();
}

#[test]
fn a_cluster_whose_hardware_is_in_service_goes_on_scaling() {
    for is_upgrade in [false, true] {
        let (cluster, nodegate) = rebuilt();
        let ns = cluster.namespace();
        if is_upgrade {
            let record = format!("nodegate.io/hosts-checked={}", cluster.uid());
            cluster.kubectl(&["annotate", "namespace/kube-system", &record]).succeeded();
        }
        let first = hardware("h1", 1);
        ns.create(&if is_upgrade { first } else { in_use(first) }).succeeded();
        let _nodegate = start(nodegate);
        ns.create(&hardware("h2", 2)).admitted();
        assert!(free_hardware(&ns).ends_with("h2"));
        ns.create(&manifest(&ns)).warned_with(&["installation-held"]);
    }
}

#[test]
fn a_workflow_reinstalls_a_server_in_use_once_for_each_consent() {
    let (cluster, mut nodegate) = rebuilt();
    nodegate.confirms_cluster = true;
    let mut nodegate = start(nodegate);
    let ns = cluster.namespace();
    ns.create(&in_use(hardware("h1", 1))).admitted();
    let dry_run = ns.with(&["--dry-run=server"]);
    eventually("the Hardware to be known", || {
        dry_run.create(&workflow(1, None)).into_result().err()
    })
    .denied_with(&["wipe-guard", "hardwareMap"]);

    ns.create(&workflow(1, Some("1"))).admitted();
    ns.wait_for(HARDWARE, |it| {
        it["metadata"]["annotations"]["nodegate.io/used-consents"].is_string()
    });
    ns.delete(WORKFLOW).succeeded();
    ns.create(&workflow(1, Some("1"))).denied_with(&["has run before"]);
    dry_run.create(&workflow(1, Some("2"))).admitted();
    ns.create(&workflow(9, None)).admitted();
    ns.apply(&workflow(1, None)).denied_with(&["wipe-guard"]);

    let moved = merged(workflow(1, None), &json!({"metadata": {"name": "moved"}}));
    let moved = ns.with(&["--field-manager=clusterctl"]).create(&moved).admitted().json();
    assert_eq!(moved["spec"]["disabled"], true);
    begin_move(&ns, HARDWARE).admitted();
    assert_eq!(ns.get(HARDWARE)["metadata"]["annotations"][PROVISIONED], "true");
    dry_run.delete(HARDWARE).succeeded();

    nodegate.kill();
    ns.apply(&workflow(1, None)).failed_with(&["failed calling webhook"]);
    ns.delete(WORKFLOW).succeeded();
    ns.create(&workflow(1, None)).failed_with(&["failed calling webhook"]);
}
