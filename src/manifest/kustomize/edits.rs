//! Putting the settings of a Flux or Argo CD object into a kustomization.

use serde_json::{Map, Value};

use super::paths::folded;
use crate::policy::Json;

/// See `GenerateManifest` in `kustomize/kustomize_generator.go` of fluxcd/pkg.
pub(super) fn apply(settings: &mut Map<String, Value>, edits: &Map<String, Value>) {
    for (key, edit) in edits {
        match (member(settings, key), edit) {
            (Value::Array(own), Value::Array(images)) if key == "images" => {
                images.iter().for_each(|image| set_image(own, image));
            }
            (Value::Array(own), Value::Array(more)) => own.extend(more.iter().cloned()),
            (Value::Object(own), Value::Object(more)) => own.extend(more.clone()),
            (own, _) => *own = edit.clone(),
        }
    }
}

/// Adds names to the list under `key`, which is made if there is none.
pub(super) fn append(
    settings: &mut Map<String, Value>,
    key: &str,
    entries: impl IntoIterator<Item = impl Into<Value>>,
) {
    match member(settings, key) {
        Value::Array(own) => own.extend(entries.into_iter().map(Into::into)),
        own @ Value::Null => *own = Value::from_iter(entries),
        // kustomize refuses it.
        _ => {}
    }
}

/// The member that kustomize takes for `key`. It is made if there is none.
fn member<'a>(settings: &'a mut Map<String, Value>, key: &str) -> &'a mut Value {
    let spelling = settings.keys().rfind(|name| folded(name) == folded(key)).cloned();
    settings.entry(spelling.unwrap_or_else(|| key.to_owned())).or_insert(Value::Null)
}

/// An edit takes the place of the entry for the same image.
fn set_image(images: &mut Vec<Value>, edit: &Value) {
    match images.iter_mut().find(|image| image.text("name") == edit.text("name")) {
        Some(listed) => *listed = edit.clone(),
        None => images.push(edit.clone()),
    }
}
