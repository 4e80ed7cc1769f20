//! A stack's own CA and serving certificate, rotated and stored like nodegate's.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use k8s_openapi::api::core::v1::Secret;
use serde::Deserialize;
use serde_json::{Value, json};

use super::members::Members;
use crate::controllers::certificate::secret;
use crate::kinds::kubermatic::machine_controller::drift::Derived;
use crate::kinds::kubermatic::machine_controller::inputs::decoded;
use crate::kinds::kubermatic::machine_controller::stack::{
    CA_SECRET, ControllerStack, SERVING_CERT, SERVING_KEY, SERVING_SECRET, WEBHOOK,
};
use crate::kinds::kubermatic::machine_controller::status::Obstacle;
use crate::pki::rotation::{Observed, Policy, State, Stored};
use crate::pki::{Bundle, Host, KeyedCertificate};
use crate::policy::{Json, Resource};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

/// The certificates that should be stored now, and the Secret that holds their CAs.
/// `published` is what the tenant trusts, if that is known.
pub(super) fn step(
    stack: ControllerStack<'_>,
    members: &Members<'_>,
    published: Option<Vec<Bundle>>,
) -> Result<(State, Derived), Obstacle> {
    let failure = |why: String| Obstacle::new("CertificateFailed", why);
    let found = members.get(Resource::SECRET, CA_SECRET);
    let found = found.and_then(|found| Secret::deserialize(found).ok()).unwrap_or_default();
    if secret::is_of_newer_format(&found) {
        return Err(failure(format!("a newer nodegate wrote Secret {CA_SECRET}")));
    }
    let hosts = stack.hosts();
    let leaf = members.get(Resource::SECRET, SERVING_SECRET).and_then(|s| leaf(s, &hosts));
    let stored = Stored { leaf, ..secret::decode(&found) };

    // A rotation must wait while the tenant may lack the next CA, and while a pod may still serve
    // from the previous one. It does so if one client is said to trust an empty bundle.
    let must_wait = published.is_none()
        || (stored.previous.is_some() && members.availability(WEBHOOK).is_err());
    let mut published = published.unwrap_or_default();
    published.extend(must_wait.then(Bundle::default));

    let policy =
        Policy { name: WEBHOOK.to_owned(), hosts, leaf_lifetime: YEAR, ca_lifetime: YEAR * 10 };
    let observed = Observed { stored, held: None, published: &published, now: SystemTime::now() };
    let state = policy.step(&observed).map_err(|error| failure(error.to_string()))?;

    let Secret { metadata, data, .. } = secret::encode(&state, Some(found));
    let mut data = data.unwrap_or_default();
    // The only copy of the leaf is the one that the pod mounts.
    data.retain(|key, _| ![secret::TLS_CERT, secret::TLS_KEY].contains(&key.as_str()));
    Ok((state, stack.ca_secret(&json!(data), &json!(metadata.annotations))))
}

/// The certificate in the serving Secret, if it has its key and exactly these names.
fn leaf(serving: &Value, hosts: &[Host]) -> Option<KeyedCertificate> {
    let part = |key| serving.at("data").get(key).map(decoded).unwrap_or_default();
    let leaf = KeyedCertificate::parse(&part(SERVING_CERT), &part(SERVING_KEY)).ok()?;
    let named: HashSet<_> = leaf.certificate().hosts().into_iter().collect();
    (named == hosts.iter().cloned().collect()).then_some(leaf)
}
