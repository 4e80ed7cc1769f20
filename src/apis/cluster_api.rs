//! Cluster API's resources. Which of its two versions is served depends on its release.

use super::ApiVersion;
use crate::policy::Resource;

pub(crate) const GROUP: &str = "cluster.x-k8s.io";
pub(crate) const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub(crate) const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
pub(crate) const ETCD: &str = "etcdcluster.cluster.x-k8s.io";
pub(crate) const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
pub(crate) const IPAM: &str = "ipam.cluster.x-k8s.io";

/// vSphere's provider has a second group, for clusters under a supervisor.
pub(crate) const SUPERVISOR: &str = "vmware.infrastructure.cluster.x-k8s.io";

/// The groups in which providers keep the kinds that stand for machines.
pub(crate) const PROVIDER_GROUPS: [&str; 4] = [CONTROL_PLANE, ETCD, INFRASTRUCTURE, SUPERVISOR];

/// The versions that a supported release may serve, the newer one first.
pub(crate) const VERSIONS: [ApiVersion; 2] = [ApiVersion::V1Beta2, ApiVersion::V1Beta1];

pub(crate) const fn cluster(version: ApiVersion) -> Resource {
    Resource::new(GROUP, version.name(), "Cluster", "clusters")
}

pub(crate) const fn machine(version: ApiVersion) -> Resource {
    Resource::new(GROUP, version.name(), "Machine", "machines")
}

/// Whether the API group is Cluster API's own, or one of those below it that providers use.
pub(crate) fn has_group(group: &str) -> bool {
    group.strip_suffix(GROUP).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn another_project_whose_group_ends_alike_is_not_cluster_api() {
        let groups = [super::GROUP, super::IPAM, "multicluster.x-k8s.io"];
        assert_eq!(groups.map(super::has_group), [true, true, false]);
    }
}
