//! Metal3's provider for Cluster API, and its provider of IP addresses.

mod data_template;
mod pool;

use serde::Deserialize;

use super::common::{self, rolls_for_any_edit, rolls_for_nothing_else};
use super::{Adapter, Cursor, Judged, Provider, Reader};
use crate::apis::ApiVersion::{V1Beta1, V1Beta2};
use crate::apis::cluster_api::INFRASTRUCTURE;
use crate::model::cluster::{CloudProviderSwitch, InfrastructureCluster};
use crate::model::facts::{Facts, FirstBoot, Infrastructure};
use crate::model::machine::{
    HostSelector, Image, InfrastructureMachine, MachineTemplate, ServerSelector, Stock,
};
use crate::model::{Text, Written};
use crate::policy::{Project, Resource};

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[CLUSTER, MACHINE_TEMPLATE, MACHINE, DATA_TEMPLATE, POOL],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Metal3",
        // Source: cluster-api-provider-metal3 `baremetal/metal3machine_manager.go` picks a
        // BareMetalHost in `chooseHost`.
        is_physical: true,
        // Source: baremetal-operator `pkg/provisioner/ironic/ironic.go` hands on the bootstrap data
        // unchanged, and sets these keys, in `getConfigDrive`.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: true,
            metadata_keys: Some(&["uuid", "name", "metal3_name", "metal3_namespace"]),
        },
        // Source: cluster-api-provider-metal3 `api/v1beta2/metal3machinetemplate_types.go` has no
        // status in `Metal3MachineTemplate`, in any release.
        reports_node_size: Some(false),
        // Source: cluster-api-provider-metal3 `internal/webhooks/v1beta2/metal3machine_webhook.go`
        // requires `image` or `customDeploy` in `validate`.
        works_without_spec: false,
    }),
    #[cfg(test)]
    example: include_str!("tests/metal3.yaml"),
};

/// The annotation in which a Metal3Machine has its host, as `NAMESPACE/NAME`.
const HOST: &str = "metal3.io/BareMetalHost";

const CLUSTER: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta2", "Metal3Cluster", "metal3clusters"),
    older_version: Some(V1Beta1),
    read: Reader::InfrastructureCluster(cluster),
    rolls_for: rolls_for_nothing_else,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("metal3/cluster.examples.yaml"),
        secret_fields: &[],
        needs_group: false,
        project: Project::Metal3,
    }),
};

/// This kind does get findings. It also takes site defaults, so `kinds::metal3::machine_template`
/// registers it, and `judged` is `None`.
const MACHINE_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(
        INFRASTRUCTURE,
        "v1beta2",
        "Metal3MachineTemplate",
        "metal3machinetemplates",
    ),
    older_version: Some(V1Beta1),
    read: Reader::MachineTemplate(machine_template),
    rolls_for: rolls_for_any_edit,
    is_watched: true,
    judged: None,
};

const MACHINE: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta2", "Metal3Machine", "metal3machines"),
    older_version: Some(V1Beta1),
    read: Reader::InfrastructureMachine(machine),
    rolls_for: rolls_for_nothing_else,
    is_watched: false,
    judged: None,
};

const DATA_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta2", "Metal3DataTemplate", "metal3datatemplates"),
    older_version: Some(V1Beta1),
    read: Reader::MachineData(data_template::read),
    rolls_for: rolls_for_nothing_else,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("metal3/data_template.examples.yaml"),
        secret_fields: &["spec.metaData.strings.value"],
        needs_group: false,
        project: Project::Metal3,
    }),
};

const POOL: Adapter = Adapter {
    resource: Resource::new("ipam.metal3.io", "v1alpha1", "IPPool", "ippools"),
    older_version: None,
    read: Reader::AddressPool(pool::read),
    rolls_for: rolls_for_nothing_else,
    is_watched: true,
    judged: Some(Judged {
        examples: include_str!("metal3/pool.examples.yaml"),
        secret_fields: &[],
        needs_group: true,
        project: Project::Metal3,
    }),
};

fn cluster(object: &Cursor<'_>) -> InfrastructureCluster {
    let spec = object.at("spec");
    InfrastructureCluster {
        endpoint: common::endpoint(&spec.at("controlPlaneEndpoint")),
        needs_endpoint: true,
        machine_ranges: Vec::new(),
        cloud_provider: Some(cloud_provider(&spec)),
    }
}

fn cloud_provider(spec: &Cursor<'_>) -> CloudProviderSwitch {
    let enabled = spec.at("cloudProviderEnabled").boolean();
    let disabled = spec.if_it_has("noCloudProvider").boolean();
    // The releases that have only v1beta1 expect a cloud provider unless they are told otherwise.
    let is_on_by_default = spec.version < V1Beta2;
    let is_contradicted = enabled.get().is_some() && enabled == disabled;
    let is_decided_by_older_field = disabled.is_written() && !is_contradicted;
    CloudProviderSwitch {
        is_on: enabled.get().unwrap_or(is_on_by_default) && !disabled.is_true(),
        location: if is_decided_by_older_field { disabled.location } else { enabled.location },
        is_contradicted,
    }
}

fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    let selector = machine.at("hostSelector");
    let data = machine.at("dataTemplate");
    let machine_data =
        common::reference_in(&data.at("namespace"), &data.at("name"), DATA_TEMPLATE.resource.kind);
    MachineTemplate {
        image: Image::named([machine.at("image.url").text().as_str()]),
        interface_names: Vec::new(),
        servers: Some(ServerSelector {
            stock: Stock::Hosts(host_selector(&selector)),
            has_placeholder: selector.every_text().iter().any(Text::has_placeholder),
            cleaning_mode: machine.at("automatedCleaningMode").text(),
        }),
        address_pools: Vec::new(),
        machine_data: machine_data.name.is_set().then_some(machine_data),
        has_unseen_metadata: machine.at("metaData").is_written(),
    }
}

/// A template without a selector may get any host.
fn host_selector(selector: &Cursor<'_>) -> Option<HostSelector> {
    match selector.read(|value| HostSelector::deserialize(value).ok()).written {
        Written::Absent => Some(HostSelector::default()),
        Written::Known(selector) => Some(selector),
        Written::Unknown(_) => None,
    }
}

fn machine(object: &Cursor<'_>) -> InfrastructureMachine {
    let annotations = object.at("metadata.annotations").labels();
    let host = annotations.value_of(HOST).and_then(|host| host.rsplit('/').next());
    InfrastructureMachine { server: host.map(str::to_owned) }
}
