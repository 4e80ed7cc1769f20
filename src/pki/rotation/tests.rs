use std::collections::{BTreeSet, VecDeque};
use std::time::UNIX_EPOCH;

use super::*;

fn at(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000 + seconds)
}

fn policy() -> Policy {
    Policy {
        name: "test".into(),
        hosts: vec!["a.example.test".try_into().unwrap()],
        leaf_lifetime: Duration::from_secs(10),
        ca_lifetime: Duration::from_secs(30),
    }
}

fn step(stored: impl Into<Stored>, held: Option<&State>, published: &Bundle, time: u64) -> State {
    let published = std::slice::from_ref(published);
    policy().step(&Observed { stored: stored.into(), held, published, now: at(time) }).unwrap()
}

/// A step on an intact store whose bundle clients have been given.
fn advance(state: &State, time: u64) -> State {
    step(state.clone(), Some(state), &state.bundle(), time)
}

fn first() -> State {
    step(Stored::default(), None, &Bundle::default(), 0)
}

fn accepts(bundle: &Bundle, leaf: &KeyedCertificate, now: SystemTime) -> bool {
    let leaf = leaf.certificate();
    leaf.check(&policy().hosts, now).is_ok()
        && bundle.unexpired(now).any(|ca| leaf.is_signed_by(&ca))
}

#[test]
fn renews_the_leaf_at_two_thirds_and_leaves_the_bundle_alone() {
    let state = first();
    assert_eq!(advance(&state, 6), state);
    let renewed = advance(&state, 7);
    assert_ne!(renewed.leaf, state.leaf);
    assert_eq!(renewed.bundle(), state.bundle());
}

#[test]
fn replaces_the_ca_in_four_steps() {
    let old = advance(&first(), 19);
    assert_eq!(old.next, None);
    let made = advance(&old, 20);
    assert_eq!((&made.ca, made.bundle().iter().count()), (&old.ca, 2));
    let published = advance(&made, 21);
    assert_eq!(advance(&published, 23), published);
    let switched = advance(&published, 24);
    assert_eq!(switched.ca, made.next.clone().unwrap().ca);
    assert!(switched.leaf.certificate().is_signed_by(switched.ca.certificate()));
    assert_eq!(switched.bundle().pem(), made.bundle().pem());
    assert_eq!(advance(&switched, 26), switched);
    assert_eq!(advance(&switched, 27).bundle().pem(), switched.ca.certificate().pem());
}

#[test]
fn does_not_switch_while_a_client_lacks_the_next_ca() {
    let old = first();
    let made = advance(&old, 20);
    assert_eq!(step(made.clone(), None, &old.bundle(), 25).next, made.next);
    assert_eq!(step(advance(&made, 21), None, &old.bundle(), 25).ca, old.ca);
}

#[test]
fn clients_and_replicas_that_lag_by_two_seconds_always_agree() {
    let mut recent = VecDeque::from([first()]);
    let mut cas = BTreeSet::new();
    for time in 0..100 {
        recent.push_front(advance(&recent[0], time));
        recent.truncate(3);
        cas.insert(recent[0].ca.certificate().clone());
        for (client, replica) in recent.iter().flat_map(|a| recent.iter().map(move |b| (a, b))) {
            assert!(accepts(&client.bundle(), &replica.leaf, at(time)), "at {time} s");
        }
    }
    assert_eq!(cas.len(), 5);
}

#[test]
fn restores_lost_parts_from_what_the_replica_holds() {
    let state = advance(&first(), 20);
    let state = advance(&state, 21);
    for stored in [
        Stored::default(),
        Stored { ca: None, ..state.clone().into() },
        Stored { leaf: None, ..state.clone().into() },
        Stored { leaf: Some(first().leaf), ..state.clone().into() },
    ] {
        assert_eq!(step(stored, Some(&state), &state.bundle(), 22), state);
    }
}

#[test]
fn a_ca_that_is_lost_or_swapped_stays_trusted_for_the_overlap() {
    let old = first();
    let lost = step(Stored::default(), None, &old.bundle(), 1);
    let swapped = step(first(), Some(&old), &old.bundle(), 1);
    for new in [lost, swapped] {
        assert_ne!(new.ca, old.ca);
        assert!(accepts(&new.bundle(), &old.leaf, at(1)));
        assert!(accepts(&new.bundle(), &new.leaf, at(1)));
        assert!(!accepts(&advance(&new, 4).bundle(), &old.leaf, at(4)));
    }
}

#[test]
fn does_not_learn_to_trust_what_someone_put_in_the_bundle() {
    let state = first();
    assert_eq!(step(state.clone(), None, &first().bundle(), 1), state);
}

#[test]
fn recovers_from_sleeping_past_every_expiry() {
    let rotating = advance(&first(), 20);
    assert_eq!(advance(&rotating, 31).ca, rotating.next.clone().unwrap().ca);
    let woken = advance(&rotating, 1000);
    assert!(accepts(&woken.bundle(), &woken.leaf, at(1000)));
    assert_eq!(woken.bundle().iter().count(), 1);
}

#[test]
fn replicas_with_different_hosts_settle_on_one_leaf() {
    let other = Policy { hosts: vec!["192.0.2.1".try_into().unwrap()], ..policy() };
    let observed = Observed { stored: first().into(), held: None, published: &[], now: at(1) };
    let shared = other.step(&observed).unwrap();
    assert_eq!(shared.leaf.certificate().check(&other.hosts, at(1)), Ok(()));
    assert_eq!(advance(&shared, 1), shared);
}

#[test]
fn rotates_early_on_request_or_when_the_lifetime_is_lowered() {
    let state = first();
    let requested = Stored { rotation_requested: true, ..state.clone().into() };
    assert!(step(requested, None, &state.bundle(), 1).next.is_some());

    let long = Policy { ca_lifetime: Duration::from_secs(86_400), ..policy() };
    let observed = Observed { stored: Stored::default(), held: None, published: &[], now: at(0) };
    assert!(advance(&long.step(&observed).unwrap(), 20).next.is_some());
}

#[test]
fn a_request_during_a_rotation_replaces_the_waiting_ca_too() {
    let waiting = advance(&advance(&first(), 20), 21);
    let requested = Stored { rotation_requested: true, ..waiting.clone().into() };
    let state = step(requested, Some(&waiting), &waiting.bundle(), 24);
    assert_eq!(state.ca, waiting.ca);
    assert!(!state.bundle().contains(waiting.next.unwrap().ca.certificate()));
    assert_eq!(state.next.unwrap().published_at, None);
}

#[test]
fn short_certificates_are_replaced_in_time_after_the_lifetimes_are_raised() {
    let day = Duration::from_secs(86_400);
    let long = Policy { leaf_lifetime: day, ca_lifetime: day, ..policy() };
    let (mut state, mut now) = (first(), at(0));
    while now < at(60) {
        assert!(accepts(&state.bundle(), &state.leaf, now), "expired between two steps");
        let (stored, published) = (state.clone().into(), &[state.bundle()]);
        state = long.step(&Observed { stored, held: Some(&state), published, now }).unwrap();
        now += long.step_interval(Some(&state));
    }
    assert_eq!(long.step_interval(Some(&state)), day / 20);
}
