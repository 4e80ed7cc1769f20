//! What a stored object becomes when a manifest is applied over it.

use serde_json::{Value, json};

use crate::apis::cluster_api;
use crate::policy::Json;
use crate::syntax::json::LAST_APPLIED;

/// Whether a controller has made the object, so that no manifest is expected to have it.
pub(super) fn is_generated(stored: &Value) -> bool {
    // A Cluster also takes control of the objects that people write for it.
    let is_controlling =
        |owner: &Value| owner.flag("controller") && owner.text("kind") != "Cluster";
    let is_host_of_node_config = stored.text("spec.consumerRef.kind") == "NodeConfig";
    let is_machine =
        stored.text("kind").ends_with("Machine") && cluster_api::has_group(stored.group());
    stored.owners().iter().any(is_controlling) || is_host_of_node_config || is_machine
}

/// The object that results from applying `manifest` over `stored`.
///
/// `last` is the manifest that was applied before; without it, kubectl's copy in the annotation is
/// used. If there is neither, the manifest replaces the whole spec. Servers are the exception,
/// because Cluster API writes into their specs.
pub(super) fn over(stored: &Value, last: Option<Value>, manifest: &Value) -> Value {
    let last = last.or_else(|| serde_json::from_str(stored.annotation(LAST_APPLIED)?).ok());
    let is_claimed = !stored.at("spec.consumerRef").is_null() || stored.text("kind") == "Hardware";
    let mut result = stored.clone();
    match last {
        Some(last) if stored.at("apiVersion") == manifest.at("apiVersion") => {
            remove_dropped(&mut result, &last, manifest)
        }
        _ if is_claimed => {}
        _ => json_patch::merge(&mut result, &json!({"spec": null})),
    }
    json_patch::merge(&mut result, manifest);
    result
}

/// Removes from `stored` what `last` had and `manifest` no longer has.
fn remove_dropped(stored: &mut Value, last: &Value, manifest: &Value) {
    let (Some(members), Some(last)) = (stored.as_object_mut(), last.as_object()) else { return };
    for (name, was) in last {
        match (manifest.get(name), members.get_mut(name)) {
            (Some(kept), Some(member)) => remove_dropped(member, was, kept),
            // Controllers add their own labels and annotations to the same maps.
            (None, Some(member)) if name == "labels" || name == "annotations" => {
                remove_dropped(member, was, &Value::Null)
            }
            (None, _) => _ = members.remove(name),
            (Some(_), None) => {}
        }
    }
}
