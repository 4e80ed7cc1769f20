//! The stack's kinds, through the API server.

use serde_json::json;

use crate::harness::{Cluster, eventually, example};

#[test]
fn a_conflict_is_told_to_whoever_comes_second_and_a_certain_failure_is_denied() {
    let ns = Cluster::shared().namespace();
    for object in example("cluster-api/good.yaml").iter().rev() {
        let said = ns.create(object).admitted().stderr;
        let expected = |line: &str| line.contains("metal3-no-host") || line.contains("deprecated");
        assert!(said.lines().all(expected), "{said}");
    }
    let (dry, pool) = (
        ns.with(&["--dry-run=server"]),
        json!({"spec": {"pools": [{"start": "192.0.2.5", "end": "192.0.2.99"}]}}),
    );
    eventually("the pool to be told of the endpoint", || {
        let said = dry.patch("ippools.ipam.metal3.io/edge", &pool).admitted().stderr;
        if said.contains("in Metal3Cluster edge") && said.contains("stack-conflict") {
            Ok(())
        } else {
            Err(said)
        }
    });
    let (control_plane, even) = ("kubeadmcontrolplane/edge", json!({"spec": {"replicas": 2}}));
    ns.patch(control_plane, &even).denied_with(&["control-plane-size"]);
    ns.with(&["--as=system:serviceaccount:capi-system:capi-manager", "--as-group=system:masters"])
        .patch(control_plane, &even)
        .without_warnings();
    let audit = ns.cluster.nodegate(&["audit", "-n", &ns.name], "");
    assert!(audit.stdout.contains("control-plane-size"), "{audit}");
}
