//! The settings of `vsphere` and `vmware-cloud-director`.

use super::{CONFLICT, MEMORY, REQUIRED, Setting, settings};
use crate::policy::Findings;

settings!(VSphere {
    anti_affinity: "vmAntiAffinity",
    cluster: "cluster",
    datastore: "datastore",
    datastore_cluster: "datastoreCluster",
    memory: "memoryMB",
    network: "vmNetName",
    networks: "networks",
    url: "vsphereURL",
    username: "username",
    vm_group: "vmGroup",
});

impl VSphere {
    pub(super) fn check(&self, findings: &mut Findings) {
        if self.datastore.is_set() && self.datastore_cluster.is_set() {
            findings.invalid(&CONFLICT, &self.datastore_cluster, "may not be set beside datastore");
        }
        if self.networks.is_set() && self.network.is_set() {
            findings.invalid(&CONFLICT, &self.network, "may not be set beside networks");
        }
        if !self.datastore.is_set() && !self.datastore_cluster.is_set() {
            findings.required(&REQUIRED, &self.datastore, "must be set unless datastoreCluster is");
        }
        let needs_cluster = self.anti_affinity.is_true() || self.vm_group.is_set();
        if needs_cluster && !self.cluster.is_set() {
            let message = "must be set for anti-affinity or a VM group";
            findings.required(&REQUIRED, &self.cluster, message);
        }
        check_memory_step(&self.memory, findings);
        if self.memory.integer().is_some_and(|size| size < 2048) {
            findings.invalid(&MEMORY, &self.memory, "is too little for a node").doubtful();
        }
        if self.username.is_set() && !self.url.is_set() {
            let message =
                "should be set beside the login, unless machine-controller's environment has it";
            findings.required(&REQUIRED, &self.url, message).doubtful();
        }
    }
}

settings!(CloudDirector { memory: "memoryMB", network: "network", networks: "networks" });

impl CloudDirector {
    pub(super) fn check(&self, findings: &mut Findings) {
        if !self.network.is_set() && !self.networks.is_set() {
            findings.required(&REQUIRED, &self.network, "must be set unless networks is");
        }
        check_memory_step(&self.memory, findings);
    }
}

fn check_memory_step(megabytes: &Setting, findings: &mut Findings) {
    if megabytes.integer().is_some_and(|size| size % 4 != 0) {
        findings.invalid(&MEMORY, megabytes, "must be a multiple of 4");
    }
}
