//! The resources of Rufio, through which Tinkerbell reaches BMCs.

use crate::policy::Resource;

const GROUP: &str = "bmc.tinkerbell.org";

pub(crate) const MACHINE: Resource = Resource::new(GROUP, "v1alpha1", "Machine", "machines");
pub(crate) const JOB: Resource = Resource::new(GROUP, "v1alpha1", "Job", "jobs");
