//! Objects that each stand for one server.

use super::*;

#[test]
fn hosts() {
    let spec = json!({"online": true, "bmc": {"address": "ipmi://bmc.example.test"}, "image": {"url": "https://images.example.test/a"}, "userData": {"name": "boot"}});
    let host = object("metal3.io/v1alpha1", "BareMetalHost", "h", spec);
    let (other, marks) = ("https://images.example.test/b", "metadata.annotations");
    let [paused, detached] =
        ["paused", "detached"].map(|key| json!({format!("baremetalhost.metal3.io/{key}"): ""}));
    let status = |url: &str| json!({"baremetalhost.metal3.io/status": json!({"provisioning": {"state": "provisioned", "image": {"url": url}}}).to_string()});
    let running = json!({"provisioning": {"state": "provisioned", "image": host["spec"]["image"]}});
    assert_rows(
        &host,
        &[],
        json!([
            [{}, {}, ""],
            [{}, {"spec.image.url": other}, "Reinstall h 1"],
            [{}, {"spec.image.url": other, "spec.online": false}, "Wipe h 1"],
            [{}, {"spec.image.url": other, marks: paused}, "Reinstall h 1"],
            [{"spec.image.url": other, marks: paused, "status": running}, {"spec.image.url": other, "status": running}, "Reinstall h 1"],
            [{}, {"spec.image": null}, "Wipe h 1"],
            [{}, {"spec.image": null, "spec.customDeploy.method": "a"}, "Reinstall h 1"],
            [{"spec.customDeploy.method": "a"}, {"spec.customDeploy.method": "b"}, "Reinstall h 1"],
            [{}, {"spec.customDeploy.method": "a"}, "Deferred h"],
            [{}, {"spec.image.checksum": "a", "spec.bootMode": "legacy"}, "Deferred h"],
            [{}, {"spec.description": "a"}, ""],
            [{}, {"spec.online": false}, "PowerOff h 1"],
            [{"spec.online": false}, {}, "PowerOn h 1"],
            [{}, {marks: {"reboot.metal3.io/a": ""}}, "PowerOff h 1"],
            [{}, {marks: detached}, "Release h 1"],
            [{"spec.image": null}, {}, "Install h 1"],
            [{"status.provisioning.state": "provisioning"}, {"spec.image": null}, "Wipe h 1"],
            [{"spec.externallyProvisioned": true}, {}, "Reinstall h ≤1"],
            [{"status.provisioning.state": "provisioning"}, {"spec.image.url": other}, "Reinstall h 1"],
            [{"status.provisioning.state": "provisioning", "status.provisioningFailCount": 1}, {"spec.image.url": other}, "Install h 1"],
            [null, {marks: {"baremetalhost.metal3.io/status": "{}"}}, "Install h 1"],
            [{"spec.externallyProvisioned": true}, {"spec.image": null}, "Wipe h 1"],
            [{}, null, "Wipe h 1"],
            [{"spec.image": null}, null, "Wipe h ≤1"],
            [{"spec.image": null, "status.provisioning.state": "available"}, null, "PowerOff h 1"],
            [{"spec.externallyProvisioned": true}, null, "PowerOff h 1"],
            [{marks: detached}, null, "Release h 1"],
            [{marks: {"baremetalhost.metal3.io/detached": "{\"deleteAction\":\"delay\"}"}}, null, "Wipe h 1"],
            [null, {}, "Install h 1"],
            [null, {"spec.externallyProvisioned": true}, ""],
            [null, {marks: status("https://images.example.test/a")}, ""],
            [null, {marks: status(other)}, "Reinstall h 1"],
        ]),
    );
    let secret = |text: &str| {
        merged(
            object("v1", "Secret", "boot", Value::Null),
            json!({"stringData": {"userData": text}}),
        )
    };
    assert_eq!(plan(&[host.clone(), secret("a")], &[host.clone(), secret("b")]), "Deferred h");
    let definition = json!({"group": "metal3.io", "names": {"kind": "BareMetalHost"}});
    for holder in [
        object("v1", "Namespace", "lab", json!({})),
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a", definition),
    ] {
        assert_eq!(plan(&[host.clone(), holder], std::slice::from_ref(&host)), "Wipe h 1");
    }
}

#[test]
fn node_configs_and_their_sleep() {
    assert_rows(
        &crate::kinds::node_config::tests::config(json!({})),
        &[],
        json!([
            [null, {}, "Install n1 1"],
            [null, {"spec.host.externallyProvisioned": true}, ""],
            [{}, {"spec.reprovision": 1}, "Reinstall n1 1"],
            [{"spec.reprovision": 1}, {}, ""],
            [{"spec.host.externallyProvisioned": true}, {"spec.host.externallyProvisioned": true, "spec.reprovision": 1}, "Deferred n1"],
            [{}, {"spec.cloudInitCommands": ["true"]}, "Deferred n1"],
            [{}, null, "Release n1 1"],
            [{"spec.deletionPolicy": "Delete"}, null, "Wipe n1 1"],
        ]),
    );
    let target = json!({"bareMetalHosts": {"selector": {"matchLabels": {"a": "b"}}}});
    let nights = json!([{"hibernate": "0 20 * * *", "resume": "0 14 * * *"}]);
    assert_rows(
        &object(
            "nodegate.io/v1alpha1",
            "HibernationRequest",
            "r",
            json!({"target": target, "powerState": "Running"}),
        ),
        &[],
        json!([
            [{}, {"spec.powerState": "Hibernating"}, "PowerOff r ?"],
            [{"spec.powerState": "Hibernating"}, {}, "PowerOn r ?"],
            [{"spec.powerState": "Hibernating"}, null, "Release r ?"],
            [{}, {"spec.powerState": null, "spec.schedules": nights}, "Deferred r"],
        ]),
    );
}

#[test]
fn an_image_that_changes_without_a_raise() {
    use crate::kinds::node_config::tests::{config, host};

    let (url, other) = ("spec.image.url", "https://images.example.test/other.qcow2");
    let raised = config(json!({"reprovision": 1}));
    assert_rows(
        &raised,
        &[],
        json!([
            [{}, {url: other}, "Reinstall n1 ≤1"],
            [{}, {"spec.image.checksum": "b".repeat(64)}, "Reinstall n1 ≤1"],
            [{}, {url: other, "spec.reprovision": 0}, "Reinstall n1 ≤1"],
            [{"spec.reprovision": 0}, {url: other, "spec.reprovision": 0}, "Install n1 ≤1"],
        ]),
    );
    for (state, acted_on, expected) in [
        ("deprovisioning", "1", "Install n1 1"),
        ("provisioned", "0", "Reinstall n1 1"),
        ("provisioned", "1", "Deferred n1"),
    ] {
        let record = json!({"metadata": {"annotations": {"nodegate.io/reprovision": acted_on}}});
        assert_rows(&raised, &[merged(host(state), record)], json!([[{}, {url: other}, expected]]));
    }
}

#[test]
fn an_approval_in_git_installs_only_if_it_is_a_uid() {
    let approved = |value| json!({"metadata.annotations": {"nodegate.io/approved": value}});
    assert_rows(
        &crate::kinds::node_config::tests::config(json!({})),
        &[],
        json!([
            [{}, approved("3f1c9a52-7b0e-4d6a-8c21-5e9f0b7d4a13"), "Install n1 ≤1"],
            [{}, approved("true"), ""],
        ]),
    );
}

#[test]
fn tinkerbell() {
    let marks = json!({"labels": {"v1alpha1.tinkerbell.org/ownerName": "m"}, "annotations": {"v1alpha1.tinkerbell.org/provisioned": "true"}});
    let hardware = merged(
        object("tinkerbell.org/v1alpha1", "Hardware", "h", json!({})),
        json!({"metadata": marks}),
    );
    assert_rows(
        &hardware,
        &[],
        json!([[{}, {"metadata.labels": null}, "Reinstall h 1"], [{}, {"metadata.annotations": null}, "Reinstall h 1"], [{}, {"spec.userData": "a"}, "Deferred h"]]),
    );
    assert_rows(
        &object("tinkerbell.org/v1alpha1", "Workflow", "w", json!({"hardwareRef": "h"})),
        &[hardware],
        json!([
            [null, {}, "Reinstall w 1"], [null, {"spec.disabled": true}, ""], [{"spec.disabled": true}, {}, "Reinstall w 1"], [{}, {"spec.templateRef": "a"}, "Deferred w"], [{}, null, ""],
        ]),
    );
}

#[test]
fn a_deleted_node_config_is_only_switched_off_unless_it_may_have_been_taken_over() {
    let config = crate::kinds::node_config::tests::config(json!({"deletionPolicy": "Delete"}));
    let name = config["metadata"]["name"].as_str().unwrap();
    let (off, wipe) = (format!("PowerOff {name} 1"), format!("Wipe {name} 1"));
    let state = "status.host.state";
    assert_rows(
        &config,
        &[],
        json!([
            [{state: "externally provisioned"}, null, off],
            [{state: "externally provisioned", "spec.reprovision": 1}, null, wipe],
            [{state: "registering", "spec.host.externallyProvisioned": true}, null, off],
            [{state: "registering"}, null, wipe],
        ]),
    );
}
