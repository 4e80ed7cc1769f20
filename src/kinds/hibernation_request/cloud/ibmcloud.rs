//! `spec.target.ibmcloud`. The doc comments of its fields are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cloud, Format, NAMED_INFRA_ID, Reference, TARGET_ZONE, check_region, is_number};
use crate::policy::{Findings, Path};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct IbmCloud {
    /// Such as eu-de. Required.
    pub region: String,
    /// The cluster's infrastructure ID, after which its instances are named. Required.
    #[serde(rename = "infraID")]
    pub infra_id: String,
    /// A Secret with key `ibmcloud_api_key`. Required.
    pub credentials_secret_ref: Reference,
}

static IBM_REGION: Format = Format {
    rule: &TARGET_ZONE,
    admits: |region| region.rsplit_once('-').is_some_and(|(_, last)| !is_number(last)),
    requirement: "must be a region such as eu-de, not a zone such as eu-de-1",
};

impl Cloud for IbmCloud {
    fn credentials(&self) -> &Reference {
        &self.credentials_secret_ref
    }

    fn key(&self) -> String {
        format!("ibmcloud {} {}", self.region, self.infra_id)
    }

    fn infra_id(&self) -> Option<&str> {
        Some(&self.infra_id)
    }

    fn check(&self, path: Path<'_>, findings: &mut Findings) {
        check_region(&IBM_REGION, &self.region, path, findings);
        NAMED_INFRA_ID.check(&self.infra_id, path.field("infraID"), findings);
    }
}
