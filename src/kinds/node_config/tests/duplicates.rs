use super::*;

#[test]
fn a_server_belongs_to_one_object() {
    const BOTH: &[&str] =
        &["deny bmc-duplicate spec.bmc.address", "deny boot-mac-duplicate spec.bmc.bootMACAddress"];
    let respelt = json!({"bmc": {
        "address": "redfish-virtualmedia://BMC.example.test:443/redfish/v1/Systems/1/",
        "bootMACAddress": MAC.to_uppercase(),
    }});
    let beside = |other: Value| create(json!({})).with(other);
    beside(config(json!({}))).with(host("available")).is_clean();
    let blade = json!({"bmc": {"address": format!("{BMC}0"), "bootMACAddress": null}});
    beside(renamed(config(blade), "lab", "n2")).is_clean();

    let neighbour = beside(renamed(config(respelt), "lab", "n2"));
    neighbour.finds(BOTH);
    assert!(neighbour.messages().contains(r#"NodeConfig "n2""#));
    let stranger = beside(renamed(host("available"), "private", "hidden"));
    stranger.finds(BOTH);
    assert!(!stranger.messages().contains("private") && !stranger.messages().contains("hidden"));
}

#[test]
fn one_bmc_is_one_server_whatever_the_protocol() {
    const ONE: &str = "redfish://192.0.2.1/redfish/v1/Systems/1";
    let beside = |address: &str, other: &str| {
        let theirs = json!({"spec": {"bmc": {"address": other}, "bootMACAddress": null}});
        let theirs = renamed(merged(host("provisioned"), theirs), "lab", "n2");
        let findings = create(json!({"bmc": {"address": address}})).with(theirs).verdict();
        summary(&findings).contains(&"deny bmc-duplicate spec.bmc.address".to_owned())
    };
    for same in [
        "ipmi://192.0.2.1",
        "redfish+http://192.0.2.1/redfish/v1/Systems/1",
        "redfish://192.0.2.1",
        "redfish://192.0.2.1/redfish/v1/",
        "idrac-virtualmedia://192.0.2.1/redfish/v1/systems/1/",
    ] {
        assert!(beside(ONE, same) && beside(same, ONE), "{same}");
    }
    for (one, other) in [
        (ONE, "redfish://192.0.2.1/redfish/v1/Systems/2"),
        (ONE, "redfish://192.0.2.1:8443/redfish/v1/Systems/1"),
        (ONE, "ipmi://192.0.2.10"),
        ("192.0.2.1:623", "192.0.2.1:6230"),
        ("192.0.2.1:6230", "redfish://192.0.2.1:8000/redfish/v1/Systems/1"),
    ] {
        assert!(!beside(one, other) && !beside(other, one), "{one} and {other}");
    }
}

#[test]
fn a_boot_mac_that_inspection_found_in_another_server_is_taken() {
    let other = |mac: &str| {
        let spec = json!({"bmc": {"address": "other"}, "bootMACAddress": null});
        let found = json!({"spec": spec, "status": {"hardware": {"nics": [{}, {"mac": mac}]}}});
        renamed(merged(host("provisioned"), found), "lab", "n2")
    };
    create(json!({})).with(other("00:00:5e:00:53:0b")).is_clean();
    create(json!({})).with(other(MAC)).finds(&["deny boot-mac-duplicate spec.bmc.bootMACAddress"]);
}

#[test]
fn a_server_that_tinkerbell_manages_is_taken() {
    let other = |api_version: &str, kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "n1", "namespace": "lab"}, "spec": spec});
    let hardware = |mac: &str| {
        other(
            "tinkerbell.org/v1alpha1",
            "Hardware",
            json!({"interfaces": [{}, {"dhcp": {"mac": mac}}]}),
        )
    };
    create(json!({})).with(hardware("00:00:5e:00:53:0b")).is_clean();
    create(json!({}))
        .with(hardware(MAC))
        .finds(&["deny boot-mac-duplicate spec.bmc.bootMACAddress"]);

    let beside = |address: &str, port: u16| {
        let connection = json!({"connection": {"host": "BMC.example.test", "port": port}});
        create(json!({"bmc": {"address": address}})).with(other(
            "bmc.tinkerbell.org/v1alpha1",
            "Machine",
            connection,
        ))
    };
    for address in [BMC, "bmc.example.test"] {
        beside(address, 623).finds(&["deny bmc-duplicate spec.bmc.address"]);
        beside(address, 6230).is_clean();
    }
}
