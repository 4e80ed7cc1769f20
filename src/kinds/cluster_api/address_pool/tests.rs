//! Each row changes a pool that is clean.

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::kinds::cluster_api::tests::edited;

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({"name": "edge", "namespace": "lab"});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn range(start: &str, end: &str) -> Value {
    json!({"start": start, "end": end})
}

fn metal3(change: Value) -> Value {
    let ranges = [range("192.0.2.10", "192.0.2.20")];
    let good = json!({"namePrefix": "edge", "prefix": 24, "gateway": "192.0.2.1", "pools": ranges});
    object("ipam.metal3.io/v1alpha1", "IPPool", merged(good, change))
}

fn in_cluster(kind: &str, change: Value) -> Value {
    let good =
        json!({"addresses": ["192.0.2.10-192.0.2.20"], "prefix": 24, "gateway": "192.0.2.1"});
    object("ipam.cluster.x-k8s.io/v1alpha1", kind, merged(good, change))
}

fn renamed(pool: Value, namespace: &str) -> Value {
    merged(pool, json!({"metadata": {"name": "other", "namespace": namespace}}))
}

#[test]
fn an_entry_is_denied_only_if_it_is_refused_or_the_pool_has_no_address() {
    let good = range("192.0.2.10", "192.0.2.20");
    let falling = range("192.0.2.40", "192.0.2.30");
    let outside = json!({"start": "198.51.100.9", "subnet": "192.0.2.0/24"});
    Case::create(metal3(json!({}))).is_clean();
    for (entries, verdict, field) in [
        (json!([falling]), "deny", ".start"),
        (json!([falling, good]), "warn", ".start"),
        (json!([falling, range("${FIRST}", "${LAST}")]), "warn", ".start"),
        (json!([range("first", "192.0.2.9"), good]), "deny", ".start"),
        (json!([range("192.0.2.10", "2001:db8::1")]), "warn", ".start"),
        (json!([{"subnet": "192.0.2.0"}, good]), "deny", ".subnet"),
        (json!([{"end": "192.0.2.9"}]), "deny", ""),
        (json!([outside]), "deny", ".start"),
    ] {
        Case::create(metal3(json!({"pools": entries})))
            .finds(&[&format!("{verdict} pool-range spec.pools[0]{field}")]);
    }
}

#[test]
fn an_entry_must_fit_its_prefix_and_its_gateway() {
    let entry = |start, end| json!({"pools": [range(start, end)]});
    let own_gateway = merged(range("192.0.2.10", "192.0.2.20"), json!({"gateway": "203.0.113.1"}));
    for (change, finding) in [
        (json!({"prefix": 64}), "warn pool-prefix spec.prefix"),
        (json!({"prefix": 129}), "deny pool-prefix spec.prefix"),
        (json!({"prefix": null}), "warn pool-subnet spec.prefix"),
        (json!({"gateway": "router"}), "deny pool-gateway spec.gateway"),
        (json!({"gateway": "2001:db8::1"}), "warn pool-gateway spec.gateway"),
        (json!({"gateway": "203.0.113.1"}), "warn pool-subnet spec.gateway"),
        (json!({"pools": [own_gateway]}), "warn pool-subnet spec.pools[0].gateway"),
        (json!({"prefix": 28}), "warn pool-subnet spec.pools[0]"),
        (entry("192.0.2.1", "192.0.2.9"), "warn pool-special-address spec.pools[0]"),
        (entry("192.0.2.200", "192.0.2.255"), "warn pool-special-address spec.pools[0]"),
    ] {
        Case::create(metal3(change)).finds(&[finding]);
    }
}

#[test]
fn a_reservation_is_one_address_of_the_pool() {
    let reserving = |claims: Value| metal3(json!({"preAllocations": claims}));
    let at = "pool-reservation spec.preAllocations[b]";
    Case::create(reserving(json!({"a": "192.0.2.11", "b": "192.0.2.12"}))).is_clean();
    Case::create(reserving(json!({"b": "first"}))).finds(&[&format!("deny {at}")]);
    Case::create(reserving(json!({"a": "192.0.2.11", "b": "192.0.2.11"})))
        .finds(&[&format!("warn {at}")]);
    // Only an edit is refused by every release.
    let outside = reserving(json!({"b": "192.0.2.99"}));
    Case::create(outside.clone()).finds(&[&format!("warn {at}")]);
    Case::update(metal3(json!({})), outside).finds(&[&format!("deny {at}")]);
}

#[test]
fn the_name_prefix_stays() {
    let update = |change| Case::update(metal3(json!({})), metal3(change));
    update(json!({"namePrefix": "core"})).finds(&["deny pool-name-prefix spec.namePrefix"]);
    update(json!({"prefix": 25})).is_clean();
}

#[test]
fn a_pool_of_one_subnet_keeps_to_it() {
    for kind in ["InClusterIPPool", "GlobalInClusterIPPool"] {
        Case::create(in_cluster(kind, json!({}))).is_clean();
        let two_subnets = json!({"addresses": ["192.0.2.10", "198.51.100.10"]});
        for (change, finding) in [
            (json!({"addresses": ["192.0.2.20-192.0.2.10"]}), "deny pool-range spec.addresses[0]"),
            (json!({"addresses": []}), "deny pool-range spec.addresses"),
            (two_subnets, "deny pool-range spec.addresses[1]"),
            (json!({"prefix": 33}), "deny pool-prefix spec.prefix"),
            (json!({"gateway": "2001:db8::1"}), "deny pool-gateway spec.gateway"),
            (json!({"gateway": "198.51.100.1"}), "warn pool-subnet spec.gateway"),
            (json!({"addresses": ["192.0.2.1"]}), "warn pool-small spec.addresses"),
        ] {
            Case::create(in_cluster(kind, change)).finds(&[finding]);
        }
    }
    let by_subnet = json!({"addresses": null, "prefix": null, "subnet": "192.0.2.0/24"});
    Case::create(in_cluster("InClusterIPPool", by_subnet)).in_this_version_only().is_clean();
}

#[test]
fn ranges_and_pools_share_no_address() {
    let twice = [range("192.0.2.10", "192.0.2.20"), range("192.0.2.20", "192.0.2.30")];
    Case::create(metal3(json!({"pools": twice}))).finds(&["warn pool-conflict spec.pools[1]"]);

    let beside = |other| Case::create(metal3(json!({}))).in_file().with(other);
    let shared = "warn pool-conflict spec.pools[0]";
    beside(renamed(metal3(json!({"namePrefix": "other"})), "lab")).finds(&[shared]);
    beside(renamed(metal3(json!({})), "lab"))
        .finds(&[shared, "warn pool-conflict spec.namePrefix"]);
    beside(renamed(metal3(json!({})), "elsewhere")).is_clean();
    beside(renamed(in_cluster("GlobalInClusterIPPool", json!({})), "elsewhere")).finds(&[shared]);
    beside(renamed(metal3(json!({"pools": [range("192.0.2.21", "192.0.2.30")]})), "lab"))
        .is_clean();

    Case::create(in_cluster("InClusterIPPool", json!({})))
        .in_file()
        .with(metal3(json!({})))
        .finds(&["warn pool-conflict spec.addresses[0]"]);
}

/// Five machines and their rollout need six addresses, and the first one is the gateway's.
#[test]
fn a_global_pool_counts_the_machines_of_every_namespace() {
    let reference = json!({"kind": "GlobalInClusterIPPool", "name": "other"});
    let networks = json!([{"id": "nodes", "link": "uplink", "fromPoolRef": reference}]);
    let stack = edited(&json!({
        "Metal3DataTemplate spec.networkData.networks.ipv4": networks,
        "KubeadmControlPlane spec.replicas": 3,
        "MachineDeployment spec.replicas": 2,
    }));
    let ending_at = |last: u8| {
        let addresses = json!({"addresses": [format!("192.0.2.1-192.0.2.{last}")]});
        let pool = renamed(in_cluster("GlobalInClusterIPPool", addresses), "default");
        stack.iter().cloned().fold(Case::create(pool).in_file(), Case::with)
    };
    ending_at(6).finds(&["warn pool-small spec.addresses"]);
    ending_at(7).is_clean();
}
