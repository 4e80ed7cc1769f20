//! reqsign brings no cryptography of its own, so it is given ring's, which TLS uses too.

use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Error, Result};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use ring::{digest, hmac};

#[derive(Debug)]
pub(super) struct Ring;

/// `None` unless the PEM text holds an RSA key in PKCS #8 form.
pub(super) fn rsa_key(pem: &[u8]) -> Option<RsaKeyPair> {
    RsaKeyPair::from_pkcs8(pem::parse(pem).ok()?.contents()).ok()
}

impl CryptoProvider for Ring {
    fn sha1(&self, _input: &[u8]) -> Result<[u8; 20]> {
        Err(no_sha1())
    }

    fn hmac_sha1(&self, _key: &[u8], _input: &[u8]) -> Result<[u8; 20]> {
        Err(no_sha1())
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        to_array(digest::digest(&digest::SHA256, input).as_ref())
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        to_array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input).as_ref())
    }

    fn rsa_pkcs1v15_sha256_sign(&self, private_key_pem: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        let cannot_sign = || Error::credential_invalid("the private key cannot sign");
        let key = rsa_key(private_key_pem).ok_or_else(cannot_sign)?;
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature)
            .map_err(|_| cannot_sign())?;
        Ok(signature)
    }
}

/// The trait demands SHA-1, but neither AWS nor Google signs with it.
fn no_sha1() -> Error {
    Error::config_invalid("nodegate does not sign with SHA-1")
}

fn to_array(digest: &[u8]) -> Result<[u8; 32]> {
    digest.try_into().map_err(|_| Error::unexpected("a SHA-256 digest must have 32 bytes"))
}
