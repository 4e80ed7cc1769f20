//! A running cluster, with the owners and labels that Cluster API's controllers give its objects.

use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::examples::nested;
use crate::engine::testing::{merged, summary};
use crate::engine::{self, Change, ReviewContext, Verdict, guard, validator_for};
use crate::neighbours::views;
use crate::policy::{Caller, Inventory, Json, Lookup, Origin};

pub(crate) const UID: &str = "3f1c9a52-7b0e-4d6a-8c21-5e9f0b7d4a13";
pub(crate) const SOON: &str = "2027-01-20";
pub(crate) const UNKNOWN_PROVIDER: &str = "system:serviceaccount:acme-system:default";
pub(crate) const FLUX: &str = "system:serviceaccount:flux-system:kustomize-controller";
pub(crate) const COLLECTOR: &str = "system:serviceaccount:kube-system:generic-garbage-collector";
pub(crate) const MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
pub(crate) const MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
const CORE: &str = "cluster.x-k8s.io";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

pub(super) const DELETION_DENIED: [&str; 1] = ["deny deletion-guard metadata.name"];
pub(super) const PASSES: [&str; 0] = [];

/// Cluster `edge` in namespace `lab`, at noon on 2027-01-01. It has control plane `cp` of a provider
/// that nodegate does not know, with three Machines; deployment `workers` with four; and pool `pool`
/// with two instances. An object is named as `Kind name`.
#[derive(Clone)]
pub(crate) struct World {
    version: &'static str,
    pub objects: Vec<Value>,
    caller: Caller<'static>,
    config: Config,
    is_readable: bool,
}

pub(crate) fn worlds() -> [World; 2] {
    ["v1beta1", "v1beta2"].map(World::new)
}

impl World {
    fn new(version: &'static str) -> Self {
        let caller = Caller::strict(Origin::Webhook { username: Some("alice") });
        let objects = vec![
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab", "uid": UID}}),
        ];
        let mut world =
            Self { version, objects, caller, config: Config::default(), is_readable: true };
        let spec = json!({
            "controlPlaneRef": world.reference(CONTROL_PLANE, "AcmeControlPlane cp"),
            "infrastructureRef": world.reference(INFRASTRUCTURE, "AcmeCluster edge"),
        });
        world.add(CORE, "Cluster edge", None, json!({"spec": spec}));
        world.add(INFRASTRUCTURE, "AcmeCluster edge", None, json!({"spec": {}}));
        world.add_control_plane();
        world.add_workers();
        world
    }

    fn add_control_plane(&mut self) {
        let template = self.reference(INFRASTRUCTURE, "AcmeMachineTemplate nodes");
        let spec = json!({"replicas": 3, "version": "v1.33.4", "infrastructureTemplate": template});
        let status = json!({"replicas": 3, "initialized": true});
        self.add(
            CONTROL_PLANE,
            "AcmeControlPlane cp",
            None,
            json!({"spec": spec, "status": status}),
        );
        let labels = json!({"cluster.x-k8s.io/control-plane": ""});
        (1..=3)
            .for_each(|it| self.add_machine(&format!("cp-{it}"), "AcmeControlPlane cp", &labels));
    }

    fn add_workers(&mut self) {
        let group = |world: &Self, infrastructure, replicas| {
            let machine = json!({"version": "v1.33.4", "infrastructureRef": world.reference(INFRASTRUCTURE, infrastructure)});
            let spec =
                json!({"clusterName": "edge", "replicas": replicas, "template": {"spec": machine}});
            json!({"spec": spec, "status": {"replicas": replicas}})
        };
        let workers = group(self, "AcmeMachineTemplate nodes", 4);
        self.add(CORE, "MachineDeployment workers", None, workers.clone());
        self.add(CORE, "MachineSet workers-a", Some("MachineDeployment workers"), workers);
        let labels = json!({
            "cluster.x-k8s.io/deployment-name": "workers",
            "topology.cluster.x-k8s.io/deployment-name": "workers",
        });
        (1..=4)
            .for_each(|it| self.add_machine(&format!("w-{it}"), "MachineSet workers-a", &labels));
        let instances = json!({"spec": {"providerIDList": ["acme://1", "acme://2"]}});
        self.add(
            CORE,
            "MachinePool pool",
            None,
            merged(group(self, "AcmeMachinePool pool", 2), instances),
        );
        self.add(
            INFRASTRUCTURE,
            "AcmeMachinePool pool",
            Some("MachinePool pool"),
            json!({"spec": {}}),
        );
    }

    fn add_machine(&mut self, name: &str, owner: &str, labels: &Value) {
        let [machine, record] = ["Machine", "Metal3Machine"].map(|kind| format!("{kind} {name}"));
        let spec = json!({"clusterName": "edge", "providerID": name, "infrastructureRef": self.reference(INFRASTRUCTURE, &record)});
        let status = json!({"phase": "Running", "nodeRef": {"name": name}});
        self.add(
            CORE,
            &machine,
            Some(owner),
            json!({"metadata": {"labels": labels}, "spec": spec, "status": status}),
        );
        let annotations = json!({"metal3.io/BareMetalHost": format!("lab/host-{name}")});
        self.add(
            INFRASTRUCTURE,
            &record,
            Some(&machine),
            json!({"metadata": {"annotations": annotations}}),
        );
    }

    fn add(&mut self, group: &str, id: &str, controller: Option<&str>, fields: Value) {
        let (kind, name) = id.split_once(' ').unwrap();
        let owners = Vec::from_iter(controller.map(|id| {
            let owner = self.get(id);
            json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner.name(), "controller": true})
        }));
        let labels = json!({"cluster.x-k8s.io/cluster-name": "edge"});
        let metadata = json!({"name": name, "namespace": "lab", "uid": UID, "labels": labels, "ownerReferences": owners});
        let object = json!({"apiVersion": format!("{group}/{}", self.version), "kind": kind, "metadata": metadata});
        self.objects.push(merged(object, fields));
    }

    fn reference(&self, group: &str, id: &str) -> Value {
        let (kind, name) = id.split_once(' ').unwrap();
        match self.version {
            "v1beta1" => {
                json!({"apiVersion": format!("{group}/v1beta1"), "kind": kind, "name": name})
            }
            _ => json!({"apiGroup": group, "kind": kind, "name": name}),
        }
    }

    pub(crate) fn get(&self, id: &str) -> Value {
        self.objects
            .iter()
            .find(|it| is(it, id))
            .unwrap_or_else(|| panic!("there is no {id}"))
            .clone()
    }

    /// Sets the field at `path` of the object `id`, or of every object of a kind that is named alone.
    pub(crate) fn set(&self, id: &str, path: &str, value: Value) -> Self {
        let mut world = self.clone();
        let patch = patch(path, value);
        world
            .objects
            .iter_mut()
            .filter(|it| is(it, id))
            .for_each(|it| json_patch::merge(it, &patch));
        world
    }

    pub(super) fn deleting(&self, id: &str) -> Self {
        self.set(id, "metadata.deletionTimestamp", json!("2026-12-20T00:00:00Z"))
    }

    pub(super) fn without(&self, id: &str) -> Self {
        let mut world = self.clone();
        world.objects.retain(|it| !is(it, id));
        world
    }

    /// The same cluster, had none of its machines ever become a Node.
    pub(super) fn never_up(&self) -> Self {
        self.set("Machine", "status", json!({"phase": "Provisioned", "nodeRef": null}))
            .set("AcmeControlPlane", "status.initialized", json!(false))
            .set("MachinePool", "spec.providerIDList", Value::Null)
    }

    /// Gives the Cluster a topology that describes its control plane and its deployment.
    pub(crate) fn with_topology(&self) -> Self {
        let workers =
            json!({"machineDeployments": [{"class": "w", "name": "workers", "replicas": 4}]});
        let topology =
            json!({"version": "v1.33.4", "controlPlane": {"replicas": 3}, "workers": workers});
        let class = match self.version {
            "v1beta1" => json!({"class": "edge"}),
            _ => json!({"classRef": {"name": "edge"}}),
        };
        let of_workers = json!({"topology.cluster.x-k8s.io/deployment-name": "workers"});
        let owned = || json!({"topology.cluster.x-k8s.io/owned": ""});
        self.set("Cluster", "spec.topology", merged(topology, class))
            .set("Cluster", "status.controlPlaneReady", json!(true))
            .set("Cluster", "metadata.labels", owned())
            .set("MachineDeployment", "metadata.labels", merged(owned(), of_workers))
            .set("AcmeControlPlane", "metadata.labels", owned())
    }

    pub(crate) fn by(&self, username: &'static str) -> Self {
        Self {
            caller: Caller::strict(Origin::Webhook { username: Some(username) }),
            ..self.clone()
        }
    }

    pub(crate) fn through_scale(&self) -> Self {
        Self { caller: Caller { is_scaling: true, ..self.caller }, ..self.clone() }
    }

    pub(crate) fn config(&self, file: &Value) -> Self {
        let config = engine::configure(file, jiff::Timestamp::UNIX_EPOCH);
        Self { config: config.unwrap_or_else(|it| panic!("{}", it[0].message)), ..self.clone() }
    }

    /// The API server answers no list.
    pub(super) fn unreadable(&self) -> Self {
        Self { is_readable: false, ..self.clone() }
    }

    fn judge(&self, judge: impl FnOnce(ReviewContext<'_>) -> Verdict) -> Verdict {
        let sources = [engine::sources(|_| true), vec![views::FILES]].concat();
        let mut cluster = Inventory::default();
        cluster.complete = self.is_readable;
        self.objects.iter().filter(|_| self.is_readable).for_each(|it| cluster.add(&sources, it));
        let now = "2027-01-01T12:00:00Z".parse().unwrap();
        judge(ReviewContext {
            caller: self.caller,
            lookup: Lookup(&cluster),
            config: &self.config,
            now,
        })
    }

    pub(crate) fn deletion_of(&self, object: &Value) -> Verdict {
        self.judge(|context| match guard::covers(object.group(), object.text("kind")) {
            true => guard::judge_deletion(object, context),
            false => validator_for(object).unwrap().validate_delete(object, context),
        })
    }

    pub(super) fn delete(&self, id: &str) -> Vec<String> {
        summary(&self.deletion_of(&self.get(id)))
    }

    pub(crate) fn update_to(&self, id: &str, new: &Value) -> Verdict {
        self.judge(|context| guard::judge_write(Change { new, old: Some(&self.get(id)) }, context))
    }

    /// `edits` are values under their paths.
    pub(super) fn update(&self, id: &str, edits: Value) -> Verdict {
        let edits =
            edits.as_object().unwrap().iter().map(|(path, value)| patch(path, value.clone()));
        self.update_to(id, &edits.fold(self.get(id), merged))
    }

    pub(super) fn edit(&self, id: &str, edits: Value) -> Vec<String> {
        summary(&self.update(id, edits))
    }
}

fn is(object: &Value, id: &str) -> bool {
    id == object.text("kind") || id == format!("{} {}", object.text("kind"), object.name())
}

/// A path that holds a slash is the key of an annotation.
pub(crate) fn patch(path: &str, value: Value) -> Value {
    if path.contains('/') {
        json!({"metadata": {"annotations": {path: value}}})
    } else {
        nested(path, value)
    }
}

/// All that the caller is told.
pub(super) fn said(verdict: &Verdict) -> String {
    verdict.findings.iter().map(|finding| format!("{finding}\n")).collect()
}
