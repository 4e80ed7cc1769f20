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
    FieldPath, Findings, Json, Lookup, Path, Related, Request, Resource, SPEC, Seen, View,
    ViewType, rules,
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
    /// A NodeConfig or a BareMetalHost. A NodeConfig and a host of the same name are one claim.
    Host(&'a Value),
    /// A Hardware or a Rufio Machine.
    Tinkerbell(&'a Value),
}

impl Subject<'_> {
    fn is_host<V: View>(self, other: &Seen<V>) -> bool {
        matches!(self, Self::Host(own) if other.id() == (own.namespace(), own.name()))
    }

    fn is_tinkerbell<V: View>(self, other: &Seen<V>) -> bool {
        matches!(self, Self::Tinkerbell(own) if other.id() == (own.namespace(), own.name()))
    }

    fn is_node_config(self) -> bool {
        matches!(self, Self::Host(object) if object.text("kind") == NODE_CONFIG.kind)
    }
}

/// Where the subject names its server.
pub(crate) struct ServerFields<'a> {
    pub bmc: Path<'a>,
    pub boot_mac: Path<'a>,
}

/// What two objects have in common if they claim one server.
#[derive(Clone, Copy)]
enum SharedAddress {
    Bmc,
    BootMac,
}

impl SharedAddress {
    /// The keys under which the other claimants of `server` are found.
    fn keys(self, server: &Server) -> Vec<String> {
        match self {
            Self::Bmc => server.conflicting_bmc_keys(),
            Self::BootMac => Vec::from_iter(server.boot_mac.map(Mac::index_key)),
        }
    }

    fn field_in_node_config(self) -> Path<'static> {
        match self {
            Self::Bmc => ADDRESS_FIELD,
            Self::BootMac => BOOT_MAC_FIELD,
        }
    }

    fn field_in_host(self) -> Path<'static> {
        match self {
            Self::Bmc => SPEC.field("bmc.address"),
            Self::BootMac => SPEC.field("bootMACAddress"),
        }
    }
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

    /// The key of the NodeConfigs that wait for approval.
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
    let fields = ServerFields { bmc: ADDRESS_FIELD, boot_mac: BOOT_MAC_FIELD };
    check_duplicates(Subject::Host(request.new.raw), &server, fields, request.lookup, findings);
}

/// Reports another object that claims the same BMC or boot MAC address, and returns whether there
/// is one.
pub(crate) fn check_duplicates(
    subject: Subject<'_>,
    server: &Server,
    fields: ServerFields<'_>,
    lookup: Lookup<'_>,
    findings: &mut Findings,
) -> bool {
    let (Subject::Host(object) | Subject::Tinkerbell(object)) = subject;
    let holder_of = |shared| holder(subject, server, shared, lookup, |_| true);
    let message = |holder: &Related| format!("already belongs to {}", describe(holder, object));
    let mut is_found = false;
    // Certain: baremetal-operator `pkg/provisioner/ironic/ironic.go` refuses a boot MAC that another
    // node has in `findExistingHost`. It never compares BMCs there, so both hosts would drive the server.
    if let Some(holder) = holder_of(SharedAddress::Bmc) {
        findings.duplicate(&BMC_DUPLICATE, fields.bmc, message(&holder)).related(holder);
        is_found = true;
    }
    if let Some(holder) = holder_of(SharedAddress::BootMac) {
        findings.duplicate(&BOOT_MAC_DUPLICATE, fields.boot_mac, message(&holder)).related(holder);
        is_found = true;
    }
    is_found
}

/// Who has a better claim to the server of `config`: a host, or an older NodeConfig. Two that are
/// created at the same moment both pass admission, and this settles it.
pub(crate) fn rival(config: &Value, lookup: Lookup<'_>) -> Option<String> {
    let own = (config.text("metadata.creationTimestamp"), config.namespace(), config.name());
    let is_older = |other: &Seen<Claim>| (&*other.created, &*other.namespace, &*other.name) < own;
    let server = Server::of(config);
    [SharedAddress::Bmc, SharedAddress::BootMac]
        .into_iter()
        .find_map(|shared| holder(Subject::Host(config), &server, shared, lookup, is_older))
        .map(|holder| describe(&holder, config))
}

/// Names the holder for the author of `config`. One in another namespace stays unnamed, because the
/// author may have no right to know what that namespace holds.
pub(super) fn describe(holder: &Related, config: &Value) -> String {
    let Related { resource, namespace, name, .. } = holder;
    let project = if resource.group.ends_with("tinkerbell.org") { "Tinkerbell " } else { "" };
    if namespace == config.namespace() {
        format!("{project}{} {name:?}", resource.kind)
    } else {
        format!("a {project}{} in another namespace", resource.kind)
    }
}

/// Another object that claims `server`. A NodeConfig is considered only if it `counts`.
fn holder(
    subject: Subject<'_>,
    server: &Server,
    shared: SharedAddress,
    lookup: Lookup<'_>,
    counts: impl Fn(&Seen<Claim>) -> bool,
) -> Option<Related> {
    let is_rival_config = |other: &Seen<Claim>| !subject.is_host(other) && counts(other);
    // Metal3 has let go of a detached host's server, so another host may take it. A NodeConfig may not.
    let is_rival_host = |host: &Seen<Host>| {
        !subject.is_host(host) && (subject.is_node_config() || !host.is_released)
    };
    let is_rival_hardware = |other: &Seen<Hardware>| !subject.is_tinkerbell(other);
    let is_rival_machine = |other: &Seen<RufioMachine>| !subject.is_tinkerbell(other);
    shared.keys(server).iter().find_map(|key| {
        first(lookup, key, shared.field_in_node_config(), is_rival_config)
            .or_else(|| first(lookup, key, shared.field_in_host(), is_rival_host))
            .or_else(|| first(lookup, key, SPEC.field("interfaces"), is_rival_hardware))
            .or_else(|| first(lookup, key, SPEC.field("connection.host"), is_rival_machine))
    })
}

fn first<V: View>(
    lookup: Lookup<'_>,
    key: &str,
    field: Path<'_>,
    is_rival: impl Fn(&Seen<V>) -> bool,
) -> Option<Related> {
    let holder = lookup.confirmed_with_key::<V>(key, is_rival).next()?;
    Some(Related::of(&holder, field, "the same server is named here"))
}
