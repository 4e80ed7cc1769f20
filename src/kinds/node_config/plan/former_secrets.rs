//! Releases the Secrets that a host has stopped using.
//!
//! Metal3 leaves its finalizer on such a Secret. The Secret, and with it the namespace, could then
//! never be deleted.

use serde_json::{Value, json};

use super::ownership::{is_owned_by, owners_except};
use super::{LiveHost, Planner, Progress, Stop};
use crate::apis::metal3::HOST;
use crate::policy::{Json, Resource, Write};

/// On the host: the Secrets that are still to be released, separated by commas.
const FORMER_SECRETS: &str = "nodegate.io/former-secrets";
const FINALIZER: &str = "baremetalhost.metal3.io/secret";

/// The Secrets on which Metal3 puts [`FINALIZER`] for this host. A name may be empty.
fn claimed_secrets(host: &Value) -> [&str; 2] {
    [host.text("spec.bmc.credentialsName"), host.text("spec.preprovisioningNetworkDataName")]
}

/// The Secrets that may have to be released, now or after the next write to the host.
pub(super) fn releasable_secrets(host: &Value) -> impl Iterator<Item = &str> {
    let used = claimed_secrets(host).into_iter().filter(|name| !name.is_empty());
    former_secrets(host).chain(used)
}

fn former_secrets(host: &Value) -> impl Iterator<Item = &str> {
    host.annotation(FORMER_SECRETS).unwrap_or_default().split_terminator(',')
}

fn set_former_secrets(host: &LiveHost<'_>, names: &[&str]) -> Stop {
    let listed = Some(names.join(",")).filter(|listed| !listed.is_empty());
    let patch = json!({"metadata": {"annotations": {FORMER_SECRETS: listed}}});
    Stop::write(Write::merge(HOST, host.raw, patch))
}

impl Planner<'_> {
    /// Notes the Secrets that the host is about to stop using.
    pub(super) fn note_former_secrets(&self, host: &LiveHost<'_>, desired: &Value) -> Progress {
        let noted: Vec<_> = former_secrets(host.raw).collect();
        let changes = std::iter::zip(claimed_secrets(host.raw), claimed_secrets(desired));
        let mut names =
            changes.filter(|(present, next)| present != next).map(|(present, _)| present);
        match names.find(|name| !name.is_empty() && !noted.contains(name)) {
            Some(name) => Err(set_former_secrets(host, &[&noted[..], &[name]].concat())),
            None => Ok(()),
        }
    }

    /// Takes Metal3's finalizer off the noted Secrets. If another host uses one of them, Metal3
    /// puts the finalizer back.
    pub(super) fn release_former_secrets(&self, host: &LiveHost<'_>) -> Progress {
        let noted: Vec<_> = former_secrets(host.raw).collect();
        // Until Metal3 has tried the new credentials, it may still claim the old ones.
        let tried = host.tried_credentials;
        let (waiting, due): (Vec<&str>, Vec<&str>) = noted.iter().partition(|name| **name == tried);
        // A host may have been adopted without its Secret being noted. That Secret is usually the
        // one that the spec names, so it is released too.
        let login = self.stored.credentials_name.and_then(|name| self.secrets.get(name));
        let login = login.filter(|login| is_owned_by(login, host.raw) && login.name() != tried);
        for secret in due.iter().filter_map(|name| self.secrets.get(*name)).chain(login) {
            let finalizers = secret.list("metadata.finalizers");
            let kept: Vec<_> = finalizers.iter().filter(|name| *name != FINALIZER).collect();
            let is_used = claimed_secrets(host.raw).contains(&secret.name());
            if !is_used && kept.len() < finalizers.len() {
                let owners = owners_except(secret, host.raw);
                let patch = json!({"metadata": {"finalizers": kept, "ownerReferences": owners}});
                return Err(Stop::write(Write::merge(Resource::SECRET, secret, patch)));
            }
        }
        if due.is_empty() { Ok(()) } else { Err(set_former_secrets(host, &waiting)) }
    }
}
