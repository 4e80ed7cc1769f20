//! Reads what the kinds of many providers write in the same way.

use jiff::Timestamp;
use serde_json::Value;

use super::{Cursor, contract};
use crate::apis::ApiVersion::V1Beta2;
use crate::model::cluster::Endpoint;
use crate::model::rollout::{Replaces, RollingEdit, Rollout};
use crate::model::size::Size;
use crate::model::{At, ObjectReference, Reference, Text, TypeField, Written};
use crate::policy::{Amount, FieldPath, Json, Path, differences};

/// The annotations in which the cluster autoscaler finds a group's bounds.
#[derive(Clone, Copy)]
pub(crate) struct BoundKeys {
    pub min: &'static str,
    pub max: &'static str,
}

impl BoundKeys {
    pub(crate) fn both(self) -> [&'static str; 2] {
        [self.min, self.max]
    }
}

pub(crate) const CLUSTER_API_BOUNDS: BoundKeys = BoundKeys {
    min: "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size",
    max: "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size",
};
pub(crate) const MACHINE_CONTROLLER_BOUNDS: BoundKeys = BoundKeys {
    min: "cluster.k8s.io/cluster-api-autoscaler-node-group-min-size",
    max: "cluster.k8s.io/cluster-api-autoscaler-node-group-max-size",
};

/// The size of a group that is an object of its own.
pub(crate) fn size(object: &Cursor<'_>, keys: BoundKeys) -> Size {
    let on_machines =
        ["spec.template.metadata.annotations", "spec.template.spec.metadata.annotations"]
            .map(|field| object.if_it_has(field).labels());
    let misplaced = on_machines.iter().flat_map(|map| [map.entry(keys.min), map.entry(keys.max)]);
    Size {
        running: object.at("status.replicas").read(Value::as_u64).get(),
        outdated: outdated(object),
        misplaced_bound: misplaced.filter(Text::is_set).map(|bound| bound.location).next(),
        ..inline_size(object, &object.at("spec.replicas"), keys)
    }
}

fn outdated(object: &Cursor<'_>) -> Option<u64> {
    let number = |field| object.if_it_has(field).read(Value::as_u64).get();
    if number("status.observedGeneration") != number("metadata.generation") {
        return None;
    }
    let spellings =
        ["status.upToDateReplicas", "status.v1beta2.upToDateReplicas", "status.updatedReplicas"];
    let up_to_date = spellings.into_iter().find_map(number)?;
    Some(number("status.replicas")?.saturating_sub(up_to_date))
}

pub(super) fn time(field: &Cursor<'_>) -> Option<Timestamp> {
    field.read(|value| value.as_str()?.parse().ok()).get()
}

/// The size of a group that is written inside another object, with `metadata` of its own.
pub(super) fn inline_size(group: &Cursor<'_>, replicas: &Cursor<'_>, keys: BoundKeys) -> Size {
    let annotations = group.at("metadata.annotations").labels();
    Size {
        replicas: replicas.integer(),
        running: None,
        outdated: None,
        min: annotations.entry(keys.min),
        max: annotations.entry(keys.max),
        misplaced_bound: None,
    }
}

/// A rollout of which only the `strategy` is written.
pub(super) fn strategy(strategy: &Cursor<'_>) -> Rollout {
    Rollout {
        strategy: strategy.at("type").text(),
        max_surge: amount(&strategy.at("rollingUpdate.maxSurge")),
        max_unavailable: amount(&strategy.if_it_has("rollingUpdate.maxUnavailable")),
        ..Rollout::default()
    }
}

pub(super) fn amount(field: &Cursor<'_>) -> At<Amount> {
    let mut amount = field.read(Amount::read);
    // Templates leave an empty text where a variable has no value.
    if field.text().known().is_some_and(String::is_empty) {
        amount.written = Written::Absent;
    }
    amount
}

pub(super) fn endpoint(endpoint: &Cursor<'_>) -> Endpoint {
    Endpoint { host: endpoint.at("host").text(), port: endpoint.at("port").integer() }
}

/// A field that holds only the name of an object of this `kind`. The object is in the same
/// namespace, unless its kind has none.
pub(super) fn reference_by_name(name: &Cursor<'_>, kind: &str) -> Reference {
    let is_global = super::all().any(|it| !it.resource.namespaced && it.resource.kind == kind);
    let namespace = if is_global { "" } else { name.namespace };
    Reference { kind: kind.into(), name: name.text(), namespace: Some(namespace.into()) }
}

/// Like [`reference_by_name`], with a field that may give another namespace.
pub(super) fn reference_in(namespace: &Cursor<'_>, name: &Cursor<'_>, kind: &str) -> Reference {
    let written = namespace.text();
    let namespace = if written.is_set() { written.as_str() } else { name.namespace };
    Reference { kind: kind.into(), name: name.text(), namespace: Some(namespace.into()) }
}

/// A block with the `kind` and the `name` of an object, but no namespace.
pub(super) fn local_reference(reference: &Cursor<'_>) -> Reference {
    reference_by_name(&reference.at("name"), reference.at("kind").text().as_str())
}

/// One of Cluster API's references. They give an `apiVersion` until v1beta2, and then an `apiGroup`.
pub(super) fn contract_reference(reference: &Cursor<'_>) -> ObjectReference {
    let is_older = reference.version < V1Beta2;
    object_reference(reference, if is_older { TypeField::ApiVersion } else { TypeField::ApiGroup })
}

pub(super) fn object_reference(reference: &Cursor<'_>, type_field: TypeField) -> ObjectReference {
    let written_kind = reference.at("kind").text();
    let written_namespace = reference.if_it_has("namespace").text();
    let kind = written_kind.as_str();
    let known = contract::known_kind(kind);
    ObjectReference {
        reference: Reference {
            kind: kind.into(),
            name: reference.at("name").text(),
            namespace: namespace_of_target(&written_namespace, reference.namespace),
        },
        location: reference.location(),
        is_written: reference.is_written(),
        is_empty: reference.read(Value::as_object).get().is_some_and(|fields| fields.is_empty()),
        type_field,
        written_type: match type_field {
            TypeField::ApiVersion => reference.at("apiVersion").text(),
            TypeField::ApiGroup => reference.at("apiGroup").text(),
        },
        known_group: known.map(|known| known.group),
        facts: known.map(|known| known.facts),
        written_kind,
        written_namespace,
    }
}

/// The namespace in which the target is looked for. It is `None` if the reference names another
/// than its own, since some releases of Cluster API refuse that, some follow it and some ignore it.
fn namespace_of_target(written: &Text, own: &str) -> Option<String> {
    // A manifest without a namespace counts as in `default`, until kubectl or kustomize gives it one.
    let may_be_own = !written.is_set() || written.may_equal(own) || own == "default";
    may_be_own.then(|| own.to_owned())
}

/// For a kind whose edits replace no machines, apart from those that the model shows.
pub(super) fn rolls_for_nothing_else(_old: &Value, _new: &Value) -> Vec<RollingEdit> {
    Vec::new()
}

/// For a template. If a class uses it, every edit of `spec.template.spec` replaces its machines.
pub(super) fn rolls_for_any_edit(old: &Value, new: &Value) -> Vec<RollingEdit> {
    const MACHINE: &str = "spec.template.spec";
    replacing(Replaces::All, differences(old.at(MACHINE), new.at(MACHINE), Path::root(MACHINE)))
}

pub(super) fn replacing(replaces: Replaces, fields: Vec<FieldPath>) -> Vec<RollingEdit> {
    fields.into_iter().map(|field| RollingEdit { field, replaces }).collect()
}
