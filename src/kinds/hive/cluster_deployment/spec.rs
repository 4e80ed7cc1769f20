//! The parts of a ClusterDeployment that bear on hibernation.
//!
//! The `schemars` attributes repeat the limits of Hive's CRD for when there is no cluster.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClusterDeploymentSpec {
    /// Empty acts as Running.
    pub power_state: String,
    pub hibernate_after: Option<String>,
    pub installed: bool,
    pub platform: Platform,
    pub cluster_metadata: ClusterMetadata,
    pub cluster_pool_ref: Option<PoolReference>,
}

/// Only the platforms on which Hive can stop machines.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Platform {
    pub aws: Option<Cloud>,
    pub azure: Option<Cloud>,
    pub gcp: Option<Cloud>,
    pub ibmcloud: Option<Cloud>,
}

impl Platform {
    /// The cloud that the cluster is in, with the name of its field.
    pub(crate) fn cloud(&self) -> Option<(&'static str, &Cloud)> {
        let Self { aws, azure, gcp, ibmcloud } = self;
        let clouds = [("aws", aws), ("azure", azure), ("gcp", gcp), ("ibmcloud", ibmcloud)];
        clouds.into_iter().find_map(|(name, cloud)| Some((name, cloud.as_ref()?)))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Cloud {
    pub credentials_secret_ref: SecretName,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecretName {
    pub name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClusterMetadata {
    #[serde(rename = "infraID")]
    pub infra_id: String,
    pub admin_kubeconfig_secret_ref: SecretName,
    pub platform: PlatformMetadata,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct PlatformMetadata {
    pub azure: AzureMetadata,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct AzureMetadata {
    pub resource_group_name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PoolReference {
    pub pool_name: String,
}
