//! Clusters with a topology, and their classes.

use super::*;

#[test]
fn topologies_and_classes() {
    let (version, provider) =
        ("cluster.x-k8s.io/v1beta1", "infrastructure.cluster.x-k8s.io/v1beta1");
    let reference =
        |kind: &str| json!({"ref": {"apiVersion": provider, "kind": kind, "name": "t"}});
    let selector = json!({"apiVersion": provider, "kind": "AMachineTemplate", "matchResources": {"machineDeploymentClass": {"names": ["w"]}}});
    let patch = json!({"name": "p", "definitions": [{"selector": selector, "jsonPatches": [{"op": "add", "path": "/spec/a", "valueFrom": {"variable": "disk"}}]}]});
    let worker =
        json!({"class": "w", "template": {"infrastructure": reference("AMachineTemplate")}});
    let class = object(
        version,
        "ClusterClass",
        "k",
        json!({"infrastructure": reference("AClusterTemplate"), "controlPlane": reference("APlaneTemplate"), "workers": {"machineDeployments": [worker]}, "variables": [{"name": "disk", "schema": {"openAPIV3Schema": {"default": 0}}}], "patches": [patch]}),
    );
    let topology = json!({"class": "k", "version": "v1.33.4", "controlPlane": {"replicas": 3}, "workers": {"machineDeployments": [{"class": "w", "name": "a", "replicas": 5}]}});
    let cluster = object(version, "Cluster", "c", json!({"topology": topology}));
    let variable = |name: &str| json!({"spec.topology.variables": [{"name": name, "value": 1}]});
    assert_rows(
        &cluster,
        std::slice::from_ref(&class),
        json!([
            [{}, {"spec.topology.version": "v1.34.0"}, "Replace c 3, Replace c 5"],
            [{}, variable("disk"), "Replace c ≤5"],
            [{}, variable("unused"), ""],
            [{}, {"spec.topology.workers": null}, "Wipe c 5"],
            [{}, {"spec.topology.controlPlane.nodeDrainTimeout": "5m"}, ""],
            [{}, null, "Wipe c 3, Wipe c 5"],
        ]),
    );
    assert_rows(&cluster, &[], json!([[{}, variable("unused"), "Replace c ≤3, Replace c ≤5"]]));
    let template = |kind| object(provider, kind, "t", json!({"template": {"spec": {"size": 1}}}));
    let (both, edit) = ([class.clone(), cluster.clone()], json!({"spec.template.spec.size": 2}));
    assert_rows(
        &template("AMachineTemplate"),
        &both,
        json!([[{}, edit, "Replace c 5"], [{}, {"metadata.labels.a": "b"}, ""]]),
    );
    assert_rows(&template("AClusterTemplate"), &both, json!([[{}, edit, ""]]));
    assert_rows(&template("AMachineTemplate"), &both[..1], json!([[{}, edit, "Replace k ?"]]));
    assert_rows(&class, &[cluster], json!([[{}, {"spec.patches": null}, "Replace c ≤5"]]));
}

#[test]
fn an_edit_of_a_class_is_counted_in_the_clusters_of_other_namespaces() {
    let class = |template: &str| {
        let machines = json!({"ref": {"kind": "AMachineTemplate", "name": template}});
        let spec = json!({"controlPlane": {"machineInfrastructure": machines}});
        let class = object("cluster.x-k8s.io/v1beta1", "ClusterClass", "k", spec);
        merged(class, json!({"metadata": {"namespace": "classes"}}))
    };
    let planned = |namespace: &str| {
        let topology =
            json!({"class": "k", "classNamespace": namespace, "controlPlane": {"replicas": 3}});
        let cluster =
            object("cluster.x-k8s.io/v1beta1", "Cluster", "c", json!({"topology": topology}));
        plan(&[class("a"), cluster.clone()], &[class("b"), cluster])
    };
    assert_eq!(planned("classes"), "Replace c ≤3");
    assert_eq!(planned("elsewhere"), "Replace k ?");
}

#[test]
fn a_class_reaches_its_workers_through_a_stale_namespace_a_variable_or_its_failure_domain() {
    let (core, provider) = ("cluster.x-k8s.io/v1beta1", "infrastructure.cluster.x-k8s.io/v1beta1");
    let reference = json!({"apiVersion": provider, "kind": "AMachineTemplate", "name": "t", "namespace": "old"});
    let workers = |domain: &str| json!([{"class": "w", "failureDomain": domain, "template": {"infrastructure": {"ref": reference}}}]);
    let patches = |class: &str, value: u8| {
        let selector = json!({"apiVersion": provider, "kind": "AMachineTemplate", "matchResources": {"machineDeploymentClass": {"names": [class]}}});
        json!({"spec.patches": [{"definitions": [{"selector": selector, "jsonPatches": [{"op": "add", "path": "/spec/a", "value": value}]}]}]})
    };
    let class =
        object(core, "ClusterClass", "k", json!({"workers": {"machineDeployments": workers("a")}}));
    let pools = json!([{"class": "w", "name": "a", "replicas": 5}, {"class": "w", "name": "b", "replicas": 2, "failureDomain": "own"}]);
    let cluster = object(
        core,
        "Cluster",
        "c",
        json!({"topology": {"class": "k", "workers": {"machineDeployments": pools}}}),
    );

    let template =
        object(provider, "AMachineTemplate", "t", json!({"template": {"spec": {"size": 1}}}));
    let edit = json!([[{}, {"spec.template.spec.size": 2}, "Replace c 2, Replace c 5"]]);
    assert_rows(&template, &[class.clone(), cluster.clone()], edit);
    let moved = json!({"spec.workers.machineDeployments": workers("b")});
    assert_rows(&class, &[], json!([[{}, moved, "Replace k ?"]]));
    for (name, expected) in [("k", "Replace c 5, Replace k ?"), ("other", "Replace c 5")] {
        let topology = json!({"class": name, "classNamespace": "${NS}"});
        let unfilled = object(core, "Cluster", "d", json!({"topology": topology}));
        assert_rows(&class, &[cluster.clone(), unfilled], json!([[{}, moved, expected]]));
    }
    assert_rows(
        &class,
        &[cluster],
        json!([
            [{}, moved, "Replace c 5"],
            [patches("${CLASS}", 1), patches("${CLASS}", 2), "Replace c ≤2, Replace c ≤5"],
            [patches("other", 1), patches("other", 2), ""],
        ]),
    );
}

#[test]
fn each_group_of_a_topology_names_the_servers_of_its_own_machines() {
    let core = "cluster.x-k8s.io/v1beta1";
    let pool = json!([{"class": "w", "name": "a"}]);
    let topology =
        json!({"class": "k", "workers": {"machineDeployments": pool, "machinePools": pool}});
    let machine = |name: &str| {
        let labels = json!({format!("topology.cluster.x-k8s.io/{name}-name"): "a", "topology.cluster.x-k8s.io/owned": ""});
        merged(
            object(core, "Machine", name, json!({"clusterName": "c"})),
            json!({"metadata": {"labels": labels}}),
        )
    };
    let old = [
        object(core, "Cluster", "c", json!({"topology": topology})),
        machine("first"),
        machine("deployment"),
        machine("pool"),
    ];
    let (config, members) = (Config::default(), old.iter().map(|it| Member::new("", it)).collect());
    let set = ObjectSet::new(Vec::new(), members, true, &config, Default::default());
    let servers = Vec::from_iter(set.plan().into_iter().map(|it| it.effect.servers));
    assert_eq!(servers, [["first"], ["deployment"], ["pool"]]);
}
