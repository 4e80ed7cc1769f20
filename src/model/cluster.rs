//! A cluster, and the provider's object that stands beside it.

use serde_json::Value;

use super::class::{PassedOn, Slot};
use super::health_check::HealthSettings;
use super::rollout::Rollout;
use super::size::Size;
use super::{At, Block, List, Location, ObjectReference, Reference, Text};
use crate::syntax::ip::Range;

pub(crate) struct Cluster {
    pub endpoint: Endpoint,
    pub pod_ranges: List<Text>,
    pub service_ranges: List<Text>,
    pub service_domain: Text,
    pub control_plane: ObjectReference,
    pub infrastructure: ObjectReference,
    /// Further objects that go with the Cluster in some forks, such as EKS Anywhere's etcd.
    pub further_parts: Vec<Reference>,
    pub topology: Block<Topology>,
}

impl Cluster {
    pub(super) fn references(&self) -> Vec<&Reference> {
        let usual = [&*self.control_plane, &*self.infrastructure, &self.topology.class];
        usual.into_iter().chain(&self.further_parts).collect()
    }
}

/// The address under which a cluster's API is reached.
#[derive(Default)]
pub(crate) struct Endpoint {
    pub host: Text,
    pub port: At<i64>,
}

impl Endpoint {
    pub(crate) const USUAL_PORT: i64 = 6443;

    pub(crate) fn is_set(&self) -> bool {
        !self.host.as_str().is_empty()
    }

    pub(crate) fn port_number(&self) -> i64 {
        self.port.get().filter(|port| *port != 0).unwrap_or(Self::USUAL_PORT)
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.host == other.host && self.port_number() == other.port_number()
    }
}

/// A cluster whose groups Cluster API builds from a class.
pub(crate) struct Topology {
    pub class: Reference,
    /// The version of Kubernetes.
    pub version: Text,
    /// Whether an annotation switches off Cluster API's checks of a new version.
    pub skips_version_checks: bool,
    pub variables: List<Variable>,
    /// The control plane comes first, then the deployments, and then the pools.
    pub groups: Vec<TopologyGroup>,
    /// Where the deployments and the pools are listed.
    pub workers: Location,
}

impl Topology {
    pub(crate) fn control_plane(&self) -> Option<&TopologyGroup> {
        self.groups.iter().find(|group| group.slot == Slot::ControlPlane)
    }

    pub(crate) fn worker_groups(&self) -> impl Iterator<Item = &TopologyGroup> {
        self.groups.iter().filter(|group| group.slot != Slot::ControlPlane)
    }

    /// The annotation that keeps `group` at its version. It mirrors `isMachineDeploymentDeferred`
    /// in cluster-api's `exp/topology/desiredstate/desired_state.go`.
    pub(crate) fn upgrade_hold<'a>(&'a self, group: &'a TopologyGroup) -> Option<&'a Text> {
        let sort = group.slot.worker_sort()?;
        let earlier = self.groups.iter().take_while(|other| !other.is_same_as(group));
        let earlier = earlier.filter(|other| other.slot.worker_sort() == Some(sort));
        let own = [&group.defers_upgrade, &group.holds_upgrades];
        own.into_iter().chain(earlier.map(|it| &it.holds_upgrades)).find(|it| it.is_written())
    }
}

/// A group of machines as a topology writes it.
pub(crate) struct TopologyGroup {
    /// A control plane has none.
    pub name: Text,
    /// The part of the class that it is built from.
    pub slot: Slot,
    /// The name of its worker class, as in `slot`, but with its location. A control plane has none.
    pub worker_class: Text,
    pub size: Size,
    pub rollout: Rollout,
    pub passed_on: PassedOn,
    /// The annotation that keeps this group from being upgraded.
    pub defers_upgrade: Text,
    /// The annotation that does so for this group and for those of its sort that follow it.
    pub holds_upgrades: Text,
    pub failure_domain: Text,
    pub health: HealthSettings,
    pub is_health_checked: At<bool>,
    /// Values that this group has in place of the topology's.
    pub overrides: List<Variable>,
}

impl TopologyGroup {
    /// A deployment and a pool may have the same name, and are still two groups.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.name.as_str() == other.name.as_str()
            && self.slot.worker_sort() == other.slot.worker_sort()
    }

    /// Whether its rollout takes the place of its class's, which any one setting does.
    pub(crate) fn has_own_rollout(&self) -> bool {
        let strategy = self.passed_on.strategy.known().and_then(Value::as_object);
        self.rollout.after.is_written() || strategy.is_some_and(|settings| !settings.is_empty())
    }
}

/// The value that a topology gives to a variable of its class.
pub(crate) struct Variable {
    pub name: Text,
    pub value: At<Value>,
    /// In older releases, the extension whose definition of the variable is meant.
    pub defined_by: Text,
}

/// What a provider needs to know of the cluster as a whole.
pub(crate) struct InfrastructureCluster {
    pub endpoint: Endpoint,
    /// Whether the author must give the endpoint, because the provider makes no load balancer.
    pub needs_endpoint: bool,
    /// The addresses that the provider gives to machines, if it lists them here.
    pub machine_ranges: Vec<Range>,
    /// It is `None` if the provider has no such switch.
    pub cloud_provider: Option<CloudProviderSwitch>,
}

/// Says whether a cloud controller, and not the provider, sets each node's providerID.
pub(crate) struct CloudProviderSwitch {
    pub is_on: bool,
    /// The field that decides it, or that would.
    pub location: Location,
    /// Whether an older field of the same purpose says the opposite.
    pub is_contradicted: bool,
}

impl InfrastructureCluster {
    pub(super) fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}
