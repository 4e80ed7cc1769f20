//! The fields of both API versions. To the rules, they differ only in the disk format's name.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::apis::ApiVersion;
use crate::model::machine::HostSelector;
use crate::policy::selector::Labels;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metal3TemplateSpec {
    node_reuse: bool,
    template: Template,
}

impl Metal3TemplateSpec {
    pub(super) fn machine(&self) -> &MachineSpec {
        &self.template.spec
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Template {
    /// Only `v1beta2` has it.
    metadata: Metadata,
    spec: MachineSpec,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Metadata {
    labels: Labels,
    annotations: Labels,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct MachineSpec {
    pub image: Image,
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
pub(super) struct Image {
    pub url: String,
    pub checksum: String,
    pub checksum_type: String,
    /// The disk format in `v1beta1`.
    format: String,
    /// The disk format from `v1beta2` on.
    disk_format: String,
}

impl Image {
    /// The API server drops the field of the other version.
    pub(super) fn disk_format_in(&self, version: ApiVersion) -> &str {
        if version < ApiVersion::V1Beta2 { &self.format } else { &self.disk_format }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct CustomDeploy {
    /// A deploy step of the ramdisk, which takes the image's place.
    pub method: String,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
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
