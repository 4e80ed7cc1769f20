//! The certificate that the webhook serves, which can be replaced while it runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::pki::KeyedCertificate;
use crate::telemetry::METRICS;

/// The certificate that the next handshake gets. Handshakes fail until there is one.
#[derive(Debug, Default)]
pub(crate) struct ServingCertificate {
    identity: RwLock<Option<Arc<KeyedCertificate>>>,
    was_published: AtomicBool,
}

impl ServingCertificate {
    pub(crate) fn get(&self) -> Option<Arc<KeyedCertificate>> {
        self.identity.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether the webhook configurations have ever been seen to trust it.
    pub(crate) fn was_published(&self) -> bool {
        self.was_published.load(Ordering::Relaxed)
    }

    pub(super) fn mark_published(&self) {
        self.was_published.store(true, Ordering::Relaxed);
    }

    pub(super) fn set(&self, identity: &KeyedCertificate) {
        if self.get().as_deref() == Some(identity) {
            return;
        }
        *self.identity.write().unwrap_or_else(PoisonError::into_inner) =
            Some(Arc::new(identity.clone()));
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
