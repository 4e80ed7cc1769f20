//! What the controller has read for one NodeConfig.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::former_secrets::releasable_secrets;
use super::report;
use crate::kinds::node_config::rollout::Turns;
use crate::kinds::node_config::stored::StoredSpec;
use crate::kinds::node_config::{NODE_CONFIG, NodeConfigSpec, bmc_secret_name};
use crate::policy::{Json, Resource, Write};

/// The most that is kept of the referenced Secrets: 2 MiB, as base64. That is twice what user data
/// can hold, because comments among SSH keys are dropped from it.
const MOST_SECRET_BYTES: usize = (2 << 20) * 4 / 3;

#[derive(Clone, Default)]
pub(crate) struct Observed {
    pub config: Value,
    pub host: Option<Value>,
    /// Those of [`Self::wanted_secrets`] that exist.
    pub secrets: BTreeMap<String, Value>,
    /// Whether the referenced values were too large for all of them to be read.
    pub has_too_much_data: bool,
    /// Who holds a turn. It is absent until the plan asks for it.
    pub turns: Option<Turns>,
    /// For the body of each write that has had a dry run, why it would be refused, if it would.
    pub dry_runs: BTreeMap<String, Option<String>>,
}

/// A Secret that a plan depends on.
pub(crate) struct WantedSecret {
    pub name: String,
    /// The keys that are used. `None` for a Secret that nodegate writes, which is kept whole.
    keys: Option<BTreeSet<String>>,
}

impl Observed {
    pub(crate) fn is_synced(&self) -> bool {
        report::synced_reason(&self.config) == report::SYNCED
    }

    /// Takes in the API server's answer to a write.
    pub(crate) fn update(&mut self, resource: Resource, answer: Option<Value>) {
        match resource {
            NODE_CONFIG => self.config = answer.unwrap_or_default(),
            Resource::SECRET => self.secrets.extend(answer.map(|s| (s.name().to_owned(), s))),
            _ => {
                self.host = answer;
                self.turns.iter_mut().for_each(|turns| turns.is_current = false);
            }
        }
    }

    pub(crate) fn note_dry_run(&mut self, write: &Write, refusal: Option<String>) {
        self.dry_runs.insert(write.body.to_string(), refusal);
    }

    /// The Secrets that the plan depends on, in the order in which to read them. Those that only
    /// the user data needs come last, because reading stops when there is too much data.
    pub(crate) fn wanted_secrets(&self) -> Vec<WantedSecret> {
        let spec = NodeConfigSpec::deserialize(self.config.at("spec")).unwrap_or_default();
        let mut used = BTreeMap::<&str, BTreeSet<String>>::new();
        for reference in spec.references() {
            used.entry(reference.name).or_default().extend(reference.key.map(str::to_owned));
        }
        let login = StoredSpec::read(&self.config).credentials_name;
        if let Some(login) = login {
            used.entry(login).or_default().extend(["username", "password"].map(str::to_owned));
        }
        for name in self.host.iter().flat_map(releasable_secrets) {
            used.entry(name).or_default();
        }
        let name = self.config.name();
        let mut own = vec![name.to_owned(), bmc_secret_name(name)];
        own.extend(spec.network_secret(name));
        used.retain(|name, _| !own.iter().any(|own| own == name));
        let (for_user_data, others): (Vec<_>, Vec<_>) =
            used.into_iter().partition(|(name, keys)| Some(*name) != login && !keys.is_empty());
        let referenced = others.into_iter().chain(for_user_data);
        let referenced =
            referenced.map(|(name, keys)| WantedSecret { name: name.to_owned(), keys: Some(keys) });
        own.into_iter().map(|name| WantedSecret { name, keys: None }).chain(referenced).collect()
    }

    /// Keeps only the keys of `secret` that are wanted, and adds their size to `used`. The caller
    /// stops reading Secrets once [`Self::has_too_much_data`] is set.
    pub(crate) fn add_secret(&mut self, wanted: WantedSecret, secret: Value, used: &mut usize) {
        let Some(keys) = wanted.keys else {
            self.secrets.insert(wanted.name, secret);
            return;
        };
        let data = keys.iter().filter_map(|key| Some((key, secret.at("data").get(key)?.as_str()?)));
        *used += data.clone().map(|(_, value)| value.len()).sum::<usize>();
        self.has_too_much_data = *used > MOST_SECRET_BYTES;
        let kept = ["name", "namespace", "uid", "resourceVersion", "finalizers", "ownerReferences"];
        let metadata =
            Value::from_iter(kept.map(|key| (key, secret.at("metadata").at(key).clone())));
        let trimmed = json!({"metadata": metadata, "data": Value::from_iter(data)});
        self.secrets.insert(wanted.name, trimmed);
    }
}
