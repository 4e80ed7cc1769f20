//! Taking more than half of a group away in one update.

use std::collections::HashMap;

use super::Edit;
use super::usage::{Usage, presumed};
use crate::kinds::cluster_api::plan::{has_machines, sizes_in_topology};
use crate::model::cluster::{Cluster, TopologyGroup};
use crate::model::size::Size;
use crate::model::{AnyPart, Part};
use crate::neighbours::Neighbours;
use crate::policy::{FieldPath, Findings};

/// A group that an update may make smaller.
struct Shrink<'a> {
    /// It is `None` if the group is the object itself.
    in_topology: Option<&'a TopologyGroup>,
    before: Size,
    left: u64,
    field: FieldPath,
}

impl<'a> Shrink<'a> {
    /// It is `None` if the group stays as it is, or if a placeholder or an autoscaler decides.
    fn between(before: Size, after: &Size, in_topology: Option<&'a TopologyGroup>) -> Option<Self> {
        if after.replicas == before.replicas || after.replicas.is_unknown() {
            return None;
        }
        // Cluster API's webhooks put 1 in place of a number that is dropped.
        let left = after.wanted().or((!after.has_both_bounds()).then_some(1))?;
        let shrink = Self { in_topology, before, left, field: (&after.replicas).into() };
        // If it is no such loss however many machines are in use, they need not be listed.
        shrink.takes_over_half_of(u64::MAX).then_some(shrink)
    }

    /// Cluster API first removes the machines that have no Node, so taking back a scale-up that has
    /// found no servers costs nothing. A group without a number is as large as it runs.
    fn takes_over_half_of(&self, in_use: u64) -> bool {
        in_use > self.left && self.left.saturating_mul(2) < self.before.wanted().unwrap_or(in_use)
    }
}

fn shrinks<'a>(old: &'a AnyPart, new: &AnyPart, neighbours: Neighbours<'_>) -> Vec<Shrink<'a>> {
    match (old, new) {
        (AnyPart::Group(old), AnyPart::Group(new)) if has_machines(old) => {
            Vec::from_iter(Shrink::between(old.size.clone(), &new.size, None))
        }
        (AnyPart::Cluster(old), AnyPart::Cluster(new)) => in_topology(old, new, neighbours),
        _ => Vec::new(),
    }
}

fn in_topology<'a>(
    old: &'a Part<Cluster>,
    new: &Part<Cluster>,
    neighbours: Neighbours<'_>,
) -> Vec<Shrink<'a>> {
    let key = |group: &TopologyGroup| (group.slot.worker_sort(), group.name.as_str().to_owned());
    let sizes = |cluster| sizes_in_topology(cluster, neighbours);
    let after: HashMap<_, _> = new.topology.groups.iter().map(key).zip(sizes(new)).collect();
    let shrink = |(group, before): (&'a TopologyGroup, Size)| match after.get(&key(group)) {
        Some(after) => Shrink::between(before, after, Some(group)),
        None => {
            let field = (&new.topology.workers).into();
            Some(Shrink { in_topology: Some(group), before, left: 0, field })
        }
    };
    old.topology.groups.iter().zip(sizes(old)).filter_map(shrink).collect()
}

/// Whether the edit takes more than half of a group away, going by what the objects ask for.
pub(crate) fn takes_over_half(old: &AnyPart, new: &AnyPart, neighbours: Neighbours<'_>) -> bool {
    shrinks(old, new, neighbours).iter().any(|it| it.takes_over_half_of(presumed(&it.before)))
}

/// Returns whether it has found such a loss.
pub(super) fn check(edit: &Edit<'_>, findings: &mut Findings) -> bool {
    let subject = &edit.subject;
    let shrinks = shrinks(edit.old, edit.new, Neighbours::new(subject.request.lookup));
    if shrinks.is_empty() || subject.is_exempt() {
        return false;
    }
    let mut has_found = false;
    for shrink in shrinks {
        let Some(usage) = usage_of(&shrink, edit) else { continue };
        let Some(message) = describe(&shrink, &usage, edit) else { continue };
        // Certain: cluster-api deletes the surplus in the `syncReplicas` of its MachineSet controller,
        // and each control plane in its `scaleDownControlPlane`.
        usage.as_reason(findings, |findings| edit.refuse(shrink.field, message, findings));
        has_found |= !usage.is_unknown();
    }
    has_found
}

fn usage_of(shrink: &Shrink<'_>, edit: &Edit<'_>) -> Option<Usage> {
    let survey = edit.subject.survey;
    match (edit.old, shrink.in_topology) {
        (AnyPart::Cluster(cluster), Some(group)) => {
            survey.usage_in_topology(cluster, group, &shrink.before)
        }
        (AnyPart::Group(group), _) => survey.usage_of_group(group),
        _ => None,
    }
}

/// It is `None` if the machines in use make it no such loss.
fn describe(shrink: &Shrink<'_>, usage: &Usage, edit: &Edit<'_>) -> Option<String> {
    let share = if usage.is_unknown() {
        "more than half".to_owned()
    } else if shrink.takes_over_half_of(usage.count) {
        (usage.count - shrink.left).to_string()
    } else {
        return None;
    };
    let of_group = match shrink.in_topology.map(|group| group.name.as_str()) {
        None => String::new(),
        Some("") => " in the control plane".to_owned(),
        Some(name) => format!(" in pool {name}"),
    };
    Some(format!("would wipe {share} of the {}{of_group}", usage.describe(edit.subject.survey)))
}
