//! Converts the objects of Cluster API and its providers into the model.
//!
//! This is the only place that knows their field names and their API versions. Each provider has a
//! module with one [`Provider`], and a line in [`PROVIDERS`]. `contract` reads the kinds of all
//! other providers, as far as Cluster API's conventions go.

pub(crate) mod cloud_init;
mod cluster_api;
mod common;
mod contract;
mod cursor;
mod in_cluster_ipam;
mod kubeadm;
mod meta;
mod metal3;
mod others;
mod provider;
#[cfg(test)]
mod tests;
mod tinkerbell;

use serde_json::Value;

pub(crate) use common::{CLUSTER_API_BOUNDS, MACHINE_CONTROLLER_BOUNDS, size};
pub(crate) use cursor::Cursor;
pub(crate) use provider::{Adapter, Judged, Provider, Reader};

use crate::model::AnyPart;
use crate::policy::Json;

/// Every provider that nodegate knows. The kinds that are judged and watched follow from this list.
pub(crate) static PROVIDERS: &[&Provider] = &[
    &cluster_api::PROVIDER,
    &kubeadm::PROVIDER,
    &in_cluster_ipam::PROVIDER,
    &metal3::PROVIDER,
    &tinkerbell::PROVIDER,
    &others::AWS,
    &others::AZURE,
    &others::BYO,
    &others::DEV,
    &others::DOCKER,
    &others::GCP,
    &others::HCLOUD,
    &others::IN_MEMORY,
    &others::NUTANIX,
    &others::OPENSTACK,
    &others::PROXMOX,
    &others::REMOTE,
    &others::VSPHERE,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Adapter> {
    PROVIDERS.iter().flat_map(|provider| provider.adapters)
}

pub(crate) fn adapter_for(group: &str, kind: &str) -> Option<&'static Adapter> {
    all().find(|adapter| adapter.resource.kind == kind && adapter.resource.group == group)
}

/// Whether objects of this kind have a place in the model.
pub(crate) fn converts(group: &str, kind: &str) -> bool {
    contract::is_of_cluster_api(group) || adapter_for(group, kind).is_some()
}

/// Converts an object for which [`converts`] holds. Any other gets the role `Other`.
pub(crate) fn convert(object: &Value) -> AnyPart {
    let (group, kind) = (object.group(), object.text("kind"));
    let cursor = Cursor::new(object);
    let adapter = adapter_for(group, kind).copied().unwrap_or_else(|| contract::adapter(&cursor));
    adapter.read.convert(&cursor, meta::read(object, &cursor, &adapter))
}
