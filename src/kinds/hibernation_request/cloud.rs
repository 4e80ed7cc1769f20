//! Targets in a cloud: one module for each, and the formats that they share.

pub(crate) mod aws;
pub(crate) mod azure;
pub(crate) mod gcp;
pub(crate) mod ibmcloud;

use super::spec::Reference;
use crate::policy::{Findings, Path, Rule, rules};
use crate::syntax::names;

rules! {
    /// The infraID picks the machines. Providers read it as a pattern, so an empty one, or one
    /// with a wildcard, could power off other clusters too.
    INFRA_ID = guard "infra-id";
    /// The region is part of the address to which credentials are sent, so it must be a plain name.
    CLOUD_REGION = enforce "cloud-region";
    /// A zone in place of a region names no endpoint, so no machine would be stopped or started.
    TARGET_ZONE = deny "target-zone" in "cloud-setting";
    /// AWS lets nodegate assume only a role, so `roleARN` must be a role's ARN.
    TARGET_ROLE = deny "target-role" in "cloud-setting";
    /// `spot` decides whether spot instances are terminated, so it must be exactly Refuse or
    /// Terminate.
    TARGET_SPOT = deny "target-spot" in "cloud-setting";
    /// Azure allows no resource group of this name, so no machine would be stopped or started.
    TARGET_RESOURCE_GROUP = deny "target-resource-group" in "cloud-setting";
    /// `cloudName` picks Azure's endpoints. With an unknown one, nodegate cannot call Azure.
    TARGET_CLOUD_NAME = deny "target-cloud-name" in "cloud-setting";
    /// AKS and GKE repair or replace a machine that is stopped, so nodegate stops none of theirs.
    /// Use `az aks stop`, or scale GKE's node pools to zero.
    MANAGED_CLUSTER = warn "managed-cluster";
}

pub(crate) trait Cloud {
    /// The Secret with which the cloud is called.
    fn credentials(&self) -> &Reference;

    /// Equal for targets that may mean the same machines.
    fn key(&self) -> String;

    fn check(&self, path: Path<'_>, findings: &mut Findings);

    fn infra_id(&self) -> Option<&str> {
        None
    }

    /// The name by which the operator grants nodegate's own identity.
    fn cluster(&self) -> &str {
        self.infra_id().unwrap_or_default()
    }

    /// The role that is assumed with the credentials, which may be in another account.
    fn role(&self) -> &str {
        ""
    }
}

/// What a required text must look like.
struct Format {
    rule: &'static Rule,
    admits: fn(&str) -> bool,
    requirement: &'static str,
}

impl Format {
    /// Returns whether `value` is well formed.
    fn check(&self, value: &str, field: Path<'_>, findings: &mut Findings) -> bool {
        let well_formed = !value.is_empty() && (self.admits)(value);
        if value.is_empty() {
            findings.required(self.rule, field, self.requirement);
        } else if !well_formed {
            findings.invalid(self.rule, field, self.requirement).showing(value);
        }
        well_formed
    }
}

static NAMED_INFRA_ID: Format = Format {
    rule: &INFRA_ID,
    admits: is_label,
    requirement: "must be at most 63 lower-case letters, digits and inner '-'",
};

static REGION: Format = Format {
    rule: &CLOUD_REGION,
    admits: is_label,
    requirement: "must be a region's name, in lower-case letters, digits and '-'",
};

/// Every region must be a plain name, and that cannot be waived. The provider's `usual` form is
/// checked under a rule that can be waived, because a new region may depart from it.
fn check_region(usual: &Format, region: &str, path: Path<'_>, findings: &mut Findings) {
    if REGION.check(region, path.field("region"), findings) {
        usual.check(region, path.field("region"), findings);
    }
}

fn is_label(text: &str) -> bool {
    text.len() <= 63 && !text.contains('.') && names::is_subdomain(text)
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
