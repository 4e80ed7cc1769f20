//! The `helmCharts` of a kustomization. nodegate renders each itself, and gives kustomize the
//! result as a resource. See `HelmChartInflationGenerator.go` in kustomize's `api/internal/builtins`.

use serde_json::{Map, Value};

use super::edits;
use super::file::{ANNEX, Kustomization};
use super::paths::{self, folded, member};
use crate::delivery::{Release, Values};
use crate::manifest::helm::{Installation, Installer};
use crate::manifest::renderer::{Failure, Located, Role};
use crate::manifest::repository::Repository;

/// Where the objects of a kustomization's chart lie, from the copy of its folder.
pub(super) fn name_in_copy(index: usize) -> String {
    format!("{ANNEX}/chart-{index}.yaml")
}

/// Moves the charts out of `settings`, and lists their results in their place.
pub(super) fn take(
    kustomization: &mut Kustomization,
    settings: &mut Map<String, Value>,
    repository: &Repository,
) -> Result<(), Failure> {
    if !settings.keys().any(|key| folded(key).starts_with("helm")) {
        return Ok(());
    }
    let all = Value::Object(settings.clone());
    if !list(&all, "helmChartInflationGenerator").is_empty() {
        return Err(Failure::Unsupported("it has helmChartInflationGenerator, not helmCharts"));
    }
    settings.retain(|key, _| !["helmcharts", "helmglobals"].contains(&folded(key).as_str()));
    let home = or(text(member(&all, "helmGlobals"), "chartHome"), "charts");
    for chart in list(&all, "helmCharts") {
        let release = Release {
            name: text(chart, "releaseName").to_owned(),
            namespace: or(text(chart, "namespace"), text(&all, "namespace")).to_owned(),
            values: values(kustomization, chart, repository)?,
            includes_crds: member(chart, "includeCRDs") == true,
            kubernetes_version: member(chart, "kubeVersion").as_str().map(str::to_owned),
            api_versions: texts(chart, "apiVersions").map(str::to_owned).collect(),
            ..Release::default()
        };
        let installer = Installer::Kustomize {
            skips_hooks: member(chart, "skipHooks") == true,
            skips_tests: member(chart, "skipTests") == true,
        };
        let installation = installation(kustomization, chart, home, &release, repository)?;
        edits::append(settings, "resources", [name_in_copy(kustomization.charts.len())]);
        kustomization.charts.push(installation.by(installer));
    }
    Ok(())
}

/// A chart that lies in `home` is taken from there, even if it has a repository.
fn installation(
    kustomization: &mut Kustomization,
    chart: &Value,
    home: &str,
    release: &Release,
    repository: &Repository,
) -> Result<Installation, Failure> {
    if !text(chart, "nameTemplate").is_empty() {
        return Err(Failure::Unsupported("a chart has a nameTemplate, not a releaseName"));
    }
    let (url, name, version) = (text(chart, "repo"), text(chart, "name"), text(chart, "version"));
    let path = match url.is_empty() || version.is_empty() {
        true => format!("{home}/{name}"),
        false => format!("{home}/{name}-{version}/{name}"),
    };
    match kustomization.locate(&path, Role::Other, repository) {
        Located::Folder(folder) => {
            let installation = Installation::local(&folder, release, repository);
            kustomization.chart_folders.push(folder);
            Ok(installation)
        }
        _ if url.is_empty() => Err(Failure::Unusable("a chart is missing, and has no repo")),
        _ => Ok(Installation::published(url, name, version, release)),
    }
}

fn values(
    kustomization: &mut Kustomization,
    chart: &Value,
    repository: &Repository,
) -> Result<Vec<Values>, Failure> {
    let mut read = |name: &str| {
        if paths::is_web_url(name) {
            kustomization.remotes.extend(paths::remote(name));
            return Err(Failure::Unsupported("a chart takes its values from a URL"));
        }
        let Located::File(file) = kustomization.locate(name, Role::Settings, repository) else {
            return Err(Failure::Unusable("a values file is missing"));
        };
        let values = file.read_settings();
        kustomization.consulted.push(file);
        values.map(Values::Document)
    };
    let of_file = match text(chart, "valuesFile") {
        "" => Values::InChart { path: "values.yaml".to_owned(), is_optional: true },
        name => read(name)?,
    };
    let inline = member(chart, "valuesInline");
    let mut values = match text(chart, "valuesMerge") {
        _ if inline.as_object().is_none_or(Map::is_empty) => vec![of_file],
        "replace" => vec![Values::Document(inline.clone())],
        "merge" => vec![Values::Document(inline.clone()), of_file],
        _ => vec![of_file, Values::Document(inline.clone())],
    };
    for name in texts(chart, "additionalValuesFiles") {
        values.push(read(name)?);
    }
    Ok(values)
}

fn text<'a>(settings: &'a Value, key: &str) -> &'a str {
    member(settings, key).as_str().unwrap_or_default()
}

fn list<'a>(settings: &'a Value, key: &str) -> &'a [Value] {
    member(settings, key).as_array().map(Vec::as_slice).unwrap_or_default()
}

fn texts<'a>(settings: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    list(settings, key).iter().filter_map(Value::as_str)
}

fn or<'a>(text: &'a str, otherwise: &'a str) -> &'a str {
    if text.is_empty() { otherwise } else { text }
}
