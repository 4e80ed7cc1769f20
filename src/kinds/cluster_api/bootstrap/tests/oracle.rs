//! Holds nodegate's denials against those of the real kubeadm.

use std::process::{Command, Output};

use serde_json::{Value, json};

use super::rules;
use crate::engine::examples::nested;
use crate::engine::testing::merged;

fn kubeadm() -> Command {
    let path = std::env::var("NODEGATE_TEST_KUBEADM");
    Command::new(path.expect("NODEGATE_TEST_KUBEADM must name kubeadm"))
}

/// The values to try in each field.
fn trials() -> Value {
    json!({
        "clusterConfiguration.apiServer.certSANs": [
            ["a.example.test"], ["*.example.test"], ["2001:db8::1"], ["a.example.test:6443"],
            ["https://a"], ["a_b"], ["192.0.2.0/24"],
        ],
        "clusterConfiguration.featureGates":
            [{"RootlessControlPlane": true}, {"IPv6DualStack": true}, {"SidecarContainers": true}],
        "clusterConfiguration.imageRepository":
            ["registry.example.test/k8s", "https://registry.example.test", "registry.example.test/"],
        "clusterConfiguration.controlPlaneEndpoint":
            ["a.example.test:6443", "https://a.example.test:6443"],
        "initConfiguration.nodeRegistration.criSocket":
            ["unix:///run/a.sock", "/run/a.sock", "tcp://localhost:1"],
        "initConfiguration.nodeRegistration.name": ["node-1", "node_1", "node 1"],
    })
}

fn validated(version: &str, config: Value) -> Output {
    let api_version = "kubeadm.k8s.io/v1beta4";
    // Without the address and the version, kubeadm would look both up.
    let base = json!({
        "initConfiguration": {
            "apiVersion": api_version,
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": "192.0.2.1"},
        },
        "clusterConfiguration":
            {"apiVersion": api_version, "kind": "ClusterConfiguration", "kubernetesVersion": version},
    });
    let config = merged(base, config);
    let text = format!("{}\n---\n{}", config["initConfiguration"], config["clusterConfiguration"]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    kubeadm().args(["config", "validate", "--config"]).arg(file.path()).output().unwrap()
}

#[test]
fn kubeadm_refuses_the_same_settings() {
    let version = kubeadm().args(["version", "-oshort"]).output().unwrap().stdout;
    let version = String::from_utf8(version).unwrap();
    let mut refused = 0;
    for (path, values) in trials().as_object().unwrap() {
        for value in values.as_array().unwrap() {
            let theirs = validated(version.trim(), nested(path, value.clone()));
            let ours = rules(version.trim(), path, value.clone());
            let is_denied = ours.iter().any(|rule| rule.starts_with("deny"));
            assert_eq!(is_denied, !theirs.status.success(), "{path}: {value}: {ours:?} {theirs:?}");
            refused += usize::from(is_denied);
        }
    }
    assert!(refused > 8);
}
