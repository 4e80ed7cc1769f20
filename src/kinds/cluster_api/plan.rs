//! What a change to an object of Cluster API, or of one of its providers, does to machines.

mod age;
mod class;
mod group;
mod hold;
mod rollout;
pub(crate) mod scale;
mod topology;

use std::sync::Arc;

use jiff::Timestamp;

pub(super) use self::group::has_machines;
pub(super) use self::hold::PAUSED;
pub(super) use self::topology::{belongs_to, sizes_in_topology};
use super::guard::Sort;
use crate::adapters;
use crate::model::class::Class;
use crate::model::cluster::Cluster;
use crate::model::group::Group;
use crate::model::machine::{InfrastructureMachine, Machine, MachineTemplate};
use crate::model::{AnyPart, Id, Part, Role};
use crate::neighbours::Neighbours;
use crate::policy::{Action, Count, Effect, FieldPath, Json, Resource, Transition, Trigger};

/// One object of role `T`, and the objects around it, before and after a change. It may itself be
/// unchanged. It has no `old` if it is created, and no `new` if it is deleted.
struct Changed<'a, T> {
    old: Option<&'a Part<T>>,
    new: Option<&'a Part<T>>,
    before: Neighbours<'a>,
    after: Neighbours<'a>,
    now: Timestamp,
    under_pause: UnderPause,
}

/// When an edit counts that is made while the controllers are paused.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UnderPause {
    /// It counts when the pause ends, and so that end may replace every machine.
    CountsLater,
    /// It counts at once, and the end of the pause only for machines that are known to be outdated.
    /// Every backup ends a pause, and must not be taken for a rollout.
    CountsNow,
}

/// The planner of every kind that has a place in the model.
pub(crate) fn of_any_provider(transition: &Transition<'_>) -> Vec<Effect> {
    let old = transition.old.map(adapters::convert);
    let new = transition.new.map(adapters::convert);
    // A generated object has no effects of its own, since they are counted for its source.
    let Some(part) = new.as_ref().or(old.as_ref()).filter(|it| !it.meta().is_generated) else {
        return Vec::new();
    };
    let sides = Sides { old: old.as_ref(), new: new.as_ref(), transition };
    if let Some(effect) = sides.of_lost_infrastructure() {
        return vec![effect];
    }
    match part {
        AnyPart::Cluster(cluster) if cluster.topology.is_written => topology::plan(&sides.typed()),
        AnyPart::Cluster(_) => Vec::from_iter(of_plain_cluster(&sides.typed())),
        AnyPart::Class(_) => Vec::from_iter(class::plan(&sides.typed())),
        AnyPart::Group(_) => group::plan(&sides.typed(), transition.swept_by.is_some()),
        AnyPart::Machine(machine) => match transition.old {
            Some(object) if new.is_none() && !machine.is_in_group => {
                vec![Effect::on(object, Action::Wipe, &[])]
            }
            _ => Vec::new(),
        },
        AnyPart::AddressPool(_) => sides.deferred("machines keep the addresses that they have"),
        AnyPart::Bootstrap(_)
        | AnyPart::ControlPlaneTemplate(_)
        | AnyPart::MachineData(_)
        | AnyPart::MachineTemplate(_)
        | AnyPart::Other(_) => sides.of_template(&part.meta().id),
        AnyPart::HealthCheck(_)
        | AnyPart::InfrastructureCluster(_)
        | AnyPart::InfrastructureMachine(_) => Vec::new(),
    }
}

/// What an update does to the machines of one group or one topology, even if that is generated.
/// The objects around it are given before and after.
pub(super) fn of_update(
    old: &AnyPart,
    new: &AnyPart,
    [before, after]: [Neighbours<'_>; 2],
    now: Timestamp,
) -> Vec<Effect> {
    let under_pause = UnderPause::CountsNow;
    match (old, new) {
        (AnyPart::Cluster(old), AnyPart::Cluster(new)) if new.topology.is_written => {
            let (old, new) = (Some(&**old), Some(&**new));
            topology::plan(&Changed { old, new, before, after, now, under_pause })
        }
        (AnyPart::Group(old), AnyPart::Group(new)) => {
            let (old, new) = (Some(&**old), Some(&**new));
            group::plan(&Changed { old, new, before, after, now, under_pause }, false)
        }
        _ => Vec::new(),
    }
}

/// Both states of an object whose role has not been looked at yet.
struct Sides<'a> {
    old: Option<&'a AnyPart>,
    new: Option<&'a AnyPart>,
    transition: &'a Transition<'a>,
}

impl<'a> Sides<'a> {
    fn typed<T: Role>(&self) -> Changed<'a, T> {
        Changed {
            old: self.old.and_then(T::of).map(|part| &**part),
            new: self.new.and_then(T::of).map(|part| &**part),
            before: Neighbours::new(self.transition.before),
            after: Neighbours::new(self.transition.after),
            now: self.transition.now,
            under_pause: UnderPause::CountsLater,
        }
    }

    /// A provider takes down the network or the scale set of an object that is deleted. If the
    /// Cluster or the pool that names it goes too, that one reports the machines.
    fn of_lost_infrastructure(&self) -> Option<Effect> {
        let lost = self.old.filter(|_| self.new.is_none())?.meta();
        if self.transition.swept_by.is_some_and(|it| it.text("kind") == Resource::NAMESPACE.kind) {
            return None;
        }
        let [before, after] = [self.transition.before, self.transition.after].map(Neighbours::new);
        let stays = |id: &Id| after.get(id).is_some();
        let machines = match Sort::of(&lost.group, &lost.id.kind)? {
            Sort::InfrastructureCluster => {
                before.naming::<Cluster>(&lost.id).into_iter().find(|it| stays(it.id()))?;
                Count::Unknown
            }
            Sort::InfrastructurePool => {
                let stays_with_its_cluster = |pool: &Arc<Part<Group>>| {
                    stays(pool.id()) && before.cluster_of(pool).is_none_or(|it| stays(it.id()))
                };
                let mut pools = before.naming::<Group>(&lost.id).into_iter();
                scale::count(&pools.find(stays_with_its_cluster)?.size)
            }
            _ => return None,
        };
        let note = "its provider takes down what the machines run on";
        Some(Effect::new(Action::Wipe, machines, Vec::<Trigger>::new()).noting(note))
    }

    /// An edit of a template reaches no running machine, unless a class uses the template. In that
    /// case the class's Clusters report the effect, and nothing is reported here.
    fn of_template(&self, id: &Id) -> Vec<Effect> {
        let classes = || Neighbours::new(self.transition.after).naming::<Class>(id);
        if !id.kind.ends_with("Template") || !classes().found.is_empty() {
            return Vec::new();
        }
        let note = "only future machines get it; to roll it out, give the template a new name";
        let mut effects = self.deferred(note);
        if let Some(copied) = copied_to_running_servers(&self.typed()) {
            for effect in &mut effects {
                effect.causes.retain(|cause| !copied.causes.contains(cause));
            }
            effects.retain(|effect| !effect.causes.is_empty());
            effects.push(copied);
        }
        effects
    }

    /// Reports that an edit of the spec does nothing to running machines. Nothing is reported if
    /// the API version changes, since the edits are then probably a conversion.
    fn deferred(&self, note: &str) -> Vec<Effect> {
        let version = |side: Option<&AnyPart>| side.map(|part| part.meta().api_version);
        if version(self.old) != version(self.new) {
            return Vec::new();
        }
        Vec::from_iter(Effect::deferred(self.transition.changes(&["spec"]), note))
    }
}

/// This mirrors `UpdateAutomatedCleaningMode` in cluster-api-provider-metal3's
/// `baremetal/metal3machinetemplate_manager.go`, which copies no mode that is left out.
fn copied_to_running_servers(changed: &Changed<'_, MachineTemplate>) -> Option<Effect> {
    let (old, new) = changed.old.zip(changed.new)?;
    let mode = &new.servers.as_ref()?.cleaning_mode;
    if !mode.is_set() || *mode == old.servers.as_ref()?.cleaning_mode {
        return None;
    }
    let groups = changed.before.naming::<Group>(old.id()).found;
    let written = groups.iter().filter(|group| !group.meta.is_generated);
    let most: Option<u64> = written.map(|group| scale::count(&group.size).most()).sum();
    let machines = most.filter(|most| *most > 0).map_or(Count::Unknown, Count::AtMost);
    let note =
        "running hosts get it at once; it decides whether their disks are cleaned on release";
    Some(Effect::new(Action::Reconfigure, machines, [FieldPath::from(mode)]).noting(note))
}

/// Without a topology, each group reports its own effects. So a Cluster that is deleted reports a
/// wipe only if its control plane is not in view, or if no group with machines is.
fn of_plain_cluster(changed: &Changed<'_, Cluster>) -> Option<Effect> {
    let deleted = changed.old.filter(|_| changed.new.is_none())?;
    let is_in_view = changed.before.control_plane_of(deleted).is_some()
        && changed.before.groups_of(deleted).found.iter().any(|it| group::has_machines(it));
    (!is_in_view).then(|| {
        Effect::new(Action::Wipe, Count::Unknown, Vec::<Trigger>::new())
            .noting("all of its machines, whose groups are not in view")
    })
}

/// The Machines of the cluster that are `wanted`.
fn machines_of(
    neighbours: Neighbours<'_>,
    cluster: &Id,
    wanted: impl Fn(&Part<Machine>) -> bool,
) -> Vec<Arc<Part<Machine>>> {
    neighbours.naming(cluster).into_iter().filter(|it| wanted(it)).collect()
}

/// The name of a Machine's server, or else its own.
fn server_of(machine: &Part<Machine>, neighbours: Neighbours<'_>) -> String {
    let record = neighbours.follow::<InfrastructureMachine>(&machine.infrastructure);
    record.and_then(|it| it.server.clone()).unwrap_or_else(|| machine.name().to_owned())
}
