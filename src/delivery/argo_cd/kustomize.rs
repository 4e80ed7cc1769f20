//! The edits that `Build` in Argo CD's `util/kustomize/kustomize.go` makes to a kustomization.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::source::{Job, read_settings};
use crate::delivery::spec::{self, Switch, Text};
use crate::delivery::{Build, Overlay, paths};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    namespace: Text,
    name_prefix: Text,
    name_suffix: Text,
    images: Vec<String>,
    replicas: Vec<Replicas>,
    common_labels: BTreeMap<String, Text>,
    label_without_selector: Switch,
    label_include_templates: Switch,
    common_annotations: BTreeMap<String, Text>,
    common_annotations_envsubst: Switch,
    patches: Vec<Value>,
    components: Vec<String>,
    ignore_missing_components: Switch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Replicas {
    name: String,
    count: Text,
}

impl Job<'_> {
    pub(super) fn kustomize(&self, settings: &Value) -> Result<Build, String> {
        let settings: Settings = read_settings(settings)?;
        let is_skipped = |component: &str| {
            let folder = paths::join(&self.path, component);
            settings.ignore_missing_components.is_on()
                && self
                    .context
                    .surroundings
                    .files(&self.source, &folder)
                    .is_some_and(|it| it.is_empty())
        };
        let replicas = settings.replicas.iter().map(|Replicas { name, count }| {
            json!({"name": name, "count": count.parse::<i64>().map_or(json!(**count), Value::from)})
        });
        let mut edits = spec::set_members(json!({
            "namespace": *settings.namespace,
            "namePrefix": *settings.name_prefix,
            "nameSuffix": *settings.name_suffix,
            "images": Value::from_iter(settings.images.iter().map(|it| image(&self.expand(it)))),
            "replicas": Value::from_iter(replicas),
            "patches": settings.patches,
            "components": Vec::from_iter(settings.components.iter().filter(|it| !is_skipped(it))),
        }));
        edits.extend(self.metadata_edits(&settings));
        Ok(Build::Kustomize(Overlay { edits, ..Overlay::default() }))
    }

    fn metadata_edits(&self, settings: &Settings) -> Map<String, Value> {
        let mut edits = Map::new();
        if !settings.common_labels.is_empty() {
            let labels = settings.common_labels.iter().map(|(key, it)| (key, self.expand(it)));
            let pairs = Value::from_iter(labels);
            if settings.label_without_selector.is_on() {
                let in_templates = settings.label_include_templates.is_on();
                edits.insert(
                    "labels".into(),
                    json!([{"pairs": pairs, "includeTemplates": in_templates}]),
                );
            } else {
                edits.insert("commonLabels".into(), pairs);
            }
        }
        if !settings.common_annotations.is_empty() {
            let expands = settings.common_annotations_envsubst.is_on();
            let annotations = (settings.common_annotations.iter())
                .map(|(key, it)| (key, if expands { self.expand(it) } else { it.0.clone() }));
            edits.insert("commonAnnotations".into(), annotations.collect());
        }
        edits
    }
}

/// An entry of `images` for `[NAME=]IMAGE[:TAG][@DIGEST]`, as `kustomize edit set image` makes it.
fn image(argument: &str) -> Value {
    let (old, new) =
        argument.split_once('=').map_or((None, argument), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) =
        new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    let entry = json!({
        "name": old.unwrap_or(name),
        "newName": old.map(|_| name),
        "newTag": tag,
        "digest": digest,
    });
    spec::set_members(entry).into()
}
