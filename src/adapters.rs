//! Converts the objects of Cluster API and its providers into the model.
//!
//! This is the only place that knows their field names and their API versions. Each provider has a
//! module with one [`Provider`], and a line in [`PROVIDERS`]. `contract` reads the kinds that
//! have no adapter, as far as Cluster API's conventions go.

mod aws;
mod azure;
pub(crate) mod cloud_init;
mod cluster_api;
mod common;
mod contract;
mod cursor;
mod gcp;
mod hetzner;
mod imitators;
mod in_cluster_ipam;
mod k3s;
mod kubeadm;
mod life;
mod meta;
mod metal3;
mod nutanix;
mod openstack;
mod plain_edit;
mod provider;
mod proxmox;
mod rke2;
mod settings;
mod talos;
#[cfg(test)]
mod tests;
mod tinkerbell;
mod vsphere;

use serde_json::Value;

pub(crate) use cluster_api::topology;
pub(crate) use common::{CLUSTER_API_BOUNDS, MACHINE_CONTROLLER_BOUNDS, size};
pub(crate) use cursor::Cursor;
pub(crate) use plain_edit::plain_edit;
pub(crate) use provider::{Adapter, Judged, Provider, Reader};

use crate::apis::cluster_api::has_group;
use crate::model::AnyPart;
use crate::policy::Json;

/// Every provider that nodegate knows. The kinds that are judged and watched follow from this list.
pub(crate) static PROVIDERS: &[&Provider] = &[
    &cluster_api::PROVIDER,
    &kubeadm::PROVIDER,
    &in_cluster_ipam::PROVIDER,
    &metal3::PROVIDER,
    &tinkerbell::PROVIDER,
    &aws::PROVIDER,
    &azure::PROVIDER,
    &gcp::PROVIDER,
    &hetzner::PROVIDER,
    &imitators::BYO,
    &imitators::DEV,
    &imitators::DOCKER,
    &imitators::IN_MEMORY,
    &imitators::REMOTE,
    &k3s::PROVIDER,
    &nutanix::PROVIDER,
    &openstack::PROVIDER,
    &proxmox::PROVIDER,
    &rke2::PROVIDER,
    &talos::PROVIDER,
    &vsphere::PROVIDER,
];

pub(crate) fn all() -> impl Iterator<Item = &'static Adapter> {
    PROVIDERS.iter().flat_map(|provider| provider.adapters)
}

pub(crate) fn adapter_for(group: &str, kind: &str) -> Option<&'static Adapter> {
    all().find(|adapter| adapter.resource.kind == kind && adapter.resource.group == group)
}

/// Whether objects of this kind have a place in the model.
pub(crate) fn converts(group: &str, kind: &str) -> bool {
    has_group(group) || adapter_for(group, kind).is_some()
}

/// Converts an object for which [`converts`] holds. Any other gets the role `Other`.
pub(crate) fn convert(object: &Value) -> AnyPart {
    let cursor = Cursor::new(object);
    let convert =
        |adapter: &Adapter| adapter.read.convert(&cursor, meta::read(object, &cursor, adapter));
    let Some(own) = adapter_for(object.group(), object.text("kind")) else {
        return convert(&contract::adapter(&cursor));
    };
    let part = convert(own);
    // An unknown version or a fork may have moved its fields, and a control plane whose template is
    // not found would seem to have no machines. The conventions try more spellings, so they take
    // over if they can. A kind that is watched or judged keeps its adapter, since rules need all
    // that it reads.
    let lacks_template =
        matches!(&part, AnyPart::Group(group) if !group.machine_template.is_written);
    if (lacks_template || !own.knows(cursor.version)) && !own.is_watched && own.judged.is_none() {
        let by_convention = contract::adapter(&cursor);
        if by_convention.read.role_name() == own.read.role_name() {
            return convert(&by_convention);
        }
    }
    part
}
