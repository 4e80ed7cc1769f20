use serde_json::json;

use super::*;
use crate::harness::example;

#[test]
fn one_denial_lists_every_wrong_field() {
    let ns = Cluster::shared().namespace();
    ns.create(&example("node-config/bad.yaml")[0]).denied_with(&[
        r#"The NodeConfig "worker-2" is invalid"#,
        "* spec.bmc.bootmode: Forbidden: is not a known field; did you mean bootMode?",
        "* spec.bmc.address: Invalid value:",
        "* spec.bmc.bootMACAddress:",
        "* spec.image.url:",
        "* spec.image.checksum:",
        "* spec.files[0].path:",
        "* spec.files[0].permissions:",
    ]);
}

#[test]
fn a_dry_run_with_a_generated_name_is_defaulted_and_stores_nothing() {
    let ns = lab(Cluster::shared());
    let unnamed = json!({"metadata": {"name": null, "generateName": "worker-"}});
    let dry = ns.with(&["--dry-run=server"]);
    let shown = dry.create(&merged(config(&ns, json!({})), unnamed)).without_warnings().json();
    assert_eq!(shown["spec"]["bmc"]["bootMode"], "UEFI");
    assert_eq!(shown["spec"]["image"]["checksumType"], "sha256");
    assert_eq!(shown["spec"]["deletionPolicy"], "Retain");
    assert_eq!(ns.list("nodeconfigs,baremetalhosts,events"), [] as [Value; 0]);
}

#[test]
fn a_second_node_config_for_one_bmc_is_denied_until_the_first_has_gone() {
    let ns = Cluster::shared().namespace();
    ns.create(&config(&ns, json!({}))).admitted();
    synced(&ns, "SecretMissing");
    let copy = named(config(&ns, json!({})), "n2");
    ns.create(&copy).denied_with(&["bmc-duplicate", r#"NodeConfig "n1""#]);
    Cluster::shared().namespace().create(&copy).denied_with(&["in another namespace"]);
    ns.delete(CONFIG).succeeded();
    ns.create(&copy).admitted();
}

#[test]
fn a_caller_cannot_use_a_secret_that_they_may_not_read() {
    let ns = lab(Cluster::shared());
    let grant = |name: &str, rights: &[&str]| {
        ns.kubectl(&[&["create", "role", name], rights].concat()).succeeded();
        ns.kubectl(&["create", "rolebinding", name, "--role", name, "--user=eve"]).succeeded();
    };
    grant("configs", &["--verb=*", "--resource=nodeconfigs"]);
    let eve = ns.with(&["--as=eve"]);
    let denial = ["caller-access", "spec.bmc.credentialsName", "get secrets"];
    eve.create(&config(&ns, json!({}))).denied_with(&denial);

    ns.create(&config(&ns, json!({}))).admitted();
    eve.patch(CONFIG, &json!({"spec": {"ntp": {"enabled": true}}})).admitted();
    eve.patch(CONFIG, &json!({"spec": {"bmc": {"address": "eve.example.test"}}}))
        .denied_with(&denial);

    grant("login", &["--verb=get", "--resource=secrets", "--resource-name=login"]);
    eve.patch(CONFIG, &json!({"spec": {"bmc": {"disableCertificateVerification": true}}}))
        .admitted();
}

#[test]
fn a_caller_cannot_take_over_a_host_that_they_may_not_patch() {
    let ns = lab(Cluster::shared());
    let running = provision(&ns, json!({}));
    ns.delete(CONFIG).succeeded();
    ns.kubectl(&["create", "role", "eve", "--verb=create", "--resource=nodeconfigs"]).succeeded();
    ns.kubectl(&["create", "rolebinding", "eve", "--role=eve", "--user=eve"]).succeeded();
    let mut takeover =
        config(&ns, json!({"bmc": {"username": "eve", "password": "wrong"}, "reprovision": 1}));
    takeover["spec"]["bmc"]["credentialsName"].take();
    ns.with(&["--as=eve"])
        .create(&takeover)
        .denied_with(&["caller-access", "patch baremetalhosts"]);
    running.is_untouched(&ns);
}
