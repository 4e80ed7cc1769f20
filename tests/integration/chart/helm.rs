//! Running helm on the chart.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::switches;
use crate::harness::{HOME_NAMESPACE, Output, SHORT_LIVED, documents, project_path, run};

static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let found = run(&mut Command::new(project_path("scripts/find-helm")), "").succeeded();
    found.stdout.trim_end().to_owned()
});

pub(super) fn helm(kubeconfig: &Path, args: &[&str], input: &str) -> Output {
    let mut helm = Command::new(&*PROGRAM);
    // Variables such as HELM_KUBEAPISERVER would lead to the developer's own cluster.
    helm.env_clear()
        .envs(SHORT_LIVED)
        .env("KUBECONFIG", kubeconfig)
        .env("HELM_NAMESPACE", HOME_NAMESPACE);
    let home = tempfile::tempdir().unwrap();
    run(helm.env("HOME", home.path()).current_dir(project_path("charts")).args(args), input)
}

pub(super) fn template(values: &Value, flags: &[&str]) -> Output {
    let args = ["template", "nodegate", "./nodegate", "--values=-", "--kube-version=1.30.0"];
    helm(Path::new("/dev/null"), &[&args, flags].concat(), &values.to_string())
}

pub(super) fn render(values: &Value) -> Vec<Value> {
    documents(&template(values, &[]).succeeded().stdout)
}

pub(super) fn of_kind<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects.iter().filter(|object| object["kind"] == kind).collect()
}

pub(super) fn merged(mut base: Value, patch: &Value) -> Value {
    json_patch::merge(&mut base, patch);
    base
}

/// Values that switch on these kinds and controllers, and no others.
pub(super) fn only(kinds: &[&str], controllers: &[&str]) -> Value {
    let group = |group, wanted: &[&str]| -> Value {
        let keys = switches(group).into_iter();
        keys.map(|key| (key.clone(), json!({"enabled": wanted.contains(&key.as_str())}))).collect()
    };
    json!({"kinds": group("kinds", kinds), "controllers": group("controllers", controllers)})
}

/// Values that also switch on the kinds that are off by default.
pub(super) fn every_kind() -> Value {
    let keys = switches("kinds").into_iter();
    json!({"kinds": keys.map(|key| (key, json!({"enabled": true}))).collect::<Value>()})
}

/// Values that between them take both sides of each condition in the templates.
pub(super) fn variants() -> Vec<Value> {
    let off = json!({"enabled": false});
    let labelled = json!({"enabled": true, "labels": {"release": "monitoring"}});
    let peers = json!([{"ipBlock": {"cidr": "192.0.2.0/24"}}]);
    let cert_manager = json!({"certificates": {"mode": "certManager"}});
    let nothing_optional = json!({
        "crds": off, "admissionPolicy": off, "userRoles": off, "podDisruptionBudget": off,
        "certificates": {"mode": "certManager", "issuerRef": {"kind": "ClusterIssuer", "name": "x"}},
        "resources": null, "nodeSelector": null, "tolerations": [], "topologySpreadConstraints": [],
    });
    let everything_optional = json!({
        "image": {"tag": "1.0", "digest": format!("sha256:{}", "a".repeat(64))},
        "imagePullSecrets": [{"name": "registry"}],
        "holdProvisioning": true,
        "policyReports": {"enabled": true},
        "proxy": {"url": "http://proxy.example.test:3128", "exempt": [".example.test"]},
        "extraCAs": {"configMap": "cas"},
        "extraVolumes": [{"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}],
        "extraVolumeMounts": [{"name": "token", "mountPath": "/token"}],
        "webhook": {"failurePolicy": "Ignore", "namespaceSelector": {"matchLabels": {"on": "yes"}}},
        "userRoles": {"aggregate": false, "viewSensitive": true},
        "networkPolicy": {"enabled": true, "webhookFrom": peers, "metricsFrom": peers},
        "serviceMonitor": labelled, "prometheusRule": labelled, "dashboard": labelled,
        "serviceAccount": {"annotations": {"example.test/role": "1"}},
        "podAnnotations": {"example.test/note": "a: b"}, "podLabels": {"team": "true"},
        "priorityClassName": "system-cluster-critical",
        "affinity": {"nodeAffinity": {}},
        "extraEnv": [{"name": "NODEGATE_LISTEN", "value": "[::]:9443"}],
    });
    vec![
        json!({}),
        merged(cert_manager, &json!({"networkPolicy": {"enabled": true}})),
        only(&[], &[]),
        only(&[], &["tinkerbellMachineTemplate"]),
        merged(only(&["clusterDeployment"], &[]), &nothing_optional),
        everything_optional,
    ]
}
