//! With nodegate killed, bypassed or not yet installed. Each test has a cluster of its own.

use std::time::Duration;

use serde_json::json;

use super::*;

const CRD: &str = "crd/nodeconfigs.bootstrap.tmax.io";

#[test]
fn the_controller_holds_on_its_own_with_the_webhook_off() {
    let (cluster, mut nodegate) = without_webhooks(&[]);
    let ns = lab(&cluster);
    let twins = lab(&cluster);
    for name in ["n0", "n1"] {
        twins.create(&named(config(&twins, json!({})), name)).succeeded();
    }
    nodegate.start();
    synced(&twins, "BmcConflict");
    twins.wait_for_condition("nodeconfig/n0", "Synced", "True");
    assert_eq!(twins.list("baremetalhosts").len(), 1);

    let running = provision(&ns, json!({}));
    assert_eq!(running.image["checksumType"], "sha256", "it defaults for itself");
    for (edit, reason) in [
        (json!({"image": {"url": OTHER_IMAGE}}), "ReprovisionRequired"),
        (json!({"image": null}), "InvalidSpec"),
        (json!({"image": {"url": "nonsense"}, "reprovision": 1}), "InvalidSpec"),
        (json!({"bmc": {"address": "other.example.test"}, "reprovision": 1}), "HostDiffers"),
        (json!({"host": {"externalyProvisioned": true}}), "InvalidSpec"),
        (json!({}), "Synced"),
    ] {
        ns.apply(&config(&ns, edit)).succeeded();
        synced(&ns, reason);
        running.is_untouched(&ns);
    }

    // A killed leader releases nothing, so its successor has to see the Lease run out.
    let mut successor = nodegate.replica();
    successor.args.push("--hold-provisioning".to_owned());
    successor.start();
    nodegate.kill();
    let restored = lab(&cluster);
    restored.apply(&config(&restored, json!({}))).succeeded();
    ns.apply(&config(&ns, json!({"reprovision": 5}))).succeeded();
    synced(&restored, "ProvisioningHeld");
    synced(&ns, "ProvisioningHeld");
    assert_eq!(restored.try_get(HOST), None);
    running.is_untouched(&ns);
}

#[test]
fn killing_nodegate_in_mid_reconcile_loses_nothing() {
    const SERVERS: usize = 40;
    let (cluster, mut nodegate) = without_webhooks(&[]);
    let ns = lab(&cluster);
    ns.create(&fleet(&ns, SERVERS, &json!({}))).succeeded();
    let ready = || ns.list("nodeconfigs").iter().filter(|c| c["status"]["ready"] == true).count();

    // Eight are reconciled at a time, so each kill catches several, at different writes.
    let mut random = fastrand::Rng::with_seed(2);
    let mut kills_in_mid_work = 0;
    while ready() < SERVERS && kills_in_mid_work < 12 {
        let events = |nodegate: &Nodegate| nodegate.logs().matches("reason=").count();
        let before = events(&nodegate);
        nodegate.spawn();
        let deadline = std::time::Instant::now() + Duration::from_secs(10);
        while events(&nodegate) == before && std::time::Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        std::thread::sleep(Duration::from_millis(random.u64(0..40)));
        nodegate.kill();
        kills_in_mid_work += 1;
    }
    assert!(kills_in_mid_work > 1, "the work was over before the first kill");
    nodegate.start();
    eventually("every NodeConfig to be ready", || ready() == SERVERS);

    let (configs, secrets) = (ns.list("nodeconfigs"), ns.list("secrets"));
    assert_eq!(secrets.len(), 2 * SERVERS + 1);
    for (config, host) in configs.iter().zip(ns.list("baremetalhosts")) {
        let uid = &host["metadata"]["uid"];
        assert_eq!(&config["status"]["host"]["uid"], uid);
        assert_eq!(
            (&host["spec"]["image"]["url"], &host["spec"]["online"]),
            (&json!(IMAGE), &json!(true))
        );
        assert_eq!(host["metadata"]["generation"], 2, "created, then given its image, once");
        let owned = secrets.iter().filter(|s| &s["metadata"]["ownerReferences"][0]["uid"] == uid);
        assert_eq!(owned.count(), 2);
    }
}

/// The real CRD of tmax's operator if it is at hand, else ours without the fields that we added.
fn install_upstreams_crd(cluster: &Cluster) {
    if let Some(folder) = std::env::var_os("NODEGATE_TEST_CRDS") {
        let file = std::path::Path::new(&folder).join("nodeconfigs.bootstrap.tmax.io.yaml");
        cluster.kubectl(&["replace", "-f", file.to_str().unwrap()]).succeeded();
    } else {
        let path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/reprovision";
        let patch = json!([{"op": "remove", "path": path}]).to_string();
        cluster.kubectl(&["patch", CRD, "--type=json", "-p", &patch]).succeeded();
    }
}

#[test]
fn what_upstreams_operator_made_is_taken_over_without_a_reinstall() {
    let (cluster, mut nodegate) = without_webhooks(&[]);
    nodegate.confirms_cluster = false;
    let ours = cluster.get(CRD);
    install_upstreams_crd(&cluster);
    let ns = cluster.namespace();
    let owned_by = |owner: &Value, controller: bool| {
        let (kind, metadata) = (&owner["kind"], &owner["metadata"]);
        let reference = json!({"apiVersion": owner["apiVersion"], "kind": kind, "name": metadata["name"], "uid": metadata["uid"], "controller": controller});
        json!({"metadata": {"ownerReferences": [reference]}})
    };
    let login = json!({"username": "admin", "password": PASSWORD});
    let as_upstream_sets = json!({
        "online": true,
        "bootMode": "legacy",
        "bmc": {"credentialsName": "n1-bmc-secret", "disableCertificateVerification": true},
        "image": {"url": OTHER_IMAGE, "checksum": "b".repeat(32), "checksumType": "md5"},
        "userData": {"name": "n1", "namespace": ns.name},
    });
    let host = ns.create(&foreign_host(&ns, as_upstream_sets.clone())).succeeded().json();
    set_state(&ns, "provisioned");
    // Upstream ignores edits, so the NodeConfig names another image than the host has.
    let manifest = config(&ns, json!({"bmc": login}));
    let manifest = merged(manifest, json!({"spec": {"bmc": {"credentialsName": null}}}));
    let stored = ns.create(&merged(manifest, owned_by(&host, false))).succeeded().json();
    ns.patch_status(CONFIG, &json!({"status": {"ready": true}})).succeeded();
    ns.create(&merged(secret("n1", json!({"value": "#cloud-config"})), owned_by(&stored, true)))
        .succeeded();
    ns.create(&merged(secret("n1-bmc-secret", login), owned_by(&host, true))).succeeded();

    cluster.install_webhooks(&nodegate.url);
    nodegate.start();
    eventually("the reason for being idle", || {
        nodegate.logs().contains("the installed CRD lacks spec.")
    });
    assert_eq!(ns.get(CONFIG)["status"], json!({"ready": true}));

    let upgrade = json!([{"op": "replace", "path": "/spec", "value": ours["spec"]}]).to_string();
    cluster.kubectl(&["patch", CRD, "--type=json", "-p", &upgrade]).succeeded();
    let taken = synced(&ns, "ReprovisionRequired");
    assert_eq!(
        (&taken["status"]["ready"], &taken["spec"]["image"]["url"]),
        (&json!(true), &json!(IMAGE))
    );
    assert_eq!(condition(&taken, "BmcUnverified").unwrap()["status"], "True");
    assert!(cluster.nodegate(&["audit"], "").stdout.contains("bmc-certificate-unverified"));
    assert_eq!(taken["metadata"]["ownerReferences"].as_array().map_or(0, Vec::len), 0);
    let spec = ns.get(HOST)["spec"].take();
    assert_eq!(merged(spec.clone(), as_upstream_sets), spec);

    let running = Running::observe(&ns);
    ns.with(&["--cascade=foreground"]).delete(CONFIG).succeeded();
    ns.collect_garbage("nodeconfigs,baremetalhosts,secrets");
    ns.wait_until_gone(CONFIG);
    running.is_untouched(&ns);
}
