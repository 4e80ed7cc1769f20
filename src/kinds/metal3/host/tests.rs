mod certainty;
mod guard;
mod hold;
mod inspection;
mod marks;
mod moves;
mod secrets;

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};

const IMAGE: &str = "https://images.example.test/os.qcow2";

fn host(change: Value) -> Value {
    let bmc = json!({"address": "redfish://bmc.example.test/redfish/v1/Systems/1", "credentialsName": "login"});
    let image = json!({"url": IMAGE, "checksum": "a".repeat(64)});
    let host = json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"name": "h1", "namespace": "lab"},
        "spec": {"online": true, "bmc": bmc, "bootMACAddress": "00:00:5e:00:53:0a", "image": image},
    });
    merged(host, change)
}

fn in_file(spec: Value) -> Case {
    Case::create(host(json!({"spec": spec}))).in_file()
}

#[test]
fn addresses_are_judged_as_metal3_reads_them() {
    let at = |address: &str| in_file(json!({"bmc": {"address": address}}));
    for good in [
        "192.0.2.1",
        "ipmi:bmc",
        "ipmi://192.0.2.1:",
        "192.0.2.1:",
        "192.0.2.1/24",
        "libvirt:bmc:6230",
        "redfish:bmc/redfish/v1/Systems/1",
        "redfish://bmc:/redfish/v1/Systems/Node 1",
        "redfish://bmc/redfish/v1",
        "redfish://bmc/redfish/v1/",
        "redfish+http://bmc:8000",
        "redfish://proxy/a/redfish/v1/Systems/x",
    ] {
        at(good).is_clean();
    }
    for (address, finding) in [
        ("bmc:623", "deny bmc-address"),
        ("redfish://bmc/redfish/v1/Systems/", "deny redfish-path"),
        ("redfish://bmc/redfish/v1/Chassis/1", "deny redfish-path"),
        ("bmc:", "deny bmc-address"),
        ("[2001:db8::1]", "deny bmc-address"),
        ("root:hunter2@bmc", "deny bmc-address"),
        ("root:a#hunter2@bmc", "deny bmc-address"),
        ("redfish://bmc/redfish/v1/Systems/1 ", "deny bmc-address"),
        ("ipmi://root:hunter2@bmc", "warn bmc-address"),
        ("bmc/redfish/v1/Systems/1", "warn bmc-address-suspicious"),
        ("redfish://bmc/redfish/v1/systems/1", "warn redfish-path"),
        ("redfish://bmc:80", "warn bmc-address-suspicious"),
        (
            "redfish-virtualmedia://bmc/redfish/v1/Systems/System.Embedded.1",
            "warn bmc-address-suspicious",
        ),
    ] {
        at(address).finds(&[&format!("{finding} spec.bmc.address")]);
        assert!(!at(address).messages().contains("hunter2"));
    }
    in_file(json!({"bmc": null, "bootMACAddress": null})).is_clean();
}

#[test]
fn settings_that_metal3_cannot_use_are_reported() {
    for (spec, finding) in [
        (
            json!({"rootDeviceHints": {"deviceName": "/dev/sda1"}}),
            "deny host-root-device spec.rootDeviceHints.deviceName",
        ),
        (
            json!({"rootDeviceHints": {"hctl": "0:0:0"}}),
            "deny host-root-device spec.rootDeviceHints.hctl",
        ),
        (json!({"hardwareProfile": "default"}), "deny host-hardware-profile spec.hardwareProfile"),
        (
            json!({"userData": {"name": "a", "namespace": "other"}}),
            "deny host-secret-reference spec.userData.namespace",
        ),
        (
            json!({"bmc": {"credentialsName": null}}),
            "deny host-secret-reference spec.bmc.credentialsName",
        ),
        (json!({"userData": {}}), "deny host-secret-reference spec.userData.name"),
        (
            json!({"inspectionMode": "disabled", "bootMACAddress": null}),
            "deny boot-mac spec.bootMACAddress",
        ),
        (json!({"image": {"format": "raw"}}), "warn image-file-name spec.image.url"),
        (
            json!({"image": {"checksum": "https://images.example.test/old.qcow2.sha256sum"}}),
            "warn image-checksum-suspicious spec.image.checksum",
        ),
    ] {
        in_file(spec).finds(&[finding]);
    }
}

#[test]
fn a_waiver_lifts_one_setting_and_the_released_name_lifts_them_all() {
    let waiving = |names: &str| {
        let spec = json!({"hardwareProfile": "default", "userData": {}});
        let metadata = json!({"annotations": {"nodegate.io/waive": names}});
        Case::create(host(json!({"metadata": metadata, "spec": spec}))).in_file().verdict()
    };
    assert_eq!(waiving("host-hardware-profile").errors().count(), 1);
    assert!(waiving("host-setting").allowed());
}

#[test]
fn a_host_keeps_its_address_and_its_boot_mac() {
    let edit = |state: &str, spec: Value| {
        let old = host(json!({"status": {"provisioning": {"state": state}}}));
        Case::update(old.clone(), merged(old, json!({"spec": spec})))
    };
    let moved = json!({"bmc": {"address": "redfish://other.example.test/redfish/v1/Systems/1"}});
    edit("available", moved.clone()).finds(&["deny bmc-address-immutable spec.bmc.address"]);
    edit("", moved.clone()).finds(&["warn bmc-address-immutable spec.bmc.address"]);
    edit("registering", moved).is_clean();
    edit("available", json!({"bootMACAddress": "00:00:5e:00:53:0b"}))
        .finds(&["deny boot-mac-immutable spec.bootMACAddress"]);
    edit("available", json!({"bootMACAddress": "00:00:5E:00:53:0A"})).is_clean();
}

#[test]
fn a_misplaced_field_is_told_where_it_belongs() {
    let case = in_file(json!({"disableCertificateVerification": true}));
    case.finds(&["warn field-misplaced spec.disableCertificateVerification"]);
    assert!(case.messages().contains("belongs under bmc"));
}

#[test]
fn a_server_has_one_host_unless_that_is_detached() {
    let other = |marks| host(json!({"metadata": {"namespace": "other", "annotations": marks}}));
    let duplicates =
        ["deny bmc-duplicate spec.bmc.address", "deny boot-mac-duplicate spec.bootMACAddress"];
    in_file(json!({})).with(other(json!({}))).finds(&duplicates);
    in_file(json!({})).with(other(json!({"baremetalhost.metal3.io/detached": ""}))).is_clean();
}

fn secret(name: &str, key: &str, text: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "lab"});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {key: text}})
}

/// A host that runs cloud-init, with `text` in the Secret that `field` names.
fn with_secret(field: &str, text: &str) -> Case {
    in_file(merged(json!({"userData": {"name": "boot"}}), json!({field: {"name": "data"}})))
        .with(secret("boot", "userData", "#cloud-config\nusers: []"))
        .with(secret("data", field, text))
}

#[test]
fn user_data_is_judged_only_if_it_is_cloud_inits() {
    for good in [
        "#cloud-config\nusers: []",
        "## template: jinja\n#cloud-config\na: {{ ds.x }}",
        "#!/bin/sh",
        r#"{"ignition": {}}"#,
        "ENC[AES256_GCM,data:x]",
    ] {
        with_secret("userData", good).is_clean();
    }
    for doubtful in [
        "users: []",
        "# cloud-config\na: b",
        "I2Nsb3VkLWNvbmZpZwo=",
        "#cloud-config\na: x{{ ds.name }}",
    ] {
        with_secret("userData", doubtful).finds(&["warn user-data spec.userData.name"]);
    }
}

#[test]
fn network_data_is_judged_as_cloud_init_reads_it() {
    let good = "{links: [{id: a, type: phy, name: e1}, {id: b, type: bond, bond_links: [a]}], networks: [\
        {link: b, type: ipv4, ip_address: 192.0.2.5, netmask: 255.255.255.0, routes: [{network: 0.0.0.0, gateway: 192.0.2.1}]}]}";
    with_secret("networkData", good).is_clean();
    with_secret("networkData", "interfaces: [{name: for-nmstate}]").is_clean();
    for (from, to) in [("192.0.2.5,", "192.0.2.5/255.255.255.0,"), ("0.0.0.0", "0.0.0.0/0.0.0.0")] {
        with_secret("networkData", &good.replace(from, to)).is_clean();
    }
    for (from, to, verdict) in [
        ("link: b,", "", "deny"),
        ("link: b,", "link: null,", "warn"),
        (good, "links: {}", "warn"),
        (good, "links: {a: b}", "deny"),
        ("bond_links: [a]", "bond_links: [e1]", "deny"),
        ("type: bond", "type: vlan, vlan_link: a, vlan_id: 5", "deny"),
        ("192.0.2.5", "192.0.2.500", "deny"),
        ("link: b,", "link: c,", "warn"),
        ("netmask: 255.255.255.0,", "", "warn"),
        ("192.0.2.1", "198.51.100.1", "warn"),
        (good, "ethernets: {e1: {}}", "warn"),
    ] {
        let case = with_secret("networkData", &good.replace(from, to));
        case.finds(&[&format!("{verdict} network-data spec.networkData.name")]);
    }
}
