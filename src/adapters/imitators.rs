//! The providers that run no cloud-init, and only imitate it.

use super::Provider;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};

/// It takes hosts that are installed and running already.
pub(super) static BYO: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Byo",
        is_physical: false,
        // Source: cluster-api-provider-bringyourownhost `agent/cloudinit/cloudinit.go` writes the
        // files and runs the commands in `Execute`.
        first_boot: FirstBoot::Imitated,
        // Source: cluster-api-provider-bringyourownhost
        // `apis/infrastructure/v1beta1/byomachinetemplate_types.go` has no capacity in
        // `ByoMachineTemplateStatus`, in any release.
        reports_node_size: Some(false),
        // Source: cluster-api-provider-bringyourownhost
        // `apis/infrastructure/v1beta1/byomachine_types.go` requires nothing in `ByoMachineSpec`.
        works_without_spec: true,
    }),
    #[cfg(test)]
    example: "",
};

/// Cluster API's provider for tests, whose machines are containers or exist only in memory.
pub(super) static DEV: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Dev",
        is_physical: false,
        // Source: cluster-api
        // `test/infrastructure/docker/internal/provisioning/cloudinit/adapter.go` turns the
        // bootstrap data into commands in `RawCloudInitToProvisioningCommands`.
        first_boot: FirstBoot::Imitated,
        // Source: cluster-api
        // `test/infrastructure/docker/internal/controllers/devmachinetemplate_controller.go` sets
        // the capacity in `Reconcile`.
        reports_node_size: Some(true),
        // Source: cluster-api `test/infrastructure/docker/api/v1beta2/devmachine_types.go` requires
        // `backend` in `DevMachineSpec`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: "",
};

pub(super) static DOCKER: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Docker",
        is_physical: false,
        // Source: cluster-api
        // `test/infrastructure/docker/internal/provisioning/cloudinit/adapter.go` turns the
        // bootstrap data into commands in `RawCloudInitToProvisioningCommands`.
        first_boot: FirstBoot::Imitated,
        // Source: cluster-api
        // `test/infrastructure/docker/internal/controllers/dockermachinetemplate_controller.go`
        // sets the capacity in `Reconcile`.
        reports_node_size: Some(true),
        // Source: cluster-api `test/infrastructure/docker/api/v1beta2/dockermachine_types.go`
        // requires nothing in `DockerMachineSpec`.
        works_without_spec: true,
    }),
    #[cfg(test)]
    example: "",
};

/// Its last release is Cluster API v1.9, in which its sources are found.
pub(super) static IN_MEMORY: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "InMemory",
        is_physical: false,
        // Source: cluster-api
        // `test/infrastructure/inmemory/internal/controllers/inmemorymachine_controller.go` waits
        // for the bootstrap data, and then ignores it, in `reconcileNormal`.
        first_boot: FirstBoot::Imitated,
        // Source: cluster-api
        // `test/infrastructure/inmemory/api/v1alpha1/inmemorymachinetemplate_types.go` has no
        // status in `InMemoryMachineTemplate`, in any release.
        reports_node_size: Some(false),
        // Source: cluster-api `test/infrastructure/inmemory/api/v1alpha1/inmemorymachine_types.go`
        // requires nothing in `InMemoryMachineSpec`.
        works_without_spec: true,
    }),
    #[cfg(test)]
    example: "",
};

/// k0smotron's provider, which reaches running hosts by SSH.
pub(super) static REMOTE: Provider = Provider {
    adapters: &[],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Remote",
        is_physical: false,
        // Source: k0smotron `internal/controller/infrastructure/ssh_provisioner.go` writes the
        // files and runs the commands in `Provision`.
        first_boot: FirstBoot::Imitated,
        // Source: k0smotron `api/infrastructure/v1beta2/remote_machine_template_types.go` has no
        // status in `RemoteMachineTemplate`, in any release.
        reports_node_size: Some(false),
        // Source: k0smotron `internal/controller/infrastructure/remote_machine_controller.go` fails
        // a machine with neither a pool nor an address in `Reconcile`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: "",
};
