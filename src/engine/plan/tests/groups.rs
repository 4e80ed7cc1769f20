//! Control planes and groups of workers that people write.

use super::*;

#[test]
fn control_planes_and_deployments() {
    let (plane, workers) = ("Replace edge 3", "Replace edge-workers 12");
    let config = |path: &str| format!("KubeadmControlPlane spec.kubeadmConfigSpec.{path}");
    for (place, value, expected) in [
        ("KubeadmControlPlane spec.version".to_owned(), json!("v1.33.5"), plane),
        ("KubeadmControlPlane spec.version".into(), json!("1.33.4"), ""),
        (
            "KubeadmControlPlane spec.machineTemplate.infrastructureRef.name".into(),
            json!("b"),
            plane,
        ),
        (
            "KubeadmControlPlane spec.machineTemplate.infrastructureRef.apiVersion".into(),
            json!("infrastructure.cluster.x-k8s.io/v1beta2"),
            "",
        ),
        ("KubeadmControlPlane spec.machineTemplate.nodeDrainTimeout".into(), json!("5m"), ""),
        (
            "KubeadmControlPlane spec.rolloutAfter".into(),
            json!("2027-01-01T00:00:00Z"),
            "Replace edge ≤3",
        ),
        ("KubeadmControlPlane spec.replicas".into(), json!(1), "Wipe edge 2"),
        (config("users"), json!([{"name": "ops"}]), plane),
        (config("clusterConfiguration.apiServer.certSANs"), json!(["a"]), plane),
        (config("clusterConfiguration.dns.imageTag"), json!("v1"), ""),
        (config("joinConfiguration.discovery.timeout"), json!("5m"), ""),
        (config("joinConfiguration.nodeRegistration.taints"), json!([]), "Replace edge ≤3"),
        (config("initConfiguration.skipPhases"), json!(["addon"]), "Replace edge ≤1"),
        (config("format"), json!("cloud-config"), ""),
        (config("files"), json!([]), ""),
        ("MachineDeployment spec.template.spec.version".into(), json!("v1.33.5"), workers),
        ("MachineDeployment spec.template.spec.failureDomain".into(), json!("a"), workers),
        (
            "MachineDeployment spec.template.spec.bootstrap.configRef.name".into(),
            json!("b"),
            workers,
        ),
        ("MachineDeployment spec.template.metadata.labels.a".into(), json!("b"), ""),
        ("MachineDeployment spec.replicas".into(), json!(14), "Install edge-workers 2"),
        ("MachineDeployment spec.replicas".into(), Value::Null, "Wipe edge-workers 11"),
        (
            "MachineDeployment spec".into(),
            json!({"replicas": 10, "rolloutAfter": "2027"}),
            "Replace edge-workers ≤10, Wipe edge-workers 2",
        ),
        (
            "MachineDeployment spec".into(),
            json!({"strategy": {"type": "OnDelete"}, "rolloutAfter": "2027"}),
            "Deferred edge-workers",
        ),
        (
            "MachineDeployment metadata.name".into(),
            json!("b"),
            "Install b 12, Wipe edge-workers 12",
        ),
        (
            "KubeadmConfigTemplate spec.template.spec.verbosity".into(),
            json!(2),
            "Deferred edge-workers",
        ),
        (
            "Metal3MachineTemplate spec.template.spec.image.url".into(),
            json!("a"),
            "Deferred edge-1-33",
        ),
        ("IPPool spec.gateway".into(), json!("192.0.2.2"), "Deferred edge"),
    ] {
        assert_eq!(plan(&stack(), &edited(&json!({&place: value}))), expected, "{place}");
    }
    assert_eq!(plan(&stack(), &stack()[1..]), "Wipe edge 3, Wipe edge-workers 12");
    assert_eq!(plan(&stack()[..1], &[]), "Wipe edge ?");
    let scaled = json!({"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "30"});
    assert_rows(
        &stack()[3],
        &[],
        json!([[{"metadata.annotations": scaled, "spec.replicas": null}, null, "Wipe edge-workers ≤30"]]),
    );
    assert_rows(
        &stack()[2],
        &[],
        json!([[{"kind": "AcmeControlPlane"}, {"kind": "AcmeControlPlane", "spec.agentConfig.cni": "a"}, "Replace edge ≤3"]]),
    );

    let arguments = json!({"nodeRegistration": {"kubeletExtraArgs": [{"name": "node-labels", "value": "metal3.io/uuid={{ ds.meta_data.uuid }}"}]}});
    let reference = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "Metal3MachineTemplate", "name": "edge-1-33"});
    assert_rows(
        &stack()[2],
        &[],
        json!([[{}, {
        "apiVersion": "controlplane.cluster.x-k8s.io/v1beta2",
        "spec.machineTemplate": {"infrastructureRef": null, "spec": {"infrastructureRef": reference}},
        "spec.kubeadmConfigSpec": {"initConfiguration": arguments, "joinConfiguration": arguments},
    }, ""]]),
    );
}

#[test]
fn a_deleted_cluster_takes_along_the_group_that_a_fork_names_in_it() {
    let machines = json!({"kind": "VSphereMachineTemplate", "name": "etcd"});
    let spec = json!({"replicas": 3, "infrastructureTemplate": machines});
    let etcd = object("etcdcluster.cluster.x-k8s.io/v1beta1", "EtcdadmCluster", "etcd", spec);
    let spec = json!({"managedExternalEtcdRef": {"kind": "EtcdadmCluster", "name": "etcd"}});
    let cluster = object("cluster.x-k8s.io/v1beta1", "Cluster", "c", spec);
    assert_eq!(plan(&[cluster, etcd.clone()], &[etcd]), "Wipe c ?, Wipe etcd 3");
}

#[test]
fn a_write_at_admission_has_the_effects_that_plan_gives_it() {
    use crate::neighbours::views::WATCHED;
    use crate::policy::{Action, Count, Inventory, Lookup, Object, Request, Transition};

    let edits = json!({"MachineDeployment spec": {"replicas": 10, "template": {"spec": {"version": "v1.33.5"}}}});
    let (old, new) = (stack(), edited(&edits));
    let mut caches = Inventory::default();
    old.iter().for_each(|object| caches.add(&WATCHED, object));
    let request = Request {
        new: &Object { spec: (), raw: &new[3] },
        old: Some(&Object { spec: (), raw: &old[3] }),
        caller: Default::default(),
        lookup: Lookup(&caches),
        settings: Default::default(),
        now: Default::default(),
    };
    let effects = crate::kinds::cluster_api::plan::of_any_provider(&Transition::of(&request));
    assert_eq!(
        Vec::from_iter(effects.iter().map(|effect| (effect.action, effect.machines))),
        [(Action::Wipe, Count::Exactly(2)), (Action::Replace, Count::Exactly(10))]
    );
    assert_eq!(plan(&old, &new), "Replace edge-workers 10, Wipe edge-workers 2");
}

#[test]
fn a_control_plane_has_machines_wherever_it_names_their_template() {
    let template = json!({"kind": "DockerMachineTemplate", "name": "t"});
    for (kind, field) in [
        ("CK8sControlPlane", "spec.machineTemplate.infrastructureTemplate"),
        ("RKE2ControlPlane", "spec.infrastructureTemplate"),
        ("KubeadmControlPlane", "spec.machineTemplate.infrastructureRef"),
    ] {
        let plain =
            object("controlplane.cluster.x-k8s.io/v1beta2", kind, "c", json!({"replicas": 3}));
        let control_plane = merged(plain, nested(field, template.clone()));
        let rows =
            json!([[{}, {"spec.version": "v1.34.0"}, "Replace c 3"], [{}, null, "Wipe c 3"]]);
        assert_rows(&control_plane, &[], rows);
    }
    let hosted = object(
        "controlplane.cluster.x-k8s.io/v1alpha1",
        "KamajiControlPlane",
        "c",
        json!({"replicas": 3}),
    );
    assert_rows(&hosted, &[], json!([[{}, {"spec.version": "v1.34.0"}, ""], [{}, null, ""]]));
}

#[test]
fn a_placeholder_is_not_counted_as_one_machine() {
    let deployment = stack().remove(3);
    let unfilled = json!({"spec.replicas": "${COUNT}"});
    let rolled = json!({"spec.replicas": "${COUNT}", "spec.template.spec.version": "v1.34.0"});
    assert_rows(
        &deployment,
        &[],
        json!([
            [{}, unfilled, "Wipe edge-workers ≤12"],
            [{}, rolled, "Wipe edge-workers ≤12"],
            [unfilled, unfilled, ""],
            [unfilled, {"spec.replicas": "${OTHER}"}, "Wipe edge-workers ?"],
            [unfilled, rolled, "Replace edge-workers ?"],
            [unfilled, {}, "Wipe edge-workers ?"],
            [unfilled, null, "Wipe edge-workers ?"],
        ]),
    );
}
