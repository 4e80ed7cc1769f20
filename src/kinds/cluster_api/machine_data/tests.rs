//! Each row changes a Metal3DataTemplate that is clean, and is judged in both API versions.

use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::kinds::cluster_api::tests::stack;

const MAC: &str = "00:00:5e:00:53:01";

/// A link that takes its MAC address from the host's interface of the same name.
fn link(id: &str, fields: Value) -> Value {
    merged(json!({"id": id, "macAddress": {"fromHostInterface": id}}), fields)
}

fn ethernet(id: &str, change: Value) -> Value {
    merged(link(id, json!({"type": "phy"})), change)
}

fn bond(id: &str, members: &[&str]) -> Value {
    link(id, json!({"bondMode": "802.3ad", "bondLinks": members}))
}

fn vlan(id: &str, tag: i64, parent: &str) -> Value {
    link(id, json!({"vlanID": tag, "vlanLink": parent}))
}

fn template(change: Value) -> Value {
    let ethernets = ["eno1", "eno2"].map(|id| ethernet(id, json!({})));
    let spec = json!({"clusterName": "edge", "networkData": {"links": {"ethernets": ethernets}}});
    json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
        "kind": "Metal3DataTemplate",
        "metadata": {"name": "edge", "namespace": "lab"},
        "spec": merged(spec, change),
    })
}

fn with_network(network_data: Value) -> Case {
    Case::create(template(json!({"networkData": network_data}))).offline()
}

/// Asserts that these links get one finding, at `field` below `links`.
#[track_caller]
fn links_get(links: Value, finding: &str, field: &str) {
    with_network(json!({"links": links}))
        .finds(&[&format!("{finding} spec.networkData.links.{field}")]);
}

/// In files, among the objects of the example's cluster.
fn in_stack(change: Value) -> Case {
    stack().into_iter().fold(Case::create(template(change)).in_file(), Case::with)
}

#[test]
fn links_may_be_stacked_in_any_way_without_a_cycle() {
    let vlans = [vlan("outer", 5, "bond"), vlan("inner", 5, "outer")];
    with_network(json!({"links": {"bonds": [bond("bond", &["eno1", "eno2"])], "vlans": vlans}}))
        .is_clean();
    let rule = "warn metal3-data-link";
    links_get(json!({"vlans": [vlan("eno1", 5, "eno2")]}), rule, "vlans[0].id");
    links_get(json!({"vlans": [vlan("a", 5, "eno3")]}), rule, "vlans[0].vlanLink");
    links_get(json!({"bonds": [bond("a", &["eno3"])]}), rule, "bonds[0].bondLinks[0]");
    links_get(json!({"bonds": [bond("a", &[])]}), rule, "bonds[0].bondLinks");
    links_get(json!({"vlans": [vlan("a", 5, "a")]}), rule, "vlans[0].vlanLink");
    let ring = json!({"bonds": [bond("a", &["eno1", "b"])], "vlans": [vlan("b", 5, "a")]});
    links_get(ring, rule, "vlans[0].vlanLink");
}

#[test]
fn a_member_of_a_bond_serves_nothing_else() {
    let rule = "warn metal3-data-bond-member";
    let bonds = [bond("a", &["eno1"])];
    let two_bonds = json!({"bonds": [bond("a", &["eno1"]), bond("b", &["eno1"])]});
    links_get(two_bonds, rule, "bonds[1].bondLinks[0]");
    links_get(json!({"bonds": bonds, "vlans": [vlan("b", 5, "eno1")]}), rule, "vlans[0].vlanLink");

    let on = |link: &str| {
        let networks = json!({"ipv4DHCP": [{"id": "nodes", "link": link}]});
        with_network(json!({"links": {"bonds": bonds}, "networks": networks}))
    };
    let field = "spec.networkData.networks.ipv4DHCP[0].link";
    on("a").is_clean();
    on("eno1").finds(&[&format!("{rule} {field}")]);
    on("eno3").finds(&[&format!("warn metal3-data-link {field}")]);
}

#[test]
fn a_tag_is_denied_only_if_the_crd_refuses_it() {
    for (tag, verdict) in [(0, "warn"), (4095, "warn"), (4097, "deny")] {
        let finding = format!("{verdict} metal3-data-vlan-id");
        links_get(json!({"vlans": [vlan("a", tag, "eno1")]}), &finding, "vlans[0].vlanID");
    }
    let twice = json!({"vlans": [vlan("a", 5, "eno1"), vlan("b", 5, "eno1")]});
    links_get(twice, "warn metal3-data-vlan-id", "vlans[1].vlanID");
}

#[test]
fn a_link_without_an_mtu_has_1500() {
    let rule = "warn metal3-data-mtu";
    let with_mtu = |mtu: u16| [ethernet("eno1", json!({"mtu": mtu}))];
    let vlans = [vlan("a", 5, "eno1")];
    links_get(json!({"ethernets": with_mtu(1400), "vlans": vlans}), rule, "vlans[0].mtu");
    let bonds = [merged(bond("a", &["eno1"]), json!({"mtu": 9000}))];
    links_get(json!({"ethernets": with_mtu(4000), "bonds": bonds}), rule, "ethernets[0].mtu");
    for mtu in [1500, 9000] {
        with_network(json!({"links": {"ethernets": with_mtu(mtu), "bonds": bonds}})).is_clean();
    }
}

#[test]
fn each_link_has_a_mac_address_of_its_own() {
    let rule = "warn metal3-data-link-mac";
    let written = |id, mac: &str| {
        ethernet(id, json!({"macAddress": {"fromHostInterface": null, "string": mac}}))
    };
    let only = |link: Value| json!({"ethernets": [link]});
    links_get(only(written("a", "eno1")), "deny metal3-data-mac", "ethernets[0].macAddress.string");
    with_network(json!({"links": only(written("a", "00-00-5e-00-53-01"))})).is_clean();

    links_get(only(ethernet("a", json!({"macAddress": null}))), rule, "ethernets[0].macAddress");
    let named = ethernet("a", json!({"macAddress": null, "name": "eno1"}));
    with_network(json!({"links": only(named)})).is_clean();

    let same_text = json!({"ethernets": [written("a", MAC), written("b", MAC)]});
    links_get(same_text, rule, "ethernets[1].macAddress.string");
    let second = ethernet("eno1", json!({"id": "b"}));
    let same_interface = json!({"ethernets": [ethernet("eno1", json!({})), second]});
    links_get(same_interface, rule, "ethernets[1].macAddress.fromHostInterface");

    in_stack(json!({"networkData": {"links": only(written("a", MAC))}}))
        .finds(&[&format!("{rule} spec.networkData.links.ethernets[0].macAddress.string")]);
}

#[test]
fn each_network_has_one_default_route_at_most() {
    let with = |routes: Value| {
        with_network(
            json!({"networks": {"ipv4DHCP": [{"id": "a", "link": "eno1", "routes": routes}]}}),
        )
    };
    let at = "warn metal3-data-route spec.networkData.networks.ipv4DHCP[0].routes[1]";
    let default = json!({"network": "0.0.0.0"});
    with(json!([default, {"network": "198.51.100.0", "prefix": 24}])).is_clean();
    with(json!([default, {"network": "198.51.100.0"}])).finds(&[&format!("{at}.prefix")]);
    with(json!([default, default])).finds(&[at]);
}

#[test]
fn a_static_network_names_a_pool_of_its_own() {
    let network = |id: &str, pool: Value| merged(json!({"id": id, "link": "eno1"}), pool);
    let with = |networks: Value| with_network(json!({"networks": {"ipv4": networks}}));
    let by_name = json!({"ipAddressFromIPPool": "edge"});
    let by_reference = json!({"ipAddressFromIPPool": "", "fromPoolRef": {"name": "edge"}});
    let by_annotation = json!({"fromPoolAnnotation": {"object": "machine", "annotation": "pool"}});
    let list = "spec.networkData.networks.ipv4";
    with(json!([network("a", by_reference.clone()), network("b", by_annotation)])).is_clean();
    with(json!([network("a", json!({}))]))
        .finds(&[&format!("deny metal3-data {list}[0].ipAddressFromIPPool")]);
    with(json!([network("a", by_name), network("b", by_reference)]))
        .finds(&[&format!("warn metal3-data-pool {list}[1].fromPoolRef.name")]);
}

#[test]
fn a_pool_has_what_is_taken_from_it() {
    let with = |list: &str, name: &str, pool: Value| {
        let networks = json!({list: [{"id": "a", "link": "eno1", "ipAddressFromIPPool": name}]});
        let pool = merged(stack().pop().unwrap(), json!({"spec": pool}));
        with_network(json!({"networks": networks})).in_file().with(pool)
    };
    let field = |list| format!("spec.networkData.networks.{list}[0].ipAddressFromIPPool");
    with("ipv4", "edge", json!({})).is_clean();
    with("ipv6", "edge", json!({})).finds(&[&format!("warn metal3-data-pool {}", field("ipv6"))]);
    with("ipv4", "edge", json!({"prefix": null}))
        .finds(&[&format!("warn metal3-data-pool {}", field("ipv4"))]);
    with("ipv4", "egde", json!({})).finds(&[&format!("warn reference-dangling {}", field("ipv4"))]);
}

#[test]
fn a_route_takes_its_gateway_from_a_pool_that_has_one() {
    let route = json!({"network": "0.0.0.0", "gateway": {"fromIPPool": "edge"}});
    let networks = json!({"ipv4DHCP": [{"id": "a", "link": "eno1", "routes": [route]}]});
    let beside = |pool: Value| {
        let pool = merged(stack().pop().unwrap(), json!({"spec": pool}));
        with_network(json!({"networks": networks})).in_file().with(pool)
    };
    let field = "spec.networkData.networks.ipv4DHCP[0].routes[0].gateway.fromIPPool";
    beside(json!({})).is_clean();
    beside(json!({"gateway": null})).finds(&[&format!("warn metal3-data-pool {field}")]);
}

#[test]
fn each_entry_of_the_metadata_gets_its_value() {
    let with = |metadata: Value| Case::create(template(json!({"metaData": metadata}))).offline();
    let from_pool = |key: &str| json!({"key": key, "name": "edge"});
    with(json!({
        "ipAddressesFromIPPool": [from_pool("a")],
        "prefixesFromIPPool": [from_pool("b")],
        "fromHostInterfaces": [{"key": "c", "interface": "eno1"}, {"key": "d", "fromBootMAC": true}],
    }))
    .is_clean();
    for (metadata, finding, field) in [
        (
            json!({"namespaces": [{"key": "a"}], "strings": [{"key": "a", "value": "b"}]}),
            "warn metal3-data-key",
            "strings[0].key",
        ),
        (
            json!({"dnsServersFromIPPool": [from_pool("a")]}),
            "warn metal3-data-key",
            "dnsServersFromIPPool[0]",
        ),
        (
            json!({"ipAddressesFromIPPool": [from_pool("a"), from_pool("b")]}),
            "warn metal3-data-pool",
            "ipAddressesFromIPPool[1].name",
        ),
        (
            json!({"fromHostInterfaces": [{"key": "a"}]}),
            "deny metal3-data",
            "fromHostInterfaces[0]",
        ),
    ] {
        with(metadata).finds(&[&format!("{finding} spec.metaData.{field}")]);
    }
}

#[test]
fn only_a_manifest_is_told_that_it_cannot_be_edited() {
    let update = |change| Case::update(template(json!({})), template(change));
    let edit = json!({"metaData": {"namespaces": [{"key": "a"}]}});
    update(edit.clone()).in_file().finds(&["warn metal3-data spec.metaData"]);
    update(edit).is_clean();
    update(json!({"clusterName": "core"})).in_file().is_clean();
}
