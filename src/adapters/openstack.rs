//! Cluster API's provider for OpenStack.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "OpenStack",
        is_physical: false,
        // Source: cluster-api-provider-openstack `pkg/cloud/services/compute/instance.go` hands on
        // the bootstrap data unchanged in `createInstanceImpl`.
        // Source: cloud-init `cloudinit/sources/helpers/openstack.py` takes every key of Nova's
        // `meta_data.json` in `read_v2`. The list has not been confirmed in Nova's source.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: Some(&[
                "uuid",
                "hostname",
                "name",
                "availability_zone",
                "project_id",
                "launch_index",
                "meta",
                "keys",
                "devices",
                "random_seed",
                "admin_pass",
                "dedicated_cpus",
            ]),
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-openstack
        // `controllers/openstackmachinetemplate_controller.go` sets the capacity in
        // `reconcileNormal`.
        reports_node_size: Some(true),
        // Source: cluster-api-provider-openstack `api/v1beta1/openstackmachine_types.go` requires
        // `image` in `OpenStackMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: "",
};
