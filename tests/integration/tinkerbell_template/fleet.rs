use serde_json::{Value, json};

use super::{WORKERS, namespace, template};
use crate::harness::{Cluster, binary, eventually, run};

fn hardware(name: &str, number: u8, pool: &str, disks: Value) -> Value {
    let mac = format!("00:00:5e:00:53:{number:02x}");
    let ip = json!({"address": format!("192.0.2.{number}"), "netmask": "255.255.255.0"});
    json!({
        "apiVersion": "tinkerbell.org/v1alpha1",
        "kind": "Hardware",
        "metadata": {"name": name, "labels": {"pool": pool}},
        "spec": {
            "bmcRef": {"apiGroup": "bmc.tinkerbell.org", "kind": "Machine", "name": name},
            "disks": disks,
            "interfaces": [{"dhcp": {"arch": "aarch64", "mac": mac, "ip": ip, "lease_time": 86400}}],
            "metadata": {"instance": {"id": mac}},
            "resources": {"cpu": "8"},
        },
    })
}

fn disk() -> Value {
    json!([{"device": "/dev/sda"}])
}

fn for_pool(pool: &str) -> Value {
    template(json!({
        "hardwareAffinity": {"required": [{"labelSelector": {"matchLabels": {"pool": pool}}}]},
        "bootOptions": {"bootMode": "isoboot", "isoURL": "http://192.0.2.10:7171/iso/hook.iso"},
        "imageLookupOSVersion": "24.04",
    }))
}

#[test]
fn hardware_only_in_another_namespace_gives_a_warning() {
    let (ns, other) = (namespace(), namespace());
    let dry_run = || ns.with(&["--dry-run=server"]).create(&for_pool(&ns.name)).admitted();
    dry_run().warned_with(&["matches no Hardware"]);
    other.create(&hardware("hidden", 201, &ns.name, disk())).succeeded();
    let warned = eventually("the warning", || {
        Some(dry_run()).filter(|o| o.stderr.contains("hardware-namespace"))
    });
    assert_eq!(warned.warnings().len(), 1);
    assert!(!warned.stderr.contains("hidden") && !warned.stderr.contains(&other.name));
}

#[test]
fn the_controller_counts_hardware_and_writes_only_on_a_change() {
    let ns = namespace();
    ns.create(&hardware("a", 202, &ns.name, disk())).succeeded();
    ns.create(&hardware("b", 203, &ns.name, json!([]))).succeeded();
    ns.create(&for_pool(&ns.name)).admitted();
    let counts = |wanted: [&str; 4]| {
        ns.wait_for(WORKERS, |template| {
            let count = |state| {
                template["metadata"]["annotations"][format!("nodegate.io/hardware-{state}")].clone()
            };
            ["matching", "claimed", "free", "usable"].map(count) == wanted.map(Value::from)
        })
    };
    let settled = counts(["2", "0", "2", "1"]);
    assert_eq!(settled["metadata"]["annotations"]["nodegate.io/node-size"], "cpu=8");
    assert_eq!(settled["metadata"]["annotations"]["nodegate.io/node-architecture"], "arm64");
    let series = format!(r#"template_namespace="{}",template="workers",state="usable"}}"#, ns.name);
    let metrics = || Cluster::shared_nodegate().health("/metrics").body;
    assert!(metrics().contains(&format!("{series} 1")));

    // This makes the controller look again, and find nothing to write.
    let looks = || {
        let ok = r#"nodegate_reconciles_total{kind="TinkerbellMachineTemplate",result="ok"}"#;
        metrics().lines().find(|line| line.starts_with(ok)).map(str::to_owned)
    };
    let before = looks();
    ns.kubectl(&["label", "hardware/a", "unrelated=yes"]).succeeded();
    eventually("another look", || looks() != before);
    assert_eq!(ns.get(WORKERS), settled);

    ns.kubectl(&["label", "hardware/a", "v1alpha1.tinkerbell.org/ownerName=m"]).succeeded();
    assert_eq!(counts(["2", "1", "1", "0"])["metadata"]["generation"], 1);
    eventually("the event", || ns.list("events").iter().any(|e| e["reason"] == "NoUsableHardware"));
    ns.delete(WORKERS).succeeded();
    eventually("the series to go", || !metrics().contains(&series));
}

#[test]
fn render_shows_the_image_and_each_hosts_outcome() {
    let objects = [
        for_pool("p"),
        hardware("b", 1, "p", disk()),
        hardware("a", 2, "p", json!([])),
        hardware("c", 3, "q", disk()),
    ];
    let input = String::from_iter(objects.map(|object| format!("---\n{object}\n")));
    let shown = run(binary().args(["render", "--kubernetes-version=v1.34.1", "-"]), &input)
        .succeeded()
        .stdout;
    for expected in [
        "the built-in one",
        "/ubuntu-2404:v1.34.1.gz",
        "#   default/a      0  unusable: has no disk\n#   default/b      0  boots http://192.0.2.10:7171/iso/00-00-5e-00-53-01/hook.iso\n#\n",
        "hardware-usable: 1",
    ] {
        assert!(shown.contains(expected), "no {expected:?} in {shown}");
    }
}
