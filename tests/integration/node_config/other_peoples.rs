use serde_json::json;

use super::*;

#[test]
fn a_free_host_is_adopted_with_its_own_settings_and_never_deleted() {
    let ns = lab(Cluster::shared());
    let own = json!({"bootMode": "legacy", "bmc": {"disableCertificateVerification": true}, "description": "theirs"});
    ns.create(&foreign_host(&ns, own.clone())).succeeded();
    set_state(&ns, "available");
    ns.apply(&config(&ns, json!({"deletionPolicy": "Delete"}))).admitted();
    synced(&ns, "Synced");
    let spec = ns.get(HOST)["spec"].take();
    let ours =
        json!({"online": true, "image": {"url": IMAGE}, "consumerRef": {"kind": "NodeConfig"}});
    assert_eq!(merged(spec.clone(), merged(own, ours)), spec);

    ns.delete(CONFIG).succeeded();
    ns.wait_until_gone(CONFIG);
    assert_eq!(ns.get(HOST)["spec"], spec);
}

#[test]
fn a_host_in_use_is_left_alone() {
    for (spec, state) in [
        (json!({"consumerRef": {"kind": "Metal3Machine", "name": "m"}}), "available"),
        (json!({"image": {"url": OTHER_IMAGE, "checksum": "a".repeat(32)}}), "available"),
        (json!({"bmc": {"address": "elsewhere.example.test"}}), "available"),
        (json!({}), "deprovisioning"),
    ] {
        let ns = lab(Cluster::shared());
        ns.create(&foreign_host(&ns, spec)).succeeded();
        set_state(&ns, state);
        let before = ns.get(HOST);
        ns.apply(&config(&ns, json!({}))).admitted();
        synced(&ns, "HostUnavailable");
        assert_eq!(ns.get(HOST), before);
    }
}

#[test]
fn a_secret_of_our_name_is_never_overwritten() {
    let ns = lab(Cluster::shared());
    let theirs = json!({"username": "them", "password": "theirs"});
    let before = ns.create(&secret("n1-bmc-secret", theirs)).succeeded().json();
    ns.apply(&config(&ns, json!({}))).admitted();
    synced(&ns, "SecretConflict");
    assert_eq!(ns.try_get(HOST), None);

    ns.apply(&config(&ns, json!({"bmc": {"credentialsName": "n1-bmc-secret"}}))).admitted();
    synced(&ns, "Synced");
    assert_eq!(ns.get("secret/n1-bmc-secret"), before);
}

#[test]
fn an_adopted_hosts_own_secret_is_released() {
    let ns = lab(Cluster::shared());
    ns.create(&secret("theirs", json!({"username": "admin", "password": PASSWORD}))).succeeded();
    ns.create(&foreign_host(&ns, json!({"bmc": {"credentialsName": "theirs"}}))).succeeded();
    let mut metal3 = Metal3::new(&ns);
    metal3.run_until("available");
    assert!(ns.get("secret/theirs")["metadata"]["finalizers"].is_array());
    ns.apply(&config(&ns, json!({}))).admitted();
    metal3.run_until_ready();
    ns.delete("secret/theirs").succeeded();
    ns.wait_until_gone("secret/theirs");
}
