//! A certificate together with its private key.

use std::sync::Arc;
use std::{fmt, iter};

use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::CertifiedKey;

use super::{Certificate, Error};

/// A certificate, its intermediates, and a private key that is known to match.
#[derive(Clone)]
pub(crate) struct KeyedCertificate {
    certificate: Certificate,
    intermediates: Vec<Certificate>,
    key_pem: String,
    certified_key: Arc<CertifiedKey>,
}

impl KeyedCertificate {
    /// Reads a PEM chain, leaf first, and a PEM key in PKCS #8, PKCS #1 or SEC 1 form.
    pub(crate) fn parse(chain_pem: &[u8], key_pem: &[u8]) -> Result<Self, Error> {
        let chain = Certificate::parse_all(chain_pem)?;
        let (certificate, intermediates) = chain.split_first().ok_or(Error::NoCertificate)?;
        let key_pem = crate::syntax::text::decode(key_pem).map_err(|_| Error::NoKey)?;
        let key = PrivateKeyDer::from_pem_slice(key_pem.as_bytes()).map_err(|_| Error::NoKey)?;
        let der = chain.iter().map(|certificate| certificate.der().into_owned()).collect();
        let certified_key =
            CertifiedKey::from_der(der, key, &super::provider()).map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => Error::KeyMismatch,
                rustls::Error::InvalidCertificate(_) => Error::NoCertificate,
                _ => Error::NoKey,
            })?;
        Ok(Self {
            certificate: certificate.clone(),
            intermediates: intermediates.to_vec(),
            key_pem: key_pem.into_owned(),
            certified_key: Arc::new(certified_key),
        })
    }

    pub(crate) fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    pub(crate) fn chain_pem(&self) -> String {
        iter::once(&self.certificate).chain(&self.intermediates).map(Certificate::pem).collect()
    }

    pub(crate) fn key_pem(&self) -> &str {
        &self.key_pem
    }

    pub(crate) fn certified_key(&self) -> Arc<CertifiedKey> {
        Arc::clone(&self.certified_key)
    }
}

impl PartialEq for KeyedCertificate {
    fn eq(&self, other: &Self) -> bool {
        self.certificate == other.certificate && self.intermediates == other.intermediates
    }
}

/// Leaves the key out.
impl fmt::Debug for KeyedCertificate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Identity");
        fields.field("hosts", &self.certificate.hosts()).finish_non_exhaustive()
    }
}
