//! A rotation that an earlier release began is carried on, and no key is lost.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use serde::Deserialize;

use super::{THEN, stored};
use crate::controllers::certificate::secret::{decode, encode};
use crate::kinds::kubermatic::machine_controller::inputs::decoded;
use crate::kinds::kubermatic::machine_controller::stack::{SERVING_CERT, SERVING_KEY};
use crate::pki::KeyedCertificate;
use crate::pki::rotation::{Observed, Policy, State};
use crate::policy::Json;

const MINUTE: Duration = Duration::from_secs(60);
const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

fn secret(name: &str) -> Secret {
    Secret::deserialize(stored(name)).unwrap()
}

/// The state after one step, taken `wait` after the time in the fixture's `annotation`.
fn step(name: &str, annotation: &str, wait: Duration) -> State {
    let since: Timestamp = stored(name).annotation(annotation).unwrap().parse().unwrap();
    let policy = Policy {
        name: "nodegate".to_owned(),
        hosts: vec!["127.0.0.1".try_into().unwrap()],
        leaf_lifetime: YEAR,
        ca_lifetime: YEAR * 10,
    };
    let (stored, now) = (decode(&secret(name)), SystemTime::try_from(since).unwrap() + wait);
    policy.step(&Observed { stored, held: None, published: &[], now }).unwrap()
}

#[track_caller]
fn assert_is_stored_as(state: &State, name: &str) {
    let (written, found) = (encode(state, None), secret(name));
    assert!(written.data == found.data, "a key or a certificate has changed");
    assert_eq!(written.metadata.annotations, found.metadata.annotations);
    assert_eq!(written.metadata.name, found.metadata.name);
}

#[test]
fn the_next_ca_signs_once_clients_have_had_time_to_load_it() {
    let after = |wait| step("tls-next-ca", "nodegate.io/next-ca-published-at", wait);
    let (waiting, promoted) = (after(MINUTE), after(MINUTE * 10));
    assert_is_stored_as(&waiting, "tls-next-ca");
    assert_eq!(promoted.ca, waiting.next.unwrap().ca);
    assert!(promoted.bundle().contains(waiting.ca.certificate()));
}

#[test]
fn the_previous_ca_is_trusted_until_its_time_is_up() {
    let after = |wait| step("tls-previous-ca", "nodegate.io/previous-ca-retired-at", wait);
    let (overlapping, done) = (after(MINUTE), after(MINUTE * 120));
    assert_is_stored_as(&overlapping, "tls-previous-ca");
    assert_eq!(done, State { previous: None, ..overlapping });
}

#[test]
fn a_stack_keeps_its_ca_and_its_serving_certificate() {
    let (ca, serving) = (decode(&secret("stack-ca")).ca.unwrap(), stored("stack-serving"));
    let [chain, key] = [SERVING_CERT, SERVING_KEY].map(|key| decoded(&serving["data"][key]));
    let leaf = KeyedCertificate::parse(&chain, &key).unwrap();
    assert!(leaf.certificate().is_signed_by(ca.certificate()));
    let host = "machine-controller-webhook.lab.svc".try_into().unwrap();
    assert_eq!(leaf.certificate().check(&[host], THEN.try_into().unwrap()), Ok(()));
}
