//! Tinkerbell's provider for Cluster API.

use super::common::{rolls_for_any_edit, rolls_for_nothing_else};
use super::{Adapter, Cursor, Provider, Reader};
use crate::apis::cluster_api::INFRASTRUCTURE;
use crate::model::Text;
use crate::model::facts::{Facts, FirstBoot, Infrastructure};
use crate::model::machine::{Image, InfrastructureMachine, MachineTemplate, ServerSelector, Stock};
use crate::policy::Resource;

pub(super) static PROVIDER: Provider = Provider {
    adapters: &[MACHINE_TEMPLATE, MACHINE],
    facts: Facts::Infrastructure(Infrastructure {
        kind_stem: "Tinkerbell",
        is_physical: true,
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
        reports_node_size: None,
        works_without_spec: false,
    }),
};

/// It takes defaults, so `kinds::tinkerbell::machine_template` registers it and judges it.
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
    let affinity = machine.at("hardwareAffinity");
    let image_names = ["imageLookupBaseRegistry", "imageLookupOSDistro", "imageLookupOSVersion"]
        .map(|field| machine.at(field).text());
    MachineTemplate {
        image: Image::named(image_names.iter().map(Text::as_str)),
        interface_names: Vec::new(),
        servers: Some(ServerSelector {
            stock: Stock::Hardware(affinity.json().known().cloned().unwrap_or_default()),
            has_placeholder: affinity.every_text().iter().any(Text::has_placeholder),
        }),
        address_pools: Vec::new(),
        machine_data: None,
        has_unseen_metadata: false,
    }
}

fn machine(object: &Cursor<'_>) -> InfrastructureMachine {
    InfrastructureMachine { server: object.at("spec.hardwareName").text().known().cloned() }
}
