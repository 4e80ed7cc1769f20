//! The fields of a NodeConfig. Their doc comments are what `kubectl explain` shows.
//!
//! None of the types that can hold a secret implements `Debug`, so none can end up in a log.

use schemars::JsonSchema;
use serde::Deserialize;

use super::NETWORK_SECRET_SUFFIX;
use super::host_settings::HostSettings;
use super::network::Network;
pub(crate) use crate::checks::first_boot::spec::{File, Ntp, SecretKey, User, ValueFrom};
use crate::checks::image::Image;

/// The server, its operating system and how it is set up at first boot.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NodeConfigSpec {
    /// How to reach the server's management controller. Required.
    pub bmc: Option<Bmc>,
    /// The operating system to install. Required.
    pub image: Option<Image>,
    /// Files to write at first boot.
    pub files: Vec<File>,
    /// Shell commands to run, in order, at first boot.
    pub cloud_init_commands: Vec<String>,
    /// Accounts to create at first boot.
    pub users: Vec<User>,
    /// Time synchronisation.
    pub ntp: Option<Ntp>,
    /// None or Jinja. If absent, only expressions that use cloud-init's instance data are
    /// expanded, and every other brace arrives as typed.
    pub templating: Option<String>,
    /// Interfaces and their addresses, under netplan's names. Without it, the image's own apply.
    pub network: Network,
    /// Settings passed on to the BareMetalHost.
    pub host: HostSettings,
    /// Raise this number to wipe the server and install it again. Nothing else does.
    pub reprovision: i64,
    /// Retain (the default) leaves the host running when this NodeConfig is deleted. Delete
    /// removes a host that nodegate created, which wipes the server.
    pub deletion_policy: Option<String>,
}

impl NodeConfigSpec {
    /// The name of the Secret for `network`, if that is given.
    pub(super) fn network_secret(&self, name: &str) -> Option<String> {
        (!self.network.is_empty()).then(|| format!("{name}{NETWORK_SECRET_SUFFIX}"))
    }

    pub(super) fn deletes_host(&self) -> bool {
        self.deletion_policy.as_deref() == Some("Delete")
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Bmc {
    /// A URL such as redfish://bmc.example.test/redfish/v1/Systems/1, or host[:port] for IPMI.
    /// Required.
    pub address: String,
    /// A Secret in this namespace with keys username and password. Give this, or both of those.
    pub credentials_name: Option<String>,
    /// The BMC account.
    pub username: Option<String>,
    /// Its password, visible to whoever can read this NodeConfig. Prefer credentialsName.
    pub password: Option<String>,
    /// The MAC address of the interface from which the server boots.
    #[serde(rename = "bootMACAddress")]
    pub boot_mac_address: String,
    /// UEFI (the default), UEFISecureBoot or legacy.
    pub boot_mode: Option<String>,
    /// Accept the BMC's TLS certificate without verifying it.
    pub disable_certificate_verification: Option<bool>,
}
