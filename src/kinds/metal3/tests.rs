//! Metal3's clusters, and its passwords. Hosts and machine templates have their own tests, and
//! those of data templates and pools are beside their rules in `cluster_api`.

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};

const VERSIONS: [&str; 2] =
    ["infrastructure.cluster.x-k8s.io/v1beta1", "infrastructure.cluster.x-k8s.io/v1beta2"];

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({"name": "edge", "namespace": "lab"});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn cluster(control_plane: &str, spec: Value) -> Value {
    let references = json!({
        "controlPlaneRef": {"apiVersion": "controlplane.cluster.x-k8s.io/v1beta1", "kind": control_plane, "name": "edge"},
        "infrastructureRef": {"apiVersion": VERSIONS[0], "kind": "Metal3Cluster", "name": "edge"},
    });
    object("cluster.x-k8s.io/v1beta1", "Cluster", merged(references, spec))
}

fn endpoint(host: &str) -> Value {
    json!({"controlPlaneEndpoint": {"host": host, "port": 6443}})
}

#[test]
fn only_the_older_version_expects_a_cloud_provider_by_default() {
    let warning = ["warn metal3-cloud-provider spec.cloudProviderEnabled"];
    let case = |version, enabled: Option<bool>| {
        let spec = merged(endpoint("api.example.test"), json!({"cloudProviderEnabled": enabled}));
        let control_plane = object(
            "controlplane.cluster.x-k8s.io/v1beta1",
            "KubeadmControlPlane",
            json!({"kubeadmConfigSpec": {}}),
        );
        Case::create(object(version, "Metal3Cluster", spec))
            .in_file()
            .with(cluster("KubeadmControlPlane", json!({})))
            .with(control_plane)
    };
    case(VERSIONS[0], None).finds(&warning);
    case(VERSIONS[1], None).is_clean();
    case(VERSIONS[1], Some(true)).finds(&warning);
}

#[test]
fn an_endpoint_is_denied_only_where_kubeadm_gets_it() {
    let url = || endpoint("https://api.example.test");
    let of_cluster = |control_plane| Case::create(cluster(control_plane, url())).offline();
    let [denial, warning] =
        ["deny", "warn"].map(|it| format!("{it} endpoint spec.controlPlaneEndpoint.host"));
    of_cluster("KubeadmControlPlane").finds(&[&denial]);
    of_cluster("TalosControlPlane").finds(&[&warning]);
    of_cluster("AWSManagedControlPlane").is_clean();
    for (own, finding) in [(json!({}), &denial), (endpoint("api.example.test"), &warning)] {
        Case::create(object(VERSIONS[0], "Metal3Cluster", url()))
            .in_file()
            .with(cluster("KubeadmControlPlane", own))
            .finds(&[finding]);
    }
}

#[test]
fn only_metal3_refuses_an_empty_password() {
    let login = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "login", "namespace": "lab"},
        "stringData": {"username": "root", "password": ""},
    });
    let bmc = json!({"address": "192.0.2.1", "credentialsName": "login"});
    Case::create(object(
        "metal3.io/v1alpha1",
        "BareMetalHost",
        json!({"online": true, "bmc": bmc}),
    ))
    .in_file()
    .with(login.clone())
    .finds(&["deny secret-content spec.bmc.credentialsName"]);
    let reference = json!({"name": "login", "namespace": "lab"});
    let connection = json!({"host": "192.0.2.1", "insecureTLS": true, "authSecretRef": reference});
    Case::create(object(
        "bmc.tinkerbell.org/v1alpha1",
        "Machine",
        json!({"connection": connection}),
    ))
    .in_file()
    .with(login)
    .finds(&["warn secret-content spec.connection.authSecretRef.name"]);
}
