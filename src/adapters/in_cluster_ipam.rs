//! Cluster API's in-cluster provider of IP addresses.

use super::common::rolls_for_nothing_else;
use super::{Adapter, Cursor, Judged, Provider, Reader};
use crate::apis::ApiVersion::V1Alpha1;
use crate::apis::cluster_api::IPAM;
use crate::model::address_pool::AddressPool;
use crate::model::facts::Facts;
use crate::policy::{Project, Resource};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[POOL, GLOBAL_POOL],
    facts: Facts::NotNeeded,
    #[cfg(test)]
    example: include_str!("tests/in_cluster_ipam.yaml"),
};

const POOL: Adapter = Adapter {
    resource: Resource::new(IPAM, "v1alpha2", "InClusterIPPool", "inclusterippools"),
    older_version: Some(V1Alpha1),
    read: Reader::AddressPool(pool),
    rolls_for: rolls_for_nothing_else,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("in_cluster_ipam/pool.examples.yaml"),
        secret_fields: &[],
        needs_group: false,
        project: Project::ClusterApi,
    }),
};

const GLOBAL_POOL: Adapter = Adapter {
    resource: Resource {
        kind: "GlobalInClusterIPPool",
        plural: "globalinclusterippools",
        namespaced: false,
        ..POOL.resource
    },
    is_watched: false,
    judged: Some(Judged {
        examples: include_str!("in_cluster_ipam/global_pool.examples.yaml"),
        secret_fields: &[],
        needs_group: false,
        project: Project::ClusterApi,
    }),
    ..POOL
};

fn pool(_object: &Cursor<'_>) -> AddressPool {
    AddressPool { ranges: Vec::new(), withheld: Vec::new() } // TO PORT
}
