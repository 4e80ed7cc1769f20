//! Flux's Kustomization and HelmRelease, and what they have in common.

mod chart;
mod helm_release;
mod instance;
mod kustomization;
mod source;

use serde::Deserialize;
use serde_json::{Map, Value, json};

pub(super) use self::helm_release::describe as helm_release;
pub(crate) use self::helm_release::reinstalls;
pub(super) use self::instance::describe as instance;
pub(super) use self::kustomization::describe as kustomization;
use super::ClusterKey;
use super::spec::{self, Text};

pub(super) const KUSTOMIZE: &str = "kustomize.toolkit.fluxcd.io";
pub(super) const HELM: &str = "helm.toolkit.fluxcd.io";
pub(super) const OPERATOR: &str = "fluxcd.controlplane.io";
pub(super) const INSTANCE: &str = "FluxInstance";

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    name: Text,
    namespace: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KubeConfig {
    secret_ref: Option<Reference>,
    config_map_ref: Option<Reference>,
}

impl KubeConfig {
    /// The cluster is known by the object that says how to reach it.
    fn cluster(&self, namespace: &str) -> Option<ClusterKey> {
        let reference = self.secret_ref.as_ref().or(self.config_map_ref.as_ref())?;
        Some(ClusterKey::KubeConfig(format!("{namespace}/{}", &*reference.name)))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Patches {
    patches: Vec<Value>,
    patches_strategic_merge: Vec<Value>,
    patches_json6902: Vec<Json6902>,
    images: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Json6902 {
    patch: Value,
    target: Value,
}

impl Patches {
    /// See `GenerateManifest` in fluxcd/pkg `kustomize/kustomize_generator.go`.
    fn edits(&self) -> Map<String, Value> {
        let merges = self.patches_strategic_merge.iter().map(Value::to_string);
        let operations = (self.patches_json6902.iter())
            .map(|it| json!({"patch": it.patch.to_string(), "target": it.target}));
        spec::set_members(json!({
            "patches": self.patches,
            "patchesStrategicMerge": Value::from_iter(merges),
            "patchesJson6902": Value::from_iter(operations),
            "images": self.images,
        }))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CommonMetadata {
    labels: Map<String, Value>,
    annotations: Map<String, Value>,
}

impl CommonMetadata {
    /// Flux leaves selectors and templates alone, as kustomize's `labels` does.
    fn edits(&self) -> Map<String, Value> {
        let mut edits = Map::new();
        if !self.labels.is_empty() {
            edits.insert("labels".into(), json!([{"pairs": self.labels}]));
        }
        if !self.annotations.is_empty() {
            edits.insert("commonAnnotations".into(), json!(self.annotations));
        }
        edits
    }
}
