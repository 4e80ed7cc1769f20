//! A HelmRelease, after helm-controller's `internal/controller/helmrelease_controller.go`.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::chart::{self, Found, Missing};
use super::{CommonMetadata, KubeConfig, Patches, Reference};
use crate::delivery::spec::{self, Object, Switch, Text, non_empty};
use crate::delivery::stored::{self, Entry};
use crate::delivery::{Content, Delivery, Handling, Release, Surroundings, Tool, Values};
use crate::policy::short_digest;

const LONGEST_NAME: usize = 53;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    chart: Object<chart::Spec>,
    chart_ref: Option<Reference>,
    release_name: Text,
    target_namespace: Text,
    storage_namespace: Text,
    values_from: Vec<ValuesReference>,
    values: Map<String, Value>,
    post_renderers: Vec<PostRenderer>,
    common_metadata: CommonMetadata,
    upgrade: Upgrade,
    suspend: Switch,
    kube_config: KubeConfig,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ValuesReference {
    kind: String,
    name: Text,
    values_key: Text,
    target_path: String,
    optional: Switch,
    literal: Switch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PostRenderer {
    kustomize: Patches,
}

/// `force` is not read: with it Helm overwrites an object, but never deletes it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Upgrade {
    chart_name_change_strategy: String,
}

pub(in crate::delivery) fn describe(
    object: &Value,
    surroundings: &dyn Surroundings,
) -> Option<Delivery> {
    let helm_release: Object<Spec> = spec::read(object)?;
    let Object { metadata, spec } = &helm_release;
    let found = match &spec.chart_ref {
        Some(it) => chart::referred_to(&it.seen_from(&metadata.namespace), surroundings),
        None => spec.chart.spec.find(&metadata.namespace, surroundings),
    };
    let mut release = helm_release.release(surroundings);
    let content = match found {
        Ok(Found { chart, values, unseen }) => {
            release.values.splice(..0, values);
            release.unknown_values.extend(unseen);
            Content::Chart { chart, release }
        }
        Err(Missing { why, folder }) => Content::Unknown {
            why,
            settings: json!([spec::of(object), short_digest(format!("{release:?}").as_bytes())]),
            folder: folder.map(|it| (it.source, it.path)),
        },
    };
    Some(Delivery {
        contents: vec![content],
        cluster: spec.kube_config.cluster(&metadata.namespace),
        namespace: non_empty(helm_release.namespace()).map(str::to_owned),
        substitution: None,
        handling: Handling {
            tool: Tool::Helm,
            cascades: !spec.suspend.is_on(),
            is_suspended: spec.suspend.is_on(),
            ..Handling::PRESUMED
        },
    })
}

/// Whether this edit of a HelmRelease makes Flux uninstall the release and install it anew, so
/// that even the objects which keep their names are deleted. See `ReleaseTargetChanged` in
/// helm-controller's `internal/action/verify.go`.
pub(crate) fn reinstalls(old: &Value, new: &Value) -> bool {
    let read = |object: &Value| {
        spec::read::<Object<Spec>>(object)
            .filter(|_| object.get("kind").is_some_and(|it| it == "HelmRelease"))
    };
    let (Some(old), Some(new)) = (read(old), read(new)) else { return false };
    let has_other_chart =
        old.chart_name().zip(new.chart_name()).is_some_and(|(old, new)| old != new);
    old.name() != new.name()
        || old.namespace() != new.namespace()
        || old.storage_namespace() != new.storage_namespace()
        || has_other_chart && new.spec.upgrade.chart_name_change_strategy != "InPlaceUpdate"
}

impl Object<Spec> {
    /// See `GetReleaseName` and `ShortenName`.
    fn name(&self) -> String {
        let name = match (&*self.spec.release_name, &*self.spec.target_namespace) {
            ("", "") => self.metadata.name.0.clone(),
            ("", namespace) => format!("{namespace}-{}", &*self.metadata.name),
            (name, _) => name.to_owned(),
        };
        if name.len() <= LONGEST_NAME {
            return name;
        }
        format!("{name:.40}-{:.12}", short_digest(name.as_bytes()))
    }

    fn namespace(&self) -> &str {
        non_empty(&self.spec.target_namespace).unwrap_or(&self.metadata.namespace)
    }

    fn storage_namespace(&self) -> &str {
        non_empty(&self.spec.storage_namespace).unwrap_or(&self.metadata.namespace)
    }

    /// It is `None` where only the chart itself has its name.
    fn chart_name(&self) -> Option<&str> {
        let chart = &self.spec.chart.spec;
        (chart.source_ref.kind == "HelmRepository").then_some(&chart.chart)
    }

    /// A value with a `targetPath` overrides even `values`.
    fn release(&self, surroundings: &dyn Surroundings) -> Release {
        let spec = &self.spec;
        let renderers = spec.post_renderers.iter().map(|it| it.kustomize.edits());
        let renderers = renderers.chain([spec.common_metadata.edits()]);
        let mut release = Release {
            name: self.name(),
            namespace: self.namespace().to_owned(),
            post_renderers: renderers.filter(|edits| !edits.is_empty()).collect(),
            ..Release::default()
        };
        for reference in &spec.values_from {
            match reference.values(&self.metadata.namespace, surroundings) {
                Ok(values) => release.values.extend(values),
                Err(unknown) => release.unknown_values.push(unknown),
            }
        }
        if !spec.values.is_empty() {
            release.values.push(Values::Document(spec.values.clone().into()));
        }
        release.values.sort_by_key(|values| !matches!(values, Values::Document(_)));
        release
    }
}

impl ValuesReference {
    /// See `ChartValuesFromReferences` in fluxcd/pkg `chartutil/values.go`. The error is a text that
    /// stands for values which are not in view.
    fn values(
        &self,
        namespace: &str,
        surroundings: &dyn Surroundings,
    ) -> Result<Option<Values>, String> {
        let key = non_empty(&self.values_key).unwrap_or("values.yaml");
        let unknown = |origin: &str| {
            let digest = short_digest(format!("{}={origin}", self.target_path).as_bytes());
            format!("{key} of {} {namespace}/{} ({digest})", self.kind, &*self.name)
        };
        let stored = stored::find(&self.kind, namespace, &self.name, surroundings);
        let stored = stored.ok_or_else(|| unknown(""))?;
        match stored.entries.get(key) {
            Some(Entry::Plain(text)) => self.read(text).map(Some).ok_or_else(|| unknown(text)),
            Some(Entry::Sealed(origin)) => Err(unknown(origin)),
            None if stored.more.is_none() && self.optional.is_on() => Ok(None),
            None => Err(unknown(&stored.more.unwrap_or_default())),
        }
    }

    /// See `ReplacePathValue`.
    fn read(&self, text: &str) -> Option<Values> {
        const QUOTES: [char; 2] = ['\'', '"'];
        let path = &self.target_path;
        Some(if path.is_empty() {
            Values::Document(spec::parse_values(text)?)
        } else if self.literal.is_on() {
            Values::SetString(spec::literal_assignment(path, text))
        } else if QUOTES.iter().any(|&quote| text.starts_with(quote) && text.ends_with(quote)) {
            Values::SetString(format!("{path}={}", text.trim_matches(QUOTES)))
        } else {
            Values::Set(format!("{path}={text}"))
        })
    }
}
