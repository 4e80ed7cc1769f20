//! Running `helm template` on the copy of a chart.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::archive::{self, Entry};
use super::chart::is_packed;
use super::program::{self, TOOLS};
use super::{Installation, Installer, unsteady};
use crate::delivery::Values;
use crate::manifest::input;
use crate::manifest::renderer::{Failure, Role, Scratch, Session, Workshop};

/// The minor versions of Kubernetes that are tried in turn, until the chart's `kubeVersion` is met.
const MINOR_VERSIONS: [u8; 20] =
    [34, 35, 33, 36, 32, 37, 31, 38, 30, 39, 40, 29, 28, 27, 26, 25, 24, 23, 22, 21];
const WRONG_VERSION: &str = "the chart does not allow that version of Kubernetes";

/// Phrases of helm's errors, each with what it means. The first that is found counts. Its own
/// errors quote values, any of which may be secret, so none of its text is passed on.
const CAUSES: &[(&[&str], &str)] = &[
    (&["unknown flag"], "helm is older than 3.16"),
    (&["chart requires kubeVersion"], WRONG_VERSION),
    (&["execution error at"], "the chart refuses its values, or lacks one that it requires"),
    (&["YAML parse error"], "a template gives something that is not YAML"),
    (&["parse error at", "parse error in"], "a template cannot be parsed"),
    (&["nil pointer evaluating"], "a template reads a value that is not set"),
    (&["executing \""], "a template fails with these values"),
    (&["missing in charts/"], "a dependency is missing"),
    (&["library charts"], "it is a library chart"),
    (&["release name"], "the name of the release is not valid"),
    (&["failed parsing --set"], "a parameter cannot be parsed"),
    (&["failed to parse", "cannot load values"], "its values cannot be parsed"),
    (&["Chart.yaml", "chart.metadata"], "a Chart.yaml is missing or not valid"),
];

pub(super) fn render(
    installation: &Installation,
    workshop: &Workshop<'_>,
) -> Result<String, Failure> {
    let session = workshop.open(TOOLS)?;
    let mut entries = write_chart(installation, &session.scratch, workshop)?;
    let mut options = options(installation);
    let mut given = Vec::new();
    for (index, values) in installation.release.values.iter().enumerate() {
        let bytes = match values {
            Values::Document(values) => values.to_string().into_bytes(),
            Values::InChart { path, is_optional } => {
                match values_file(installation, path, &entries)? {
                    Some(bytes) => bytes,
                    None if *is_optional => continue,
                    None => return Err(Failure::Unusable("a values file is missing")),
                }
            }
            Values::Set(setting) | Values::SetString(setting) => {
                let name = if matches!(values, Values::Set(_)) { "set" } else { "set-string" };
                // helm applies these after all files, which is where Flux and Argo CD put them.
                options.push(format!("--{name}={setting}").into());
                given.push(setting.clone().into_bytes());
                continue;
            }
        };
        let file = session.scratch.write(Path::new(&format!("values-{index}.yaml")), &bytes)?;
        options.push(program::path_option("values", file));
        given.push(bytes);
    }
    let objects = run(installation, &session, &options)?;
    entries
        .extend(given.into_iter().map(|bytes| Entry { path: "given/values.yaml".into(), bytes }));
    unsteady::check(installation, &entries, &objects)?;
    Ok(objects)
}

/// Writes the copy, and returns its files that may be templates, and all that its archives hold.
fn write_chart(
    installation: &Installation,
    scratch: &Scratch,
    workshop: &Workshop<'_>,
) -> Result<Vec<Entry>, Failure> {
    let mut entries = Vec::new();
    for file in &installation.chart.files {
        scratch.copy(&file.input, &file.place)?;
        let bytes = read(file.input.real());
        if is_packed(&file.place) {
            entries.extend(archive::unpack(&bytes?, &file.place)?);
        } else if let Ok(bytes) = bytes
            && (file.input.role() == Role::Template || bytes.windows(2).any(|it| it == b"{{"))
        {
            entries.push(Entry { path: file.place.clone(), bytes });
        }
    }
    for fetched in &installation.chart.fetched {
        let archive = fetched.chart.fetch(workshop)?;
        scratch.write(&fetched.place, &archive)?;
        entries.extend(archive::unpack(&archive, &fetched.place)?);
    }
    Ok(entries)
}

fn read(real: &Path) -> Result<Vec<u8>, Failure> {
    input::read(fs::File::open(real)).map_err(|error| Failure::NotCopied(error.message))
}

fn values_file(
    installation: &Installation,
    path: &str,
    entries: &[Entry],
) -> Result<Option<Vec<u8>>, Failure> {
    if let Some(file) = installation.values_files.get(path) {
        return read(file.real()).map(Some);
    }
    let path = installation.chart.place.join(path);
    Ok(entries.iter().find(|entry| entry.path == path).map(|entry| entry.bytes.clone()))
}

/// Each option has its value after `=`, where no text of the user's can become another option.
fn options(installation: &Installation) -> Vec<OsString> {
    let release = &installation.release;
    // A `$ref` in a schema would make helm read any file or URL.
    let mut options = vec!["--skip-schema-validation".to_owned()];
    if !release.namespace.is_empty() {
        options.push(format!("--namespace={}", release.namespace));
    }
    options.extend(release.includes_crds.then(|| "--include-crds".to_owned()));
    options.extend(release.api_versions.iter().map(|version| format!("--api-versions={version}")));
    if let Installer::Kustomize { skips_hooks, skips_tests } = installation.installer {
        options.extend(skips_hooks.then(|| "--no-hooks".to_owned()));
        options.extend(skips_tests.then(|| "--skip-tests".to_owned()));
    }
    options.into_iter().map(OsString::from).collect()
}

fn run(
    installation: &Installation,
    session: &Session,
    options: &[OsString],
) -> Result<String, Failure> {
    let release = &installation.release;
    let chart = session.scratch.place_of(&installation.chart.place)?;
    let name = if release.name.is_empty() { "release-name" } else { &release.name };
    let attempt = |version: &str| {
        let start = [session.tool.verb.into(), format!("--kube-version={version}").into()];
        let end = ["--".into(), name.into(), chart.clone().into()];
        program::run(session, &[&start, options, &end].concat(), |complaint| {
            Failure::Unusable(complaint.meaning(CAUSES).unwrap_or("helm refuses it"))
        })
    };
    if let Some(version) = release.kubernetes_version.as_ref().filter(|it| !it.is_empty()) {
        return attempt(version);
    }
    let is_final = |outcome: &Result<String, Failure>| {
        !matches!(outcome, Err(Failure::Rejected { cause, .. })
            if matches!(**cause, Failure::Unusable(WRONG_VERSION)))
    };
    let mut outcomes = MINOR_VERSIONS.iter().map(|minor| attempt(&format!("1.{minor}.0")));
    outcomes.find(is_final).unwrap_or(Err(Failure::Unusable(WRONG_VERSION)))
}
