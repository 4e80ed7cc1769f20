//! What admission adds to a create, through a real API server.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::{Request, StatusCode};
use kube::Client;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::bodies::{Stencil, USER, next_serial};
use crate::client::{Timings, api_client};
use crate::fleet;
use crate::floor::Floor;
use crate::harness::{Cluster, Nodegate, eventually};
use crate::scene::{self, NAMESPACE};

const WARM_UP: usize = 50;
const CREATES: usize = 500;

/// The name, and the namespace in which it alone applies.
const ADMISSIONS: [(&str, &str); 6] = [
    ("None", "unchecked"),
    ("CEL policy, 6 rules", "cel"),
    ("One webhook that does nothing", "one"),
    ("Both webhooks, doing nothing", "both"),
    ("Both, returning nodegate's defaults as a fixed patch", "patched"),
    ("nodegate, every rule", NAMESPACE),
];

pub(crate) fn measure() {
    let cluster = scene::cluster();
    let nodegate = Nodegate::serve(&cluster, &["--controllers", "none"]);
    confine_webhooks(&cluster);
    for (_, namespace) in &ADMISSIONS[..5] {
        cluster.kubectl(&["create", "namespace", namespace]).succeeded();
    }
    cluster.install(include_str!("policy.yaml"));
    let defaults = nodegate.client().post("/mutate", fleet::review(&scene::node_config().manifest));
    let floor = Floor::patching(defaults.json()["response"]["patch"].as_str().unwrap());
    install_floor(&cluster, &floor);

    let api = Api::connect(&cluster);
    let mut manifest = scene::node_config().manifest;
    let good = Stencil::new(manifest.to_string());
    manifest["spec"]["bmc"]["bootMACAddress"] = json!("02:00:5e");
    let bad = Stencil::new(manifest.to_string());
    for (name, namespace) in ADMISSIONS {
        eventually(&format!("admission by {name} to be in force"), || {
            let (_, answer) = api.post(namespace, "?dryRun=All", bad.numbered(next_serial()));
            let (said, expected) = match namespace {
                "unchecked" => (answer, "creationTimestamp".to_owned()),
                "cel" => (answer, "the boot MAC must be a MAC address".to_owned()),
                NAMESPACE => (answer, "[boot-mac]".to_owned()),
                _ => (
                    cluster.kubectl(&["get", "--raw=/metrics"]).stdout,
                    format!(r#"name="{namespace}.floor.example.test""#),
                ),
            };
            said.contains(&expected)
        });
    }

    // They take turns, so that etcd's growth and pauses fall on all.
    let mut timings = ADMISSIONS.map(|_| Timings::default());
    for turn in 0..WARM_UP + CREATES {
        for offset in 0..ADMISSIONS.len() {
            let index = (turn + offset) % ADMISSIONS.len();
            let took = api.create(ADMISSIONS[index].1, &good);
            timings[index].0.extend((turn >= WARM_UP).then_some(took));
        }
    }

    println!("| Admission | p50 ms | p99 ms | Added at p50, ms |\n|---|--:|--:|--:|");
    let unchecked = timings[0].percentile(50);
    for ((name, ..), mut timings) in ADMISSIONS.into_iter().zip(timings) {
        let [p50, p99] = [50, 99].map(|percent| timings.percentile(percent));
        println!("| {name} | {p50:.2} | {p99:.2} | {:.2} |", p50 - unchecked);
    }
}

fn install_floor(cluster: &Cluster, floor: &Floor) {
    let webhook = |(namespace, path): &(&str, &str)| {
        json!({
            "name": format!("{namespace}.floor.example.test"),
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {
                "url": format!("https://127.0.0.1:{}/{path}", floor.port),
                "caBundle": BASE64_STANDARD.encode(&floor.certificate),
            },
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{
                "apiGroups": ["bootstrap.tmax.io"], "apiVersions": ["*"],
                "resources": ["nodeconfigs"], "operations": ["CREATE"],
            }],
        })
    };
    let mutating = [("both", "mutate"), ("patched", "patch")];
    let validating = ["one", "both", "patched"].map(|namespace| (namespace, "validate"));
    for (phase, hooks) in [("Mutating", &mutating[..]), ("Validating", &validating)] {
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": format!("{phase}WebhookConfiguration"),
            "metadata": {"name": "floor"},
            "webhooks": Vec::from_iter(hooks.iter().map(webhook)),
        });
        cluster.install(&configuration.to_string());
    }
}

/// Leaves the NodeConfig webhooks, which come first, a single namespace.
fn confine_webhooks(cluster: &Cluster) {
    let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}});
    let patch = json!([
        {"op": "test", "path": "/webhooks/0/name", "value": "nodeconfigs.nodegate.io"},
        {"op": "add", "path": "/webhooks/0/namespaceSelector", "value": selector},
    ]);
    for kind in ["mutatingwebhookconfiguration", "validatingwebhookconfiguration"] {
        cluster
            .kubectl(&["patch", kind, "nodegate", "--type=json", "-p", &patch.to_string()])
            .succeeded();
    }
}

/// One connection to the API server, as [`USER`].
struct Api {
    runtime: Runtime,
    client: Client,
}

impl Api {
    fn connect(cluster: &Cluster) -> Self {
        let (runtime, client) = api_client(cluster, Some(USER));
        Self { runtime, client }
    }

    fn create(&self, namespace: &str, manifest: &Stencil) -> Duration {
        let body = manifest.numbered(next_serial());
        let start = Instant::now();
        let (status, answer) = self.post(namespace, "", body);
        assert_eq!(status, StatusCode::CREATED, "{answer}");
        start.elapsed()
    }

    fn post(&self, namespace: &str, query: &str, body: Vec<u8>) -> (StatusCode, String) {
        let path =
            format!("/apis/bootstrap.tmax.io/v1alpha1/namespaces/{namespace}/nodeconfigs{query}");
        let request = Request::post(path).header("content-type", "application/json");
        self.runtime.block_on(async {
            let response = self.client.send(request.body(body.into()).unwrap()).await.unwrap();
            let (head, body) = response.into_parts();
            (head.status, String::from_utf8(body.collect_bytes().await.unwrap().into()).unwrap())
        })
    }
}
