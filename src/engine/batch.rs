//! Judges all the manifests of one command. They are divided into sets, and the objects of a set
//! stand in for the cluster to which they are applied.
//!
//! Whoever reads the files says which set each object belongs to. Nothing here knows how the
//! objects were read or rendered.

mod moves;
mod snapshot;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

pub(crate) use self::snapshot::{SetKey, Snapshot, in_namespace};
use super::cluster_rules::{ClusterRules, Given, Source};
use super::machine_kinds::is_about_machines;
use super::{Change, Identity, Member, ObjectSet, Verdict, placeholders, replacement};
use crate::config::Config;
use crate::policy::Packed;

/// What the engine needs to know of the place where an object is written. As text, it is the name
/// of the file that holds or renders the object.
pub(crate) trait Provenance: AsRef<str> + Clone {
    /// The file in which a person wrote the object, before anything rendered it.
    fn source_file(&self) -> &str;

    /// Whether a forgotten `---` has merged an object that nodegate judges into this one.
    fn has_swallowed_ours(&self) -> bool;
}

/// Everything that a batch is made from.
pub(crate) struct BatchInput<P> {
    pub new: Snapshot<P>,
    pub baseline: Baseline<P>,
    /// The CRDs and policies that flags name, with their parameters. They apply to every set.
    pub cluster_rules: Snapshot<P>,
    /// Whether some of the new manifests cannot be read. Then no object is known to be gone.
    pub has_unreadable_parts: bool,
}

/// What the new manifests are compared with.
pub(crate) enum Baseline<P> {
    /// The manifests as they were. An object that the new ones lack is deleted.
    Manifests(Snapshot<P>),
    /// What a cluster holds. Every set is compared with all of it, and nothing is deleted.
    Cluster(Snapshot<P>),
}

/// The sets, with their objects defaulted.
pub(crate) struct Batch<'a, P> {
    pub sets: Vec<ClusterSet<'a, P>>,
    /// How many of the new documents are no Kubernetes objects.
    untyped_documents: usize,
}

/// The objects that go to one cluster, with that cluster's own rules.
pub(crate) struct ClusterSet<'a, P> {
    /// What reports call the cluster, if the files say which it is.
    pub name: Option<String>,
    pub objects: ObjectSet<'a, P>,
    rules: ClusterRules,
    /// The objects that flags name. A policy's parameters may be among them.
    given_by_flag: Arc<[Member<P>]>,
}

/// What is said of one object.
pub(crate) struct Judgement {
    /// The object as it would be stored, or as it was if it is deleted.
    pub object: Value,
    pub verdict: Verdict,
    /// The names of the variables that kept some of its values from being judged.
    pub variables: Vec<String>,
}

/// The documents that nothing judges.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Skipped {
    pub documents: usize,
    /// Those that are Kubernetes objects, counted by kind.
    pub kinds: BTreeMap<String, usize>,
    /// How many of the objects describe machines.
    pub machine_objects: usize,
}

impl<'a, P: Provenance> Batch<'a, P> {
    pub(crate) fn new(input: BatchInput<P>, config: &'a Config, now: Timestamp) -> Self {
        let Snapshot { sets: mut new, untyped_documents } = input.new;
        let given_by_flag: Arc<[_]> = input.cluster_rules.into_members().collect();
        let loose = new.get(&SetKey::Loose).map_or(&[][..], Vec::as_slice);
        let mut shared_rules = rules_among(loose, Given::Loose);
        shared_rules.extend(rules_among(&given_by_flag, Given::ByFlag));

        let prunes =
            matches!(input.baseline, Baseline::Manifests(_)) && !input.has_unreadable_parts;
        let mut old = input.baseline.divided_like(&new);
        let keys = BTreeSet::from_iter(new.keys().chain(old.keys()).cloned());

        let mut sets = Vec::new();
        for key in keys {
            let members = new.remove(&key).unwrap_or_default();
            let old_members = old.remove(&key).unwrap_or_default();
            let mut rules = shared_rules.clone();
            if key != SetKey::Loose {
                rules.extend(rules_among(&members, Given::WithTheObjects));
            }
            sets.push(ClusterSet {
                name: None,
                objects: ObjectSet::new(members, old_members, prunes, config, now),
                rules: ClusterRules::new(rules),
                given_by_flag: given_by_flag.clone(),
            });
        }
        Self { sets, untyped_documents }
    }

    /// Each new object, with its set.
    pub(crate) fn members(&self) -> impl Iterator<Item = (&ClusterSet<'a, P>, &Member<P>)> {
        self.sets.iter().flat_map(|set| set.objects.members.iter().map(move |member| (set, member)))
    }

    /// Counts the members that got no judgement, and the documents that are no objects.
    pub(crate) fn count_skipped<'m>(&self, unjudged: impl Iterator<Item = &'m Member<P>>) -> Skipped
    where
        P: 'm,
    {
        let mut skipped = Skipped { documents: self.untyped_documents, ..Skipped::default() };
        for member in unjudged {
            skipped.documents += 1;
            *skipped.kinds.entry(member.identity.kind().to_owned()).or_default() += 1;
            skipped.machine_objects += usize::from(is_about_machines(member.identity.group()));
        }
        skipped
    }
}

impl<P: Clone> Baseline<P> {
    /// The old objects that each set is compared with.
    fn divided_like(self, new: &snapshot::Sets<P>) -> snapshot::Sets<P> {
        match self {
            Self::Manifests(Snapshot { mut sets, .. }) => {
                moves::follow(new, &mut sets);
                sets
            }
            Self::Cluster(stored) => {
                let stored = Vec::from_iter(stored.into_members());
                new.keys().map(|key| (key.clone(), stored.clone())).collect()
            }
        }
    }
}

impl<P: Provenance> ClusterSet<'_, P> {
    /// Judges a new object by nodegate's rules and by the cluster's. `None` if none of them apply.
    pub(crate) fn judge(&self, member: &Member<P>) -> Option<Judgement> {
        let new = member.object.unpack();
        let old = member.old.as_ref().map(Packed::unpack);
        let find_parameters = |[group, kind, namespace, name]: [&str; 4]| {
            self.find_parameters(&Identity::new(group, kind, namespace, name))
        };
        let judge_write = |change: Change<'_>| {
            let verdict = self.objects.judge(member, change);
            self.rules.judge(change, member.place.as_ref(), verdict, &find_parameters)
        };
        let change = Change { new: &new, old: old.as_ref() };
        let mut verdict = match replacement::judge(change, member.replaces_export, judge_write) {
            Some(verdict) => verdict,
            // The report has to show the repeated keys by which the other object is lost.
            None if member.place.has_swallowed_ours() => Verdict::default(),
            None => return None,
        };
        let variables = placeholders::excuse(&mut verdict, &new);
        Some(Judgement { object: new, verdict, variables })
    }

    /// The deleted objects about which a rule has something to say.
    pub(crate) fn judge_deletions(&self) -> impl Iterator<Item = (&Member<P>, Judgement)> {
        self.objects.deleted.iter().filter_map(|member| {
            let verdict = self.objects.judge_deletion(member)?;
            let object = member.object.unpack();
            Some((member, Judgement { object, verdict, variables: Vec::new() }))
        })
    }

    /// The object that a policy takes its parameters from. One that a flag names counts in any
    /// namespace, since such files seldom say where they are applied.
    fn find_parameters(&self, wanted: &Identity) -> Option<Packed> {
        let is_wanted = |member: &&Member<P>| {
            member.identity.kind() == wanted.kind() && member.identity.name() == wanted.name()
        };
        let found = self.objects.find(wanted).or_else(|| self.given_by_flag.iter().find(is_wanted));
        found.map(|member| member.object.clone())
    }
}

/// The CRDs and policies among `members`, and the objects that those read.
fn rules_among<P: Provenance>(members: &[Member<P>], given: Given) -> Vec<Source> {
    let rules = members.iter().filter(|member| ClusterRules::reads(member.identity.kind()));
    let source = |member: &Member<P>| Source {
        object: member.object.unpack(),
        file: member.place.source_file().to_owned(),
        given,
    };
    rules.map(source).collect()
}
