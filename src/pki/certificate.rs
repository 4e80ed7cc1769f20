//! Public certificates, alone and in bundles.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustls::pki_types::CertificateDer;
use rustls::server::ParsedCertificate;
use x509_parser::prelude::{ASN1Time, FromDer, GeneralName, X509Certificate};

use super::{Error, Host};

/// How long before its issue a certificate becomes valid, for peers whose clocks are behind.
pub(super) const BACKDATE: Duration = Duration::from_secs(3600);

/// An X.509 certificate that is known to parse. Older ones sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Certificate {
    not_before: SystemTime,
    not_after: SystemTime,
    der: Vec<u8>,
}

impl Certificate {
    /// Reads every certificate of a PEM text, in order.
    pub(super) fn parse_all(text: &[u8]) -> Result<Vec<Self>, Error> {
        let blocks = pem::parse_many(text).map_err(|_| Error::NoCertificate)?;
        let certificates = blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE");
        certificates.map(|block| Self::from_der(block.into_contents())).collect()
    }

    fn from_der(der: Vec<u8>) -> Result<Self, Error> {
        let (_, parsed) = X509Certificate::from_der(&der).map_err(|_| Error::NoCertificate)?;
        let time = |time: ASN1Time| {
            UNIX_EPOCH + Duration::from_secs(time.timestamp().try_into().unwrap_or(0))
        };
        let validity = parsed.validity();
        Ok(Self { not_before: time(validity.not_before), not_after: time(validity.not_after), der })
    }

    pub(crate) fn der(&self) -> CertificateDer<'_> {
        self.der.as_slice().into()
    }

    pub(crate) fn pem(&self) -> String {
        let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        pem::encode_config(&pem::Pem::new("CERTIFICATE", self.der.clone()), unix)
    }

    pub(crate) fn not_after(&self) -> SystemTime {
        self.not_after
    }

    pub(crate) fn check_dates(&self, now: SystemTime) -> Result<(), Error> {
        if now < self.not_before {
            Err(Error::NotYetValid)
        } else if now > self.not_after {
            Err(Error::Expired)
        } else {
            Ok(())
        }
    }

    /// Checks the dates, and that the certificate is good for each of `hosts`.
    pub(crate) fn check(&self, hosts: &[Host], now: SystemTime) -> Result<(), Error> {
        self.check_dates(now)?;
        let der = self.der();
        let parsed = ParsedCertificate::try_from(&der).map_err(|_| Error::NoCertificate)?;
        hosts.iter().try_for_each(|host| {
            rustls::client::verify_server_name(&parsed, host)
                .map_err(|_| Error::WrongHost(host.to_str().into_owned()))
        })
    }

    /// Whether two thirds of its life are over. A fixed margin could exceed a short lifetime.
    /// Lowering the `wanted` lifetime also shortens the life of a certificate already issued.
    pub(crate) fn is_due(&self, wanted: Duration, now: SystemTime) -> bool {
        now >= self.not_before + BACKDATE + self.lifetime().min(wanted) * 2 / 3
    }

    pub(super) fn lifetime(&self) -> Duration {
        self.not_after.duration_since(self.not_before + BACKDATE).unwrap_or_default()
    }

    pub(crate) fn is_signed_by(&self, ca: &Self) -> bool {
        self.parsed().zip(ca.parsed()).is_some_and(|(this, ca)| {
            this.issuer() == ca.subject() && this.verify_signature(Some(ca.public_key())).is_ok()
        })
    }

    pub(super) fn is_ca(&self) -> bool {
        self.parsed().is_some_and(|parsed| parsed.is_ca())
    }

    pub(crate) fn hosts(&self) -> Vec<Host> {
        let Some(parsed) = self.parsed() else { return Vec::new() };
        let extension = parsed.subject_alternative_name().ok().flatten();
        let names = extension.iter().flat_map(|extension| &extension.value.general_names);
        names
            .filter_map(|name| match *name {
                GeneralName::DNSName(name) => Host::try_from(name.to_owned()).ok(),
                GeneralName::IPAddress(octets) => <[u8; 4]>::try_from(octets)
                    .map(IpAddr::from)
                    .or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from))
                    .map(Host::from)
                    .ok(),
                _ => None,
            })
            .collect()
    }

    fn parsed(&self) -> Option<X509Certificate<'_>> {
        X509Certificate::from_der(&self.der).ok().map(|(_, parsed)| parsed)
    }
}

/// CAs to trust. The same set always gives the same text, so replicas agree on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bundle(BTreeSet<Certificate>);

impl Bundle {
    /// A damaged text gives the empty bundle.
    pub(crate) fn parse(text: &[u8]) -> Self {
        Certificate::parse_all(text).unwrap_or_default().into_iter().collect()
    }

    pub(crate) fn pem(&self) -> String {
        self.iter().map(Certificate::pem).collect()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Certificate> {
        self.0.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, certificate: &Certificate) -> bool {
        self.0.contains(certificate)
    }

    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    pub(crate) fn unexpired(&self, now: SystemTime) -> impl Iterator<Item = Certificate> {
        self.iter().filter(move |certificate| now <= certificate.not_after).cloned()
    }
}

impl FromIterator<Certificate> for Bundle {
    fn from_iter<I: IntoIterator<Item = Certificate>>(certificates: I) -> Self {
        Self(certificates.into_iter().collect())
    }
}
