//! A Machine of OpenShift's machine API, in the cluster that sleeps.

use jiff::Timestamp;
use serde_json::Value;

use super::health::time;
use crate::policy::Json;

/// The label of a Machine that runs on a spot instance.
pub(super) const INTERRUPTIBLE: &str = "machine.openshift.io/interruptible-instance";

pub(super) struct OpenShiftMachine<'a> {
    provider_id: &'a str,
    pub node: &'a str,
    pub phase: &'a str,
    pub last_updated: Option<Timestamp>,
    pub is_interruptible: bool,
    pub is_in_machine_set: bool,
    addresses: Vec<Address<'a>>,
}

struct Address<'a> {
    /// Such as `InternalIP`.
    address_type: &'a str,
    value: &'a str,
}

impl<'a> OpenShiftMachine<'a> {
    pub(super) fn read(machine: &'a Value) -> Self {
        let address =
            |it: &'a Value| Address { address_type: it.text("type"), value: it.text("address") };
        Self {
            provider_id: machine.text("spec.providerID"),
            node: machine.text("status.nodeRef.name"),
            phase: machine.text("status.phase"),
            last_updated: time(machine, "status.lastUpdated"),
            is_interruptible: machine.label(INTERRUPTIBLE) == Some(""),
            is_in_machine_set: machine.owners().iter().any(|it| it.text("kind") == "MachineSet"),
            addresses: machine.list("status.addresses").iter().map(address).collect(),
        }
    }

    /// The last part of a provider ID such as `aws:///eu-central-1a/i-0123`.
    pub(super) fn aws_instance(&self) -> Option<&'a str> {
        let path = self.provider_id.strip_prefix("aws://")?;
        path.rsplit('/').next().filter(|id| !id.is_empty())
    }

    pub(super) fn addresses_of(&self, types: &[&str]) -> Vec<String> {
        let wanted = self.addresses.iter().filter(|it| types.contains(&it.address_type));
        wanted.map(|it| it.value.to_owned()).collect()
    }
}
