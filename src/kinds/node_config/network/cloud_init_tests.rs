//! Has real cloud-init turn the derived data back into netplan, which must be what was written.

use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Network;
use super::tests::{bonded, case};
use crate::engine::testing::{merged, rounds};
use crate::kinds::node_config::user_data::cloud_init_tests::run_python;
use crate::policy::Json;

/// Without what cloud-init adds by itself, and with a default route in netplan's short form.
fn as_written(mut netplan: Value) -> Value {
    netplan.as_object_mut().unwrap().remove("version");
    for section in netplan.as_object_mut().unwrap().values_mut() {
        for (name, interface) in section.as_object_mut().unwrap() {
            let interface = interface.as_object_mut().unwrap();
            assert!(interface.remove("set-name").is_none_or(|given| given == **name));
            interface.retain(|key, _| key != "macaddress" && key != "accept-ra");
            let routes = interface.get_mut("routes").and_then(Value::as_array_mut);
            for route in routes.into_iter().flatten().filter(|it| it.text("to").ends_with("/0")) {
                route["to"] = json!("default");
            }
        }
    }
    netplan
}

fn random_settings(random: &mut Rng, subnet: u8) -> Value {
    let mut settings = json!({});
    let mut set = |key: &str, value: Value| settings[key] = value;
    for key in ["dhcp4", "dhcp6"].into_iter().filter(|_| random.u8(..4) == 0) {
        set(key, json!(true));
    }
    let (mut addresses, mut routes) = (Vec::new(), Vec::new());
    if random.bool() {
        addresses.push(format!("10.{subnet}.0.{}/{}", random.u8(2..100), random.u8(16..=25)));
        let to = *random.choice(&["default", "198.51.100.0/24", "203.0.113.7/32"]).unwrap();
        routes.push(json!({"to": to, "via": format!("10.{subnet}.0.1"), "metric": subnet}));
    }
    if random.bool() {
        addresses.push(format!("2001:db8:{subnet}::{}/{}", random.u8(2..100), random.u8(48..=112)));
        let to = *random.choice(&["default", "2001:db8:ffff::/48"]).unwrap();
        routes.push(json!({"to": to, "via": "fe80::1", "metric": subnet}));
    }
    if !addresses.is_empty() {
        set("addresses", json!(addresses));
        set("routes", json!(routes));
        match random.u8(..3) {
            0 => set("nameservers", json!({"addresses": ["192.0.2.53", "2001:db8::53"]})),
            1 => {
                set("nameservers", json!({"addresses": ["192.0.2.53"], "search": ["example.test"]}))
            }
            _ => {}
        }
    }
    settings
}

fn random_network(random: &mut Rng) -> Value {
    let mut network = json!({"ethernets": {"eno1": {"dhcp4": true}}});
    let mut links = vec!["eno1".to_owned()];
    for number in 0..random.u8(..12) {
        let members = ["a", "b"].map(|port| format!("nic{number}{port}"));
        for (port, member) in members.iter().enumerate() {
            let mac = format!("52:54:00:{number:02}:{port:02}:59");
            network["ethernets"][member] =
                if random.bool() { json!({"match": {"macaddress": mac}}) } else { json!({}) };
        }
        let parameters = match random.bool() {
            true => {
                json!({"mode": "802.3ad", "lacp-rate": "fast", "transmit-hash-policy": "layer3+4", "min-links": 1})
            }
            false => {
                json!({"mode": "active-backup", "primary": members[1], "mii-monitor-interval": 100, "up-delay": 200, "down-delay": 300})
            }
        };
        let bond = json!({"interfaces": members, "parameters": parameters, "mtu": 9000});
        links.push(format!("bond{number}"));
        network["bonds"][links.last().unwrap()] = merged(bond, random_settings(random, number + 1));
    }
    for number in 0..random.u8(..4) {
        let (link, id) = (random.choice(&links).unwrap(), 1 + 1364 * u32::from(number));
        let vlan = json!({"id": id, "link": link, "mtu": 1400});
        network["vlans"][format!("{link}.{id}")] =
            merged(vlan, random_settings(random, number + 20));
    }
    network
}

#[test]
fn cloud_init_makes_of_the_data_what_was_written() {
    let mut random = Rng::with_seed(1);
    let networks =
        Vec::from_iter((0..rounds(40)).map(|_| random_network(&mut random)).chain([bonded()]));
    let data = networks.iter().map(|network| {
        case(network.clone()).is_clean();
        Network::deserialize(network).unwrap().to_data()
    });
    let answers = run_python(include_str!("cloud_init_oracle.py"), &data.collect());
    assert_eq!(answers.len(), networks.len());
    let last = answers.last().unwrap();
    for stacked in [&last["bonds"]["bond0"], &last["vlans"]["bond0.100"]] {
        assert_eq!(stacked["macaddress"], last["ethernets"]["nic0"]["match"]["macaddress"]);
    }
    for (written, answer) in networks.into_iter().zip(answers) {
        assert_eq!(as_written(answer), written);
    }
}
