//! Cluster API's provider for vSphere.
//!
//! For vSphere's supervisor it has kinds of the same names in another API group. Those share the
//! facts, and are read by convention.

use super::common::{self, rolls_for_any_edit, rolls_for_nothing_else};
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::ApiVersion::V1Beta1;
use crate::apis::cluster_api::INFRASTRUCTURE;
use crate::model::cluster::InfrastructureCluster;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};
use crate::model::machine::{Image, MachineTemplate};
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[CLUSTER, MACHINE_TEMPLATE],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "VSphere",
        is_physical: false,
        // Source: cluster-api-provider-vsphere `pkg/services/govmomi/vcenter/clone.go` hands on the
        // bootstrap data unchanged in `Clone`.
        // Source: cluster-api-provider-vsphere `pkg/util/constants.go` sets `network` and
        // `wait-on-network` in `metadataFormat`.
        // Source: cloud-init `cloudinit/sources/DataSourceVMware.py` adds the others in
        // `get_host_info`.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: Some(&[
                "hostname",
                "network",
                "wait_on_network",
                "local_ipv4",
                "local_ipv6",
            ]),
            template_adds_keys: false,
        },
        // Only the supervisor's templates report a node's size, and they have the same kind as the
        // others, so the answer is unknown.
        reports_node_size: None,
        // Source: cluster-api-provider-vsphere `api/govmomi/v1beta2/types.go` requires `template`
        // in `VirtualMachineCloneSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/vsphere.yaml"),
};

const CLUSTER: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta2", "VSphereCluster", "vsphereclusters"),
    older_version: Some(V1Beta1),
    read: Reader::InfrastructureCluster(cluster),
    rolls_for: rolls_for_nothing_else,
    is_watched: false,
    judged: None,
};

const MACHINE_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(
        INFRASTRUCTURE,
        "v1beta2",
        "VSphereMachineTemplate",
        "vspheremachinetemplates",
    ),
    older_version: Some(V1Beta1),
    read: Reader::MachineTemplate(machine_template),
    rolls_for: rolls_for_any_edit,
    is_watched: false,
    judged: None,
};

fn cluster(object: &Cursor<'_>) -> InfrastructureCluster {
    InfrastructureCluster {
        endpoint: common::endpoint(&object.at("spec.controlPlaneEndpoint")),
        needs_endpoint: true,
        machine_ranges: Vec::new(),
        cloud_provider: None,
    }
}

fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    let mut address_pools = Vec::new();
    // Source: cluster-api-provider-vsphere `controllers/vspherevm_ipaddress_reconciler.go` claims
    // an address from each in `reconcileIPAddressClaims`.
    for device in machine.at("network.devices").items() {
        let pools = device.at("addressesFromPools");
        address_pools.extend(pools.items().map(|pool| common::local_reference(&pool)));
    }
    MachineTemplate {
        image: Image::named([machine.at("template").text().as_str()]),
        interface_names: machine
            .at("network.devices")
            .items()
            .enumerate()
            .map(interface_name)
            .collect(),
        servers: None,
        address_pools,
        machine_data: None,
        has_unseen_metadata: false,
    }
}

/// The provider numbers the interfaces that have no name from `eth0`.
fn interface_name((index, device): (usize, Cursor<'_>)) -> String {
    let written = device.at("deviceName").text();
    if written.is_set() { written.as_str().to_owned() } else { format!("eth{index}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::adapters::tests::{pool, pool_names, template};

    #[test]
    fn the_pools_of_every_device_are_found() {
        let devices = json!([
            {"addressesFromPools": [pool("a"), pool("b")]},
            {"dhcp4": true},
            {"addressesFromPools": [pool("c")]},
        ]);
        for version in ["v1beta1", "v1beta2"] {
            let machine = json!({"network": {"devices": devices}});
            let template = template(version, "VSphereMachineTemplate", &machine);
            assert_eq!(pool_names(&template), ["a", "b", "c"]);
        }
    }

    #[test]
    fn the_folder_of_an_image_is_no_part_of_its_name() {
        let machine = json!({"template": "/site/vm/flatcar/ubuntu-2404"});
        let image = &template("v1beta2", "VSphereMachineTemplate", &machine).image;
        assert!(image.is_any(&["ubuntu"]) && !image.is_any(&["flatcar"]));
    }
}
