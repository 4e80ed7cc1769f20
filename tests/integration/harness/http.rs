//! Just enough HTTP to send what no proper client would.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) body: String,
}

impl Response {
    /// Reads one response, which must have a `Content-Length` or end with the connection.
    pub(crate) fn read(stream: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = reader.by_ref().lines();
        let first = head.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let status = first.split(' ').nth(1).and_then(|code| code.parse().ok());
        let status = status.ok_or_else(|| io::Error::other(format!("not HTTP: {first}")))?;
        let mut length = u64::MAX;
        for line in head {
            match line?.to_lowercase().split_once(':') {
                Some(("content-length", value)) => length = value.trim().parse().unwrap(),
                Some(_) => {}
                None => break,
            }
        }
        Ok(Self { status, body: io::read_to_string(reader.take(length))? })
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

fn connect(port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    stream.set_write_timeout(Some(Duration::from_secs(60)))?;
    Ok(stream)
}

pub(super) fn get(port: u16, path: &str) -> io::Result<Response> {
    let mut stream = connect(port)?;
    let request = format!("GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes())?;
    Response::read(stream)
}

/// An HTTPS client of one loopback port.
pub(crate) struct TlsClient {
    port: u16,
    config: Arc<ClientConfig>,
}

impl TlsClient {
    /// Trusts the PEM certificates in `ca_bundle` and no others.
    pub(crate) fn new(port: u16, ca_bundle: &str) -> Self {
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(ca_bundle.as_bytes()) {
            roots.add(certificate.unwrap()).unwrap();
        }
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, needless on loopback")]
        let mut provider = rustls::crypto::ring::default_provider();
        // What kube-apiserver and nodegate agree on. rustls would choose P-384, which is far slower.
        provider.kx_groups.retain(|group| group.name() == rustls::NamedGroup::X25519);
        let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        // A resumed session would hide a change of certificate.
        config.resumption = rustls::client::Resumption::disabled();
        Self { port, config: Arc::new(config) }
    }

    /// A connection whose handshake is done.
    pub(crate) fn connect(&self) -> io::Result<StreamOwned<ClientConnection, TcpStream>> {
        let name = ServerName::try_from("127.0.0.1").unwrap();
        let mut tls = ClientConnection::new(self.config.clone(), name).unwrap();
        let mut tcp = connect(self.port)?;
        while tls.is_handshaking() {
            tls.complete_io(&mut tcp)?;
        }
        Ok(StreamOwned::new(tls, tcp))
    }

    /// The certificate that the server presents now, in DER.
    pub(crate) fn served_certificate(&self) -> io::Result<Vec<u8>> {
        Ok(self.connect()?.conn.peer_certificates().unwrap()[0].to_vec())
    }

    /// POSTs any bytes as `application/json`.
    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Response {
        let body = body.as_ref();
        self.send(&[Self::post_head(path, body.len()).as_bytes(), body].concat()).unwrap()
    }

    /// All of a POST but its body.
    pub(crate) fn post_head(path: &str, length: usize) -> String {
        format!(
            "POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n\
             Content-Length: {length}\r\n\r\n"
        )
    }

    /// Sends raw bytes on a new connection, and reads the response.
    pub(crate) fn send(&self, request: &[u8]) -> io::Result<Response> {
        let mut stream = self.connect()?;
        // A server may answer and hang up before it has read everything. `StreamOwned` would then
        // keep trying to write, so the answer is read past it.
        if stream.write_all(request).and_then(|()| stream.flush()).is_err() {
            while stream.conn.write_tls(&mut io::sink())? > 0 {}
        }
        Response::read(stream)
    }
}
