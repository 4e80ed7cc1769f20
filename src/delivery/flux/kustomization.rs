//! A Kustomization, after kustomize-controller's `internal/controller/kustomization_controller.go`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::source::{Artifact, Place};
use super::{CommonMetadata, KubeConfig, Patches, Reference};
use crate::delivery::spec::{self, Object, Switch, Text, non_empty};
use crate::delivery::{
    Build, Content, Delivery, Handling, Overlay, Recreation, Surroundings, Tool, paths, stored,
};
use crate::syntax::envsubst::Substitution;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    source_ref: Reference,
    path: String,
    target_namespace: Text,
    name_prefix: Text,
    name_suffix: Text,
    #[serde(flatten)]
    patches: Patches,
    components: Vec<String>,
    ignore_missing_components: Switch,
    build_metadata: Vec<String>,
    common_metadata: CommonMetadata,
    post_build: PostBuild,
    prune: Switch,
    deletion_policy: String,
    suspend: Switch,
    force: Switch,
    kube_config: KubeConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PostBuild {
    substitute: BTreeMap<String, Text>,
    substitute_from: Vec<Reference>,
    substitute_strategy: String,
}

pub(in crate::delivery) fn describe(
    object: &Value,
    surroundings: &dyn Surroundings,
) -> Option<Delivery> {
    let Object::<Spec> { metadata, spec } = spec::read(object)?;
    let artifact = Artifact::of(&spec.source_ref.seen_from(&metadata.namespace), surroundings);
    let contents = if spec::is_unfilled(&spec.path) {
        vec![spec::unknown_path(artifact.source, &spec.path, spec::of(object).clone())]
    } else {
        spec.contents(&artifact, surroundings)
    };
    Some(Delivery {
        contents,
        cluster: spec.kube_config.cluster(&metadata.namespace),
        namespace: non_empty(&spec.target_namespace).map(str::to_owned),
        substitution: spec.post_build.substitution(&metadata.namespace, surroundings),
        handling: spec.handling(),
    })
}

impl Spec {
    fn contents(&self, artifact: &Artifact, surroundings: &dyn Surroundings) -> Vec<Content> {
        let folder = artifact.locate(&self.path, surroundings);
        let edits = self.edits(&folder, surroundings);
        let mut included = artifact.included_below(&paths::clean(&self.path), surroundings);
        // A kustomization decides for itself what it takes, while a generated one takes everything.
        let has = |name| surroundings.read(&folder.source, &paths::join(&folder.path, name));
        if !included.is_empty() && paths::KUSTOMIZATIONS.into_iter().any(|it| has(it).is_some()) {
            included.clear();
        }
        let content = |folder: Place| {
            let ignored = artifact.ignored(&folder, surroundings);
            let build =
                Build::Kustomize(Overlay { edits: edits.clone(), generates: true, ignored });
            Content::Folder { source: folder.source, path: folder.path, build }
        };
        [folder].into_iter().chain(included).map(content).collect()
    }

    fn edits(&self, folder: &Place, surroundings: &dyn Surroundings) -> Map<String, Value> {
        let is_skipped = |component: &str| {
            let files =
                || surroundings.files(&folder.source, &paths::join(&folder.path, component));
            self.ignore_missing_components.is_on() && files().is_some_and(|it| it.is_empty())
        };
        let mut edits = spec::set_members(json!({
            "namespace": *self.target_namespace,
            "namePrefix": *self.name_prefix,
            "nameSuffix": *self.name_suffix,
            "components": Vec::from_iter(self.components.iter().filter(|it| !is_skipped(it))),
            "buildMetadata": self.build_metadata,
        }));
        edits.extend(self.patches.edits());
        edits.extend(self.common_metadata.edits());
        edits
    }

    /// See `finalizerShouldDeleteResources`.
    fn handling(&self) -> Handling {
        let cascades = match self.deletion_policy.as_str() {
            "" | "MirrorPrune" => self.prune.may_be_on(),
            policy => policy != "Orphan",
        };
        Handling {
            tool: Tool::Flux,
            prunes: self.prune.may_be_on(),
            cascades: cascades && !self.suspend.is_on(),
            is_suspended: self.suspend.is_on(),
            recreation: if self.force.may_be_on() {
                Recreation::IfRefused
            } else {
                Recreation::Never
            },
            replaces: false,
        }
    }
}

impl PostBuild {
    /// See `SubstituteVariables` in fluxcd/pkg. An `optional` object that is not in view may still
    /// be in the cluster, so it is as unknown as any other.
    fn substitution(
        &self,
        namespace: &str,
        surroundings: &dyn Surroundings,
    ) -> Option<Substitution> {
        let mut variables = BTreeMap::new();
        let mut unseen = Vec::new();
        for Reference { kind, name, .. } in &self.substitute_from {
            let Some(stored) = stored::find(kind, namespace, name, surroundings) else {
                unseen.push(format!("{kind} {namespace}/{}", &**name));
                continue;
            };
            variables.extend(stored.entries.iter().map(|(key, it)| (key.clone(), it.text(key))));
            unseen.extend(stored.more);
        }
        variables.extend(self.substitute.iter().map(|(key, value)| (key.clone(), value.0.clone())));
        variables.values_mut().for_each(|value| value.retain(|it| it != '\n'));
        let is_complete = unseen.is_empty();
        let runs = !variables.is_empty() || !is_complete || self.substitute_strategy == "Always";
        runs.then(|| Substitution { variables, is_complete, unseen: unseen.join("\n") })
    }
}
