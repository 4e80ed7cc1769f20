//! One group of a topology: its size, what holds its rollouts back, and its effects.

use std::sync::Arc;

use super::causes::{Comparison, ControlPlane};
use crate::adapters::topology::{Rendered, Section};
use crate::kinds::cluster_api::plan::group::has_machines;
use crate::kinds::cluster_api::plan::hold::Hold;
use crate::kinds::cluster_api::plan::rollout::{GroupChange, GroupState, Reach, Reason};
use crate::kinds::cluster_api::plan::{Changed, UnderPause, machines_of, scale, server_of};
use crate::kinds::cluster_api::version;
use crate::model::class::Makes;
use crate::model::cluster::{Cluster, TopologyGroup};
use crate::model::group::{Group, WorkerSort, label};
use crate::model::machine::Machine;
use crate::model::rollout::Rollout;
use crate::model::size::Size;
use crate::model::{Meta, Part, Text};
use crate::policy::{Effect, FieldPath, Trigger};

const UPGRADE_WAITS: &str = "its upgrade is deferred; the machines are replaced when that ends";

/// A group that is created has no `old`, and one that is removed has no `new`.
pub(super) struct GroupSides<'r, 'a> {
    pub changed: &'r Changed<'r, Cluster>,
    pub old: Option<&'r Rendered<'a>>,
    pub new: Option<&'r Rendered<'a>>,
    /// The edits after which Cluster API can build the topology again.
    pub resumed: &'r [Trigger],
}

impl GroupSides<'_, '_> {
    pub(super) fn effects(&self) -> Vec<Effect> {
        let Some(section) = self.new.or(self.old).map(|it| it.section) else { return Vec::new() };
        let Some(group) = section.group.filter(|_| !self.is_run_by_service()) else {
            return Vec::new();
        };
        let machines = self.changed.old.map_or_else(Vec::new, |cluster| {
            machines_of(self.changed.before, cluster.id(), |machine| {
                belongs_to(group, &machine.meta)
            })
        });
        let mut effects = match self.old.zip(self.new) {
            Some((old, new)) => self.of_update(&Comparison { old, new }, &machines),
            None => self.of_creation_or_removal(&machines),
        };
        for effect in &mut effects {
            let note = std::mem::replace(&mut effect.note, section.title());
            effect.note.extend((!note.is_empty()).then(|| format!(", {note}")));
        }
        effects
    }

    /// Such a control plane has no machines. It still stands for those of a deleted Cluster that
    /// lists no others.
    fn is_run_by_service(&self) -> bool {
        let has_none = |side: &Rendered<'_>| {
            side.template(Makes::Machine).is_none()
                && ControlPlane::of(side).is_some_and(|it| !has_machines(&it.group))
        };
        let stands_for_all = self.changed.new.is_none()
            && self.changed.old.is_some_and(|it| it.topology.worker_groups().next().is_none());
        self.old.into_iter().chain(self.new).all(has_none) && !stands_for_all
    }

    fn of_creation_or_removal(&self, machines: &[Arc<Part<Machine>>]) -> Vec<Effect> {
        let old = self.old.map(|old| self.size_as_it_runs(old.section, machines));
        let new = self.new.map(|new| size(new.section));
        let list = self.changed.new.map(|cluster| Trigger::at(&cluster.topology.workers));
        let mut effects = scale::effects(old.as_ref(), new.as_ref(), Vec::from_iter(list));
        for effect in effects.iter_mut().filter(|effect| effect.action.wipes()) {
            effect.servers = machines.iter().map(|it| server_of(it, self.changed.before)).collect();
        }
        effects
    }

    fn of_update(
        &self,
        comparison: &Comparison<'_, '_>,
        machines: &[Arc<Part<Machine>>],
    ) -> Vec<Effect> {
        let (old, new) = (comparison.old.section, comparison.new.section);
        let control_planes = ControlPlane::of(comparison.old).zip(ControlPlane::of(comparison.new));
        let control_planes = control_planes.map(<[_; 2]>::from);
        let rollouts = match (&control_planes, old.rollout().zip(new.rollout())) {
            (Some([was, is]), _) => [&was.group.rollout, &is.group.rollout],
            (None, Some(((_, was), (_, is)))) => [was, is],
            (None, None) => return Vec::new(),
        };
        let mut edits = comparison.reasons(control_planes.as_ref());
        let note = "if earlier edits have waited while the class could not be applied";
        edits.push(Reason { causes: self.resumed.to_vec(), reach: Reach::PerhapsAll, note });
        let holds = Holds::between(old, new);
        if holds.may_hold_edits {
            for reason in edits.iter_mut().filter(|reason| matches!(reason.reach, Reach::All)) {
                (reason.reach, reason.note) =
                    (Reach::PerhapsAll, "unless a deferred upgrade holds it back");
            }
        }
        let (old_size, new_size) = (self.size_as_it_runs(old, machines), size(new));
        let machine_template = comparison.new.template(Makes::Machine);
        let [was, is] = rollouts;
        let change = GroupChange {
            old: GroupState { size: &old_size, rollout: was, holds: holds.old },
            new: GroupState { size: &new_size, rollout: is, holds: holds.new },
            edits,
            is_physical: machine_template.is_none_or(|it| it.of_class.reference.is_physical()),
            machines,
            before: self.changed.before,
            created: old.blueprint.cluster.meta.created,
            now: self.changed.now,
            under_pause: self.changed.under_pause,
        };
        let mut effects = change.effects();
        for effect in &mut effects {
            let causes = std::mem::take(&mut effect.causes).into_iter();
            effect.causes =
                causes.flat_map(|it| relocated(it, comparison, control_planes.as_ref())).collect();
        }
        effects
    }

    /// The size, with what the objects that Cluster API has made say of it, if they are in view.
    fn size_as_it_runs(&self, section: Section<'_>, machines: &[Arc<Part<Machine>>]) -> Size {
        let (cluster, mut size) = (section.blueprint.cluster, size(section));
        let Some(group) = section.group else { return size };
        let mut stored = self.changed.before.groups_of(cluster).into_iter();
        let stored: Option<Arc<Part<Group>>> = stored.find(|it| {
            it.meta.is_generated
                && it.workers().map(|it| it.sort) == group.slot.worker_sort()
                && belongs_to(group, &it.meta)
        });
        size.running = stored.as_ref().and_then(|it| it.size.running);
        // While the Cluster is paused, its objects do not learn of edits to it.
        if !pauses(&cluster.meta).is_empty() && self.changed.under_pause == UnderPause::CountsLater
        {
            return size;
        }
        size.outdated = stored.as_ref().and_then(|it| it.size.outdated);
        if cluster.topology.upgrade_hold(group).is_some() {
            let lags = |version: &Text| version.is_other_version_than(&cluster.topology.version);
            let lagging = machines.iter().filter(|machine| lags(&machine.version)).count() as u64;
            size.outdated = match stored {
                Some(stored) if lags(&stored.version) => size.running.or(size.wanted()),
                Some(_) => size.outdated.or(Some(0)),
                None => (!machines.is_empty()).then_some(lagging),
            };
        }
        size
    }
}

/// A group inherits the autoscaler's bounds from its worker class.
pub(super) fn size(section: Section<'_>) -> Size {
    let Some(own) = section.group.map(|group| &group.size) else { return Size::default() };
    let inherited = section.worker_class().map(|worker| &worker.size);
    let bound = |pick: fn(&Size) -> &Text| {
        inherited.map(pick).filter(|_| !pick(own).is_written()).unwrap_or(pick(own)).clone()
    };
    Size {
        replicas: own.replicas.clone(),
        min: bound(|it| &it.min),
        max: bound(|it| &it.max),
        ..Size::default()
    }
}

/// What Cluster API makes for a deployment or a pool has that group's name in a label. What it
/// makes for the control plane has neither label.
pub(crate) fn belongs_to(group: &TopologyGroup, object: &Meta) -> bool {
    let deployment = object.labels.value_of(label::TOPOLOGY_DEPLOYMENT);
    let pool = object.labels.value_of(label::TOPOLOGY_POOL);
    match group.slot.worker_sort() {
        None => deployment.is_none() && pool.is_none(),
        Some(WorkerSort::Pool) => pool == Some(group.name.as_str()),
        Some(_) => deployment == Some(group.name.as_str()),
    }
}

/// What holds a group back before and after the change.
struct Holds {
    old: Vec<Hold>,
    new: Vec<Hold>,
    /// Whether an earlier upgrade may be waiting. Cluster API then passes no edit on to the group.
    may_hold_edits: bool,
}

impl Holds {
    fn between(old: Section<'_>, new: Section<'_>) -> Self {
        let deferral = |side: Section<'_>| {
            let annotation = side.blueprint.cluster.topology.upgrade_hold(side.group?)?;
            Some(Hold::new(Trigger::at(annotation), UPGRADE_WAITS))
        };
        let (was, is) = (deferral(old), deferral(new));
        let [from, to] =
            [old, new].map(|it| version::parse(&it.blueprint.cluster.topology.version));
        // A lower version may be the one that the group still has, which ends the wait.
        let is_raised = from.zip(to).is_some_and(|(from, to)| from < to);
        let mut holds = Self {
            old: pauses(&old.blueprint.cluster.meta),
            new: pauses(&new.blueprint.cluster.meta),
            may_hold_edits: was.is_some() && is.is_some() && !is_raised,
        };
        holds.old.extend(was.filter(|_| is.is_none()));
        holds.new.extend(is.filter(|_| is_raised));
        holds
    }
}

fn pauses(cluster: &Meta) -> Vec<Hold> {
    Hold::of_paused_cluster(cluster).into_iter().chain(Hold::of_annotation(cluster)).collect()
}

/// The logic of rollouts takes their settings for fields of the affected object. Here they may lie
/// in the class, or in the control plane's template.
fn relocated(
    cause: Trigger,
    comparison: &Comparison<'_, '_>,
    control_planes: Option<&[ControlPlane<'_, '_>; 2]>,
) -> Vec<Trigger> {
    let is_in = |rollout: &Rollout| {
        let Rollout { strategy, max_surge, max_unavailable, after, before_expiry } = rollout;
        let places = [
            &strategy.location,
            &max_surge.location,
            &max_unavailable.location,
            &after.location,
            &before_expiry.location,
        ];
        cause.object.is_none() && places.into_iter().any(|it| FieldPath::from(it) == cause.field)
    };
    if let Some([_, new]) = control_planes.filter(|[_, new]| is_in(&new.group.rollout)) {
        return comparison.trace(new, &cause.field);
    }
    let rollouts =
        [comparison.new, comparison.old].into_iter().filter_map(|it| it.section.rollout());
    let cluster = comparison.new.section.blueprint.cluster.id();
    let mut inherited =
        rollouts.filter(|(holder, rollout)| holder.id != *cluster && is_in(rollout));
    match inherited.next() {
        Some((class, _)) => vec![class.trigger(cause.field.clone())],
        None => vec![cause.clone()],
    }
}
