//! A chart's release, after `helmTemplate` in Argo CD's `reposerver/repository/repository.go`.

use serde::Deserialize;
use serde_json::Value;

use super::normalized;
use super::source::{Job, read_settings};
use crate::delivery::paths::{self, Pattern, Star};
use crate::delivery::spec::{self, Switch, Text, non_empty};
use crate::delivery::{Chart, Content, Release, Source, Values};
use crate::policy::short_digest;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    release_name: Text,
    namespace: Text,
    value_files: Vec<String>,
    ignore_missing_value_files: Switch,
    values: Text,
    values_object: Option<Value>,
    parameters: Vec<Parameter>,
    file_parameters: Vec<FileParameter>,
    skip_crds: Switch,
    kube_version: Text,
    api_versions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parameter {
    name: String,
    value: Text,
    force_string: Switch,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileParameter {
    name: String,
    path: String,
}

/// Where a file that the settings name lies.
enum File {
    InSource { source: Source, path: String },
    InPublishedChart(String),
    Remote(String),
}

/// Gathers the values of one release.
struct Gatherer<'a> {
    job: &'a Job<'a>,
    chart: &'a Chart,
    settings: &'a Settings,
    release: Release,
    /// What stands for the files that cannot be named or read.
    unknown_files: Vec<Content>,
}

impl Job<'_> {
    pub(super) fn helm(&self, chart: Chart, settings: &Value) -> Result<Vec<Content>, String> {
        let settings: Settings = read_settings(settings)?;
        let name = non_empty(&settings.release_name).unwrap_or(self.context.name);
        // Helm refuses a name with a placeholder.
        let valid = || normalized(&format!("{:.53}", normalized(name)));
        let release = Release {
            name: if spec::is_unfilled(name) { valid() } else { name.to_owned() },
            namespace: non_empty(&settings.namespace).unwrap_or(self.context.namespace).to_owned(),
            includes_crds: !settings.skip_crds.is_on(),
            kubernetes_version: non_empty(&settings.kube_version).map(str::to_owned),
            api_versions: settings.api_versions.clone(),
            ..Release::default()
        };
        let mut gatherer = Gatherer {
            job: self,
            chart: &chart,
            settings: &settings,
            release,
            unknown_files: Vec::new(),
        };
        gatherer.gather()?;
        let Gatherer { release, mut unknown_files, .. } = gatherer;
        unknown_files.insert(0, Content::Chart { chart, release });
        Ok(unknown_files)
    }
}

impl Gatherer<'_> {
    /// The order is that in which Helm lets its flags override each other.
    fn gather(&mut self) -> Result<(), String> {
        let settings = self.settings;
        settings.value_files.iter().try_for_each(|written| self.add_values_file(written))?;
        let inline =
            settings.values_object.clone().or_else(|| spec::parse_values(&settings.values));
        let inline = inline.filter(Value::is_object).ok_or("its values are no YAML map")?;
        if inline.as_object().is_some_and(|members| !members.is_empty()) {
            self.release.values.push(Values::Document(inline));
        }
        let mut parameters = Vec::from_iter(&settings.parameters);
        parameters.sort_by_key(|it| it.force_string.is_on());
        for Parameter { name, value, force_string } in parameters {
            let assignment = format!("{name}={}", with_escaped_commas(&self.job.expand(value)));
            let set = if force_string.is_on() { Values::SetString } else { Values::Set };
            self.release.values.push(set(assignment));
        }
        for FileParameter { name, path } in &settings.file_parameters {
            match self.read(&self.locate(path)) {
                Some(text) => {
                    self.release
                        .values
                        .push(Values::SetString(spec::literal_assignment(name, &text)));
                }
                None => self.release.unknown_values.push(format!("{name} from {path}")),
            }
        }
        Ok(())
    }

    /// See `getResolvedValueFiles`. A path that starts with a slash starts at the root.
    fn locate(&self, written: &str) -> File {
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let alias = first.strip_prefix('$').and_then(non_empty);
        if let Some(other) = self.job.context.sources.iter().find(|it| Some(&*it.alias) == alias) {
            return File::InSource {
                source: other.source(),
                path: paths::clean(&self.job.expand(rest)),
            };
        }
        let path = self.job.expand(written);
        match self.chart {
            _ if path.contains("://") => File::Remote(path),
            Chart::Published { .. } => File::InPublishedChart(paths::clean(&path)),
            Chart::InSource { source, path: folder } => {
                let folder = if path.starts_with('/') { "" } else { folder };
                File::InSource { source: source.clone(), path: paths::join(folder, &path) }
            }
        }
    }

    fn read(&self, file: &File) -> Option<String> {
        let File::InSource { source, path } = file else { return None };
        self.job.context.surroundings.read(source, path)
    }

    fn add_values_file(&mut self, written: &str) -> Result<(), String> {
        match self.locate(written) {
            File::InPublishedChart(path) if spec::is_unfilled(&path) => {
                self.release.unknown_values.push(path);
            }
            File::InPublishedChart(path) => {
                let is_optional = self.settings.ignore_missing_value_files.is_on();
                self.release.values.push(Values::InChart { path, is_optional });
            }
            File::Remote(url) => {
                // A plug-in of Helm decrypts a file of the source for a URL such as `secrets://FILE`.
                let path = url.rsplit_once('?').or(url.split_once("://")).unwrap_or_default().1;
                let text =
                    (!url.starts_with("http")).then(|| self.read(&self.locate(path))).flatten();
                let digest = short_digest(format!("{url}{}", text.unwrap_or_default()).as_bytes());
                self.release.unknown_values.push(format!("a values file at a URL ({digest})"));
            }
            File::InSource { source, path } if spec::is_unfilled(&path) => {
                self.unknown_files.push(spec::unknown_path(source, &path, written.into()));
            }
            File::InSource { source, path } => self.add_files_of_source(source, &path)?,
        }
        Ok(())
    }

    fn add_files_of_source(&mut self, source: Source, pattern: &str) -> Result<(), String> {
        let surroundings = self.job.context.surroundings;
        let files = || surroundings.files(&source, &paths::fixed_start(pattern));
        let texts = if pattern.contains(['*', '?', '[']) {
            let glob = Pattern::new(pattern, Star::Doubles);
            let read = |file: &String| surroundings.read(&source, file);
            files().map(|all| all.iter().filter(|it| glob.matches(it)).filter_map(read).collect())
        } else {
            let text = surroundings.read(&source, pattern);
            text.map(|text| vec![text]).or_else(|| files().map(|_| Vec::new()))
        };
        let Some(texts) = texts else {
            self.unknown_files.push(Content::Unknown {
                why: "the repository of one of its values files is not at hand".into(),
                settings: pattern.into(),
                folder: Some((source, paths::fixed_start(paths::parent(pattern)))),
            });
            return Ok(());
        };
        if texts.is_empty() && !self.settings.ignore_missing_value_files.is_on() {
            return Err(format!("its values file {pattern} is missing"));
        }
        for text in texts {
            let malformed = || format!("its values file {pattern} is no YAML map");
            self.release
                .values
                .push(Values::Document(spec::parse_values(&text).ok_or_else(malformed)?));
        }
        Ok(())
    }
}

/// See `cleanSetParameters` in `util/helm/cmd.go`. Braces hold a list.
fn with_escaped_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}
