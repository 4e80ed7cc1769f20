//! `spec.target.azure`. The doc comments of its fields are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cloud, Format, MANAGED_CLUSTER, Reference, TARGET_CLOUD_NAME, TARGET_RESOURCE_GROUP};
use crate::policy::{Findings, Path};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Azure {
    /// Selects every machine in this resource group. Required.
    pub resource_group: String,
    /// AzurePublicCloud (if absent), AzureUSGovernmentCloud or AzureChinaCloud.
    pub cloud_name: String,
    /// A Secret with key osServicePrincipal.json. Required without workload identity.
    pub credentials_secret_ref: Reference,
}

const AZURE_CLOUDS: [&str; 3] = ["AzurePublicCloud", "AzureUSGovernmentCloud", "AzureChinaCloud"];

static RESOURCE_GROUP: Format = Format {
    rule: &TARGET_RESOURCE_GROUP,
    admits: |name| {
        name.chars().count() <= 90
            && name.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c))
            && !name.ends_with('.')
    },
    requirement: "must be at most 90 letters, digits, '-', '_', '.' and parentheses, and not end \
                  in '.'",
};

impl Cloud for Azure {
    fn credentials(&self) -> &Reference {
        &self.credentials_secret_ref
    }

    fn key(&self) -> String {
        format!("azure {}", self.resource_group.to_lowercase())
    }

    fn cluster(&self) -> &str {
        &self.resource_group
    }

    fn check(&self, path: Path<'_>, findings: &mut Findings) {
        let field = path.field("resourceGroup");
        RESOURCE_GROUP.check(&self.resource_group, field, findings);
        if is_named_by_aks(&self.resource_group) {
            let message = "looks like an AKS cluster's, which nodegate will not stop";
            findings.invalid(&MANAGED_CLUSTER, field, message).hint("use `az aks stop`");
        }
        if !self.cloud_name.is_empty() {
            let field = path.field("cloudName");
            findings.one_of(&TARGET_CLOUD_NAME, field, &self.cloud_name, &AZURE_CLOUDS);
        }
    }
}

/// AKS keeps a cluster's machines in a resource group that it calls `MC_GROUP_CLUSTER_REGION`.
fn is_named_by_aks(resource_group: &str) -> bool {
    resource_group.to_lowercase().starts_with("mc_") && resource_group.matches('_').count() >= 3
}
