use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::kinds::node_config::tests::{MAC, config, host};
use crate::policy::Json;

const VLAN: &str = "spec.network.vlans[bond0.100]";

pub(super) fn bonded() -> Value {
    json!({
        "ethernets": {
            "nic0": {"match": {"macaddress": MAC}},
            "nic1": {"match": {"macaddress": "00:00:5e:00:53:0b"}},
        },
        "bonds": {"bond0": {"interfaces": ["nic0", "nic1"], "parameters": {"mode": "802.3ad"}, "mtu": 9000}},
        "vlans": {"bond0.100": {
            "id": 100,
            "link": "bond0",
            "addresses": ["192.0.2.10/24"],
            "routes": [{"to": "default", "via": "192.0.2.1"}],
            "nameservers": {"addresses": ["192.0.2.53"]},
        }},
    })
}

pub(super) fn case(network: Value) -> Case {
    Case::create(config(json!({"network": network})))
}

fn changed(patch: Value) -> Case {
    case(merged(bonded(), patch))
}

fn vlan(patch: Value) -> Case {
    changed(json!({"vlans": {"bond0.100": patch}}))
}

fn bond(patch: Value) -> Case {
    changed(json!({"bonds": {"bond0": patch}}))
}

/// Another server, with this one interface.
fn other(namespace: &str, name: &str, interface: Value) -> Value {
    let bmc = json!({"address": "bmc-2.example.test", "bootMACAddress": "00:00:5e:00:53:20"});
    let spec = json!({"bmc": bmc, "network": {"ethernets": {name: interface}}});
    merged(config(spec), json!({"metadata": {"namespace": namespace, "name": "n2"}}))
}

#[test]
fn addresses_are_those_that_a_server_can_have() {
    for bad in ["192.0.2.10", "192.0.2.300/24", "192.0.2.255/24", "192.0.2.10/0"] {
        vlan(json!({"addresses": [bad]}))
            .finds(&[&format!("deny interface-address {VLAN}.addresses[0]")]);
    }
    for good in ["192.0.2.0/31", "192.0.2.255/23", "198.51.100.7/32"] {
        vlan(json!({"addresses": [good]})).is_clean();
    }
    vlan(json!({"addresses": ["192.0.2.10/24", "192.0.2.10/25"]}))
        .finds(&[&format!("warn interface-address {VLAN}.addresses[1]")]);
    vlan(json!({"addresses": ["192.0.2.0/24"]}))
        .finds(&[&format!("warn interface-address {VLAN}.addresses[0]")]);
    case(json!({"ethernets": {"eno1": {}}})).finds(&["warn interface-address spec.network"]);
    case(json!({})).is_clean();
}

#[test]
fn a_gateway_is_another_host_in_one_of_the_subnets() {
    let via = |gateway: &str| {
        let addresses = ["198.51.100.9/25", "192.0.2.10/24", "2001:db8::10/64"];
        vlan(json!({"addresses": addresses, "routes": [{"to": "default", "via": gateway}]}))
    };
    for doubtful in ["203.0.113.1", "192.0.2.10", "192.0.2.0", "2001:db8:1::1"] {
        via(doubtful).finds(&[&format!("warn interface-route {VLAN}.routes[0].via")]);
    }
    for bad in ["192.0.2.255", "2001:db8::10", "gateway", ""] {
        via(bad).finds(&[&format!("deny interface-route {VLAN}.routes[0].via")]);
    }
    for good in ["192.0.2.1", "198.51.100.1", "2001:db8::1", "fe80::1"] {
        via(good).is_clean();
    }
    vlan(json!({"routes": [{"to": "::/0", "via": "192.0.2.1"}]}))
        .finds(&[&format!("deny interface-route {VLAN}.routes[0].to")]);
    let second = |metric| {
        bond(
            json!({"addresses": ["198.51.100.9/24"], "routes": [{"to": "0.0.0.0/0", "via": "198.51.100.1", "metric": metric}]}),
        )
    };
    second(None).finds(&[&format!("warn interface-route {VLAN}.routes[0].to")]);
    second(Some(200)).is_clean();
}

#[test]
fn what_cloud_init_would_drop_is_refused() {
    vlan(json!({"addresses": null, "dhcp4": true})).finds(&[
        &format!("deny interface-nameservers {VLAN}.addresses"),
        &format!("deny interface-route {VLAN}.addresses"),
    ]);
    vlan(json!({"gateway4": "192.0.2.1"})).finds(&[&format!("deny unknown-field {VLAN}.gateway4")]);
}

#[test]
fn members_and_links_name_an_interface_once() {
    let member = "deny interface-link spec.network.bonds[bond0].interfaces[1]";
    bond(json!({"interfaces": ["nic0", "nic2"]})).finds(&[member]);
    bond(json!({"interfaces": ["nic0", "nic0"]}))
        .finds(&["warn interface-bond-member spec.network.bonds[bond0].interfaces[1]"]);
    changed(
        json!({"bonds": {"bond1": {"interfaces": ["nic1"], "parameters": {"mode": "802.3ad"}}}}),
    )
    .finds(&["deny interface-bond-member spec.network.bonds[bond1].interfaces[0]"]);
    changed(json!({"ethernets": {"nic1": {"dhcp4": true}}}))
        .finds(&["deny interface-bond-member spec.network.ethernets[nic1]"]);
    vlan(json!({"link": "bond1"})).finds(&[&format!("deny interface-link {VLAN}.link")]);
    changed(json!({"vlans": {"nic0.7": {"id": 7, "link": "nic0"}}}))
        .finds(&["warn interface-bond-member spec.network.vlans[nic0.7].link"]);
    changed(json!({"vlans": {"storage": {"id": 100, "link": "bond0"}}}))
        .finds(&["deny vlan-id spec.network.vlans[storage].id"]);
    vlan(json!({"id": null})).finds(&[&format!("deny vlan-id {VLAN}.id")]);
    case(json!({"ethernets": {"enp129s0f0np0": {}}, "vlans": {"lan": {"id": 100, "link": "enp129s0f0np0", "dhcp4": true}}}))
        .finds(&["deny interface spec.network.vlans[lan]"]);
}

#[test]
fn an_odd_name_is_denied_only_where_linux_would_have_to_give_it() {
    for (name, mac, verdict) in [
        ("a-very-long-interface", Some(MAC), "deny"),
        ("a-very-long-interface", None, "warn"),
        ("lan+1", Some(MAC), "warn"),
    ] {
        case(json!({"ethernets": {name: {"dhcp4": true, "match": {"macaddress": mac}}}}))
            .finds(&[&format!("{verdict} interface spec.network.ethernets[{name}]")]);
    }
    vlan(json!({"nameservers": {"search": ["~."]}}))
        .finds(&[&format!("warn interface-nameservers {VLAN}.nameservers.search[0]")]);
}

#[test]
fn mtus_nest() {
    vlan(json!({"mtu": 9000})).is_clean();
    vlan(json!({"mtu": 9001})).finds(&[&format!("deny interface-mtu {VLAN}.mtu")]);
    changed(json!({"bonds": {"bond0": {"mtu": null}}, "vlans": {"bond0.100": {"mtu": 9000}}}))
        .finds(&[&format!("warn interface-mtu {VLAN}.mtu")]);
    changed(json!({"ethernets": {"nic0": {"mtu": 1500}, "nic1": {"mtu": 9000}}}))
        .finds(&["warn interface-mtu spec.network.ethernets[nic0].mtu"]);
    vlan(json!({"mtu": 0})).finds(&[&format!("warn interface-mtu {VLAN}.mtu")]);
    vlan(json!({"mtu": 1200})).is_clean();
    vlan(json!({"mtu": 1200, "dhcp6": true})).finds(&[&format!("deny interface-mtu {VLAN}.mtu")]);
}

#[test]
fn a_bond_says_how_it_works() {
    let parameters = "bond-parameters spec.network.bonds[bond0].parameters";
    let with = |given: Value| bond(json!({"parameters": given}));
    with(json!({"mode": null})).finds(&[&format!("warn {parameters}.mode")]);
    with(json!({"mode": "active-backup"}))
        .finds(&[&format!("warn {parameters}.mii-monitor-interval")]);
    with(json!({"mode": "active-backup", "mii-monitor-interval": 100, "primary": "nic1"}))
        .is_clean();
    with(json!({"primary": "nic2"})).finds(&[&format!("warn {parameters}.primary")]);
    with(json!({"transmit-hash-policy": "vlan+srcmac"})).is_clean();
    with(json!({"transmit-hash-policy": "layer4"}))
        .finds(&[&format!("deny {parameters}.transmit-hash-policy")]);
}

#[test]
fn no_other_server_has_the_same_address() {
    let address = format!("interface-duplicate {VLAN}.addresses[0]");
    let same = json!({"addresses": ["192.0.2.10/25"]});
    case(bonded())
        .with(other("lab", "eno1", same.clone()))
        .finds_once_settled(&[&format!("deny {address}")]);
    vlan(json!({"routes": null}))
        .with(other("lab", "eno1", same.clone()))
        .finds(&[&format!("warn {address}")]);
    let far = case(bonded()).with(other("edge", "eno1", same.clone()));
    far.finds(&[&format!("warn {address}")]);
    assert!(!far.messages().contains("n2") && !far.messages().contains("edge"));
    case(bonded()).with(other("lab", "lo", same)).is_clean();
    case(bonded()).with(config(json!({"network": bonded()}))).is_clean();
    let hardware = json!({
        "apiVersion": "tinkerbell.org/v1alpha1",
        "kind": "Hardware",
        "metadata": {"name": "h1", "namespace": "lab"},
        "spec": {"interfaces": [{"dhcp": {"ip": {"address": "192.0.2.10"}}}]},
    });
    case(bonded()).with(hardware).finds_once_settled(&[&format!("deny {address}")]);
}

#[test]
fn a_mac_address_is_this_servers() {
    let field = "spec.network.ethernets[nic1].match.macaddress";
    let with = |mac: &str| changed(json!({"ethernets": {"nic1": {"match": {"macaddress": mac}}}}));
    with(&MAC.to_uppercase()).finds(&[&format!("deny interface-mac {field}")]);
    let neighbour = other("edge", "eno1", json!({"match": {"macaddress": "00:00:5e:00:53:21"}}));
    for (taken, verdict) in [("00:00:5e:00:53:20", "deny"), ("00:00:5E:00:53:21", "warn")] {
        with(taken)
            .with(neighbour.clone())
            .finds_once_settled(&[&format!("{verdict} interface-duplicate {field}")]);
    }
    let nics = json!([{"mac": MAC}, {"mac": "00:00:5e:00:53:0b"}]);
    let inspected = merged(host("available"), json!({"status": {"hardware": {"nics": nics}}}));
    case(bonded()).with(inspected.clone()).is_clean();
    with("00:00:5e:00:53:0c").with(inspected).finds(&[&format!("warn interface-mac {field}")]);
}

#[test]
fn an_edit_warns_only_where_the_server_is_installed() {
    let edit = |state| {
        let old = case(bonded()).stored();
        let new = merged(
            old.clone(),
            json!({"spec": {"network": {"vlans": {"bond0.100": {"mtu": 1500}}}}}),
        );
        Case::update(old, new).with(host(state))
    };
    edit("provisioned").finds(&["warn first-boot-changed spec.network"]);
    edit("available").is_clean();
}

#[test]
fn site_defaults_give_what_servers_share_unless_one_brings_its_own_data() {
    let own = json!({"ethernets": bonded()["ethernets"], "vlans": {"bond0.100": {"addresses": ["192.0.2.10/24"]}}});
    let shared =
        merged(bonded(), json!({"ethernets": null, "vlans": {"bond0.100": {"addresses": null}}}));
    let site = json!({"defaults": [{"kind": "NodeConfig", "spec": {"network": shared}}]});
    let filled = case(own).config(&site);
    filled.is_clean();
    assert_eq!(filled.stored()["spec"]["network"], bonded());

    let by_secret = json!({"host": {"networkData": {"name": "own"}}});
    let spared = Case::create(config(by_secret.clone())).config(&site);
    spared.is_clean();
    assert!(spared.stored().at("spec.network").is_null());
    Case::create(config(merged(by_secret, json!({"network": bonded()}))))
        .finds(&["deny interface-network-data spec.host.networkData"]);
}

#[test]
fn the_host_names_a_secret_whose_data_passes_the_rules_for_such_secrets() {
    let objects = case(bonded()).rendering().unwrap().objects;
    assert_eq!(
        objects[0].at("spec.networkData"),
        &json!({"name": "n1-network", "namespace": "lab"})
    );
    let secret = objects.iter().find(|object| object.name() == "n1-network").unwrap();
    let data = serde_json::from_str(secret.text("stringData.networkData")).unwrap();
    assert!(crate::checks::network_data::check(&data, &[]).is_empty());
    assert_eq!(data["networks"][0]["ip_address"], "192.0.2.10");
    assert_eq!(case(json!({})).rendering().unwrap().objects.len(), objects.len() - 1);
}

#[test]
fn each_interface_has_a_name_and_a_tag_that_linux_takes() {
    changed(json!({"ethernets": {"bond0.100": {}}})).finds(&[&format!("deny interface {VLAN}")]);
    bond(json!({"interfaces": []}))
        .finds(&["deny interface-link spec.network.bonds[bond0].interfaces"]);
    vlan(json!({"link": "bond0.100"})).finds(&[&format!("deny interface-link {VLAN}.link")]);
    vlan(json!({"id": 0})).finds(&[&format!("warn vlan-id {VLAN}.id")]);
    vlan(json!({"id": -1})).finds(&[&format!("deny vlan-id {VLAN}.id")]);
}

#[test]
fn an_mtu_of_zero_is_no_limit_for_a_vlan() {
    changed(json!({"bonds": {"bond0": {"mtu": 0}}, "vlans": {"bond0.100": {"mtu": 1500}}}))
        .finds(&["warn interface-mtu spec.network.bonds[bond0].mtu"]);
}

#[test]
fn numbers_and_lists_keep_to_their_limits() {
    let parameters = "deny bond-parameters spec.network.bonds[bond0].parameters";
    for (name, bad, good) in
        [("lacp-rate", json!("quick"), json!("fast")), ("up-delay", json!(-1), json!(0))]
    {
        bond(json!({"parameters": {name: bad}})).finds(&[&format!("{parameters}.{name}")]);
        bond(json!({"parameters": {name: good}})).is_clean();
    }
    vlan(json!({"routes": [{"to": "default", "via": "192.0.2.1", "metric": -1}]}))
        .finds(&[&format!("deny interface-route {VLAN}.routes[0].metric")]);
    let with_addresses = |count: u16| {
        let addresses = (1..=count).map(|number| format!("2001:db8::{number}/64"));
        bond(json!({"addresses": Value::from_iter(addresses)}))
    };
    with_addresses(256).is_clean();
    with_addresses(257).finds(&["deny interface-address spec.network.bonds[bond0].addresses"]);
}
