//! `scripts/control-plane`, and garbage collection with and without a controller manager.

use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace};

fn config_map(ns: &Namespace, name: &str, owners: &[&Value]) -> Value {
    let references = Vec::from_iter(owners.iter().map(|owner| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "blockOwnerDeletion": true,
               "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]})
    }));
    let metadata = json!({"name": name, "ownerReferences": references});
    ns.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
        .succeeded()
        .json()
}

/// Deletes an owner in each of the three ways, and checks what `collect` leaves.
fn assert_collects_garbage(ns: &Namespace, collect: fn(&Namespace, &str)) {
    let keeper = config_map(ns, "keeper", &[]);
    let owners = ["background", "foreground", "orphan"].map(|cascade| {
        let owner = config_map(ns, cascade, &[]);
        config_map(ns, &format!("{cascade}-child"), &[&owner]);
        (cascade, owner)
    });
    config_map(ns, "two-owners", &[&keeper, &owners[1].1]);
    for (cascade, _) in owners {
        let flag = format!("--cascade={cascade}");
        ns.with(&[&flag]).delete(&format!("configmap/{cascade}")).succeeded();
    }
    collect(ns, "configmaps");

    let left = ns.list("configmaps");
    let names = Vec::from_iter(left.iter().map(|object| &object["metadata"]["name"]));
    assert_eq!(names, ["keeper", "orphan-child", "two-owners"]);
}

#[test]
fn a_control_plane_authorizes_collects_garbage_and_leaves_nothing_behind() {
    let cluster = Cluster::start();
    cluster.kubectl(&["get", "secrets", "--as=nobody"]).failed_with(&["Forbidden"]);

    // The controller manager does not run yet, so this compares our imitation with the real thing.
    assert_collects_garbage(&cluster.namespace(), Namespace::act_as_garbage_collector);
    assert_collects_garbage(&cluster.namespace(), Namespace::collect_garbage);

    let dir = cluster.dir().to_owned();
    drop(cluster);
    assert!(!dir.exists());
}
