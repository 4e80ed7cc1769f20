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
    let heirs: HashMap<_, _> = sides.new.iter().map(|new| (&new.identity, &*new.bundle)).collect();
    let old_bundles: HashSet<_> = sides.old.iter().map(|old| old.bundle.id).collect();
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
        let Some(heir) = heirs.get(&old.identity) else {
            old.fate = fate;
            continue;
        };
        let goes_to_other_root = heir.kind == old.bundle.kind
            && old_bundles.contains(&heir.id)
            && !old.bundle.home.starts_with(&heir.home);
        let is_pruned = match old.bundle.kind {
            // Files that nothing delivers are applied as one.
            BundleKind::File => false,
            // A folder that is gone may only have been renamed, or taken into the one above it.
            BundleKind::Kustomization | BundleKind::Chart => {
                successor.map_or(goes_to_other_root, |it| it.standing == old.bundle.standing)
            }
            BundleKind::Delivered => true,
        };
        let is_at_risk = is_pruned && fate == Fate::AsWritten;
        old.fate = if is_at_risk { Fate::AtRisk(TAKEN_OVER) } else { Fate::AsWritten };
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
