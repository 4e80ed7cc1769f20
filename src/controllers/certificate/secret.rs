//! The stored form of the certificates. Other versions read it, so names here never change.

use std::io;
use std::time::SystemTime;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use kube::api::ObjectMeta;

use crate::pki::rotation::{Next, Previous, State, Stored};
use crate::pki::{Authority, Bundle, KeyedCertificate};

pub(super) const NAME: &str = "nodegate-tls";

pub(crate) const TLS_CERT: &str = "tls.crt";
pub(crate) const TLS_KEY: &str = "tls.key";
pub(super) const CA_CERT: &str = "ca.crt";
const CA_KEY: &str = "ca.key";
const NEXT_CERT: &str = "next-ca.crt";
const NEXT_KEY: &str = "next-ca.key";
const PREVIOUS_CERT: &str = "previous-ca.crt";
const KEYS: [&str; 7] = [TLS_CERT, TLS_KEY, CA_CERT, CA_KEY, NEXT_CERT, NEXT_KEY, PREVIOUS_CERT];

const VERSION: u32 = 1;
const FORMAT_VERSION: &str = "nodegate.io/format-version";
const PUBLISHED_AT: &str = "nodegate.io/next-ca-published-at";
const RETIRED_AT: &str = "nodegate.io/previous-ca-retired-at";
const ROTATE: &str = "nodegate.io/rotate-ca";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// Why we may not write `secret`, if so. `our_uid` is that of the Secret we last wrote or used.
pub(super) fn other_manager(secret: &Secret, our_uid: Option<&str>) -> Option<&'static str> {
    let annotations = secret.annotations();
    let version = annotations.get(FORMAT_VERSION);
    if annotations.contains_key("cert-manager.io/certificate-name") {
        return Some("cert-manager manages it");
    }
    if secret.owner_references().iter().any(|owner| owner.controller == Some(true)) {
        return Some("another controller owns it");
    }
    if is_of_newer_format(secret) {
        return Some("a newer nodegate wrote it");
    }
    let is_ours =
        version.is_some() || our_uid.is_some_and(|uid| secret.uid().as_deref() == Some(uid));
    // A Secret that holds only placeholders is taken over, because nothing in it can be lost.
    let is_claimed = secret.labels().get(MANAGED_BY).is_some_and(|manager| manager != "nodegate");
    let is_placeholder = secret.data.iter().flatten().all(|(key, ByteString(value))| {
        let is_pem = String::from_utf8_lossy(value).contains("-----BEGIN");
        value.is_empty() || (KEYS.contains(&key.as_str()) && !is_pem && !is_claimed)
    });
    (!is_ours && !is_placeholder).then_some("nodegate did not write it")
}

pub(crate) fn is_of_newer_format(secret: &Secret) -> bool {
    let version = secret.annotations().get(FORMAT_VERSION);
    version.and_then(|version| version.parse().ok()).is_some_and(|found: u32| found > VERSION)
}

pub(super) fn value(secret: &Secret, key: &str) -> io::Result<Vec<u8>> {
    let value = secret.data.as_ref().and_then(|data| data.get(key));
    value.map(|value| value.0.clone()).ok_or(io::ErrorKind::NotFound.into())
}

pub(crate) fn decode(secret: &Secret) -> Stored {
    let bytes = |key| value(secret, key).unwrap_or_default();
    let authority = |certificate, key| Authority::parse(&bytes(certificate), &bytes(key)).ok();
    let time = |key| secret.annotations().get(key)?.parse::<Timestamp>().ok()?.try_into().ok();
    let previous = Some(Bundle::parse(&bytes(PREVIOUS_CERT))).filter(|cas| !cas.is_empty());
    Stored {
        ca: authority(CA_CERT, CA_KEY),
        leaf: KeyedCertificate::parse(&bytes(TLS_CERT), &bytes(TLS_KEY)).ok(),
        next: authority(NEXT_CERT, NEXT_KEY)
            .map(|ca| Next { ca, published_at: time(PUBLISHED_AT) }),
        previous: previous.map(|cas| Previous {
            cas,
            retired_at: time(RETIRED_AT).unwrap_or_else(SystemTime::now),
        }),
        rotation_requested: secret.annotations().get(ROTATE).is_some_and(|value| value == "true"),
    }
}

/// The Secret that holds `state`. Whatever else is in `existing` is kept.
pub(crate) fn encode(state: &State, existing: Option<Secret>) -> Secret {
    let mut secret = existing.unwrap_or_else(|| Secret {
        metadata: ObjectMeta { name: Some(NAME.into()), ..ObjectMeta::default() },
        type_: Some("kubernetes.io/tls".into()),
        ..Secret::default()
    });
    let next = state.next.as_ref();
    let previous = state.previous.as_ref();

    let data = secret.data.get_or_insert_default();
    data.retain(|key, _| !KEYS.contains(&key.as_str()));
    for (certificate, key, identity) in [
        (TLS_CERT, TLS_KEY, Some(&state.leaf)),
        (CA_CERT, CA_KEY, Some(state.ca.identity())),
        (NEXT_CERT, NEXT_KEY, next.map(|next| next.ca.identity())),
    ] {
        let Some(identity) = identity else { continue };
        data.insert(certificate.into(), ByteString(identity.chain_pem().into()));
        data.insert(key.into(), ByteString(identity.key_pem().into()));
    }
    if let Some(previous) = previous {
        data.insert(PREVIOUS_CERT.into(), ByteString(previous.cas.pem().into()));
    }

    let text = |time: SystemTime| Timestamp::try_from(time).ok().map(|time| time.to_string());
    for (key, value) in [
        (FORMAT_VERSION, Some(VERSION.to_string())),
        (PUBLISHED_AT, next.and_then(|next| text(next.published_at?))),
        (RETIRED_AT, previous.and_then(|previous| text(previous.retired_at))),
        (ROTATE, None),
    ] {
        match value {
            Some(value) => secret.annotations_mut().insert(key.into(), value),
            None => secret.annotations_mut().remove(key),
        };
    }
    secret.labels_mut().entry(MANAGED_BY.into()).or_insert_with(|| "nodegate".into());
    secret
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn every_stage_is_stored_under_its_promised_name() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_millis(1_800_000_000_500);
        let hour = Duration::from_secs(3600);
        let new_ca = || Authority::generate("test", hour, now).unwrap();
        let ca = new_ca();
        let cas = Bundle::from_iter([new_ca().certificate().clone()]);
        let state = State {
            leaf: ca.issue("test", &[], hour, now).unwrap(),
            ca,
            next: Some(Next { ca: new_ca(), published_at: Some(now) }),
            previous: Some(Previous { cas, retired_at: now }),
        };

        let secret = encode(&state, None);
        let keys: Vec<_> = secret.data.iter().flatten().map(|(key, _)| key.as_str()).collect();
        let promised = "ca.crt ca.key next-ca.crt next-ca.key previous-ca.crt tls.crt tls.key";
        assert_eq!(keys.join(" "), promised);
        assert_eq!(
            json!(secret.annotations()),
            json!({
                "nodegate.io/format-version": "1",
                "nodegate.io/next-ca-published-at": "2027-01-15T08:00:00.5Z",
                "nodegate.io/previous-ca-retired-at": "2027-01-15T08:00:00.5Z",
            })
        );
        let Stored { ca, leaf, next, previous, .. } = decode(&secret);
        assert_eq!(State { ca: ca.unwrap(), leaf: leaf.unwrap(), next, previous }, state);
    }

    #[test]
    fn only_our_own_secret_or_a_placeholder_is_written() {
        let is_writable = |metadata: Value, key: &str, text: &str| {
            let metadata = serde_json::from_value(metadata).unwrap();
            let data = Some([(key.into(), ByteString(text.into()))].into());
            other_manager(&Secret { metadata, data, ..Secret::default() }, Some("ours")).is_none()
        };
        let pem = "-----BEGIN PRIVATE KEY-----";
        let helm = json!({"labels": {MANAGED_BY: "Helm"}});
        assert!(is_writable(json!({"annotations": {FORMAT_VERSION: "1"}}), TLS_KEY, pem));
        assert!(is_writable(json!({"uid": "ours"}), TLS_KEY, pem));
        assert!(is_writable(json!({}), TLS_KEY, "junk"));
        assert!(is_writable(helm.clone(), TLS_KEY, ""));

        assert!(!is_writable(helm, TLS_KEY, "junk"));
        assert!(!is_writable(json!({"uid": "other"}), TLS_KEY, pem));
        assert!(!is_writable(json!({}), "password", "junk"));
        let owner =
            json!({"apiVersion": "v1", "kind": "K", "name": "n", "uid": "u", "controller": true});
        for metadata in [
            json!({"uid": "ours", "annotations": {FORMAT_VERSION: "2"}}),
            json!({"uid": "ours", "annotations": {"cert-manager.io/certificate-name": "n"}}),
            json!({"uid": "ours", "ownerReferences": [owner]}),
        ] {
            assert!(!is_writable(metadata, TLS_KEY, ""));
        }
    }
}
