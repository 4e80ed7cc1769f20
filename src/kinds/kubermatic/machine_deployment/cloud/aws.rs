//! The settings of `aws`.

use super::{DISK, Deployment, FORMAT, IMAGE, NAME, REQUIRED, ZONE, check_choice, settings};
use crate::policy::{Findings, Json};

settings!(Aws {
    ami: "ami",
    availability_zone: "availabilityZone",
    disk_iops: "diskIops",
    disk_type: "diskType",
    instance_profile: "instanceProfile",
    instance_type: "instanceType",
    is_spot_instance: "isSpotInstance",
    region: "region",
    security_groups: "securityGroupIDs",
    spot_config: "spotInstanceConfig",
    tags: "tags",
});

impl Aws {
    pub(super) fn check(&self, deployment: &Deployment, findings: &mut Findings) {
        self.check_disk(findings);
        if self.is_spot_instance.is_true() && !self.spot_config.is_set() {
            findings.required(&REQUIRED, &self.spot_config, "must be set for a spot instance");
        }
        if !self.security_groups.is_set() {
            let message = "should be set, as every release so far requires it";
            findings.required(&REQUIRED, &self.security_groups, message).doubtful();
        }
        if self.instance_profile.text().starts_with("arn:") {
            let message = "should be a name, not an ARN";
            findings.invalid(&FORMAT, &self.instance_profile, message).doubtful();
        }
        let zone = self.availability_zone.text();
        if !zone.is_empty() && !zone.starts_with(self.region.text()) {
            findings.invalid(&ZONE, &self.availability_zone, "must be a zone of the region");
        }
        if self.is_arm() && deployment.system.as_str() == "flatcar" && !self.ami.is_set() {
            let message = "is arm64, for which Flatcar needs an ami";
            findings.invalid(&IMAGE, &self.instance_type, message);
        }
        let name_tag = self.tags.value().at("Name");
        if !name_tag.is_null() && name_tag != "" {
            let message = "should not have Name, which machine-controller sets too";
            findings.invalid(&NAME, &self.tags, message).doubtful();
        }
    }

    fn check_disk(&self, findings: &mut Findings) {
        let types = ["standard", "gp2", "gp3", "io1", "sc1", "st1"];
        check_choice(&DISK, &self.disk_type, &types, findings);
        let iops = self.disk_iops.integer();
        match self.disk_type.text() {
            "sc1" | "st1" => {
                findings.invalid(&DISK, &self.disk_type, "cannot hold a root volume").doubtful();
            }
            "io1" if iops.is_none_or(|iops| !(100..=64000).contains(&iops)) => {
                findings.invalid(&DISK, &self.disk_iops, "must be 100 to 64000 for io1");
            }
            "gp3" if iops.is_some_and(|iops| !(3000..=64000).contains(&iops)) => {
                findings.invalid(&DISK, &self.disk_iops, "must be 3000 to 64000 for gp3");
            }
            _ => {}
        }
    }

    /// Graviton's families have a `g` after their generation, as in `m7g`, apart from the first.
    fn is_arm(&self) -> bool {
        let family = self.instance_type.text().split('.').next().unwrap_or_default();
        let after_generation = family.split_once(|c: char| c.is_ascii_digit());
        family == "a1" || after_generation.is_some_and(|(_, traits)| traits.starts_with('g'))
    }
}
