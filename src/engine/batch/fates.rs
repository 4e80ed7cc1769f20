//! What becomes of an object that leaves its bundle, which depends on how that is delivered.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::sites::Sides;
use crate::delivery::Removal;
use crate::engine::{Bundle, BundleKind, Condition, Fate, Member};

const TAKEN_OVER: &str = "what applied it until now may prune it before another has taken it \
                          over; first stop the former from deleting it";
const NOW_INCLUDED: &str =
    "another kustomization now includes its own, which may no longer be applied by itself";
const PATH_MISSING: &str = "the folder that is to be delivered is gone, so it may be pruned";

/// Gives each old object of a set its fate. `successors` are the bundles of the new side.
pub(super) fn decide<P>(sides: &mut Sides<P>, successors: &HashMap<usize, Arc<Bundle>>) {
    let in_set: HashSet<_> = sides.new.iter().map(|new| &new.identity).collect();
    let in_bundle: HashSet<_> =
        sides.new.iter().map(|new| (new.bundle.id, &new.identity)).collect();
    for old in sides.old.iter_mut().filter(|old| !old.is_export) {
        let successor = successors.get(&old.bundle.id).map(Arc::as_ref);
        if in_bundle.contains(&(old.bundle.id, &old.identity)) {
            if let Some(Condition::AtRisk(why)) = successor.map(|successor| successor.condition)
                && of_leaver(old, None) == Fate::AsWritten
            {
                old.fate = Fate::AtRisk(why);
            }
            continue;
        }
        let fate = of_leaver(old, successor);
        old.fate = match fate {
            _ if !in_set.contains(&old.identity) => fate,
            Fate::AsWritten if prunes_what_moves(&old.bundle, successor) => {
                Fate::AtRisk(TAKEN_OVER)
            }
            _ => Fate::AsWritten,
        };
    }
}

/// The fate of an object that no other bundle takes over.
fn of_leaver<P>(old: &Member<P>, successor: Option<&Bundle>) -> Fate {
    let (handling, removal) = match successor {
        Some(successor) => (successor.handling, Removal::LeftTheSource),
        None => (old.bundle.handling, Removal::DelivererIsDeleted),
    };
    let condition = successor.unwrap_or(&old.bundle).condition;
    match condition {
        Condition::Incomplete => Fate::Unknown,
        _ if successor.is_some_and(|it| it.standing != old.bundle.standing) => {
            Fate::AtRisk(NOW_INCLUDED)
        }
        Condition::LeftBehind => Fate::Released,
        _ if !handling.deletes(&old.object.unpack(), removal) => Fate::Released,
        _ if handling.is_suspended && successor.is_some() => Fate::Spared,
        Condition::Missing => Fate::AtRisk(PATH_MISSING),
        Condition::Whole | Condition::AtRisk(_) => Fate::AsWritten,
    }
}

/// Two things that apply and prune by themselves do not wait for each other. Files that nothing
/// delivers are applied as one, and a folder that is gone may only have been renamed.
fn prunes_what_moves(bundle: &Bundle, successor: Option<&Bundle>) -> bool {
    match bundle.kind {
        BundleKind::File => false,
        BundleKind::Kustomization | BundleKind::Chart => {
            successor.is_some_and(|it| it.standing == bundle.standing)
        }
        BundleKind::Delivered => true,
    }
}
