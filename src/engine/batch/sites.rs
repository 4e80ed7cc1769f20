//! Which objects go to one cluster.
//!
//! Files seldom say to which cluster they are applied. But a cluster cannot hold one object twice,
//! so two files that have the same object go to two clusters. The folders in which their paths
//! part are called sites. What lies above the sites may belong to any of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::delivery;
use crate::engine::{Bundle, BundleKind, Fate, Identity, Member, Standing, describes_machines};

/// Above this many copies, a site borrows only classes, templates and Namespaces.
const MOST_BORROWED: usize = 200_000;

const MAY_BE_ITS_NAMESPACE: &str =
    "a Namespace of that name is deleted in a folder that may go to the same cluster";

/// Says which objects are judged together. A set has the same key before and after a change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SetKey {
    pub standing: Standing,
    /// Empty for what lies in no site.
    pub site: PathBuf,
    pub cluster: Option<String>,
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
            (cluster, site) => cluster.clone().or(site),
        }
    }
}

impl<P> Default for Sides<P> {
    fn default() -> Self {
        Self { old: Vec::new(), new: Vec::new() }
    }
}

impl<P> Sides<P> {
    fn all(&self) -> impl Iterator<Item = &Member<P>> {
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

fn is_blueprint(identity: &Identity) -> bool {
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

/// Gives each site a copy of what it may refer to among the objects above it.
pub(super) fn borrow<P: Clone>(sets: &mut Sets<P>) {
    let mut lenders = BTreeMap::new();
    let mut loans = Vec::new();
    for (key, sides) in sets.iter() {
        for site in key.site.ancestors().skip(1) {
            let above = SetKey { site: site.to_owned(), ..key.clone() };
            let Some((above, outer)) = sets.get_key_value(&above) else { continue };
            let lender = lenders.entry(above).or_insert_with(|| Lender::new(outer, sets.len()));
            loans.push((key.clone(), lender.lend_to(sides)));
        }
    }
    loans.extend(lost_namespaces(sets));
    for (key, loan) in loans {
        let sides = sets.entry(key).or_default();
        let own: HashSet<_> = sides.all().map(|member| member.identity.clone()).collect();
        let is_lacking = |member: &Member<P>| !own.contains(&member.identity);
        // An export stands beside the manifest of the same object.
        sides.old.extend(loan.old.into_iter().filter(|it| it.is_export || is_lacking(it)));
        sides.new.extend(loan.new.into_iter().filter(is_lacking));
    }
}

/// Folders that nothing delivers may be arranged by topic first, as in `namespaces/prod` beside
/// `clusters/prod`. So a Namespace that one site loses may be that of any other which has none.
fn lost_namespaces<P: Clone>(sets: &Sets<P>) -> Vec<(SetKey, Sides<P>)> {
    let is_namespace = |it: &&Member<P>| it.identity.kind() == "Namespace";
    let mut loans = Vec::new();
    for (from, sides) in sets.iter().filter(|(key, _)| key.site.file_name().is_some()) {
        let kept: HashSet<_> =
            sides.new.iter().filter(is_namespace).map(|it| &it.identity).collect();
        let undelivered = sides.old.iter().filter(|it| it.bundle.kind != BundleKind::Delivered);
        for lost in undelivered.filter(is_namespace).filter(|it| !kept.contains(&it.identity)) {
            let is_inside = |it: &Member<P>| it.identity.namespace() == lost.identity.name();
            let is_apart =
                |to: &SetKey| !to.site.starts_with(&from.site) && to.standing == from.standing;
            let others =
                sets.iter().filter(|(to, other)| is_apart(to) && other.new.iter().any(is_inside));
            loans.extend(others.map(|(to, _)| {
                let fate = Fate::AtRisk(MAY_BE_ITS_NAMESPACE);
                let copy = Member { is_borrowed: true, fate, ..lost.clone() };
                (to.clone(), Sides { old: vec![copy], new: Vec::new() })
            }));
        }
    }
    loans
}

/// The objects above some sites, by who may borrow them.
struct Lender<'a, P> {
    old: Shelves<'a, P>,
    new: Shelves<'a, P>,
}

/// Objects by the namespace whose sites may need them. Under `None` are those that any site may.
type Shelves<'a, P> = HashMap<Option<&'a str>, Vec<&'a Member<P>>>;

impl<'a, P: Clone> Lender<'a, P> {
    fn new(outer: &'a Sides<P>, borrowers: usize) -> Self {
        let classes = outer.all().filter(|member| member.identity.kind() == "ClusterClass");
        let with_classes: HashSet<_> = classes.map(|class| class.identity.namespace()).collect();
        let lends_all = outer.all().count().saturating_mul(borrowers) <= MOST_BORROWED;
        let shelve = |members: &'a [Member<P>]| {
            let mut shelves = Shelves::new();
            for member in members {
                let identity = &member.identity;
                let namespace = identity.namespace();
                let shelf = match identity.kind() {
                    "Namespace" => Some(identity.name()),
                    "CustomResourceDefinition" if lends_all => None,
                    _ if is_blueprint(identity) && with_classes.contains(namespace) => None,
                    _ if is_blueprint(identity) => Some(namespace),
                    kind if lends_all
                        && (kind == "Secret"
                            || describes_machines(identity.group(), identity.kind())) =>
                    {
                        Some(namespace)
                    }
                    _ => continue,
                };
                shelves.entry(shelf).or_default().push(member);
            }
            shelves
        };
        let mut lender = Self { old: shelve(&outer.old), new: shelve(&outer.new) };
        lender.keep_only_deleted_definitions(outer);
        lender
    }

    /// A CRD is large, and matters to a site only by taking its objects with it.
    fn keep_only_deleted_definitions(&mut self, outer: &Sides<P>) {
        let kept: HashSet<_> = outer.new.iter().map(|member| &member.identity).collect();
        for shelf in [&mut self.old, &mut self.new].into_iter().filter_map(|it| it.get_mut(&None)) {
            shelf.retain(|it| is_blueprint(&it.identity) || !kept.contains(&it.identity));
        }
    }

    fn lend_to(&self, site: &Sides<P>) -> Sides<P> {
        let namespaces = site.all().map(|member| match member.identity.kind() {
            "Namespace" => Some(member.identity.name()),
            _ => Some(member.identity.namespace()),
        });
        let wanted = BTreeSet::from_iter(namespaces.chain([None]));
        let copies = |shelves: &Shelves<'a, P>| {
            let lent = wanted.iter().filter_map(|shelf| shelves.get(shelf)).flatten();
            lent.map(|member| Member { is_borrowed: true, ..(*member).clone() }).collect()
        };
        Sides { old: copies(&self.old), new: copies(&self.new) }
    }
}
