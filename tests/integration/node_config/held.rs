//! First installations, and the confirmation of a cluster.

use super::*;

fn unconfirmed(args: &[&str]) -> (Cluster, Nodegate) {
    let (cluster, mut nodegate) = without_webhooks(args);
    nodegate.confirms_cluster = false;
    (cluster, nodegate)
}

#[test]
fn a_new_cluster_installs_only_what_is_approved() {
    let (cluster, nodegate) = unconfirmed(&["--confirmed-cluster=another-cluster"]);
    let mut nodegate = nodegate.behind_webhooks();
    let ns = lab(&cluster);
    let mut metal3 = Metal3::new(&ns).beside_running(&["n0", "n1", "n2"]);
    let decide =
        |args: &[&str], answer| cluster.nodegate(&[args, &["-n", &ns.name]].concat(), answer);
    let add = |index| ns.apply(&numbered(&ns, index, json!({})));

    let warnings = ["server n0 is held", "server n2 is held", "`nodegate approve --all -A`"];
    ns.apply(&fleet(&ns, 3, &json!({"reprovision": 2}))).warned_with(&warnings);
    assert_eq!(reasons(&ns), ["ProvisioningHeld"; 3]);
    let advice = ns.get(CONFIG)["status"]["failureMessage"].take();
    assert!(advice.as_str().unwrap().contains(&format!("`nodegate adopt n1 -n {}`", ns.name)));
    assert_eq!(ns.list("baremetalhosts,secrets").len(), 1, "only the user's own Secret");

    for answer in ["", "n\n"] {
        let asked = decide(&["approve", "--all"], answer).failed_with(&["nothing was changed"]);
        assert!(asked.stdout.contains("ERASED") && asked.stdout.contains("/n2  bmc-2."), "{asked}");
    }
    decide(&["approve", "n0", "absent"], "").failed_with(&["no NodeConfig absent"]);
    decide(&["approve", "n0"], "").succeeded();
    decide(&["adopt", "--all"], "y\n").succeeded();
    metal3.run_until_ready();
    let harm = Vec::from_iter(metal3.servers.values().map(|server| server.wipes + server.stops));
    assert_eq!(harm, [2, 0, 0]);
    ns.apply(&fleet(&ns, 3, &json!({"reprovision": 2}))).without_warnings();
    decide(&["approve", "n1"], "").failed_with(&["is not held"]);

    // Servers that were approved or adopted confirm nothing, even after a restart.
    nodegate.restart();
    nodegate.wait_until_called();
    add(3).warned_with(&["installation-held"]);

    // Confirming releases nothing that was not listed, not even after a replace.
    let confirmation = format!("nodegate.io/confirmed={}", cluster.uid());
    cluster.kubectl(&["annotate", "namespace/kube-system", &confirmation]).succeeded();
    add(4).without_warnings();
    ns.replace(&numbered(&ns, 3, json!({"ntp": {"enabled": true}}))).admitted();
    eventually("only the new one", || reasons(&ns)[3..] == ["ProvisioningHeld", "Synced"]);

    cluster.kubectl(&["annotate", "namespace/kube-system", "nodegate.io/confirmed-"]).succeeded();
    let approved = cluster.nodegate(&["approve", "--all", "-A", "--yes"], "").succeeded().stdout;
    assert!(
        approved.ends_with(&format!("{}/n3 approved\ncluster confirmed\n", ns.name)),
        "{approved}"
    );
    add(5).without_warnings();
    eventually("all of them", || reasons(&ns) == ["Synced"; 6]);
}

#[test]
fn a_cluster_with_installed_hosts_needs_no_step_but_one_with_copies_does() {
    let (cluster, mut nodegate) = unconfirmed(&[]);
    let stored = |name: &str| -> Value {
        let path = crate::harness::project_path(&format!("tests/fixtures/stored/v1/{name}.json"));
        let mut object: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let server_set = json!({"uid": null, "resourceVersion": null, "ownerReferences": null});
        json_patch::merge(&mut object["metadata"], &server_set);
        object
    };
    cluster.kubectl(&["create", "namespace", "lab"]).succeeded();
    let ns = Namespace::existing(&cluster, "lab");
    for name in ["login-secret", "bmc-secret", "user-data-secret", "host", "node-config"] {
        ns.create(&stored(name)).succeeded();
    }
    let (host, config) = ("baremetalhost/worker-1", "nodeconfig/worker-1");
    let required =
        json!({"status": {"errorCount": 0, "errorMessage": "", "provisioning": {"ID": "id"}}});
    ns.patch_status(host, &merged(required, json!({"status": stored("host")["status"]})))
        .succeeded();
    let recorded = |nodegate: &mut Nodegate| {
        nodegate.start();
        let is_checked =
            |ns: &Value| ns["metadata"]["annotations"]["nodegate.io/hosts-checked"].is_string();
        ns.wait_for("namespace/kube-system", is_checked)["metadata"]["annotations"].take()
    };

    // With the uid that it had in another cluster, the host is a restored copy.
    nodegate.args = vec!["--controllers=nodeconfig".to_owned()];
    let uid = cluster.uid();
    let looked = json!({"nodegate.io/hosts-checked": uid, "nodegate.io/hardware-checked": uid});
    assert_eq!(recorded(&mut nodegate), looked);
    nodegate.kill();

    cluster
        .kubectl(&["annotate", "namespace/kube-system", "nodegate.io/hosts-checked-"])
        .succeeded();
    let uid = ns.get(host)["metadata"]["uid"].take();
    ns.patch(host, &json!({"metadata": {"annotations": {"nodegate.io/image-handed-to": uid}}}))
        .succeeded();
    let status = merged(stored("node-config")["status"].take(), json!({"host": {"uid": uid}}));
    ns.patch_status(config, &json!({"status": status})).succeeded();
    assert_eq!(recorded(&mut nodegate)["nodegate.io/confirmed"], cluster.uid());
    ns.create(&secret("login", json!({"username": "admin", "password": PASSWORD}))).succeeded();
    ns.create(&numbered(&ns, 1, json!({}))).succeeded();
    eventually("both to be synced", || reasons(&ns) == ["Synced"; 2]);
    ns.wait_for_condition(config, "Ready", "True");
    let live = ns.get(host);
    assert_eq!(
        (&live["spec"], &live["metadata"]["generation"]),
        (&stored("host")["spec"], &json!(1))
    );
}

#[test]
fn an_export_is_held_in_a_confirmed_cluster() {
    let ns = lab(Cluster::shared());
    let export = ns
        .create(&config(&ns, json!({"bmc": {"credentialsName": "absent"}})))
        .without_warnings()
        .json();
    let bare = merged(
        export.clone(),
        json!({"metadata": {"annotations": null}, "status": {"ready": true}}),
    );
    for (flags, export) in [(&[][..], &export), (&["--server-side"], &export), (&[], &bare)] {
        ns.kubectl(&["delete", CONFIG]).succeeded();
        let export =
            merged(export.clone(), json!({"metadata": {"uid": null, "resourceVersion": null}}));
        ns.with(flags).apply(&export).warned_with(&["installation-held"]);
        synced(&ns, "ProvisioningHeld");
    }
}

#[test]
fn a_second_invocation_does_not_take_our_own_defaults_for_an_earlier_life() {
    let ns = lab(Cluster::shared());
    // A second registration of the same webhook sees what the first has added.
    let mut again = ns.cluster.get("mutatingwebhookconfiguration/nodegate");
    again["metadata"] = json!({"name": format!("again-{}", ns.name)});
    let mut webhook = again["webhooks"][0].take();
    webhook["name"] = json!("second.example.test");
    webhook["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": ns.name}});
    again["webhooks"] = json!([webhook]);
    ns.cluster.install(&again.to_string());
    eventually("a second invocation", || {
        ns.with(&["--dry-run=server"]).create(&config(&ns, json!({}))).without_warnings();
        ns.cluster.kubectl(&["get", "--raw=/metrics"]).stdout.contains("second.example.test")
    });
}

#[test]
fn a_node_config_that_is_restored_with_its_host_is_adopted_with_it() {
    let ns = lab(Cluster::shared());
    let restored = |object| {
        merged(object, json!({"metadata": {"labels": {"velero.io/restore-name": "monday"}}}))
    };
    let config = config(&ns, json!({}));
    let consumer = json!({"kind": "NodeConfig", "name": "n1", "namespace": ns.name});
    let spec = json!({
        "online": true, "image": config["spec"]["image"], "consumerRef": consumer,
        "bootMACAddress": boot_mac(&ns),
    });
    let marks = json!({
        "nodegate.io/origin": "created", "nodegate.io/reprovision": "0",
        "nodegate.io/image-handed-to": "its-earlier-uid",
    });
    let host = merged(foreign_host(&ns, spec), json!({"metadata": {"annotations": marks}}));
    ns.create(&restored(host)).warned_with(&["installation-held"]);
    ns.create(&restored(config)).warned_with(&["installation-held"]);
    synced(&ns, "ProvisioningHeld");

    let mut metal3 = Metal3::new(&ns).beside_running(&["n1"]);
    metal3.step();
    ns.cluster.nodegate(&["adopt", "--all", "--yes", "-n", &ns.name], "").succeeded();
    metal3.run_until_ready();
    assert!(metal3.has_touched_nothing());
}
