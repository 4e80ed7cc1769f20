//! MachinePool and AzureMachinePool: azure-operator's are judged, and plain CAPZ's are not.

use serde_json::{Value, json};

use crate::harness::{Cluster, eventually, example};

const OPERATOR: &str = "azure-operator.giantswarm.io/version";
const NAMES: &str = "configmap/np001-azuremachinepool-names";

#[test]
fn an_operated_pool_is_defaulted_guarded_and_given_its_names() {
    let ns = Cluster::shared().namespace();
    let [azure, pool] = <[Value; 2]>::try_from(example("azure-pools/good.yaml")).unwrap();

    let stored = ns.apply(&pool).admitted().warned_with(&["names no AzureMachinePool yet"]).json();
    let min_size = "cluster.k8s.io/cluster-api-autoscaler-node-group-min-size";
    assert_eq!(stored["metadata"]["annotations"][min_size], "3");
    ns.patch("machinepool/np001", &json!({"spec": {"failureDomains": ["3"]}}))
        .denied_with(&["[azure-pool-immutable]"]);

    let mut older = pool;
    older["apiVersion"] = json!("cluster.x-k8s.io/v1beta1");
    older["metadata"]["name"] = json!("np002");
    older["spec"]["template"]["spec"]["infrastructureRef"] =
        json!({"kind": "AzureMachinePool", "name": "np002", "namespace": "elsewhere"});
    ns.create(&older).denied_with(&["infrastructureRef.namespace", "[azure-pool-reference]"]);

    let stored = ns.apply(&azure).admitted().json();
    assert_eq!(stored["spec"]["template"]["dataDisks"][1]["lun"], 22);
    assert_eq!(ns.apply(&azure).admitted().json()["spec"], stored["spec"]);
    let names = ns.wait_for(NAMES, |names| names["data"]["scaleSet"] == "nodepool-np001");
    assert_eq!(names["metadata"]["ownerReferences"][0]["uid"], stored["metadata"]["uid"]);

    let plain = json!({"metadata": {"labels": {OPERATOR: null}}});
    ns.patch("azuremachinepool/np001", &plain).admitted();
    eventually("a plain pool to have no ConfigMap", || ns.try_get(NAMES).is_none());

    // Its Cluster's Release makes it azure-operator's again.
    let components = json!([
        {"name": "azure-operator", "version": "7.0.0"},
        {"name": "kubernetes", "version": "1.24.13"},
    ]);
    ns.apply(&json!({
        "apiVersion": "release.giantswarm.io/v1alpha1",
        "kind": "Release",
        "metadata": {"name": "v0.19.0"},
        "spec": {"apps": [], "components": components, "date": "2023-01-01T00:00:00Z", "state": "active"},
    }))
    .succeeded();
    ns.create(&json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Cluster",
        "metadata": {"name": "c7x2k", "labels": {"release.giantswarm.io/version": "0.19.0"}},
    }))
    .succeeded();
    ns.wait_for(NAMES, |names| names["data"]["kubernetesVersion"] == "1.24.13");
}

#[test]
fn a_plain_capz_pool_is_left_alone_with_or_without_labels() {
    let ns = Cluster::shared().namespace();
    let ns = ns.with(&["--dry-run=server"]);
    for mut pool in example("azure-pools/bad.yaml") {
        ns.create(&pool).denied_with(&["[azure-pool-owner]"]);
        let mut general = pool["metadata"]["labels"].take();
        general.as_object_mut().unwrap().remove(OPERATOR);
        for labels in [general, Value::Null] {
            pool["metadata"]["labels"] = labels;
            let stored = ns.create(&pool).admitted().without_warnings().json();
            assert_eq!(stored["spec"], pool["spec"]);
            assert!(stored["metadata"]["annotations"].is_null());
        }
    }
}
