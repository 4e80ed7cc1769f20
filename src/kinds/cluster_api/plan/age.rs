//! The machines that are replaced for their age: `rollout.after` and `rollout.before`.
//!
//! It mirrors `ShouldRolloutAfter` and `ShouldRolloutBefore` in cluster-api's
//! `util/collections/machine_filters.go`, and `FindNewAndOldMachineSets` for deployments.

use jiff::{SignedDuration, Timestamp};

use super::rollout::{GroupChange, Reach, Reason};
use crate::model::Part;
use crate::model::group::label;
use crate::model::machine::Machine;
use crate::model::rollout::Rollout;
use crate::policy::Trigger;

impl GroupChange<'_> {
    pub(super) fn reasons_of_age(&self, old: &Rollout, new: &Rollout) -> Vec<Reason> {
        let after = new.has_new_time_since(old).then(|| self.after(old, new)).flatten();
        let before = new.renews_earlier_than(old).then(|| self.before_expiry(new));
        after.into_iter().chain(before).collect()
    }

    /// A time in the future counts too, since no further change is needed when it comes.
    fn after(&self, old: &Rollout, new: &Rollout) -> Option<Reason> {
        let reason = |reach, note| Reason { causes: vec![Trigger::at(&new.after)], reach, note };
        let only_older = "only machines that are older than that time";
        let Some(time) = new.time() else { return Some(reason(Reach::PerhapsAll, only_older)) };
        if time > self.now {
            return Some(reason(Reach::PerhapsAll, "not now, but when that time comes"));
        }
        let is_done = old.time().is_some_and(|earlier| time <= earlier && earlier <= self.now);
        if is_done || self.created.is_some_and(|created| time <= created) {
            return None;
        }
        Some(reason(self.older_than(time), only_older))
    }

    fn older_than(&self, time: Timestamp) -> Reach {
        let older = self.reach_of(|machine| Some(machine.meta.created? < time));
        let is_in_set =
            |machine: &Part<Machine>| machine.meta.labels.value_of(label::DEPLOYMENT).is_some();
        // A deployment goes by the age of a whole set, which may be older than all its machines.
        match older {
            Reach::These(older) if self.machines.iter().any(|it| is_in_set(it)) => {
                if older.is_empty() { Reach::PerhapsAll } else { Reach::All }
            }
            reach => reach,
        }
    }

    fn before_expiry(&self, new: &Rollout) -> Reason {
        let period = new.days_before_expiry().and_then(|days| days.checked_mul(24 * 60 * 60));
        let limit = period.and_then(|it| self.now.checked_add(SignedDuration::from_secs(it)).ok());
        Reason {
            causes: vec![Trigger::at(&new.before_expiry)],
            reach: self.reach_of(|machine| Some(machine.certificates_expire? < limit?)),
            note: "only machines whose certificates expire within that time",
        }
    }

    /// The machines that are too old, if that is known of each.
    fn reach_of(&self, is_too_old: impl Fn(&Part<Machine>) -> Option<bool>) -> Reach {
        if self.machines.is_empty() || self.machines.iter().any(|it| is_too_old(it).is_none()) {
            return Reach::PerhapsAll;
        }
        let too_old = self.machines.iter().filter(|it| is_too_old(it) == Some(true));
        Reach::These(too_old.cloned().collect())
    }
}
