//! The fields of a NodeConfig that must be readable even if the rest of its spec is malformed.

use serde_json::Value;

use crate::policy::Json;

/// A value that is absent, or has another type, is empty here.
pub(super) struct StoredSpec<'a> {
    pub generation: i64,
    pub reprovision: i64,
    pub deletes_host: bool,
    pub is_external: bool,
    pub bmc_address: &'a str,
    pub boot_mac: &'a str,
    pub credentials_name: Option<&'a str>,
    pub username: &'a str,
    pub password: &'a str,
}

impl<'a> StoredSpec<'a> {
    pub(super) fn read(config: &'a Value) -> Self {
        let spec = config.at("spec");
        let bmc = spec.at("bmc");
        Self {
            generation: config.at("metadata.generation").as_i64().unwrap_or_default(),
            reprovision: spec.at("reprovision").as_i64().unwrap_or_default(),
            deletes_host: spec.text("deletionPolicy") == "Delete",
            is_external: spec.flag("host.externallyProvisioned"),
            bmc_address: bmc.text("address"),
            boot_mac: bmc.text("bootMACAddress"),
            credentials_name: bmc.at("credentialsName").as_str(),
            username: bmc.text("username"),
            password: bmc.text("password"),
        }
    }
}
