use serde_json::{Value, json};

use super::check;
use crate::syntax::mac::Mac;

const MAC: &str = "00:00:5e:00:53:01";

fn good() -> Value {
    json!({
        "links": [
            {"id": "nic", "type": "phy", "ethernet_mac_address": MAC},
            {"id": "spare", "type": "phy", "name": "eno2"},
            {"id": "bond", "type": "bond", "bond_links": ["nic"]},
            {"id": "vlan", "type": "vlan", "vlan_link": "bond", "vlan_id": 5, "vlan_mac_address": null},
        ],
        "networks": [{
            "link": "vlan",
            "type": "ipv4",
            "ip_address": "192.0.2.5",
            "netmask": 24,
            "routes": [{"network": "0.0.0.0", "gateway": "192.0.2.1"}],
        }],
    })
}

/// Each problem as `certain|doubtful FIELD`.
fn problems(document: &Value) -> Vec<String> {
    let found = check(document, &[Mac::parse(MAC).unwrap()]);
    let summary = found.iter().map(|problem| {
        assert!(!problem.message.contains("hunter2"), "{}", problem.message);
        let field = problem.message.split(' ').next().unwrap();
        format!("{} {field}", if problem.is_certain { "certain" } else { "doubtful" })
    });
    summary.collect()
}

/// Asserts that the good document gets one problem once `field` is `value`. Null removes it.
#[track_caller]
fn gets(field: &str, value: Value, confidence: &str) {
    let pointer = format!("/{}", field.replace(['[', '.'], "/").replace(']', ""));
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let mut document = good();
    let parent = document.pointer_mut(parent).unwrap();
    match key.parse::<usize>() {
        Ok(index) => parent[index] = value,
        Err(_) => json_patch::merge(parent, &json!({key: value})),
    }
    assert_eq!(problems(&document), [format!("{confidence} {field}")]);
}

#[test]
fn a_document_has_lists_of_links_and_networks() {
    assert_eq!(problems(&good()), [""; 0]);
    assert_eq!(problems(&json!({"interfaces": []})), [""; 0]);
    assert_eq!(problems(&json!({"ethernets": {}})), ["doubtful ethernets"]);
    assert_eq!(problems(&json!({"networks": ["a"]})), ["doubtful networks"]);
    gets("networks", json!(["a"]), "certain");
}

#[test]
fn cloud_init_fails_on_a_link_that_it_cannot_build() {
    for (field, value) in [
        ("links[1].id", json!(null)),
        ("links[2].bond_links", json!(null)),
        ("links[3].vlan_mac_address", json!(null)),
        ("links[0].ethernet_mac_address", json!(null)),
        ("links[0].ethernet_mac_address", json!(5301)),
        ("links[2].bond_links[0]", json!("hunter2")),
        ("links[3].vlan_link", json!("hunter2")),
        ("links[3].vlan_id", json!(4095)),
    ] {
        gets(field, value, "certain");
    }
}

#[test]
fn links_that_contradict_each_other_are_only_doubtful() {
    for (field, value) in [
        ("links[0].ethernet_mac_address", json!("hunter2")),
        ("links[0].ethernet_mac_address", json!("00:00:5e:00:53:02")),
        ("links[1].ethernet_mac_address", json!(MAC)),
        ("links[1].id", json!("nic")),
        ("links[0].mtu", json!(9000)),
        ("links[2].bond_links", json!([])),
        ("links[3].vlan_link", json!("nic")),
        ("links[3].vlan_link", json!("vlan")),
        ("links[3].vlan_id", json!(0)),
        ("links[3].mtu", json!(9000)),
        ("networks[0].link", json!("nic")),
    ] {
        gets(field, value, "doubtful");
    }
}

#[test]
fn a_network_has_a_link_and_well_formed_addresses() {
    for (field, value, confidence) in [
        ("link", json!(null), "certain"),
        ("link", json!("hunter2"), "doubtful"),
        ("type", json!(null), "certain"),
        ("type", json!("hunter2"), "doubtful"),
        ("ip_address", json!("hunter2"), "certain"),
        ("ip_address", json!("192.0.2.255"), "doubtful"),
        ("netmask", json!("hunter2"), "certain"),
        ("netmask", json!(null), "doubtful"),
        ("gateway", json!("hunter2"), "doubtful"),
        ("routes[0].network", json!("hunter2"), "certain"),
        ("routes[0].gateway", json!("198.51.100.1"), "doubtful"),
    ] {
        gets(&format!("networks[0].{field}"), value, confidence);
    }
}

#[test]
fn a_cycle_is_found_in_a_very_long_chain_of_links() {
    const LENGTH: usize = 20_000;
    let bond = |id| json!({"id": id, "type": "bond", "bond_links": [(id + 1) % LENGTH]});
    let document = json!({"links": Value::from_iter((0..LENGTH).map(bond))});
    assert_eq!(problems(&document), [format!("doubtful links[{}].bond_links[0]", LENGTH - 1)]);
}
