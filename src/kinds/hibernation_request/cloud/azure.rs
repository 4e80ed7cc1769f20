//! `spec.target.azure`. The doc comments of its fields are what `kubectl explain` shows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{CLOUD_SETTING, Cloud, Format, MANAGED_CLUSTER, Reference};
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
    rule: &CLOUD_SETTING,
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
        RESOURCE_GROUP.check(&self.resource_group, path.field("resourceGroup"), findings);
        // AKS calls it MC_GROUP_CLUSTER_REGION.
        if self.resource_group.to_lowercase().starts_with("mc_")
            && self.resource_group.matches('_').count() >= 3
        {
            findings
                .invalid(
                    &MANAGED_CLUSTER,
                    path.field("resourceGroup"),
                    "looks like an AKS cluster's, which nodegate will not stop",
                )
                .hint("use `az aks stop`");
        }
        if !self.cloud_name.is_empty() {
            findings.one_of(
                &CLOUD_SETTING,
                path.field("cloudName"),
                &self.cloud_name,
                &AZURE_CLOUDS,
            );
        }
    }
}
