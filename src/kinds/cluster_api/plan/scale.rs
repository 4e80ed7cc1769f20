//! How many machines are installed, wiped and replaced when a group changes. Each counts once.

use crate::model::size::Size;
use crate::policy::{Action, Count, Effect, Trigger};

/// How many machines a group has.
fn count(size: &Size) -> Count {
    if let Some(running) = size.running() {
        Count::Exactly(running)
    } else if size.replicas.is_unknown() {
        Count::Unknown
    } else if let Some(max) = size.max.known() {
        let at_most = |max: u32| Count::AtMost(size.wanted().unwrap_or_default().max(max.into()));
        max.parse().map_or(Count::Unknown, at_most)
    } else {
        Count::Exactly(size.wanted().unwrap_or(1))
    }
}

/// `causes` are the edits that replace the group's machines, or what deletes the group.
pub(crate) fn effects(old: Option<&Size>, new: Option<&Size>, causes: Vec<Trigger>) -> Vec<Effect> {
    match (old, new) {
        (None, Some(new)) => vec![Effect::new(Action::Install, count(new), Vec::<Trigger>::new())],
        (Some(old), None) => vec![Effect::new(Action::Wipe, count(old), causes)],
        (Some(old), Some(new)) => of_update(old, new, causes),
        (None, None) => Vec::new(),
    }
}

/// The number to which an update scales the group, if it sets another.
fn scaled_to(old: &Size, new: &Size) -> Option<u64> {
    if old.wanted() == new.wanted() {
        return None;
    }
    // A count that is dropped falls back to 1, unless the autoscaler has the group.
    new.wanted().or((!new.is_autoscaled()).then_some(1))
}

fn of_update(old: &Size, new: &Size, causes: Vec<Trigger>) -> Vec<Effect> {
    let had = count(old);
    let as_certain_as_before = |number| match had {
        Count::Exactly(_) => Count::Exactly(number),
        Count::AtMost(_) | Count::Unknown => Count::AtMost(number),
    };
    let scaling = |action, machines| Effect::new(action, machines, [Trigger::at(&new.replicas)]);
    let mut effects = Vec::new();
    let mut staying = had;
    match (had.most(), scaled_to(old, new)) {
        // The placeholder that takes the place of a number, or of another, may become any number.
        _ if new.replicas.is_unknown() && new.replicas != old.replicas => {
            // Those that it does not wipe and that are then replaced are among the same machines.
            effects.push(scaling(Action::Wipe, had.in_doubt()));
            staying = Count::Exactly(0);
        }
        (Some(had), Some(wanted)) if wanted < had => {
            effects.push(scaling(Action::Wipe, as_certain_as_before(had - wanted)));
            staying = as_certain_as_before(wanted);
        }
        (Some(most), Some(wanted)) => {
            // A group that has at most so many machines may have none.
            let is_exact = had == Count::Exactly(most);
            let added =
                if is_exact { Count::Exactly(wanted - most) } else { Count::AtMost(wanted) };
            effects.push(scaling(Action::Install, added));
        }
        (None, Some(_)) => effects.push(scaling(Action::Wipe, Count::Unknown)),
        (_, None) => {}
    }
    if !causes.is_empty() {
        effects.push(Effect::new(Action::Replace, staying, causes));
    }
    effects.retain(|effect| effect.machines.most() != Some(0));
    effects
}
