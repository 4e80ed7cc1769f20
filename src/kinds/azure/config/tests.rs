use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::kinds::azure::giant_swarm::{CLUSTER_LABEL, RELEASE_LABEL};
use crate::policy::Json;

const NETWORK: &str = "spec.azure.virtualNetwork";

fn config(spec: Value) -> Value {
    let example = include_str!("../../../../examples/azure-config/good.yaml");
    merged(serde_saphyr::from_str(example).unwrap(), json!({"spec": spec}))
}

fn stored() -> Value {
    Case::create(config(json!({}))).stored()
}

fn network(fields: Value) -> Value {
    config(json!({"azure": {"virtualNetwork": fields}}))
}

fn labelled(object: Value, key: &str, value: impl Into<Value>) -> Value {
    merged(object, json!({"metadata": {"labels": {key: value.into()}}}))
}

fn release(version: &str, patch: Value) -> Value {
    let release = json!({
        "apiVersion": "release.giantswarm.io/v1alpha1",
        "kind": "Release",
        "metadata": {"name": format!("v{version}")},
        "spec": {"state": "active"},
    });
    merged(release, patch)
}

fn upgrade(from: &str, to: &str) -> Case {
    let [old, new] = [from, to].map(|version| labelled(stored(), RELEASE_LABEL, version));
    let releases = ["11.3.0", "11.3.1", "11.4.0", "11.4.2", "12.0.0", "12.1.0-alpha1", "12.2.0"];
    releases.iter().fold(Case::update(old, new), |case, it| case.with(release(it, json!({}))))
}

#[track_caller]
fn refuses_release(case: Case, rule: &str) {
    case.finds(&[&format!("deny azure-release-{rule} metadata.labels[{RELEASE_LABEL}]")]);
}

#[test]
fn a_new_cluster_gets_its_label_and_subnets() {
    Case::create(config(json!({}))).is_clean();
    assert_eq!(stored().label(CLUSTER_LABEL), Some("eggs2"));
    let split = json!({
        "cidr": "10.0.0.0/16",
        "calicoSubnetCIDR": "10.0.128.0/17",
        "masterSubnetCIDR": "10.0.0.0/24",
        "workerSubnetCIDR": "10.0.1.0/24",
    });
    assert_eq!(*stored().at(NETWORK), split);
}

#[test]
fn applying_the_first_manifest_again_changes_nothing() {
    let again = Case::update(stored(), config(json!({})));
    again.is_clean();
    assert_eq!(again.stored(), stored());
}

#[test]
fn an_empty_network_is_left_for_the_operator_to_allocate() {
    let empty = network(json!({"cidr": ""}));
    let case = Case::create(empty.clone());
    case.is_clean();
    assert_eq!(case.stored().at(NETWORK), empty.at(NETWORK));
    Case::update(case.stored(), network(stored().at(NETWORK).clone())).is_clean();
    Case::create(network(json!({"cidr": "", "workerSubnetCIDR": "10.0.1.0/24"})))
        .finds(&[&format!("deny azure-subnet {NETWORK}.workerSubnetCIDR")]);
}

#[test]
fn a_network_must_be_ipv4_and_have_room() {
    for good in ["10.0.0.0/21", "10.0.0.0/8", "172.30.0.0/16"] {
        Case::create(network(json!({"cidr": good}))).is_clean();
    }
    let too_small = ["10.0.0.0/22", "10.0.0.0/24", "10.0.0.0/32"];
    let malformed = ["10.0.0.1/16", "10.0.0.0", "010.0.0.0/16", "2001:db8::/32"];
    let over_services = ["172.16.0.0/12", "172.31.8.0/21", "0.0.0.0/0"];
    for bad in too_small.iter().chain(&malformed).chain(&over_services) {
        Case::create(network(json!({"cidr": bad})))
            .finds(&[&format!("deny azure-virtual-network {NETWORK}.cidr")]);
    }
}

#[test]
fn subnets_lie_inside_the_network_and_apart() {
    let worker = |subnet| Case::create(network(json!({"workerSubnetCIDR": subnet})));
    worker("10.0.16.0/20").is_clean();
    for bad in ["10.1.0.0/24", "10.0.0.128/25", "10.0.2.0/23", "10.0.1.1/24", "workers"] {
        worker(bad).finds(&[&format!("deny azure-subnet {NETWORK}.workerSubnetCIDR")]);
    }
    assert!(worker("10.0.2.0/24").messages().contains("the VPN gateway's subnet, 10.0.2.0/24"));
}

#[test]
fn a_bad_id_is_reported_once_and_only_when_it_is_new() {
    let with_id = |id: &str| config(json!({"cluster": {"id": id}}));
    Case::create(with_id("")).finds(&["deny azure-cluster-id spec.cluster.id"]);
    for bad in ["Eggs2", "a b", &"a".repeat(70)] {
        let case = Case::create(with_id(bad));
        case.finds(&["deny azure-derived-name spec.cluster.id"]);
        Case::update(case.stored(), case.stored()).is_clean();
    }
}

#[test]
fn zones_tags_and_bounds_are_checked() {
    let zone =
        |name: &str| Case::create(config(json!({"azure": {"dnsZones": {"etcd": {"name": name}}}})));
    zone("").finds(&["deny azure-dns-zone spec.azure.dnsZones.etcd.name"]);
    for bad in
        ["a..test", &"a".repeat(64), &["a"; 33].join("."), &vec!["a".repeat(61); 4].join(".")]
    {
        zone(bad).finds(&["deny azure-derived-name spec.azure.dnsZones.etcd.name"]);
    }
    let cluster = |fields| Case::create(config(json!({"cluster": fields})));
    cluster(json!({"customer": {"id": "a".repeat(256)}, "scaling": {"min": 0, "max": 0}}))
        .is_clean();
    cluster(json!({"customer": {"id": "a".repeat(257)}}))
        .finds(&["deny azure-derived-name spec.cluster.customer.id"]);
    cluster(json!({"scaling": {"min": -1}}))
        .finds(&["deny azure-scaling spec.cluster.scaling.min"]);
    cluster(json!({"kubernetes": {"api": {"clusterIPRange": "172.31.0.0"}}}))
        .finds(&["deny azure-service-range spec.cluster.kubernetes.api.clusterIPRange"]);
}

#[test]
fn fixed_fields_stay_fixed_during_an_upgrade() {
    let changes = json!({"spec": {
        "cluster": {"id": "ham42"},
        "azure": {"availabilityZones": null, "virtualNetwork": {"masterSubnetCIDR": "10.0.9.0/24"}},
    }});
    let new = labelled(merged(stored(), changes), CLUSTER_LABEL, "ham42");
    let case = Case::update(stored(), labelled(new, RELEASE_LABEL, "12.1.0"));
    case.with(release("12.1.0", json!({}))).finds(&[
        "deny azure-config-immutable metadata.labels[giantswarm.io/cluster]",
        "deny azure-config-immutable spec.azure.availabilityZones",
        "deny azure-config-immutable spec.azure.virtualNetwork.masterSubnetCIDR",
        "deny azure-config-immutable spec.cluster.id",
    ]);
    let without_zones = merged(stored(), json!({"spec": {"azure": {"availabilityZones": null}}}));
    Case::update(without_zones, stored()).is_clean();
}

#[test]
fn an_upgrade_visits_each_minor_release() {
    for (from, to) in [
        ("11.3.0", "11.4.0"),
        ("11.3.0", "11.4.2"),
        ("11.4.0", "v12"),
        ("12.0.0", "12.2.0"),
        ("9.0.0", "v9.0.0"),
        ("latest", "12.0.0"),
    ] {
        upgrade(from, to).is_clean();
    }
    refuses_release(upgrade("11.3.0", "12.0.0"), "skip");
    assert!(upgrade("11.3.0", "12.2.0").messages().contains("upgrade to 11.4.2 first"));
    refuses_release(upgrade("11.4.2", "11.4.0"), "downgrade");
    refuses_release(upgrade("12.0.0", "12.1.0-alpha1"), "alpha");
    refuses_release(upgrade("12.1.0-alpha1", "12.2.0"), "alpha");
    let finding =
        |verdict, rule| format!("{verdict} azure-release-{rule} metadata.labels[{RELEASE_LABEL}]");
    upgrade("12.0.0", "12.0.1").finds_once_settled(&[&finding("deny", "missing")]);
    upgrade("11.3.0", "12.0.1").finds(&[&finding("warn", "missing"), &finding("deny", "skip")]);
    refuses_release(upgrade("12.0.0", ""), "version");
    upgrade("12.0.0", "12.0.1").offline().is_clean();
}

#[test]
fn ignored_and_deprecated_releases_are_exempt() {
    let ignored = || json!({"metadata": {"annotations": {"release.giantswarm.io/ignore": "True"}}});
    upgrade("12.0.0", "11.3.0").with(release("12.0.0", ignored())).is_clean();
    upgrade("12.0.0", "11.3.0").with(release("11.3.0", ignored())).is_clean();
    let over = |step| upgrade("12.0.0", "12.2.0").with(release("12.1.0", step));
    refuses_release(over(json!({})), "skip");
    over(ignored()).is_clean();
    over(json!({"spec": {"state": "deprecated"}})).is_clean();
}

#[test]
fn a_cluster_that_is_being_deleted_may_change_at_will() {
    let old = merged(stored(), json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}));
    let new = merged(old.clone(), json!({"spec": {"azure": {"availabilityZones": [3]}}}));
    Case::update(old, new).is_clean();
}

#[test]
fn a_zone_needs_its_resource_group() {
    let zone = |group: &str| {
        Case::create(config(json!({"azure": {"dnsZones": {"api": {"resourceGroup": group}}}})))
    };
    zone("").finds(&["deny azure-dns-zone spec.azure.dnsZones.api.resourceGroup"]);
    zone("dns").is_clean();
}

#[test]
fn a_stored_cluster_that_lacks_a_subnet_is_warned() {
    let complete = network(stored().at(NETWORK).clone());
    let lacking = merged(
        complete.clone(),
        json!({"spec": {"azure": {"virtualNetwork": {"workerSubnetCIDR": ""}}}}),
    );
    Case::update(lacking.clone(), lacking.clone())
        .finds(&[&format!("warn azure-subnet {NETWORK}.workerSubnetCIDR")]);
    Case::update(lacking, complete).is_clean();
}
