//! Which machines are in use. A machine is once it has become a Node, so a cluster that never came
//! up has none.

use std::sync::Arc;

use super::Sort;
use super::survey::{Survey, named_cluster};
use crate::checks::guard::{self, MOST_NAMED};
use crate::effects::Basis;
use crate::kinds::cluster_api::plan::{belongs_to, has_machines};
use crate::model::cluster::{Cluster, TopologyGroup};
use crate::model::group::{Group, WorkerSort, label};
use crate::model::machine::Machine;
use crate::model::size::Size;
use crate::model::{AnyPart, Id, Meta, Part};
use crate::policy::{Answer, Exemption, Findings, InView, Premise};
use crate::syntax::text::{first_few, machines};

/// What is in use of a cluster or a group.
#[derive(Clone)]
pub(super) struct Usage {
    /// It is 0 if the number is not known, and for a control plane that a service runs.
    pub count: u64,
    /// Those of them whose Machines are in view.
    machines: Vec<Arc<Part<Machine>>>,
    basis: Basis,
}

impl Usage {
    /// Gives what the cluster shows, or else what a manifest asks for.
    fn judge(meta: &Meta, seen: Seen, presumed: impl FnOnce() -> Option<u64>) -> Option<Self> {
        let Seen { machines, further, is_initialised } = seen;
        let count = further.saturating_add(machines.found.len() as u64);
        if count > 0 || is_initialised {
            Some(Self { count, machines: machines.found, basis: Basis::Known })
        } else if !meta.is_stored {
            Some(Self { count: presumed()?, machines: Vec::new(), basis: Basis::Assumed })
        } else {
            (!machines.is_complete).then(Self::unknown)
        }
    }

    pub(super) fn unknown() -> Self {
        Self { count: 0, machines: Vec::new(), basis: Basis::Unknown }
    }

    pub(super) fn of_one(machine: Arc<Part<Machine>>) -> Self {
        let basis = if machine.meta.is_stored { Basis::Known } else { Basis::Assumed };
        Self { count: 1, machines: vec![machine], basis }
    }

    /// It is `None` if there are none.
    pub(super) fn together<'a>(all: impl Iterator<Item = &'a Self>) -> Option<Self> {
        all.cloned().reduce(|mut sum, next| {
            sum.count = sum.count.saturating_add(next.count);
            sum.machines.extend(next.machines);
            sum
        })
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.basis == Basis::Unknown
    }

    /// Runs `check`, whose findings count only where this usage is a reason for them. Files never
    /// show all Machines, so there it is no reason that some could not be read.
    pub(super) fn as_reason(&self, findings: &mut Findings, check: impl FnOnce(&mut Findings)) {
        if self.is_unknown() {
            return findings.added_by(check).for_each(|it| _ = it.assuming(Premise::IsFromCluster));
        }
        guard::resting_on(self.basis, findings, check);
    }

    /// As in `3 machines in use (db-1, db-2, db-3)`.
    pub(super) fn describe(&self, survey: Survey<'_>) -> String {
        match (self.basis, self.count) {
            (Basis::Unknown, _) => "machines that nodegate could not read just now".to_owned(),
            (Basis::Known, 0) => "a running control plane".to_owned(),
            (Basis::Assumed, 0) => "all of its machines".to_owned(),
            (Basis::Assumed, count) => machines(count),
            (Basis::Known, count) => format!("{} in use{}", machines(count), self.servers(survey)),
        }
    }

    fn servers(&self, survey: Survey<'_>) -> String {
        let mut names = Vec::from_iter(self.machines.iter().map(|it| server_of(it, survey)));
        names.sort_unstable();
        if names.is_empty() {
            String::new()
        } else {
            format!(" ({})", first_few(&names, MOST_NAMED))
        }
    }
}

/// The name of a Machine's server, or else its own.
pub(super) fn server_of(machine: &Part<Machine>, survey: Survey<'_>) -> String {
    let server = survey.infrastructure_of(machine).and_then(|it| it.server.clone());
    server.unwrap_or_else(|| machine.name().to_owned())
}

/// What the stored objects show.
struct Seen {
    /// Those that are in use, and are not being deleted already.
    machines: InView<Arc<Part<Machine>>>,
    /// How many more are in use, for which no Machine is in view.
    further: u64,
    is_initialised: bool,
}

pub(super) fn is_in_use(machine: &Part<Machine>) -> bool {
    machine.meta.life.machines_in_use > 0 || !machine.meta.is_stored
}

fn staying(machines: InView<Arc<Part<Machine>>>) -> InView<Arc<Part<Machine>>> {
    machines.filter_map(|it| (is_in_use(&it) && !it.meta.life.is_being_deleted).then_some(it))
}

/// How many machines a manifest is taken to have.
pub(super) fn presumed(size: &Size) -> u64 {
    size.running().or(size.wanted()).unwrap_or_else(|| size.most())
}

impl Survey<'_> {
    /// What goes with an object that is no single machine. It is `None` if nothing in use does.
    pub(super) fn usage_of(self, part: &AnyPart, sort: Sort) -> Option<Usage> {
        match (sort, part) {
            (_, AnyPart::Cluster(cluster)) => self.usage_of_cluster(cluster),
            (_, AnyPart::Group(group)) => self.usage_of_group(group),
            (Sort::InfrastructureCluster, _) => match self.cluster_of(part) {
                Answer::Found(cluster) => {
                    let is_named =
                        cluster.infrastructure.target().as_ref() == Some(&part.meta().id);
                    // After a rename in git, the running machines still stand on the older one.
                    let is_owned = part.meta().life.owners.iter().any(|it| it.id == *cluster.id());
                    (is_named || is_owned).then(|| self.usage_of_cluster(&cluster))?
                }
                Answer::Absent => None,
                Answer::Unknown => Some(Usage::unknown()),
            },
            _ => match self.user_of(part, sort) {
                Answer::Found(AnyPart::Group(pool)) if !self.is_going(&pool.meta) => {
                    self.usage_of_group(&pool)
                }
                Answer::Found(_) | Answer::Absent => None,
                Answer::Unknown => Some(Usage::unknown()),
            },
        }
    }

    pub(super) fn usage_of_cluster(self, cluster: &Part<Cluster>) -> Option<Usage> {
        let mut machines = staying(self.machines_of(cluster.id()));
        let pools = self.pools_of(cluster.id());
        machines.is_complete &= pools.is_complete;
        let further = pools.into_iter().map(|pool| without_machines(&pool, &machines.found)).sum();
        let mut seen = Seen { machines, further, is_initialised: cluster.meta.life.is_initialised };
        if seen.machines.found.is_empty() && cluster.meta.is_stored {
            self.add_what_groups_show(cluster, &mut seen);
        }
        Usage::judge(&cluster.meta, seen, || Some(self.presumed_of_cluster(cluster)))
    }

    /// An export may lack the Machines, and a control plane that a service runs has none.
    fn add_what_groups_show(self, cluster: &Part<Cluster>, seen: &mut Seen) {
        let mut groups = Vec::from_iter(self.workers_of(cluster.id()));
        groups.retain(|group| !group.is(WorkerSort::Pool));
        match self.follow(&cluster.control_plane) {
            Answer::Found(AnyPart::Group(control_plane)) => groups.push(control_plane),
            Answer::Found(_) | Answer::Absent => {}
            Answer::Unknown => seen.machines.is_complete = false,
        }
        seen.is_initialised |= groups.iter().any(|group| group.meta.life.is_initialised);
        let shown = groups.iter().map(|group| without_machines(group, &[]));
        seen.further = shown.fold(seen.further, u64::saturating_add);
    }

    fn presumed_of_cluster(self, cluster: &Part<Cluster>) -> u64 {
        if cluster.topology.is_written {
            return cluster.topology.groups.iter().map(|group| presumed(&group.size)).sum();
        }
        let control_plane = match self.follow(&cluster.control_plane) {
            Answer::Found(AnyPart::Group(group)) => Some(group),
            _ => None,
        };
        let groups = control_plane.into_iter().chain(self.workers_of(cluster.id()));
        groups.filter(|group| has_machines(group)).map(|group| presumed(&group.size)).sum()
    }

    pub(super) fn usage_of_group(self, group: &Arc<Part<Group>>) -> Option<Usage> {
        let part = AnyPart::Group(group.clone());
        let all =
            match named_cluster(&part).map_or_else(|| self.id_of_cluster(&part), Answer::Found) {
                Answer::Found(cluster) => self.machines_of(&cluster),
                answer => InView { found: Vec::new(), is_complete: answer.is_absent() },
            };
        let own = all.filter_map(|machine| is_member(&machine.meta, group).then_some(machine));
        // Where there are Machines, they know better than a status that may lag.
        let is_shown_by_status = own.found.is_empty() || group.is(WorkerSort::Pool);
        let further = if is_shown_by_status { without_machines(group, &own.found) } else { 0 };
        let seen = Seen {
            machines: staying(own),
            further,
            is_initialised: group.meta.life.is_initialised,
        };
        Usage::judge(&group.meta, seen, || match has_machines(group) {
            true => Some(presumed(&group.size)).filter(|count| *count > 0),
            false => Some(0),
        })
    }

    fn id_of_cluster(self, part: &AnyPart) -> Answer<Id> {
        self.cluster_of(part).map(|cluster| cluster.id().clone())
    }

    /// `size` is the group's, with what it inherits from its class.
    pub(super) fn usage_in_topology(
        self,
        cluster: &Part<Cluster>,
        group: &TopologyGroup,
        size: &Size,
    ) -> Option<Usage> {
        let is_own = |meta: &Meta| {
            belongs_to(group, meta)
                && (group.slot.worker_sort().is_some() || is_control_plane(meta))
        };
        let mut own =
            self.machines_of(cluster.id()).filter_map(|it| is_own(&it.meta).then_some(it));
        let mut further = 0;
        if group.slot.worker_sort() == Some(WorkerSort::Pool) {
            let pools = self.pools_of(cluster.id());
            own.is_complete &= pools.is_complete;
            let pools = pools.into_iter().filter(|pool| is_own(&pool.meta));
            further = pools.map(|pool| without_machines(&pool, &own.found)).sum();
        }
        let seen = Seen { machines: staying(own), further, is_initialised: false };
        Usage::judge(&cluster.meta, seen, || Some(presumed(size)).filter(|count| *count > 0))
    }
}

/// How many of the machines that a group shows to be in use are not among `machines`.
fn without_machines(group: &Part<Group>, machines: &[Arc<Part<Machine>>]) -> u64 {
    let own = machines.iter().filter(|it| is_in_use(it) && is_member(&it.meta, group)).count();
    let shown = if has_machines(group) { group.meta.life.machines_in_use } else { 0 };
    shown.min(u32::MAX.into()).saturating_sub(own as u64)
}

pub(super) fn is_control_plane(machine: &Meta) -> bool {
    machine.labels.value_of(label::IS_CONTROL_PLANE).is_some()
}

/// Talos and k3s do not label a Machine with its control plane's name, and a restore drops owners.
fn is_member(machine: &Meta, group: &Part<Group>) -> bool {
    let controller = machine.life.controller();
    let is_orphan_of_control_plane = || {
        controller.is_none()
            && group.id().kind.ends_with("ControlPlane")
            && is_control_plane(machine)
    };
    controller.is_some_and(|owner| owner.id == *group.id())
        || machine.labels.value_of(group.name_label()) == Some(group.name())
        || is_orphan_of_control_plane()
}

/// A selector is for the Cluster's labels. Those of the object stand in if that is not in view.
pub(super) fn is_exempt(
    meta: &Meta,
    cluster: &Answer<Arc<Part<Cluster>>>,
    exemptions: &[Exemption],
) -> bool {
    match cluster {
        Answer::Found(cluster) => is_covered(&cluster.meta, exemptions),
        Answer::Absent | Answer::Unknown => is_covered(meta, exemptions),
    }
}

pub(crate) fn is_covered(meta: &Meta, exemptions: &[Exemption]) -> bool {
    exemptions.iter().any(|exemption| exemption.covers(&meta.id.namespace, meta.labels.entries()))
}
