//! Tinkerbell's own kinds, which are mostly judged against one another.

mod guard;

use serde_json::{Value, json};

use crate::apis::tinkerbell::{OWNER, PROVISIONED};
use crate::config::Config;
use crate::engine::testing::{Case, merged, summary};
use crate::engine::{Member, ObjectSet};
use crate::policy::Action;

pub(super) const MAC: &str = "00:00:5e:00:53:0a";
const DATA: &str = r#"
name: w
global_timeout: 900
tasks:
  - name: t
    worker: "{{.device_1}}"
    environment: {FS_TYPE: ext4}
    actions:
      - name: image
        image: quay.io/tinkerbell/actions/image2disk:latest
        timeout: 90
        environment: {DEST_DISK: "{{ index .Hardware.Disks 0 }}", IMG_URL: "https://example.test/os.raw.gz", COMPRESSED: true}
      - name: file
        image: quay.io/tinkerbell/actions/writefile
        timeout: 90
        environment: {DEST_DISK: "{{ formatPartition (index .Hardware.Disks 0) 1 }}", DEST_PATH: /a, MODE: 0600, DIRMODE: 0700, UID: 0, GID: 0, CONTENTS: a}
      - name: restart
        image: ghcr.io/jacobweinstock/waitdaemon:latest
        timeout: 90
        pid: host
        volumes: ["/var/run/docker.sock:/var/run/docker.sock"]
        environment: {IMAGE: quay.io/tinkerbell/actions/kexec, BLOCK_DEVICE: "{{ formatPartition (index .Hardware.Disks 0) 2 }}"}
"#;

pub(super) fn object(kind: &str, spec: Value) -> Value {
    let metadata = json!({"name": "a", "namespace": "lab", "uid": "u"});
    json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec})
}

pub(super) fn template(from: &str, to: &str) -> Value {
    assert!(DATA.contains(from));
    object("Template", json!({"data": DATA.replacen(from, to, 1)}))
}

pub(super) fn hardware(disk: &str) -> Value {
    let ip = json!({"address": "192.0.2.10", "netmask": "255.255.255.0", "gateway": "192.0.2.1"});
    let interface =
        json!({"netboot": {"allowPXE": true}, "dhcp": {"mac": MAC, "lease_time": 86400, "ip": ip}});
    object("Hardware", json!({"disks": [{"device": disk}], "interfaces": [interface]}))
}

pub(super) fn in_use() -> Value {
    merged(
        hardware("/dev/sda"),
        json!({"metadata": {"labels": {OWNER: "m"}, "annotations": {PROVISIONED: "true"}}}),
    )
}

pub(super) fn workflow(spec: Value) -> Value {
    object(
        "Workflow",
        merged(
            json!({"templateRef": "a", "hardwareRef": "a", "hardwareMap": {"device_1": MAC}}),
            spec,
        ),
    )
}

#[test]
fn each_standard_action_gets_what_it_needs() {
    Case::create(template("", "")).is_clean();
    Case::create(template("MODE: 0600", r#"MODE: "{{.mode}}""#)).is_clean();
    for (from, to, finding) in [
        ("UID: 0, ", "", "deny action-variable-missing"),
        ("UID: 0", "UID: root", "deny action-variable-invalid"),
        ("DEST_PATH: /a", "DEST_PATH: a", "deny action-variable-invalid"),
        ("raw.gz", "raw.gz?signature=1", "deny action-variable-invalid"),
        ("        pid: host\n", "", "deny action-container"),
        (
            "IMAGE: quay",
            "KERNEL_PATH: /k, CMD_LINE: root=a, IMAGE: quay",
            "deny action-variable-missing",
        ),
        ("COMPRESSED: true", "COMPRESSED: yes", "warn action-image-format"),
        ("os.raw.gz", "os.qcow2.gz", "warn action-image-format"),
        (
            "formatPartition (index .Hardware.Disks 0) 1",
            "index .Hardware.Disks 0",
            "warn action-device",
        ),
        ("image2disk:latest", "image2disk:v2.0.0", "warn action-image-source"),
    ] {
        Case::create(template(from, to)).finds(&[&format!("{finding} spec.data")]);
    }
    let fork = template("quay.io/tinkerbell/actions/writefile\n", "example.test/archive2disk\n");
    assert!(Case::create(fork).verdict().allowed());
}

#[test]
fn a_partitions_name_is_judged_against_the_real_disk() {
    let joined =
        template("formatPartition (index .Hardware.Disks 0) 1 }}", "index .Hardware.Disks 0 }}1");
    let both = |disk| {
        let of_template =
            Case::create(joined.clone()).with(workflow(json!({}))).with(hardware(disk));
        [of_template, Case::create(workflow(json!({}))).with(joined.clone()).with(hardware(disk))]
    };
    both("/dev/sda").iter().for_each(Case::is_clean);
    for (case, field) in both("/dev/nvme0n1").into_iter().zip(["data", "templateRef"]) {
        case.finds_once_settled(&[&format!("deny action-device spec.{field}")]);
    }
}

#[test]
fn a_workflow_must_fit_its_template_and_hardware() {
    let with =
        |spec| Case::create(workflow(spec)).with(template("", "")).with(hardware("/dev/sda"));
    with(json!({})).is_clean();
    for (spec, finding) in [
        (
            json!({"hardwareMap": {"device_1": null, "other": MAC}}),
            "deny workflow-data spec.templateRef",
        ),
        (
            json!({"hardwareMap": {"device_1": "192.0.2.10"}}),
            "warn workflow-worker spec.hardwareMap[device_1]",
        ),
        (
            json!({"bootOptions": {"bootMode": "netboot"}}),
            "deny workflow-bmc-required spec.bootOptions.bootMode",
        ),
    ] {
        with(spec).finds_once_settled(&[finding]);
    }
}

#[test]
fn addresses_must_be_usable_and_unique() {
    let with = |pointer: &str, value: &str| {
        let mut changed = hardware("/dev/sda");
        *changed
            .pointer_mut(&format!("/spec/interfaces/0/dhcp/{}", pointer.replace('.', "/")))
            .unwrap() = json!(value);
        Case::create(changed)
    };
    for (field, value, rule) in [
        ("mac", "00:00:5E:00:53:0A", "deny hardware-interface"),
        ("ip.address", "192.0.2.10/24", "deny hardware-interface"),
        ("ip.address", "192.0.2.255", "warn hardware-dhcp-address"),
        ("ip.gateway", "198.51.100.1", "warn hardware-dhcp-address"),
        ("ip.netmask", "255.0.255.0", "warn hardware-dhcp-address"),
    ] {
        with(field, value).finds(&[&format!("{rule} spec.interfaces[0].dhcp.{field}")]);
    }
    let twin = merged(hardware("/dev/sda"), json!({"metadata": {"name": "b"}}));
    with("mac", MAC).with(twin).finds(&[
        "deny boot-mac-duplicate spec.interfaces[0].dhcp.mac",
        "warn hardware-duplicate-address spec.interfaces[0].dhcp.ip.address",
    ]);
}

#[test]
fn hardware_in_use_is_reinstalled_only_with_consent() {
    let edit = |metadata| Case::update(in_use(), merged(in_use(), json!({"metadata": metadata})));
    edit(json!({"labels": null})).finds(&[&format!("deny wipe-guard metadata.labels[{OWNER}]")]);
    edit(json!({"annotations": null}))
        .finds(&[&format!("deny wipe-guard metadata.annotations[{PROVISIONED}]")]);
    edit(json!({"labels": null, "annotations": {"nodegate.io/allow-wipe": "1"}})).is_clean();
    assert_eq!(
        summary(&Case::create(in_use()).verdict_on_delete()),
        ["deny deletion-guard metadata.name"]
    );
    assert!(Case::create(hardware("/dev/sda")).verdict_on_delete().allowed());
    Case::create(workflow(json!({}))).with(in_use()).finds(&["deny wipe-guard spec.hardwareRef"]);
    Case::create(workflow(json!({"disabled": true}))).with(in_use()).is_clean();
    let in_file = |case: Case| case.with(in_use()).in_file();
    in_file(Case::create(workflow(json!({})))).finds(&["warn wipe-guard spec.hardwareRef"]);
    in_file(Case::update(workflow(json!({"disabled": true})), workflow(json!({}))))
        .finds(&["deny wipe-guard spec.hardwareRef"]);
}

#[test]
fn a_listed_disk_is_no_misspelt_partition_of_another() {
    let disks =
        json!({"spec": {"disks": [{"device": "/dev/nvme0n1"}, {"device": "/dev/nvme0n12"}]}});
    let second = object("Template", json!({"data": DATA.replace("Disks 0", "Disks 1")}));
    Case::create(workflow(json!({}))).with(second).with(merged(hardware(""), disks)).is_clean();
}

#[test]
fn a_workflow_for_renamed_hardware_reinstalls_its_server() {
    let action = |old: Value| {
        let new = [hardware("/dev/sda"), workflow(json!({}))];
        let new = new.iter().map(|object| Member::new("", object)).collect();
        let (config, now) = (Config::default(), jiff::Timestamp::UNIX_EPOCH);
        let set = ObjectSet::new(new, vec![Member::new("", &old)], true, &config, now);
        set.plan().first().unwrap().effect.action
    };
    let mut old = merged(hardware("/dev/sda"), json!({"metadata": {"name": "earlier"}}));
    assert_eq!(action(old.clone()), Action::Reinstall);
    old["spec"]["interfaces"][0]["dhcp"]["mac"] = json!("00:00:5e:00:53:0b");
    assert_eq!(action(old), Action::Install);
}
