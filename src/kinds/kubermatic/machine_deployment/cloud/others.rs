//! The settings of the clouds that have only a check or two.

use super::{CONFLICT, DISK, FORMAT, REQUIRED, Setting, settings};
use crate::policy::Findings;
use crate::syntax::duration;

settings!(Anexia { disk_size: "diskSize", disks: "disks", networks: "networks", vlan: "vlanID" });

impl Anexia {
    pub(super) fn check(&self, findings: &mut Findings) {
        if self.disks.is_set() && self.disk_size.is_set() {
            findings.invalid(&CONFLICT, &self.disk_size, "may not be set beside disks");
        }
        if self.networks.is_set() && self.vlan.is_set() {
            findings.invalid(&CONFLICT, &self.vlan, "may not be set beside networks");
        }
    }
}

settings!(EquinixMetal { facilities: "facilities", metro: "metro" });

impl EquinixMetal {
    pub(super) fn check(&self, findings: &mut Findings) {
        if !self.metro.is_set() && !self.facilities.is_set() {
            findings.required(&REQUIRED, &self.metro, "must be set unless facilities is");
        }
    }
}

settings!(Nutanix { endpoint: "endpoint" });

impl Nutanix {
    pub(super) fn check(&self, findings: &mut Findings) {
        if self.endpoint.text().contains("://") {
            findings.invalid(&FORMAT, &self.endpoint, "must be a host, without a scheme");
        }
    }
}

settings!(OpenStack {
    ready_check_period: "instanceReadyCheckPeriod",
    ready_check_timeout: "instanceReadyCheckTimeout",
    root_disk_size: "rootDiskSizeGB",
    root_disk_type: "rootDiskVolumeType",
});

impl OpenStack {
    pub(super) fn check(&self, findings: &mut Findings) {
        check_duration(&self.ready_check_period, findings);
        check_duration(&self.ready_check_timeout, findings);
        if self.root_disk_type.is_set() && !self.root_disk_size.is_set() {
            let message = "is ignored without rootDiskSizeGB";
            findings.invalid(&DISK, &self.root_disk_type, message).doubtful();
        }
    }
}

fn check_duration(setting: &Setting, findings: &mut Findings) {
    let is_bare_number = setting.integer().is_some_and(|number| number != 0);
    let is_malformed = !setting.text().is_empty() && duration::parse(setting.text()).is_err();
    if is_bare_number || is_malformed {
        findings.invalid(&FORMAT, setting, "must be a duration such as 2m");
    }
}
