//! Look-ups that several rules share, such as a group's Cluster or a Cluster's control plane.

use std::sync::Arc;

use super::Neighbours;
use crate::model::address_pool::AddressPool;
use crate::model::class::Class;
use crate::model::cluster::Cluster;
use crate::model::group::{Group, WorkerSort};
use crate::model::machine::MachineTemplate;
use crate::model::machine_data::MachineData;
use crate::model::{Id, Part};
use crate::policy::InView;

impl Neighbours<'_> {
    /// Workers name their Cluster, whereas a control plane is named by it.
    pub(crate) fn cluster_of(self, group: &Part<Group>) -> Option<Arc<Part<Cluster>>> {
        match group.workers() {
            Some(workers) => self.follow(&workers.cluster),
            None => self.naming(group.id()).found.pop(),
        }
    }

    pub(crate) fn control_plane_of(self, cluster: &Cluster) -> Option<Arc<Part<Group>>> {
        self.follow(&cluster.control_plane)
    }

    /// The groups that name `target`. A deployment stands for its sets, so those are left out.
    pub(crate) fn groups_naming(self, target: &Id) -> InView<Arc<Part<Group>>> {
        let mut groups = self.naming::<Group>(target);
        groups.found.retain(|group| !group.is(WorkerSort::Set));
        groups
    }

    /// The control plane, and then the deployments and pools.
    pub(crate) fn groups_of(self, cluster: &Part<Cluster>) -> InView<Arc<Part<Group>>> {
        let mut groups = self.groups_naming(cluster.id());
        match self.control_plane_of(cluster) {
            Some(control_plane) => groups.found.insert(0, control_plane),
            None => groups.is_complete = false,
        }
        groups
    }

    pub(crate) fn machine_template_of(self, group: &Group) -> Option<Arc<Part<MachineTemplate>>> {
        self.follow(&group.machine_template)
    }

    /// Whether a class in view may patch this template before it is used.
    pub(crate) fn is_patched(self, template: &Id) -> bool {
        self.naming::<Class>(template).into_iter().any(|class| !class.patches.items().is_empty())
    }

    /// The pools from which a cluster's machines claim their addresses, sorted by name.
    pub(crate) fn address_pools_of(self, cluster: &Part<Cluster>) -> Vec<Arc<Part<AddressPool>>> {
        let mut pools = Vec::new();
        for template in
            self.groups_of(cluster).into_iter().filter_map(|it| self.machine_template_of(&it))
        {
            let data = template.machine_data.as_ref().and_then(|it| self.follow::<MachineData>(it));
            let through_data = data.iter().flat_map(|data| &data.address_pools);
            let named = template.address_pools.iter().chain(through_data);
            pools.extend(named.filter_map(|pool| self.follow::<AddressPool>(pool)));
        }
        pools.sort_by(|one, other| (one.name(), one.id()).cmp(&(other.name(), other.id())));
        pools.dedup_by(|one, other| one.id() == other.id());
        pools
    }
}
