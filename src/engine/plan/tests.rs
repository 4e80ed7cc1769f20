//! Each edit that wipes, beside its neighbours that do not.

use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::examples::nested;
use crate::engine::testing::merged;
use crate::engine::{Member, ObjectSet};
use crate::kinds::cluster_api::tests::{edited, stack};
use crate::policy::Count;

/// Each effect as `Action NAME COUNT`, sorted.
fn plan(old: &[Value], new: &[Value]) -> String {
    let members =
        |objects: &[Value]| objects.iter().map(|object| Member::new("", object)).collect();
    let config = Config::default();
    let set = ObjectSet::new(
        members(new),
        members(old),
        true,
        &config,
        "2027-01-01T12:00:00Z".parse().unwrap(),
    );
    let mut lines = Vec::from_iter(set.plan().into_iter().map(|(member, effect)| {
        let count = match effect.machines {
            Count::Exactly(0) => String::new(),
            Count::Exactly(count) => format!(" {count}"),
            Count::AtMost(count) => format!(" ≤{count}"),
            Count::Unknown => " ?".to_owned(),
        };
        format!("{:?} {}{count}", effect.action, member.identity.parts()[3])
    }));
    lines.sort();
    lines.join(", ")
}

fn object(version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": "lab"}, "spec": spec})
}

/// Rows of an edit to the old object, an edit to the new one, and the plan. Null deletes.
#[track_caller]
fn assert_rows(base: &Value, beside: &[Value], rows: Value) {
    let with = |base: &Value, edits: &Value| {
        edits.as_object().map(|edits| {
            edits.iter().fold(base.clone(), |object, (path, value)| {
                merged(object, nested(path, value.clone()))
            })
        })
    };
    for row in rows.as_array().unwrap() {
        let [old, new] = [&row[0], &row[1]].map(|edits| {
            Vec::from_iter(with(base, edits).into_iter().chain(beside.iter().cloned()))
        });
        assert_eq!(plan(&old, &new), row[2], "{row}");
    }
}

#[test]
fn hosts() {
    let spec = json!({"online": true, "bmc": {"address": "ipmi://bmc.example.test"}, "image": {"url": "https://images.example.test/a"}, "userData": {"name": "boot"}});
    let host = object("metal3.io/v1alpha1", "BareMetalHost", "h", spec);
    let (other, marks) = ("https://images.example.test/b", "metadata.annotations");
    let [paused, detached] =
        ["paused", "detached"].map(|key| json!({format!("baremetalhost.metal3.io/{key}"): ""}));
    let status = |url: &str| json!({"baremetalhost.metal3.io/status": json!({"provisioning": {"state": "provisioned", "image": {"url": url}}}).to_string()});
    let running = json!({"provisioning": {"state": "provisioned", "image": host["spec"]["image"]}});
    assert_rows(
        &host,
        &[],
        json!([
            [{}, {}, ""],
            [{}, {"spec.image.url": other}, "Reinstall h 1"],
            [{}, {"spec.image.url": other, "spec.online": false}, "Wipe h 1"],
            [{}, {"spec.image.url": other, marks: paused}, "Reinstall h 1"],
            [{"spec.image.url": other, marks: paused, "status": running}, {"spec.image.url": other, "status": running}, "Reinstall h 1"],
            [{}, {"spec.image": null}, "Wipe h 1"],
            [{}, {"spec.image": null, "spec.customDeploy.method": "a"}, "Reinstall h 1"],
            [{"spec.customDeploy.method": "a"}, {"spec.customDeploy.method": "b"}, "Reinstall h 1"],
            [{}, {"spec.customDeploy.method": "a"}, "Deferred h"],
            [{}, {"spec.image.checksum": "a", "spec.bootMode": "legacy"}, "Deferred h"],
            [{}, {"spec.description": "a"}, ""],
            [{}, {"spec.online": false}, "PowerOff h 1"],
            [{"spec.online": false}, {}, "PowerOn h 1"],
            [{}, {marks: {"reboot.metal3.io/a": ""}}, "PowerOff h 1"],
            [{}, {marks: detached}, "Release h 1"],
            [{"spec.image": null}, {}, "Install h 1"],
            [{"status.provisioning.state": "provisioning"}, {"spec.image": null}, "Wipe h 1"],
            [{"spec.externallyProvisioned": true}, {}, "Reinstall h ≤1"],
            [{"status.provisioning.state": "provisioning"}, {"spec.image.url": other}, "Install h 1"],
            [null, {marks: {"baremetalhost.metal3.io/status": "{}"}}, "Install h 1"],
            [{"spec.externallyProvisioned": true}, {"spec.image": null}, "Wipe h 1"],
            [{}, null, "Wipe h 1"],
            [{"spec.image": null}, null, "Wipe h ≤1"],
            [{"spec.image": null, "status.provisioning.state": "available"}, null, "PowerOff h 1"],
            [{"spec.externallyProvisioned": true}, null, "PowerOff h 1"],
            [{marks: detached}, null, "Release h 1"],
            [{marks: {"baremetalhost.metal3.io/detached": "{\"deleteAction\":\"delay\"}"}}, null, "Wipe h 1"],
            [null, {}, "Install h 1"],
            [null, {"spec.externallyProvisioned": true}, ""],
            [null, {marks: status("https://images.example.test/a")}, ""],
            [null, {marks: status(other)}, "Reinstall h 1"],
        ]),
    );
    let secret = |text: &str| {
        merged(
            object("v1", "Secret", "boot", Value::Null),
            json!({"stringData": {"userData": text}}),
        )
    };
    assert_eq!(plan(&[host.clone(), secret("a")], &[host.clone(), secret("b")]), "Deferred h");
    let definition = json!({"group": "metal3.io", "names": {"kind": "BareMetalHost"}});
    for holder in [
        object("v1", "Namespace", "lab", json!({})),
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a", definition),
    ] {
        assert_eq!(plan(&[host.clone(), holder], std::slice::from_ref(&host)), "Wipe h 1");
    }
}

#[test]
fn node_configs_and_their_sleep() {
    assert_rows(
        &crate::kinds::node_config::tests::config(json!({})),
        &[],
        json!([
            [null, {}, "Install n1 1"],
            [null, {"spec.host.externallyProvisioned": true}, ""],
            [{}, {"spec.reprovision": 1}, "Reinstall n1 1"],
            [{"spec.reprovision": 1}, {}, ""],
            [{"spec.host.externallyProvisioned": true}, {"spec.host.externallyProvisioned": true, "spec.reprovision": 1}, "Deferred n1"],
            [{}, {"spec.cloudInitCommands": ["true"]}, "Deferred n1"],
            [{}, null, "Release n1 1"],
            [{"spec.deletionPolicy": "Delete"}, null, "Wipe n1 1"],
        ]),
    );
    let target = json!({"bareMetalHosts": {"selector": {"matchLabels": {"a": "b"}}}});
    let nights = json!([{"hibernate": "0 20 * * *", "resume": "0 14 * * *"}]);
    assert_rows(
        &object(
            "nodegate.io/v1alpha1",
            "HibernationRequest",
            "r",
            json!({"target": target, "powerState": "Running"}),
        ),
        &[],
        json!([
            [{}, {"spec.powerState": "Hibernating"}, "PowerOff r ?"],
            [{"spec.powerState": "Hibernating"}, {}, "PowerOn r ?"],
            [{"spec.powerState": "Hibernating"}, null, "Release r ?"],
            [{}, {"spec.powerState": null, "spec.schedules": nights}, "Deferred r"],
        ]),
    );
}

#[test]
fn an_image_that_changes_without_a_raise() {
    use crate::kinds::node_config::tests::{config, host};

    let (url, other) = ("spec.image.url", "https://images.example.test/other.qcow2");
    let raised = config(json!({"reprovision": 1}));
    assert_rows(
        &raised,
        &[],
        json!([
            [{}, {url: other}, "Reinstall n1 ≤1"],
            [{}, {"spec.image.checksum": "b".repeat(64)}, "Reinstall n1 ≤1"],
            [{}, {url: other, "spec.reprovision": 0}, "Reinstall n1 ≤1"],
            [{"spec.reprovision": 0}, {url: other, "spec.reprovision": 0}, "Install n1 ≤1"],
        ]),
    );
    for (state, acted_on, expected) in [
        ("deprovisioning", "1", "Install n1 1"),
        ("provisioned", "0", "Reinstall n1 1"),
        ("provisioned", "1", "Deferred n1"),
    ] {
        let record = json!({"metadata": {"annotations": {"nodegate.io/reprovision": acted_on}}});
        assert_rows(&raised, &[merged(host(state), record)], json!([[{}, {url: other}, expected]]));
    }
}

#[test]
fn an_approval_in_git_installs_only_if_it_is_a_uid() {
    let approved = |value| json!({"metadata.annotations": {"nodegate.io/approved": value}});
    assert_rows(
        &crate::kinds::node_config::tests::config(json!({})),
        &[],
        json!([
            [{}, approved("3f1c9a52-7b0e-4d6a-8c21-5e9f0b7d4a13"), "Install n1 ≤1"],
            [{}, approved("true"), ""],
        ]),
    );
}

#[test]
fn tinkerbell() {
    let marks = json!({"labels": {"v1alpha1.tinkerbell.org/ownerName": "m"}, "annotations": {"v1alpha1.tinkerbell.org/provisioned": "true"}});
    let hardware = merged(
        object("tinkerbell.org/v1alpha1", "Hardware", "h", json!({})),
        json!({"metadata": marks}),
    );
    assert_rows(
        &hardware,
        &[],
        json!([[{}, {"metadata.labels": null}, "Reinstall h 1"], [{}, {"metadata.annotations": null}, "Reinstall h 1"], [{}, {"spec.userData": "a"}, "Deferred h"]]),
    );
    assert_rows(
        &object("tinkerbell.org/v1alpha1", "Workflow", "w", json!({"hardwareRef": "h"})),
        &[hardware],
        json!([
            [null, {}, "Reinstall w 1"], [null, {"spec.disabled": true}, ""], [{"spec.disabled": true}, {}, "Reinstall w 1"], [{}, {"spec.templateRef": "a"}, "Deferred w"], [{}, null, ""],
        ]),
    );
}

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
        ("KubeadmControlPlane spec.rolloutAfter".into(), json!("2027-01-01T00:00:00Z"), plane),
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
            "Replace edge-workers 10, Wipe edge-workers 2",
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
        json!({"infrastructure": reference("AClusterTemplate"), "workers": {"machineDeployments": [worker]}, "patches": [patch]}),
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
        json!([[{}, edit, "Replace c 5"], [{}, {"spec.template.metadata.labels.a": "b"}, ""]]),
    );
    assert_rows(&template("AClusterTemplate"), &both, json!([[{}, edit, ""]]));
    assert_rows(&template("AMachineTemplate"), &both[..1], json!([[{}, edit, "Replace k ?"]]));
    assert_rows(&class, &[cluster], json!([[{}, {"spec.patches": null}, "Replace c ≤5"]]));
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
    assert_eq!(planned("classes"), "Replace c 3");
    assert_eq!(planned("elsewhere"), "Replace k ?");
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
            [unfilled, rolled, "Replace edge-workers ?"],
            [unfilled, {}, "Wipe edge-workers ?"],
            [unfilled, null, "Wipe edge-workers ?"],
        ]),
    );
}

#[test]
fn a_deleted_node_config_is_only_switched_off_unless_it_may_have_been_taken_over() {
    let config = crate::kinds::node_config::tests::config(json!({"deletionPolicy": "Delete"}));
    let name = config["metadata"]["name"].as_str().unwrap();
    let (off, wipe) = (format!("PowerOff {name} 1"), format!("Wipe {name} 1"));
    let state = "status.host.state";
    assert_rows(
        &config,
        &[],
        json!([
            [{state: "externally provisioned"}, null, off],
            [{state: "externally provisioned", "spec.reprovision": 1}, null, wipe],
            [{state: "registering", "spec.host.externallyProvisioned": true}, null, off],
            [{state: "registering"}, null, wipe],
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
    let servers = Vec::from_iter(set.plan().into_iter().map(|(_, effect)| effect.servers));
    assert_eq!(servers, [["first"], ["deployment"], ["pool"]]);
}
