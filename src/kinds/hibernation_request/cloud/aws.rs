//! `spec.target.aws`. The doc comments of its fields are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Cloud, Format, INFRA_ID, Reference, TARGET_ROLE, TARGET_SPOT, TARGET_ZONE, check_region,
    is_number,
};
use crate::policy::{Findings, Path};
use crate::syntax::names;

pub(crate) const DEFAULT_SPOT: &str = "Refuse";

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Aws {
    /// Such as eu-central-1. Required.
    pub region: String,
    /// Selects the instances tagged `kubernetes.io/cluster/<infraID>=owned`. Required.
    #[serde(rename = "infraID")]
    pub infra_id: String,
    /// A Secret with keys `aws_access_key_id` and `aws_secret_access_key`. Required without
    /// workload identity.
    pub credentials_secret_ref: Reference,
    /// A role to assume with those credentials.
    pub assume_role: Option<AssumeRole>,
    /// What to do about spot instances, which cannot be stopped: Refuse (the default) to
    /// hibernate, or Terminate them.
    pub spot: String,
}

impl Aws {
    pub(crate) fn terminates_spot(&self) -> bool {
        self.spot == "Terminate"
    }
}

impl Default for Aws {
    fn default() -> Self {
        Self {
            region: String::new(),
            infra_id: String::new(),
            credentials_secret_ref: Reference::default(),
            assume_role: None,
            spot: DEFAULT_SPOT.to_owned(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct AssumeRole {
    /// Such as arn:aws:iam::123456789012:role/hibernate. Required.
    #[serde(rename = "roleARN")]
    pub role_arn: String,
    /// The external ID, if the role's trust policy asks for one.
    #[serde(rename = "externalID")]
    pub external_id: String,
}

/// On AWS the infraID is the end of a tag's key, which has at most 128 characters. EKS allows
/// capitals in it, and kOps allows dots.
static TAGGED_INFRA_ID: Format = Format {
    rule: &INFRA_ID,
    admits: |id| id.len() <= 106 && names::is_data_key(id),
    requirement: "must be at most 106 letters, digits, '-', '_' and '.'",
};

static AWS_REGION: Format = Format {
    rule: &TARGET_ZONE,
    admits: |region| region.rsplit_once('-').is_some_and(|(_, last)| is_number(last)),
    requirement: "must be a region such as eu-central-1, not a zone such as eu-central-1a",
};

static ROLE_ARN: Format = Format {
    rule: &TARGET_ROLE,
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

impl Cloud for Aws {
    fn credentials(&self) -> &Reference {
        &self.credentials_secret_ref
    }

    fn key(&self) -> String {
        format!("aws {} {}", self.region, self.infra_id)
    }

    fn infra_id(&self) -> Option<&str> {
        Some(&self.infra_id)
    }

    fn role(&self) -> &str {
        self.assume_role.as_ref().map_or("", |role| &role.role_arn)
    }

    fn check(&self, path: Path<'_>, findings: &mut Findings) {
        check_region(&AWS_REGION, &self.region, path, findings);
        TAGGED_INFRA_ID.check(&self.infra_id, path.field("infraID"), findings);
        if let Some(role) = &self.assume_role {
            ROLE_ARN.check(&role.role_arn, path.field("assumeRole.roleARN"), findings);
        }
        findings.one_of(&TARGET_SPOT, path.field("spot"), &self.spot, &["Refuse", "Terminate"]);
    }
}
