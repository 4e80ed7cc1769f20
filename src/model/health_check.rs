//! When Cluster API replaces an unhealthy machine.

use serde_json::Value;

use super::group::Selector;
use super::{At, List, Reference, Text};
use crate::policy::Amount;

pub(crate) struct HealthCheck {
    pub cluster: Reference,
    pub selector: Selector,
    pub settings: HealthSettings,
}

impl HealthCheck {
    pub(super) fn references(&self) -> Vec<&Reference> {
        vec![&self.cluster]
    }
}

/// What a MachineHealthCheck shares with the health checks in classes and topologies.
#[derive(Default)]
pub(crate) struct HealthSettings {
    /// How many seconds a machine may take to become a Node. With 0 it may take for ever.
    pub startup_seconds: At<u64>,
    pub node_conditions: List<UnhealthyCondition>,
    /// The conditions of Machines. Rules only compare these.
    pub machine_conditions: At<Value>,
    /// Machines are replaced only while the number of unhealthy ones is in this range.
    pub unhealthy_range: Text,
    /// Without a range, machines are replaced only while at most this many are unhealthy.
    pub most_unhealthy: At<Amount>,
}

/// A machine is unhealthy once its Node has had this condition for so many seconds.
#[derive(PartialEq)]
pub(crate) struct UnhealthyCondition {
    pub kind: Text,
    pub status: Text,
    pub seconds: At<u64>,
}
