//! The procedures of `docs/operations.md`, step by step.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Nodegate, condition, example};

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

fn wait_until_held(ns: &Namespace, consequence: &str) {
    ns.wait_for(CONFIG, |config| {
        condition(config, "Synced").is_some_and(|synced| {
            synced["reason"] == "ProvisioningHeld"
                && synced["message"].as_str().unwrap().ends_with(consequence)
        })
    });
}

/// Asserts that the host has always been powered on and without an image, and returns its spec.
fn untouched_host(ns: &Namespace) -> Value {
    ns.wait_for_condition(CONFIG, "Ready", "True");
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
    let mut nodegate = Nodegate::serve(&cluster, &["--hold-provisioning"]);
    let ns = cluster.namespace();

    // The manifest in git has been reinstalled before, which must not count as consent here.
    apply_from_git(&ns, &json!({"reprovision": 2}));
    wait_until_held(&ns, "wiped and installed");
    let mut running = json!({"reprovision": 2, "host": {"externallyProvisioned": true}});
    apply_from_git(&ns, &running);
    wait_until_held(&ns, "taken on as it is");
    assert_eq!(ns.try_get(HOST), None);

    nodegate.args.clear();
    nodegate.restart();
    nodegate.wait_until_called();
    untouched_host(&ns);
    let unmark = json!({"spec": {"host": null}});
    ns.patch(CONFIG, &unmark).denied_with(&["reprovision-required"]);

    let new_board =
        json!({"address": "bmc-new.example.test", "bootMACAddress": "00:00:5e:00:53:99"});
    ns.patch(CONFIG, &json!({"spec": {"bmc": new_board}})).denied_with(&["replacing a mainboard"]);
    ns.kubectl(&["annotate", HOST, "baremetalhost.metal3.io/detached="]).succeeded();
    ns.kubectl(&["delete", CONFIG]).succeeded();
    ns.kubectl(&["delete", HOST]).succeeded();
    ns.collect_garbage("nodeconfigs,baremetalhosts,secrets");
    running["bmc"] = new_board.clone();
    apply_from_git(&ns, &running);
    assert_eq!(untouched_host(&ns)["bootMACAddress"], new_board["bootMACAddress"]);
}
