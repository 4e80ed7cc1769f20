//! CRDs and policies give the verdicts of the real API server.

use super::*;
use crate::harness::{Cluster, eventually};

const RULES: &str = include_str!("racks.yaml");

fn rack(spec: Value, labels: Value) -> Value {
    let mut rack = json!({"apiVersion": "example.test/v1", "kind": "Rack", "metadata": {"name": "a", "labels": labels}, "spec": {"units": 42}});
    json_patch::merge(&mut rack["spec"], &spec);
    rack
}

#[test]
fn check_refuses_what_the_api_server_refuses() {
    let cluster = Cluster::shared();
    cluster.install(RULES);
    let ns = cluster.namespace().with(&["--dry-run=server"]);
    eventually("the policy", || {
        ns.create(&rack(json!({"units": 48}), json!({}))).stderr.contains("wastes 44 units")
    });
    let specs = json!([
        {}, {"units": null}, {"units": 0}, {"units": "42"}, {"units": 3}, {"used": 43}, {"gateway": "192.0.2.1"}, {"gateway": "a"},
        {"row": "a"}, {"row": "A"}, {"power": "AC"}, {"spare": 1}, {"spare": "1%"}, {"spare": true}, {"free": {"a": 1}}, {"colour": "red"},
        {"ports": [{"name": "ETH0"}, {"name": "eth1"}]}, {"ports": [{"name": "eth0"}, {"name": "eth0"}]}, {"ports": [{"name": "ib0"}]}, {"ports": [{}]},
        {"units": 48}, {"units": 48, "power": "dc"},
    ]);
    let racks = specs.as_array().unwrap().iter().map(|spec| rack(spec.clone(), json!({})));
    for rack in racks.chain([rack(json!({"units": 48}), json!({"exempt": ""}))]) {
        let (code, found) = findings(
            &[("rules.yaml", RULES), ("a.json", &rack.to_string())],
            &["a.json", "--crds=rules.yaml"],
        );
        assert_eq!(code == 0, ns.create(&rack).is_success(), "{rack}: {found:?}");
        assert!(code == 1 || found.is_empty(), "{rack}: {found:?}");
    }
}

#[test]
fn what_needs_the_cluster_is_neither_passed_nor_denied() {
    let rack = rack(json!({}), json!({})).to_string();
    for code in [
        "request.userInfo.username == 'a'",
        "namespaceObject.metadata.name == 'a'",
        "object.metadata.uid == 'a'",
        "1 +",
    ] {
        let rules = RULES.replace("variables.free < 40", code);
        assert_finds(
            &[("rules.yaml", &rules), ("a.json", &rack)],
            &["."],
            0,
            &["a warning not-evaluated"],
        );
    }
}

#[test]
fn an_expression_beyond_the_limits_is_not_evaluated() {
    let rack = rack(json!({}), json!({})).to_string();
    for code in [
        format!("{}1{} == 1", "(".repeat(150), ")".repeat(150)),
        format!("1{}", " in 1".repeat(1000)),
        format!("1{} > 0", "+1".repeat(500)),
        format!("size(['a']{}) > 0", ".map(a, a + a)".repeat(60)),
        format!(
            "{}size(['a']{}) > 0{}",
            "(".repeat(40),
            ".map(a, a + a)".repeat(27),
            ")".repeat(40)
        ),
    ] {
        for replaced in ["variables.free < 40", "self.used <= self.units"] {
            let files = [("rules.yaml", &*RULES.replace(replaced, &code)), ("a.json", &rack)];
            assert_finds(&files, &["."], 0, &["a warning not-evaluated"]);
        }
    }
}
