//! Reads the kinds that have no adapter, by the conventions that Cluster API's providers follow.
//!
//! Their roles are told by their names. Where providers differ, it tries the usual spellings.

use serde_json::Value;

use super::common::{self, CLUSTER_API_BOUNDS};
use super::settings::Settings;
use super::{Adapter, Cursor, PROVIDERS, Provider, Reader};
use crate::apis::cluster_api::{BOOTSTRAP, CONTROL_PLANE, GROUP, INFRASTRUCTURE};
use crate::model::address_pool::AddressPool;
use crate::model::cluster::InfrastructureCluster;
use crate::model::facts::{Facts, Infrastructure};
use crate::model::group::{Duty, Group};
use crate::model::machine::{Image, InfrastructureMachine, MachineTemplate};
use crate::model::rollout::{RollingEdit, RollsFor};
use crate::model::{ObjectReference, Reference, Text, TypeField};
use crate::policy::Resource;

/// What nodegate knows of a kind that a reference names.
#[derive(Clone, Copy)]
pub(super) struct KnownKind {
    pub group: &'static str,
    pub facts: &'static Facts,
}

pub(super) fn known_kind(kind: &str) -> Option<KnownKind> {
    PROVIDERS.iter().find_map(|provider| {
        Some(KnownKind { group: group_of(kind, provider)?, facts: &provider.facts })
    })
}

/// The API group of `kind`, if it belongs to this provider and rules ask about the provider.
fn group_of(kind: &str, provider: &Provider) -> Option<&'static str> {
    // Only the start of the kind is compared, so that `AWSMachineTemplate` and a misspelt
    // `AWSMachineTemplte` both count as AWS's.
    let is = |stem: &str, role| kind.strip_prefix(stem).is_some_and(|rest| rest.starts_with(role));
    let by_convention = match &provider.facts {
        Facts::NotNeeded => return None,
        Facts::Infrastructure(Infrastructure { kind_stem, .. }) => {
            (is(kind_stem, "Cluster") || is(kind_stem, "Machine")).then_some(INFRASTRUCTURE)
        }
        Facts::Distribution(facts) if is(facts.kind_stem, "Config") => Some(BOOTSTRAP),
        Facts::Distribution(facts) => is(facts.kind_stem, "ControlPlane").then_some(CONTROL_PLANE),
    };
    let adapter = provider.adapters.iter().find(|adapter| adapter.resource.kind == kind);
    adapter.map(|adapter| adapter.resource.group).or(by_convention)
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
    } else if ends_with("Machine") {
        let read = Reader::InfrastructureMachine(|_| InfrastructureMachine { server: None });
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
    let usual = object.first_written(spellings);
    let is_control_plane = object.at("kind").text().as_str().ends_with("ControlPlane");
    let elsewhere =
        (is_control_plane && !usual.is_written()).then(|| find_template(object.at("spec")));
    let reference = elsewhere.flatten().unwrap_or(usual);
    let has_group = reference.at("apiGroup").is_written();
    let type_field = if has_group { TypeField::ApiGroup } else { TypeField::ApiVersion };
    common::object_reference(&reference, type_field)
}

/// The first reference to a machine template at or below `place`, whatever its field is called.
fn find_template(place: Cursor<'_>) -> Option<Cursor<'_>> {
    if place.at("kind").text().as_str().ends_with("MachineTemplate") {
        return Some(place);
    }
    place.children().find_map(find_template)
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
fn may_roll_for_any_setting(old: &Value, new: &Value) -> Vec<RollingEdit> {
    const SETTINGS: Settings = Settings {
        compared: &[],
        defaulted: &[],
        left_out: &[
            "spec.infrastructureRef",
            "spec.infrastructureTemplate",
            "spec.machineTemplate",
            "spec.remediationStrategy",
            "spec.replicas",
            "spec.rolloutStrategy",
            "spec.version",
        ],
    };
    SETTINGS.rolling_edits(old, new)
}

fn infrastructure_cluster(object: &Cursor<'_>) -> InfrastructureCluster {
    InfrastructureCluster {
        endpoint: common::endpoint(&object.at("spec.controlPlaneEndpoint")),
        needs_endpoint: false,
        machine_ranges: Vec::new(),
        cloud_provider: None,
    }
}

fn machine_template(object: &Cursor<'_>) -> MachineTemplate {
    let machine = object.at("spec.template.spec");
    let mut address_pools = Vec::new();
    gather_pools(&machine, &mut address_pools);
    MachineTemplate {
        image: image(&machine),
        interface_names: Vec::new(),
        servers: None,
        address_pools,
        machine_data: None,
        has_unseen_metadata: false,
    }
}

/// Takes the names in every field that looks as if it chose the image.
fn image(machine: &Cursor<'_>) -> Image {
    let chooses_image = |name: &str| {
        let name = name.to_lowercase();
        let is_about_image = name.starts_with("image") && !name.ends_with("format");
        is_about_image || ["template", "osimagename"].contains(&name.as_str())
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
    if place.at("kind").text().as_str().ends_with("IPPool") {
        pools.push(common::local_reference(place));
    }
    place.children().for_each(|child| gather_pools(&child, pools));
}
