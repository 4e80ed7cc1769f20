//! Reads the kinds that have no adapter, by the conventions that Cluster API's providers follow.
//!
//! Their roles are told by their names. Where providers differ, it tries the usual spellings.

use std::collections::BTreeSet;

use serde_json::Value;

use super::common::{self, CLUSTER_API_BOUNDS};
use super::{Adapter, Cursor, PROVIDERS, Reader};
use crate::apis::cluster_api::{GROUP, INFRASTRUCTURE};
use crate::model::address_pool::AddressPool;
use crate::model::cluster::InfrastructureCluster;
use crate::model::facts::Facts;
use crate::model::group::{Duty, Group};
use crate::model::machine::{Image, MachineTemplate};
use crate::model::rollout::{Replaces, RollingEdit, RollsFor};
use crate::model::{ObjectReference, Reference, Text, TypeField};
use crate::policy::{Json, Resource, SPEC, differences};
use crate::syntax::ip::Range;

/// Whether the API group is Cluster API's own, or one of those below it that providers use.
pub(super) fn is_of_cluster_api(group: &str) -> bool {
    group.ends_with(GROUP)
}

/// What nodegate knows of a kind that a reference names.
#[derive(Clone, Copy)]
pub(super) struct KnownKind {
    pub group: &'static str,
    pub facts: &'static Facts,
}

pub(super) fn known_kind(kind: &str) -> Option<KnownKind> {
    const ENDINGS: [&str; 3] = ["Machine", "MachinePool", "Cluster"];
    PROVIDERS.iter().find_map(|provider| {
        let facts = &provider.facts;
        let adapter = provider.adapters.iter().find(|adapter| adapter.resource.kind == kind);
        let group = match facts {
            Facts::NotNeeded => None,
            _ if adapter.is_some() => adapter.map(|adapter| adapter.resource.group),
            Facts::Distribution(_) => None,
            Facts::Infrastructure(infrastructure) => {
                let ending = kind.strip_prefix(infrastructure.kind_stem)?;
                ENDINGS.contains(&ending.trim_end_matches("Template")).then_some(INFRASTRUCTURE)
            }
        };
        Some(KnownKind { group: group?, facts })
    })
}

pub(super) fn adapter(object: &Cursor<'_>) -> Adapter {
    let kind = object.at("kind").text();
    let ends_with = |ending| kind.as_str().ends_with(ending);
    let unjudged = |read, rolls_for: RollsFor| Adapter {
        resource: Resource::new(GROUP, "", "", ""),
        older_version: None,
        read,
        rolls_for,
        is_watched: false,
        judged: None,
    };
    if ends_with("MachineTemplate") {
        unjudged(Reader::MachineTemplate(machine_template), common::rolls_for_any_edit)
    } else if ends_with("Template") {
        unjudged(Reader::Other, common::rolls_for_any_edit)
    } else if ends_with("ControlPlane") || machine_template_reference(object).is_written {
        unjudged(Reader::ControlPlane(control_plane), may_roll_for_any_setting)
    } else if ends_with("IPPool") {
        unjudged(Reader::AddressPool(|_| AddressPool::default()), common::rolls_for_nothing_else)
    } else if ends_with("Cluster") {
        let read = Reader::InfrastructureCluster(infrastructure_cluster);
        unjudged(read, common::rolls_for_nothing_else)
    } else {
        unjudged(Reader::Other, common::rolls_for_nothing_else)
    }
}

fn machine_template_reference(object: &Cursor<'_>) -> ObjectReference {
    let spellings = [
        "spec.machineTemplate.spec.infrastructureRef",
        "spec.machineTemplate.infrastructureRef",
        "spec.template.spec.infrastructureRef",
        "spec.infrastructureTemplate",
        "spec.infrastructureRef",
    ];
    let reference = object.first_written(spellings);
    let has_group = reference.at("apiGroup").is_written();
    let type_field = if has_group { TypeField::ApiGroup } else { TypeField::ApiVersion };
    common::object_reference(&reference, type_field)
}

fn control_plane(object: &Cursor<'_>) -> Group {
    let strategies = ["spec.rollout.strategy", "spec.rolloutStrategy", "spec.strategy"];
    let mut rollout = common::strategy(&object.first_written(strategies));
    rollout.after = object.first_written(["spec.rolloutAfter", "spec.rollout.after"]).json();
    rollout.before_expiry =
        object.first_written(["spec.rolloutBefore", "spec.rollout.before"]).json();
    Group {
        size: common::size(object, CLUSTER_API_BOUNDS),
        version: object.first_written(["spec.version", "spec.template.spec.version"]).text(),
        rollout,
        machine_template: machine_template_reference(object),
        machine_labels: object.at("spec.machineTemplate.metadata.labels").labels(),
        duty: Duty::ControlPlane(None),
    }
}

/// Most control planes replace their machines when any of their settings changes.
pub(super) fn may_roll_for_any_setting(old: &Value, new: &Value) -> Vec<RollingEdit> {
    /// The model shows these, or they only say how machines are replaced.
    const LEFT_OUT: [&str; 7] = [
        "infrastructureRef",
        "infrastructureTemplate",
        "machineTemplate",
        "remediationStrategy",
        "replicas",
        "rolloutStrategy",
        "version",
    ];
    let (old, new) = (old.at("spec"), new.at("spec"));
    let settings = [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
    let settings = BTreeSet::from_iter(settings.filter(|name| !LEFT_OUT.contains(&name.as_str())));
    let edits = |name: &String| differences(old.at(name), new.at(name), SPEC.member(name));
    common::replacing(Replaces::Unconfirmed, settings.into_iter().flat_map(edits).collect())
}

pub(super) fn infrastructure_cluster(object: &Cursor<'_>) -> InfrastructureCluster {
    let lists = ["spec.ipv4Config.addresses", "spec.ipv6Config.addresses"]
        .map(|field| object.at(field).texts());
    let ranges = lists.iter().flatten().filter_map(|range| Range::parse(range.as_str()));
    InfrastructureCluster {
        endpoint: common::endpoint(&object.at("spec.controlPlaneEndpoint")),
        needs_endpoint: false,
        machine_ranges: ranges.collect(),
        cloud_provider: None,
    }
}

pub(super) fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    let mut address_pools = Vec::new();
    gather_pools(&machine, &mut address_pools);
    MachineTemplate {
        image: image(&machine),
        interface_names: interface_names(object),
        servers: None,
        address_pools,
        machine_data: None,
        has_unseen_metadata: false,
    }
}

/// Only vSphere's provider is known to name the interfaces. By default it numbers them from `eth0`.
fn interface_names(template: &Cursor<'_>) -> Vec<String> {
    if template.at("kind").text().as_str() != "VSphereMachineTemplate" {
        return Vec::new();
    }
    let name = |(index, device): (usize, Cursor<'_>)| {
        let written = device.at("deviceName").text();
        if written.is_set() { written.as_str().to_owned() } else { format!("eth{index}") }
    };
    template.at("spec.template.spec.network.devices").items().enumerate().map(name).collect()
}

/// Takes the names in every field that looks as if it chose the image.
pub(super) fn image(machine: &Cursor<'_>) -> Image {
    let chooses_image = |name: &str| {
        let name = name.to_lowercase();
        let is_about_image = name.starts_with("image") && !name.ends_with("format");
        is_about_image || ["template", "ami", "osimagename"].contains(&name.as_str())
    };
    let mut names = Vec::new();
    for (_, field) in machine.members().filter(|(name, _)| chooses_image(name)) {
        let url = field.at("url").text();
        names.extend(if url.is_set() { vec![url] } else { field.every_text() });
    }
    Image::named(names.iter().map(Text::as_str))
}

/// Finds each reference to a pool, however deep it lies.
fn gather_pools(place: &Cursor<'_>, pools: &mut Vec<Reference>) {
    let kind = place.at("kind").text();
    if kind.as_str().ends_with("IPPool") {
        pools.push(common::reference_by_name(&place.at("name"), kind.as_str()));
    }
    place.children().for_each(|child| gather_pools(&child, pools));
}
