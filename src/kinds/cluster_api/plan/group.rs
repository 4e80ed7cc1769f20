//! What a change does to a control plane, a deployment, a set or a pool.

use std::sync::Arc;

use super::hold::Hold;
use super::rollout::{GroupChange, GroupState, Reach, Reason};
use super::{Changed, machines_of, scale, server_of};
use crate::kinds::cluster_api::servers::Selected;
use crate::model::Part;
use crate::model::group::{Group, WorkerSort};
use crate::model::machine::Machine;
use crate::model::rollout::{Replaces, RollingEdit};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Effect, FieldPath, Trigger};

/// A control plane that a service runs has no machines. No kind with an adapter is of that sort.
pub(crate) fn has_machines(group: &Part<Group>) -> bool {
    group.machine_template.is_written || group.meta.resource.is_some()
}

/// `is_swept` says that the group goes because its Namespace or its CRD does.
pub(super) fn plan(changed: &Changed<'_, Group>, is_swept: bool) -> Vec<Effect> {
    let Some(group) = changed.old.or(changed.new) else { return Vec::new() };
    if !changed.old.into_iter().chain(changed.new).any(has_machines) {
        return Vec::new();
    }
    // A Cluster that is deleted takes its groups with it, even if their manifests stay.
    let cluster = changed.before.cluster_of(group);
    let lost_cluster = cluster.filter(|cluster| changed.after.get(cluster.id()).is_none());
    let new = changed.new.filter(|_| lost_cluster.is_none());

    let machines = machines(group, changed.before);
    let mut effects = match changed.old.zip(new) {
        Some((old, new)) => of_update(changed, old, new, &machines),
        None => {
            let cause = lost_cluster.filter(|_| changed.new.is_some() && !is_swept);
            let causes = Vec::from_iter(cause.map(|it| it.meta.trigger(&it.meta.name)));
            scale::effects(changed.old.map(|it| &it.size), new.map(|it| &it.size), causes)
        }
    };
    for effect in effects.iter_mut().filter(|it| it.action.wipes() && it.servers.is_empty()) {
        effect.servers = servers(group, &machines, changed.before);
    }
    effects
}

fn of_update(
    changed: &Changed<'_, Group>,
    old: &Part<Group>,
    new: &Part<Group>,
    machines: &[Arc<Part<Machine>>],
) -> Vec<Effect> {
    let mut was = state(old, changed.before);
    was.holds.extend(arriving_templates(changed, old));
    let change = GroupChange {
        old: was,
        new: state(new, changed.after),
        edits: vec![reason(new.outdating_edits_since(old))],
        is_physical: new.machine_template.is_physical(),
        machines,
        before: changed.before,
        created: old.meta.created,
        now: changed.now,
        under_pause: changed.under_pause,
    };
    let mut effects = change.effects();
    effects.extend(of_other_selector(old, new));
    effects
}

fn state<'a>(group: &'a Part<Group>, neighbours: Neighbours<'_>) -> GroupState<'a> {
    let never_rolls = group.is(WorkerSort::Set).then(|| {
        Hold::new(Trigger::at(&group.meta.name), "a set replaces only machines that you delete")
    });
    let holds = [
        never_rolls,
        Hold::of_paused_rollout(&group.meta).filter(|_| group.is(WorkerSort::Deployment)),
        Hold::of_annotation(&group.meta),
        neighbours.cluster_of(group).and_then(|cluster| Hold::of_paused_cluster(&cluster.meta)),
    ];
    let holds = holds.into_iter().flatten().collect();
    GroupState { size: &group.size, rollout: &group.rollout, holds }
}

/// Cluster API makes no machine from a template that is missing, so a rollout to it has waited.
fn arriving_templates(changed: &Changed<'_, Group>, old: &Group) -> Vec<Hold> {
    let bootstrap = old.workers().map(|workers| &workers.bootstrap_template);
    let named = bootstrap.into_iter().chain([&old.machine_template]).filter_map(|it| it.target());
    let missing = named.filter(|id| changed.before.get(id).is_none());
    let arriving = missing.filter_map(|id| changed.after.get(&id));
    arriving
        .map(|it| Hold::new(it.meta().trigger(&it.meta().name), "its template is missing"))
        .collect()
}

/// The edits as one reason. If they reach different machines, all are replaced.
pub(super) fn reason(edits: Vec<RollingEdit>) -> Reason {
    let replaces = match edits.as_slice() {
        [first, rest @ ..] if rest.iter().all(|it| it.replaces == first.replaces) => first.replaces,
        _ => Replaces::All,
    };
    let (reach, note) = match replaces {
        Replaces::All => (Reach::All, ""),
        Replaces::FirstMachine => (Reach::PerhapsOne, "at most the cluster's first machine"),
        Replaces::JoinedMachines => (Reach::PerhapsAll, "perhaps not the cluster's first machine"),
        Replaces::Unconfirmed => (Reach::PerhapsAll, "if this provider rolls for it, as most do"),
    };
    Reason { causes: edits.into_iter().map(|edit| edit.field.into()).collect(), reach, note }
}

/// A set gets its deployment's selector at once, and then no longer finds the Machines that lack
/// the new labels. See `getAndAdoptMachinesForMachineSet` in cluster-api's MachineSet controller.
fn of_other_selector(old: &Part<Group>, new: &Part<Group>) -> Vec<Effect> {
    let Some((was, is)) = old.workers().zip(new.workers()) else { return Vec::new() };
    let labels = old.labels_of_machines(was.cluster.name.as_str());
    let had = scale::count(&old.size);
    let loses_machines = was.selector.terms.matches(&labels) && !is.selector.terms.matches(&labels);
    if !loses_machines || had.most() == Some(0) {
        return Vec::new();
    }
    let effect = |action| Effect::new(action, had, [FieldPath::from(&is.selector.location)]);
    vec![
        effect(Action::Release).noting("the selector no longer finds them, and they keep running"),
        effect(Action::Install).noting("in place of those that the selector no longer finds"),
    ]
}

fn machines(group: &Part<Group>, neighbours: Neighbours<'_>) -> Vec<Arc<Part<Machine>>> {
    let cluster = match group.workers() {
        Some(workers) => workers.cluster.target(),
        None => neighbours.cluster_of(group).map(|cluster| cluster.id().clone()),
    };
    let is_own = |machine: &Part<Machine>| {
        machine.meta.labels.value_of(group.name_label()) == Some(group.name())
    };
    cluster.map_or_else(Vec::new, |cluster| machines_of(neighbours, &cluster, is_own))
}

/// The servers of the group's Machines, or else those that its template selects and may be in use.
fn servers(
    group: &Part<Group>,
    machines: &[Arc<Part<Machine>>],
    neighbours: Neighbours<'_>,
) -> Vec<String> {
    if !machines.is_empty() {
        return machines.iter().map(|machine| server_of(machine, neighbours)).collect();
    }
    let template = neighbours.machine_template_of(group);
    let selected = template.and_then(|template| Selected::by(&template, neighbours.lookup));
    selected.map_or_else(Vec::new, Selected::perhaps_in_use)
}
