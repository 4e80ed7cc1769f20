//! The fields of a MachineController. Their doc comments are what `kubectl explain` shows.
//!
//! A field with a default reads as that default when absent, so that two specs compare alike
//! whether or not they have been defaulted.

use schemars::JsonSchema;
use serde::Deserialize;

pub(super) const DEFAULT_VERSION: &str = "v1.66.2";
pub(super) const DEFAULT_IMAGE_REPOSITORY: &str = "quay.io/kubermatic/machine-controller";
pub(super) const DEFAULT_KUBECONFIG_KEY: &str = "kubeconfig";
pub(super) const DEFAULT_CA_BUNDLE_KEY: &str = "ca-bundle.pem";

/// Which machine-controller to run, and for which cluster. All that it names is in this namespace.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineControllerSpec {
    /// A Secret with a kubeconfig for the tenant cluster, with inline credentials. Required, and
    /// cannot be changed.
    pub kubeconfig_secret_ref: KubeconfigReference,
    /// The image's tag, v1.45.0 or later. Defaults to v1.66.2.
    pub version: String,
    /// The image, without a tag. Defaults to quay.io/kubermatic/machine-controller.
    pub image_repository: String,
    /// Secrets with which to pull the images.
    pub image_pull_secrets: Vec<Reference>,
    /// A Secret whose keys become environment variables of both pods: cloud credentials, and any
    /// proxy settings.
    pub credentials_secret_ref: Option<Reference>,
    /// A ConfigMap with the CAs that both pods trust when they call the cloud.
    pub ca_bundle_config_map_ref: Option<CaBundleReference>,
    /// Whether the tenant runs an external cloud controller manager.
    pub external_cloud_provider: bool,
    /// The IP address of the tenant's DNS service. Required before v1.60.0, and unused since.
    #[serde(rename = "clusterDNS")]
    pub cluster_dns: Option<String>,
    /// Makes both pods wait for the tenant's API server and its Machine CRD before they start.
    #[serde(rename = "waitForAPIServer")]
    pub wait_for_api_server: Option<ApiServer>,
    /// Scales the controller to 0. The webhook stays up, as the tenant cannot write Machines
    /// without it.
    pub paused: bool,
}

impl Default for MachineControllerSpec {
    fn default() -> Self {
        Self {
            kubeconfig_secret_ref: KubeconfigReference::default(),
            version: DEFAULT_VERSION.to_owned(),
            image_repository: DEFAULT_IMAGE_REPOSITORY.to_owned(),
            image_pull_secrets: Vec::new(),
            credentials_secret_ref: None,
            ca_bundle_config_map_ref: None,
            external_cloud_provider: false,
            cluster_dns: None,
            wait_for_api_server: None,
            paused: false,
        }
    }
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Reference {
    /// The Secret's name. Required.
    pub name: String,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct KubeconfigReference {
    /// The Secret's name. Required.
    pub name: String,
    /// Defaults to kubeconfig.
    pub key: String,
}

impl Default for KubeconfigReference {
    fn default() -> Self {
        Self { name: String::new(), key: DEFAULT_KUBECONFIG_KEY.to_owned() }
    }
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct CaBundleReference {
    /// The ConfigMap's name. Required.
    pub name: String,
    /// Defaults to ca-bundle.pem.
    pub key: String,
}

impl Default for CaBundleReference {
    fn default() -> Self {
        Self { name: String::new(), key: DEFAULT_CA_BUNDLE_KEY.to_owned() }
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ApiServer {
    /// Where the pods reach the tenant's API server, as host or host:port. Required.
    pub host: String,
}
