use serde::Deserialize;
use serde_json::{Value, json};

use super::{finds, template};
use crate::apis::tinkerbell::{Hardware, HardwareAffinity};
use crate::engine::testing::{Case, merged};
use crate::kinds::tinkerbell::machine_template::Capacity;
use crate::kinds::tinkerbell::machine_template::render::iso_url_for;
use crate::policy::{Inventory, Lookup, ViewType};

fn hardware(name: &str, patch: Value) -> Value {
    let complete = json!({
        "apiVersion": "tinkerbell.org/v1alpha1",
        "kind": "Hardware",
        "metadata": {"name": name, "namespace": "lab", "labels": {"rack": name}},
        "spec": {
            "bmcRef": {"name": name},
            "disks": [{"device": "/dev/sda"}],
            "interfaces": [{"dhcp": {"arch": "x86_64", "ip": {"address": "192.0.2.1"}}}],
            "metadata": {"instance": {"id": "00:00:5e:00:53:01"}},
        },
    });
    merged(complete, patch)
}

fn claimed() -> Value {
    json!({"metadata": {"labels": {"v1alpha1.tinkerbell.org/ownerName": "m"}}})
}

fn ranked(affinity: Value, pool: &[Value]) -> Vec<super::super::fleet::Host> {
    let mut inventory = Inventory::default();
    pool.iter().for_each(|host| inventory.add(&[ViewType::of::<Hardware>()], host));
    HardwareAffinity::deserialize(affinity).unwrap().ranked(Lookup(&inventory)).unwrap()
}

#[test]
fn warns_about_the_free_hardware_that_matches() {
    let options =
        json!({"bootOptions": {"bootMode": "iso", "isoURL": "http://192.0.2.1/iso/hook.iso"}});
    let with = |patch| Case::create(template(options.clone())).with(hardware("hidden", patch));
    with(json!({})).is_clean();
    for (patch, expected) in [
        (merged(claimed(), json!({"spec": null})), "warn hardware-unavailable hardwareAffinity"),
        (json!({"spec": {"disks": null}}), "warn hardware-incomplete hardwareAffinity"),
        (json!({"spec": {"interfaces": [{}]}}), "warn hardware-incomplete hardwareAffinity"),
        (json!({"spec": {"bmcRef": null}}), "warn hardware-boot bootOptions.bootMode"),
        (
            json!({"spec": {"metadata": {"instance": {"id": "a"}}}}),
            "warn hardware-boot bootOptions.bootMode",
        ),
    ] {
        finds(&with(patch), "", &[expected]);
    }
    let elsewhere = with(json!({"metadata": {"namespace": "private"}}));
    finds(&elsewhere, "", &["warn hardware-namespace hardwareAffinity"]);
    assert!(!elsewhere.messages().contains("hidden") && !elsewhere.messages().contains("private"));
}

#[test]
fn ranks_as_the_provider_does() {
    let pool = ["hw-2", "hw-10", "hw-3"].map(|name| hardware(name, json!({})));
    let rack = |name| json!({"labelSelector": {"matchLabels": {"rack": name}}});
    let prefer = |weight, term| json!({"weight": weight, "hardwareAffinityTerm": term});
    let not_2 = json!({"labelSelector": {"matchExpressions": [{"key": "rack", "operator": "NotIn", "values": ["hw-2"]}]}});
    for (affinity, expected) in [
        (json!({}), "hw-10 hw-2 hw-3"),
        (json!({"required": [rack("none"), rack("hw-3"), not_2]}), "hw-10 hw-3"),
        (
            json!({"preferred": [prefer(12, rack("hw-3")), prefer(10, rack("hw-2"))]}),
            "hw-3 hw-2 hw-10",
        ),
        // The last match counts: a sum would put hw-3 first.
        (
            json!({"preferred": [prefer(50, not_2.clone()), prefer(10, rack("hw-3"))]}),
            "hw-10 hw-3 hw-2",
        ),
    ] {
        let names: Vec<_> = ranked(affinity, &pool).iter().map(|host| host.name.clone()).collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn a_nodes_size_is_the_least_of_what_every_host_has() {
    let pool = [
        hardware(
            "a",
            merged(
                claimed(),
                json!({"spec": {"resources": {"cpu": 16, "memory": "64Gi", "gpu": "1"}}}),
            ),
        ),
        hardware(
            "b",
            json!({"spec": {"disks": null, "resources": {"cpu": "8000m", "memory": "1T"}}}),
        ),
    ];
    let annotations = Capacity::of_hosts(&ranked(json!({}), &pool)).annotations();
    let values: Vec<_> = annotations.into_iter().filter_map(|(_, value)| value).collect();
    assert_eq!(values, ["2", "1", "1", "0", "cpu=8000m,memory=64Gi", "amd64"]);
}

#[test]
fn the_iso_url_gets_the_hosts_id() {
    for (url, expected) in [
        ("http://h:7171/iso/hook.iso?x=/1#f", "http://h:7171/iso/0-1-2-3-4-5/hook.iso?x=/1#f"),
        ("http://h/iso/", "http://h/iso/0-1-2-3-4-5"),
        ("http://h", "http://h/0-1-2-3-4-5"),
        ("http://h//iso/../a/my%20hook.iso", "http://h/a/0-1-2-3-4-5/my%20hook.iso"),
        ("HTTP://H:80/iso/hook.iso", "http://H:80/iso/0-1-2-3-4-5/hook.iso"),
        ("smee:7171/iso/hook.iso", "smee:7171/iso/hook.iso"),
    ] {
        assert_eq!(iso_url_for(url, "0:1:2:3:4:5"), expected);
    }
}

#[test]
fn a_fault_only_warns_if_the_hardware_keeps_the_provider_from_reading_the_field() {
    let no_url = json!({"bootOptions": {"bootMode": "iso"}});
    let no_bmc = json!({"spec": {"bmcRef": null}});
    let annotations = json!({"hardware.tinkerbell.org/capt-template-override": "own"});
    let own_workflow = json!({"metadata": {"annotations": annotations}});
    for (machine, patch) in [(no_url, no_bmc), (json!({"imageLookupFormat": "{{"}), own_workflow)] {
        let is_allowed = |patch: Value| {
            Case::create(template(machine.clone())).with(hardware("a", patch)).verdict().allowed()
        };
        assert!(is_allowed(patch.clone()), "{machine}");
        assert!(!is_allowed(json!({})), "{machine}");
        assert!(!is_allowed(merged(patch, json!({"metadata": {"namespace": "other"}}))));
    }
}
