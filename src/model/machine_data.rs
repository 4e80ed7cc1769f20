//! The metadata and the network that each machine of a template is given.

use super::Reference;

pub(crate) struct MachineData {
    /// The keys that it adds to cloud-init's `ds.meta_data`.
    pub metadata_keys: Vec<String>,
    pub address_pools: Vec<Reference>,
}

impl MachineData {
    pub(super) fn references(&self) -> Vec<&Reference> {
        self.address_pools.iter().collect()
    }
}
