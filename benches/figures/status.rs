//! `nodegate status` on a large fleet, beside kubectl.

use std::time::Instant;

use serde_json::{Value, json};

use crate::fleet::{self, CONFIGS, HOSTS, Store};

const SIZE: usize = 10_000;

/// Provisioned, with what inspection finds in an ordinary server.
fn host(number: usize) -> Value {
    let config = fleet::node_config(number);
    let name = &config["metadata"]["name"];
    let spec = &config["spec"];
    let nic = |n| json!({"name": format!("eno{n}"), "mac": spec["bmc"]["bootMACAddress"], "model": "0x8086 0x1572", "speedGbps": 10});
    let disk = |n| json!({"name": format!("/dev/nvme{n}n1"), "sizeBytes": 1_u64 << 40, "serialNumber": format!("S{number}{n}"), "type": "NVME"});
    let flags = Vec::from_iter((0..100).map(|n| format!("flag{n}")));
    let operation = json!({"start": "2026-01-01T00:00:00Z", "end": "2026-01-01T00:10:00Z"});
    json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"name": name},
        "spec": {
            "online": true,
            "bmc": {"address": spec["bmc"]["address"], "credentialsName": name},
            "image": spec["image"],
            "consumerRef": {"kind": "NodeConfig", "name": name},
        },
        "status": {
            "errorCount": 0, "errorMessage": "", "operationalStatus": "OK", "poweredOn": true,
            "provisioningFailCount": 0,
            "provisioning": {"ID": "id", "state": "provisioned", "image": spec["image"]},
            "operationHistory": {"register": operation, "inspect": operation, "provision": operation},
            "hardware": {"cpu": {"count": 64, "flags": flags}, "nics": [nic(1), nic(2), nic(3), nic(4)], "storage": [disk(0), disk(1)]},
        },
    })
}

pub(crate) fn measure() {
    let cluster = fleet::cluster();
    // So that a host is created with its status, in one write.
    let patch = r#"[{"op": "remove", "path": "/spec/versions/0/subresources"}]"#;
    cluster
        .kubectl(&["patch", "crd/baremetalhosts.metal3.io", "--type=json", "-p", patch])
        .succeeded();
    let store = Store::connect(&cluster);
    store.create_all(CONFIGS, (0..SIZE).map(fleet::node_config));
    store.create_all(HOSTS, (0..SIZE).map(host));

    println!("| Command | Time |\n|---|--:|");
    for command in
        ["nodegate status", "nodegate status node-1", "kubectl get nodeconfigs,baremetalhosts"]
    {
        let words = Vec::from_iter(command.split(' '));
        let once = |_| {
            let start = Instant::now();
            let output = if words[0] == "kubectl" {
                cluster.kubectl(&words[1..])
            } else {
                cluster.nodegate(&words[1..], "")
            };
            assert!(output.succeeded().stdout.contains("provisioned"));
            start.elapsed()
        };
        let mut times = [(); 3].map(once);
        times.sort();
        println!("| `{command}` | {:.2} s |", times[1].as_secs_f64());
    }
}
