//! Reads what every object has.

use serde::Serialize;
use serde_json::Value;

use super::{Adapter, Cursor, common, life};
use crate::apis::ApiVersion;
use crate::apis::cluster_api::GROUP;
use crate::model::{Id, Meta, Release};
use crate::policy::selector::Labels;
use crate::policy::{Json, Packed};

/// Cluster API's topology controller puts this label on the Cluster and on all that it makes.
const MADE_BY_TOPOLOGY: &str = "topology.cluster.x-k8s.io/owned";

/// The parts of an object that the model keeps as they are written.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    api_version: &'a str,
    kind: &'a str,
    metadata: DocumentMetadata<'a>,
    spec: &'a Value,
}

#[derive(Serialize)]
struct DocumentMetadata<'a> {
    name: &'a str,
    namespace: &'a str,
    annotations: &'a Labels,
}

pub(super) fn read(object: &Value, cursor: &Cursor<'_>, adapter: &Adapter) -> Meta {
    let (kind, name, namespace) = (object.text("kind"), object.name(), object.namespace());
    let mut annotations = cursor.at("metadata.annotations").labels();
    // One of kubectl's annotations holds a copy of the whole object.
    annotations.edit(|all| all.retain(|key, _| !key.starts_with("kubectl.")));
    let document = Document {
        api_version: object.text("apiVersion"),
        kind,
        metadata: DocumentMetadata { name, namespace, annotations: annotations.entries() },
        spec: object.at("spec"),
    };
    let mut id = Id::of(object);
    // The API server ignores the namespace of an object that cannot have one.
    if !adapter.resource.namespaced {
        id.namespace.clear();
    }
    Meta {
        id,
        group: object.group().to_owned(),
        life: life::read(object),
        resource: Some(adapter.resource).filter(|resource| resource.kind == kind),
        api_version: cursor.version,
        oldest_release: oldest_release(object, cursor.version),
        name: cursor.at("metadata.name").text(),
        labels: cursor.at("metadata.labels").labels(),
        spec: cursor.at("spec").location(),
        paused: cursor.if_it_has("spec.paused").boolean(),
        created: common::time(&cursor.if_it_has("metadata.creationTimestamp")),
        is_generated: is_generated(object),
        is_stored: !object.uid().is_empty(),
        is_judged: adapter.judged.is_some(),
        document: Packed::new(&document),
        rolls_for: adapter.rolls_for,
        annotations,
    }
}

/// The oldest supported release of Cluster API that serves this object. Only Cluster API's own
/// kinds and kubeadm's tell, since other providers number their API versions independently.
fn oldest_release(object: &Value, version: ApiVersion) -> Release {
    const OLDEST_SUPPORTED: Release = Release(6);
    const FIRST_WITH_V1BETA2: Release = Release(11);
    let is_part_of_release = object.group() == GROUP || object.text("kind").starts_with("Kubeadm");
    if is_part_of_release && version >= ApiVersion::V1Beta2 {
        FIRST_WITH_V1BETA2
    } else {
        OLDEST_SUPPORTED
    }
}

/// Whether a controller made the object from another one. A Cluster never counts, although the
/// topology controller labels it too.
fn is_generated(object: &Value) -> bool {
    let mut owner_kinds = object.owners().iter().map(|owner| owner.text("kind"));
    let is_made_by_owner = match object.text("kind") {
        "Cluster" => return false,
        "MachineSet" => owner_kinds.any(|kind| kind == "MachineDeployment"),
        // A pool adopts the configuration that a person has written for it.
        "KubeadmConfig" => owner_kinds.any(|kind| kind != "MachinePool"),
        _ => false,
    };
    is_made_by_owner || object.label(MADE_BY_TOPOLOGY).is_some()
}
