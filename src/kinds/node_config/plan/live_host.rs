//! The BareMetalHost of a NodeConfig, as the plan reads it.

use serde_json::Value;

use crate::apis::metal3::Host;
use crate::policy::{Json, View};

/// Metal3 keeps a host powered off while it has an annotation that starts like this.
const REBOOT_PREFIX: &str = "reboot.metal3.io/";

pub(super) struct LiveHost<'a> {
    /// The object as it was read. Writes are made against it.
    pub raw: &'a Value,
    /// The part that the rules read too. Only the plan needs the other fields.
    pub view: Host,
    pub image: Option<ImageFields<'a>>,
    pub has_custom_deploy: bool,
    pub boot_mode: Option<&'a str>,
    pub user_data_secret: &'a str,
    pub is_online: bool,
    /// Whether a reboot annotation keeps it powered off, as during hibernation.
    pub is_asleep: bool,
    pub cleans_disks: bool,
    pub is_in_error: bool,
    pub error_type: &'a str,
    pub error_message: &'a str,
    /// Whether Metal3 still counts failed installations against it.
    pub counts_failures: bool,
    /// The Secret with which Metal3 has last tried to log in to the BMC.
    pub tried_credentials: &'a str,
}

impl<'a> LiveHost<'a> {
    pub(super) fn read(raw: &'a Value) -> Self {
        let spec = raw.at("spec");
        let status = raw.at("status");
        let mut annotations = raw.at("metadata.annotations").as_object().into_iter().flatten();
        Self {
            raw,
            view: Host::read(raw),
            image: Some(spec.at("image")).filter(|image| !image.is_null()).map(ImageFields::read),
            has_custom_deploy: !spec.at("customDeploy").is_null(),
            boot_mode: spec.at("bootMode").as_str(),
            user_data_secret: spec.text("userData.name"),
            is_online: spec.flag("online"),
            is_asleep: annotations.any(|(key, _)| key.starts_with(REBOOT_PREFIX)),
            cleans_disks: spec.text("automatedCleaningMode") != "disabled",
            is_in_error: status.text("operationalStatus") == "error",
            error_type: status.text("errorType"),
            error_message: status.text("errorMessage"),
            counts_failures: status.at("provisioningFailCount").as_i64() > Some(0),
            tried_credentials: status.text("triedCredentials.credentials.name"),
        }
    }
}

/// The fields of an image that a NodeConfig and a host have in common. An absent one is empty.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ImageFields<'a> {
    pub url: &'a str,
    pub checksum: &'a str,
    checksum_type: &'a str,
    pub format: &'a str,
}

impl<'a> ImageFields<'a> {
    pub(super) fn read(image: &'a Value) -> Self {
        Self {
            url: image.text("url"),
            checksum: image.text("checksum"),
            checksum_type: image.text("checksumType"),
            format: image.text("format"),
        }
    }
}
