//! The objects of one set that bear on the machines of another, which gets copies of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::sites::{SetKey, Sets, Sides, is_blueprint};
use crate::adapters;
use crate::delivery::ClusterKey;
use crate::engine::{BundleKind, Fate, Member, describes_machines};
use crate::model::Id;

/// Above this many copies, a site borrows only classes, templates and Namespaces.
const MOST_BORROWED: usize = 200_000;

const MAY_BE_ITS_NAMESPACE: &str =
    "a Namespace of that name is deleted by something that may go to the same cluster";

struct Loan<P> {
    to: SetKey,
    copies: Sides<P>,
}

/// Gives each set a copy of what it may refer to, or lie in, among the objects of the others.
pub(super) fn borrow<P: Clone>(sets: &mut Sets<P>) {
    if sets.len() > 1 {
        // A set looks further afield only for what it still lacks.
        for find in [from_above, lost_namespaces, edited_classes] {
            find(sets).into_iter().for_each(|loan| grant(sets, loan));
        }
    }
}

fn grant<P>(sets: &mut Sets<P>, Loan { to, copies }: Loan<P>) {
    let sides = sets.entry(to).or_default();
    let own: HashSet<_> = sides.all().map(|member| member.identity.clone()).collect();
    let is_lacking = |member: &Member<P>| !own.contains(&member.identity);
    // An export stands beside the manifest of the same object.
    sides.old.extend(copies.old.into_iter().filter(|it| it.is_export || is_lacking(it)));
    sides.new.extend(copies.new.into_iter().filter(is_lacking));
}

fn copy_of<P: Clone>(member: &Member<P>) -> Member<P> {
    Member { is_borrowed: true, ..member.clone() }
}

/// What lies above the sites may belong to any of them.
fn from_above<P: Clone>(sets: &Sets<P>) -> Vec<Loan<P>> {
    let mut lenders = BTreeMap::new();
    let mut loans = Vec::new();
    for (key, sides) in sets {
        for site in key.site.ancestors().skip(1) {
            let above = SetKey { site: site.to_owned(), ..key.clone() };
            let Some((above, outer)) = sets.get_key_value(&above) else { continue };
            let lender = lenders.entry(above).or_insert_with(|| Lender::new(outer, sets.len()));
            loans.push(Loan { to: key.clone(), copies: lender.lend_to(sides) });
        }
    }
    loans
}

/// A Namespace that one set loses may be that of another which has none.
fn lost_namespaces<P: Clone>(sets: &Sets<P>) -> Vec<Loan<P>> {
    let is_namespace = |it: &&Member<P>| it.identity.kind() == "Namespace" && !it.is_borrowed;
    let mut loans = Vec::new();
    for (from, sides) in sets {
        let kept: HashSet<_> =
            sides.new.iter().filter(is_namespace).map(|it| &it.identity).collect();
        let may_be_deleted = |it: &&Member<P>| match it.fate {
            Fate::AsWritten => !kept.contains(&it.identity),
            Fate::AtRisk(_) => true,
            Fate::Unknown | Fate::Released | Fate::Spared => false,
        };
        for lost in sides.old.iter().filter(is_namespace).filter(may_be_deleted) {
            let is_inside = |it: &Member<P>| it.identity.namespace() == lost.identity.name();
            let others = sets.iter().filter(|(to, other)| {
                may_also_reach(lost, from, to) && other.new.iter().any(is_inside)
            });
            loans.extend(others.map(|(to, _)| {
                let copy = Member { fate: Fate::AtRisk(MAY_BE_ITS_NAMESPACE), ..copy_of(lost) };
                Loan { to: to.clone(), copies: Sides { old: vec![copy], new: Vec::new() } }
            }));
        }
    }
    loans
}

/// Whether an object of one set may be in the cluster of another too. Folders that nothing delivers
/// may be arranged by topic first, as in `namespaces/prod` beside `clusters/prod`.
fn may_also_reach<P>(member: &Member<P>, from: &SetKey, to: &SetKey) -> bool {
    let is_nested = to.site.starts_with(&from.site) || from.site.starts_with(&to.site);
    from.standing == to.standing
        && ClusterKey::may_be_same(from.cluster.as_ref(), to.cluster.as_ref())
        && (member.bundle.kind != BundleKind::Delivered || is_nested && from.cluster != to.cluster)
}

/// A Cluster cannot do without its class. If its own set has none of that name, one that is edited
/// in any other set may be it.
fn edited_classes<P: Clone>(sets: &Sets<P>) -> Vec<Loan<P>> {
    let mut loans = Vec::new();
    for (from, lender) in sets.iter().filter(|(_, it)| has_edited_blueprint(it)) {
        let classes = classes_among(own_blueprints(&lender.new));
        for (to, sides) in sets.iter().filter(|(to, _)| to.standing == from.standing) {
            if lacks_one_of(&classes, sides) {
                let copies = |members| own_blueprints(members).map(copy_of).collect();
                let copies = Sides { old: copies(&lender.old), new: copies(&lender.new) };
                loans.push(Loan { to: to.clone(), copies });
            }
        }
    }
    loans
}

fn own_blueprints<P>(members: &[Member<P>]) -> impl Iterator<Item = &Member<P>> {
    members.iter().filter(|member| is_blueprint(&member.identity) && !member.is_borrowed)
}

/// Whether a set has a class, and an edit of that or of a template.
fn has_edited_blueprint<P>(sides: &Sides<P>) -> bool {
    let old: HashMap<_, _> =
        own_blueprints(&sides.old).map(|it| (&it.identity, &it.object)).collect();
    own_blueprints(&sides.new).any(|new| new.identity.kind() == "ClusterClass")
        && own_blueprints(&sides.new)
            .any(|new| old.get(&new.identity).is_some_and(|old| **old != new.object))
}

pub(super) fn classes_among<'a, P: 'a>(
    members: impl Iterator<Item = &'a Member<P>>,
) -> HashSet<Id> {
    let classes = members.filter(|member| member.identity.kind() == "ClusterClass");
    classes.map(|class| Id::of(&class.object.unpack())).collect()
}

/// The objects that the Clusters among these members name, of which some are classes.
pub(super) fn named_by_clusters<P>(members: &[Member<P>]) -> impl Iterator<Item = Id> {
    let clusters = members.iter().filter(|member| member.identity.kind() == "Cluster");
    clusters.flat_map(|cluster| adapters::convert(&cluster.object.unpack()).targets())
}

fn lacks_one_of<P>(classes: &HashSet<Id>, sides: &Sides<P>) -> bool {
    let own = classes_among(sides.new.iter());
    !classes.is_subset(&own)
        && named_by_clusters(&sides.new).any(|it| classes.contains(&it) && !own.contains(&it))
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
            lent.copied().map(copy_of).collect()
        };
        Sides { old: copies(&self.old), new: copies(&self.new) }
    }
}
