//! One physical server belongs to one NodeConfig.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::bmc::{ADDRESS_FIELD, BOOT_MAC_FIELD};
use super::host::{HOST, Host};
use super::rufio::RufioMachine;
use super::{NODE_CONFIG, NodeConfigSpec};
use crate::kinds::common::hardware::Hardware;
use crate::policy::{Cause, Findings, Json, Lookup, Request, Resource, Seen, View, rules};
use crate::syntax::bmc_address::BmcAddress;
use crate::syntax::mac::Mac;

rules! {
    /// Two objects that share a BMC fight over one server, and the second reinstalls it under the
    /// first. This is what a copied manifest with an unchanged address does. NodeConfigs and hosts
    /// in all namespaces count, however the address is spelt. BMCs that differ in port or Redfish
    /// path are different.
    /// The BMCs of Tinkerbell's Machines count too.
    BMC_DUPLICATE = guard "bmc-duplicate";
    /// Metal3 tells booting servers apart by MAC address, so one could get the other's image.
    /// NodeConfigs and hosts in all namespaces count.
    /// The addresses of Tinkerbell's Hardware count too.
    BOOT_MAC_DUPLICATE = guard "boot-mac-duplicate";
}

/// What identifies a server, as index keys.
#[derive(Clone, Default)]
pub(crate) struct Server {
    bmc: Option<String>,
    boot_mac: Option<String>,
}

impl Server {
    pub(super) fn new(address: &str, boot_mac: &str) -> Self {
        Self::at(BmcAddress::parse(address).ok().as_ref(), boot_mac)
    }

    fn at(address: Option<&BmcAddress>, boot_mac: &str) -> Self {
        Self {
            bmc: address.map(|bmc| ["bmc ", &bmc.identity()].concat()),
            boot_mac: Mac::parse(boot_mac).map(Mac::index_key),
        }
    }

    pub(crate) fn of(config: &Value) -> Self {
        Self::new(config.text("spec.bmc.address"), config.text("spec.bmc.bootMACAddress"))
    }

    pub(crate) fn keys(self) -> impl Iterator<Item = String> {
        self.bmc.into_iter().chain(self.boot_mac)
    }

    pub(super) fn has_same_bmc(&self, other: &Self) -> bool {
        self.bmc.is_some() && self.bmc == other.bmc
    }
}

/// The server and the Secrets that a NodeConfig claims.
pub(crate) struct Claim {
    server: Server,
    created: String,
    secrets: BTreeSet<String>,
}

impl Claim {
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
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let secrets = seen.secrets.iter().map(|name| Self::secret_key(&seen.namespace, name));
        seen.server.clone().keys().chain(secrets).collect()
    }
}

pub(super) fn check(
    request: &Request<'_, NodeConfigSpec>,
    address: Option<&BmcAddress>,
    findings: &mut Findings,
) {
    let boot_mac = request.new.spec.bmc.as_ref().map_or("", |bmc| &bmc.boot_mac_address);
    let Server { bmc, boot_mac } = Server::at(address, boot_mac);
    for (key, rule, field) in
        [(bmc, &BMC_DUPLICATE, ADDRESS_FIELD), (boot_mac, &BOOT_MAC_DUPLICATE, BOOT_MAC_FIELD)]
    {
        let holder = key.and_then(|key| holder(request.new.raw, &key, request.lookup, |_| true));
        if let Some(holder) = holder {
            findings.add(Cause::Duplicate, rule, field, format!("already belongs to {holder}"));
        }
    }
}

/// Who has a better claim to the server of `config`: a host, or an older NodeConfig. Two that are
/// created at the same moment both pass admission, and this settles it.
pub(crate) fn rival(config: &Value, lookup: Lookup<'_>) -> Option<String> {
    let own = (config.text("metadata.creationTimestamp"), config.namespace(), config.name());
    let is_older = |other: &Seen<Claim>| (&*other.created, &*other.namespace, &*other.name) < own;
    Server::of(config).keys().find_map(|key| holder(config, &key, lookup, is_older))
}

fn holder(
    config: &Value,
    key: &str,
    lookup: Lookup<'_>,
    counts: impl Fn(&Seen<Claim>) -> bool,
) -> Option<String> {
    let is_other =
        |namespace: &str, name: &str| (namespace, name) != (config.namespace(), config.name());
    let describe = |kind: &str, namespace: &str, name: &str| {
        // The caller may have no right to know what other namespaces hold.
        if namespace == config.namespace() {
            format!("{kind} {name:?}")
        } else {
            format!("a {kind} in another namespace")
        }
    };
    let mut configs =
        lookup.confirmed_with_key::<Claim>(key, |c| is_other(&c.namespace, &c.name) && counts(c));
    let mut hosts = lookup.confirmed_with_key::<Host>(key, |h| is_other(&h.namespace, &h.name));
    let mut hardware = lookup.confirmed_with_key::<Hardware>(key, |_| true);
    let without_system = RufioMachine::key_of(key);
    let mut machines = lookup.confirmed_with_key::<RufioMachine>(without_system, |_| true);
    (configs.next().map(|other| describe(NODE_CONFIG.kind, &other.namespace, &other.name)))
        .or_else(|| hosts.next().map(|host| describe(HOST.kind, &host.namespace, &host.name)))
        .or_else(|| hardware.next().map(|h| describe("Tinkerbell Hardware", &h.namespace, &h.name)))
        .or_else(|| machines.next().map(|m| describe("Tinkerbell Machine", &m.namespace, &m.name)))
}
