//! One physical server belongs to one NodeConfig.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::bmc::{ADDRESS_FIELD, BOOT_MAC_FIELD};
use super::plan::{QUEUED, synced_reason};
use super::rufio::RufioMachine;
use super::{NODE_CONFIG, NodeConfigSpec};
use crate::apis::metal3::Host;
use crate::apis::server::Server;
use crate::apis::tinkerbell::Hardware;
use crate::policy::selector::Labels;
use crate::policy::{
    Cause, Findings, Json, Lookup, Path, Related, Request, Resource, Seen, View, rules,
};
use crate::syntax::bmc_address::BmcAddress;
use crate::syntax::mac::Mac;

rules! {
    /// Two objects that share a BMC fight over one server, and the second reinstalls it under the
    /// first. This is what a copied manifest with an unchanged address does. NodeConfigs and hosts
    /// in all namespaces count, and so do Tinkerbell's Machines, whichever protocol they use.
    /// Behind one address, two different system paths or unusual ports are different servers.
    BMC_DUPLICATE = guard "bmc-duplicate";
    /// Metal3 tells booting servers apart by MAC address, so one could get the other's image.
    /// NodeConfigs and hosts in all namespaces count, with every interface that inspection has
    /// found, and so does Tinkerbell's Hardware.
    BOOT_MAC_DUPLICATE = guard "boot-mac-duplicate";
}

/// The server and the Secrets that a NodeConfig claims.
pub(crate) struct Claim {
    server: Server,
    created: String,
    secrets: BTreeSet<String>,
    pub(super) labels: Labels,
    is_queued: bool,
}

impl Claim {
    /// The key of the NodeConfigs that wait for a turn.
    pub(crate) const QUEUED_KEY: &str = "queued";

    /// The key of the NodeConfigs that refer to this Secret.
    pub(crate) fn secret_key(namespace: &str, name: &str) -> String {
        format!("secret {namespace}/{name}")
    }
}

impl View for Claim {
    const RESOURCE: Resource = NODE_CONFIG;

    fn read(config: &Value) -> Self {
        let spec = NodeConfigSpec::deserialize(config.at("spec")).unwrap_or_default();
        Self {
            server: Server::of(config),
            created: config.text("metadata.creationTimestamp").to_owned(),
            secrets: spec.references().iter().map(|secret| secret.name.to_owned()).collect(),
            labels: Labels::deserialize(config.at("metadata.labels")).unwrap_or_default(),
            is_queued: synced_reason(config) == QUEUED,
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let secrets = seen.secrets.iter().map(|name| Self::secret_key(&seen.namespace, name));
        let queued = seen.is_queued.then(|| Self::QUEUED_KEY.to_owned());
        seen.server.keys().into_iter().chain(secrets).chain(queued).collect()
    }
}

pub(super) fn check(
    request: &Request<'_, NodeConfigSpec>,
    address: Option<&BmcAddress>,
    findings: &mut Findings,
) {
    let boot_mac = request.new.spec.bmc.as_ref().map_or("", |bmc| &bmc.boot_mac_address);
    let server = Server { bmc: address.cloned(), boot_mac: Mac::parse(boot_mac) };
    for (keys, rule, field) in [
        (server.conflicting_bmc_keys(), &BMC_DUPLICATE, ADDRESS_FIELD),
        (Vec::from_iter(server.boot_mac.map(Mac::index_key)), &BOOT_MAC_DUPLICATE, BOOT_MAC_FIELD),
    ] {
        let holder =
            keys.iter().find_map(|key| holder(request.new.raw, key, request.lookup, |_| true));
        if let Some(holder) = holder {
            let message = format!("already belongs to {}", describe(&holder, request.new.raw));
            findings.add(Cause::Duplicate, rule, field, message).related(holder);
        }
    }
}

/// Who has a better claim to the server of `config`: a host, or an older NodeConfig. Two that are
/// created at the same moment both pass admission, and this settles it.
pub(crate) fn rival(config: &Value, lookup: Lookup<'_>) -> Option<String> {
    let own = (config.text("metadata.creationTimestamp"), config.namespace(), config.name());
    let is_older = |other: &Seen<Claim>| (&*other.created, &*other.namespace, &*other.name) < own;
    Server::of(config)
        .conflicting_keys()
        .iter()
        .find_map(|key| holder(config, key, lookup, is_older))
        .map(|holder| describe(&holder, config))
}

/// The caller may have no right to know what other namespaces hold.
fn describe(holder: &Related, config: &Value) -> String {
    let Related { resource, namespace, name, .. } = holder;
    let project = if resource.group.ends_with("tinkerbell.org") { "Tinkerbell " } else { "" };
    if namespace == config.namespace() {
        format!("{project}{} {name:?}", resource.kind)
    } else {
        format!("a {project}{} in another namespace", resource.kind)
    }
}

fn holder(
    config: &Value,
    key: &str,
    lookup: Lookup<'_>,
    counts: impl Fn(&Seen<Claim>) -> bool,
) -> Option<Related> {
    fn first<V: View>(
        lookup: Lookup<'_>,
        key: &str,
        field: &str,
        counts: impl Fn(&Seen<V>) -> bool,
    ) -> Option<Related> {
        let holder = lookup.confirmed_with_key::<V>(key, counts).next()?;
        Some(Related::of(&holder, Path::root(field), "the same server is named here"))
    }
    let own = (config.namespace(), config.name());
    let (in_config, in_host) = match key.starts_with("mac ") {
        true => ("spec.bmc.bootMACAddress", "spec.bootMACAddress"),
        false => ("spec.bmc.address", "spec.bmc.address"),
    };
    first::<Claim>(lookup, key, in_config, |other| other.id() != own && counts(other))
        .or_else(|| first::<Host>(lookup, key, in_host, |host| host.id() != own))
        .or_else(|| first::<Hardware>(lookup, key, "spec.interfaces", |_| true))
        .or_else(|| first::<RufioMachine>(lookup, key, "spec.connection.host", |_| true))
}
