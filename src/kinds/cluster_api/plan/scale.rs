//! How many machines are installed, wiped and replaced when a group changes. Each counts once.

use crate::model::size::Size;
use crate::policy::{Action, Count, Effect, Trigger};

const UNKNOWN_SIZE: &str =
    "its size is not in the files; write replicas as a number, or use --live";

/// How many machines a group has. One without `replicas` has as many as anybody has scaled it to.
pub(super) fn count(size: &Size) -> Count {
    if let Some(running) = size.running() {
        Count::Exactly(running)
    } else if size.replicas.is_unknown() {
        Count::Unknown
    } else if let Some(max) = size.max.known() {
        let at_most = |max: u32| Count::AtMost(size.wanted().unwrap_or_default().max(max.into()));
        max.parse().map_or(Count::Unknown, at_most)
    } else {
        size.wanted().map_or(Count::Unknown, Count::Exactly)
    }
}

/// How many machines a new group gets.
fn first_count(size: &Size) -> Count {
    if size.replicas.is_written() || size.is_autoscaled() { count(size) } else { Count::Exactly(1) }
}

/// `causes` are the edits that replace the group's machines, or what deletes the group.
pub(crate) fn effects(old: Option<&Size>, new: Option<&Size>, causes: Vec<Trigger>) -> Vec<Effect> {
    let mut effects = match (old, new) {
        (None, Some(new)) => {
            vec![Effect::new(Action::Install, first_count(new), Vec::<Trigger>::new())]
        }
        (Some(old), None) => vec![Effect::new(Action::Wipe, count(old), causes)],
        (Some(old), Some(new)) => of_update(old, new, causes),
        (None, None) => Vec::new(),
    };
    for effect in effects.iter_mut().filter(|it| it.action.wipes() && it.machines == Count::Unknown)
    {
        effect.note = UNKNOWN_SIZE.into();
    }
    effects
}

/// What an update does to the number of a group's machines.
enum Scaling {
    Stays,
    To(u64),
    /// A placeholder decides it.
    ToAnyNumber,
}

fn scaling(old: &Size, new: &Size) -> Scaling {
    if old.replicas == new.replicas {
        return Scaling::Stays;
    }
    if new.replicas.is_written() {
        return new.wanted().map_or(Scaling::ToAnyNumber, Scaling::To);
    }
    // The autoscaler may have changed the number that the old manifest gives.
    let before = if old.running.is_some() { old.wanted() } else { count(old).most() };
    match new.default_after(before.unwrap_or(u64::MAX)) {
        None => Scaling::ToAnyNumber,
        number if number == before => Scaling::Stays,
        Some(number) => Scaling::To(number),
    }
}

fn of_update(old: &Size, new: &Size, causes: Vec<Trigger>) -> Vec<Effect> {
    let had = count(old);
    let as_certain_as_before = |number| match had {
        Count::Exactly(_) => Count::Exactly(number),
        Count::AtMost(_) | Count::Unknown => Count::AtMost(number),
    };
    let scaled = |action, machines| Effect::new(action, machines, [Trigger::at(&new.replicas)]);
    let mut effects = Vec::new();
    let mut staying = had;
    match (had.most(), scaling(old, new)) {
        (_, Scaling::ToAnyNumber) => {
            // Those that it does not wipe and that are then replaced are among the same machines.
            effects.push(scaled(Action::Wipe, had.in_doubt()));
            staying = Count::Exactly(0);
        }
        (Some(had), Scaling::To(wanted)) if wanted < had => {
            effects.push(scaled(Action::Wipe, as_certain_as_before(had - wanted)));
            staying = as_certain_as_before(wanted);
        }
        (Some(most), Scaling::To(wanted)) => {
            // A group that has at most so many machines may have none.
            let is_exact = had == Count::Exactly(most);
            let added =
                if is_exact { Count::Exactly(wanted - most) } else { Count::AtMost(wanted) };
            effects.push(scaled(Action::Install, added));
        }
        (None, Scaling::To(_)) => effects.push(scaled(Action::Wipe, Count::Unknown)),
        (_, Scaling::Stays) => {}
    }
    if !causes.is_empty() {
        effects.push(Effect::new(Action::Replace, staying, causes));
    }
    effects.retain(|effect| effect.machines.most() != Some(0));
    effects
}
