use serde_json::json;

use super::*;

#[test]
fn a_node_config_becomes_a_host_and_two_secrets() {
    let ns = lab(Cluster::shared());
    let settings = json!({
        "rootDeviceHints": {"deviceName": "/dev/sda", "rotational": false},
        "raid": {"softwareRAIDVolumes": [{"level": "1"}]},
        "automatedCleaningMode": "disabled",
    });
    let spec = json!({"bmc": {"bootMACAddress": "00:00:5e:00:53:f1"}, "host": settings, "cloudInitCommands": ["date"]});
    let labels =
        json!({"metadata": {"labels": {"rack": "a", "app.kubernetes.io/instance": "fleet"}}});
    ns.apply(&merged(config(&ns, spec), labels)).admitted();
    let status = synced(&ns, "Synced")["status"].take();

    let host = ns.get(HOST);
    let expected = json!({
        "online": true,
        "bmc": {"address": bmc(&ns), "credentialsName": "n1-bmc-secret", "disableCertificateVerification": false},
        "bootMACAddress": "00:00:5e:00:53:f1",
        "bootMode": "UEFI",
        "image": {"url": IMAGE, "checksum": "a".repeat(64), "checksumType": "sha256"},
        "userData": {"name": "n1", "namespace": ns.name},
        "consumerRef": {"kind": "NodeConfig", "name": "n1"},
        "rootDeviceHints": settings["rootDeviceHints"],
        "automatedCleaningMode": "disabled",
    });
    assert_eq!(merged(host["spec"].clone(), expected), host["spec"]);
    assert_eq!(host["spec"]["raid"]["softwareRAIDVolumes"][0]["level"], "1");
    assert_eq!(host["metadata"]["labels"], json!({"rack": "a"}));
    assert!(host["metadata"]["ownerReferences"].is_null());
    assert!(ns.secret_value("n1", "value").starts_with("#cloud-config\n"));
    assert_eq!(ns.secret_value("n1-bmc-secret", "password"), PASSWORD);
    for name in ["secret/n1", "secret/n1-bmc-secret"] {
        let owners = ns.get(name)["metadata"]["ownerReferences"].take();
        assert_eq!((&owners[0]["uid"], &owners[1]), (&host["metadata"]["uid"], &Value::Null));
    }
    assert_eq!((&status["ready"], &status["dataSecretName"]), (&json!(true), &json!("n1")));

    let shows = |columns: &str| {
        eventually(columns, || {
            let table = ns.kubectl(&["get", CONFIG, "--no-headers"]).succeeded().stdout;
            Vec::from_iter(table.split_whitespace()).join(" ").starts_with(columns)
        });
    };
    let mut metal3 = Metal3::new(&ns);
    metal3.run_until("provisioning");
    shows(&format!("n1 False Synced provisioning {}", bmc(&ns)));
    metal3.run_until_ready();
    shows("n1 True Synced provisioned");
    eventually("the events", || {
        let events = ns.list("events");
        events
            .iter()
            .map(|event| &event["reason"])
            .eq(["HostCreated", "ImageHandedOver", "Ready"].map(Value::from).iter())
    });

    ns.apply(&secret("login", json!({"password": "wrong"}))).succeeded();
    eventually("the new password", || ns.secret_value("n1-bmc-secret", "password") == "wrong");
    metal3.step();
    shows("n1 False Synced provisioned registration error");
}

#[test]
fn applying_or_replacing_again_changes_nothing() {
    let ns = lab(Cluster::shared());
    provision(&ns, json!({}));
    let versions = || -> Vec<Value> {
        let objects = ns.list("nodeconfigs,baremetalhosts,secrets");
        objects.iter().map(|object| object["metadata"]["resourceVersion"].clone()).collect()
    };
    let (before, stored) = (versions(), ns.get(CONFIG));
    ns.apply(&config(&ns, json!({}))).without_warnings();
    assert_eq!(versions(), before);
    let replaced = ns.replace(&config(&ns, json!({}))).without_warnings().json();
    assert_eq!(replaced["metadata"]["generation"], stored["metadata"]["generation"]);
}

#[test]
fn changes_propagate_and_drift_is_repaired_but_power_is_left_alone() {
    let ns = lab(Cluster::shared());
    let file =
        json!({"path": "/etc/token", "contentFrom": {"secret": {"name": "token", "key": "k"}}});
    let hints = json!({"rootDeviceHints": {"deviceName": "/dev/sda"}});
    ns.apply(&config(&ns, json!({"files": [file], "host": hints}))).admitted();
    assert_eq!(synced(&ns, "SecretMissing")["status"]["ready"], false);
    assert!(ns.get(HOST)["spec"]["image"].is_null());

    for token in ["first-token", "second-token"] {
        ns.apply(&secret("token", json!({"k": token}))).succeeded();
        eventually(token, || {
            ns.try_get("secret/n1").is_some() && ns.secret_value("n1", "value").contains(token)
        });
    }
    synced(&ns, "Synced");
    let metal3s = json!({"labels": {"environment.metal3.io": "baremetal"}, "finalizers": ["baremetalhost.metal3.io/secret"]});
    ns.patch(
        "secret/n1-bmc-secret",
        &json!({"metadata": metal3s, "stringData": {"password": "drift"}}),
    )
    .succeeded();
    // Hibernation writes under the same manager's name as the controller.
    let asleep = json!({"metadata": {"annotations": {"reboot.metal3.io/nodegate": "{}"}}});
    ns.with(&["--field-manager=nodegate"]).patch(HOST, &asleep).succeeded();
    ns.patch(HOST, &json!({"spec": {"online": false, "bootMode": "legacy"}})).succeeded();
    ns.delete("secret/n1").succeeded();
    eventually("the password", || ns.secret_value("n1-bmc-secret", "password") == PASSWORD);
    ns.wait_for("secret/n1", |secret| secret["metadata"]["ownerReferences"].is_array());
    ns.wait_for(HOST, |host| host["spec"]["bootMode"] == "UEFI");
    let metadata = ns.get("secret/n1-bmc-secret")["metadata"].take();
    assert_eq!(merged(metadata.clone(), metal3s), metadata);

    ns.apply(&config(&ns, json!({"files": [file], "image": {"url": OTHER_IMAGE}}))).admitted();
    synced(&ns, "Synced");
    let spec = ns.get(HOST)["spec"].take();
    assert_eq!((&spec["image"]["url"], &spec["online"]), (&json!(OTHER_IMAGE), &json!(false)));
    assert!(spec["rootDeviceHints"].is_null());
    assert_eq!(ns.get(HOST)["metadata"]["annotations"]["reboot.metal3.io/nodegate"], "{}");
}

#[test]
fn a_hosts_error_surfaces_without_the_password() {
    let ns = lab(Cluster::shared());
    provision(&ns, json!({}));
    let error = json!({"operationalStatus": "error", "errorType": "power management error", "errorMessage": format!("-P {PASSWORD} failed for https://u:hunter2@h.example.test/a?token=hunter2")});
    ns.patch_status(HOST, &json!({"status": error})).succeeded();
    let config = ns.wait_for_condition(CONFIG, "HostHealthy", "False");
    assert_eq!(
        condition(&config, "HostHealthy").unwrap()["message"],
        "power management error: -P *** failed for https://***@h.example.test/a?***"
    );
    eventually("the event", || {
        ns.list("events").iter().any(|event| event["reason"] == "HostError")
    });
    let told =
        json!(ns.list("events,nodeconfigs")).to_string() + &Cluster::shared_nodegate().logs();
    assert!(!told.contains(PASSWORD) && !told.contains("hunter2@h.example.test"));
}

#[test]
fn policy_delete_removes_the_host_and_waits_for_it() {
    let ns = lab(Cluster::shared());
    provision(&ns, json!({"deletionPolicy": "Delete"}));
    ns.delete(CONFIG).warned_with(&["server n1 will be wiped", "deletion-wipes"]);
    synced(&ns, "Deleting");
    assert!(ns.get(HOST)["metadata"]["deletionTimestamp"].is_string());
    Metal3::new(&ns).run_until_gone();
    ns.wait_until_gone(CONFIG);
    ns.collect_garbage("nodeconfigs,baremetalhosts,secrets");
    assert_eq!(ns.list("baremetalhosts,secrets").len(), 1, "only the user's own Secret is left");
}

#[test]
fn a_bmc_name_with_a_port_works_as_documented() {
    let ns = lab(Cluster::shared());
    let address = format!("{}.example.test:623", ns.name);
    provision(&ns, json!({"bmc": {"address": address}}));
    assert_eq!(ns.get(HOST)["spec"]["bmc"]["address"], format!("ipmi://{address}"));
    ns.patch(CONFIG, &json!({"spec": {"bmc": {"bootMode": "legacy"}}})).without_warnings();
    synced(&ns, "Synced");
}

#[test]
fn more_secret_data_than_user_data_holds_is_refused() {
    let ns = lab(Cluster::shared());
    let file = |index| {
        let name = format!("large-{index}");
        ns.create(&secret(&name, json!({"k": "x".repeat(900_000)}))).succeeded();
        json!({"path": format!("/{name}"), "contentFrom": {"secret": {"name": name, "key": "k"}}})
    };
    ns.apply(&config(&ns, json!({"files": Value::from_iter((0..4).map(file))}))).admitted();
    let refused = synced(&ns, "SecretInvalid");
    assert!(refused["status"]["failureMessage"].as_str().unwrap().contains("1 MiB of user data"));
    assert!(ns.get(HOST)["spec"]["image"].is_null());
}
