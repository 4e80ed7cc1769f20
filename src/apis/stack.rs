//! The objects that together make a cluster of Cluster API, and how they refer to each other.
//!
//! People write few of them, and rules read fields all over them, so their specs are kept whole.

use std::sync::Arc;

use serde_json::{Value, json};

use super::cluster_api::GROUP;
use crate::policy::{
    Entry, FieldPath, Json, Lookup, Origin, Reading, Related, Resource, ViewId, ViewType,
};

pub(crate) type Object = Arc<Value>;

pub(crate) const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub(crate) const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
pub(crate) const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
pub(crate) const IPAM: &str = "ipam.cluster.x-k8s.io";

const BETA: [&str; 2] = ["v1beta1", "v1beta2"];
const ALPHA: [&str; 2] = ["v1alpha1", "v1alpha2"];

const fn view(
    group: &'static str,
    [older, newer]: [&'static str; 2],
    kind: &'static str,
    plural: &'static str,
) -> ViewType {
    let resource = Resource::new(group, newer, kind, plural);
    ViewType {
        id: ViewId::Model(kind),
        resource,
        older_version: Some(older),
        reading: Reading::Cached,
        read,
    }
}

pub(crate) const CLUSTER: ViewType = view(GROUP, BETA, "Cluster", "clusters");
pub(crate) const CLASS: ViewType = view(GROUP, BETA, "ClusterClass", "clusterclasses");
pub(crate) const DEPLOYMENT: ViewType =
    view(GROUP, BETA, "MachineDeployment", "machinedeployments");
pub(crate) const HEALTH_CHECK: ViewType =
    view(GROUP, BETA, "MachineHealthCheck", "machinehealthchecks");
pub(crate) const KUBEADM_CONTROL_PLANE: ViewType =
    view(CONTROL_PLANE, BETA, "KubeadmControlPlane", "kubeadmcontrolplanes");
pub(crate) const CONTROL_PLANE_TEMPLATE: ViewType =
    view(CONTROL_PLANE, BETA, "KubeadmControlPlaneTemplate", "kubeadmcontrolplanetemplates");
pub(crate) const CONFIG_TEMPLATE: ViewType =
    view(BOOTSTRAP, BETA, "KubeadmConfigTemplate", "kubeadmconfigtemplates");
pub(crate) const METAL3_CLUSTER: ViewType =
    view(INFRASTRUCTURE, BETA, "Metal3Cluster", "metal3clusters");
pub(crate) const METAL3_TEMPLATE: ViewType =
    view(INFRASTRUCTURE, BETA, "Metal3MachineTemplate", "metal3machinetemplates");
pub(crate) const DATA_TEMPLATE: ViewType =
    view(INFRASTRUCTURE, BETA, "Metal3DataTemplate", "metal3datatemplates");
pub(crate) const METAL3_POOL: ViewType =
    view("ipam.metal3.io", ["v1alpha1"; 2], "IPPool", "ippools");
pub(crate) const POOL: ViewType = view(IPAM, ALPHA, "InClusterIPPool", "inclusterippools");
pub(crate) const TINKERBELL_TEMPLATE: ViewType =
    view(INFRASTRUCTURE, ["v1beta1"; 2], "TinkerbellMachineTemplate", "tinkerbellmachinetemplates");
/// In files, every provider's kinds can be read.
pub(crate) const IN_FILES: ViewType = view(GROUP, BETA, ViewType::ANY_KIND, "");

/// The kinds that are read in a cluster.
pub(crate) const VIEWS: &[ViewType] = &[
    CLUSTER,
    CLASS,
    DEPLOYMENT,
    HEALTH_CHECK,
    KUBEADM_CONTROL_PLANE,
    CONTROL_PLANE_TEMPLATE,
    CONFIG_TEMPLATE,
    METAL3_CLUSTER,
    METAL3_TEMPLATE,
    DATA_TEMPLATE,
    METAL3_POOL,
    POOL,
    TINKERBELL_TEMPLATE,
];

pub(crate) fn view_of(kind: &str) -> Option<&'static ViewType> {
    VIEWS.iter().find(|view| view.resource.kind == kind)
}

/// The resource of `view`, in its newer or its older version.
pub(crate) const fn version(view: &ViewType, is_newer: bool) -> Resource {
    match view.older_version {
        Some(version) if !is_newer => Resource { version, ..view.resource },
        _ => view.resource,
    }
}

fn read(object: &Value) -> Entry {
    let kept = trimmed(object);
    let id = (object.namespace().to_owned(), format!("{}/{}", object.text("kind"), object.name()));
    Entry { id, keys: keys(&kept), seen: kept }
}

fn trimmed(object: &Value) -> Object {
    let annotations = object.at("metadata.annotations").as_object().into_iter().flatten();
    let annotations = annotations
        .filter(|(key, _)| !key.starts_with("kubectl."))
        .map(|(key, value)| (key, value.clone()));
    let metadata = json!({
        "name": object.name(), "namespace": object.namespace(), "labels": object.at("metadata.labels"),
        "annotations": Value::from_iter(annotations), "ownerReferences": object.owners(),
    });
    Arc::new(
        json!({"apiVersion": object.at("apiVersion"), "kind": object.at("kind"), "metadata": metadata, "spec": object.at("spec")}),
    )
}

fn keys(object: &Value) -> Vec<String> {
    let own = format!("{} {}", object.namespace(), object.text("kind"));
    let referring =
        references(object).into_iter().map(|(kind, name)| format!("{own}>{kind}/{name}"));
    referring.chain([format!("{own}/{}", object.name()), own.clone()]).collect()
}

/// The kind and name of each object that this one names.
pub(crate) fn references(object: &Value) -> Vec<(&str, &str)> {
    fn gather<'v>(key: &str, value: &'v Value, found: &mut Vec<(&'v str, &'v str)>) {
        let is_pool = key.ends_with("romIPPool") || key.ends_with("FromPool");
        match value {
            Value::String(name) if key == "clusterName" => found.push(("Cluster", name)),
            Value::String(name) if is_pool => found.push(("IPPool", name)),
            Value::Array(items) => items.iter().for_each(|item| gather(key, item, found)),
            Value::Object(_)
                if value.at("name").is_string() && (is_pool || key == "dataTemplate") =>
            {
                found.push((
                    if is_pool { "IPPool" } else { "Metal3DataTemplate" },
                    value.text("name"),
                ));
            }
            Value::Object(_) if value.at("kind").is_string() && value.at("name").is_string() => {
                found.push((value.text("kind"), value.text("name")));
            }
            Value::Object(members) => {
                members.iter().for_each(|(key, member)| gather(key, member, found))
            }
            _ => {}
        }
    }
    let mut found = Vec::from_iter(
        ["spec.topology.class", "spec.topology.classRef.name"]
            .map(|field| ("ClusterClass", object.text(field))),
    );
    gather("", object.at("spec"), &mut found);
    found.retain(|(kind, name)| !kind.is_empty() && !name.is_empty());
    found.sort_unstable();
    found.dedup();
    found
}

pub(crate) fn is_same(one: &Value, other: &Value) -> bool {
    one.text("kind") == other.text("kind") && one.name() == other.name()
}

/// A place in another object, if its kind is one that reports can point at.
pub(crate) fn place(
    object: &Value,
    field: impl Into<FieldPath>,
    note: &'static str,
) -> Option<Related> {
    let resource = view_of(object.text("kind"))?.resource;
    Some(Related {
        resource,
        namespace: object.namespace().into(),
        name: object.name().into(),
        field: field.into(),
        note,
    })
}

/// The objects of one namespace.
#[derive(Clone)]
pub(crate) struct Stack<'a> {
    pub lookup: Lookup<'a>,
    pub origin: Origin<'a>,
    pub namespace: &'a str,
    /// The object under review and its keys. It takes the place of the stored one.
    arriving: Option<(Object, Vec<String>)>,
}

impl<'a> Stack<'a> {
    pub(crate) fn new(lookup: Lookup<'a>, origin: Origin<'a>, namespace: &'a str) -> Self {
        Self { lookup, origin, namespace, arriving: None }
    }

    pub(crate) fn with(&self, object: &Value) -> Self {
        Self { arriving: Some((trimmed(object), keys(object))), ..self.clone() }
    }

    fn list(&self, kind: &str, [mark, other_kind, slash, name]: [&str; 4]) -> Vec<Object> {
        let key = [self.namespace, " ", kind, mark, other_kind, slash, name].concat();
        let view = if self.origin == Origin::File && kind != "IPPool" {
            Some(&IN_FILES)
        } else {
            view_of(kind)
        };
        let listed =
            view.and_then(|view| self.lookup.0.listed(view, Some(&key))).unwrap_or_default();
        let mut found =
            Vec::from_iter(listed.into_iter().filter_map(|seen| seen.downcast::<Value>().ok()));
        if let Some((arriving, keys)) = &self.arriving {
            found.retain(|stored| !is_same(stored, arriving));
            found.extend(keys.contains(&key).then(|| arriving.clone()));
        }
        found
    }

    pub(crate) fn all(&self, kind: &str) -> Vec<Object> {
        self.list(kind, [""; 4])
    }

    pub(crate) fn get(&self, kind: &str, name: &str) -> Option<Object> {
        self.list(kind, ["", "", "/", name]).pop()
    }

    pub(crate) fn follow(&self, reference: &Value) -> Option<Object> {
        self.get(reference.text("kind"), reference.text("name"))
    }

    /// The objects of `kind` that name `target`.
    pub(crate) fn referring(&self, kind: &str, target: &Value) -> Vec<Object> {
        self.list(kind, [">", target.text("kind"), "/", target.name()])
    }

    /// The objects of any of [`VIEWS`] that name `target`.
    pub(crate) fn all_referring<'s>(&'s self, target: &'s Value) -> impl Iterator<Item = Object> {
        let key = [">", target.text("kind"), "/", target.name()];
        VIEWS.iter().flat_map(move |view| self.list(view.resource.kind, key))
    }

    /// The objects of `kind` whose `clusterName` is `cluster`.
    pub(crate) fn in_cluster(&self, kind: &str, cluster: &str) -> Vec<Object> {
        self.list(kind, [">", "Cluster", "/", cluster])
    }

    pub(crate) fn cluster_of(&self, object: &Value) -> Option<Object> {
        match object.text("spec.clusterName") {
            "" => self.referring("Cluster", object).pop(),
            name => self.get("Cluster", name),
        }
    }

    pub(crate) fn control_plane_of(&self, cluster: &Value) -> Option<Object> {
        self.follow(cluster.at("spec.controlPlaneRef"))
    }

    pub(crate) fn class_of(&self, cluster: &Value) -> Option<Object> {
        let topology = cluster.at("spec.topology");
        let either = |fields: [&str; 2]| {
            fields.into_iter().map(|field| topology.text(field)).find(|text| !text.is_empty())
        };
        let namespace = either(["classNamespace", "classRef.namespace"]).unwrap_or(self.namespace);
        let name = either(["class", "classRef.name"])?;
        if namespace == self.namespace { self.get("ClusterClass", name) } else { None }
    }

    /// The control plane and the pools of workers.
    pub(crate) fn machine_groups(&self, cluster: &Value) -> Vec<Object> {
        let workers = ["MachineDeployment", "MachinePool"]
            .into_iter()
            .flat_map(|kind| self.in_cluster(kind, cluster.name()));
        self.control_plane_of(cluster).into_iter().chain(workers).collect()
    }

    /// The control planes and deployments whose machines are made from `template`.
    pub(crate) fn groups_using(&self, template: &Value) -> Vec<Object> {
        let kinds = [
            "KubeadmControlPlane",
            "RKE2ControlPlane",
            "KThreesControlPlane",
            "TalosControlPlane",
            "MachineDeployment",
            "MachinePool",
        ];
        kinds.into_iter().flat_map(|kind| self.referring(kind, template)).collect()
    }
}
