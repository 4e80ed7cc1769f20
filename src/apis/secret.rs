//! What a Secret among the input files holds. The server never reads this view.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::policy::{FieldPath, Json, Path, Reading, Resource, Seen, View};
use crate::syntax::placeholder::starts_with_placeholder;

/// It has no `Debug`, so that it cannot end up in a message.
pub(crate) struct SecretFile {
    pub entries: BTreeMap<String, Entry>,
    pub is_docker_login: bool,
}

pub(crate) struct Entry {
    pub field: FieldPath,
    pub content: Content,
}

pub(crate) enum Content {
    Bytes(Vec<u8>),
    NotBase64,
    /// Encrypted, or a placeholder that another tool fills.
    Unknown,
}

/// SOPS leaves the keys readable, and writes each value in this way.
fn is_encrypted(value: &str) -> bool {
    value.starts_with("ENC[")
}

impl Content {
    /// `section` is `data` or `stringData`.
    fn read(section: &str, value: &Value) -> Self {
        let is_filled = |text: &&str| !is_encrypted(text) && !starts_with_placeholder(text);
        let Some(text) = value.as_str().filter(is_filled) else { return Self::Unknown };
        if section == "stringData" {
            return Self::Bytes(text.into());
        }
        BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_or(Self::NotBase64, Self::Bytes)
    }
}

impl SecretFile {
    /// The key of the Secrets that have this name, in any namespace.
    pub(crate) fn name_key(name: &str) -> String {
        format!("name {name}")
    }

    /// The key of a namespace's Secrets that hold a user name and a password.
    pub(crate) fn login_key(namespace: &str) -> String {
        format!("login {namespace}")
    }
}

impl View for SecretFile {
    const RESOURCE: Resource = Resource::SECRET;
    const READING: Reading = Reading::InFiles;

    fn read(secret: &Value) -> Self {
        let mut entries = BTreeMap::new();
        for section in ["data", "stringData"] {
            for (key, value) in secret.at(section).as_object().into_iter().flatten() {
                let content = Content::read(section, value);
                let field = Path::root(section).member(key).into();
                entries.insert(key.clone(), Entry { field, content });
            }
        }
        let docker_types = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];
        Self { entries, is_docker_login: docker_types.contains(&secret.text("type")) }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let is_login = ["username", "password"].iter().all(|key| seen.entries.contains_key(*key));
        let login = is_login.then(|| Self::login_key(&seen.namespace));
        [Self::name_key(&seen.name)].into_iter().chain(login).collect()
    }
}
