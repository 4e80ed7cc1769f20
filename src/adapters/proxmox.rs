//! IONOS's provider for Proxmox VE.
//!
//! The provider of the k8s-proxmox project has kinds of the same names in v1beta1. Those share the
//! facts, and are read by convention.

use super::common::{self, rolls_for_any_edit, rolls_for_nothing_else};
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::ApiVersion::{V1Alpha1, V1Alpha2};
use crate::apis::cluster_api::INFRASTRUCTURE;
use crate::model::cluster::InfrastructureCluster;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};
use crate::model::machine::{Image, MachineTemplate};
use crate::model::{Reference, Text};
use crate::policy::Resource;
use crate::syntax::ip::Range;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[CLUSTER, MACHINE_TEMPLATE],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Proxmox",
        is_physical: false,
        // Source: cluster-api-provider-proxmox `pkg/cloudinit/metadata.go` sets these keys in
        // `metadataTPl`. One of its sample clusters also uses `proxmox_node` and `zone`, which no
        // release sets.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: Some(&["hostname", "kubernetes_version", "provider_id"]),
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-proxmox `api/v1alpha2/proxmoxmachinetemplate_types.go` has
        // no status in `ProxmoxMachineTemplate`, in any release.
        reports_node_size: Some(false),
        // Source: cluster-api-provider-proxmox `api/v1alpha2/proxmoxmachine_types.go` requires
        // `templateID` or `templateSelector` in `ProxmoxMachine`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/proxmox.yaml"),
};

const CLUSTER: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1alpha2", "ProxmoxCluster", "proxmoxclusters"),
    older_version: Some(V1Alpha1),
    read: Reader::InfrastructureCluster(cluster),
    rolls_for: rolls_for_nothing_else,
    is_watched: false,
    judged: None,
};

const MACHINE_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(
        INFRASTRUCTURE,
        "v1alpha2",
        "ProxmoxMachineTemplate",
        "proxmoxmachinetemplates",
    ),
    older_version: Some(V1Alpha1),
    read: Reader::MachineTemplate(machine_template),
    rolls_for: rolls_for_any_edit,
    is_watched: false,
    judged: None,
};

fn cluster(object: &Cursor<'_>) -> InfrastructureCluster {
    let spec = object.at("spec");
    // Source: cluster-api-provider-proxmox `pkg/kubernetes/ipam/ipam.go` makes pools of the
    // cluster's ranges and of each zone's in `CreateOrUpdateInClusterIPPool`.
    let mut machine_ranges = ranges(&spec);
    machine_ranges.extend(spec.if_it_has("zoneConfig").items().flat_map(|zone| ranges(&zone)));
    InfrastructureCluster {
        endpoint: common::endpoint(&spec.at("controlPlaneEndpoint")),
        // Source: cluster-api-provider-proxmox `internal/webhook/proxmoxcluster_webhook.go` refuses
        // an empty host without this switch in `validateControlPlaneEndpoint`.
        needs_endpoint: !spec.at("externalManagedControlPlane").boolean().is_true(),
        machine_ranges,
        cloud_provider: None,
    }
}

/// `zone` is one of the cluster's zones, or its spec, which stands for the default zone.
fn ranges(zone: &Cursor<'_>) -> Vec<Range> {
    let lists = ["ipv4Config.addresses", "ipv6Config.addresses"].map(|list| zone.at(list).texts());
    lists.iter().flatten().filter_map(|range| Range::parse(range.as_str())).collect()
}

fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    // An image is chosen by its tags, or else by a number, which says nothing about it.
    let tags = machine.at("templateSelector.matchTags").texts();
    MachineTemplate {
        image: Image::named(tags.iter().map(Text::as_str)),
        interface_names: Vec::new(),
        servers: None,
        address_pools: address_pools(&machine.at("network")),
        machine_data: None,
        has_unseen_metadata: false,
    }
}

fn address_pools(network: &Cursor<'_>) -> Vec<Reference> {
    let mut pools = Vec::new();
    if network.version < V1Alpha2 {
        let further_devices = network.at("additionalDevices");
        for device in [network.at("default")].into_iter().chain(further_devices.items()) {
            pools.extend([device.at("ipv4PoolRef"), device.at("ipv6PoolRef")]);
        }
    } else {
        for device in network.at("networkDevices").items() {
            pools.extend(device.at("ipPoolRef").items());
        }
    }
    pools.iter().filter(|pool| pool.is_written()).map(common::local_reference).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::adapters::tests::{infrastructure_cluster, pool, pool_names, template};

    const KIND: &str = "ProxmoxMachineTemplate";

    #[test]
    fn the_pools_of_every_device_are_found_in_each_version() {
        let older = json!({"network": {
            "default": {"ipv4PoolRef": pool("a")},
            "additionalDevices": [{"ipv4PoolRef": pool("b"), "ipv6PoolRef": pool("c")}, {}],
        }});
        let newer = json!({"network": {
            "networkDevices": [{"ipPoolRef": [pool("a")]}, {"ipPoolRef": [pool("b"), pool("c")]}, {}],
        }});
        assert_eq!(pool_names(&template("v1alpha1", KIND, &older)), ["a", "b", "c"]);
        assert_eq!(pool_names(&template("v1alpha2", KIND, &newer)), ["a", "b", "c"]);
    }

    #[test]
    fn machines_get_the_ranges_of_the_cluster_and_of_its_zones() {
        let spec = json!({
            "ipv4Config": {"addresses": ["192.0.2.100-192.0.2.149"]},
            "zoneConfig": [{"ipv6Config": {"addresses": ["2001:db8::/120"]}}],
        });
        let cluster = infrastructure_cluster("v1alpha2", "ProxmoxCluster", &spec);
        let is_for_machines = |address: &str| {
            cluster.machine_ranges.iter().any(|range| range.contains(address.parse().unwrap()))
        };
        let addresses = ["192.0.2.110", "2001:db8::5", "192.0.2.10"];
        assert_eq!(addresses.map(is_for_machines), [true, true, false]);
    }

    #[test]
    fn a_hosted_control_plane_brings_its_own_endpoint() {
        let needs_endpoint = |is_hosted: bool| {
            let spec = json!({"externalManagedControlPlane": is_hosted});
            infrastructure_cluster("v1alpha2", "ProxmoxCluster", &spec).needs_endpoint
        };
        assert_eq!([true, false].map(needs_endpoint), [false, true]);
    }

    #[test]
    fn the_other_provider_of_this_name_is_read_by_convention() {
        let machine = json!({"image": {"url": "https://images.example.test/ubuntu.img"}});
        assert!(template("v1beta1", KIND, &machine).image.is_any(&["ubuntu"]));
    }
}
