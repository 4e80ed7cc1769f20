//! How other objects refer to a machine: by provider ID, by name and address, or as its consumer.

use std::net::IpAddr;

use serde_json::Value;

use crate::apis::tinkerbell;
use crate::policy::Json;
use crate::policy::selector::index::Labelled;

pub(crate) const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
pub(crate) const SKIP_REMEDIATION: &str = "cluster.x-k8s.io/skip-remediation";
/// On a host: the Nodes, separated by commas, that only share a name or an address with it.
pub(crate) const NOT_NODE: &str = "nodegate.io/not-node";

/// An annotation. On a host it names the request that has turned the host off. On an object of
/// Cluster API it names every request that keeps machines of that Cluster asleep.
pub(crate) const HELD_BY: &str = "nodegate.io/held-by";

/// The index key of the hosts that a request has turned off.
pub(crate) fn held_key(namespace: &str, request: &str) -> String {
    format!("{namespace}/{request}")
}

/// A BareMetalHost or a Hardware. Each is indexed by namespace, by label and by [`held_key`].
pub(crate) trait Identified: Labelled {
    fn identity(&self) -> &MachineIdentity;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct MachineIdentity {
    /// The keys, made by [`provider_key`], of each provider ID that its Node may have.
    pub keys: Vec<String>,
    /// The names that its node may have, and that its kubelet's certificate may carry.
    pub host_names: Vec<String>,
    pub addresses: Vec<IpAddr>,
    /// It is `None` for a machine in a cloud.
    pub host: Option<Box<HostMarks>>,
}

/// What only a BareMetalHost or a Hardware says.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct HostMarks {
    pub consumer: Option<Consumer>,
    /// The Nodes that [`NOT_NODE`] names.
    pub not_nodes: Vec<String>,
    pub skips_remediation: bool,
}

/// The Metal3Machine or TinkerbellMachine through which Cluster API uses a host.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Consumer {
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
    /// From the host's label, which Metal3's provider sets and Tinkerbell's does not.
    pub cluster: Option<String>,
}

impl MachineIdentity {
    pub(crate) fn in_cloud(
        provider_id: &str,
        host_names: Vec<String>,
        addresses: Vec<IpAddr>,
    ) -> Self {
        Self { keys: Vec::from_iter(provider_key(provider_id)), host_names, addresses, host: None }
    }

    pub(crate) fn of_bare_metal_host(host: &Value) -> Self {
        let reference = host.at("spec.consumerRef");
        let consumer = (reference.text("kind") == "Metal3Machine").then(|| {
            consumer(host, "Metal3Machine", reference.text("namespace"), reference.text("name"))
        });
        let ids = [format!("{}/{}", host.namespace(), host.name()), host.uid().to_owned()];
        Self::on_bare_metal(
            host,
            ids.iter().filter_map(|id| provider_key(&format!("metal3://{id}"))).collect(),
            [host.name(), host.text("status.hardware.hostname")],
            host.list("status.hardware.nics").iter().map(|nic| nic.text("ip")),
            consumer,
        )
    }

    pub(crate) fn of_hardware(host: &Value) -> Self {
        let namespace = host.label(tinkerbell::OWNER_NAMESPACE).unwrap_or_default();
        let owner = host.label(tinkerbell::OWNER);
        let interfaces = host.list("spec.interfaces");
        let names = [host.name(), host.text("spec.metadata.instance.hostname")];
        let id = format!("tinkerbell://{}/{}", host.namespace(), host.name());
        Self::on_bare_metal(
            host,
            Vec::from_iter(provider_key(&id)),
            names.into_iter().chain(interfaces.iter().map(|it| it.text("dhcp.hostname"))),
            interfaces.iter().map(|interface| interface.text("dhcp.ip.address")),
            owner.map(|name| consumer(host, "TinkerbellMachine", namespace, name)),
        )
    }

    fn on_bare_metal<'a>(
        host: &Value,
        keys: Vec<String>,
        names: impl IntoIterator<Item = &'a str>,
        addresses: impl Iterator<Item = &'a str>,
        consumer: Option<Consumer>,
    ) -> Self {
        let names = std::collections::BTreeSet::from_iter(names);
        let not_nodes = host.annotation(NOT_NODE).into_iter().flat_map(|list| list.split(','));
        Self {
            keys,
            host_names: names.into_iter().filter(|it| !it.is_empty()).map(str::to_owned).collect(),
            addresses: addresses.filter_map(|address| address.parse().ok()).collect(),
            host: Some(Box::new(HostMarks {
                consumer,
                not_nodes: not_nodes.map(|node| node.trim().to_owned()).collect(),
                skips_remediation: host.annotation(SKIP_REMEDIATION).is_some(),
            })),
        }
    }

    pub(crate) fn consumer(&self) -> Option<&Consumer> {
        self.host.as_ref()?.consumer.as_ref()
    }
}

fn consumer(host: &Value, kind: &'static str, namespace: &str, name: &str) -> Consumer {
    Consumer {
        kind,
        namespace: if namespace.is_empty() { host.namespace() } else { namespace }.to_owned(),
        name: name.to_owned(),
        cluster: host.label(CLUSTER_NAME).filter(|name| !name.is_empty()).map(str::to_owned),
    }
}

/// The part of a provider ID that names the machine. `None` for a form that nodegate does not know.
pub(crate) fn provider_key(provider_id: &str) -> Option<String> {
    let (scheme, path) = provider_id.split_once("://")?;
    let parts = Vec::from_iter(path.split('/').filter(|part| !part.is_empty()));
    match (scheme, &parts[..]) {
        // OpenShift writes `baremetalhost://` where Cluster API writes `metal3://`.
        ("metal3" | "baremetalhost", [namespace, host, ..]) => {
            Some(format!("metal3 {namespace}/{host}"))
        }
        ("tinkerbell", [namespace, host]) => Some(format!("{scheme} {namespace}/{host}")),
        ("metal3" | "aws" | "ibm", [.., id]) => Some(format!("{scheme} {id}")),
        // Azure changes the letter case of resource groups.
        ("azure" | "gce", [_, ..]) => Some(format!("{scheme} {}", parts.join("/").to_lowercase())),
        _ => None,
    }
}

/// Whether the key holds a BareMetalHost's uid, which changes when the host is moved or restored.
pub(crate) fn is_uid_key(key: &str) -> bool {
    key.starts_with("metal3 ") && !key.contains('/')
}
