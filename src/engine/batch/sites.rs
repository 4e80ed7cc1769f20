//! Which objects go to one cluster.
//!
//! Files seldom say to which cluster they are applied. But a cluster cannot hold one object twice,
//! so two files that have the same object go to two clusters. The folders in which their paths
//! part are called sites. What lies above the sites may belong to any of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::delivery::{self, ClusterKey};
use crate::engine::{Bundle, Identity, Member, Standing, describes_machines};

/// Says which objects are judged together. A set has the same key before and after a change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SetKey {
    pub standing: Standing,
    /// Empty for what lies in no site.
    pub site: PathBuf,
    pub cluster: Option<ClusterKey>,
}

/// The objects of one set, before and after the change.
pub(super) struct Sides<P> {
    pub old: Vec<Member<P>>,
    pub new: Vec<Member<P>>,
}

pub(super) type Sets<P> = BTreeMap<SetKey, Sides<P>>;

impl SetKey {
    /// What the reader knows the cluster by. It is `None` if there is nothing to tell it from.
    pub(super) fn name(&self) -> Option<String> {
        let site = Some(self.site.display().to_string()).filter(|site| !site.is_empty());
        match (&self.cluster, site) {
            (Some(cluster), Some(site)) => Some(format!("{cluster} of {site}")),
            (cluster, site) => cluster.as_ref().map(ClusterKey::to_string).or(site),
        }
    }
}

impl<P> Default for Sides<P> {
    fn default() -> Self {
        Self { old: Vec::new(), new: Vec::new() }
    }
}

impl<P> Sides<P> {
    pub(super) fn all(&self) -> impl Iterator<Item = &Member<P>> {
        self.old.iter().chain(&self.new)
    }
}

pub(super) fn divide<P>(objects: Sides<P>) -> Sets<P> {
    let sites = HashSet::from_iter(sites_of(&objects.old).chain(sites_of(&objects.new)));
    let mut sets = Sets::new();
    for member in objects.old {
        sets.entry(key_of(&member.bundle, &sites)).or_default().old.push(member);
    }
    for member in objects.new {
        sets.entry(key_of(&member.bundle, &sites)).or_default().new.push(member);
    }
    sets
}

fn key_of(bundle: &Bundle, sites: &HashSet<PathBuf>) -> SetKey {
    let site = bundle.home.ancestors().find(|folder| sites.contains(*folder));
    SetKey {
        standing: bundle.standing,
        site: site.map(Path::to_owned).unwrap_or_default(),
        cluster: bundle.cluster.clone(),
    }
}

/// The sites that the objects of one side show. A site may be given more than once.
fn sites_of<P>(members: &[Member<P>]) -> impl Iterator<Item = PathBuf> {
    let mut namesakes = HashMap::<_, Vec<&Member<P>>>::new();
    for member in members.iter().filter(|member| marks_a_cluster(member)) {
        let Bundle { standing, cluster, .. } = &*member.bundle;
        namesakes.entry((standing, cluster, &member.identity)).or_default().push(member);
    }
    namesakes.into_values().filter(|copies| !is_shared(copies)).flat_map(|copies| {
        let homes = BTreeSet::from_iter(copies.iter().map(|copy| copy.bundle.home.as_path()));
        let neighbours = homes.iter().zip(homes.iter().skip(1));
        Vec::from_iter(neighbours.flat_map(|(one, other)| where_they_part(one, other)))
    })
}

/// Many folders of one cluster may each have their Namespace or a Secret, so those say nothing.
fn marks_a_cluster<P>(member: &Member<P>) -> bool {
    let Member { identity, is_export, .. } = member;
    let is_telling = describes_machines(identity.group(), identity.kind())
        || delivery::delivers(identity.group(), identity.kind());
    is_telling && identity.is_named() && !is_export
}

pub(super) fn is_blueprint(identity: &Identity) -> bool {
    identity.kind() == "ClusterClass" || identity.kind().ends_with("Template")
}

/// Whether these are exact copies of a class or a template, which one cluster may get many times.
fn is_shared<P>(copies: &[&Member<P>]) -> bool {
    let Some((first, others)) = copies.split_first() else { return true };
    is_blueprint(&first.identity) && others.iter().all(|other| other.object == first.object)
}

/// For `a/b/c` and `a/d`, these are `a/b` and `a/d`.
fn where_they_part(one: &Path, other: &Path) -> [PathBuf; 2] {
    let shared = one.components().zip(other.components()).take_while(|(a, b)| a == b).count();
    [one, other].map(|home| home.components().take(shared + 1).collect())
}
