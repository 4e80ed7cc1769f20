//! Cluster API's provider for Nutanix.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Nutanix",
        is_physical: false,
        // Source: cluster-api-provider-nutanix `controllers/nutanixmachine_controller.go` removes
        // the line that turns Jinja on, and sets these keys, in `addGuestCustomizationToVM`.
        first_boot: FirstBoot::Image {
            runs_jinja: false,
            metadata_keys: Some(&["hostname", "uuid"]),
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-nutanix `controllers/nutanixmachinetemplate_controller.go`
        // sets the capacity in `Reconcile`.
        reports_node_size: Some(true),
        // Source: cluster-api-provider-nutanix `api/v1beta1/nutanixmachine_types.go` requires
        // `memorySize` in `NutanixMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: "",
};
