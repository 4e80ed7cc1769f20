//! One physical server belongs to one NodeConfig.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::bmc::{ADDRESS_FIELD, BOOT_MAC_FIELD};
use super::host::{HOST, Host};
use super::plan::{QUEUED, synced_reason};
use super::rufio::RufioMachine;
use super::{NODE_CONFIG, NodeConfigSpec};
use crate::kinds::common::hardware::Hardware;
use crate::kinds::common::selector::Labels;
use crate::policy::{Cause, Findings, Json, Lookup, Request, Resource, Seen, View, rules};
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

/// What identifies a server.
#[derive(Clone, Default)]
pub(crate) struct Server {
    bmc: Option<BmcAddress>,
    boot_mac: Option<Mac>,
}

impl Server {
    pub(super) fn new(address: &str, boot_mac: &str) -> Self {
        Self { bmc: BmcAddress::parse(address).ok(), boot_mac: Mac::parse(boot_mac) }
    }

    pub(crate) fn of(config: &Value) -> Self {
        Self::new(config.text("spec.bmc.address"), config.text("spec.bmc.bootMACAddress"))
    }

    /// The index keys under which it is filed.
    pub(crate) fn keys(&self) -> Vec<String> {
        let bmc = self.bmc.iter().map(endpoint_and_system);
        let bmc = bmc.flat_map(|(endpoint, system)| [format!("{endpoint} {system}"), endpoint]);
        bmc.chain(self.boot_mac.map(Mac::index_key)).collect()
    }

    /// The keys under which others that may be the same server are filed.
    pub(crate) fn conflicting_keys(&self) -> Vec<String> {
        let mut keys = self.conflicting_bmc_keys();
        keys.extend(self.boot_mac.map(Mac::index_key));
        keys
    }

    /// An address that names no system may mean any of those behind it.
    fn conflicting_bmc_keys(&self) -> Vec<String> {
        match self.bmc.as_ref().map(endpoint_and_system) {
            None => Vec::new(),
            Some((endpoint, system)) if system.is_empty() => vec![endpoint],
            Some((endpoint, system)) => {
                vec![format!("{endpoint} {system}"), format!("{endpoint} ")]
            }
        }
    }

    pub(super) fn has_same_bmc(&self, other: &Self) -> bool {
        let identity = |server: &Self| server.bmc.as_ref().map(BmcAddress::identity);
        self.bmc.is_some() && identity(self) == identity(other)
    }
}

/// One BMC answers on the usual ports of all protocols. Virtual BMCs have a port each.
fn endpoint_and_system(address: &BmcAddress) -> (String, String) {
    let endpoint = match (address.has_usual_port, address.speaks_ipmi()) {
        (true, _) => format!("bmc {}", address.host),
        (false, true) => format!("bmc {}/udp/{}", address.host, address.port),
        (false, false) => format!("bmc {}/tcp/{}", address.host, address.port),
    };
    let path = address.path.to_ascii_lowercase();
    // Hosts' addresses mostly share this start, which the index need not hold.
    let system = path.trim_start_matches("/redfish/v1").trim_start_matches("/systems");
    (endpoint, system.to_owned())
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
            findings.add(Cause::Duplicate, rule, field, format!("already belongs to {holder}"));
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
    let mut machines = lookup.confirmed_with_key::<RufioMachine>(key, |_| true);
    (configs.next().map(|other| describe(NODE_CONFIG.kind, &other.namespace, &other.name)))
        .or_else(|| hosts.next().map(|host| describe(HOST.kind, &host.namespace, &host.name)))
        .or_else(|| hardware.next().map(|h| describe("Tinkerbell Hardware", &h.namespace, &h.name)))
        .or_else(|| machines.next().map(|m| describe("Tinkerbell Machine", &m.namespace, &m.name)))
}
