//! The chart of a HelmRelease, after source-controller's `internal/helm/chart`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Reference;
use super::source::{self, Artifact, Place};
use crate::delivery::spec::{self, Switch, Text, non_empty};
use crate::delivery::{Chart, Surroundings, Values, paths};

/// The spec of a HelmChart, or of the template for one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub chart: String,
    pub source_ref: Reference,
    version: Text,
    values_file: String,
    values_files: Vec<String>,
    ignore_missing_values_files: Switch,
}

pub(super) struct Found {
    pub chart: Chart,
    /// The values with which the chart is packaged.
    pub values: Vec<Values>,
    /// What else decides the chart, and is not in view.
    pub unseen: Vec<String>,
}

/// Why a chart cannot be rendered.
pub(super) struct Missing {
    pub why: String,
    pub folder: Option<Place>,
}

impl Missing {
    fn not_in_view(reference: &Reference) -> Self {
        let why = format!("its chart comes from {}, which is not in view", reference.label());
        Self { why, folder: None }
    }
}

/// The chart that a `chartRef` names.
pub(super) fn referred_to(
    reference: &Reference,
    surroundings: &dyn Surroundings,
) -> Result<Found, Missing> {
    let missing = || Missing::not_in_view(reference);
    match reference.kind.as_str() {
        "HelmChart" => {
            let spec: Spec = reference.spec(surroundings).ok_or_else(missing)?;
            spec.find(&reference.namespace, surroundings)
        }
        "OCIRepository" => {
            let source::Spec { url, version, .. } =
                reference.spec(surroundings).ok_or_else(missing)?;
            let (repository, name) =
                url.trim_end_matches('/').rsplit_once('/').ok_or_else(missing)?;
            let version =
                non_empty(&version.digest).or(non_empty(&version.semver)).unwrap_or(&version.tag);
            let chart = published(repository, name, version);
            Ok(Found { chart, values: Vec::new(), unseen: Vec::new() })
        }
        _ => Err(Missing {
            why: format!("its chart comes from {}, which a controller makes", reference.label()),
            folder: None,
        }),
    }
}

fn published(repository: &str, name: &str, version: &str) -> Chart {
    let version = if ["*", "latest"].contains(&version) { "" } else { version };
    Chart::Published { repository: repository.into(), name: name.into(), version: version.into() }
}

impl Spec {
    pub(super) fn find(
        &self,
        namespace: &str,
        surroundings: &dyn Surroundings,
    ) -> Result<Found, Missing> {
        let reference = self.source_ref.seen_from(namespace);
        if reference.kind == "HelmRepository" {
            return Ok(self.in_repository(&reference, surroundings));
        }
        let artifact = Artifact::of(&reference, surroundings);
        if artifact.spec.is_none() && reference.kind != "GitRepository" {
            return Err(Missing::not_in_view(&reference));
        }
        let place = artifact.locate(&self.chart, surroundings);
        match self.packaged_values(&artifact, &place, surroundings) {
            Ok(values) => {
                let chart = Chart::InSource { source: place.source, path: place.path };
                Ok(Found { chart, values, unseen: Vec::new() })
            }
            Err(why) => Err(Missing { why, folder: Some(place) }),
        }
    }

    fn values_files(&self) -> impl Iterator<Item = &str> {
        non_empty(&self.values_file).into_iter().chain(self.values_files.iter().map(String::as_str))
    }

    fn in_repository(&self, reference: &Reference, surroundings: &dyn Surroundings) -> Found {
        let url = reference.spec::<source::Spec>(surroundings).map(|spec| spec.url);
        let is_optional = self.ignore_missing_values_files.is_on();
        let in_chart = |path| Values::InChart { path: paths::clean(path), is_optional };
        Found {
            chart: published(url.as_deref().unwrap_or_default(), &self.chart, &self.version),
            values: self.values_files().map(in_chart).collect(),
            unseen: Vec::from_iter(url.is_none().then(|| reference.label())),
        }
    }

    /// The files are named from the root of the source, and take the place of the chart's own
    /// values (`mergeFileValues` and `OverwriteChartDefaultValues`).
    fn packaged_values(
        &self,
        artifact: &Artifact,
        chart: &Place,
        surroundings: &dyn Surroundings,
    ) -> Result<Vec<Values>, String> {
        let mut merged = Value::from(Map::new());
        for path in self.values_files() {
            let file = artifact.locate(path, surroundings);
            let text = surroundings.read(&file.source, &file.path);
            if text.is_some() || !self.ignore_missing_values_files.is_on() {
                let values = text.as_deref().and_then(spec::parse_values);
                let unread = || format!("its values file {path} cannot be read");
                spec::merge(&mut merged, values.ok_or_else(unread)?);
            }
        }
        if merged.as_object().is_some_and(Map::is_empty) {
            return Ok(Vec::new());
        }
        let own = surroundings.read(&chart.source, &paths::join(&chart.path, "values.yaml"));
        if let Some(own) = own.as_deref().and_then(spec::parse_values) {
            unset_others(&mut merged, &own);
        }
        Ok(vec![Values::Document(merged)])
    }
}

/// Sets to null what only `defaults` has, which makes Helm drop it.
fn unset_others(values: &mut Value, defaults: &Value) {
    if let (Value::Object(values), Value::Object(defaults)) = (values, defaults) {
        for (key, default) in defaults {
            unset_others(values.entry(key).or_insert(Value::Null), default);
        }
    }
}
