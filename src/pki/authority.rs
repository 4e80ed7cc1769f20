//! A certificate authority, and the serving certificates that it issues. All keys are P-256.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use time::OffsetDateTime;

use super::certificate::BACKDATE;
use super::{Certificate, Error, Host, KeyedCertificate};

/// A CA certificate with a key that can sign.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Authority(KeyedCertificate);

impl Authority {
    /// Makes a self-signed CA for the service called `name`.
    pub(crate) fn generate(name: &str, lifetime: Duration, now: SystemTime) -> Result<Self, Error> {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        // Some verifiers try only the first CA with a matching subject, so each has its own.
        let id = CertificateParams::default().key_identifier(&key);
        let id: String = id.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
        let mut params = params(&format!("{name} CA {id}"), &[], lifetime, now)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        identity(&params.self_signed(&key)?, &key).map(Self)
    }

    pub(crate) fn parse(certificate_pem: &[u8], key_pem: &[u8]) -> Result<Self, Error> {
        let authority = Self(KeyedCertificate::parse(certificate_pem, key_pem)?);
        if !authority.certificate().is_ca() {
            return Err(Error::NotAnAuthority);
        }
        authority.issuer()?;
        Ok(authority)
    }

    /// Issues a serving certificate for `hosts`, with a new key.
    pub(crate) fn issue(
        &self,
        name: &str,
        hosts: &[Host],
        lifetime: Duration,
        now: SystemTime,
    ) -> Result<KeyedCertificate, Error> {
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let mut params = params(name, hosts, lifetime, now)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        identity(&params.signed_by(&key, &self.issuer()?)?, &key)
    }

    pub(crate) fn certificate(&self) -> &Certificate {
        self.0.certificate()
    }

    pub(crate) fn identity(&self) -> &KeyedCertificate {
        &self.0
    }

    fn issuer(&self) -> Result<Issuer<'static, KeyPair>, Error> {
        let key = KeyPair::from_pem(self.0.key_pem()).map_err(|_| Error::NoKey)?;
        Ok(Issuer::from_ca_cert_der(&self.certificate().der(), key)?)
    }
}

/// The serial number is left to rcgen, which derives it from the key. No key is certified twice.
fn params(
    name: &str,
    hosts: &[Host],
    lifetime: Duration,
    now: SystemTime,
) -> Result<CertificateParams, rcgen::Error> {
    let hosts: Vec<_> = hosts.iter().map(|host| host.to_str().into_owned()).collect();
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    params.not_before = whole_seconds(now - BACKDATE).ok_or(rcgen::Error::Time)?;
    params.not_after = whole_seconds(now + lifetime).ok_or(rcgen::Error::Time)?;
    Ok(params)
}

fn whole_seconds(time: SystemTime) -> Option<OffsetDateTime> {
    let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    OffsetDateTime::from_unix_timestamp(seconds.try_into().ok()?).ok()
}

fn identity(certificate: &rcgen::Certificate, key: &KeyPair) -> Result<KeyedCertificate, Error> {
    KeyedCertificate::parse(certificate.pem().as_bytes(), key.serialize_pem().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);

    fn now() -> SystemTime {
        UNIX_EPOCH + DAY * 20_000
    }

    fn hosts(names: &[&'static str]) -> Vec<Host> {
        names.iter().map(|name| Host::try_from(*name).unwrap()).collect()
    }

    fn issue(names: &[&'static str]) -> (Authority, KeyedCertificate) {
        let ca = Authority::generate("test", DAY * 10, now()).unwrap();
        let leaf = ca.issue("test", &hosts(names), DAY, now()).unwrap();
        (ca, leaf)
    }

    #[test]
    fn a_leaf_is_good_for_its_hosts_dates_and_ca_only() {
        let names = ["a.example.test", "192.0.2.1", "2001:db8::1"];
        let (ca, leaf) = issue(&names);
        let leaf = leaf.certificate();
        assert_eq!(leaf.hosts(), hosts(&names));
        assert_eq!(leaf.check(&hosts(&names), now() - BACKDATE), Ok(()));
        assert_eq!(leaf.check(&[], now() - BACKDATE * 2), Err(Error::NotYetValid));
        assert_eq!(leaf.check(&[], now() + DAY * 2), Err(Error::Expired));
        let wrong = Error::WrongHost("b.example.test".into());
        assert_eq!(leaf.check(&hosts(&["b.example.test"]), now()), Err(wrong));
        assert!(leaf.is_signed_by(ca.certificate()));
        assert!(!leaf.is_signed_by(issue(&names).0.certificate()));
    }

    #[test]
    fn parsing_names_what_is_wrong() {
        let (ca, leaf) = issue(&["example.test"]);
        let (chain, key) = (leaf.chain_pem(), leaf.key_pem());
        let error = |chain: &str, key: &str| {
            Authority::parse(chain.as_bytes(), key.as_bytes()).unwrap_err()
        };
        assert_eq!(error("junk", key), Error::NoCertificate);
        assert_eq!(error(&chain, "junk"), Error::NoKey);
        assert_eq!(error(&chain, ca.identity().key_pem()), Error::KeyMismatch);
        assert_eq!(error(&chain, key), Error::NotAnAuthority);
    }

    #[test]
    fn reads_files_saved_on_windows() {
        let (_, leaf) = issue(&["example.test"]);
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
        assert_eq!(
            KeyedCertificate::parse(&saved(&leaf.chain_pem()), &saved(leaf.key_pem())),
            Ok(leaf)
        );
    }
}
