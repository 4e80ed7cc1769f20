//! The fields of both versions. To the rules, they differ only in the disk format's name.
//!
//! The `schemars` attributes repeat the limits that both versions' schemas have.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::policy::selector::Labels;

/// An API version, as the fields of an image that only it has.
pub(crate) trait Version: DeserializeOwned + JsonSchema + Default + 'static {
    const NAME: &'static str;

    fn disk_format(&self) -> &str;
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct V1Beta1 {
    format: String,
}

impl Version for V1Beta1 {
    const NAME: &'static str = "v1beta1";

    fn disk_format(&self) -> &str {
        &self.format
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct V1Beta2 {
    disk_format: String,
}

impl Version for V1Beta2 {
    const NAME: &'static str = "v1beta2";

    fn disk_format(&self) -> &str {
        &self.disk_format
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metal3TemplateSpec<V: Default> {
    node_reuse: bool,
    template: Template<V>,
}

impl<V: Default> Metal3TemplateSpec<V> {
    pub(super) fn machine(&self) -> &Machine<V> {
        &self.template.spec
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Template<V: Default> {
    /// Only `v1beta2` has it.
    metadata: Metadata,
    spec: Machine<V>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Metadata {
    labels: Labels,
    annotations: Labels,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Machine<V: Default> {
    pub image: Image<V>,
    pub custom_deploy: CustomDeploy,
    pub host_selector: HostSelector,
    pub user_data: SecretReference,
    pub meta_data: SecretReference,
    pub network_data: SecretReference,
    #[serde(rename = "providerID")]
    pub provider_id: String,
    automated_cleaning_mode: String,
    data_template: ObjectReference,
    failure_domain: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Image<V: Default> {
    pub url: String,
    pub checksum: String,
    pub checksum_type: String,
    #[serde(flatten)]
    pub versioned: V,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct CustomDeploy {
    /// A deploy step of the ramdisk, which takes the image's place.
    pub method: String,
}

/// It looks like a label selector, but has other operators.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct HostSelector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Requirement {
    pub key: String,
    pub operator: String,
    pub values: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct SecretReference {
    pub name: String,
    pub namespace: String,
}

/// `v1beta2` keeps only the name and namespace.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct ObjectReference {
    name: String,
    namespace: String,
    api_version: String,
    kind: String,
    field_path: String,
    resource_version: String,
    uid: String,
}
