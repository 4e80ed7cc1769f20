//! The fields that NodeConfig shares with Cluster API's KubeadmConfig.

use schemars::JsonSchema;
use serde::Deserialize;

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
