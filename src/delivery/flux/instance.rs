//! The Flux operator's FluxInstance, whose `sync` stands for a source and a Kustomization. See
//! `syncTmpl` in flux-operator's `internal/builder/templates.go`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{INSTANCE, OPERATOR, Reference, kustomization};
use crate::delivery::spec::{self, Object, Text, non_empty};
use crate::delivery::{Content, Delivery, Handling, Holds, ObjectName, Surroundings, Tool, paths};
use crate::policy::Json;

/// The operator allows no other name.
const NAME: &str = "flux";
const USUAL_NAMESPACE: &str = "flux-system";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    sync: Option<Sync>,
    kustomize: Kustomize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sync {
    name: Text,
    kind: String,
    url: String,
    #[serde(rename = "ref")]
    version: Text,
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kustomize {
    patches: Vec<Patch>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Patch {
    patch: String,
    target: Option<Value>,
}

/// The operator spares what has been applied when it is uninstalled. But the Kustomization runs
/// until then, and prunes what leaves with the instance, so its handling stands for both.
pub(in crate::delivery) fn describe(
    object: &Value,
    surroundings: &dyn Surroundings,
) -> Option<Delivery> {
    let instance: Object<Spec> = spec::read(object)?;
    let Some(sync) = &instance.spec.sync else { return Some(of_contents(Vec::new())) };
    let source_ref = json!({"kind": sync.kind, "name": instance.name(sync)});
    let own = json!({"path": sync.path, "prune": true, "sourceRef": source_ref});
    match instance.source(sync).and(instance.made(sync, "Kustomization", own)) {
        Some(made) => kustomization(&made, surroundings),
        None => Some(of_contents(vec![Content::Unknown {
            why: "a patch in it may change what it syncs, and cannot be followed".into(),
            settings: spec::of(object).clone(),
            folder: Some((
                spec::git_source(&sync.url, spec::named_revision(&sync.version)),
                paths::clean(&sync.path),
            )),
        }])),
    }
}

fn of_contents(contents: Vec<Content>) -> Delivery {
    let handling = Handling { tool: Tool::Flux, ..Handling::PRESUMED };
    let holds = Holds::default();
    Delivery { contents, cluster: None, namespace: None, substitution: None, handling, holds }
}

/// The source that `reference` names, if an instance in view makes it.
pub(super) fn source(reference: &Reference, surroundings: &dyn Surroundings) -> Option<Value> {
    let namespace = &*reference.namespace;
    let wanted = ObjectName { group: OPERATOR, kind: INSTANCE, namespace, name: NAME };
    let instance: Object<Spec> = spec::read(&surroundings.object(&wanted)?)?;
    let sync = instance.spec.sync.as_ref()?;
    let is_it = sync.kind == reference.kind && *instance.name(sync) == *reference.name;
    is_it.then(|| instance.source(sync))?
}

impl Object<Spec> {
    fn name<'a>(&'a self, sync: &'a Sync) -> &'a str {
        non_empty(&sync.name).or(non_empty(&self.metadata.namespace)).unwrap_or(USUAL_NAMESPACE)
    }

    fn source(&self, sync: &Sync) -> Option<Value> {
        let own = match sync.kind.as_str() {
            "Bucket" => json!({"endpoint": sync.url, "bucketName": *sync.version}),
            "OCIRepository" => json!({"url": sync.url, "ref": {"tag": *sync.version}}),
            _ => json!({"url": sync.url, "ref": {"name": *sync.version}}),
        };
        self.made(sync, &sync.kind, own)
    }

    /// An object as the operator applies it. It is `None` if a patch cannot be followed.
    fn made(&self, sync: &Sync, kind: &str, spec: Value) -> Option<Value> {
        let metadata = json!({
            "name": self.name(sync),
            "namespace": *self.metadata.namespace,
            "labels": {},
            "annotations": {},
        });
        let object = json!({"kind": kind, "metadata": metadata, "spec": spec});
        self.spec.kustomize.patches.iter().try_fold(object, |object, patch| patch.applied(object))
    }
}

impl Patch {
    fn applied(&self, mut object: Value) -> Option<Value> {
        let patch = spec::parse(&self.patch).unwrap_or_default();
        let own_target = json!({"kind": patch.text("kind"), "name": patch.name()});
        let target = self.target.as_ref().unwrap_or(&own_target);
        if !selects(target.text("kind"), object.text("kind"))?
            || !selects(target.text("name"), object.name())?
        {
            return Some(object);
        }
        if ["labelSelector", "annotationSelector"].iter().any(|it| !target.text(it).is_empty()) {
            return None;
        }
        if patch.is_array() {
            let operations: json_patch::Patch = serde_json::from_value(patch).ok()?;
            json_patch::patch(&mut object, &operations).ok()?;
        } else if let Some(edits) = patch.as_object()?.get("spec") {
            json_patch::merge(object.get_mut("spec")?, edits);
        }
        Some(object)
    }
}

/// kustomize takes each part of a target for a regular expression.
fn selects(pattern: &str, text: &str) -> Option<bool> {
    if pattern.chars().all(|it| it.is_ascii_alphanumeric() || it == '-') {
        return Some(pattern.is_empty() || pattern == text);
    }
    Some(regex::Regex::new(&format!("^(?:{pattern})$")).ok()?.is_match(text))
}
