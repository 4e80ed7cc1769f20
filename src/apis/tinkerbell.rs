//! What rules know about Tinkerbell's Hardware.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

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
const OWN_WORKFLOW: &str = "hardware.tinkerbell.org/capt-template-override";

pub(crate) struct Hardware {
    pub labels: Labels,
    pub is_claimed: bool,
    pub allows_deletion: bool,
    pub instance_id: String,
    /// The name of its Rufio Machine, if it has one.
    pub bmc: String,
    /// The first thing that the provider needs and it has not.
    pub lacks: Option<&'static str>,
    /// The Template that replaces the cluster's workflow on this host.
    pub workflow: Option<String>,
    pub resources: BTreeMap<String, String>,
    pub architecture: Option<&'static str>,
    identity: MachineIdentity,
    /// The HibernationRequest that has turned it off.
    held_by: Option<String>,
    pub macs: Vec<Mac>,
    /// Those of its [`boot_interfaces`].
    pub boot_macs: Vec<Mac>,
    pub disks: Vec<String>,
    pub agent_id: String,
    /// Whether its boot settings may give the agent any id.
    pub sets_own_id: bool,
    pub allows_pxe: bool,
    pub is_provisioned: bool,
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

    /// The index key of the Hardware whose `agent`, `instance`, `ip` or `bmc` is `value`.
    pub(crate) fn key(what: &str, namespace: &str, value: &str) -> String {
        format!("{what} {namespace} {value}")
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
        let dhcp = spec.list("interfaces").first().map_or(&Value::Null, |first| first.at("dhcp"));
        let instance_id = spec.text("metadata.instance.id");
        let netboots = || spec.list("interfaces").iter().map(|interface| interface.at("netboot"));
        let needs = [
            (dhcp.text("ip.address").is_empty(), "has no IP address on its first interface"),
            (spec.list("disks").is_empty(), "has no disk"),
            (instance_id.is_empty(), "has no instance id"),
        ];
        let amount =
            |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let resources = spec.at("resources").as_object().into_iter().flatten();
        Self {
            labels: Labels::deserialize(hardware.at("metadata.labels")).unwrap_or_default(),
            is_claimed: hardware.label(OWNER).is_some(),
            allows_deletion: super::consent::allows_deletion(hardware),
            instance_id: instance_id.to_owned(),
            bmc: spec.text("bmcRef.name").to_owned(),
            lacks: needs.into_iter().find_map(|(is_lacking, what)| is_lacking.then_some(what)),
            workflow: hardware
                .annotation(OWN_WORKFLOW)
                .filter(|n| !n.is_empty())
                .map(str::to_owned),
            resources: resources.map(|(key, value)| (key.clone(), amount(value))).collect(),
            architecture: match dhcp.text("arch") {
                "x86_64" => Some("amd64"),
                "aarch64" => Some("arm64"),
                _ => None,
            },
            identity: MachineIdentity::of_hardware(hardware),
            disks: spec.list("disks").iter().map(|disk| disk.text("device").to_owned()).collect(),
            agent_id: spec.text("agentID").to_owned(),
            sets_own_id: netboots()
                .any(|it| !it.at("ipxe").is_null() || !it.list("osie.kernelParams").is_empty()),
            allows_pxe: netboots().any(|netboot| netboot.flag("allowPXE")),
            is_provisioned: hardware.annotation(PROVISIONED) == Some("true"),
            held_by: hardware.annotation(HELD_BY).map(str::to_owned),
            boot_macs: boot_interfaces(hardware)
                .into_iter()
                .filter_map(|index| {
                    Mac::parse(spec.list("interfaces").get(index)?.text("dhcp.mac"))
                })
                .collect(),
            macs: spec
                .list("interfaces")
                .iter()
                .filter_map(|i| Mac::parse(i.text("dhcp.mac")))
                .collect(),
        }
    }

    fn keys(seen: &Seen<Self>) -> Vec<String> {
        // Templates select in all namespaces, and HibernationRequests in their own.
        let labels = [None, Some(&*seen.namespace)]
            .into_iter()
            .flat_map(|scope| index::keys(scope, &seen.labels));
        let held = seen.held_by.iter().map(|request| held_key(&seen.namespace, request));
        let named = [
            ("agent", "", &seen.agent_id),
            ("instance", "", &seen.instance_id),
            ("bmc", &seen.namespace, &seen.bmc),
        ];
        let named = named.into_iter().filter(|(.., value)| !value.is_empty());
        let addresses =
            seen.identity.addresses.iter().map(|ip| Self::key("ip", "", &ip.to_string()));
        labels
            .chain(named.map(|(what, scope, value)| Self::key(what, scope, value)))
            .chain(addresses)
            .chain(held)
            .chain([seen.namespace.clone()])
            .chain(seen.macs.iter().map(|mac| mac.index_key()))
            .chain(seen.boot_macs.iter().copied().map(Self::boot_key))
            .collect()
    }
}
