//! The objects of one set that bear on the machines of another, which gets copies of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::sites::{SetKey, Sets, Sides, is_blueprint};
use crate::adapters;
use crate::delivery::ClusterKey;
use crate::engine::{BundleKind, Fate, Member, Standing, describes_machines};
use crate::model::Id;
use crate::policy::{Json, Packed};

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
        for find in [from_above, lost_namespaces, edited_blueprints] {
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

/// A Cluster cannot do without its class, nor a class without its templates. If their own set has
/// none of that name, one in any other set with edits may be it.
fn edited_blueprints<P: Clone>(sets: &Sets<P>) -> Vec<Loan<P>> {
    let editors = Vec::from_iter(sets.iter().filter_map(|(key, sides)| Editor::new(key, sides)));
    if editors.is_empty() {
        return Vec::new();
    }
    let lenders = lenders_among(&editors);
    let mut loans = Vec::new();
    for (to, sides) in sets {
        let mut asked = HashSet::new();
        for id in lacking(&sides.new) {
            let Some(lender) = lenders.get(&(to.standing, id.clone())) else { continue };
            let share = Share::for_want_of(&id);
            if asked.insert((lender.key, share.clone())) {
                loans.push(Loan { to: to.clone(), copies: lender.copies_of(&share) });
            }
        }
    }
    loans
}

/// What one loan holds. A class comes with all that lies beside it, and a template comes alone, so
/// that its neighbours hide no edit of their namesakes in a third set.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Share {
    Everything,
    Template(Id),
}

impl Share {
    fn for_want_of(id: &Id) -> Self {
        if id.kind == "ClusterClass" { Self::Everything } else { Self::Template(id.clone()) }
    }

    fn has(&self, id: &Id) -> bool {
        match self {
            Self::Everything => true,
            Self::Template(template) => template == id,
        }
    }
}

/// A set in which the spec of a class or a template is edited.
struct Editor<'a, P> {
    key: &'a SetKey,
    sides: &'a Sides<P>,
    edits: Vec<SpecEdit>,
}

impl<'a, P: Clone> Editor<'a, P> {
    fn new(key: &'a SetKey, sides: &'a Sides<P>) -> Option<Self> {
        let edits = Vec::from_iter(edits_of_blueprints(sides));
        (!edits.is_empty()).then_some(Self { key, sides, edits })
    }

    /// What it has edited, and all its classes, since any of them may use an edited template.
    fn offers(&self) -> HashSet<Id> {
        let mut offers = classes_among(own_blueprints(&self.sides.new));
        offers.extend(self.edits.iter().map(|edit| edit.id.clone()));
        offers
    }

    fn edits_of(&self, share: &Share) -> impl Iterator<Item = &SpecEdit> {
        self.edits.iter().filter(|edit| share.has(&edit.id))
    }

    fn copies_of(&self, share: &Share) -> Sides<P> {
        let is_lent = |member: &&Member<P>| share.has(&Id::of(&member.object.unpack()));
        let copies = |members| own_blueprints(members).filter(is_lent).map(copy_of).collect();
        Sides { old: copies(&self.sides.old), new: copies(&self.sides.new) }
    }
}

/// The set that lends each class or template. One that several sets edit differently is not
/// lent, so that each of them reports its own edit.
fn lenders_among<'e, 'a, P: Clone>(
    editors: &'e [Editor<'a, P>],
) -> HashMap<(Standing, Id), &'e Editor<'a, P>> {
    let mut lenders = HashMap::new();
    let mut disputed = HashSet::new();
    for editor in editors {
        for id in editor.offers() {
            let offer = (editor.key.standing, id.clone());
            let first = lenders.entry(offer.clone()).or_insert(editor);
            let share = Share::for_want_of(&id);
            if first.edits_of(&share).ne(editor.edits_of(&share)) {
                disputed.insert(offer);
            }
        }
    }
    lenders.retain(|offer, _| !disputed.contains(offer));
    lenders
}

fn own_blueprints<P>(members: &[Member<P>]) -> impl Iterator<Item = &Member<P>> {
    members.iter().filter(|member| is_blueprint(&member.identity) && !member.is_borrowed)
}

/// The old and the new spec of a class or a template.
#[derive(PartialEq)]
struct SpecEdit {
    id: Id,
    old: Value,
    new: Value,
}

fn edits_of_blueprints<P>(sides: &Sides<P>) -> impl Iterator<Item = SpecEdit> {
    let old: HashMap<_, _> =
        own_blueprints(&sides.old).map(|it| (&it.identity, &it.object)).collect();
    let spec = |object: &Packed| object.unpack().at("spec").clone();
    own_blueprints(&sides.new).filter_map(move |new| {
        let old = old.get(&new.identity).filter(|old| ***old != new.object)?;
        let id = Id::of(&new.object.unpack());
        Some(SpecEdit { id, old: spec(old), new: spec(&new.object) }).filter(|it| it.old != it.new)
    })
}

fn ids_of<'a, P: 'a>(members: impl Iterator<Item = &'a Member<P>>) -> HashSet<Id> {
    members.map(|member| Id::of(&member.object.unpack())).collect()
}

pub(super) fn classes_among<'a, P: 'a>(
    members: impl Iterator<Item = &'a Member<P>>,
) -> HashSet<Id> {
    ids_of(members.filter(|member| member.identity.kind() == "ClusterClass"))
}

/// The objects that the members of one kind name.
pub(super) fn named_by<P>(kind: &str, members: &[Member<P>]) -> impl Iterator<Item = Id> {
    let holders = members.iter().filter(move |member| member.identity.kind() == kind);
    holders.flat_map(|holder| adapters::convert(&holder.object.unpack()).targets())
}

/// What the Clusters and classes of a set name, and is none of its classes or templates.
pub(super) fn lacking<P>(members: &[Member<P>]) -> impl Iterator<Item = Id> {
    let own = ids_of(members.iter().filter(|member| is_blueprint(&member.identity)));
    let named = named_by("Cluster", members).chain(named_by("ClusterClass", members));
    named.filter(move |id| !own.contains(id))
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
