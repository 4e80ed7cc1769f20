//! Which writes wait while nodegate is down, for each kind whose webhook can fail closed.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Nodegate, Output, cli, eventually, example};

const GENERATED: &str = "topology.cluster.x-k8s.io/owned";
const COLLECTOR: &str = "system:serviceaccount:kube-system:generic-garbage-collector";
const HOST: &str = "baremetalhost/db-1";

/// An object of another project's kind, and a controller that creates or edits those.
struct Upstream {
    manifest: Value,
    controller: &'static str,
}

fn good(folder: &str) -> Value {
    example(&format!("{folder}/good.yaml")).pop().unwrap()
}

fn upstream() -> Vec<Upstream> {
    let topology = "system:serviceaccount:capi-system:capi-manager";
    let platform = json!({"aws": {"region": "eu-west-1", "credentialsSecretRef": {"name": "aws"}}});
    let mut pooled = crate::cluster_deployment::on(platform);
    pooled["spec"]["powerState"] = json!("Hibernating");
    // The CRD refuses media without a kind, which only nodegate would fill.
    let mut tinkerbell = good("tinkerbell-machine-template");
    tinkerbell["spec"]["template"]["spec"]["bootOptions"] = json!({"bootMode": "netboot"});
    let azure_pool = example("azure-pools/good.yaml").remove(0);
    [
        (good("metal3-machine-template"), topology),
        (tinkerbell, topology),
        (good("azure-machine-template"), topology),
        (good("azure-pools"), topology),
        (azure_pool, "system:serviceaccount:capz-system:capz-manager"),
        (good("azure-config"), "system:serviceaccount:giantswarm:azure-operator-4-2-0"),
        (good("machine-deployment"), "machine-controller"),
        (pooled, "system:serviceaccount:hive:hive-controllers"),
    ]
    .map(|(manifest, controller)| Upstream { manifest, controller })
    .into()
}

fn our_own() -> [Value; 3] {
    ["node-config", "hibernation-request", "machine-controller"].map(good)
}

fn acting_as(ns: &Namespace, user: &str) -> Namespace {
    ns.with(&[&format!("--as={user}"), "--as-group=system:masters"])
}

fn dry_run(ns: &Namespace) -> Namespace {
    ns.with(&["--dry-run=server"])
}

fn path(object: &Value) -> String {
    let (group, _) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let [kind, name] =
        [&object["kind"], &object["metadata"]["name"]].map(|it| it.as_str().unwrap());
    format!("{kind}.{group}/{name}")
}

#[track_caller]
fn waits(write: Output) {
    write.failed_with(&["failed calling webhook"]);
}

/// Installs the webhooks for this config, and waits until `probe` goes through.
fn reconfigure(nodegate: &Nodegate, config: Value, flags: &[&str], probe: impl Fn() -> Output) {
    let file = nodegate.cluster().dir().join("config.json");
    std::fs::write(&file, config.to_string()).unwrap();
    let args = ["webhooks", "--url", &nodegate.url, "--config", file.to_str().unwrap()];
    nodegate.cluster().install(&cli(&[&args, flags].concat()).succeeded().stdout);
    eventually("the new webhooks", || probe().into_result());
}

/// One test, because its steps share a cluster whose nodegate is down.
#[test]
fn no_controller_waits_and_in_warn_mode_only_what_checks_access_does() {
    let cluster = Cluster::start();
    cluster.install_crds_where(|_| true);
    let (stocked, empty) = (cluster.namespace(), cluster.namespace());
    for manifest in upstream().into_iter().map(|it| it.manifest).chain(our_own()) {
        stocked.create(&manifest).succeeded();
    }
    let mut host = good("bare-metal-host");
    host["spec"] = json!({"online": true, "externallyProvisioned": true});
    stocked.create(&host).succeeded();
    let mut nodegate = Nodegate::serve(&cluster, &["--controllers=none"]);
    controllers_are_still_judged_and_defaulted(&dry_run(&empty));
    nodegate.kill();

    let (stocked, empty) = (dry_run(&stocked), dry_run(&empty));
    controllers_go_through_and_people_wait(&stocked, &empty);
    the_topology_goes_through_under_any_account(&cluster.namespace());
    no_name_or_label_exempts_our_own_kinds(&stocked, &empty);

    let template = good("metal3-machine-template");
    let trusting = json!({"guard": {"trustedUsers": ["installer"]}});
    reconfigure(&nodegate, trusting, &[], || acting_as(&empty, "installer").create(&template));
    waits(acting_as(&empty, "installer").create(&good("node-config")));

    let one_warns = json!({"namespaceModes": {&stocked.name: "warn"}});
    reconfigure(&nodegate, one_warns, &[], || stocked.delete(HOST));
    waits(empty.create(&template));
    let delete_hosts_crd = || empty.delete("crd/baremetalhosts.metal3.io");
    waits(delete_hosts_crd());

    let one_enforces = json!({"mode": "warn", "namespaceModes": {&stocked.name: "enforce"}});
    reconfigure(&nodegate, one_enforces, &[], || empty.create(&template));
    waits(stocked.delete(HOST));
    only_our_own_kinds_wait(&empty);

    reconfigure(&nodegate, json!({"mode": "warn"}), &[], || stocked.delete(HOST));
    only_our_own_kinds_wait(&empty);
    delete_hosts_crd().succeeded();

    let config = good("node-config");
    reconfigure(&nodegate, json!({"mode": "warn"}), &["--controllers=none"], || {
        empty.create(&config)
    });
}

fn controllers_are_still_judged_and_defaulted(empty: &Namespace) {
    let topology = acting_as(empty, "system:serviceaccount:capi-system:capi-manager");
    let bad = example("metal3-machine-template/bad.yaml").remove(0);
    topology.create(&bad).denied_with(&["spec.template.spec"]);
    let stored = topology.create(&good("tinkerbell-machine-template")).admitted().json();
    assert!(stored["spec"].to_string().contains(r#""kind":"CD""#), "{stored}");
}

fn controllers_go_through_and_people_wait(stocked: &Namespace, empty: &Namespace) {
    for Upstream { manifest, controller } in upstream() {
        waits(empty.create(&manifest));
        acting_as(empty, controller).create(&manifest).succeeded();
    }
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": "1"});
    let routine = json!({"metadata": {
        "finalizers": ["example.test/stay"],
        "ownerReferences": [owner],
        "labels": {"example.test/adopted": "yes"},
        "annotations": {"example.test/revision": "2"},
    }});
    for manifest in upstream().into_iter().map(|it| it.manifest).chain(our_own()) {
        acting_as(stocked, "any-controller").patch(&path(&manifest), &routine).succeeded();
        let collected = acting_as(stocked, COLLECTOR).delete(&path(&manifest));
        let holds_machines = manifest["kind"].as_str().unwrap().ends_with("MachinePool");
        if holds_machines { waits(collected) } else { _ = collected.succeeded() }
    }
    let (pool, scale) = (path(&good("azure-pools")), json!({"spec": {"replicas": 7}}));
    waits(stocked.patch(&pool, &scale));
    let autoscaler = "system:serviceaccount:kube-system:dev-clusterapi-cluster-autoscaler";
    acting_as(stocked, autoscaler).patch(&pool, &scale).succeeded();
    waits(stocked.delete(HOST));
    waits(acting_as(stocked, COLLECTOR).delete(HOST));
}

/// Cluster API applies a template, and then tries the next version of it as a dry run.
fn the_topology_goes_through_under_any_account(ns: &Namespace) {
    let topology = ns.with(&["--server-side", "--field-manager=capi-topology"]);
    let mut template = good("metal3-machine-template");
    template["metadata"]["labels"] = json!({GENERATED: ""});
    topology.apply(&template).succeeded();
    template["metadata"]["annotations"] = json!({"topology.cluster.x-k8s.io/dry-run": ""});
    template["spec"]["template"]["spec"]["image"]["url"] = json!("https://example.test/2.qcow2");
    dry_run(&topology).apply(&template).succeeded();
}

fn no_name_or_label_exempts_our_own_kinds(stocked: &Namespace, empty: &Namespace) {
    let pretender = "system:serviceaccount:lab:capi-manager";
    let waiver = json!({"metadata": {"annotations": {"nodegate.io/waive": "bmc-address"}}});
    for mut manifest in our_own() {
        waits(acting_as(stocked, pretender).patch(&path(&manifest), &waiver));
        manifest["metadata"]["labels"] = json!({GENERATED: ""});
        waits(acting_as(empty, pretender).create(&manifest));
    }
    let borrowed = json!({"spec": {"kubeconfigSecretRef": {"name": "of-another"}}});
    waits(acting_as(stocked, pretender).patch("hib/office-hours", &borrowed));
}

fn only_our_own_kinds_wait(empty: &Namespace) {
    for Upstream { manifest, .. } in upstream() {
        empty.create(&manifest).succeeded();
    }
    empty.create(&good("bare-metal-host")).succeeded();
    our_own().iter().for_each(|manifest| waits(empty.create(manifest)));
}
