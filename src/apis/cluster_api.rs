//! Cluster API's resources. Which of its two versions is served depends on its release.

use crate::policy::Resource;

pub(crate) const GROUP: &str = "cluster.x-k8s.io";
pub(crate) const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub(crate) const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
pub(crate) const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
pub(crate) const IPAM: &str = "ipam.cluster.x-k8s.io";

pub(crate) const fn resource(
    group: &'static str,
    v1beta2: bool,
    kind: &'static str,
    plural: &'static str,
) -> Resource {
    Resource::new(group, if v1beta2 { "v1beta2" } else { "v1beta1" }, kind, plural)
}

pub(crate) const fn cluster(v1beta2: bool) -> Resource {
    resource(GROUP, v1beta2, "Cluster", "clusters")
}

pub(crate) const fn machine(v1beta2: bool) -> Resource {
    resource(GROUP, v1beta2, "Machine", "machines")
}
