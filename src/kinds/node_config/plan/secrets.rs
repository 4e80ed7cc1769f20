//! The Secrets that nodegate writes for a NodeConfig.
//!
//! The host owns them. If the NodeConfig did, deleting it would take them from a running server.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

use super::ownership::{is_owned_by, owners_except};
use super::{LiveHost, Planner, Progress, Stop};
use crate::apis::metal3::{HOST, INHERITED};
use crate::kinds::node_config::spec::SecretKey;
use crate::kinds::node_config::{bmc_secret_name, network, user_data};
use crate::policy::{Json, Resource, Write, satisfies};

/// On a Secret: the name of the NodeConfig for which nodegate keeps it.
const MADE_FOR: &str = "nodegate.io/node-config";

impl Planner<'_> {
    fn credentials_name(&self) -> Option<&str> {
        self.stored.credentials_name
    }

    /// The names of the Secrets that we write.
    fn own_secrets(&self) -> impl Iterator<Item = String> {
        let name = self.config.name();
        let copy = Some(bmc_secret_name(name)).filter(|n| Some(&**n) != self.credentials_name());
        copy.into_iter().chain([name.to_owned()]).chain(self.spec.network_secret(name))
    }

    /// Being owned by the host proves nothing by itself: Metal3 adds that to any Secret it uses.
    fn is_our_secret(&self, secret: &Value) -> bool {
        if let Some(made_for) = secret.annotation(MADE_FOR) {
            return made_for == self.config.name();
        }
        let inherited = self.host.as_ref().filter(|host| host.origin() == Some(INHERITED));
        is_owned_by(secret, self.config)
            || inherited.is_some_and(|host| is_owned_by(secret, host.raw))
    }

    pub(super) fn has_user_data(&self) -> bool {
        self.secrets.get(self.config.name()).is_some_and(|secret| self.is_our_secret(secret))
    }

    pub(super) fn check_secret_conflicts(&self) -> Progress {
        let is_foreign =
            |name: &String| self.secrets.get(name).is_some_and(|s| !self.is_our_secret(s));
        let Some(name) = self.own_secrets().find(is_foreign) else { return Ok(()) };
        let message = format!("Secret {name:?} exists and is not nodegate's; rename or delete it");
        Err(Stop::wait("SecretConflict", message))
    }

    pub(super) fn give_secrets_to(&self, host: &LiveHost<'_>) -> Progress {
        let existing = self.own_secrets().filter_map(|name| self.secrets.get(&name));
        for secret in existing.filter(|secret| self.is_our_secret(secret)) {
            if is_owned_by(secret, host.raw) && !is_owned_by(secret, self.config) {
                continue;
            }
            let mut owners = owners_except(secret, self.config);
            if !is_owned_by(secret, host.raw) {
                owners.retain(|owner| owner.text("kind") != HOST.kind);
                owners.push(owner_reference(host.raw));
            }
            let annotations = json!({MADE_FOR: self.config.name()});
            let patch =
                json!({"metadata": {"ownerReferences": owners, "annotations": annotations}});
            return Err(Stop::write(Write::merge(Resource::SECRET, secret, patch)));
        }
        Ok(())
    }

    pub(super) fn write_bmc_secret(&self) -> Progress {
        let name = bmc_secret_name(self.config.name());
        let credential = |key, inline: &str| match self.credentials_name() {
            Some(source) => self.read(source, key),
            None => Ok(inline.as_bytes().to_vec()),
        };
        let data = [
            ("username", credential("username", self.stored.username)?),
            ("password", credential("password", self.stored.password)?),
        ];
        if let Some((key, _)) = data.iter().find(|(_, value)| value.is_empty()) {
            return Err(Stop::wait("SecretInvalid", format!("the BMC's {key} is empty")));
        }
        if self.credentials_name() == Some(&name) {
            Ok(())
        } else {
            self.write_secret(&name, &data)
        }
    }

    /// Writes the Secrets that cloud-init reads: the network data and the user data.
    pub(super) fn write_first_boot(&self) -> Progress {
        if let Some(name) = self.spec.network_secret(self.config.name()) {
            self.write_secret(
                &name,
                &[(network::data::KEY, self.spec.network.to_data().into_bytes())],
            )?;
        }
        self.write_user_data()
    }

    fn write_user_data(&self) -> Progress {
        if self.has_too_much_data {
            let message = "the values taken from Secrets must fit into the 1 MiB of user data";
            return Err(Stop::wait("SecretInvalid", message));
        }
        let mut values = BTreeMap::<&str, BTreeMap<&str, Vec<u8>>>::new();
        for reference in self.spec.references() {
            self.referenced(reference.name)?;
            let keys = values.entry(reference.name).or_default();
            if let Some(key) = reference.key.filter(|key| !keys.contains_key(key)) {
                keys.insert(key, self.read(reference.name, key)?);
            }
        }
        let value = |wanted: &SecretKey| {
            values.get(wanted.name.as_str())?.get(wanted.key.as_str()).map(Vec::as_slice)
        };
        let text = user_data::render(&self.spec, &value)
            .map_err(|error| Stop::wait("SecretInvalid", error.to_string()))?;
        self.write_secret(self.config.name(), &[("value", text.into_bytes())])
    }

    pub(super) fn bmc_password(&self) -> String {
        let stored = self.read(&bmc_secret_name(self.config.name()), "password");
        String::from_utf8_lossy(&stored.unwrap_or_default()).trim().to_owned()
    }

    fn referenced(&self, name: &str) -> Progress<&Value> {
        let missing = || Stop::wait("SecretMissing", format!("Secret {name:?} does not exist"));
        self.secrets.get(name).ok_or_else(missing)
    }

    pub(super) fn read(&self, name: &str, key: &str) -> Progress<Vec<u8>> {
        let encoded = self.referenced(name)?.at("data").get(key).and_then(Value::as_str);
        let missing = || Stop::wait("SecretMissing", format!("Secret {name:?} has no key {key:?}"));
        encoded.and_then(|text| STANDARD.decode(text).ok()).ok_or_else(missing)
    }

    fn write_secret(&self, name: &str, data: &[(&str, Vec<u8>)]) -> Progress {
        let encoded = |(key, value): &(&str, _)| ((*key).to_owned(), json!(STANDARD.encode(value)));
        let desired = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {
                "name": name,
                "namespace": self.config.namespace(),
                "annotations": {MADE_FOR: self.config.name()},
            },
            "data": data.iter().map(encoded).collect::<Map<_, _>>(),
        });
        let live = self.secrets.get(name);
        if live.is_some_and(|live| satisfies(live, &desired)) {
            return Ok(());
        }
        // Owners are left to `give_secrets_to`: an apply would undo what Metal3 adds to them.
        Err(Stop::write(Write::apply(Resource::SECRET, desired, live)))
    }
}

fn owner_reference(host: &Value) -> Value {
    json!({"apiVersion": HOST.api_version(), "kind": HOST.kind, "name": host.name(), "uid": host.uid()})
}
