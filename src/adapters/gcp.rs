//! Cluster API's provider for Google Cloud.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "GCP",
        is_physical: false,
        // Source: cluster-api-provider-gcp `cloud/services/compute/instances/reconcile.go` hands on
        // the bootstrap data unchanged in `createOrGetInstance`.
        // Source: cloud-init `cloudinit/sources/DataSourceGCE.py` sets these keys in `read_md`.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            metadata_keys: Some(&[
                "availability_zone",
                "instance_data",
                "project_data",
                "public_keys_data",
            ]),
            template_adds_keys: false,
        },
        // Source: cluster-api-provider-gcp `api/v1beta1/gcpmachinetemplate_types.go` has no status
        // in `GCPMachineTemplate`, in any release.
        reports_node_size: Some(false),
        // Source: cluster-api-provider-gcp `api/v1beta1/gcpmachine_types.go` requires
        // `instanceType` in `GCPMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: "",
};
