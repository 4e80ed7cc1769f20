//! Which of a group's machines are replaced, and when. It reads only typed values, so it serves a
//! group that is an object of its own and one that is part of a topology.

use std::sync::Arc;

use jiff::Timestamp;

use super::hold::Hold;
use super::{UnderPause, scale, server_of};
use crate::model::Part;
use crate::model::machine::Machine;
use crate::model::rollout::Rollout;
use crate::model::size::Size;
use crate::neighbours::Neighbours;
use crate::policy::{Action, Count, Effect, Trigger};

/// One group on one side of a change.
pub(super) struct GroupState<'a> {
    pub size: &'a Size,
    pub rollout: &'a Rollout,
    /// What holds its rollouts back, apart from its strategy.
    pub holds: Vec<Hold>,
}

/// A group that exists before and after a change.
pub(super) struct GroupChange<'a> {
    pub old: GroupState<'a>,
    pub new: GroupState<'a>,
    /// The edits after which its machines are not as it wants them.
    pub edits: Vec<Reason>,
    /// Whether its machines are physical servers, of which there may be no spare.
    pub is_physical: bool,
    /// Its Machines, if they are in view.
    pub machines: &'a [Arc<Part<Machine>>],
    /// The objects before the change.
    pub before: Neighbours<'a>,
    /// When the group, or else its Cluster, was first stored.
    pub created: Option<Timestamp>,
    pub now: Timestamp,
    pub under_pause: UnderPause,
}

/// Why some machines are replaced.
pub(super) struct Reason {
    pub causes: Vec<Trigger>,
    pub reach: Reach,
    /// What a reader should know of the reach, or nothing.
    pub note: &'static str,
}

/// Which machines of a group are replaced.
pub(super) enum Reach {
    All,
    PerhapsAll,
    PerhapsOne,
    /// As many as the status reports as outdated.
    Outdated(u64),
    These(Vec<Arc<Part<Machine>>>),
}

impl Reach {
    fn among(&self, all: Count) -> Count {
        let some = |number: u64| match all {
            Count::Exactly(all) if number <= all => Count::Exactly(number),
            _ if number == 0 => Count::Exactly(0),
            _ => Count::AtMost(number.min(all.most().unwrap_or(number))),
        };
        match self {
            Self::All => all,
            Self::PerhapsAll => all.in_doubt(),
            Self::PerhapsOne => Count::AtMost(1),
            Self::Outdated(number) => some(*number),
            Self::These(machines) => some(machines.len() as u64),
        }
    }
}

impl GroupState<'_> {
    fn all_holds(&self) -> Vec<Hold> {
        self.holds.iter().cloned().chain(Hold::of_strategy(self.rollout)).collect()
    }
}

impl GroupChange<'_> {
    /// The scaling and the rollout. Those that wipe name the servers of the Machines in view.
    pub(super) fn effects(mut self) -> Vec<Effect> {
        let mut reasons = std::mem::take(&mut self.edits);
        reasons.extend(self.reasons_of_age(self.old.rollout, self.new.rollout));
        reasons.retain(|reason| !reason.causes.is_empty());
        let hold = self.new.all_holds().into_iter().find(|it| it.is_certain() && self.defers(it));
        if hold.is_none() {
            reasons.extend(self.release());
        }
        let causes = reasons.iter().flat_map(|reason| &reason.causes).cloned().collect();
        let mut effects = self.scaling(causes);
        for effect in effects.iter_mut().filter(|effect| effect.action.wipes()) {
            effect.servers = self.servers(self.machines);
            match &hold {
                Some(hold) if effect.action == Action::Replace => defer(effect, hold.note),
                None if effect.action == Action::Replace => self.narrow(effect, &reasons),
                _ => {}
            }
            // A scale-down is counted now, since the files will not show it when the pause ends.
            if effect.action.wipes() && self.is_stopped() {
                add_note(effect, "once it is no longer paused");
            }
        }
        effects
    }

    /// Whether the edits that wait for `hold` count only when it ends.
    fn defers(&self, hold: &Hold) -> bool {
        !hold.stops_scaling || self.under_pause == UnderPause::CountsLater
    }

    fn is_stopped(&self) -> bool {
        self.new.holds.iter().any(|hold| hold.stops_scaling && hold.is_certain())
    }

    /// A controller that was paused has yet to remove the machines that its group no longer wants.
    fn scaling(&self, causes: Vec<Trigger>) -> Vec<Effect> {
        let size = self.old.size;
        let was_stopped = self.old.holds.iter().any(|hold| hold.stops_scaling);
        let has_surplus = size.running().zip(size.wanted()).is_some_and(|(has, wants)| has > wants);
        if was_stopped && !self.is_stopped() && has_surplus && size.outdated.is_none() {
            let as_it_runs = Size { running: size.running, ..Size::default() };
            return scale::effects(Some(&as_it_runs), Some(self.new.size), causes);
        }
        scale::effects(Some(size), Some(self.new.size), causes)
    }

    /// The end of whatever has held a rollout back. Files do not show whether one was waiting.
    fn release(&self) -> Option<Reason> {
        let (mut ended, remaining) = (self.old.all_holds(), self.new.all_holds());
        ended.retain(|hold| !remaining.iter().any(|other| other.is_same_as(hold)));
        ended.retain(|hold| self.defers(hold) || self.old.size.outdated.is_some());
        let mut causes = Vec::from_iter(ended.into_iter().map(|hold| hold.cause));
        causes.extend(self.end_of_wait_for_spare());
        let (reach, note) = match self.old.size.outdated {
            _ if causes.is_empty() => return None,
            Some(0) => return None,
            Some(outdated) => {
                (Reach::Outdated(outdated), "the outdated machines, which have waited")
            }
            None => (Reach::PerhapsAll, "if earlier edits have waited for this; --live shows that"),
        };
        Some(Reason { causes, reach, note })
    }

    /// A rollout that must add a machine before it removes one stalls if no server is spare.
    fn end_of_wait_for_spare(&self) -> Option<Trigger> {
        let (old, new) = (self.old.rollout, self.new.rollout);
        let may_wait = self.is_physical || self.old.size.outdated.is_some();
        let total = self.old.size.most();
        let is_freed = (old.needs_spare_machine(total) || !old.is_known())
            && (!new.needs_spare_machine(total) || !new.is_known());
        let limits =
            [(&old.max_surge, &new.max_surge), (&old.max_unavailable, &new.max_unavailable)];
        let (_, edited) = limits.into_iter().find(|(old, new)| old != new)?;
        (may_wait && is_freed).then(|| Trigger::at(edited))
    }

    /// Narrows a replacement of all the machines that stay to those that the reasons reach.
    fn narrow(&self, effect: &mut Effect, reasons: &[Reason]) {
        let [reason] = reasons else {
            if !reasons.iter().any(|reason| matches!(reason.reach, Reach::All)) {
                effect.machines = effect.machines.in_doubt();
                reasons.iter().for_each(|reason| add_note(effect, reason.note));
            }
            return;
        };
        effect.machines = reason.reach.among(effect.machines);
        match &reason.reach {
            Reach::These(machines) if machines.is_empty() => return defer(effect, reason.note),
            Reach::These(machines) => effect.servers = self.servers(machines),
            Reach::Outdated(_) => {
                effect.servers = self.servers(self.machines.iter().filter(|it| !it.is_up_to_date));
            }
            Reach::All | Reach::PerhapsAll | Reach::PerhapsOne => {}
        }
        if effect.machines != Count::Unknown {
            // The note about a group of unknown size no longer applies.
            effect.note.clear();
        }
        add_note(effect, reason.note);
    }

    fn servers<'m>(
        &self,
        machines: impl IntoIterator<Item = &'m Arc<Part<Machine>>>,
    ) -> Vec<String> {
        machines.into_iter().map(|machine| server_of(machine, self.before)).collect()
    }
}

fn defer(effect: &mut Effect, note: &str) {
    let causes = std::mem::take(&mut effect.causes);
    *effect = Effect::new(Action::Deferred, Count::Exactly(0), causes).noting(note);
}

fn add_note(effect: &mut Effect, note: &str) {
    if !effect.note.is_empty() && !note.is_empty() {
        effect.note += "; ";
    }
    effect.note += note;
}
