//! What must hold for every adapter.

pub(super) mod examples;
mod patches;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Adapter, PROVIDERS, all, convert};
use crate::apis::cluster_api::{INFRASTRUCTURE, IPAM};
use crate::apis::schema;
use crate::model::cluster::InfrastructureCluster;
use crate::model::machine::MachineTemplate;
use crate::model::{Location, Part, Role};
use crate::policy::{FieldPath, Resource, Shape};

/// In which CRDs an adapter expects a field that it reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expected {
    InEveryVersion,
    Somewhere,
}

struct Read {
    /// The steps below `spec`.
    steps: Vec<String>,
    expected: Expected,
}

thread_local! {
    /// It is `None` unless a test is listening.
    static READS: RefCell<Option<Vec<Read>>> = const { RefCell::new(None) };
}

pub(super) fn note_read(location: &Location, expected: Expected) {
    READS.with_borrow_mut(|reads| {
        let Some(reads) = reads else { return };
        let path = FieldPath::from(location);
        let mut steps = path.segments().iter().map(|step| step.name().unwrap_or("0").to_owned());
        if steps.next().as_deref() == Some("spec") {
            reads.push(Read { steps: steps.collect(), expected });
        }
    });
}

/// A value that has every field of `shape`, so that an adapter goes into every list and block.
fn filled(shape: &Shape) -> Value {
    match shape.type_name() {
        Some("array") => json!([filled(shape.at(&["0"]).unwrap())]),
        Some("object") => shape.fields().map(|(name, field)| (name, filled(field))).collect(),
        _ => json!("text"),
    }
}

fn shape_of(resource: Resource) -> Option<&'static Shape> {
    schema::of_spec(resource.group, resource.version, resource.kind)
}

/// The fields that `read` asks for in an object of `resource`, each with whether the CRD has it.
fn fields_read(resource: Resource, read: impl Fn(&Value)) -> Vec<(Read, bool)> {
    let shape = shape_of(resource).unwrap();
    READS.set(Some(Vec::new()));
    read(
        &json!({"apiVersion": resource.api_version(), "kind": resource.kind, "spec": filled(shape)}),
    );
    let with_answer = |read: Read| {
        let is_there = shape.has(&Vec::from_iter(read.steps.iter().map(String::as_str)));
        (read, is_there)
    };
    READS.take().unwrap().into_iter().map(with_answer).collect()
}

fn resources() -> impl Iterator<Item = Resource> {
    all().flat_map(Adapter::resources)
}

/// Converts an infrastructure provider's object.
fn part<T: Role>(version: &str, kind: &str, spec: &Value) -> Arc<Part<T>> {
    let api_version = format!("{INFRASTRUCTURE}/{version}");
    let object = json!({"apiVersion": api_version, "kind": kind, "spec": spec});
    T::of(&convert(&object)).unwrap().clone()
}

pub(super) fn infrastructure_cluster(
    version: &str,
    kind: &str,
    spec: &Value,
) -> Arc<Part<InfrastructureCluster>> {
    part(version, kind, spec)
}

pub(super) fn template(version: &str, kind: &str, machine: &Value) -> Arc<Part<MachineTemplate>> {
    part(version, kind, &json!({"template": {"spec": machine}}))
}

/// A reference to a pool of addresses.
pub(super) fn pool(name: &str) -> Value {
    json!({"apiGroup": IPAM, "kind": "InClusterIPPool", "name": name})
}

pub(super) fn pool_names(template: &MachineTemplate) -> Vec<String> {
    template.address_pools.iter().map(|pool| pool.target().unwrap().name).collect()
}

/// The compiler warns of a provider that is not in the list, but not of a file that is no module.
#[test]
fn every_provider_is_in_the_list() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/adapters")).unwrap();
    let sources = folder.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    let is_declaration = |line: &&str| line.starts_with("pub") && line.contains(": Provider =");
    let declared: usize = sources.map(|text| text.lines().filter(is_declaration).count()).sum();
    assert_eq!(
        declared,
        PROVIDERS.len(),
        "add each provider to PROVIDERS in src/adapters.rs, once"
    );
}

#[test]
fn a_reference_has_the_facts_of_its_provider_even_if_its_kind_has_no_adapter() {
    let known = |kind| super::contract::known_kind(kind).map(|known| known.group);
    assert_eq!(known("TalosConfigTemplate"), Some("bootstrap.cluster.x-k8s.io"));
    assert_eq!(known("RKE2ControlPlaneTemplate"), Some("controlplane.cluster.x-k8s.io"));
    assert_eq!(known("GCPMachinePool"), Some(INFRASTRUCTURE));
    assert_eq!(["TalosMachine", "AWSManagedControlPlane", "RKE2"].map(known), [None; 3]);
}

#[test]
fn every_kind_that_has_an_adapter_has_a_schema() {
    let lacking = Vec::from_iter(resources().filter(|resource| shape_of(*resource).is_none()));
    assert!(lacking.is_empty(), "add these to scripts/schemas.toml, and distil them: {lacking:#?}");
}

/// A misspelt field would read as absent, and so switch its checks off.
#[test]
fn every_field_that_an_adapter_reads_is_in_the_crd() {
    let mut faults = BTreeSet::new();
    let (mut seen_somewhere, mut optional) = (BTreeSet::new(), BTreeSet::new());
    for resource in resources().filter(|resource| shape_of(*resource).is_some()) {
        for (read, is_there) in fields_read(resource, |object| _ = convert(object)) {
            let (field, last) = (read.steps.join("."), read.steps.last().cloned());
            match read.expected {
                _ if is_there => _ = seen_somewhere.insert(last),
                Expected::Somewhere => _ = optional.insert(last),
                Expected::InEveryVersion => {
                    faults.insert(format!(
                        "{} {} has no spec.{field}",
                        resource.kind, resource.version
                    ));
                }
            }
        }
    }
    faults.extend(optional.difference(&seen_somewhere).map(|name| format!("no kind has {name:?}")));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_misspelt_field_is_noticed() {
    let cluster = resources().find(|resource| resource.kind == "Cluster").unwrap();
    let is_there = |field| {
        let reads = fields_read(cluster, |object| _ = super::Cursor::new(object).at(field));
        reads.iter().all(|(_, is_there)| *is_there)
    };
    assert_eq!(
        ["spec.clusterNetwork.pods", "spec.clusterNetwork.pod"].map(is_there),
        [true, false]
    );
}
