//! The fields of `v1beta1`, which has kept its name while releases changed its schema.
//!
//! Enums are strings here: their values differ by release, and the installed CRD checks them.
//! The `schemars` attributes repeat its limits for when there is no cluster.
//! An empty string means the same as none. A workflow often holds credentials, so nothing here
//! implements `Debug`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::apis::tinkerbell::HardwareAffinity;
use crate::kinds::tinkerbell::boot::BootOptions;

// Certain: cluster-api-provider-tinkerbell `config/crd/bases/infrastructure.cluster.x-k8s.io_tinkerbellmachinetemplates.yaml`
// has the limits that are repeated here and in `bootOptions`.
#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct TinkerbellTemplateSpec {
    template: Template,
}

impl TinkerbellTemplateSpec {
    pub(super) fn machine(&self) -> &Machine {
        &self.template.spec
    }
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Template {
    spec: Machine,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Machine {
    /// A Go template that gives the image's URL. Each image field falls back on the cluster's.
    pub image_lookup_format: String,
    pub image_lookup_base_registry: String,
    #[serde(rename = "imageLookupOSDistro")]
    pub image_lookup_os_distro: String,
    #[serde(rename = "imageLookupOSVersion")]
    pub image_lookup_os_version: String,
    /// A Go template that gives the workflow, in place of the built-in one.
    pub template_override: String,
    pub hardware_affinity: HardwareAffinity,
    pub boot_options: BootOptions,
    /// Written by the controller on each machine.
    pub hardware_name: String,
    /// Written by the controller on each machine.
    #[serde(rename = "providerID")]
    pub provider_id: String,
}
