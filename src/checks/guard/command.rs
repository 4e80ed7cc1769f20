//! The commands that the guards print. Each does just what its hint says, or is left out.

use serde_json::{Map, Value, json};

use crate::apis::consent::{ALLOW_DELETE, ALLOW_WIPE};
use crate::policy::{Json, Resource, redact, without_credentials, without_nulls};
use crate::syntax::json::LAST_APPLIED;
use crate::syntax::shell;

/// Flux removes the fields that kubectl's own managers have written, and spares this one's.
const SPARED_BY_FLUX: &str = " --field-manager=flux-client-side-apply";
const APPLIED_BY_FLUX: &str = "kustomize.toolkit.fluxcd.io/name";

/// A resource as kubectl names it.
pub(crate) struct Target {
    resource: String,
    is_namespaced: bool,
}

impl From<Resource> for Target {
    fn from(resource: Resource) -> Self {
        Self { resource: resource.to_string(), is_namespaced: resource.namespaced }
    }
}

impl Target {
    /// Cluster API's contracts prescribe the plural of every provider's kinds.
    pub(crate) fn of_cluster_api(object: &Value) -> Self {
        let kind = object.text("kind").to_lowercase();
        let ending = if kind.ends_with('s') { "es" } else { "s" };
        Self { resource: format!("{kind}{ending}.{}", object.group()), is_namespaced: true }
    }

    fn name(&self, object: &Value) -> String {
        let namespace = if self.is_namespaced { object.namespace() } else { "" };
        format!("{} {}", shell::word(&self.resource), shell::target(namespace, object.name()))
    }
}

pub(super) fn print_uid(target: &Target, object: &Value) -> String {
    format!("kubectl get {} -o jsonpath='{{.metadata.uid}}'", target.name(object))
}

pub(super) fn allow_deletion(target: &Target, object: &Value) -> String {
    let manager = if object.label(APPLIED_BY_FLUX).is_some() { SPARED_BY_FLUX } else { "" };
    // `--overwrite` comes before the annotation. Right after a name such as `basic`, the annotation
    // would look like a credential and be masked.
    let uid = shell::word(object.uid());
    format!("kubectl annotate {}{manager} --overwrite {ALLOW_DELETE}={uid}", target.name(object))
}

/// An update that has been refused because it wipes a server.
pub(super) struct RefusedUpdate<'a> {
    pub target: Target,
    pub old: &'a Value,
    pub new: &'a Value,
    /// A merge patch with those of its changes that may be printed.
    pub edit: Value,
}

impl RefusedUpdate<'_> {
    /// The command that makes this very update, with `consent` as its number.
    ///
    /// There is none if the update has further changes, since the server would be installed
    /// without them, or if a part of the command would have to be masked.
    pub(super) fn command(self, consent: u64) -> Option<String> {
        if !self.is_whole() || has_secret(&self.edit) {
            return None;
        }
        let mut patch = self.edit;
        // The uid keeps the command from wiping a namesake, such as one in another cluster.
        let uid = Some(self.old.uid()).filter(|uid| !uid.is_empty());
        let annotations = json!({ALLOW_WIPE: consent.to_string()});
        json_patch::merge(
            &mut patch,
            &json!({"metadata": {"uid": uid, "annotations": annotations}}),
        );
        let (target, patch) = (self.target.name(self.new), shell::json(&patch));
        let command = format!("kubectl patch {target} --type=merge -p {patch}");
        (redact(&command) == command).then_some(command)
    }

    fn is_whole(&self) -> bool {
        let mut patched = self.old.clone();
        json_patch::merge(&mut patched, &self.edit);
        ["spec", "metadata.labels", "metadata.annotations"]
            .iter()
            .all(|field| settings(patched.at(field)) == settings(self.new.at(field)))
    }
}

/// The members of a map, without the consent and kubectl's copy of the last manifest.
fn settings(map: &Value) -> Map<String, Value> {
    let Value::Object(mut members) = without_nulls(map) else { return Map::new() };
    members.retain(|key, _| key != LAST_APPLIED && key != ALLOW_WIPE);
    members
}

fn has_secret(value: &Value) -> bool {
    match value {
        Value::String(text) => redact(text) != *text || without_credentials(text) != *text,
        Value::Array(items) => items.iter().any(has_secret),
        Value::Object(members) => members.values().any(has_secret),
        _ => false,
    }
}

/// The smallest merge patch that turns `old` into `new`.
pub(crate) fn patch_between(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let changed = old.keys().chain(new.keys()).filter_map(|key| {
        let [was, is] = [old, new].map(|side| side.get(key).unwrap_or(&Value::Null));
        (was != is).then(|| (key, patch_between(was, is)))
    });
    changed.collect()
}
