//! An object may change its set only because the files are arranged anew. Then it is compared with
//! its older self. One that goes to another site is deleted in the first, and made in the second.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::sites::{SetKey, Sets, Sides};
use crate::engine::{BundleKind, Fate, Identity, Member, Standing};

const NEW_DESTINATION: &str =
    "it gets another destination, which may or may not be the same cluster";

/// A new object that its set did not have.
struct Arrival<'a, P> {
    set: &'a SetKey,
    member: &'a Member<P>,
}

/// An old object that is to be compared in another set.
struct Move<P> {
    from: SetKey,
    to: SetKey,
    member: Member<P>,
}

/// Moves each old object that has left its set into the sets that have taken it over.
pub(super) fn follow<P: Clone>(sets: &mut Sets<P>) {
    if sets.len() <= 1 {
        return;
    }
    let mut moved = HashMap::<_, HashSet<_>>::new();
    for Move { from, to, member } in find_moves(sets) {
        moved.entry(from).or_default().insert(member.identity.clone());
        sets.entry(to).or_default().old.push(member);
    }
    for (key, identities) in moved {
        sets.entry(key).or_default().old.retain(|old| !identities.contains(&old.identity));
    }
}

fn find_moves<P: Clone>(sets: &Sets<P>) -> Vec<Move<P>> {
    let arrivals = arrivals(sets);
    let mut moves = Vec::new();
    for (from, sides) in sets {
        let kept = identities(&sides.new);
        let new_name = new_name_of(from, sides, sets, &arrivals);
        for old in sides.old.iter().filter(|old| !kept.contains(&old.identity)) {
            let candidates = arrivals.get(&old.identity).into_iter().flatten();
            let mut heirs = Vec::from_iter(candidates.filter(|arrival| {
                new_name == Some(&arrival.set.site) && arrival.set.cluster == from.cluster
                    || may_take_over(arrival, from, old)
            }));
            if let Some(same) = heirs.iter().find(|heir| heir.member.object == old.object) {
                heirs = vec![same];
            }
            for heir in heirs {
                let mut member = old.clone();
                if is_delivered(old) && heir.set.cluster != from.cluster {
                    member.fate = Fate::AtRisk(NEW_DESTINATION);
                }
                moves.push(Move { from: from.clone(), to: heir.set.clone(), member });
            }
        }
    }
    moves
}

fn arrivals<P>(sets: &Sets<P>) -> HashMap<&Identity, Vec<Arrival<'_, P>>> {
    let mut arrivals = HashMap::<_, Vec<_>>::new();
    for (set, sides) in sets {
        let had = identities(&sides.old);
        for member in sides.new.iter().filter(|member| !had.contains(&member.identity)) {
            arrivals.entry(&member.identity).or_default().push(Arrival { set, member });
        }
    }
    arrivals
}

fn may_take_over<P>(arrival: &Arrival<'_, P>, from: &SetKey, old: &Member<P>) -> bool {
    let to = arrival.set;
    let is_same_site = to.site.starts_with(&from.site) || from.site.starts_with(&to.site);
    let may_be_same_cluster = to.cluster == from.cluster
        || !is_delivered(old)
        || old.bundle.id == arrival.member.bundle.id;
    // What has been applied by hand may have gone to any cluster, until something delivers it.
    let is_adopted = !is_delivered(old) && is_delivered(arrival.member);
    let may_have_been_applied = from.standing == Standing::Dormant && old.bundle.doubt.is_some();
    (to.standing == from.standing || may_have_been_applied && to.standing == Standing::Applied)
        && (old.is_export || is_adopted || is_same_site && may_be_same_cluster)
}

/// A site that is gone has only been renamed if a new site has its name in another folder, or has
/// exactly its objects.
fn new_name_of<'a, P>(
    key: &SetKey,
    gone: &Sides<P>,
    sets: &'a Sets<P>,
    arrivals: &HashMap<&Identity, Vec<Arrival<'a, P>>>,
) -> Option<&'a PathBuf> {
    if !gone.new.is_empty() {
        return None;
    }
    let first = arrivals.get(&gone.old.first()?.identity)?;
    let candidates = BTreeSet::from_iter(first.iter().map(|arrival| arrival.set));
    let is_new = |other: &&SetKey| {
        other.standing == key.standing && sets.get(*other).is_some_and(|it| it.old.is_empty())
    };
    let has_same_name = |other: &&SetKey| other.site.file_name() == key.site.file_name();
    let has_same_objects = |other: &&SetKey| {
        gone.old.iter().all(|old| {
            let mut namesakes = arrivals.get(&old.identity).into_iter().flatten();
            namesakes.any(|arrival| arrival.set == *other && arrival.member.object == old.object)
        })
    };
    let new_sites = || candidates.iter().copied().filter(is_new);
    let renamed = new_sites().find(has_same_name).or_else(|| new_sites().find(has_same_objects));
    renamed.map(|other| &other.site)
}

fn is_delivered<P>(member: &Member<P>) -> bool {
    member.bundle.kind == BundleKind::Delivered
}

fn identities<P>(members: &[Member<P>]) -> HashSet<&Identity> {
    members.iter().map(|member| &member.identity).collect()
}
