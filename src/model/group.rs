//! A number of machines that are made from the same templates.

use super::bootstrap::Bootstrap;
use super::rollout::{Replaces, RollingEdit, Rollout};
use super::size::Size;
use super::{At, Location, ObjectReference, Part, Reference, Text};
use crate::policy::FieldPath;
use crate::policy::selector::{LabelSelector, Labels};

/// The labels that Cluster API puts on each Machine.
pub(crate) mod label {
    pub(crate) const CLUSTER: &str = "cluster.x-k8s.io/cluster-name";
    pub(crate) const IS_CONTROL_PLANE: &str = "cluster.x-k8s.io/control-plane";
    pub(crate) const CONTROL_PLANE: &str = "cluster.x-k8s.io/control-plane-name";
    pub(crate) const DEPLOYMENT: &str = "cluster.x-k8s.io/deployment-name";
    pub(crate) const SET: &str = "cluster.x-k8s.io/set-name";
    pub(crate) const POOL: &str = "cluster.x-k8s.io/pool-name";
    /// etcdadm puts it on the Machines of an etcd that runs apart from the control plane.
    pub(crate) const ETCD: &str = "cluster.x-k8s.io/etcd-cluster";
    /// Rancher gives a Machine either of these two roles, or both.
    pub(crate) const RANCHER_CONTROL_PLANE: &str = "rke.cattle.io/control-plane-role";
    pub(crate) const RANCHER_ETCD: &str = "rke.cattle.io/etcd-role";
    /// The name that a deployment has in its topology.
    pub(crate) const TOPOLOGY_DEPLOYMENT: &str = "topology.cluster.x-k8s.io/deployment-name";
    /// The name that a pool has in its topology.
    pub(crate) const TOPOLOGY_POOL: &str = "topology.cluster.x-k8s.io/pool-name";
}

/// A control plane, or a deployment, a set or a pool of workers.
pub(crate) struct Group {
    pub size: Size,
    /// The version of Kubernetes.
    pub version: Text,
    pub rollout: Rollout,
    /// It is not written if a service runs the control plane, which then has no machines.
    pub machine_template: ObjectReference,
    /// The labels that the author gives the machines.
    pub machine_labels: At<Labels>,
    /// Whether it is a control plane or workers, with the fields that only that sort has.
    pub duty: Duty,
}

pub(crate) enum Duty {
    /// A control plane holds its own bootstrap. That is `None` if its adapter does not read it.
    ControlPlane(Option<Box<Bootstrap>>),
    Workers(Box<Workers>),
}

/// What a deployment, a set or a pool has, and a control plane does not.
pub(crate) struct Workers {
    pub sort: WorkerSort,
    pub cluster: Reference,
    /// The second `clusterName`, in the template of the machines. It should equal `cluster`'s name.
    pub machines_cluster: Text,
    pub selector: Selector,
    pub bootstrap_template: ObjectReference,
    /// The name of a Secret with ready-made bootstrap data, in place of a template.
    pub bootstrap_secret: Text,
    pub failure_domain: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WorkerSort {
    Deployment,
    Set,
    Pool,
}

/// Selects Machines by their labels.
#[derive(Default)]
pub(crate) struct Selector {
    pub is_written: bool,
    pub location: Location,
    pub terms: LabelSelector,
    /// `matchLabels` again, with its place.
    pub labels: At<Labels>,
    /// The place of each of `matchExpressions`.
    pub expressions: Vec<Location>,
}

impl Group {
    pub(crate) fn workers(&self) -> Option<&Workers> {
        match &self.duty {
            Duty::Workers(workers) => Some(workers),
            Duty::ControlPlane(_) => None,
        }
    }

    pub(crate) fn is(&self, sort: WorkerSort) -> bool {
        self.workers().is_some_and(|workers| workers.sort == sort)
    }

    /// The bootstrap of a control plane, if its adapter reads that.
    pub(crate) fn own_bootstrap(&self) -> Option<&Bootstrap> {
        match &self.duty {
            Duty::ControlPlane(bootstrap) => bootstrap.as_deref(),
            Duty::Workers(_) => None,
        }
    }

    pub(crate) fn needs_spare_machine(&self) -> bool {
        self.rollout.needs_spare_machine(self.size.most())
    }

    /// The label in which each of its Machines has the group's name.
    pub(crate) fn name_label(&self) -> &'static str {
        match self.workers().map(|workers| workers.sort) {
            Some(WorkerSort::Deployment) => label::DEPLOYMENT,
            Some(WorkerSort::Set) => label::SET,
            Some(WorkerSort::Pool) => label::POOL,
            None => label::CONTROL_PLANE,
        }
    }

    pub(super) fn references(&self) -> Vec<&Reference> {
        let mut references = vec![&*self.machine_template];
        if let Some(workers) = self.workers() {
            references.extend([&workers.cluster, &workers.bootstrap_template]);
        }
        references
    }
}

impl Part<Group> {
    /// All the labels that its Machines get, from the author and from Cluster API.
    pub(crate) fn labels_of_machines(&self, cluster_name: &str) -> Labels {
        let mut labels = self.machine_labels.entries().clone();
        labels.insert(label::CLUSTER.into(), cluster_name.into());
        labels.insert(self.name_label().into(), self.name().into());
        if self.workers().is_none() {
            labels.insert(label::IS_CONTROL_PLANE.into(), String::new());
        }
        labels
    }

    /// The edits since `old` that may start a rollout.
    pub(crate) fn rollout_causes_since(&self, old: &Self) -> Vec<RollingEdit> {
        let forced = self.rollout.forced_since(&old.rollout).into_iter();
        let mut edits = self.outdating_edits_since(old);
        edits.extend(forced.map(|field| RollingEdit { field, replaces: Replaces::All }));
        edits
    }

    /// The edits since `old` after which machines are not as the group wants them, whatever their
    /// age. For workers it mirrors `MachineTemplateUpToDate` in cluster-api's
    /// `core/reconcilers/machinedeployment/mdutil/util.go`.
    pub(crate) fn outdating_edits_since(&self, old: &Self) -> Vec<RollingEdit> {
        let mut fields: Vec<FieldPath> = Vec::new();
        if self.version.is_other_version_than(&old.version) {
            fields.push((&self.version).into());
        }
        let workers = self.workers().zip(old.workers());
        if let Some((new, old)) = workers {
            let pairs = [
                (&new.failure_domain, &old.failure_domain),
                (&new.bootstrap_secret, &old.bootstrap_secret),
            ];
            let edited = pairs.into_iter().filter(|(new, old)| new.as_str() != old.as_str());
            fields.extend(edited.map(|(new, _)| FieldPath::from(new)));
        }
        fields.extend(self.machine_template.difference_from(&old.machine_template));
        fields.extend(workers.and_then(|(new, old)| {
            new.bootstrap_template.difference_from(&old.bootstrap_template)
        }));

        // An unconfirmed edit adds nothing once another is known to replace every machine.
        let mut further = self.meta.rolling_edits(&old.meta);
        further.retain(|edit| fields.is_empty() || edit.replaces != Replaces::Unconfirmed);
        let known = fields.into_iter().map(|field| RollingEdit { field, replaces: Replaces::All });
        known.chain(further).collect()
    }
}

/// What a ClusterClass makes control planes from.
pub(crate) struct ControlPlaneTemplate {
    pub rollout: Rollout,
    pub bootstrap: Bootstrap,
}

impl ControlPlaneTemplate {
    pub(super) fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}
