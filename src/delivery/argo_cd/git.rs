//! The git generator, after Argo CD's `applicationset/generators/git.go`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::generator::Run;
use super::template::Syntax;
use super::{git_source, normalized};
use crate::delivery::Source;
use crate::delivery::paths::{self, Pattern, Star};
use crate::delivery::spec::{self, Switch, Text, non_empty};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Git {
    #[serde(rename = "repoURL")]
    repo_url: String,
    revision: Text,
    directories: Vec<Item>,
    files: Vec<Item>,
    path_param_prefix: String,
    values: BTreeMap<String, Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    path: String,
    exclude: Switch,
}

impl Git {
    fn source(&self) -> Source {
        git_source(&self.repo_url, &self.revision)
    }

    /// The folders in which it looks.
    pub(super) fn folders(&self) -> impl Iterator<Item = (Source, String)> {
        let wanted = self.directories.iter().chain(&self.files).filter(|it| !it.exclude.is_on());
        wanted.map(|item| (self.source(), paths::fixed_start(&item.path)))
    }

    pub(super) fn generate(&self, run: &Run<'_>) -> Result<Vec<Value>, String> {
        let mut all = Vec::new();
        if self.directories.is_empty() {
            for file in self.matching(&self.files, run, files_matching)? {
                let text = run.surroundings.read(&self.source(), &file);
                let malformed = || format!("{file} holds no parameters that can be read");
                let sets = match text.as_deref().and_then(spec::parse) {
                    Some(Value::Array(sets)) if sets.iter().all(Value::is_object) => sets,
                    Some(set) if set.is_object() => vec![set],
                    _ => return Err(malformed()),
                };
                for set in sets {
                    let name = paths::file_name(&file);
                    all.push(self.parameters(set, paths::parent(&file), Some(name), run)?);
                }
            }
        }
        for folder in self.matching(&self.directories, run, folders_matching)? {
            all.push(self.parameters(json!({}), &folder, None, run)?);
        }
        Ok(all)
    }

    /// What one of `items` includes and none excludes.
    fn matching(
        &self,
        items: &[Item],
        run: &Run<'_>,
        choose: fn(&str, &BTreeSet<String>) -> Vec<String>,
    ) -> Result<BTreeSet<String>, String> {
        if items.iter().any(|item| spec::is_unfilled(&item.path)) {
            return Err("the path of its git generator depends on what is not in view".into());
        }
        let (excluded, included): (Vec<_>, Vec<_>) =
            items.iter().partition(|it| it.exclude.is_on());
        let mut files = BTreeSet::new();
        for item in &included {
            // A pattern without wildcards may name a file.
            let pattern = paths::clean(&item.path);
            let start = paths::fixed_start(&pattern);
            let is_file =
                start == pattern && run.surroundings.read(&self.source(), &start).is_some();
            let listed = if is_file {
                Some(vec![start])
            } else {
                run.surroundings.files(&self.source(), &start)
            };
            files.extend(listed.ok_or("the repository of its git generator is not at hand")?);
        }
        run.templates.charge(files.len().saturating_mul(items.len()))?;
        let chosen = |items: Vec<&Item>| {
            BTreeSet::from_iter(items.iter().flat_map(|it| choose(&it.path, &files)))
        };
        Ok(&chosen(included) - &chosen(excluded))
    }

    fn parameters(
        &self,
        set: Value,
        folder: &str,
        file: Option<&str>,
        run: &Run<'_>,
    ) -> Result<Value, String> {
        let folder = non_empty(folder).unwrap_or(".");
        let base = paths::file_name(folder);
        let mut names =
            vec![("basename", base.to_owned()), ("basenameNormalized", normalized(base))];
        names.extend(
            file.iter().flat_map(|it| {
                [("filename", (*it).into()), ("filenameNormalized", normalized(it))]
            }),
        );
        let prefix = non_empty(&self.path_param_prefix);
        let mut parameters = run.templates.shaped(set);
        let members = parameters.as_object_mut().ok_or("its parameters are no map")?;
        if run.templates.syntax == Syntax::Plain {
            let key = prefix.map_or("path".into(), |prefix| format!("{prefix}.path"));
            let segments = folder.split('/').enumerate();
            members.extend(segments.map(|(at, it)| (format!("{key}[{at}]"), it.into())));
            members
                .extend(names.into_iter().map(|(name, it)| (format!("{key}.{name}"), it.into())));
            members.insert(key, folder.into());
        } else {
            let mut path = json!({"path": folder, "segments": Vec::from_iter(folder.split('/'))});
            spec::merge(&mut path, names.into_iter().collect());
            let value = if prefix.is_some() { json!({"path": path}) } else { path };
            members.insert(prefix.unwrap_or("path").into(), value);
        }
        run.templates.with_values(parameters, &self.values)
    }
}

/// By default Argo CD asks `git ls-files`, for which `*` matches slashes too, and a folder stands
/// for its files.
fn files_matching(pattern: &str, files: &BTreeSet<String>) -> Vec<String> {
    let pattern = paths::clean(pattern);
    let glob = Pattern::new(&pattern, Star::CrossesFolders);
    let matches = |file: &&String| glob.matches(file) || paths::within(&pattern, file).is_some();
    files.iter().filter(matches).cloned().collect()
}

/// Hidden folders are left out (`GetGitDirectories`).
fn folders_matching(pattern: &str, files: &BTreeSet<String>) -> Vec<String> {
    let glob = Pattern::new(pattern, Star::StaysInFolder);
    let folders = BTreeSet::from_iter(files.iter().flat_map(|file| paths::ancestors(file)));
    let is_shown = |folder: &str| !folder.split('/').any(|it| it.is_empty() || it.starts_with('.'));
    folders.into_iter().filter(|it| is_shown(it) && glob.matches(it)).map(str::to_owned).collect()
}
