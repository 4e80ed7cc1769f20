//! The variables under `builtin`. They mirror cluster-api's
//! `core/reconcilers/topology/cluster/patches/variables/variables.go`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Section;
use super::inputs::{Input, InputSort};
use crate::adapters::cluster_api::cluster::{DEFERS_UPGRADE, HOLDS_UPGRADES};
use crate::apis::ApiVersion;
use crate::model::class::Makes;
use crate::model::cluster::TopologyGroup;
use crate::model::group::{WorkerSort, label};
use crate::model::{At, List, Location, Meta, Text, Written};
use crate::policy::selector::Labels;

pub(super) const OWNED: &str = "topology.cluster.x-k8s.io/owned";
/// Cluster API keeps these annotations from patches, or does nothing while they are set.
const UNSEEN_ANNOTATIONS: [&str; 4] =
    ["cluster.x-k8s.io/conversion-data", "cluster.x-k8s.io/paused", DEFERS_UPGRADE, HOLDS_UPGRADES];

const OF_CLUSTER: &[&str] = &[
    "name",
    "namespace",
    "uid",
    "topology",
    "topology.class",
    "topology.classNamespace",
    "topology.classRef.name",
    "topology.classRef.namespace",
    "topology.version",
    "network",
    "network.ipFamily",
    "network.pods",
    "network.serviceDomain",
    "network.services",
];
const OF_CONTROL_PLANE: &[&str] =
    &["name", "replicas", "version", "machineTemplate.infrastructureRef.name"];
const OF_WORKERS: &[&str] = &[
    "name",
    "replicas",
    "version",
    "class",
    "topologyName",
    "bootstrap.configRef.name",
    "infrastructureRef.name",
];

/// Whether some supported release lets `valueFrom.variable` name `builtin.PATH`.
pub(crate) fn may_be_builtin(path: &str) -> bool {
    let (owner, field) = path.split_once('.').map_or((path, None), |(a, b)| (a, Some(b)));
    let fields = match owner {
        "cluster" => OF_CLUSTER,
        "controlPlane" => OF_CONTROL_PLANE,
        "machineDeployment" | "machinePool" => OF_WORKERS,
        _ => return false,
    };
    let is_metadata = |field| ["metadata.labels", "metadata.annotations"].contains(&field);
    field.is_none_or(|field| fields.contains(&field) || is_metadata(field))
}

pub(super) fn of(section: Section<'_>) -> Vec<Input<'_>> {
    let mut builtins = Builtins { section, owner: "cluster", inputs: Vec::new() };
    builtins.add_cluster();
    builtins.add_network();
    if let Some(group) = section.group {
        builtins.add_group(group);
    }
    builtins.inputs
}

/// Labels or annotations by their keys, each with the object that gives it.
pub(super) type Entries<'a> = BTreeMap<String, (&'a Meta, Text)>;

/// Merges maps, of which the later ones win.
fn merged<'a>(maps: impl Iterator<Item = (&'a Meta, &'a At<Labels>)>) -> Entries<'a> {
    let mut entries = Entries::new();
    for (holder, map) in maps {
        entries.extend(map.entries().keys().map(|key| (key.clone(), (holder, map.entry(key)))));
    }
    entries
}

impl<'a> Section<'a> {
    /// The labels of the group's object, and of its machines.
    pub(super) fn labels(self) -> Entries<'a> {
        let mut labels = merged(self.passed_on().map(|(holder, it)| (holder, &it.labels)));
        labels.extend(self.fixed_labels());
        labels
    }

    pub(super) fn annotations(self) -> Entries<'a> {
        let mut all = merged(self.passed_on().map(|(holder, it)| (holder, &it.annotations)));
        all.retain(|key, _| ![DEFERS_UPGRADE, HOLDS_UPGRADES].contains(&key.as_str()));
        all
    }

    /// The labels that Cluster API puts on all that it makes for the section.
    pub(super) fn fixed_labels(self) -> Entries<'a> {
        let cluster = &self.blueprint.cluster.meta;
        let empty = Text { written: Written::Known(String::new()), ..cluster.name.clone() };
        let mut labels = vec![(label::CLUSTER, cluster.name.clone()), (OWNED, empty)];
        labels.extend(self.group.and_then(|group| match group.slot.worker_sort()? {
            WorkerSort::Pool => Some((label::TOPOLOGY_POOL, group.name.clone())),
            _ => Some((label::TOPOLOGY_DEPLOYMENT, group.name.clone())),
        }));
        labels.into_iter().map(|(key, value)| (key.to_owned(), (cluster, value))).collect()
    }
}

struct Builtins<'a> {
    section: Section<'a>,
    /// The member of `builtin` that is being filled.
    owner: &'static str,
    inputs: Vec<Input<'a>>,
}

impl<'a> Builtins<'a> {
    fn add_cluster(&mut self) {
        let cluster = self.section.blueprint.cluster;
        let (meta, class) = (&cluster.meta, &cluster.topology.class);
        self.add("name", json!(cluster.name()), &meta.name.location);
        self.add("namespace", json!(meta.id.namespace), &meta.name.location);
        self.make_up("uid", "00000000-0000-0000-0000-000000000000");
        let version = json!(self.section.version());
        self.add("topology.version", version, &cluster.topology.version.location);
        for field in ["topology.class", "topology.classRef.name"] {
            self.add(field, json!(class.name.as_str()), &class.name.location);
        }
        for field in ["topology.classNamespace", "topology.classRef.namespace"] {
            self.add(field, json!(class.namespace), &class.name.location);
        }
        let mut labels = merged([(meta, &meta.labels)].into_iter());
        labels.extend(Section { group: None, ..self.section }.fixed_labels());
        self.add_entries("metadata.labels", labels);
        self.add_entries("metadata.annotations", merged([(meta, &meta.annotations)].into_iter()));
    }

    fn add_network(&mut self) {
        let cluster = self.section.blueprint.cluster;
        let (pods, services) = (&cluster.pod_ranges, &cluster.service_ranges);
        self.add("network.pods", ranges(pods), &pods.location);
        self.add("network.services", ranges(services), &services.location);
        let domain = &cluster.service_domain;
        let value = json!(domain.known().filter(|text| !text.is_empty()));
        self.add("network.serviceDomain", value, &domain.location);

        // Releases from v1.11 on, which serve v1beta2, no longer have this one.
        let all = Vec::from_iter(pods.iter().chain(services));
        if cluster.meta.api_version < ApiVersion::V1Beta2 && !all.is_empty() {
            let family = match all.iter().filter(|range| range.as_str().contains(':')).count() {
                0 => "IPv4",
                count if count == all.len() => "IPv6",
                _ => "DualStack",
            };
            self.add("network.ipFamily", json!(family), &pods.location);
        }
    }

    fn add_group(&mut self, group: &'a TopologyGroup) {
        let section = self.section;
        let name = |makes| section.made_up_name(makes);
        if let Some(sort) = group.slot.worker_sort() {
            self.owner = if sort == WorkerSort::Pool { "machinePool" } else { "machineDeployment" };
            self.make_up("name", &name(None));
            self.make_up("bootstrap.configRef.name", &name(Some(Makes::Bootstrap)));
            self.make_up("infrastructureRef.name", &name(Some(Makes::Machine)));
            self.add("class", json!(group.worker_class.as_str()), &group.worker_class.location);
            self.add("topologyName", json!(group.name.as_str()), &group.name.location);
        } else {
            self.owner = "controlPlane";
            self.make_up("name", &name(Some(Makes::ControlPlane)));
            self.make_up("machineTemplate.infrastructureRef.name", &name(Some(Makes::Machine)));
        }
        let version = &section.blueprint.cluster.topology.version;
        self.add("version", json!(section.version()), &version.location);
        self.add("replicas", replicas(group), &group.size.replicas.location);
        self.add_entries("metadata.labels", section.labels());
        self.add_entries("metadata.annotations", section.annotations());
    }

    fn input(&self, field: &str, value: Value, location: &Location) -> Input<'a> {
        let path = ["builtin", self.owner].into_iter().chain(field.split('.'));
        Input {
            path: path.map(str::to_owned).collect(),
            value,
            holder: &self.section.blueprint.cluster.meta,
            location: location.clone(),
            sort: InputSort::Builtin,
        }
    }

    fn add(&mut self, field: &str, value: Value, location: &Location) {
        self.inputs.push(self.input(field, value, location));
    }

    fn make_up(&mut self, field: &str, value: &str) {
        let name = &self.section.blueprint.cluster.meta.name;
        let input = self.input(field, json!(value), &name.location);
        self.inputs.push(Input { sort: InputSort::MadeUp, ..input });
    }

    fn add_entries(&mut self, field: &str, mut entries: Entries<'a>) {
        entries.retain(|key, _| !UNSEEN_ANNOTATIONS.contains(&key.as_str()));
        for (key, (holder, text)) in entries {
            let mut input = self.input(field, json!(text.as_str()), &text.location);
            input.path.push(key);
            self.inputs.push(Input { holder, ..input });
        }
    }
}

pub(super) fn replicas(group: &TopologyGroup) -> Value {
    match &group.size.replicas.written {
        Written::Known(count) => json!(count),
        Written::Unknown(value) => (**value).clone(),
        Written::Absent => Value::Null,
    }
}

fn ranges(list: &List<Text>) -> Value {
    match &list.written {
        Written::Known(ranges) if !ranges.is_empty() => ranges.iter().map(Text::as_str).collect(),
        Written::Unknown(value) => (**value).clone(),
        _ => Value::Null,
    }
}
