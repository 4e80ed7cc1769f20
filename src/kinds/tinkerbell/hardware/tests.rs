use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};

const OURS: &str = "00:00:5e:00:53:01";
const THEIRS: &str = "00:00:5e:00:53:02";
const SHARED: &str = "00:00:5e:00:53:ff";

fn hardware(name: &str, interfaces: &[Value]) -> Value {
    json!({
        "apiVersion": "tinkerbell.org/v1alpha1",
        "kind": "Hardware",
        "metadata": {"name": name, "namespace": "lab"},
        "spec": {"interfaces": interfaces},
    })
}

fn listed(mac: &str) -> Value {
    json!({"dhcp": {"mac": mac}})
}

fn served(mac: &str, address: &str) -> Value {
    let ip = json!({"address": address, "netmask": "255.255.255.0"});
    json!({"dhcp": {"mac": mac, "lease_time": 86400, "ip": ip}})
}

fn without_dhcp(interface: Value) -> Value {
    merged(interface, json!({"disableDhcp": true}))
}

fn with_netmask(netmask: Value) -> Value {
    merged(served(SHARED, "198.51.100.1"), json!({"dhcp": {"ip": {"netmask": netmask}}}))
}

/// As discovery writes it, and as a Workflow that toggles netboot leaves it.
fn discovered(name: &str, mac: &str) -> Value {
    let toggled = |mac| merged(listed(mac), json!({"netboot": {"allowPXE": true}}));
    merged(hardware(name, &[toggled(SHARED), toggled(mac)]), json!({"spec": {"agentID": mac}}))
}

#[test]
fn servers_may_share_a_mac_address_from_which_none_boots() {
    Case::create(discovered("a", OURS)).with(discovered("b", THEIRS)).is_clean();
    let second = |name, mac| hardware(name, &[listed(mac), listed(SHARED)]);
    Case::create(second("a", OURS)).with(second("b", THEIRS)).is_clean();
}

#[test]
fn a_mac_address_from_which_either_boots_is_a_duplicate() {
    let denied = ["deny boot-mac-duplicate spec.interfaces[0].dhcp.mac"];
    for booting in [hardware("b", &[listed(SHARED)]), hardware("b", &[served(SHARED, "192.0.2.2")])]
    {
        Case::create(discovered("a", OURS)).with(booting.clone()).finds(&denied);
        Case::create(booting).with(discovered("a", OURS)).finds(&denied);
    }
}

#[test]
fn a_further_interface_conflicts_only_with_the_boot_address_of_a_host() {
    let beside_host = |boot_mac: &str| {
        Case::create(discovered("a", OURS)).with(json!({
            "apiVersion": "metal3.io/v1alpha1",
            "kind": "BareMetalHost",
            "metadata": {"name": "b", "namespace": "lab"},
            "spec": {"bootMACAddress": boot_mac},
            "status": {"hardware": {"nics": [{"mac": THEIRS}, {"mac": SHARED}]}},
        }))
    };
    beside_host(THEIRS).is_clean();
    beside_host(SHARED).finds(&["deny boot-mac-duplicate spec.interfaces[0].dhcp.mac"]);
}

#[test]
fn the_shared_ip_address_of_an_interface_without_dhcp_is_a_warning() {
    let server =
        |name, first| hardware(name, &[first, without_dhcp(served(SHARED, "198.51.100.1"))]);
    Case::create(server("a", served(OURS, "192.0.2.1")))
        .with(server("b", served(THEIRS, "192.0.2.2")))
        .finds(&["warn hardware-duplicate-address spec.interfaces[1].dhcp.ip.address"]);
}

#[test]
fn an_unreadable_interface_is_denied_only_if_the_server_cannot_boot_from_another() {
    let (sound, wrong) = (served(OURS, "192.0.2.1"), with_netmask(json!("24")));
    let missing = with_netmask(Value::Null);
    for (interfaces, verb) in [
        (vec![wrong.clone()], Some("deny")),
        (vec![wrong.clone(), listed(OURS)], Some("deny")),
        (vec![wrong.clone(), sound.clone()], Some("warn")),
        (vec![without_dhcp(wrong)], Some("warn")),
        (vec![missing.clone()], Some("warn")),
        (vec![without_dhcp(missing), sound], None),
    ] {
        let found = verb
            .map(|verb| format!("{verb} hardware-interface spec.interfaces[0].dhcp.ip.netmask"));
        Case::create(hardware("a", &interfaces)).finds(found.as_deref().as_slice());
    }
}

#[test]
fn a_malformed_mac_address_is_denied_if_the_crd_refuses_it_or_the_server_needs_it() {
    let two = format!("{SHARED} {THEIRS}");
    let beside_sound = |mac: &str| hardware("a", &[listed(mac), served(OURS, "192.0.2.1")]);
    for (hardware, verb) in [
        (hardware("a", &[listed(&two)]), "deny"),
        (beside_sound(&SHARED.to_uppercase()), "deny"),
        (beside_sound(&two), "warn"),
    ] {
        let found = format!("{verb} hardware-interface spec.interfaces[0].dhcp.mac");
        Case::create(hardware).finds(&[&found]);
    }
    Case::create(beside_sound(&["0a"; 20].join(":"))).is_clean();
}

#[test]
fn each_setting_of_an_interface_is_judged_beside_its_mended_twin() {
    let case = |field: &str, value: &Value| {
        let patch = field.rsplit('.').fold(value.clone(), |inner, name| json!({name: inner}));
        Case::create(hardware("a", &[merged(served(OURS, "192.0.2.1"), patch)]))
    };
    let url = "http://boot.example.test/a";
    for (rule, field, bad, good) in [
        ("warn hardware-dhcp-address", "dhcp.ip.address", "2001:db8::1", "192.0.2.2"),
        ("warn hardware-dhcp-address", "dhcp.ip.gateway", "192.0.2.1", "192.0.2.254"),
        ("deny hardware-interface", "dhcp.ip.gateway", "router", "192.0.2.254"),
        ("warn hardware-dhcp-vlan", "dhcp.vlan_id", "7,0", "7,4094"),
        ("warn hardware-installer", "dhcp.arch", "arm64", "aarch64"),
        ("warn hardware-installer", "netboot.osie.kernel", url, "vmlinuz"),
        ("warn hardware-installer", "netboot.osie.initrd", url, "initramfs"),
        ("warn hardware-installer", "netboot.osie.baseURL", "boot.example.test", url),
        ("warn hardware-installer", "netboot.ipxe.url", "boot.example.test", url),
    ] {
        case(field, &json!(bad)).finds(&[&format!("{rule} spec.interfaces[0].{field}")]);
        case(field, &json!(good)).is_clean();
    }
    case("dhcp.time_servers", &json!(["192.0.2.123", "ntp.example.test"]))
        .finds(&["warn hardware-dhcp-server spec.interfaces[0].dhcp.time_servers[1]"]);
}

#[test]
fn waiving_a_shared_bmc_leaves_a_shared_agent_id_denied() {
    let twin = |name| {
        merged(hardware(name, &[]), json!({"spec": {"agentID": "one", "bmcRef": {"name": "one"}}}))
    };
    let is_allowed = |waived: &str| {
        let waiver = json!({"metadata": {"annotations": {"nodegate.io/waive": waived}}});
        Case::create(merged(twin("a"), waiver)).with(twin("b")).verdict().allowed()
    };
    assert!(!is_allowed("hardware-duplicate-bmc"));
    assert!(is_allowed("hardware-duplicate-agent"));
    assert!(is_allowed("hardware-duplicate"));
}
