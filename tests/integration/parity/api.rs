//! The API server, asked directly: kubectl is slow to start for each object, and given many it
//! does not say which one a warning is about.

use hyper::Request;
use kube::Client;
use serde_json::{Value, json};

use super::Findings;
use crate::harness::{Cluster, Namespace, RUNTIME, api_client};

pub(super) enum Answer {
    /// The webhook was asked. `stored` is absent if it denied.
    Judged {
        findings: Findings,
        stored: Option<Value>,
    },
    RefusedBySchema(String),
}

pub(super) struct Api {
    client: Client,
    crds: Vec<Value>,
}

struct Reply {
    code: u16,
    warnings: Vec<String>,
    body: Value,
}

impl Api {
    pub(super) fn connect(cluster: &Cluster) -> Self {
        let crds = Namespace::existing(cluster, "default").list("crds");
        Self { client: api_client(cluster), crds }
    }

    pub(super) fn create_namespace(&self, name: &str) {
        self.send("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}})).succeeded();
    }

    /// Creates an object, status and all.
    pub(super) fn store(&self, object: &Value) {
        // What an example only refers to need not pass the rules itself.
        let writer = if object["kind"] == "NodeConfig" { "" } else { "?fieldManager=nodegate" };
        self.send("POST", &(self.collection(object) + writer), object).succeeded();
        if let Some(status) = object.get("status") {
            let path = format!("{}/status{writer}", self.path(object));
            self.send("PATCH", &path, &json!({"status": status})).succeeded();
        }
    }

    /// Fails if a controller writes to the object at the same moment.
    pub(super) fn dry_run(&self, object: &Value, is_update: bool) -> Result<Answer, String> {
        const QUERY: &str = "?dryRun=All&fieldValidation=Strict";
        let Reply { code, warnings, body } = if is_update {
            let (path, mut object) = (self.path(object), object.clone());
            let live = self.send("GET", &path, &Value::Null).succeeded();
            object["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
            self.send("PUT", &(path + QUERY), &object)
        } else {
            self.send("POST", &(self.collection(object) + QUERY), object)
        };

        let warned = warnings.iter().filter_map(|warning| {
            let (field, detail) =
                warning.strip_prefix("299 - \"")?.strip_suffix('"')?.split_once(": ")?;
            Some([rule_of(detail)?, field, "warning"].map(str::to_owned))
        });
        let mut findings = Findings::from_iter(warned);
        let message = body["message"].as_str().unwrap_or_default();
        match code {
            200 | 201 => Ok(Answer::Judged { findings, stored: Some(body) }),
            403 | 422 if message.contains("denied the request") => {
                findings.extend(body["details"]["causes"].as_array().unwrap().iter().map(
                    |cause| {
                        let [field, detail] =
                            ["field", "message"].map(|k| cause[k].as_str().unwrap());
                        [rule_of(detail).unwrap(), field, "error"].map(str::to_owned)
                    },
                ));
                Ok(Answer::Judged { findings, stored: None })
            }
            400 | 422 => Ok(Answer::RefusedBySchema(message.to_owned())),
            _ => Err(format!("{code}: {message}")),
        }
    }

    pub(super) fn is_stand_in(&self, object: &Value) -> bool {
        let schema = &self.crd(object).unwrap()["spec"]["versions"][0]["schema"];
        schema["openAPIV3Schema"]["properties"].is_null()
    }

    pub(super) fn with_crd_defaults(&self, object: &Value) -> Value {
        let versions = self.crd(object).unwrap()["spec"]["versions"].as_array().unwrap();
        let is_used = |it: &&Value| text(object, "/apiVersion").ends_with(text(it, "/name"));
        let schema = &versions.iter().find(is_used).unwrap()["schema"]["openAPIV3Schema"];
        kube_cel::apply_defaults(schema, object)
    }

    fn crd(&self, object: &Value) -> Option<&Value> {
        let (group, _) = object["apiVersion"].as_str()?.split_once('/')?;
        let mut in_group = self.crds.iter().filter(|crd| crd["spec"]["group"] == group);
        in_group.find(|crd| crd["spec"]["names"]["kind"] == object["kind"])
    }

    fn collection(&self, object: &Value) -> String {
        let [version, kind] = ["/apiVersion", "/kind"].map(|at| text(object, at));
        let plural = match self.crd(object) {
            Some(crd) => text(crd, "/spec/names/plural").to_owned(),
            None => format!("{}s", kind.to_lowercase()),
        };
        let root = if version == "v1" { "api" } else { "apis" };
        if kind == "Node" || self.crd(object).is_some_and(|crd| crd["spec"]["scope"] == "Cluster") {
            return format!("/{root}/{version}/{plural}");
        }
        format!("/{root}/{version}/namespaces/{}/{plural}", text(object, "/metadata/namespace"))
    }

    fn path(&self, object: &Value) -> String {
        format!("{}/{}", self.collection(object), text(object, "/metadata/name"))
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Reply {
        let format = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let request = Request::builder().method(method).uri(path);
        let request = request.header("content-type", format!("application/{format}"));
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        RUNTIME.block_on(async {
            let response = self.client.send(request.body(body.into()).unwrap()).await.unwrap();
            let (head, body) = response.into_parts();
            let warnings = head.headers.get_all("warning").into_iter();
            Reply {
                code: head.status.as_u16(),
                warnings: warnings.map(|w| String::from_utf8_lossy(w.as_bytes()).into()).collect(),
                body: serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap(),
            }
        })
    }
}

impl Reply {
    #[track_caller]
    fn succeeded(self) -> Value {
        assert!(self.code < 300, "{}", self.body);
        self.body
    }
}

fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    let found = object.pointer(pointer).and_then(Value::as_str);
    found.unwrap_or_else(|| panic!("no {pointer} in {object}"))
}

/// The name in brackets with which each of our messages ends.
fn rule_of(detail: &str) -> Option<&str> {
    Some(detail.strip_suffix(']')?.rsplit_once(" [")?.1)
}
