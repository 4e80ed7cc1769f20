//! Reviews as kube-apiserver sends them, each about another object.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Map, Value, json};

use crate::harness::{TlsClient, decode};

/// Wherever an object has this text, each request has its own number.
pub(crate) const SERIAL: &str = "77777777";
/// The same number as the last four bytes of a MAC address.
const SERIAL_IN_MAC: &str = "77:77:77:77";
/// Who asks. A cluster admin by binding, so that access to Secrets has to be looked up.
pub(crate) const USER: &str = "system:serviceaccount:delivery:deployer";

/// Who may `get` Secrets but not list them, so that each name has to be asked about.
pub(crate) const NARROW_USER: &str = "system:serviceaccount:delivery:tenant";

/// A number that no other request of this run has.
pub(crate) fn next_serial() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The uid of the review with this number.
pub(crate) fn uid(serial: u32) -> String {
    format!("{serial:08}-5f1c-4b7e-9d3a-2c6e8f0a1b4d")
}

/// Text that can be renumbered for the price of a copy, which leaves the CPU to the server.
pub(crate) struct Stencil {
    text: String,
    serials: Vec<usize>,
    macs: Vec<usize>,
}

impl Stencil {
    pub(crate) fn new(text: String) -> Self {
        let places = |mark| text.match_indices(mark).map(|(at, _)| at).collect();
        Self { serials: places(SERIAL), macs: places(SERIAL_IN_MAC), text }
    }

    pub(crate) fn numbered(&self, serial: u32) -> Vec<u8> {
        let [a, b, c, d] = serial.to_be_bytes();
        let digits = format!("{serial:08}");
        let mac = format!("{a:02x}:{b:02x}:{c:02x}:{d:02x}");
        let mut bytes = self.text.clone().into_bytes();
        for (places, with) in [(&self.serials, digits), (&self.macs, mac)] {
            for &at in places {
                bytes[at..at + with.len()].copy_from_slice(with.as_bytes());
            }
        }
        bytes
    }
}

/// A whole HTTP request to one of the two webhooks.
pub(crate) struct Review {
    pub(crate) request: Stencil,
    pub(crate) body_size: usize,
}

impl Review {
    /// What `/mutate` and then `/validate` get when `kubectl apply` creates the manifest.
    /// `nodegate` is asked once for its defaults.
    pub(crate) fn of_create(
        nodegate: &TlsClient,
        namespace: &str,
        manifest: &Value,
        user: &str,
    ) -> [Self; 2] {
        let mut object = as_applied(namespace, manifest);
        let to_mutate = envelope(&object, user);
        let answer = nodegate.post("/mutate", &to_mutate).json();
        if let Some(patch) = answer["response"].get("patch") {
            let patch: json_patch::Patch = serde_json::from_str(&decode(patch)).unwrap();
            json_patch::patch(&mut object, &patch).unwrap();
        }
        object["metadata"]["uid"] = json!(format!("{SERIAL}-0b9e-4c21-8a55-d41f3e6c9b02"));
        object["metadata"]["creationTimestamp"] = json!(now());
        object["metadata"]["generation"] = json!(1);
        [Self::new("/mutate", &to_mutate), Self::new("/validate", &envelope(&object, user))]
    }

    fn new(path: &str, body: &str) -> Self {
        let head = format!(
            "POST {path}?timeout=10s HTTP/1.1\r\nHost: 127.0.0.1\r\n\
             User-Agent: kube-apiserver-admission\r\nContent-Length: {}\r\n\
             Accept: application/json, */*\r\nContent-Type: application/json\r\n\
             Accept-Encoding: gzip\r\n\r\n",
            body.len()
        );
        Self { request: Stencil::new(head + body), body_size: body.len() }
    }
}

fn now() -> String {
    jiff::Timestamp::now().strftime("%FT%TZ").to_string()
}

/// Adds the labels of a chart, and what kubectl and the API server record.
fn as_applied(namespace: &str, manifest: &Value) -> Value {
    let mut object = manifest.clone();
    object["metadata"]["namespace"] = json!(namespace);
    for (key, value) in [
        ("app.kubernetes.io/instance", "fleet-production"),
        ("app.kubernetes.io/managed-by", "Helm"),
        ("app.kubernetes.io/name", "fleet"),
        ("app.kubernetes.io/part-of", "infrastructure"),
        ("app.kubernetes.io/version", "1.33.2"),
        ("helm.sh/chart", "fleet-2.14.0"),
    ] {
        object["metadata"]["labels"][key] = json!(value);
    }
    let applied = json!(format!("{object}\n"));
    object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = applied;
    let metadata = &object["metadata"];
    let fields = json!({
        "f:metadata": {
            "f:annotations": field_set(&metadata["annotations"]),
            "f:labels": field_set(&metadata["labels"]),
        },
        "f:spec": field_set(&object["spec"]),
    });
    object["metadata"]["managedFields"] = json!([{
        "apiVersion": object["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": fields,
        "manager": "kubectl-client-side-apply", "operation": "Update", "time": now(),
    }]);
    object
}

fn field_set(value: &Value) -> Value {
    let Some(fields) = value.as_object() else { return json!({}) };
    let children = fields.iter().map(|(name, child)| (format!("f:{name}"), field_set(child)));
    Map::from_iter(children.chain([(".".to_owned(), json!({}))])).into()
}

fn envelope(object: &Value, username: &str) -> String {
    let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let kind = object["kind"].as_str().unwrap();
    let resource =
        json!({"group": group, "version": version, "resource": kind.to_lowercase() + "s"});
    let kind = json!({"group": group, "version": version, "kind": kind});
    let user = json!({
        "username": username,
        "uid": "3d0c5a52-6f0e-4d8b-b1a4-90c2e7f4a613",
        "groups": ["system:serviceaccounts", "system:serviceaccounts:delivery", "system:authenticated"],
        "extra": {
            "authentication.kubernetes.io/credential-id": ["JTI=b8e2f6d1-43a9-4c05-9e6b-1f5d2a8c3e90"],
            "authentication.kubernetes.io/node-name": ["management-2"],
            "authentication.kubernetes.io/node-uid": ["6a1e9c34-d2b8-4f60-a3c5-08b4e1d9f2a6"],
            "authentication.kubernetes.io/pod-name": ["deployer-5c9d8b6f4-x2k8q"],
            "authentication.kubernetes.io/pod-uid": ["e4b0d8a2-19c6-4e3f-85d1-c6a2f0b9e348"],
        },
    });
    let request = json!({
        "uid": uid(SERIAL.parse().unwrap()),
        "kind": kind, "resource": resource, "requestKind": kind, "requestResource": resource,
        "name": object["metadata"]["name"], "namespace": object["metadata"]["namespace"],
        "operation": "CREATE", "userInfo": user, "object": object, "oldObject": null, "dryRun": false,
        "options": {
            "kind": "CreateOptions", "apiVersion": "meta.k8s.io/v1",
            "fieldManager": "kubectl-client-side-apply", "fieldValidation": "Strict",
        },
    });
    json!({"kind": "AdmissionReview", "apiVersion": "admission.k8s.io/v1", "request": request})
        .to_string()
}
