//! The settings of `azure`.

use super::{CONFLICT, DISK, Deployment, NETWORK, Setting, ZONE, check_choice, settings};
use crate::policy::Findings;

settings!(Azure {
    assigns_availability_set: "assignAvailabilitySet",
    assigns_public_ip: "assignPublicIP",
    availability_set: "availabilitySet",
    data_disk_sku: "dataDiskSKU",
    load_balancer_sku: "loadBalancerSku",
    os_disk_size: "osDiskSize",
    os_disk_sku: "osDiskSKU",
    public_ip_sku: "publicIPSKU",
    vm_size: "vmSize",
    zones: "zones",
});

impl Azure {
    pub(super) fn check(&self, deployment: &Deployment, findings: &mut Findings) {
        self.check_zones(findings);
        self.check_disks(deployment, findings);
        self.check_public_ip(findings);
    }

    fn check_zones(&self, findings: &mut Findings) {
        let has_set = self.availability_set.is_set() && !self.assigns_availability_set.is_false();
        let zones = self.zones.items().len();
        if zones > 1 {
            let message = "may have only one zone, as each machine is put in all of them";
            findings.invalid(&ZONE, &self.zones, message);
        } else if zones == 1 && has_set {
            findings.invalid(&CONFLICT, &self.zones, "may not be set beside an availability set");
        }
    }

    fn check_disks(&self, deployment: &Deployment, findings: &mut Findings) {
        let is_small = self.os_disk_size.integer().is_some_and(|size| (1..30).contains(&size));
        if is_small && !deployment.names_an_image {
            let message = "must be at least 30, the size of the image";
            findings.invalid(&DISK, &self.os_disk_size, message);
        }
        let for_system = ["Standard_LRS", "StandardSSD_LRS", "Premium_LRS"];
        let for_data = ["Standard_LRS", "StandardSSD_LRS", "Premium_LRS", "UltraSSD_LRS"];
        check_choice(&DISK, &self.os_disk_sku, &for_system, findings);
        check_choice(&DISK, &self.data_disk_sku, &for_data, findings);
        if self.os_disk_sku.text() == "Premium_LRS" && self.lacks_premium_storage() {
            let message = "needs a vmSize with premium storage, such as Standard_D4s_v3";
            findings.invalid(&DISK, &self.os_disk_sku, message).doubtful();
        }
    }

    /// A size with premium storage has an `s` in the second part of its name.
    fn lacks_premium_storage(&self) -> bool {
        self.vm_size.text().split('_').nth(1).is_some_and(|size| !size.contains(['s', 'S']))
    }

    fn check_public_ip(&self, findings: &mut Findings) {
        let skus = ["Basic", "basic", "Standard", "standard"];
        check_choice(&NETWORK, &self.public_ip_sku, &skus, findings);
        let is_standard = |sku: &Setting| sku.text().eq_ignore_ascii_case("standard");
        let skus_differ = is_standard(&self.load_balancer_sku) && !is_standard(&self.public_ip_sku);
        if self.assigns_public_ip.is_true() && skus_differ {
            let message = "should be standard, or the machine cannot join a standard load balancer";
            findings.invalid(&NETWORK, &self.public_ip_sku, message).doubtful();
        }
    }
}
