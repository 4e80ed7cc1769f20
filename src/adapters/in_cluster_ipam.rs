//! Cluster API's in-cluster provider of IP addresses.

use super::common::rolls_for_nothing_else;
use super::{Adapter, Cursor, Judged, Provider, Reader};
use crate::apis::ApiVersion::{V1Alpha1, V1Alpha2};
use crate::apis::cluster_api::IPAM;
use crate::model::address_pool::{AddressPool, Bounds, Layout, OneSubnet, PoolRange, Setting};
use crate::model::facts::Facts;
use crate::model::{Reference, Text};
use crate::policy::{Project, Resource};
use crate::syntax::ip::Range;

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

fn pool(object: &Cursor<'_>) -> AddressPool {
    let spec = object.at("spec");
    let written = one_subnet(&spec);
    let listed = written.addresses.iter().take(AddressPool::MOST_RANGES).filter_map(range);
    let bounded =
        written.bounds.range().map(|addresses| PoolRange { addresses, location: spec.location() });
    // The provider never hands out the gateway's address.
    let exclusions = written.exclusions.iter().take(AddressPool::MOST_RANGES);
    let excluded = exclusions.chain([&written.gateway]).filter_map(range);
    AddressPool {
        ranges: listed.chain(bounded).collect(),
        list: spec.at("addresses").location(),
        excluded: excluded.map(|range| range.addresses).collect(),
        reserved: Vec::new(),
        lacks: lacking_settings(&written),
        cluster: Reference::default(),
        name_prefix: None,
        layout: Some(Layout::OneSubnet(Box::new(written))),
    }
}

fn one_subnet(spec: &Cursor<'_>) -> OneSubnet {
    let texts = |list: Cursor<'_>| Vec::from_iter(list.items().map(|item| item.text()));
    let is_newer = spec.version >= V1Alpha2;
    OneSubnet {
        addresses: texts(spec.at("addresses")),
        // v1alpha1 has no such field, so the API server drops it.
        exclusions: if is_newer { texts(spec.at("excludedAddresses")) } else { Vec::new() },
        bounds: Bounds {
            start: spec.if_it_has("start").text(),
            end: spec.if_it_has("end").text(),
            subnet: spec.if_it_has("subnet").text(),
        },
        prefix: spec.at("prefix").integer(),
        // In v1alpha1 the prefix may be left out, and newer releases then take it for /0.
        needs_prefix: is_newer,
        gateway: spec.at("gateway").text(),
    }
}

fn range(text: &Text) -> Option<PoolRange> {
    Some(PoolRange { addresses: Range::parse(text.as_str())?, location: text.location.clone() })
}

fn lacking_settings(pool: &OneSubnet) -> Vec<Setting> {
    let mut lacking = vec![Setting::NameServers];
    if !pool.prefix.is_written() && !pool.bounds.subnet.is_set() {
        lacking.push(Setting::Prefix);
    }
    if !pool.gateway.is_set() {
        lacking.push(Setting::Gateway);
    }
    lacking
}
