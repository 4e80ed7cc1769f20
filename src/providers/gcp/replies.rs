//! What nodegate reads of Compute Engine's replies.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;

/// One page of `instances.aggregatedList`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct InstanceList {
    /// By scope, such as `zones/europe-west1-b`.
    items: BTreeMap<String, ZoneList>,
    unreachables: Vec<String>,
    pub next_page_token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ZoneList {
    instances: Vec<ComputeInstance>,
    warning: Coded,
}

/// One thing that a list reports.
pub(super) enum ListEntry {
    Instance(Box<ComputeInstance>),
    UnreachableZone(String),
}

impl InstanceList {
    pub(super) fn into_entries(self) -> Vec<ListEntry> {
        let unreachable = |scope: &str| ListEntry::UnreachableZone(last_segment(scope).to_owned());
        let mut entries = Vec::from_iter(self.unreachables.iter().map(|scope| unreachable(scope)));
        for (scope, zone) in self.items {
            if zone.warning.code == "UNREACHABLE" {
                entries.push(unreachable(&scope));
            }
            entries.extend(zone.instances.into_iter().map(Box::new).map(ListEntry::Instance));
        }
        entries
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ComputeInstance {
    pub name: String,
    pub status: String,
    pub hostname: Option<String>,
    #[serde(rename = "zone")]
    zone_url: String,
    labels: BTreeMap<String, String>,
    network_interfaces: Vec<NetworkInterface>,
    metadata: InstanceMetadata,
    disks: Vec<AttachedDisk>,
}

impl ComputeInstance {
    pub(super) fn zone(&self) -> &str {
        last_segment(&self.zone_url)
    }

    pub(super) fn is_labelled_owned(&self, label: &str) -> bool {
        self.labels.get(label).is_some_and(|value| value == "owned")
    }

    pub(super) fn addresses(&self) -> Vec<IpAddr> {
        let all = self.network_interfaces.iter().flat_map(|interface| {
            let external = interface.access_configs.iter().map(|access| &access.nat_ip);
            [&interface.network_ip, &interface.ipv6_address].into_iter().chain(external)
        });
        all.filter_map(|address| address.parse().ok()).collect()
    }

    pub(super) fn is_in_managed_group(&self) -> bool {
        let mut items = self.metadata.items.iter();
        items.any(|item| item.key == "created-by" && item.value.contains("/instanceGroupManagers/"))
    }

    pub(super) fn has_local_ssd(&self) -> bool {
        self.disks.iter().any(|disk| disk.r#type == "SCRATCH")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NetworkInterface {
    #[serde(rename = "networkIP")]
    network_ip: String,
    ipv6_address: String,
    access_configs: Vec<AccessConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AccessConfig {
    #[serde(rename = "natIP")]
    nat_ip: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InstanceMetadata {
    items: Vec<MetadataItem>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MetadataItem {
    key: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AttachedDisk {
    r#type: String,
}

/// How an order is getting on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ZoneOperation {
    pub name: String,
    pub status: String,
    pub error: OperationErrors,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OperationErrors {
    pub errors: Vec<Coded>,
}

/// A warning or an error. Its message is not read, because it may name the account.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Coded {
    pub code: String,
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
