//! Giant Swarm's conventions for clusters and node pools on Azure.

pub(crate) mod config_map;
pub(crate) mod limits;
pub(crate) mod machine_pool;
pub(crate) mod names;
pub(crate) mod pool;
pub(crate) mod release;

use crate::policy::Path;

pub(crate) const LABELS: Path<'static> = Path::root("metadata.labels");

/// The cluster's ID, from which its Azure resources are named.
pub(crate) const CLUSTER_LABEL: &str = "giantswarm.io/cluster";
pub(crate) const ORGANIZATION_LABEL: &str = "giantswarm.io/organization";
pub(crate) const MACHINE_POOL_LABEL: &str = "giantswarm.io/machine-pool";
pub(crate) const OPERATOR_VERSION_LABEL: &str = "azure-operator.giantswarm.io/version";
pub(crate) const RELEASE_LABEL: &str = "release.giantswarm.io/version";
