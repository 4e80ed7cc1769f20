//! An Application, after Argo CD's `pkg/apis/application/v1alpha1/types.go`.

use serde::Deserialize;
use serde_json::Value;

use super::FINALIZER;
use super::destination::Destination;
use super::source::{self, Context};
use crate::delivery::spec::{self, Object, Switch, Text, non_empty};
use crate::delivery::{Delivery, Handling, Holds, Recreation, Surroundings, Tool};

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
        cluster: spec.destination.cluster(surroundings),
        namespace: non_empty(&spec.destination.namespace).map(str::to_owned),
        substitution: None,
        handling: application.handling(),
        holds: Holds::default(),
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

impl Object<Spec> {
    /// `Prune=false` and `Delete=false` are not read here, since Argo CD takes them from an
    /// Application only from 3.4 on (`shouldBeDeleted`, and `isPruningDisabled` in gitops-engine).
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
