//! Numbered servers, and a quick way to store them.

use futures::{StreamExt, stream};
use hyper::Request;
use kube::Client;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::client::api_client;
use crate::harness::{Cluster, Response, TlsClient, condition};

pub(crate) const CONFIGS: &str = "/apis/bootstrap.tmax.io/v1alpha1/namespaces/default/nodeconfigs";
pub(crate) const HOSTS: &str = "/apis/metal3.io/v1alpha1/namespaces/default/baremetalhosts";
pub(crate) const HARDWARE: &str = "/apis/tinkerbell.org/v1alpha1/namespaces/default/hardware";
pub(crate) const RACK_SIZE: usize = 40;

/// A control plane with the CRDs of both fleets, and without a controller manager.
pub(crate) fn cluster() -> Cluster {
    let cluster = Cluster::start();
    cluster.install_crds_where(|name| {
        ["tmax", "metal3.io", "tinkerbell"].iter().any(|part| name.contains(part))
    });
    cluster
}

fn mac(fleet: u8, number: usize) -> String {
    let [_, high, middle, low] = (number as u32).to_be_bytes();
    format!("02:00:{fleet:02x}:{high:02x}:{middle:02x}:{low:02x}")
}

pub(crate) fn node_config(number: usize) -> Value {
    json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": format!("node-{number}"), "namespace": "default"},
        "spec": {
            "bmc": {
                "address": format!("redfish://bmc-{number}.example.test/redfish/v1/Systems/1"),
                "username": "admin",
                "password": "not-a-real-password",
                "bootMACAddress": mac(0, number),
            },
            "image": {"url": "https://images.example.test/os.qcow2", "checksum": "a".repeat(64)},
            "files": [{"path": "/etc/motd", "content": format!("Server {number}\n")}],
            "cloudInitCommands": ["systemctl enable --now kubelet"],
        },
    })
}

pub(crate) fn host(number: usize) -> Value {
    let config = node_config(number);
    let bmc = &config["spec"]["bmc"];
    let image = &config["spec"]["image"];
    json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": config["metadata"],
        "spec": {
            "online": true,
            "bmc": {"address": bmc["address"], "credentialsName": "node-0-bmc-secret"},
            "bootMACAddress": bmc["bootMACAddress"],
            "image": image,
        },
    })
}

pub(crate) fn hardware(number: usize) -> Value {
    let name = format!("server-{number}");
    let mac = mac(1, number);
    json!({
        "apiVersion": "tinkerbell.org/v1alpha1",
        "kind": "Hardware",
        "metadata": {"name": name, "labels": {"rack": (number / RACK_SIZE).to_string()}},
        "spec": {
            "bmcRef": {"apiGroup": "bmc.tinkerbell.org", "kind": "Machine", "name": name},
            "disks": [{"device": "/dev/sda"}],
            "interfaces": [{"dhcp": {"arch": "x86_64", "mac": mac, "ip": {"address": "192.0.2.1"}}}],
            "metadata": {"instance": {"id": mac}},
        },
    })
}

/// A template that selects one rack of [`hardware`].
pub(crate) fn template(rack: usize) -> Value {
    let term = json!({"labelSelector": {"matchLabels": {"rack": rack.to_string()}}});
    json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
        "kind": "TinkerbellMachineTemplate",
        "metadata": {"name": format!("rack-{rack}"), "namespace": "default"},
        "spec": {"template": {"spec": {"hardwareAffinity": {"required": [term]}}}},
    })
}

/// The review of a create.
pub(crate) fn review(object: &Value) -> String {
    let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let request = json!({
        "uid": object["metadata"]["name"],
        "kind": {"group": group, "version": version, "kind": object["kind"]},
        "namespace": "default",
        "operation": "CREATE",
        "userInfo": {"username": "admin", "groups": ["system:masters"]},
        "object": object,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string()
}

/// Has `object` reviewed on an open connection, and returns the answer, which must admit it.
pub(crate) fn admit(mut stream: impl std::io::Read + std::io::Write, object: &Value) -> Value {
    let body = review(object);
    stream.write_all((TlsClient::post_head("/validate", body.len()) + &body).as_bytes()).unwrap();
    let answer = Response::read(stream).unwrap().json()["response"].take();
    assert_eq!(answer["allowed"], true, "{answer}");
    answer
}

pub(crate) fn is_synced(config: &Value) -> bool {
    config["status"]["observedGeneration"] == config["metadata"]["generation"]
        && condition(config, "Synced").is_some_and(|synced| synced["reason"] == "Synced")
}

/// A method, a path and a body.
pub(crate) type Call = (&'static str, String, Value);

/// The API server, without the cost of starting kubectl.
pub(crate) struct Store {
    runtime: Runtime,
    client: Client,
}

impl Store {
    pub(crate) fn connect(cluster: &Cluster) -> Self {
        let (runtime, client) = api_client(cluster, None);
        Self { runtime, client }
    }

    pub(crate) fn send(&self, method: &str, path: &str, body: &Value) -> kube::Result<String> {
        self.runtime.block_on(self.call(method, path, body))
    }

    pub(crate) fn get(&self, path: &str) -> kube::Result<Value> {
        Ok(serde_json::from_str(&self.send("GET", path, &Value::Null)?).unwrap())
    }

    pub(crate) fn create_all(&self, collection: &str, objects: impl Iterator<Item = Value>) {
        self.runtime.block_on(stream::iter(objects).for_each_concurrent(8, async |object| {
            self.call("POST", collection, &object).await.unwrap();
        }));
    }

    /// Sends each list of requests in order, eight lists at a time, as the controller would.
    pub(crate) fn replay(&self, lists: impl Iterator<Item = Vec<Call>>) {
        self.runtime.block_on(stream::iter(lists).for_each_concurrent(8, async |calls| {
            for (method, path, body) in calls {
                self.call(method, &path, &body).await.unwrap();
            }
        }));
    }

    /// `APPLY` is a server-side apply, and `PATCH` a merge patch.
    async fn call(&self, method: &str, path: &str, body: &Value) -> kube::Result<String> {
        let (method, content_type) = match method {
            "APPLY" => ("PATCH", "application/apply-patch+yaml"),
            "PATCH" => (method, "application/merge-patch+json"),
            _ => (method, "application/json"),
        };
        let request = Request::builder().method(method).uri(path);
        let request = request.header("content-type", content_type);
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        self.client.request_text(request.body(body).unwrap()).await
    }
}
