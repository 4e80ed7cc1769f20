//! The procedures of `docs/operations.md`, step by step.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Nodegate, example};

const CONFIG: &str = "nodeconfig/worker-1";
const HOST: &str = "baremetalhost/worker-1";

/// Applies the example, with `spec` merged into its NodeConfig.
fn apply_from_git(ns: &Namespace, spec: &Value) {
    let mut manifests = example("node-config/good.yaml");
    json_patch::merge(&mut manifests[1]["spec"], spec);
    for manifest in &manifests {
        ns.apply(manifest).admitted();
    }
}

/// Asserts that the host has always been powered on and without an image, and returns its spec.
fn untouched_host(ns: &Namespace) -> Value {
    ns.wait_for_condition(CONFIG, "Synced", "True");
    let mut host = ns.get(HOST);
    assert_eq!(host["metadata"]["generation"], 1);
    let spec = host["spec"].take();
    assert!(spec["externallyProvisioned"] == true && spec["online"] == true, "{spec}");
    assert_eq!(spec["image"], Value::Null);
    spec
}

#[test]
fn restoring_an_empty_cluster_and_replacing_a_mainboard_reinstall_nothing() {
    let cluster = Cluster::start();
    cluster.install_crds();
    let mut nodegate = Nodegate::new(&cluster, &[]);
    nodegate.confirms_cluster = false;
    let _nodegate = nodegate.behind_webhooks();
    let ns = cluster.namespace();

    // The manifest in git has been reinstalled before, which must not count as consent here.
    let mut running = json!({"reprovision": 2});
    apply_from_git(&ns, &running);
    cluster.nodegate(&["adopt", "--all", "-A", "--yes"], "").succeeded();
    untouched_host(&ns);
    apply_from_git(&ns, &running);

    let new_board =
        json!({"address": "bmc-new.example.test", "bootMACAddress": "00:00:5e:00:53:99"});
    ns.patch(CONFIG, &json!({"spec": {"bmc": new_board}})).denied_with(&["replacing a mainboard"]);
    ns.kubectl(&["annotate", HOST, "baremetalhost.metal3.io/detached="]).succeeded();
    ns.kubectl(&["delete", CONFIG]).succeeded();
    ns.kubectl(&["delete", HOST]).succeeded();
    ns.collect_garbage("nodeconfigs,baremetalhosts,secrets");
    running["bmc"] = new_board.clone();
    running["host"] = json!({"externallyProvisioned": true});
    apply_from_git(&ns, &running);
    assert_eq!(untouched_host(&ns)["bootMACAddress"], new_board["bootMACAddress"]);
}
