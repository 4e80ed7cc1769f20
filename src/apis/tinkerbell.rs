//! What rules know about Tinkerbell's Hardware.

mod affinity;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::affinity::{AffinityTerm, HardwareAffinity, WeightedTerm};
use super::consent::DeletionConsent;
use super::identity::{HELD_BY, Identified, MachineIdentity, held_key};
use crate::policy::selector::Labels;
use crate::policy::selector::index::{self, Labelled};
use crate::policy::{Json, Resource, Seen, View};
use crate::syntax::mac::Mac;

pub(crate) const HARDWARE: Resource =
    Resource::new("tinkerbell.org", "v1alpha1", "Hardware", "hardware");
pub(crate) const WORKFLOW: Resource =
    Resource::new("tinkerbell.org", "v1alpha1", "Workflow", "workflows");

pub(crate) const OWNER: &str = "v1alpha1.tinkerbell.org/ownerName";
pub(crate) const OWNER_NAMESPACE: &str = "v1alpha1.tinkerbell.org/ownerNamespace";
pub(crate) const PROVISIONED: &str = "v1alpha1.tinkerbell.org/provisioned";
/// The value of [`OWNER`] while nodegate holds the Hardware.
pub(crate) const HELD_OWNER: &str = "nodegate-held";
/// The value of [`OWNER`] once the server has been taken on as it runs.
pub(crate) const ADOPTED_OWNER: &str = "nodegate-adopted";
/// As JSON, the highest `allow-wipe` with which each Workflow has run on the server.
pub(crate) const USED_CONSENTS: &str = "nodegate.io/used-consents";
const OWN_WORKFLOW: &str = "hardware.tinkerbell.org/capt-template-override";

pub(crate) struct Hardware {
    pub labels: Labels,
    pub is_claimed: bool,
    pub is_held: bool,
    pub is_adopted: bool,
    pub used_consents: BTreeMap<String, u64>,
    pub deletion_consent: DeletionConsent,
    pub instance_id: String,
    /// The name of its Rufio Machine, if it has one.
    pub bmc: String,
    /// Says what it lacks that Cluster API's provider needs, as in "has no disk".
    pub lacks: Option<&'static str>,
    /// The Template that replaces the cluster's workflow on this host.
    pub workflow: Option<String>,
    pub resources: BTreeMap<String, String>,
    pub architecture: Option<&'static str>,
    identity: MachineIdentity,
    /// The HibernationRequest that has turned it off.
    held_by: Option<String>,
    pub macs: Vec<Mac>,
    /// The MAC addresses of its [`boot_interfaces`].
    pub boot_macs: Vec<Mac>,
    pub disks: Vec<String>,
    pub agent_id: String,
    /// Whether its boot settings may give the agent any id.
    pub sets_own_id: bool,
    pub allows_pxe: bool,
    pub is_provisioned: bool,
}

/// Held Hardware has an owner label too, but is free once it has been approved.
pub(crate) fn is_claimed(hardware: &Value) -> bool {
    hardware.label(OWNER).is_some_and(|owner| owner != HELD_OWNER)
}

/// Adopted Hardware does not get the provider's annotation. If it were freed later, the provider
/// would take it to be installed already.
pub(crate) fn is_provisioned(hardware: &Value) -> bool {
    hardware.annotation(PROVISIONED) == Some("true") || hardware.label(OWNER) == Some(ADOPTED_OWNER)
}

pub(crate) fn used_consents(hardware: &Value) -> BTreeMap<String, u64> {
    let record = hardware.annotation(USED_CONSENTS);
    record.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// Older releases write `STATE_` before each state.
pub(crate) fn has_finished(workflow: &Value) -> bool {
    ["SUCCESS", "FAILED", "TIMEOUT"].iter().any(|end| workflow.text("status.state").ends_with(end))
}

/// The positions of the interfaces from which a server is meant to boot: those that are given an
/// address, or whose MAC address is its id. Without any, it is the first.
///
/// `netboot` tells nothing, since a Workflow that toggles it writes it into every interface.
pub(crate) fn boot_interfaces(hardware: &Value) -> BTreeSet<usize> {
    let spec = hardware.at("spec");
    let ids = ["agentID", "metadata.instance.id"].map(|field| Mac::parse(spec.text(field)));
    let boots = |interface: &Value| {
        let mac = Mac::parse(interface.text("dhcp.mac"));
        let gets_address = !interface.flag("disableDhcp") && !interface.at("dhcp.ip").is_null();
        gets_address || mac.is_some() && ids.contains(&mac)
    };
    let interfaces = spec.list("interfaces").iter().enumerate();
    let found = BTreeSet::from_iter(interfaces.filter(|(_, it)| boots(it)).map(|(index, _)| index));
    if found.is_empty() { BTreeSet::from([0]) } else { found }
}

impl Hardware {
    /// The index key of the Hardware that boots from this address.
    pub(crate) fn boot_key(mac: Mac) -> String {
        format!("boot {}", mac.index_key())
    }

    /// The index key of the Hardware that has this IP address.
    pub(crate) fn address_key(address: &str) -> String {
        format!("ip {address}")
    }

    /// The index key of the Hardware that has this `agentID`.
    pub(crate) fn agent_key(id: &str) -> String {
        format!("agent {id}")
    }

    /// The index key of the Hardware that has this instance id.
    pub(crate) fn instance_key(id: &str) -> String {
        format!("instance {id}")
    }

    /// The index key of the Hardware whose `bmcRef` names this Rufio Machine.
    pub(crate) fn bmc_key(namespace: &str, name: &str) -> String {
        format!("bmc {namespace} {name}")
    }

    pub(crate) fn has_mac_as_id(&self) -> bool {
        Mac::parse(&self.instance_id.replace('-', ":")).is_some()
    }
}

impl Labelled for Hardware {
    fn labels(&self) -> &Labels {
        &self.labels
    }
}

impl Identified for Hardware {
    fn identity(&self) -> &MachineIdentity {
        &self.identity
    }
}

impl View for Hardware {
    const RESOURCE: Resource = HARDWARE;

    fn read(hardware: &Value) -> Self {
        let spec = hardware.at("spec");
        let interfaces = spec.list("interfaces");
        let first_interface = interfaces.first().unwrap_or(&Value::Null);
        let mac = |interface: &Value| Mac::parse(interface.text("dhcp.mac"));
        let booting =
            boot_interfaces(hardware).into_iter().filter_map(|index| interfaces.get(index));
        let has_own_boot_settings = |interface: &Value| {
            !interface.at("netboot.ipxe").is_null()
                || !interface.list("netboot.osie.kernelParams").is_empty()
        };
        let workflow = hardware.annotation(OWN_WORKFLOW).filter(|name| !name.is_empty());
        Self {
            labels: Labels::deserialize(hardware.at("metadata.labels")).unwrap_or_default(),
            is_claimed: is_claimed(hardware),
            is_held: hardware.label(OWNER) == Some(HELD_OWNER),
            is_adopted: hardware.label(OWNER) == Some(ADOPTED_OWNER),
            used_consents: used_consents(hardware),
            deletion_consent: DeletionConsent::of(hardware),
            instance_id: spec.text("metadata.instance.id").to_owned(),
            bmc: spec.text("bmcRef.name").to_owned(),
            lacks: first_lack(spec, first_interface),
            workflow: workflow.map(str::to_owned),
            resources: resources(spec),
            architecture: match first_interface.text("dhcp.arch") {
                "x86_64" => Some("amd64"),
                "aarch64" => Some("arm64"),
                _ => None,
            },
            identity: MachineIdentity::of_hardware(hardware),
            disks: spec.list("disks").iter().map(|disk| disk.text("device").to_owned()).collect(),
            agent_id: spec.text("agentID").to_owned(),
            sets_own_id: interfaces.iter().any(has_own_boot_settings),
            allows_pxe: interfaces.iter().any(|interface| interface.flag("netboot.allowPXE")),
            is_provisioned: is_provisioned(hardware),
            held_by: hardware.annotation(HELD_BY).map(str::to_owned),
            boot_macs: booting.filter_map(mac).collect(),
            macs: interfaces.iter().filter_map(mac).collect(),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        let namespace = seen.namespace.as_str();
        let mut keys = vec![namespace.to_owned()];
        // Templates select in all namespaces, and HibernationRequests in their own.
        keys.extend(index::keys(None, &seen.labels));
        keys.extend(index::keys(Some(namespace), &seen.labels));
        if !seen.agent_id.is_empty() {
            keys.push(Self::agent_key(&seen.agent_id));
        }
        if !seen.instance_id.is_empty() {
            keys.push(Self::instance_key(&seen.instance_id));
        }
        if !seen.bmc.is_empty() {
            keys.push(Self::bmc_key(namespace, &seen.bmc));
        }
        keys.extend(seen.identity.addresses.iter().map(|ip| Self::address_key(&ip.to_string())));
        keys.extend(seen.held_by.iter().map(|request| held_key(namespace, request)));
        keys.extend(seen.macs.iter().map(|mac| mac.index_key()));
        keys.extend(seen.boot_macs.iter().copied().map(Self::boot_key));
        keys
    }
}

fn first_lack(spec: &Value, first_interface: &Value) -> Option<&'static str> {
    if first_interface.text("dhcp.ip.address").is_empty() {
        Some("has no IP address on its first interface")
    } else if spec.list("disks").is_empty() {
        Some("has no disk")
    } else if spec.text("metadata.instance.id").is_empty() {
        Some("has no instance id")
    } else {
        None
    }
}

/// Each quantity as a text, even if it is written as a number.
fn resources(spec: &Value) -> BTreeMap<String, String> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let quantities = spec.at("resources").as_object().into_iter().flatten();
    quantities.map(|(name, quantity)| (name.clone(), as_text(quantity))).collect()
}
