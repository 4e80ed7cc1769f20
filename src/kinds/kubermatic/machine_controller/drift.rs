//! Whether a derived object is ours, and the write that brings it in step.
//!
//! Server-side apply would leave in place what others add, such as a second container. So an
//! object that exists is repaired by a merge patch, which replaces lists whole.

use serde_json::{Value, json};

use super::MACHINE_CONTROLLER;
use crate::policy::{Json, Resource, Write, satisfies};

/// The annotation that names the stack's namespace. Unlike an owner reference, it crosses clusters
/// and survives a restore from backup.
pub(super) const MARK: &str = "nodegate.io/machine-controller";

/// Fields that may be added to a derived object without being repaired: those that the API server
/// fills, and those that say where the pods are scheduled.
const TOLERATED: &[&str] = &[
    "defaultMode",
    "dnsPolicy",
    "imagePullPolicy",
    "restartPolicy",
    "schedulerName",
    "serviceAccount",
    "terminationGracePeriodSeconds",
    "terminationMessagePath",
    "terminationMessagePolicy",
    "affinity",
    "nodeSelector",
    "priorityClassName",
    "tolerations",
    "topologySpreadConstraints",
];

/// An object as it should be.
pub(crate) struct Derived {
    pub resource: Resource,
    pub object: Value,
    /// The fields to which nobody may add anything.
    exact: &'static [&'static str],
}

/// Whether the stack in `namespace` made `live`, and nothing else has claimed it since.
pub(crate) fn is_ours(live: &Value, namespace: &str) -> bool {
    match live.owners().iter().find(|owner| owner.flag("controller")) {
        Some(owner) => {
            let group = owner.text("apiVersion").split('/').next();
            group == Some(MACHINE_CONTROLLER.group) && owner.text("kind") == MACHINE_CONTROLLER.kind
        }
        None => live.annotation(MARK) == Some(namespace),
    }
}

impl Derived {
    pub(super) fn new(resource: Resource, mut body: Value, exact: &'static [&'static str]) -> Self {
        let of_type = json!({"apiVersion": resource.api_version(), "kind": resource.kind});
        json_patch::merge(&mut body, &of_type);
        drop_unset(&mut body);
        Self { resource, object: body, exact }
    }

    /// The write that makes `live`, which must be ours, what it should be. None if it is already.
    pub(crate) fn write(&self, live: Option<&Value>) -> Option<Write> {
        let Some(live) = live else {
            return Some(Write::apply(self.resource, self.object.clone(), None));
        };
        let mut patch = self.object.clone();
        if let Some(Value::Array(owners)) = patch.pointer_mut("/metadata/ownerReferences") {
            owners.extend(live.owners().iter().filter(|owner| !owner.flag("controller")).cloned());
        }
        let mut is_in_step = satisfies(live, &patch);
        for fields in self.exact {
            if let Some(removal) = removal(live.at(fields), self.object.at(fields)) {
                is_in_step = false;
                let at = fields.split('.').try_fold(&mut patch, |parent, name| {
                    Some(parent.as_object_mut()?.entry(name).or_insert_with(|| json!({})))
                });
                *at? = removal;
            }
        }
        (!is_in_step).then(|| Write::merge(self.resource, live, patch))
    }
}

/// If `live` has anything that `desired` lacks, the merge patch that sets `desired` and removes the
/// rest.
fn removal(live: &Value, desired: &Value) -> Option<Value> {
    match (live, desired) {
        (Value::Object(present), Value::Object(wanted)) => {
            let checked = present.iter().filter(|(key, _)| !TOLERATED.contains(&key.as_str()));
            let removals: Vec<_> = checked
                .filter_map(|(key, value)| {
                    Some((key.clone(), removal(value, wanted.get(key).unwrap_or(&Value::Null))?))
                })
                .collect();
            (!removals.is_empty()).then(|| wanted.clone().into_iter().chain(removals).collect())
        }
        (Value::Array(present), Value::Array(wanted)) => {
            let has_more = present.len() > wanted.len()
                || present.iter().zip(wanted).any(|(item, wanted)| removal(item, wanted).is_some());
            has_more.then(|| desired.clone())
        }
        _ => (desired.is_null() && !live.is_null()).then_some(Value::Null),
    }
}

/// Leaves out nulls and empty lists, as the API server does.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, v| !v.is_null() && v.as_array().is_none_or(|list| !list.is_empty()));
            members.values_mut().for_each(drop_unset);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}
