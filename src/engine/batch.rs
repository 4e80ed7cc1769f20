//! Judges all the manifests of one command. They are divided into sets, and the objects of a set
//! stand in for the cluster to which they are applied.
//!
//! Whoever reads the files says which bundle each object belongs to. Nothing here knows how the
//! objects were read or rendered.

mod fates;
mod loans;
mod moves;
mod plan;
mod rules;
mod sites;
mod snapshot;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

pub(crate) use self::plan::SetPlan;
use self::rules::{SetRules, SharedRules};
use self::sites::{Sets, Sides};
pub(crate) use self::snapshot::{Snapshot, in_namespace};
use super::machine_kinds::is_about_machines;
use super::{
    BundleKind, Change, Identity, Member, ObjectSet, Standing, Verdict, placeholders, replacement,
};
use crate::config::Config;
use crate::policy::{Cause, Packed, Protection, Related};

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
    standing: Standing,
    rules: SetRules,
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
        let Snapshot { members, bundles, untyped_documents } = input.new;
        let given_by_flag: Arc<[_]> = input.cluster_rules.members.into();
        let shared_rules = SharedRules::new(&members, &given_by_flag);
        let prunes =
            matches!(input.baseline, Baseline::Manifests(_)) && !input.has_unreadable_parts;
        let divided = match input.baseline {
            Baseline::Manifests(old) => {
                let mut sets = sites::divide(Sides { old: old.members, new: members });
                moves::follow(&mut sets);
                sets.values_mut().for_each(|sides| fates::decide(sides, &bundles));
                loans::borrow(&mut sets);
                sets
            }
            Baseline::Cluster(stored) => beside_cluster(members, &stored.members),
        };
        let sets = divided.into_iter().map(|(key, Sides { old, new })| ClusterSet {
            name: key.name(),
            standing: key.standing,
            rules: shared_rules.for_set(&new),
            objects: ObjectSet::new(new, old, prunes, config, now),
            given_by_flag: given_by_flag.clone(),
        });
        Self { sets: sets.collect(), untyped_documents }
    }

    /// Each new object once, with its set.
    pub(crate) fn members(&self) -> impl Iterator<Item = (&ClusterSet<'a, P>, &Member<P>)> {
        let judged = self.sets.iter().filter(|set| set.standing != Standing::Possible);
        let members = judged.flat_map(|set| set.objects.members.iter().map(move |it| (set, it)));
        members.filter(|(_, member)| !member.is_borrowed)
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

/// Compares each set with all that a cluster holds. A set that is sent elsewhere may be meant for
/// this cluster all the same, which shows in the objects that the two have in common.
fn beside_cluster<P: Clone>(members: Vec<Member<P>>, stored: &[Member<P>]) -> Sets<P> {
    let mut sets = sites::divide(Sides { old: Vec::new(), new: members });
    loans::borrow(&mut sets);
    let is_stored: HashSet<_> = stored.iter().map(|member| &member.identity).collect();
    for (key, sides) in &mut sets {
        let is_here =
            key.cluster.is_none() || sides.new.iter().any(|it| is_stored.contains(&it.identity));
        sides.old = if is_here { stored.to_vec() } else { sides.new.clone() };
    }
    sets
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
            let rules = self.rules.of(&member.bundle);
            rules.judge(change, member.place.as_ref(), verdict, &find_parameters)
        };
        let change = Change { new: &new, old: old.as_ref() };
        let guarded = (self.standing == Standing::Applied).then(|| self.objects.guard(change));
        let verdicts =
            replacement::judge(member, change, judge_write).into_iter().chain(guarded.flatten());
        let mut verdict = match verdicts.reduce(Verdict::and) {
            Some(verdict) => verdict,
            // The report has to show the repeated keys by which the other object is lost.
            None if member.place.has_swallowed_ours() => Verdict::default(),
            None => return None,
        };
        self.doubt_guesses(member, &mut verdict);
        let variables = placeholders::excuse(&mut verdict, &new);
        Some(Judgement { object: new, verdict, variables })
    }

    /// A finding only warns if it rests on a guess: that a chart is used with the values that lie
    /// beside it, or that two folders go to one cluster. A wipe is still denied.
    fn doubt_guesses(&self, member: &Member<P>, verdict: &mut Verdict) {
        let may_be_elsewhere = |Related { resource, namespace, name, .. }: &Related| {
            let identity = Identity::new(resource.group, resource.kind, namespace, name);
            let other = self.objects.find(&identity);
            other.is_some_and(|it| it.is_borrowed || !it.bundle.is_surely_with(&member.bundle))
        };
        for finding in &mut verdict.findings {
            let is_guess = member.bundle.kind == BundleKind::Chart
                || finding.related.iter().any(may_be_elsewhere);
            let is_guard = finding.rule.protection != Protection::Waivable
                && finding.cause != Cause::Duplicate;
            finding.certain_if(!is_guess || is_guard);
        }
        verdict.findings.sort_by_key(|finding| finding.severity);
    }

    /// The deleted objects about which a rule has something to say.
    pub(crate) fn judge_deletions(&self) -> impl Iterator<Item = (&Member<P>, Judgement)> {
        let is_judged = |it: &&Member<P>| self.standing == Standing::Applied && !it.is_borrowed;
        self.objects.deleted.iter().filter(is_judged).filter_map(|member| {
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
