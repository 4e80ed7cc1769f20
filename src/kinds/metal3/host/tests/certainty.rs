//! A fault is denied where Metal3 is sure to meet it, and is a warning elsewhere.

use super::*;

/// `fault` is denied alone, and only warns beside each of `excuses`.
fn is_excused_by(fault: &Value, finding: &str, excuses: &[&Value]) {
    in_file(fault.clone()).finds(&[&format!("deny {finding}")]);
    for excuse in excuses {
        let spec = merged(host(json!({"spec": fault})), json!({"spec": excuse}));
        Case::create(spec).in_file().finds(&[&format!("warn {finding}")]);
    }
}

fn external() -> Value {
    json!({"externallyProvisioned": true})
}

fn live_iso() -> Value {
    let image = json!({"url": "https://images.example.test/os.iso", "format": "live-iso"});
    json!({"bmc": {"address": "redfish-virtualmedia://bmc"}, "image": image})
}

#[test]
fn an_image_is_denied_only_where_ironic_installs_it() {
    let custom = json!({"customDeploy": {"method": "install"}});
    for (image, finding) in [
        (json!({"url": "s3://images/os.qcow2"}), "image-url spec.image.url"),
        (json!({"checksum": null}), "image-checksum spec.image.checksum"),
        (json!({"checksum": "unused"}), "image-checksum spec.image.checksum"),
        (json!({"checksumType": "md5"}), "image-checksum-type spec.image.checksum"),
    ] {
        is_excused_by(&json!({"image": image}), finding, &[&external(), &custom]);
    }
    in_file(merged(external(), json!({"image": {"url": "os.qcow2"}})))
        .finds(&["deny image-url spec.image.url"]);
}

#[test]
fn a_scheme_that_older_releases_take_only_warns() {
    for url in ["file:///images/os.qcow2", "nfs://images.example.test/os.qcow2"] {
        in_file(json!({"image": {"url": url}})).finds(&["warn image-url spec.image.url"]);
    }
}

#[test]
fn the_checksum_of_a_live_iso_is_not_judged() {
    for checksum in ["unused", &"A".repeat(64), "https://images.example.test/old.img.sha256"] {
        let image = json!({"checksum": checksum, "checksumType": "md5"});
        in_file(merged(live_iso(), json!({"image": image}))).is_clean();
    }
    in_file(merged(live_iso(), json!({"image": {"checksumType": "sha1"}})))
        .finds(&["deny image-checksum-type spec.image.checksumType"]);
}

#[test]
fn disks_are_denied_only_where_they_are_used() {
    for (name, value) in [("deviceName", "/dev/sda1"), ("hctl", "0:0")] {
        let finding = format!("host-root-device spec.rootDeviceHints.{name}");
        let fault = json!({"rootDeviceHints": {name: value}});
        is_excused_by(&fault, &finding, &[&external(), &live_iso()]);
    }
    let named = json!({"level": "0", "name": "a"});
    for (list, volumes, field) in [
        ("hardwareRAIDVolumes", json!([named, named]), "[1].name"),
        ("softwareRAIDVolumes", json!([{"level": "0"}]), "[0].level"),
        ("softwareRAIDVolumes", json!([{"level": "1"}, {"level": "0"}]), ""),
    ] {
        let fault = json!({"rootDeviceHints": {"deviceName": "/dev/md0"}, "raid": {list: volumes}});
        is_excused_by(&fault, &format!("host-raid spec.raid.{list}{field}"), &[&external()]);
    }
}

#[test]
fn a_boot_mac_is_optional_with_ipmi_in_older_releases() {
    let fault = json!({"inspectionMode": "disabled", "bootMACAddress": null});
    let ipmi = json!({"bmc": {"address": "ipmi://bmc"}});
    is_excused_by(&fault, "boot-mac spec.bootMACAddress", &[&ipmi]);
}

#[test]
fn a_profile_is_read_only_when_the_host_first_registers() {
    let (fault, finding) =
        (json!({"hardwareProfile": "hp"}), "host-hardware-profile spec.hardwareProfile");
    is_excused_by(&fault, finding, &[&json!({"bmc": null})]);
    Case::update(host(json!({})), host(json!({"spec": fault})))
        .in_file()
        .finds(&[&format!("warn {finding}")]);
}

#[test]
fn a_secret_is_denied_only_where_it_reaches_the_server() {
    let excuses = [&external(), &live_iso(), &json!({"image": null})];
    let elsewhere = json!({"networkData": {"name": "a", "namespace": "other"}});
    is_excused_by(&elsewhere, "host-secret-reference spec.networkData.namespace", &excuses);
    is_excused_by(
        &json!({"networkData": {}}),
        "host-secret-reference spec.networkData.name",
        &excuses,
    );
    for (field, key, text, rule) in [
        ("userData", "other", "", "secret-content"),
        ("userData", "value", "#cloud-config\na: [", "user-data"),
        ("metaData", "value", "a: [", "secret-content"),
        ("metaData", "value", "[a]", "secret-content"),
    ] {
        for (spec, verdict) in [(json!({}), "deny"), (external(), "warn")] {
            in_file(merged(spec, json!({field: {"name": "data"}})))
                .with(secret("data", key, text))
                .finds(&[&format!("{verdict} {rule} spec.{field}.name")]);
        }
    }
}

#[test]
fn what_go_can_read_in_a_secret_is_not_denied() {
    with_secret("metaData", "null").is_clean();
    assert!(with_secret("metaData", "a: b\nc: [d,\ne]").verdict().allowed());
    with_secret("userData", "#cloud-config\nruncmd: [${COMMAND}]")
        .finds(&["warn user-data spec.userData.name"]);
}

#[test]
fn network_data_only_warns_without_a_sign_of_cloud_init() {
    let nameless = "links: [{id: a, type: phy}]";
    with_secret("networkData", nameless).finds(&["deny network-data spec.networkData.name"]);
    in_file(json!({"networkData": {"name": "data"}}))
        .with(secret("data", "networkData", nameless))
        .finds(&["warn network-data spec.networkData.name"]);
}

#[test]
fn a_registry_login_is_read_only_for_an_oci_image() {
    let oci = json!({"url": "oci://r.example.test/os:1", "checksum": null});
    for (image, verdict) in [(oci, "deny"), (json!({}), "warn")] {
        in_file(json!({"image": merged(image, json!({"ociAuthSecretName": "data"}))}))
            .with(secret("data", "token", "a"))
            .finds(&[&format!("{verdict} secret-content spec.image.ociAuthSecretName")]);
    }
}

#[test]
fn annotations_are_read_as_go_reads_json() {
    let marked = |key: &str, value: &str| {
        Case::create(host(json!({"metadata": {"annotations": {key: value}}}))).in_file()
    };
    marked("reboot.metal3.io", "null").is_clean();
    marked("baremetalhost.metal3.io/status", "{} and more").is_clean();
    marked("reboot.metal3.io", "{} and more")
        .finds(&["deny host-annotation metadata.annotations[reboot.metal3.io]"]);
}

#[test]
fn a_duplicate_is_found_in_any_spelling_that_metal3_reads() {
    let at = |name: &str, address: &str| {
        let spec = json!({"bmc": {"address": address}, "bootMACAddress": null});
        host(json!({"metadata": {"name": name}, "spec": spec}))
    };
    Case::create(at("h1", "ipmi://bmc"))
        .in_file()
        .with(at("h2", "ipmi:root@bmc:"))
        .finds(&["deny bmc-duplicate spec.bmc.address"]);
}

#[test]
fn another_projects_field_gets_no_suggestion() {
    let case = in_file(json!({"networkConfig": {}}));
    case.finds(&["warn unknown-field spec.networkConfig"]);
    assert!(!case.messages().contains("did you mean"));
}
