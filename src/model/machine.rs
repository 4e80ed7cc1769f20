//! What one machine is made of, and the objects that stand for a running one.

mod host_selector;
mod image;

pub(crate) use host_selector::{HostOperator, HostRequirement, HostSelector};
pub(crate) use image::{Image, NamedVersion};

use jiff::Timestamp;

use super::{ObjectReference, Reference, Text};
use crate::apis::tinkerbell::HardwareAffinity;

/// What an infrastructure provider makes each machine of a group from.
pub(crate) struct MachineTemplate {
    pub image: Image,
    /// Which physical servers the machines may take. It is `None` if the provider creates machines,
    /// such as virtual ones, and does not pick them from a stock.
    pub servers: Option<ServerSelector>,
    /// The pools from which each machine claims an address.
    pub address_pools: Vec<Reference>,
    /// The template of each machine's metadata and network, if the provider keeps that apart.
    pub machine_data: Option<Reference>,
    /// Whether the machines get metadata from a source that is not in view, such as a Secret.
    pub has_unseen_metadata: bool,
    /// The names of a machine's network interfaces. It is empty unless the template decides them.
    pub interface_names: Vec<String>,
}

impl MachineTemplate {
    pub(super) fn references(&self) -> Vec<&Reference> {
        self.address_pools.iter().chain(&self.machine_data).collect()
    }
}

/// Picks the physical servers that may become machines.
pub(crate) struct ServerSelector {
    pub stock: Stock,
    /// Whether a variable in it could select further servers.
    pub has_placeholder: bool,
    /// Whether disks are cleaned between two machines. The provider copies it to the servers that
    /// already run.
    pub cleaning_mode: Text,
}

pub(crate) enum Stock {
    /// Metal3's BareMetalHosts in the template's namespace. It is `None` if the selector cannot be read.
    Hosts(Option<HostSelector>),
    /// Tinkerbell's Hardware.
    Hardware(HardwareAffinity),
}

/// Cluster API's record of one machine.
pub(crate) struct Machine {
    pub cluster: Reference,
    pub infrastructure: ObjectReference,
    /// The version of Kubernetes.
    pub version: Text,
    /// Whether a group owns it, and would replace it.
    pub is_in_group: bool,
    /// Whether its status says that it is as its group wants it.
    pub is_up_to_date: bool,
    /// When the certificates of a control plane's machine expire.
    pub certificates_expire: Option<Timestamp>,
}

impl Machine {
    pub(super) fn references(&self) -> Vec<&Reference> {
        vec![&self.cluster, &self.infrastructure]
    }
}

/// A provider's record of one machine.
pub(crate) struct InfrastructureMachine {
    /// The name of the physical server that it runs on, if it has one.
    pub server: Option<String>,
}

impl InfrastructureMachine {
    pub(super) fn references(&self) -> Vec<&Reference> {
        Vec::new()
    }
}
