//! What a change does to a control plane, a deployment, a set or a pool.

use super::{Changed, scale, servers_of_machines};
use crate::kinds::cluster_api::servers::Selected;
use crate::model::Part;
use crate::model::group::{Group, WorkerSort};
use crate::model::rollout::{Replaces, RollingEdit};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Count, Effect, Trigger};

/// `is_swept` says that the group goes because its Namespace or its CRD does.
pub(super) fn plan(changed: &Changed<'_, Group>, is_swept: bool) -> Vec<Effect> {
    let Some(group) = changed.old.or(changed.new) else { return Vec::new() };
    // A control plane that a service runs has no machines. No kind with an adapter is of that sort.
    let has_machines =
        |side: &Part<Group>| side.machine_template.is_written || side.meta.resource.is_some();
    if !changed.old.into_iter().chain(changed.new).any(has_machines) {
        return Vec::new();
    }
    // A Cluster that is deleted takes its groups with it, even if their manifests stay.
    let cluster = changed.before.cluster_of(group);
    let lost_cluster = cluster.filter(|cluster| changed.after.get(cluster.id()).is_none());
    let new = changed.new.filter(|_| lost_cluster.is_none());

    let edits =
        changed.old.zip(new).map_or_else(Vec::new, |(old, new)| new.rollout_causes_since(old));
    let replaces = shared_reach(&edits);
    let mut causes = Vec::from_iter(edits.into_iter().map(|edit| Trigger::from(edit.field)));
    if let Some(cluster) = lost_cluster.filter(|_| changed.new.is_some() && !is_swept) {
        causes.push(cluster.meta.trigger(&cluster.meta.name));
    }
    let mut effects =
        scale::effects(changed.old.map(|it| &it.size), new.map(|it| &it.size), causes);
    for effect in &mut effects {
        if let (Action::Replace, Some(new)) = (effect.action, new) {
            qualify_rollout(effect, new, replaces);
        }
        if effect.action.wipes() {
            effect.servers = servers(group, changed.before);
        }
    }
    effects
}

/// Which machines the edits replace together. If they reach different machines, all are replaced.
fn shared_reach(edits: &[RollingEdit]) -> Replaces {
    match edits {
        [first, rest @ ..] if rest.iter().all(|it| it.replaces == first.replaces) => first.replaces,
        _ => Replaces::All,
    }
}

/// Narrows a replacement of all machines to what the group really replaces.
fn qualify_rollout(effect: &mut Effect, group: &Group, replaces: Replaces) {
    if group.is(WorkerSort::Set) || group.rollout.is_on_delete() {
        effect.action = Action::Deferred;
        effect.machines = Count::Exactly(0);
        effect.note = "only machines that you delete are replaced".into();
        return;
    }
    let note = match replaces {
        Replaces::All => return,
        Replaces::FirstMachine => "at most the cluster's first machine",
        Replaces::JoinedMachines => "perhaps not the cluster's first machine",
        Replaces::Unconfirmed => "if this provider rolls for it, as most do",
    };
    effect.note = note.into();
    effect.machines = match effect.machines.most() {
        Some(_) if replaces == Replaces::FirstMachine => Count::AtMost(1),
        _ => effect.machines.in_doubt(),
    };
}

/// The servers of the group's Machines, or else those that its template selects and may be in use.
fn servers(group: &Part<Group>, neighbours: Neighbours<'_>) -> Vec<String> {
    let cluster = match group.workers() {
        Some(workers) => workers.cluster.target(),
        None => neighbours.cluster_of(group).map(|cluster| cluster.id().clone()),
    };
    let of_machines = cluster.map_or_else(Vec::new, |cluster| {
        servers_of_machines(neighbours, &cluster, |machine| {
            machine.meta.labels.value_of(group.name_label()) == Some(group.name())
        })
    });
    if !of_machines.is_empty() {
        return of_machines;
    }
    let template = neighbours.machine_template_of(group);
    let selected = template.and_then(|template| Selected::by(&template, neighbours.lookup));
    selected.map_or_else(Vec::new, Selected::perhaps_in_use)
}
