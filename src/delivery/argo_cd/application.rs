//! An Application, after Argo CD's `pkg/apis/application/v1alpha1/types.go`.

use serde::Deserialize;
use serde_json::Value;

use super::source::{self, Context};
use super::{FINALIZER, OWN_CLUSTER_NAME, OWN_CLUSTER_SERVER};
use crate::delivery::spec::{self, Object, Switch, Text, non_empty};
use crate::delivery::{Delivery, Handling, Recreation, Surroundings, Tool};

const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    project: Text,
    source: Option<Value>,
    sources: Vec<Value>,
    source_hydrator: Option<Hydrator>,
    destination: Destination,
    sync_policy: SyncPolicy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Hydrator {
    dry_source: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Destination {
    server: String,
    name: Text,
    namespace: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SyncPolicy {
    automated: Automated,
    sync_options: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Automated {
    prune: Switch,
}

pub(in crate::delivery) fn describe(
    object: &Value,
    surroundings: &dyn Surroundings,
) -> Option<Delivery> {
    let application: Object<Spec> = spec::read(object)?;
    let Object { metadata, spec } = &application;
    let sources = spec.sources().iter().map(spec::read).collect::<Option<Vec<source::Spec>>>()?;
    let context = Context {
        name: &metadata.name,
        namespace: &spec.destination.namespace,
        project: non_empty(&spec.project).unwrap_or("default"),
        sources: &sources,
        surroundings,
    };
    let both = sources.iter().zip(spec.sources());
    Some(Delivery {
        contents: both.flat_map(|(source, written)| context.contents(source, written)).collect(),
        cluster: spec.destination.cluster(),
        namespace: non_empty(&spec.destination.namespace).map(str::to_owned),
        substitution: None,
        handling: application.handling(),
    })
}

impl Spec {
    /// What a hydrator syncs is what it has rendered from its dry source.
    pub(super) fn sources(&self) -> &[Value] {
        match &self.source_hydrator {
            Some(hydrator) => std::slice::from_ref(&hydrator.dry_source),
            None if self.sources.is_empty() => self.source.as_slice(),
            None => &self.sources,
        }
    }
}

impl Destination {
    fn cluster(&self) -> Option<String> {
        let server = self.server.trim_end_matches('/');
        let host = server.trim_end_matches(":443").trim_end_matches(".cluster.local");
        let is_own = host == OWN_CLUSTER_SERVER || *self.name == *OWN_CLUSTER_NAME;
        non_empty(&self.name).or(non_empty(server)).filter(|_| !is_own).map(str::to_owned)
    }
}

impl Object<Spec> {
    /// `Prune=false` and `Delete=false` are not read here, since only the latest versions of
    /// Argo CD take them from an Application.
    fn handling(&self) -> Handling {
        let policy = &self.spec.sync_policy;
        let has = |option: &str| policy.sync_options.iter().any(|it| **it == *option);
        let skips = self.metadata.annotations.get(SKIP_RECONCILE);
        let is_cascade = |finalizer: &String| {
            matches!(finalizer.strip_prefix(FINALIZER), Some("" | "/foreground" | "/background"))
        };
        Handling {
            tool: Tool::ArgoCd,
            prunes: policy.automated.prune.may_be_on(),
            cascades: self.metadata.finalizers.iter().any(is_cascade),
            is_suspended: skips
                .is_some_and(|it| ["true", "True", "TRUE", "t", "T", "1"].contains(&&**it)),
            recreation: match (has("Force=true"), has("Replace=true")) {
                (true, true) => Recreation::Always,
                (true, false) => Recreation::IfRefused,
                (false, _) => Recreation::Never,
            },
            replaces: has("Replace=true"),
        }
    }
}
