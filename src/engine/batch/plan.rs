//! The effects of all the sets.

use std::collections::HashSet;

use super::{Batch, ClusterSet, Provenance};
use crate::engine::Standing;
use crate::engine::plan::{Planned, cast_doubt, defer};

const NOT_APPLIED: &str = "what is delivered leaves this file out, so nothing applies it";
const MAY_BE_APPLIED: &str =
    "the overlays that include it hide this change, but it may be applied by itself too";

pub(crate) struct SetPlan<'s, 'a, P> {
    pub set: &'s ClusterSet<'a, P>,
    pub effects: Vec<Planned<'s, P>>,
}

impl<'a, P: Provenance> Batch<'a, P> {
    pub(crate) fn plan(&self) -> Vec<SetPlan<'_, 'a, P>> {
        let mut plans = Vec::new();
        // The files whose changes are known to wipe. The sets that are applied come first.
        let mut counted = HashSet::new();
        for set in &self.sets {
            let mut effects = set.objects.plan();
            let file = |planned: &Planned<'_, P>| planned.member.place.source_file().to_owned();
            // Only an edit counts where there is no telling that the object has ever been applied.
            let is_wiping_edit =
                |it: &Planned<'_, P>| it.effect.action.wipes() && it.member.old.is_some();
            match set.standing {
                Standing::Applied => {
                    counted.extend(effects.iter().filter(|it| is_wiping_edit(it)).map(file))
                }
                Standing::Possible => {
                    effects.retain(|it| is_wiping_edit(it) && !counted.contains(&file(it)));
                    effects.iter_mut().for_each(|it| cast_doubt(&mut it.effect, MAY_BE_APPLIED));
                }
                Standing::Dormant => {
                    effects.retain(is_wiping_edit);
                    let unapplied =
                        effects.iter_mut().filter(|it| it.member.bundle.doubt.is_none());
                    unapplied.for_each(|it| defer(&mut it.effect, NOT_APPLIED));
                }
            }
            plans.push(SetPlan { set, effects });
        }
        plans
    }
}
