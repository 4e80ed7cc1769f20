//! Tinkerbell's provider for Cluster API.

use serde::Deserialize;

use super::common::{rolls_for_any_edit, rolls_for_nothing_else};
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::cluster_api::INFRASTRUCTURE;
use crate::apis::tinkerbell::HardwareAffinity;
use crate::model::Text;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};
use crate::model::machine::{Image, InfrastructureMachine, MachineTemplate, ServerSelector, Stock};
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[MACHINE_TEMPLATE, MACHINE],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Tinkerbell",
        // Source: cluster-api-provider-tinkerbell `controller/machine/hardware.go` picks a free
        // Hardware in `hardwareForMachine`.
        is_physical: true,
        // Source: cluster-api-provider-tinkerbell `controller/machine/hardware.go` hands on the
        // bootstrap data, with the providerID filled in, in `ensureHardwareUserData`.
        // Source: tinkerbell `tootles/internal/frontend/ec2/routes.go` serves these keys in
        // `dataRoutes`.
        first_boot: FirstBoot::Image {
            runs_jinja: true,
            template_adds_keys: false,
            metadata_keys: Some(&[
                "hostname",
                "iqn",
                "plan",
                "facility",
                "tags",
                "public_ipv4",
                "public_ipv6",
                "local_ipv4",
                "operating_system",
            ]),
        },
        // Source: cluster-api-provider-tinkerbell `api/v1beta1/tinkerbellmachinetemplate_types.go`
        // has no status in `TinkerbellMachineTemplate`, in any release.
        reports_node_size: Some(false),
        // Source: cluster-api-provider-tinkerbell `controller/machine/template.go` falls back to
        // the cluster's image in `imageURL`. Without an affinity, any free Hardware is taken.
        works_without_spec: true,
    }),
    #[cfg(test)]
    example: include_str!("tests/tinkerbell.yaml"),
};

/// This kind does get findings. It also takes defaults, so `kinds::tinkerbell::machine_template`
/// registers it, and `judged` is `None`.
const MACHINE_TEMPLATE: Adapter = Adapter {
    resource: Resource::new(
        INFRASTRUCTURE,
        "v1beta1",
        "TinkerbellMachineTemplate",
        "tinkerbellmachinetemplates",
    ),
    older_version: None,
    read: Reader::MachineTemplate(machine_template),
    rolls_for: rolls_for_any_edit,
    is_watched: true,
    judged: None,
};

const MACHINE: Adapter = Adapter {
    resource: Resource::new(INFRASTRUCTURE, "v1beta1", "TinkerbellMachine", "tinkerbellmachines"),
    older_version: None,
    read: Reader::InfrastructureMachine(machine),
    rolls_for: rolls_for_nothing_else,
    is_watched: false,
    judged: None,
};

fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    let image_names = ["imageLookupBaseRegistry", "imageLookupOSDistro", "imageLookupOSVersion"]
        .map(|field| machine.at(field).text());
    MachineTemplate {
        image: Image::named(image_names.iter().map(Text::as_str)),
        interface_names: Vec::new(),
        servers: servers(&machine.at("hardwareAffinity")),
        address_pools: Vec::new(),
        machine_data: None,
        has_unseen_metadata: false,
    }
}

/// Nothing is known of the servers if the affinity cannot be read.
fn servers(written: &Cursor<'_>) -> Option<ServerSelector> {
    let affinity = written.read(|value| HardwareAffinity::deserialize(value).ok());
    (!affinity.is_unknown()).then(|| ServerSelector {
        stock: Stock::Hardware(affinity.known().cloned().unwrap_or_default()),
        has_placeholder: written.every_text().iter().any(Text::has_placeholder),
        cleaning_mode: Text::default(),
    })
}

fn machine(object: &Cursor<'_>) -> InfrastructureMachine {
    InfrastructureMachine { server: object.at("spec.hardwareName").text().known().cloned() }
}
