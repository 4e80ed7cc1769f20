//! The objects that a new NodeConfig leads to, found by playing its plan out in memory.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Inputs, Observed, Planner, Preflight, Stop};
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Resource, Write, without_nulls};

/// This is several times as many writes as any plan needs.
const MOST_WRITES: usize = 50;

/// The host and the Secrets that would be written in a cluster which holds only `secrets`.
pub(in crate::kinds::node_config) fn preview(
    config: &Value,
    secrets: BTreeMap<String, Value>,
    now: Timestamp,
) -> Result<Vec<Value>, String> {
    // The status, and the other traces that an exported manifest has of its earlier life, are left
    // out.
    let metadata = ["name", "namespace", "labels"]
        .map(|field| (field.to_owned(), config.at("metadata").at(field).clone()));
    let config = json!({"metadata": Map::from_iter(metadata), "spec": config.at("spec")});
    let defaulted = config.clone();
    let inputs = Inputs {
        defaulted,
        refusal: None,
        rival: None,
        is_confirmed: true,
        hold_provisioning: false,
        preflight: Preflight::Off,
        now,
    };
    let given: BTreeSet<_> = secrets.keys().cloned().collect();
    let mut observed = Observed { config, secrets, ..Observed::default() };
    for _ in 0..MOST_WRITES {
        match Planner::new(&observed, &inputs).converge() {
            Err(Stop::Do(step)) => carry_out(&step.write, &mut observed),
            Err(Stop::Wait(obstacle)) => return Err(obstacle.message),
            Err(Stop::Need(_)) => break,
            Ok(()) => {
                observed.secrets.retain(|name, _| !given.contains(name));
                let derived = observed.host.iter().chain(observed.secrets.values());
                return Ok(derived.map(readable).collect());
            }
        }
    }
    Err("its plan does not come to an end".to_owned())
}

/// Applies `write` in memory. Every write can be treated as a merge, because none removes a field
/// that an earlier one has applied.
fn carry_out(write: &Write, observed: &mut Observed) {
    let live = match write.resource {
        NODE_CONFIG => Some(&observed.config),
        Resource::SECRET => observed.secrets.get(write.body.name()),
        _ => observed.host.as_ref(),
    };
    let created = || json!({"metadata": {"uid": write.resource.kind}});
    let mut object = live.cloned().unwrap_or_else(created);
    json_patch::merge(&mut object, &write.body);
    observed.update(write.resource, Some(object));
}

/// The object as it is shown: with a Secret's data as text, and without the metadata that depends
/// on uids.
fn readable(object: &Value) -> Value {
    let text = |encoded: &Value| {
        let bytes = STANDARD.decode(encoded.as_str().unwrap_or_default()).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let data = object.at("data").as_object();
    let data = data.map(|data| data.iter().map(|(key, v)| (key, text(v))).collect::<Value>());
    let labels = object.at("metadata.labels").as_object().filter(|labels| !labels.is_empty());
    without_nulls(&json!({
        "apiVersion": object.at("apiVersion"),
        "kind": object.at("kind"),
        "metadata": {"name": object.name(), "namespace": object.namespace(), "labels": labels},
        "spec": object.at("spec"),
        "stringData": data,
    }))
}
