//! What admission adds to a create, through a real API server.

use std::time::{Duration, Instant};

use hyper::{Request, StatusCode};
use kube::Client;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::bodies::{Stencil, USER, next_serial};
use crate::client::{Timings, api_client};
use crate::harness::{Cluster, Nodegate, eventually};
use crate::scene::{self, NAMESPACE};

const WARM_UP: usize = 50;
const CREATES: usize = 500;

/// The name, the namespace in which it alone applies, and its answer to a bad boot MAC.
const ADMISSIONS: [(&str, &str, &str); 3] = [
    ("None", "unchecked", "creationTimestamp"),
    ("CEL policy, 6 rules", "cel", "the boot MAC must be a MAC address"),
    ("nodegate, every rule", NAMESPACE, r#"nodeconfigs.nodegate.io\" denied the request"#),
];

pub(crate) fn measure() {
    let cluster = scene::cluster();
    let _nodegate = Nodegate::serve(&cluster, &["--controllers", "none"]);
    confine_webhooks(&cluster);
    for namespace in ["unchecked", "cel"] {
        cluster.kubectl(&["create", "namespace", namespace]).succeeded();
    }
    cluster.install(include_str!("policy.yaml"));

    let api = Api::connect(&cluster);
    let mut manifest = scene::node_config().manifest;
    let good = Stencil::new(manifest.to_string());
    manifest["spec"]["bmc"]["bootMACAddress"] = json!("02:00:5e");
    let bad = Stencil::new(manifest.to_string());
    for (name, namespace, expected) in ADMISSIONS {
        eventually(&format!("admission by {name} to be in force"), || {
            let (_, answer) = api.post(namespace, "?dryRun=All", bad.numbered(next_serial()));
            if answer.contains(expected) { Ok(()) } else { Err(answer) }
        });
    }

    // They take turns, so that etcd's growth and pauses fall on all three.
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
