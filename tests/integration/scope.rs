//! Controllers act only where the webhook reviews.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Nodegate, eventually};

const VALIDATING: &str = "validatingwebhookconfiguration/nodegate";

/// A new namespace with a NodeConfig that names a Secret.
fn lab(cluster: &Cluster, labels: &[&str]) -> Namespace {
    let ns = cluster.namespace();
    for label in labels {
        cluster.kubectl(&["label", "namespace", &ns.name, label]).succeeded();
    }
    let login = ["--from-literal=username=admin", "--from-literal=password=correct-horse"];
    ns.kubectl(&[&["create", "secret", "generic", "login"], &login[..]].concat()).succeeded();
    ns.create(&json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": "n1"},
        "spec": {
            "bmc": {"address": format!("ipmi://{}.example.test", ns.name), "credentialsName": "login"},
            "image": {"url": "https://images.example.test/a.qcow2", "checksum": "a".repeat(64)},
        },
    }))
    .admitted();
    ns
}

#[track_caller]
fn is_left_alone(ns: &Namespace, why: &str) {
    let says_so = |event: &Value| {
        event["reason"] == "NotReviewed" && event["message"].as_str().unwrap().contains(why)
    };
    eventually("the event", || ns.list("events").iter().any(says_so));
    assert_eq!(ns.list("secrets,baremetalhosts").len(), 1);
    assert!(ns.get("nodeconfig/n1")["status"].is_null());
}

#[track_caller]
fn is_acted_on(ns: &Namespace) {
    ns.wait_for("nodeconfig/n1", |config| config["status"]["conditions"].is_array());
}

#[test]
fn controllers_keep_to_what_the_webhook_reviews() {
    let cluster = Cluster::start();
    cluster.install_crds();
    let mut nodegate = Nodegate::serve(&cluster, &[]);
    let selector = json!({"matchLabels": {"gated": "yes"}});
    let set = |field: &str, value: &Value| {
        let patch = json!([{"op": "add", "path": format!("/webhooks/0/{field}"), "value": value}]);
        cluster
            .kubectl(&["patch", VALIDATING, "--type=json", "-p", &patch.to_string()])
            .succeeded();
    };

    set("namespaceSelector", &selector);
    let (outside, later) = (lab(&cluster, &[]), lab(&cluster, &[]));
    is_left_alone(&outside, "namespaceSelector");
    is_left_alone(&later, "namespaceSelector");
    cluster.kubectl(&["label", "namespace", &later.name, "gated=yes"]).succeeded();
    is_acted_on(&later);

    set("objectSelector", &selector);
    let avoidable = lab(&cluster, &["gated=yes"]);
    is_left_alone(&avoidable, "objectSelector");
    set("objectSelector", &json!({}));
    is_acted_on(&avoidable);

    // An outage, in which the configurations are deleted and the pods start afresh.
    nodegate.kill();
    cluster.kubectl(&["delete", VALIDATING, "mutatingwebhookconfiguration/nodegate"]).succeeded();
    nodegate.args.push(format!("--namespace-selector={selector}"));
    nodegate.start();
    is_acted_on(&lab(&cluster, &["gated=yes"]));
    is_left_alone(&lab(&cluster, &[]), "namespaceSelector");
    is_left_alone(&outside, "namespaceSelector");
}
