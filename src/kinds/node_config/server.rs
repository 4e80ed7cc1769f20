//! One physical server belongs to one NodeConfig, host or Hardware.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::bmc::{ADDRESS_FIELD, BOOT_MAC_FIELD};
use super::plan::{PROVISIONING_HELD, QUEUED, synced_reason};
use super::{NODE_CONFIG, NodeConfigSpec};
use crate::apis::metal3::Host;
use crate::apis::rufio::RufioMachine;
use crate::apis::server::Server;
use crate::apis::tinkerbell::Hardware;
use crate::policy::selector::Labels;
use crate::policy::{
    FieldPath, Findings, Json, Lookup, Path, Related, Request, Resource, Seen, View, ViewType,
    rules,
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

pub(crate) const NODE_CONFIGS: ViewType = ViewType::of::<Claim>();
pub(crate) const HOSTS: ViewType = ViewType::of::<Host>();
pub(crate) const HARDWARE: ViewType = ViewType::of::<Hardware>();
pub(crate) const BMC_MACHINES: ViewType = ViewType::of::<RufioMachine>();

/// The object that claims a server.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// A NodeConfig or a BareMetalHost. Those of one name are the same claim.
    Host(&'a Value),
    /// A Hardware or a Rufio Machine.
    Tinkerbell(&'a Value),
}

/// The server and the Secrets that a NodeConfig claims.
pub(crate) struct Claim {
    server: Server,
    created: String,
    secrets: BTreeSet<String>,
    pub(super) labels: Labels,
    /// The keys of its addresses, each with its field.
    network: Box<[(String, FieldPath)]>,
    is_queued: bool,
    is_held: bool,
}

impl Claim {
    /// The key of the NodeConfigs that wait for a turn.
    pub(crate) const QUEUED_KEY: &str = "queued";

    /// The key of those that wait for approval.
    pub(crate) const HELD_KEY: &str = "held";

    /// Where the address with this key is given.
    pub(super) fn field_of(&self, key: &str) -> FieldPath {
        let field = self.network.iter().find(|(own, _)| own == key).map(|(_, field)| field.clone());
        field.unwrap_or_else(|| BOOT_MAC_FIELD.into())
    }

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
            network: spec.network.claims().into(),
            is_queued: synced_reason(config) == QUEUED,
            is_held: synced_reason(config) == PROVISIONING_HELD,
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let secrets = seen.secrets.iter().map(|name| Self::secret_key(&seen.namespace, name));
        let queued = seen.is_queued.then(|| Self::QUEUED_KEY.to_owned());
        let held = seen.is_held.then(|| Self::HELD_KEY.to_owned());
        let network = seen.network.iter().map(|(key, _)| key.clone());
        seen.server
            .keys()
            .into_iter()
            .chain(secrets)
            .chain(network)
            .chain(queued)
            .chain(held)
            .collect()
    }
}

pub(super) fn check(
    request: &Request<'_, NodeConfigSpec>,
    address: Option<&BmcAddress>,
    findings: &mut Findings,
) {
    let boot_mac = request.new.spec.bmc.as_ref().map_or("", |bmc| &bmc.boot_mac_address);
    let server = Server { bmc: address.cloned(), boot_mac: Mac::parse(boot_mac) };
    let fields = [ADDRESS_FIELD, BOOT_MAC_FIELD];
    check_duplicates(Subject::Host(request.new.raw), &server, fields, request.lookup, findings);
}

/// The fields are those of the BMC and of the MAC address. Returns whether there is a duplicate.
pub(crate) fn check_duplicates(
    subject: Subject<'_>,
    server: &Server,
    [bmc_field, mac_field]: [Path<'_>; 2],
    lookup: Lookup<'_>,
    findings: &mut Findings,
) -> bool {
    let (Subject::Host(object) | Subject::Tinkerbell(object)) = subject;
    let mut is_found = false;
    // Certain: baremetal-operator `pkg/provisioner/ironic/ironic.go` refuses a boot MAC that another
    // node has in `findExistingHost`. It never compares BMCs there, so both hosts would drive the server.
    for (keys, rule, field) in [
        (server.conflicting_bmc_keys(), &BMC_DUPLICATE, bmc_field),
        (Vec::from_iter(server.boot_mac.map(Mac::index_key)), &BOOT_MAC_DUPLICATE, mac_field),
    ] {
        if let Some(holder) = keys.iter().find_map(|key| holder(subject, key, lookup, |_| true)) {
            let message = format!("already belongs to {}", describe(&holder, object));
            findings.duplicate(rule, field, message).related(holder);
            is_found = true;
        }
    }
    is_found
}

/// Who has a better claim to the server of `config`: a host, or an older NodeConfig. Two that are
/// created at the same moment both pass admission, and this settles it.
pub(crate) fn rival(config: &Value, lookup: Lookup<'_>) -> Option<String> {
    let own = (config.text("metadata.creationTimestamp"), config.namespace(), config.name());
    let is_older = |other: &Seen<Claim>| (&*other.created, &*other.namespace, &*other.name) < own;
    Server::of(config)
        .conflicting_keys()
        .iter()
        .find_map(|key| holder(Subject::Host(config), key, lookup, is_older))
        .map(|holder| describe(&holder, config))
}

/// The caller may have no right to know what other namespaces hold.
pub(super) fn describe(holder: &Related, config: &Value) -> String {
    let Related { resource, namespace, name, .. } = holder;
    let project = if resource.group.ends_with("tinkerbell.org") { "Tinkerbell " } else { "" };
    if namespace == config.namespace() {
        format!("{project}{} {name:?}", resource.kind)
    } else {
        format!("a {project}{} in another namespace", resource.kind)
    }
}

fn holder(
    subject: Subject<'_>,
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
    let (own, own_in_tinkerbell) = match subject {
        Subject::Host(object) => ((object.namespace(), object.name()), ("", "")),
        Subject::Tinkerbell(object) => (("", ""), (object.namespace(), object.name())),
    };
    // Metal3 has let go of a detached host, but nodegate would still manage a NodeConfig's.
    let is_config =
        matches!(subject, Subject::Host(object) if object.text("kind") == NODE_CONFIG.kind);
    let is_rival = |host: &Seen<Host>| host.id() != own && (is_config || !host.is_released);
    let (in_config, in_host) = match key.starts_with("mac ") {
        true => ("spec.bmc.bootMACAddress", "spec.bootMACAddress"),
        false => ("spec.bmc.address", "spec.bmc.address"),
    };
    first::<Claim>(lookup, key, in_config, |other| other.id() != own && counts(other))
        .or_else(|| first::<Host>(lookup, key, in_host, is_rival))
        .or_else(|| {
            first::<Hardware>(lookup, key, "spec.interfaces", |other| {
                other.id() != own_in_tinkerbell
            })
        })
        .or_else(|| {
            first::<RufioMachine>(lookup, key, "spec.connection.host", |other| {
                other.id() != own_in_tinkerbell
            })
        })
}
