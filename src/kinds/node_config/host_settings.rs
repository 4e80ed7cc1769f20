//! `spec.host`: settings that pass to the BareMetalHost as they are.

use schemars::JsonSchema;
use serde::Deserialize;

use super::NodeConfigSpec;
use crate::checks::disks::{self, DeviceHints, HOST_SETTING, Raid};
use crate::checks::image::{Deployment, Image};
use crate::policy::{Findings, SPEC};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct HostSettings {
    /// Which disk gets the image.
    pub root_device_hints: Option<DeviceHints>,
    /// A Secret with network_data.json, in place of spec.network.
    pub network_data: Option<SecretReference>,
    /// A Secret with cloud-init's instance metadata.
    pub meta_data: Option<SecretReference>,
    /// A Secret with the network configuration of the provisioning ramdisk.
    pub preprovisioning_network_data_name: Option<String>,
    /// RAID volumes to build before installing.
    pub raid: Option<Raid>,
    /// metadata or disabled.
    pub automated_cleaning_mode: Option<String>,
    /// The server is already running: manage it, but install nothing.
    pub externally_provisioned: bool,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecretReference {
    /// The Secret's name.
    pub name: String,
    /// If given, it must be the NodeConfig's own.
    pub namespace: String,
}

pub(super) fn check(
    spec: &NodeConfigSpec,
    namespace: &str,
    speaks_ipmi: bool,
    findings: &mut Findings,
) {
    let host = &spec.host;
    let path = SPEC.field("host");
    // The disks are judged even for an external server, because they apply when it is next
    // installed.
    let deployment = spec.image.as_ref().map_or(Deployment::Image, Image::deployment);
    let hints = host.root_device_hints.as_ref();
    disks::check(hints, host.raid.as_ref(), speaks_ipmi, deployment, path, findings);
    if let Some(mode) = &host.automated_cleaning_mode {
        let field = path.field("automatedCleaningMode");
        // Certain: baremetal-operator `apis/metal3.io/v1alpha1/baremetalhost_types.go` lists the
        // values of `AutomatedCleaningMode`.
        findings.one_of(&HOST_SETTING, field, mode, &["metadata", "disabled"]);
    }
    let references =
        [("networkData.namespace", &host.network_data), ("metaData.namespace", &host.meta_data)];
    for (field, reference) in references {
        let given = reference.as_ref().map_or("", |reference| &reference.namespace);
        // Certain: baremetal-operator `internal/controller/metal3.io/host_config_data.go` reads no
        // Secret of another namespace in `getSecretDataWithFinalizer`.
        if !given.is_empty() && given != namespace {
            findings
                .forbidden(&HOST_SETTING, path.field(field), "must be the NodeConfig's namespace")
                .hint("copy the Secret here, and leave the namespace out");
        }
    }
}
