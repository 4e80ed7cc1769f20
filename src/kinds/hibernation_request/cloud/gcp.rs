//! `spec.target.gcp`. The doc comments of its fields are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cloud, MANAGED_CLUSTER, NAMED_INFRA_ID, Reference};
use crate::policy::{Findings, Path};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Gcp {
    /// OpenShift's infrastructure ID, or the name of a Cluster API Cluster. Required.
    #[serde(rename = "infraID")]
    pub infra_id: String,
    /// Whether stopping discards the contents of local SSDs. If absent, an instance that has one
    /// cannot be stopped.
    pub discard_local_ssd: Option<bool>,
    /// A Secret with key osServiceAccount.json, which also gives the project. Required without workload
    /// identity.
    pub credentials_secret_ref: Reference,
}

impl Cloud for Gcp {
    fn credentials(&self) -> &Reference {
        &self.credentials_secret_ref
    }

    fn key(&self) -> String {
        format!("gcp {}", self.infra_id)
    }

    fn infra_id(&self) -> Option<&str> {
        Some(&self.infra_id)
    }

    fn check(&self, path: Path<'_>, findings: &mut Findings) {
        NAMED_INFRA_ID.check(&self.infra_id, path.field("infraID"), findings);
        if self.infra_id.starts_with("gke-") {
            let message = "looks like a GKE cluster's, which nodegate will not stop";
            findings
                .invalid(&MANAGED_CLUSTER, path.field("infraID"), message)
                .hint("scale its node pools to zero");
        }
    }
}
