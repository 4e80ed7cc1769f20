//! The effects of all the sets.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::loans::{classes_among, lacking, named_by};
use super::sites::is_blueprint;
use super::{Batch, ClusterSet, Provenance};
use crate::engine::Standing;
use crate::engine::plan::{Planned, cast_doubt, defer, release};
use crate::model::Id;
use crate::policy::{Action, Count};

const NOT_APPLIED: &str = "what is delivered leaves this file out, so nothing applies it";
const NOT_PRUNED: &str =
    "what is delivered did not list this file, so nothing prunes what has been applied from it";
const MAY_BE_APPLIED: &str =
    "the overlays that include it hide this change, but it may be applied by itself too";
const MAY_BE_USED: &str =
    "a class in another destination may use this template, or a namesake that is edited otherwise";

pub(crate) struct SetPlan<'s, 'a, P> {
    pub set: &'s ClusterSet<'a, P>,
    pub effects: Vec<Planned<'s, P>>,
}

impl<'a, P: Provenance> Batch<'a, P> {
    pub(crate) fn plan(&self) -> Vec<SetPlan<'_, 'a, P>> {
        let mut plans = Vec::new();
        // The files whose changes are known to wipe. The sets that are applied come first.
        let mut counted = HashSet::new();
        let lent_classes = LazyCell::new(|| self.lent_classes());
        let lacked = LazyCell::new(|| self.lacked_blueprints());
        for set in &self.sets {
            let mut effects = set.objects.plan();
            // A class speaks for its Clusters only if none is in view, and those of a site are.
            effects.retain(|Planned { member, .. }| {
                member.identity.kind() != "ClusterClass"
                    || !lent_classes.contains(&Id::of(&member.object.unpack()))
            });
            doubt_disputed_templates(&mut effects, |id| lacked.contains(&(set.standing, id)));
            let file = |planned: &Planned<'_, P>| planned.member.place.source_file().to_owned();
            // Only an edit counts where there is no telling that the object has ever been applied.
            let is_wiping_edit =
                |it: &Planned<'_, P>| it.effect.action.wipes() && it.member.old.is_some();
            let is_unlisted_removal = |it: &Planned<'_, P>| {
                it.effect.action.wipes()
                    && it.member.bundle.doubt.is_some()
                    && set.objects.is_deleted(it.member)
            };
            match set.standing {
                Standing::Applied => {
                    counted.extend(effects.iter().filter(|it| is_wiping_edit(it)).map(file))
                }
                Standing::Possible => {
                    effects.retain(|it| is_wiping_edit(it) && !counted.contains(&file(it)));
                    effects.iter_mut().for_each(|it| cast_doubt(&mut it.effect, MAY_BE_APPLIED));
                }
                Standing::Dormant => {
                    effects.retain(|it| is_wiping_edit(it) || is_unlisted_removal(it));
                    let removed = effects.iter_mut().filter(|it| is_unlisted_removal(it));
                    removed.for_each(|it| release(&mut it.effect, NOT_PRUNED));
                    let unapplied =
                        effects.iter_mut().filter(|it| it.member.bundle.doubt.is_none());
                    unapplied.for_each(|it| defer(&mut it.effect, NOT_APPLIED));
                }
            }
            plans.push(SetPlan { set, effects });
        }
        plans
    }

    /// The classes and templates that some set names, and neither has nor could borrow.
    fn lacked_blueprints(&self) -> HashSet<(Standing, Id)> {
        let mut lacked = HashSet::new();
        for set in &self.sets {
            lacked.extend(lacking(&set.objects.members).map(|id| (set.standing, id)));
        }
        lacked
    }

    /// The classes that some site borrows for a Cluster of its own.
    fn lent_classes(&self) -> HashSet<Id> {
        let mut lent = HashSet::new();
        for set in &self.sets {
            let members = &set.objects.members;
            let borrowed = classes_among(members.iter().filter(|member| member.is_borrowed));
            if !borrowed.is_empty() {
                let named = named_by("Cluster", members);
                lent.extend(named.filter(|target| borrowed.contains(target)));
            }
        }
        lent
    }
}

/// An edited template that a class still lacks was not lent, since there are rivals for its name.
/// Its edit may then roll machines that its own set does not show.
fn doubt_disputed_templates<P>(effects: &mut [Planned<'_, P>], is_lacked: impl Fn(Id) -> bool) {
    for Planned { member, effect } in effects {
        let seems_harmless = effect.action == Action::Deferred && is_blueprint(&member.identity);
        if seems_harmless && is_lacked(Id::of(&member.object.unpack())) {
            effect.action = Action::Replace;
            effect.machines = Count::Unknown;
            MAY_BE_USED.clone_into(&mut effect.note);
        }
    }
}
