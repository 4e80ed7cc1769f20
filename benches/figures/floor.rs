//! The least that a webhook can do: the same HTTPS stack, reading the uid and allowing.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::post;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::harness::{Process, TlsClient, eventually, free_port};

/// The first argument of the child, followed by its port and the file for its certificate.
pub(crate) const ARGUMENT: &str = "--serve-floor";
const PATCH: &str = "NODEGATE_BENCH_PATCH";

/// This binary, running as a child so that its CPU time is its own.
pub(crate) struct Floor {
    pub(crate) process: Process,
    pub(crate) client: TlsClient,
    pub(crate) port: u16,
    /// In PEM.
    pub(crate) certificate: String,
}

impl Floor {
    pub(crate) fn start() -> Self {
        Self::patching("")
    }

    /// Its `/patch` answers with `patch`, a JSON patch in base64.
    pub(crate) fn patching(patch: &str) -> Self {
        let port = free_port();
        let dir = tempfile::tempdir().unwrap();
        let certificate = dir.path().join("tls.crt");
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env(PATCH, patch);
        let process = Process::spawn(command.args([ARGUMENT, &port.to_string()]).arg(&certificate));
        let (client, certificate) = eventually("the floor to listen", || {
            let pem = std::fs::read_to_string(&certificate).ok()?;
            Some((TlsClient::new(port, &pem), pem)).filter(|(client, _)| client.connect().is_ok())
        });
        Self { process, client, port, certificate }
    }
}

pub(crate) fn serve(port: u16, certificate: &Path) {
    let tls = acceptor(certificate);
    let patch = format!(r#","patchType":"JSONPatch","patch":"{}""#, std::env::var(PATCH).unwrap());
    let answering = |more: &'static str| post(async move |body| allow(body, more));
    let routes = Router::new()
        .route("/mutate", answering(""))
        .route("/validate", answering(""))
        .route("/patch", answering(patch.leak()));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = TcpListener::bind(("127.0.0.1", port)).await.unwrap();
        loop {
            let (stream, _) = listener.accept().await.unwrap();
            let tls = tls.clone();
            let routes = TowerToHyperService::new(routes.clone());
            tokio::spawn(async move {
                stream.set_nodelay(true).ok()?;
                let stream = TokioIo::new(tls.accept(stream).await.ok()?);
                http1::Builder::new().serve_connection(stream, routes).await.ok()
            });
        }
    })
}

fn acceptor(certificate: &Path) -> TlsAcceptor {
    // As nodegate's. rcgen's default, P-384, takes ten times as long to sign.
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let made = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let made = made.self_signed(&key).unwrap();
    let unfinished = certificate.with_extension("new");
    std::fs::write(&unfinished, made.pem()).unwrap();
    std::fs::rename(unfinished, certificate).unwrap();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    #[expect(deprecated, reason = "it is the provider that nodegate uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.der().clone()], key);
    TlsAcceptor::from(Arc::new(config.unwrap()))
}

fn allow(body: Bytes, more: &str) -> impl IntoResponse + use<> {
    #[derive(Deserialize)]
    struct Review {
        request: Request,
    }
    #[derive(Deserialize)]
    struct Request {
        uid: String,
    }
    let uid = serde_json::from_slice::<Review>(&body).unwrap().request.uid;
    let answer = format!(
        r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{{"uid":"{uid}","allowed":true{more}}}}}"#
    );
    ([(header::CONTENT_TYPE, "application/json")], answer)
}
