//! What keeps a machine from being stopped, whichever its provider.

#[cfg(test)]
mod tests;

use super::machine::Machine;
use super::{membership, own_node};
use crate::policy::Lookup;

/// The terms on which one object may stop machines.
#[derive(Clone, Copy, Default)]
pub(crate) struct Safeguards<'a> {
    pub namespace: &'a str,
    /// The Cluster API Cluster that is kept from replacing the machines.
    pub cluster: Option<&'a str>,
    pub discards_local_disks: bool,
    /// Another request for the same target that wants it running.
    pub needed_by: Option<&'a str>,
}

impl Safeguards<'_> {
    /// Why the machine may not be stopped, if there is a reason. `lookup` must know this cluster's
    /// Nodes and Cluster API's Machines.
    pub(crate) fn obstacle(&self, machine: &Machine, lookup: Lookup<'_>) -> Option<String> {
        let own = own_node::find(&machine.identity, lookup).map(|found| found.describe());
        let unheld =
            || membership::of(&machine.identity, lookup)?.obstacle(self.namespace, self.cluster);
        let loss = (machine.has_local_disks && !self.discards_local_disks).then(|| {
            "has local disks that stopping erases, and spec.discardLocalDisks is not set".to_owned()
        });
        let own_reason = own.or_else(unheld).or(loss).map(|why| format!("it {why}"));
        own_reason.or_else(|| self.needed_by.map(wanted_running_by))
    }
}

pub(crate) fn wanted_running_by(request: &str) -> String {
    format!("HibernationRequest {request} wants it running")
}
