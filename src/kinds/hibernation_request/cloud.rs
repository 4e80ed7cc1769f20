//! The syntax of the four cloud targets.

use super::spec::{Aws, Azure, Gcp, IbmCloud};
use crate::policy::{Cause, Findings, Path, Rule, rules};
use crate::syntax::names;

rules! {
    /// The infraID picks the machines. Providers read it as a pattern, so an empty one, or one
    /// with a wildcard, could power off other clusters too.
    INFRA_ID = guard "infra-id";
    /// The region is part of the address to which credentials are sent, so it must be a plain name.
    CLOUD_REGION = enforce "cloud-region";
    /// The provider knows no such value, so no machine would be stopped or started. It covers a
    /// zone in place of a region, `roleARN`, `spot`, `resourceGroup` and `cloudName`.
    CLOUD_SETTING = deny "cloud-setting";
}

const AZURE_CLOUDS: [&str; 4] =
    ["AzurePublicCloud", "AzureUSGovernmentCloud", "AzureChinaCloud", "AzureGermanCloud"];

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
            findings.add(Cause::Required, self.rule, field, self.requirement);
        } else if !well_formed {
            findings.invalid(self.rule, field, self.requirement).showing(value);
        }
        well_formed
    }
}

/// Ends a tag key of at most 128 characters. EKS puts capitals there, and kOps dots.
static TAGGED_INFRA_ID: Format = Format {
    rule: &INFRA_ID,
    admits: |id| id.len() <= 106 && names::is_data_key(id),
    requirement: "must be at most 106 letters, digits, '-', '_' and '.'",
};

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

static AWS_REGION: Format = Format {
    rule: &CLOUD_SETTING,
    admits: |region| region.rsplit_once('-').is_some_and(|(_, last)| is_number(last)),
    requirement: "must be a region such as eu-central-1, not a zone such as eu-central-1a",
};

static IBM_REGION: Format = Format {
    rule: &CLOUD_SETTING,
    admits: |region| region.rsplit_once('-').is_some_and(|(_, last)| !is_number(last)),
    requirement: "must be a region such as eu-de, not a zone such as eu-de-1",
};

static ROLE_ARN: Format = Format {
    rule: &CLOUD_SETTING,
    admits: |arn| match Vec::from_iter(arn.splitn(6, ':')).as_slice() {
        ["arn", partition, "iam", "", account, role] => {
            partition.starts_with("aws")
                && account.len() == 12
                && is_number(account)
                && role.strip_prefix("role/").is_some_and(|name| !name.is_empty())
        }
        _ => false,
    },
    requirement: "must be a role's ARN, such as arn:aws:iam::123456789012:role/hibernate",
};

static RESOURCE_GROUP: Format = Format {
    rule: &CLOUD_SETTING,
    admits: |name| {
        name.chars().count() <= 90
            && name.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c))
            && !name.ends_with('.')
    },
    requirement: "must be at most 90 letters, digits, '-', '_', '.' and parentheses, and not end \
                  in '.'",
};

pub(super) fn check_aws(aws: &Aws, path: Path<'_>, findings: &mut Findings) {
    check_region(&AWS_REGION, &aws.region, path, findings);
    TAGGED_INFRA_ID.check(&aws.infra_id, path.field("infraID"), findings);
    if let Some(role) = &aws.assume_role {
        ROLE_ARN.check(&role.role_arn, path.field("assumeRole.roleARN"), findings);
    }
    findings.one_of(&CLOUD_SETTING, path.field("spot"), &aws.spot, &["Refuse", "Terminate"]);
}

pub(super) fn check_azure(azure: &Azure, path: Path<'_>, findings: &mut Findings) {
    RESOURCE_GROUP.check(&azure.resource_group, path.field("resourceGroup"), findings);
    if !azure.cloud_name.is_empty() {
        findings.one_of(&CLOUD_SETTING, path.field("cloudName"), &azure.cloud_name, &AZURE_CLOUDS);
    }
}

pub(super) fn check_gcp(gcp: &Gcp, path: Path<'_>, findings: &mut Findings) {
    NAMED_INFRA_ID.check(&gcp.infra_id, path.field("infraID"), findings);
}

pub(super) fn check_ibm(ibm: &IbmCloud, path: Path<'_>, findings: &mut Findings) {
    check_region(&IBM_REGION, &ibm.region, path, findings);
    NAMED_INFRA_ID.check(&ibm.infra_id, path.field("infraID"), findings);
}

/// A provider may one day depart from its `usual` form, so that part can be waived.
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
