//! Runs the model of Metal3 against a real API server: its webhook over TLS, and its operator one
//! step at a time, when a test says so.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;
use crate::harness::decode;
use crate::metal3;

const SECRET_FINALIZER: &str = "baremetalhost.metal3.io/secret";

pub(crate) struct Metal3<'a> {
    ns: &'a Namespace,
    release: Release,
    /// By the host's name.
    pub servers: BTreeMap<String, Server>,
}

impl<'a> Metal3<'a> {
    pub(crate) fn new(ns: &'a Namespace) -> Self {
        Self::of(ns, Release::Current)
    }

    pub(crate) fn of(ns: &'a Namespace, release: Release) -> Self {
        Self { ns, release, servers: BTreeMap::new() }
    }

    /// With servers that already run something.
    pub(crate) fn beside_running(mut self, names: &[&str]) -> Self {
        self.servers
            .extend(names.iter().map(|name| ((*name).to_owned(), Server::running(OTHER_IMAGE))));
        self
    }

    pub(crate) fn has_touched_nothing(&self) -> bool {
        self.servers.values().all(|server| (server.wipes, server.stops) == (0, 0))
    }

    /// Reconciles each host once, and returns the namespace's hosts and NodeConfigs as they were.
    pub(crate) fn step(&mut self) -> Vec<Value> {
        let objects = self.ns.list("baremetalhosts,secrets,nodeconfigs");
        for host in objects.iter().filter(|object| object["kind"] == "BareMetalHost") {
            let is_login = |object: &&Value| {
                object["kind"] == "Secret"
                    && object["metadata"]["name"] == host["spec"]["bmc"]["credentialsName"]
            };
            self.reconcile(host, objects.iter().find(is_login));
        }
        objects.into_iter().filter(|object| object["kind"] != "Secret").collect()
    }

    fn reconcile(&mut self, host: &Value, login: Option<&Value>) {
        let server =
            self.servers.entry(host["metadata"]["name"].as_str().unwrap().to_owned()).or_default();
        let can_log_in = login.is_some_and(|login| decode(&login["data"]["password"]) == PASSWORD);
        let mut changed = server.clone();
        let next = metal3::reconcile(self.release, host, can_log_in, &mut changed);
        let is_claimed = host["status"]["provisioning"]["state"]
            .as_str()
            .is_some_and(|state| state != "deleting");
        if let Some(login) =
            login.filter(|login| login["metadata"]["finalizers"].is_array() != is_claimed)
        {
            let name = format!("secret/{}", login["metadata"]["name"].as_str().unwrap());
            self.ns.patch(
                &name,
                &json!({"metadata": {"finalizers": is_claimed.then_some([SECRET_FINALIZER])}}),
            );
        }
        let flags: &[&str] =
            if next["status"] == host["status"] { &[] } else { &["--subresource=status"] };
        if next == *host {
            return;
        }
        // As in the real operator, nothing happens to the server unless the write succeeds.
        match self.ns.with(flags).replace(&next).into_result() {
            Ok(_) => *server = changed,
            Err(failed) => drop(failed.failed_with(&["Conflict"])),
        }
    }

    /// Steps until `is_done` holds for the namespace's hosts and NodeConfigs.
    #[track_caller]
    pub(crate) fn run(&mut self, what: &str, is_done: impl Fn(&[Value]) -> bool) {
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
        loop {
            let objects = self.step();
            if is_done(&objects) {
                return;
            }
            assert!(
                std::time::Instant::now() < deadline,
                "timed out waiting for {what}: {objects:#?}"
            );
        }
    }

    /// Steps until host `n1` is in `state`, and no further.
    #[track_caller]
    pub(crate) fn run_until(&mut self, state: &str) {
        eventually(state, || {
            self.step();
            self.ns
                .try_get(HOST)
                .is_some_and(|host| host["status"]["provisioning"]["state"] == state)
        });
    }

    #[track_caller]
    pub(crate) fn run_until_gone(&mut self) {
        self.run("the hosts to go", |objects| objects.iter().all(|o| o["kind"] != "BareMetalHost"));
    }

    /// Steps until every NodeConfig is ready and synced.
    #[track_caller]
    pub(crate) fn run_until_ready(&mut self) {
        let is_done = |config: &Value| {
            let holds = |name| condition(config, name).is_some_and(|c| c["status"] == "True");
            config["status"]["observedGeneration"] == config["metadata"]["generation"]
                && holds("Ready")
                && holds("Synced")
        };
        self.run("Ready", |objects| {
            objects.iter().filter(|o| o["kind"] == "NodeConfig").all(is_done)
        });
    }
}

/// Has the model's webhook review the hosts of one namespace.
pub(super) fn install_webhook(ns: &Namespace, release: Release) {
    static WEBHOOK: LazyLock<(u16, String)> = LazyLock::new(serve_webhook);
    let (port, certificate) = &*WEBHOOK;
    let webhook = json!({
        "name": "baremetalhost.metal3.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": format!("https://127.0.0.1:{port}/{release:?}"), "caBundle": BASE64_STANDARD.encode(certificate)},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}},
        "rules": [{"apiGroups": ["metal3.io"], "apiVersions": ["*"], "resources": ["baremetalhosts"], "operations": ["CREATE", "UPDATE"]}],
    });
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": format!("metal3-{}", ns.name)},
        "webhooks": [webhook],
    });
    ns.cluster.install(&configuration.to_string());
    let refused = foreign_host(ns, json!({"bmc": {"address": "unknown://bmc"}}));
    let dry = ns.with(&["--dry-run=server", "--field-manager=nodegate"]);
    eventually("Metal3's webhook", || dry.create(&refused).stderr.contains("Unknown BMC type"));
}

/// Serves on loopback until the tests end, and returns the port and the certificate.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, needless on loopback")]
fn serve_webhook() -> (u16, String) {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der());
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config =
        Arc::new(config.with_single_cert(vec![issued.cert.der().clone()], key.into()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            std::thread::spawn(|| answer(stream));
        }
    });
    (port, issued.cert.pem())
}

fn answer(mut stream: StreamOwned<ServerConnection, TcpStream>) -> std::io::Result<()> {
    let mut reader = BufReader::new(&mut stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let review: Value = serde_json::from_reader(reader.take(length.unwrap_or(0)))?;
    let release =
        if head[0].contains("/Current") { Release::Current } else { Release::BeforeMay2026 };
    let request = &review["request"];
    let old = Some(&request["oldObject"]).filter(|old| !old.is_null());
    let refusal = metal3::refusal(release, old, &request["object"]);
    let response = json!({"uid": request["uid"], "allowed": refusal.is_none(), "status": {"code": 403, "message": refusal}});
    let body =
        json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response})
            .to_string();
    let head = format!(
        "content-type: application/json\r\nconnection: close\r\ncontent-length: {}",
        body.len()
    );
    write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}")?;
    stream.flush()
}
