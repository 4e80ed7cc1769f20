//! Judges a set of objects, and the change from an older set, with the set in place of a cluster.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::file_lookup::FileLookup;
use super::{
    Bundle, Change, Fate, ReviewContext, Validator, Verdict, applied, guard, unknown_version,
    validator_for,
};
use crate::config::Config;
use crate::policy::{Caller, Json, Lookup, Origin, Packed};

/// What makes two manifests the same object: its group, kind, namespace and name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity(Arc<str>);

impl Identity {
    pub(crate) fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self([group, kind, namespace, name].join("\0").into())
    }

    /// The version is left out, since all versions of a kind are the same objects.
    pub(crate) fn of(object: &Value) -> Self {
        let is_global = validator_for(object).is_some_and(|it| !it.profile.resource.namespaced);
        let namespace = if is_global { "" } else { object.namespace() };
        Self::new(object.group(), object.text("kind"), namespace, object.name())
    }

    /// The group, kind, namespace and name.
    pub(crate) fn parts(&self) -> [&str; 4] {
        let mut parts = self.0.splitn(4, '\0');
        std::array::from_fn(|_| parts.next().unwrap_or_default())
    }

    pub(crate) fn group(&self) -> &str {
        let [group, ..] = self.parts();
        group
    }

    pub(crate) fn kind(&self) -> &str {
        let [_, kind, ..] = self.parts();
        kind
    }

    pub(crate) fn namespace(&self) -> &str {
        let [.., namespace, _] = self.parts();
        namespace
    }

    pub(crate) fn name(&self) -> &str {
        let [.., name] = self.parts();
        name
    }

    pub(super) fn is_named(&self) -> bool {
        !self.name().is_empty()
    }
}

/// One object of a set. `P` says where it is written, and gives the file's path as text.
#[derive(Clone)]
pub(crate) struct Member<P> {
    pub place: P,
    /// Absent if nodegate does not judge the kind.
    pub validator: Option<&'static Validator>,
    pub identity: Identity,
    /// As it would be stored.
    pub object: Packed,
    /// The object that it replaces.
    pub old: Option<Packed>,
    /// Whether the object that it replaces has been read from a cluster.
    pub replaces_export: bool,
    /// Whether it has been read from a cluster, and not written by a person.
    pub(super) is_export: bool,
    pub bundle: Arc<Bundle>,
    pub(super) fate: Fate,
    /// Whether it belongs to another set, and is in this one only to be looked up.
    pub(super) is_borrowed: bool,
}

impl<P> Member<P> {
    pub(crate) fn new(place: P, object: &Value) -> Self {
        let is_export = !object.uid().is_empty()
            || object.at("status").as_object().is_some_and(|status| !status.is_empty());
        Self {
            place,
            validator: validator_for(object),
            identity: Identity::of(object),
            object: Packed::new(object),
            old: None,
            replaces_export: false,
            is_export,
            bundle: Arc::default(),
            fate: Fate::default(),
            is_borrowed: false,
        }
    }
}

/// Objects that are applied together, each paired with the older object that it replaces.
pub(crate) struct ObjectSet<'a, P> {
    pub(super) config: &'a Config,
    pub(super) now: Timestamp,
    pub(super) lookup: FileLookup,
    pub members: Vec<Member<P>>,
    /// The members of the older set that this one lacks.
    pub deleted: Vec<Member<P>>,
    /// The members of the older set that this one lacks, but that stay in the cluster.
    pub others: Vec<Member<P>>,
    by_identity: HashMap<Identity, usize>,
}

impl<'a, P: AsRef<str>> ObjectSet<'a, P> {
    /// Defaults the objects, each as an update if `old` has it. Unless `prunes`, none is deleted.
    pub(crate) fn new(
        mut members: Vec<Member<P>>,
        mut old: Vec<Member<P>>,
        prunes: bool,
        config: &'a Config,
        now: Timestamp,
    ) -> Self {
        let by_identity: HashMap<_, _> =
            members.iter().map(|member| member.identity.clone()).zip(0..).collect();
        let mut set = Self {
            config,
            now,
            lookup: FileLookup::new(),
            members: Vec::new(),
            deleted: Vec::new(),
            others: Vec::new(),
            by_identity,
        };
        let written = take_manifests_of_exports(&mut old);
        set.add_with_defaults(&mut old);
        pair(&mut members, &old, &written);
        set.add_with_defaults(&mut members);
        old.retain(|old| old.identity.is_named() && !set.by_identity.contains_key(&old.identity));
        // An object that a controller has made is in no manifest, and yet it is not deleted.
        let is_written = |old: &Member<P>| {
            !old.is_export
                || written.contains_key(&old.identity)
                || !applied::is_generated(&old.object.unpack())
        };
        let (deleted, others): (Vec<_>, _) = old
            .into_iter()
            .partition(|old| prunes && old.fate == Fate::AsWritten && is_written(old));
        deleted.iter().for_each(|gone| set.lookup.remove(&gone.object.unpack()));
        let gone_or_untouched = deleted.iter().chain(&others).map(|member| &member.object);
        let stored =
            members.iter().filter_map(|member| member.old.as_ref()).chain(gone_or_untouched);
        set.lookup.set_older(stored.cloned().collect());
        Self { members, deleted, others, ..set }
    }

    /// Gives the members their defaults, and lets the rules look them up.
    fn add_with_defaults(&mut self, members: &mut [Member<P>]) {
        // A default may be copied from an object further on in the input.
        members.iter().for_each(|member| self.lookup.add(&member.object.unpack()));
        for member in members {
            let Some(validator) = member.validator.filter(|it| it.profile.admission.mutates())
            else {
                continue;
            };
            let new = member.object.unpack();
            let old = member.old.as_ref().map(Packed::unpack);
            let stored = validator
                .default(Change { new: &new, old: old.as_ref() }, self.context())
                .to_object();
            if *stored != new {
                member.object = Packed::new(&stored);
                self.lookup.add(&stored);
            }
        }
    }
}

impl<P> ObjectSet<'_, P> {
    pub(crate) fn context(&self) -> ReviewContext<'_> {
        ReviewContext {
            caller: Caller::strict(Origin::File),
            lookup: Lookup(&self.lookup),
            config: self.config,
            now: self.now,
        }
    }

    /// `None` for an object that nodegate does not judge.
    pub(crate) fn judge(&self, member: &Member<P>, change: Change<'_>) -> Option<Verdict> {
        let Some(validator) = member.validator else {
            let findings = vec![unknown_version::finding(change.new)?];
            return Some(Verdict { findings, ..Verdict::default() });
        };
        let is_judged = validator.profile.admission.reviews_writes()
            && (validator.profile.is_judged)(change.new, Lookup(&self.lookup));
        is_judged.then(|| validator.validate(change, self.context()))
    }

    /// `None` unless the guard of machines has something to say about the write.
    pub(crate) fn guard(&self, change: Change<'_>) -> Option<Verdict> {
        let is_new_or_edited = change.old != Some(change.new);
        let verdict = is_new_or_edited.then(|| guard::judge_write(change, self.context()));
        verdict.filter(|verdict| !verdict.findings.is_empty())
    }

    /// `None` unless a rule has something to say about deleting the member.
    pub(crate) fn judge_deletion(&self, member: &Member<P>) -> Option<Verdict> {
        let (group, kind) = (member.identity.group(), member.identity.kind());
        let verdict = match guard::covers(group, kind) {
            true => guard::judge_deletion(&member.object.unpack(), self.context()),
            false => member.validator?.validate_delete(&member.object.unpack(), self.context()),
        };
        (!verdict.findings.is_empty()).then_some(verdict)
    }

    pub(crate) fn find(&self, identity: &Identity) -> Option<&Member<P>> {
        self.members.get(*self.by_identity.get(identity)?)
    }
}

/// An object may be in `old` twice: as its manifest, and as an export from the cluster. This leaves
/// the exports there, and returns those manifests.
fn take_manifests_of_exports<P>(old: &mut Vec<Member<P>>) -> HashMap<Identity, Packed> {
    let exported: HashSet<_> = old
        .iter()
        .filter(|member| member.is_export)
        .map(|member| member.identity.clone())
        .collect();
    let written =
        old.extract_if(.., |member| !member.is_export && exported.contains(&member.identity));
    written.map(|member| (member.identity, member.object)).collect()
}

/// Gives each new object the old one that it replaces.
fn pair<P: AsRef<str>>(
    new: &mut [Member<P>],
    old: &[Member<P>],
    written: &HashMap<Identity, Packed>,
) {
    let mut by_identity = HashMap::<_, Vec<_>>::new();
    for member in old.iter().filter(|member| member.identity.is_named()) {
        by_identity.entry(&member.identity).or_default().push(member);
    }
    for member in new {
        // Several bundles may hold the same object, so the most similar one is taken.
        let candidates = by_identity.get(&member.identity).into_iter().flatten();
        let closest = candidates.clone().max_by_key(|old| {
            let is_same_bundle = old.bundle.id == member.bundle.id;
            (is_same_bundle, shared_ending(old.place.as_ref(), member.place.as_ref()))
        });
        let Some(replaced) = closest else { continue };
        let mut fates = candidates.map(|old| old.fate);
        member.fate = fates.find(|fate| *fate != Fate::AsWritten).unwrap_or_default();
        if replaced.is_export && !member.is_export {
            let last_applied = written.get(&member.identity).map(Packed::unpack);
            let stored = replaced.object.unpack();
            let manifest = member.object.unpack();
            member.object = Packed::new(&applied::over(&stored, last_applied, &manifest));
        }
        member.old = Some(replaced.object.clone());
        member.replaces_export = replaced.is_export;
    }
}

/// The number of bytes at the end in which two paths agree.
fn shared_ending(one: &str, other: &str) -> usize {
    one.bytes().rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count()
}
