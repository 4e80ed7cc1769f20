//! What a stored object becomes when a manifest is applied over it.

mod ownership;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use self::ownership::Applier;
use crate::apis::cluster_api;
use crate::apis::metal3::{HOST, Host};
use crate::policy::{Json, View};
use crate::syntax::duration;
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
/// A field that the manifest lacks is removed only if whoever applies it had set that field. That
/// is known from `last`, the manifest that was applied before, or else from the object's own
/// records. Without any, the manifest replaces the whole spec. Servers are the exception, because
/// Cluster API writes into their specs.
pub(super) fn over(stored: &Value, last: Option<Value>, manifest: &Value) -> Value {
    let applier = Applier::of(stored, manifest);
    let is_server_side = applier.as_ref().is_some_and(|it| it.is_server_side);
    // kubectl's copy may be left over from before the first server-side apply.
    let copy = stored.annotation(LAST_APPLIED).filter(|_| !is_server_side);
    let last = last.or_else(|| serde_json::from_str(copy?).ok());
    let last = last.filter(|last: &Value| {
        let is_current = |it: &Value| it.at("apiVersion") == manifest.at("apiVersion");
        is_current(stored) && (is_current(last) || applier.is_none())
    });
    let mut result = match (&last, &applier) {
        (Some(last), _) => over_last(stored, last, manifest),
        (None, Some(applier)) => applier.apply(stored, manifest),
        (None, None) => over_unrecorded(stored, manifest),
    };
    let has_ordered_power = match (&last, &applier) {
        (Some(last), _) => last.at("spec.online") != manifest.at("spec.online"),
        (None, applier) => applier.as_ref().is_none_or(Applier::owns_power),
    };
    if is_spare_kept_off(stored, &result) && !has_ordered_power {
        json_patch::merge(&mut result, &json!({"spec": {"online": false}}));
    }
    result
}

/// Cluster API's provider switches a host off when its machine goes, whatever the manifest says.
fn is_spare_kept_off(stored: &Value, applied: &Value) -> bool {
    let is_spare = |host: Host| host.is_available() && !host.names_system();
    stored.text("kind") == HOST.kind
        && !stored.flag("spec.online")
        && applied.flag("spec.online")
        && is_spare(Host::read(applied))
}

fn over_last(stored: &Value, last: &Value, manifest: &Value) -> Value {
    let mut result = stored.clone();
    remove_dropped(&mut result, last, manifest);
    json_patch::merge(&mut result, manifest);
    keep_completed(&mut result, stored, last, manifest);
    result
}

fn over_unrecorded(stored: &Value, manifest: &Value) -> Value {
    let mut result = stored.clone();
    let is_claimed = !stored.at("spec.consumerRef").is_null() || stored.text("kind") == "Hardware";
    if !is_claimed {
        json_patch::merge(&mut result, &json!({"spec": null}));
    }
    json_patch::merge(&mut result, manifest);
    result
}

/// Puts back each value that the manifest has not changed, and that the cluster has only completed
/// with defaults. It would complete it again.
fn keep_completed(result: &mut Value, stored: &Value, last: &Value, manifest: &Value) {
    let Some(members) = manifest.as_object() else {
        if last == manifest && completes(stored, manifest) {
            *result = stored.clone();
        }
        return;
    };
    for (name, wanted) in members {
        if let (Some(result), Some(stored), Some(last)) =
            (result.get_mut(name), stored.get(name), last.get(name))
        {
            keep_completed(result, stored, last, wanted);
        }
    }
}

/// Whether `stored` says all that `written` does.
fn completes(stored: &Value, written: &Value) -> bool {
    match (stored, written) {
        (Value::Object(stored), Value::Object(written)) => written
            .iter()
            .all(|(name, written)| completes(stored.get(name).unwrap_or(&Value::Null), written)),
        (Value::Array(stored), Value::Array(written)) => {
            stored.len() == written.len()
                && stored.iter().zip(written).all(|(stored, written)| completes(stored, written))
        }
        _ => is_same_scalar(stored, written),
    }
}

/// A Go program that writes an object back spells `5m` as `5m0s`.
fn is_same_scalar(stored: &Value, written: &Value) -> bool {
    let time = |value: &Value| duration::parse(value.as_str()?).ok();
    let is_respelt =
        || stored.as_str().is_some_and(|it| it.ends_with('s')) && time(stored).is_some();
    stored == written || (is_respelt() && time(stored) == time(written))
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
