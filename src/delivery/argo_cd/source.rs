//! One source of an Application, after Argo CD's `reposerver/repository/repository.go`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::git_source;
use crate::delivery::paths::{self, Pattern, Star};
use crate::delivery::spec::{self, Switch, Text, non_empty};
use crate::delivery::{Build, Chart, Content, Directory, Overlay, Source, Surroundings};

const OVERRIDES: &str = ".argocd-source";
const SKIP_MARK: &str = "+argocd:skip-file-rendering";
pub(super) const MALFORMED: &str = "one of the fields of its source has the wrong type";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    pub path: Text,
    pub target_revision: Text,
    pub chart: String,
    #[serde(rename = "ref")]
    pub alias: String,
}

/// The settings of which a source may have one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tools {
    helm: Value,
    kustomize: Value,
    directory: Value,
    plugin: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DirectorySettings {
    recurse: Switch,
    include: String,
    exclude: String,
    disable_extension_filter: Switch,
}

/// What an Application gives to each of its sources.
pub(super) struct Context<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub project: &'a str,
    pub sources: &'a [Spec],
    pub surroundings: &'a dyn Surroundings,
}

/// A source that is being described.
pub(super) struct Job<'a> {
    pub context: &'a Context<'a>,
    pub spec: &'a Spec,
    pub source: Source,
    pub path: String,
}

impl Spec {
    pub(super) fn source(&self) -> Source {
        git_source(&self.repo_url, &self.target_revision)
    }

    /// The chart, unless it comes from git. A registry's address is written without a scheme.
    fn published(&self) -> Option<Chart> {
        let url = self.repo_url.trim_end_matches('/');
        let (repository, name) = match non_empty(&self.chart) {
            Some(name) if url.contains("://") => (url.to_owned(), name),
            Some(name) => (format!("oci://{url}"), name),
            None if url.starts_with("oci://") && paths::clean(&self.path).is_empty() => {
                (paths::parent(url).to_owned(), paths::file_name(url))
            }
            None => return None,
        };
        let version = Some(&*self.target_revision).filter(|it| !["*", "HEAD"].contains(it));
        Some(Chart::Published {
            repository,
            name: name.into(),
            version: version.unwrap_or_default().into(),
        })
    }
}

impl Context<'_> {
    pub(super) fn contents(&self, spec: &Spec, written: &Value) -> Vec<Content> {
        let job =
            Job { context: self, spec, source: spec.source(), path: paths::clean(&spec.path) };
        let chart = spec.published();
        let folder = chart.is_none().then(|| (job.source.clone(), job.path.clone()));
        let contents = match chart {
            Some(chart) => job.helm(chart, written.get("helm").unwrap_or(&Value::Null)),
            None if spec.path.is_empty() && !spec.alias.is_empty() => Ok(Vec::new()),
            None if spec::is_unfilled(&spec.path) => {
                Ok(vec![spec::unknown_path(spec.source(), &spec.path, written.clone())])
            }
            None => job.in_folder(written),
        };
        contents.unwrap_or_else(|why| {
            let settings = json!([written, self.values_in_other_sources(written)]);
            vec![Content::Unknown { why, settings, folder }]
        })
    }

    /// The values files of a chart that is not at hand may well be, so that an edit of one shows.
    fn values_in_other_sources(&self, written: &Value) -> Vec<String> {
        let files = written.pointer("/helm/valueFiles").and_then(Value::as_array);
        let read = |file: &Value| {
            let (alias, path) = file.as_str()?.strip_prefix('$')?.split_once('/')?;
            let other = self.sources.iter().find(|source| source.alias == alias)?;
            self.surroundings.read(&other.source(), &paths::clean(path))
        };
        files.into_iter().flatten().filter_map(read).collect()
    }
}

impl Job<'_> {
    /// See `GetAppSourceType`. Where a folder is both a chart and a kustomization, it is the latter.
    fn in_folder(&self, written: &Value) -> Result<Vec<Content>, String> {
        let files = self.context.surroundings.files(&self.source, &self.path);
        let files = files.ok_or("its repository is not at hand")?;
        let has = |name: &str| files.contains(&paths::join(&self.path, name));
        let tools: Tools = spec::read(&self.with_overrides(written, has)?).ok_or(MALFORMED)?;
        let chosen = [&tools.helm, &tools.kustomize, &tools.directory].map(|it| !spec::is_zero(it));
        let is_kustomization = paths::KUSTOMIZATIONS.into_iter().any(has);
        let chart = || Chart::InSource { source: self.source.clone(), path: self.path.clone() };
        let build = match chosen {
            _ if files.is_empty() => Build::Kustomize(Overlay::default()),
            _ if tools.plugin.is_some() => return Err("a plugin renders it".into()),
            [false, true, false] => self.kustomize(&tools.kustomize)?,
            [false, false, false] if is_kustomization => Build::Kustomize(Overlay::default()),
            [true, false, false] => return self.helm(chart(), &tools.helm),
            [false, false, false] if has("Chart.yaml") => return self.helm(chart(), &tools.helm),
            [false, false, _] => self.directory(&tools.directory, &files)?,
            _ => return Err("its source has settings for more than one tool".into()),
        };
        Ok(vec![Content::Folder { source: self.source.clone(), path: self.path.clone(), build }])
    }

    /// See `mergeSourceParameters`.
    fn with_overrides(&self, written: &Value, has: impl Fn(&str) -> bool) -> Result<Value, String> {
        let mut merged = written.clone();
        let names =
            [format!("{OVERRIDES}.yaml"), format!("{OVERRIDES}-{}.yaml", self.context.name)];
        for name in names.iter().filter(|name| has(name)) {
            let text = self.context.surroundings.read(&self.source, &paths::join(&self.path, name));
            let patch = text.as_deref().and_then(spec::parse).filter(Value::is_object);
            json_patch::merge(
                &mut merged,
                &patch.ok_or_else(|| format!("its {name} cannot be read"))?,
            );
        }
        Ok(merged)
    }

    /// See `getPotentiallyValidManifests`.
    fn directory(&self, settings: &Value, files: &[String]) -> Result<Build, String> {
        let settings: DirectorySettings = read_settings(settings)?;
        let pattern = |text| non_empty(text).map(|it| Pattern::new(it, Star::CrossesFolders));
        let (include, exclude) = (pattern(&settings.include), pattern(&settings.exclude));
        let is_chosen = |path: &str| {
            let is_manifest =
                [".yaml", ".yml", ".json", ".jsonnet"].iter().any(|it| path.ends_with(it));
            (settings.recurse.may_be_on() || !path.contains('/'))
                && (is_manifest || settings.disable_extension_filter.is_on())
                && !paths::file_name(path).starts_with(OVERRIDES)
                && include.as_ref().is_none_or(|it| it.matches(path))
                && !exclude.as_ref().is_some_and(|it| it.matches(path))
        };
        let is_skipped = |file: &str| {
            self.context
                .surroundings
                .read(&self.source, file)
                .is_some_and(|it| it.contains(SKIP_MARK))
        };
        let chosen = files.iter().filter(|it| paths::within(&self.path, it).is_some_and(is_chosen));
        let files = Vec::from_iter(chosen.filter(|file| !is_skipped(file)).cloned());
        if files.iter().any(|file| file.ends_with(".jsonnet")) {
            return Err("it uses Jsonnet".into());
        }
        Ok(Build::Directory(Directory { files }))
    }
}

/// The settings of one tool, which may be absent.
pub(super) fn read_settings<T: Default + serde::de::DeserializeOwned>(
    settings: &Value,
) -> Result<T, String> {
    if settings.is_null() { Ok(T::default()) } else { Ok(spec::read(settings).ok_or(MALFORMED)?) }
}
