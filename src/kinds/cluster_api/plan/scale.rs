//! How many machines are installed, wiped and replaced when a group changes. Each counts once.

use crate::model::size::Size;
use crate::policy::{Action, Count, Effect, Trigger};

/// How many machines a group has.
fn count(size: &Size) -> Count {
    if let Some(running) = size.running() {
        Count::Exactly(running)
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
        (Some(had), Some(wanted)) if wanted < had => {
            effects.push(scaling(Action::Wipe, as_certain_as_before(had - wanted)));
            staying = as_certain_as_before(wanted);
        }
        (Some(had), Some(wanted)) => {
            effects.push(scaling(Action::Install, as_certain_as_before(wanted - had)));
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
