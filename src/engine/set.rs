//! Judges a set of objects, and the change from an older set, with the set in place of a cluster.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::file_lookup::FileLookup;
use super::{Change, ReviewContext, Validator, Verdict, unknown_version, validator_for};
use crate::config::Config;
use crate::policy::{Caller, Json, Lookup, Origin, Related};

/// One object of a set. `P` says where it is written, and gives the file's path as text.
pub(crate) struct Member<P> {
    pub place: P,
    /// Absent if nodegate does not judge the kind.
    pub validator: Option<&'static Validator>,
    /// As it would be stored.
    pub object: Value,
    /// The object that it replaces.
    pub old: Option<Value>,
}

impl<P> Member<P> {
    pub(crate) fn new(place: P, object: Value) -> Self {
        Self { place, validator: validator_for(&object), object, old: None }
    }

    /// Without the version, since all versions of a kind are the same objects.
    fn identity(&self) -> [&str; 4] {
        let object = &self.object;
        [object.group(), object.text("kind"), object.namespace(), object.name()]
    }

    fn change(&self) -> Change<'_> {
        Change { new: &self.object, old: self.old.as_ref() }
    }
}

pub(crate) struct ObjectSet<'a, P> {
    config: &'a Config,
    now: Timestamp,
    lookup: FileLookup,
    pub members: Vec<Member<P>>,
    /// The members of the older set that this one lacks.
    pub deleted: Vec<Member<P>>,
    by_identity: HashMap<[String; 4], usize>,
}

impl<'a, P: AsRef<str>> ObjectSet<'a, P> {
    /// Defaults the objects, each as an update if `old` has it.
    pub(crate) fn new(
        mut members: Vec<Member<P>>,
        mut old: Vec<Member<P>>,
        config: &'a Config,
        now: Timestamp,
    ) -> Self {
        let identities = members.iter().map(|member| member.identity().map(str::to_owned));
        let by_identity = identities.zip(0..).collect();
        let (lookup, deleted) = (FileLookup::new(), Vec::new());
        let mut set = Self { config, now, lookup, members: Vec::new(), deleted, by_identity };
        set.store(&mut old);
        pair(&mut members, &old);
        set.store(&mut members);
        let kept: HashSet<_> = members.iter().map(Member::identity).collect();
        old.retain(|old| !old.object.name().is_empty() && !kept.contains(&old.identity()));
        old.iter().for_each(|deleted| set.lookup.remove(&deleted.object));
        Self { members, deleted: old, ..set }
    }

    fn store(&mut self, members: &mut [Member<P>]) {
        // A default may be copied from an object further on in the input.
        members.iter().for_each(|member| self.lookup.add(&member.object));
        for member in members {
            let Some(validator) = member.validator else { continue };
            member.object =
                validator.default(member.change(), self.context()).to_object().into_owned();
            self.lookup.add(&member.object);
        }
    }

    pub(crate) fn context(&self) -> ReviewContext<'_> {
        let (caller, lookup) = (Caller::strict(Origin::File), Lookup(&self.lookup));
        ReviewContext { caller, lookup, config: self.config, now: self.now }
    }

    /// `None` for a kind that nodegate does not judge.
    pub(crate) fn judge(&self, member: &Member<P>) -> Option<Verdict> {
        let Some(validator) = member.validator else {
            let findings = vec![unknown_version::finding(&member.object)?];
            return Some(Verdict { findings, ..Verdict::default() });
        };
        validator
            .profile
            .reviews_writes
            .then(|| validator.validate(member.change(), self.context()))
    }

    /// `None` unless a rule has something to say about deleting the member.
    pub(crate) fn judge_deletion(&self, member: &Member<P>) -> Option<Verdict> {
        let verdict = member.validator?.validate_delete(&member.object, self.context());
        (!verdict.findings.is_empty()).then_some(verdict)
    }

    pub(crate) fn find(&self, related: &Related) -> Option<&Member<P>> {
        let Related { resource, namespace, name, .. } = related;
        let identity = [resource.group, resource.kind, namespace, name].map(str::to_owned);
        self.members.get(*self.by_identity.get(&identity)?)
    }
}

/// Gives each new object the old one that it replaces.
fn pair<P: AsRef<str>>(new: &mut [Member<P>], old: &[Member<P>]) {
    let mut by_identity = HashMap::<_, Vec<_>>::new();
    for member in old.iter().filter(|member| !member.object.name().is_empty()) {
        by_identity.entry(member.identity()).or_default().push(member);
    }
    for member in new {
        // Overlays for several clusters hold the same object, each at a path of its own.
        let common_end = |old: &&&Member<P>| {
            let ends = old.place.as_ref().bytes().rev().zip(member.place.as_ref().bytes().rev());
            ends.take_while(|(old, new)| old == new).count()
        };
        let replaced =
            by_identity.get(&member.identity()).into_iter().flatten().max_by_key(common_end);
        member.old = replaced.map(|old| old.object.clone());
    }
}
