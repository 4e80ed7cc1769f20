//! The fields of a NodeConfig. Their doc comments are what `kubectl explain` shows.
//!
//! None of the types that can hold a secret implements `Debug`, so none can end up in a log.

use schemars::JsonSchema;
use serde::Deserialize;

use super::host_settings::HostSettings;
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
    /// Settings passed on to the BareMetalHost.
    pub host: HostSettings,
    /// Raise this number to wipe the server and install it again. Nothing else does.
    pub reprovision: i64,
    /// Retain (the default) leaves the host running when this NodeConfig is deleted. Delete
    /// removes a host that nodegate created, which wipes the server.
    pub deletion_policy: Option<String>,
}

impl NodeConfigSpec {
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

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct File {
    /// An absolute path. Required.
    pub path: String,
    /// What the file holds. Give this or contentFrom.
    pub content: Option<String>,
    /// Takes the content from a Secret.
    pub content_from: Option<ValueFrom>,
    /// user or user:group.
    pub owner: String,
    /// The mode in octal, quoted, such as "0640".
    pub permissions: String,
    /// base64, gzip+base64, or gzip with contentFrom.
    pub encoding: Option<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct User {
    /// The login name. Required.
    pub name: String,
    /// The full name or a comment.
    pub gecos: String,
    /// Further groups, separated by commas.
    pub groups: String,
    /// The home directory.
    pub home_dir: String,
    /// Create the account disabled.
    pub inactive: Option<bool>,
    /// The login shell.
    pub shell: String,
    /// A crypt(3) hash of the password.
    pub passwd: String,
    /// Takes the password hash from a Secret.
    pub passwd_from: Option<ValueFrom>,
    /// The primary group.
    pub primary_group: String,
    /// Refuse logins by password. cloud-init does unless this is false.
    pub lock_password: Option<bool>,
    /// A sudoers rule, such as "ALL=(ALL) NOPASSWD:ALL".
    pub sudo: String,
    /// Lines for authorized_keys.
    pub ssh_authorized_keys: Vec<String>,
    /// Takes further lines for authorized_keys from a Secret.
    pub ssh_authorized_keys_from: Option<ValueFrom>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Ntp {
    /// Whether to run an NTP client.
    pub enabled: Option<bool>,
    /// Host names or IP addresses.
    pub servers: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ValueFrom {
    /// One key of a Secret in this namespace.
    pub secret: SecretKey,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct SecretKey {
    /// The Secret's name.
    pub name: String,
    /// The key within it.
    pub key: String,
}
