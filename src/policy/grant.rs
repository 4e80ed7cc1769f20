//! Who may use nodegate's own identity in a cloud, and for which machines.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Grant {
    /// Those whose HibernationRequests may leave out credentialsSecretRef. Required.
    pub namespaces: Vec<String>,
    /// aws, azure or gcp. Required.
    pub cloud: String,
    /// The infraIDs, or on Azure the resource groups. Each may end in *. Required.
    pub clusters: Vec<String>,
    /// Azure's subscription ID, or Google's project ID. Required there.
    pub account: String,
    /// On AWS, the roles of which a request must assume one. With none, it may assume none.
    #[serde(rename = "roleARNs")]
    pub role_arns: Vec<String>,
}

impl Grant {
    /// `role` is empty if none is assumed.
    pub(crate) fn covers(&self, namespace: &str, cloud: &str, cluster: &str, role: &str) -> bool {
        let is_named = |pattern: &String| {
            pattern.strip_suffix('*').map_or(pattern == cluster, |start| cluster.starts_with(start))
        };
        let has_role = if role.is_empty() {
            self.role_arns.is_empty()
        } else {
            self.role_arns.iter().any(|it| it == role)
        };
        self.cloud == cloud
            && self.namespaces.iter().any(|it| it == namespace)
            && self.clusters.iter().any(is_named)
            && has_role
    }
}
