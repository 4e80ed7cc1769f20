//! What selectors can match, worked out without any object at hand.
//!
//! Conditions on different keys are independent, so each key is settled on its own.

use std::collections::{BTreeMap, BTreeSet};

use super::Test;

/// The demands of a well-formed selector, by label key.
pub(crate) struct Constraints<'a>(BTreeMap<&'a str, Allowed<'a>>);

impl Constraints<'_> {
    /// A key whose conditions contradict each other, so that nothing can match.
    pub(crate) fn contradiction(&self) -> Option<&str> {
        self.0.iter().find(|(_, allowed)| !allowed.meets(allowed)).map(|(key, _)| *key)
    }

    /// Whether only an object that has this label can match.
    pub(crate) fn demands(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|allowed| allowed.must_exist)
    }

    /// Whether one object could match both selectors.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let compatible =
            |(key, ours): (_, &Allowed<'_>)| ours.meets(other.0.get(key).unwrap_or(ours));
        self.0.iter().all(compatible) && other.contradiction().is_none()
    }
}

impl<'a> FromIterator<(&'a str, Test<'a>)> for Constraints<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, Test<'a>)>>(tests: I) -> Self {
        let mut by_key = BTreeMap::<_, Allowed<'_>>::new();
        for (key, test) in tests {
            by_key.entry(key).or_default().narrow(test);
        }
        Self(by_key)
    }
}

/// The states that one label may be in.
#[derive(Default)]
struct Allowed<'a> {
    must_exist: bool,
    /// `None` allows any value that is not excluded.
    only: Option<BTreeSet<&'a String>>,
    excluded: BTreeSet<&'a String>,
}

impl<'a> Allowed<'a> {
    fn narrow(&mut self, test: Test<'a>) {
        match test {
            Test::In(values) => {
                self.must_exist = true;
                self.only = Some(values.iter().filter(|value| self.admits(value)).collect());
            }
            Test::NotIn(values) => self.excluded.extend(values),
            Test::Exists => self.must_exist = true,
            Test::DoesNotExist => self.only = Some(BTreeSet::new()),
        }
    }

    fn admits(&self, value: &String) -> bool {
        !self.excluded.contains(value) && self.only.as_ref().is_none_or(|only| only.contains(value))
    }

    /// Whether the label's absence, or some value, satisfies both.
    fn meets(&self, other: &Self) -> bool {
        let candidates = self.only.as_ref().or(other.only.as_ref());
        let shared = |value: &&String| self.admits(value) && other.admits(value);
        !(self.must_exist || other.must_exist) || candidates.is_none_or(|c| c.iter().any(shared))
    }
}
