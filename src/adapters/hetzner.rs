//! Cluster API's provider for Hetzner, as far as it makes machines in Hetzner Cloud.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "HCloud",
        is_physical: false,
        // Source: cluster-api-provider-hetzner `pkg/services/hcloud/server/server.go` hands on the
        // bootstrap data unchanged in `createServer`.
        // Source: cloud-init `cloudinit/sources/DataSourceHetzner.py` sets these keys in
        // `_get_data`.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: Some(&["network_config", "private_networks"]),
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-hetzner
        // `pkg/services/hcloud/machinetemplate/machinetemplate.go` sets the capacity in
        // `Reconcile`.
        reports_node_size: Some(true),
        // Source: cluster-api-provider-hetzner `api/v1beta1/hcloudmachine_types.go` requires `type`
        // in `HCloudMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: "",
};
