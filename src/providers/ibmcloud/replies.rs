//! What nodegate reads of the VPC API's replies.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// One page of the region's instances.
#[derive(Deserialize)]
pub(super) struct InstanceCollection {
    pub instances: Option<Vec<VpcInstance>>,
    #[serde(default)]
    pub next: PageLink,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PageLink {
    pub href: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct VpcInstance {
    pub id: String,
    pub name: String,
    pub status: String,
    pub status_reasons: Vec<StatusReason>,
    pub vpc: NamedResource,
    pub resource_group: NamedResource,
    /// Its instance storage, which a stop erases.
    pub disks: Vec<IgnoredAny>,
    pub network_interfaces: Vec<VpcInterface>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StatusReason {
    pub code: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct NamedResource {
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct VpcInterface {
    pub primary_ip: ReservedIp,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ReservedIp {
    pub address: String,
}
