use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};

fn machine(connection: Value) -> Value {
    let login = json!({"name": "a", "namespace": "lab"});
    let sound = json!({"host": "bmc.example.test", "insecureTLS": false, "authSecretRef": login});
    json!({
        "apiVersion": "bmc.tinkerbell.org/v1alpha1",
        "kind": "Machine",
        "metadata": {"name": "a", "namespace": "lab"},
        "spec": {"connection": merged(sound, connection)},
    })
}

#[test]
fn rufio_needs_both_keys_of_a_login_but_takes_an_empty_one() {
    for (data, verb) in
        [(json!({"username": "", "password": "a"}), "warn"), (json!({"password": "a"}), "deny")]
    {
        let metadata = json!({"name": "a", "namespace": "lab"});
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data});
        Case::create(machine(json!({})))
            .in_file()
            .with(secret)
            .finds(&[&format!("{verb} secret-content spec.connection.authSecretRef.name")]);
    }
}

#[test]
fn a_machine_needs_a_login_or_else_an_rpc_consumer() {
    Case::create(machine(json!({"authSecretRef": {"name": null}})))
        .finds(&["deny bmc-connection spec.connection.authSecretRef.name"]);
    let through = |url: &str| {
        let options = json!({"rpc": {"consumerURL": url}});
        Case::create(machine(json!({"authSecretRef": null, "providerOptions": options})))
    };
    through("rpc.example.test")
        .finds(&["deny bmc-connection spec.connection.providerOptions.rpc.consumerURL"]);
    through("https://rpc.example.test").is_clean();
}

#[test]
fn a_host_is_a_name_or_an_address_alone_if_rufio_calls_it() {
    for host in ["bmc.example.test:8443", "2001:db8::1", "https://bmc.example.test/redfish"] {
        Case::create(machine(json!({"host": host})))
            .finds(&["warn bmc-endpoint spec.connection.host"]);
        let indirect = json!({"host": host, "providerOptions": {"homeassistant": {}}});
        Case::create(machine(indirect)).is_clean();
    }
    for host in ["192.0.2.1", "[2001:db8::1]", "https://bmc.example.test"] {
        Case::create(machine(json!({"host": host}))).is_clean();
    }
}
