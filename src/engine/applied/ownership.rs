//! Applying a manifest by `metadata.managedFields`, the API server's record of who set each field.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};

use super::is_same_scalar;
use crate::policy::Json;

/// The manager that applies an object's manifest.
pub(super) struct Applier {
    pub is_server_side: bool,
    /// Its fields, in the form of `fieldsV1`.
    own: Value,
    /// The fields that stay when it gives them up, since another manager has them too.
    shared: Value,
}

/// What one manager has set, by whichever operations.
#[derive(Default)]
struct Manager<'a> {
    fields: Value,
    is_server_side: bool,
    api_version: &'a str,
}

/// What is recorded of one place in an object.
#[derive(Clone, Copy)]
struct Owners<'a> {
    own: &'a Value,
    shared: &'a Value,
}

impl Applier {
    /// Any tool can give itself any name, so the applier is the manager that has set the most of
    /// what the manifest says.
    pub(super) fn of(stored: &Value, manifest: &Value) -> Option<Self> {
        let mut managers = managers(stored);
        let share = |it: &Manager<'_>| count_owned(manifest, &it.fields);
        let (name, _) = managers.iter().max_by_key(|(_, it)| (share(it), it.is_server_side))?;
        let name = *name;
        let applier = managers.remove(name)?;
        let is_converted = applier.api_version != manifest.text("apiVersion");
        let mut shared = Value::Null;
        // kubectl, Flux and Argo CD take over what kubectl had set before them. An update, unlike
        // an apply, removes a field whoever else has it.
        managers.retain(|name, _| !name.starts_with("kubectl") && *name != "before-first-apply");
        for other in managers.values().filter(|_| applier.is_server_side || is_converted) {
            json_patch::merge(&mut shared, &other.fields);
        }
        let own =
            if is_converted { with_whole_spec(applier.fields, stored) } else { applier.fields };
        Some(Self { is_server_side: applier.is_server_side, own, shared })
    }

    pub(super) fn owns_power(&self) -> bool {
        !self.own.at("f:spec.f:online").is_null()
    }

    pub(super) fn apply(&self, stored: &Value, manifest: &Value) -> Value {
        Owners { own: &self.own, shared: &self.shared }.merge(stored, manifest)
    }
}

/// Those that have written to the object itself. `kubectl scale` and the autoscaler write to a
/// subresource, and so take `replicas` away from the applier.
fn managers(stored: &Value) -> BTreeMap<&str, Manager<'_>> {
    let mut managers = BTreeMap::<_, Manager<'_>>::new();
    let entries = stored.list("metadata.managedFields").iter();
    for entry in entries.filter(|entry| entry.text("subresource").is_empty()) {
        let manager = managers.entry(entry.text("manager")).or_default();
        json_patch::merge(&mut manager.fields, entry.at("fieldsV1"));
        manager.is_server_side |= entry.text("operation") == "Apply";
        manager.api_version = entry.text("apiVersion");
    }
    managers
}

fn count_owned(manifest: &Value, fields: &Value) -> usize {
    let members = manifest.as_object().into_iter().flatten();
    let owned = members.filter_map(|(name, value)| Some((value, fields.get(format!("f:{name}"))?)));
    owned.map(|(value, fields)| 1 + count_owned(value, fields)).sum()
}

/// A record in another API version has other names for some fields. So every field of the spec is
/// taken to be the applier's, except `replicas`, which all versions spell alike.
fn with_whole_spec(mut own: Value, stored: &Value) -> Value {
    fn all_fields(value: &Value) -> Value {
        let members = value.as_object().into_iter().flatten();
        members.map(|(name, member)| (format!("f:{name}"), all_fields(member))).collect()
    }
    let mut spec = all_fields(stored.at("spec"));
    json_patch::merge(&mut spec, &json!({"f:replicas": null}));
    json_patch::merge(&mut own, &json!({"f:spec": spec}));
    own
}

impl Owners<'_> {
    fn below(self, step: &str) -> Self {
        let [own, shared] = [self.own, self.shared].map(|it| it.get(step).unwrap_or(&Value::Null));
        Self { own, shared }
    }

    fn merge(self, stored: &Value, manifest: &Value) -> Value {
        match (stored, manifest) {
            (Value::Object(stored), Value::Object(manifest)) => {
                self.merge_members(stored, manifest).into()
            }
            (Value::Array(stored), Value::Array(items)) => {
                self.merge_items(stored, items).map_or_else(|| manifest.clone(), Value::Array)
            }
            _ if is_same_scalar(stored, manifest) => stored.clone(),
            _ => manifest.clone(),
        }
    }

    fn merge_members(
        self,
        stored: &Map<String, Value>,
        manifest: &Map<String, Value>,
    ) -> Map<String, Value> {
        let mut merged = manifest.clone();
        merged.retain(|_, value| !value.is_null());
        for (name, value) in stored {
            let owners = self.below(&format!("f:{name}"));
            let kept = match merged.get(name) {
                Some(wanted) => Some(owners.merge(value, wanted)),
                None => owners.remainder(value),
            };
            merged.extend(kept.map(|kept| (name.clone(), kept)));
        }
        merged
    }

    /// What is left of a value that the manifest lacks.
    fn remainder(self, stored: &Value) -> Option<Value> {
        let Some(own) = self.own.as_object() else { return Some(stored.clone()) };
        match stored {
            Value::Object(members) if own.keys().any(|step| step.starts_with("f:")) => {
                let left = self.merge_members(members, &Map::new());
                (!left.is_empty()).then(|| left.into())
            }
            Value::Array(items) if own.keys().any(|step| step.starts_with("k:")) => {
                self.merge_items(items, &[]).filter(|left| !left.is_empty()).map(Value::Array)
            }
            _ => (!self.shared.is_null()).then(|| stored.clone()),
        }
    }

    /// It is `None` unless the list's items have keys, and so have owners of their own.
    fn merge_items(self, stored: &[Value], manifest: &[Value]) -> Option<Vec<Value>> {
        let step = self.own.as_object()?.keys().find_map(|step| step.strip_prefix("k:"))?;
        let names: BTreeMap<String, Value> = serde_json::from_str(step).ok()?;
        let step_of = |item: &Value| {
            let key = names.keys().filter_map(|name| Some((name, item.get(name)?)));
            format!("k:{}", json!(BTreeMap::from_iter(key)))
        };
        // Go escapes more characters in a key than we do.
        let respelt = |step: &String| {
            let key: BTreeMap<String, Value> =
                serde_json::from_str(step.strip_prefix("k:")?).ok()?;
            Some((format!("k:{}", json!(key)), self.below(step)))
        };
        let owners: HashMap<_, _> = self.own.as_object()?.keys().filter_map(respelt).collect();
        let mut left: HashMap<_, _> = stored.iter().map(|item| (step_of(item), item)).collect();
        let mut merged = Vec::new();
        for wanted in manifest {
            let step = step_of(wanted);
            let owners = owners.get(&step).copied().unwrap_or_else(|| self.below(&step));
            merged.push(owners.merge(left.remove(&step).unwrap_or(&Value::Null), wanted));
        }
        let is_foreign = |step: &String| left.contains_key(step) && !owners.contains_key(step);
        merged.extend(stored.iter().filter(|item| is_foreign(&step_of(item))).cloned());
        Some(merged)
    }
}
