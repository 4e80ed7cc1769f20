//! TLS with a certificate that can be replaced while the server runs.

use std::sync::{Arc, PoisonError, RwLock};

use rustls::ServerConfig;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

use crate::pki::{self, Identity};
use crate::telemetry::METRICS;

/// The certificate that the next handshake gets. Handshakes fail until there is one.
#[derive(Debug, Default)]
pub(crate) struct ServingCertificate(RwLock<Option<Arc<Identity>>>);

impl ServingCertificate {
    pub(crate) fn get(&self) -> Option<Arc<Identity>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set(&self, identity: &Identity) {
        if self.get().as_deref() == Some(identity) {
            return;
        }
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(identity.clone()));
        METRICS.certificate_expires("serving", identity.certificate().not_after());
        let expires = jiff::Timestamp::try_from(identity.certificate().not_after());
        tracing::info!(
            expires = expires.ok().map(tracing::field::display),
            "serving a new certificate"
        );
    }
}

impl ResolvesServerCert for ServingCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.get().map(|identity| identity.certified_key())
    }
}

pub(crate) fn acceptor(certificate: Arc<ServingCertificate>) -> Result<TlsAcceptor, rustls::Error> {
    let mut config = ServerConfig::builder_with_provider(Arc::new(pki::provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(certificate);
    // kube-apiserver uses HTTP/2 only with localhost, which would make tests unlike production.
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(TlsAcceptor::from(Arc::new(config)))
}
