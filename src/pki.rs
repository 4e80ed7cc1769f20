//! Issuing and checking certificates, and the steps by which a CA is replaced.

mod authority;
mod certificate;
mod identity;
pub(crate) mod rotation;

pub(crate) use authority::Authority;
pub(crate) use certificate::{Bundle, Certificate};
pub(crate) use identity::KeyedCertificate;

/// A DNS name or IP address that a certificate is good for.
pub(crate) type Host = rustls::pki_types::ServerName<'static>;

/// Why a certificate cannot be used or made. No message quotes the input, which may be a key.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Error {
    #[error("found no valid PEM certificate")]
    NoCertificate,
    #[error("found no unencrypted PEM private key of a supported type")]
    NoKey,
    #[error("the private key does not belong to the certificate")]
    KeyMismatch,
    #[error("the certificate is not a CA's")]
    NotAnAuthority,
    #[error("the certificate has expired")]
    Expired,
    #[error("the certificate is not valid yet")]
    NotYetValid,
    #[error("the certificate is not valid for {0}")]
    WrongHost(String),
    #[error("cannot issue a certificate: {0}")]
    Issue(#[from] rcgen::Error),
}

/// The process's one cryptography provider. With a second compiled in, rustls cannot choose.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
pub(crate) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
