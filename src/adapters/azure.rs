//! Cluster API's provider for Azure. `kinds::azure` judges its machine templates.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Azure",
        is_physical: false,
        // Source: cluster-api-provider-azure `azure/services/virtualmachines/spec.go` hands on the
        // bootstrap data unchanged in `generateOSProfile`.
        // Source: cloud-init `cloudinit/sources/DataSourceAzure.py` sets these keys in
        // `crawl_metadata`. Only its releases of 2022 and before have `azure_data`.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: Some(&["imds", "random_seed", "azure_data"]),
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-azure `controllers/azuremachinetemplate_controller.go` sets
        // the capacity in `reconcileNormal`.
        reports_node_size: Some(true),
        // Source: cluster-api-provider-azure `api/v1beta1/azuremachine_types.go` requires `vmSize`
        // in `AzureMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/azure.yaml"),
};
