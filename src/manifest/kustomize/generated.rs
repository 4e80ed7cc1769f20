//! The kustomization that Flux writes for a folder without one.
//! See `scanManifests` in `kustomize/kustomize_generator.go` of fluxcd/pkg, and its `sourceignore`.

use std::fs;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::{Map, Value};

use super::edits;
use super::file::{Kustomization, in_folder};
use crate::manifest::renderer::{Failure, Input, Located, Role};
use crate::manifest::repository::{Repository, is_ordinary};
use crate::policy::Json;
use crate::syntax::document;

const IGNORE_FILE: &str = ".sourceignore";
/// Those of Flux's default exclusions that can hold YAML.
const EXCLUDED: [&str; 12] = [
    ".github",
    ".circleci",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".flux.yaml",
];

struct Scan<'a> {
    kustomization: &'a mut Kustomization,
    repository: &'a Repository,
    /// One for each line of the `.sourceignore` files so far.
    of_files: Vec<Gitignore>,
    /// One for each line of the source's own list, which overrides the files.
    of_source: Vec<Gitignore>,
    resources: Vec<String>,
}

pub(super) fn settings(
    kustomization: &mut Kustomization,
    ignored: &[String],
    repository: &Repository,
) -> Result<Map<String, Value>, Failure> {
    let folder = kustomization.folder.clone();
    if !folder.is_dir() {
        return Err(Failure::Unusable("its folder does not exist"));
    }
    let of_source = patterns(repository.root(), &ignored.join("\n"));
    let mut scan =
        Scan { kustomization, repository, of_files: Vec::new(), of_source, resources: Vec::new() };
    let above = folder.ancestors().skip(1).take_while(|it| it.starts_with(repository.root()));
    Vec::from_iter(above).into_iter().rev().for_each(|above| scan.read_ignore_file(above));
    scan.read_ignore_file(&folder);
    scan.read_folder(&folder)?;
    let mut settings = Map::new();
    edits::append(&mut settings, "resources", scan.resources);
    Ok(settings)
}

/// Unlike in git, a later line brings a file back even if an earlier one has left out its folder.
/// So each line is matched by itself.
fn patterns(folder: &Path, text: &str) -> Vec<Gitignore> {
    let pattern = |line| GitignoreBuilder::new(folder).add_line(None, line).ok()?.build().ok();
    text.lines().filter_map(pattern).collect()
}

impl Scan<'_> {
    fn read_ignore_file(&mut self, folder: &Path) {
        let located = Input::locate(folder.join(IGNORE_FILE), Role::Other, self.repository);
        if let Ok(Located::File(file)) = located {
            self.of_files.extend(patterns(folder, &file.read_text().unwrap_or_default()));
            self.kustomization.consulted.push(file);
        }
    }

    fn is_ignored(&self, file: &Path) -> bool {
        let patterns = self.of_files.iter().chain(&self.of_source).rev();
        let mut verdicts = patterns
            .filter(|pattern| file.starts_with(pattern.path()))
            .map(|pattern| pattern.matched_path_or_any_parents(file, false));
        let inside = file.strip_prefix(self.repository.root()).unwrap_or(file);
        match verdicts.find(|verdict| !verdict.is_none()) {
            Some(verdict) => verdict.is_ignore(),
            None => inside.iter().any(|part| EXCLUDED.iter().any(|name| part == *name)),
        }
    }

    fn read_folder(&mut self, folder: &Path) -> Result<(), Failure> {
        let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
        entries.retain(|entry| is_ordinary(Path::new(&entry.file_name())));
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let inside = path.strip_prefix(&self.kustomization.folder).unwrap_or(&path);
            let name = format!("./{}", inside.display());
            if entry.file_type()?.is_dir() {
                self.read_ignore_file(&path);
                match in_folder(&path) {
                    Some(file) if !self.is_ignored(&file) => self.resources.push(name),
                    _ => self.read_folder(&path)?,
                }
            } else if (name.ends_with(".yaml") || name.ends_with(".yml")) && !self.is_ignored(&path)
            {
                self.add_file(name);
            }
        }
        Ok(())
    }

    fn add_file(&mut self, name: String) {
        match self.kustomization.locate(&name, Role::Other, self.repository) {
            Located::File(file) if file.read_text().is_ok_and(|text| holds_no_object(&text)) => {
                self.kustomization.consulted.push(file);
            }
            Located::File(_) => self.resources.push(name),
            Located::Folder(_) | Located::Missing => {}
        }
    }
}

/// A broken manifest is not passed over, because its objects would then seem to be deleted.
fn holds_no_object(text: &str) -> bool {
    let is_typed = |value: &Value| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().any(|item| !item.text("kind").is_empty())
    };
    let is_other = |document: &Result<document::Document, _>| {
        document.as_ref().is_ok_and(|document| !is_typed(&document.value))
    };
    !text.lines().any(|line| line.starts_with("kind:"))
        && document::parse(text).iter().all(is_other)
}
