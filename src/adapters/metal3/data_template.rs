//! Metal3DataTemplate.

use crate::adapters::{Cursor, common};
use crate::apis::ApiVersion::V1Beta2;
use crate::model::address_pool::Setting;
use crate::model::links::{Consumer, Link, LinkGraph, LinkSort};
use crate::model::machine_data::{
    LinkMatch, MachineData, MetadataEntry, MetadataSource, Network, NetworkList, PoolSetting, Route,
};
use crate::model::{Block, Reference};

/// Metal3 copies the links into `network_data.json` without comparing them, in `renderNetworkLinks`
/// of cluster-api-provider-metal3 `baremetal/metal3data_manager.go`. The template does not show
/// which program reads that file on the machine.
static METAL3: Consumer = Consumer {
    fails_on_broken_link: false,
    forbids_conflicts: false,
    stacks_freely: true,
    // Certain: cluster-api-provider-metal3 `api/v1beta2/metal3datatemplate_types.go` gives `MTU` the
    // default 1500, and `VlanID` the maximum 4096.
    default_mtu: Some(1500),
    highest_accepted_tag: Some(4096),
};

/// Metal3 adds this key to the metadata of every machine that has a data template.
const PROVIDER_ID_KEY: &str = "providerid";

/// One of the lists under `networkData.networks`.
struct NetworkField {
    name: &'static str,
    is_ipv4: bool,
    is_static: bool,
}

const NETWORK_FIELDS: [NetworkField; 5] = [
    NetworkField { name: "ipv4", is_ipv4: true, is_static: true },
    NetworkField { name: "ipv6", is_ipv4: false, is_static: true },
    NetworkField { name: "ipv4DHCP", is_ipv4: true, is_static: false },
    NetworkField { name: "ipv6DHCP", is_ipv4: false, is_static: false },
    NetworkField { name: "ipv6SLAAC", is_ipv4: false, is_static: false },
];

pub(super) fn read(object: &Cursor<'_>) -> MachineData {
    let spec = object.at("spec");
    let network_data = spec.at("networkData");
    let metadata = metadata(&spec.at("metaData"));
    let networks = Vec::from_iter(NETWORK_FIELDS.iter().map(|it| network_list(&network_data, it)));
    let pool_settings = pool_settings(&network_data);
    let Links { links, matches } = links(&network_data.at("links"));
    let addressed = every_network(&network_data).into_iter().map(|it| it.at("link").text());

    let keys = metadata.iter().map(|entry| entry.key.as_str()).chain([PROVIDER_ID_KEY]);
    let of_metadata = metadata.iter().filter_map(|entry| entry.pool());
    let of_networks = networks.iter().flat_map(|list| &list.networks).flat_map(|it| &it.pool);
    let pools = of_metadata.chain(of_networks).chain(pool_settings.iter().map(|it| &it.pool));
    MachineData {
        cluster: common::reference_by_name(&spec.at("clusterName"), "Cluster"),
        metadata_keys: keys.map(str::to_owned).collect(),
        address_pools: pools.filter(|pool| pool.name.is_set()).cloned().collect(),
        links: LinkGraph { links, addressed: addressed.collect(), consumer: &METAL3 },
        link_matches: matches,
        immutable_parts: vec![spec.at("metaData").json(), network_data.json()],
        metadata,
        networks,
        pool_settings,
    }
}

/// The lists are read in the order of their names.
fn metadata(metadata: &Cursor<'_>) -> Vec<Block<MetadataEntry>> {
    let renamed = |before, after| metadata.renamed(before, V1Beta2, after);
    let from_pool = |list, setting| {
        entries(&list, |entry| MetadataSource::Pool(PoolSetting { pool: pool(entry), setting }))
    };
    let plain = |list| entries(&metadata.at(list), |_| MetadataSource::Other);
    let lists = [
        from_pool(renamed("dnsServersFromIPPool", "dnsServersFromPool"), Setting::NameServers),
        plain("fromAnnotations"),
        entries(&metadata.at("fromHostInterfaces"), |entry| MetadataSource::Interface {
            name: entry.at("interface").text(),
            is_boot_interface: entry.at("fromBootMAC").boolean().is_true(),
        }),
        plain("fromLabels"),
        from_pool(renamed("gatewaysFromIPPool", "gatewaysFromPool"), Setting::Gateway),
        plain("indexes"),
        entries(&renamed("ipAddressesFromIPPool", "ipAddressesFromPool"), |entry| {
            MetadataSource::Address(pool(entry))
        }),
        plain("namespaces"),
        plain("objectNames"),
        from_pool(renamed("prefixesFromIPPool", "prefixesFromPool"), Setting::Prefix),
        plain("strings"),
    ];
    lists.into_iter().flatten().collect()
}

fn entries(
    list: &Cursor<'_>,
    source: impl Fn(&Cursor<'_>) -> MetadataSource,
) -> Vec<Block<MetadataEntry>> {
    let read = |it: &Cursor<'_>| MetadataEntry { key: it.at("key").text(), source: source(it) };
    list.items().map(|entry| entry.block(read)).collect()
}

/// A reference with a `name` and a `kind`. Without a kind, it names one of Metal3's own pools.
fn pool(reference: &Cursor<'_>) -> Reference {
    let kind = reference.at("kind").text();
    let kind = if kind.is_set() { kind.as_str() } else { super::POOL.resource.kind };
    common::reference_by_name(&reference.at("name"), kind)
}

/// A field that holds only the name of one of Metal3's own pools.
fn metal3_pool(name: &Cursor<'_>) -> Reference {
    common::reference_by_name(name, super::POOL.resource.kind)
}

/// `fromPoolRef` wins over the older `name_field`, as it does in `getReferencedPools` of
/// cluster-api-provider-metal3 `baremetal/metal3data_manager.go`.
fn pool_of(holder: &Cursor<'_>, name_field: &'static str) -> Reference {
    let by_reference = pool(&holder.at("fromPoolRef"));
    let by_name = metal3_pool(&holder.at(name_field));
    if by_reference.name.is_set() { by_reference } else { by_name }
}

fn network_list(network_data: &Cursor<'_>, field: &NetworkField) -> NetworkList {
    let route = |route: &Cursor<'_>| Route {
        destination: route.at("network").text(),
        prefix: route.at("prefix").integer(),
    };
    let network = |network: Cursor<'_>| Network {
        pool: field.is_static.then(|| pool_of_static_network(&network)).flatten(),
        routes: network.at("routes").items().map(|item| item.block(route)).collect(),
    };
    let list = network_data.at("networks").at(field.name);
    NetworkList { is_ipv4: field.is_ipv4, networks: list.items().map(network).collect() }
}

fn pool_of_static_network(network: &Cursor<'_>) -> Option<Reference> {
    let pool = pool_of(network, "ipAddressFromIPPool");
    let is_left_to_each_machine = network.at("fromPoolAnnotation").is_written();
    (pool.name.is_set() || !is_left_to_each_machine).then_some(pool)
}

fn every_network<'a>(network_data: &Cursor<'a>) -> Vec<Cursor<'a>> {
    let lists = NETWORK_FIELDS.map(|field| network_data.at("networks").at(field.name));
    lists.iter().flat_map(Cursor::items).collect()
}

fn pool_settings(network_data: &Cursor<'_>) -> Vec<PoolSetting> {
    let name_servers = |holder: &Cursor<'_>| PoolSetting {
        pool: metal3_pool(&holder.at("services.dnsFromIPPool")),
        setting: Setting::NameServers,
    };
    let mut settings = vec![name_servers(network_data)];
    for network in every_network(network_data) {
        for route in network.at("routes").items() {
            let pool = pool_of(&route.at("gateway"), "fromIPPool");
            settings.push(PoolSetting { pool, setting: Setting::Gateway });
            settings.push(name_servers(&route));
        }
    }
    settings.retain(|setting| setting.pool.name.is_set());
    settings
}

/// The links, and at the same index how each is matched to an interface of the machine.
#[derive(Default)]
struct Links {
    links: Vec<Link>,
    matches: Vec<LinkMatch>,
}

fn links(lists: &Cursor<'_>) -> Links {
    let mut links = Links::default();
    for ethernet in lists.at("ethernets").items() {
        links.add(&ethernet, LinkSort::Ethernet);
    }
    for bond in lists.at("bonds").items() {
        links.add(&bond, LinkSort::Bond { members: bond.at("bondLinks").texts() });
    }
    for vlan in lists.at("vlans").items() {
        let parent = vlan.at("vlanLink").text();
        links.add(&vlan, LinkSort::Vlan { parent, tag: vlan.at("vlanID").integer() });
    }
    links
}

impl Links {
    fn add(&mut self, link: &Cursor<'_>, sort: LinkSort) {
        let mac = link.at("macAddress");
        self.links.push(Link {
            name: link.at("id").text(),
            sort,
            mtu: link.at("mtu").integer(),
            mac: mac.at("string").text(),
        });
        self.matches.push(LinkMatch {
            has_mac: mac.is_written(),
            mac_location: mac.location(),
            host_interface: mac.at("fromHostInterface").text(),
            name_on_machine: link.at("name").text(),
        });
    }
}
