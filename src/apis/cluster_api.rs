//! Cluster API's resources. Which of its two versions is served depends on its release.

use super::ApiVersion;
use crate::policy::Resource;

pub(crate) const GROUP: &str = "cluster.x-k8s.io";
pub(crate) const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub(crate) const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
pub(crate) const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
pub(crate) const IPAM: &str = "ipam.cluster.x-k8s.io";

/// The versions that a supported release may serve, the newer one first.
pub(crate) const VERSIONS: [ApiVersion; 2] = [ApiVersion::V1Beta2, ApiVersion::V1Beta1];

pub(crate) const fn cluster(version: ApiVersion) -> Resource {
    Resource::new(GROUP, version.name(), "Cluster", "clusters")
}

pub(crate) const fn machine(version: ApiVersion) -> Resource {
    Resource::new(GROUP, version.name(), "Machine", "machines")
}
