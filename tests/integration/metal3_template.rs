//! Metal3MachineTemplate admission, in both versions.

use serde_json::{Value, json};

use crate::harness::Cluster;

fn template(version: &str, format: &str, operator: &str) -> Value {
    json!({
        "apiVersion": format!("infrastructure.cluster.x-k8s.io/{version}"),
        "kind": "Metal3MachineTemplate",
        "metadata": {"name": "workers"},
        "spec": {"nodeReuse": false, "template": {"spec": {
            "image": {"url": "https://images.example.test/live.iso", format: "live-iso"},
            "hostSelector": {"matchExpressions": [{"key": "gpu", "operator": operator, "values": []}]},
        }}},
    })
}

#[test]
fn each_version_is_judged_on_create_and_update_and_gets_no_defaults() {
    for (version, format) in [("v1beta1", "format"), ("v1beta2", "diskFormat")] {
        let ns = Cluster::shared().namespace();
        let with = |operator| template(version, format, operator);
        let denial = ["matchExpressions[0].operator", "[metal3-selector-operator]"];
        ns.create(&with("DoesNotExist")).denied_with(&denial);

        let stored = ns.apply(&with("!")).admitted().warned_with(&["[metal3-no-host]"]).json();
        assert!(stored["metadata"]["annotations"]["nodegate.io/defaulted"].is_null());

        ns.apply(&with("DoesNotExist")).denied_with(&denial);
        ns.apply(&with("exists")).admitted();
    }
}
