//! `nodegate plan --live`, against objects that were applied in each of the usual ways.

use super::*;
use crate::harness::{Cluster, Namespace};

const HOST: &str = "\
apiVersion: metal3.io/v1alpha1
kind: BareMetalHost
metadata: {name: spare}
spec: {online: true}
";

/// Each change as its action and the name of its object.
fn planned(ns: &Namespace, manifests: &str) -> Vec<String> {
    let plan = ns.cluster.nodegate(&["plan", "--live", "-n", &ns.name, "-ojson"], manifests).json();
    let line = |it: &Value| format!("{} {}", it["action"], it["name"]).replace('"', "");
    plan["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_unchanged_repository_has_an_empty_plan_however_it_was_applied() {
    let stack = fs::read_to_string(project_path("examples/cluster-api/good.yaml")).unwrap();
    let stack = format!("{}---\n{HOST}", stack.replace("  replicas: 12\n", ""));
    for command in [
        &["apply"][..],
        &["apply", "--server-side"],
        &["apply", "--server-side", "--field-manager=kustomize-controller"],
        &["apply", "--field-manager=argocd-controller"],
        &["create", "--field-manager=helm"],
        &["create"],
    ] {
        let ns = Cluster::shared().namespace();
        ns.kubectl_with_input(&[command, &["-f-"]].concat(), &stack).succeeded();
        let edit = |object, patch| {
            ns.kubectl(&["patch", object, "--type=merge", "--field-manager=manager", "-p", patch])
                .succeeded()
        };
        edit("machinedeployments.cluster.x-k8s.io/edge-workers", r#"{"spec": {"replicas": 5}}"#);
        edit("baremetalhost/spare", r#"{"spec": {"online": false}}"#);
        let status = json!({"operationalStatus": "OK", "errorCount": 0, "errorMessage": "", "poweredOn": false, "provisioning": {"ID": "", "state": "available"}});
        ns.patch_status("baremetalhost/spare", &json!({"status": status})).succeeded();

        assert_eq!(planned(&ns, &stack), [""; 0], "{command:?}");
        assert_eq!(
            planned(&ns, &stack.replace("  replicas: 3\n", "")),
            ["wipe edge"],
            "{command:?}"
        );
    }
}

#[test]
fn a_new_host_may_be_a_running_server_if_the_cluster_has_no_hosts() {
    let ns = Cluster::shared().namespace();
    let host = HOST
        .replace("spare", "new")
        .replace("true", "true, bmc: {address: 'ipmi://bmc.example.test'}");
    assert_eq!(planned(&ns, &host), ["reinstall new"]);
    ns.kubectl_with_input(&["apply", "-f-"], HOST).succeeded();
    assert_eq!(planned(&ns, &host), ["install new"]);
}

#[test]
fn a_class_is_planned_for_its_clusters_in_other_namespaces() {
    let (classes, site) = (Cluster::shared().namespace(), Cluster::shared().namespace());
    let object = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let template = |group: &str, kind: &str, name: &str| json!({"templateRef": {"apiVersion": format!("{group}.cluster.x-k8s.io/v1beta2"), "kind": kind, "name": name}});
    let class = |machines: &str| {
        let mut plane = template("controlplane", "KubeadmControlPlaneTemplate", "plane");
        plane["machineInfrastructure"] =
            template("infrastructure", "DockerMachineTemplate", machines);
        let infrastructure = template("infrastructure", "DockerClusterTemplate", "cluster");
        object(
            "ClusterClass",
            "shared",
            json!({"controlPlane": plane, "infrastructure": infrastructure}),
        )
    };
    let topology = json!({"classRef": {"name": "shared", "namespace": classes.name}, "version": "v1.33.4", "controlPlane": {"replicas": 3}});
    classes.apply(&class("a")).succeeded();
    site.apply(&object("Cluster", "far", json!({"topology": topology}))).succeeded();
    assert_eq!(planned(&classes, &class("a").to_string()), [""; 0]);
    assert_eq!(planned(&classes, &class("b").to_string()), ["replace far"]);
}
