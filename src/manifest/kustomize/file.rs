//! One kustomization, and the files and folders that it names.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::manifest::renderer::{FileFault, Input, Located, Refused, Role};
use crate::manifest::repository::{Refusal, Repository};
use crate::policy::Json;
use crate::syntax::document;

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// The keys that only say what the file is.
const HEADER_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

pub(super) fn is_kustomization(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name))
}

fn all_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).filter(|path| path.symlink_metadata().is_ok())
}

pub(super) fn in_folder(folder: &Path) -> Option<PathBuf> {
    all_in(folder).next()
}

/// The role of the files that are named under `key`.
fn role_under(key: &str) -> Role {
    match key.to_ascii_lowercase().as_str() {
        "resources" | "bases" | "components" => Role::Resource,
        key if key.starts_with("patch") => Role::Patch,
        _ => Role::Other,
    }
}

#[derive(Default)]
pub(super) struct Kustomization {
    /// The real path of its folder.
    pub folder: PathBuf,
    pub path: PathBuf,
    /// What the file says, with each included folder named by its real path from here.
    pub settings: Value,
    pub files: Vec<Input>,
    /// The real paths of the folders that it includes.
    pub included: Vec<PathBuf>,
    pub refused: Vec<Refused>,
    /// Why the file itself cannot be read.
    pub fault: Option<FileFault>,
    /// Whether building it gives more than its resources as they are written.
    pub transforms: bool,
}

impl Kustomization {
    pub(super) fn read(folder: &Path, repository: &Repository) -> Self {
        let path = in_folder(folder).unwrap_or_default();
        let mut this = Self { folder: folder.to_owned(), path, ..Self::default() };
        let mut settings = match this.parse(repository) {
            Ok(settings) => settings,
            Err(fault) => return Self { fault: Some(fault), ..this },
        };
        for (key, member) in settings.as_object_mut().into_iter().flatten() {
            let role = role_under(key);
            this.transforms |= role != Role::Resource && !HEADER_KEYS.contains(&key.as_str());
            this.add_member(member, role, repository);
        }
        Self { settings, ..this }
    }

    pub(super) fn is_component(&self) -> bool {
        self.settings.text("kind") == "Component"
    }

    fn parse(&mut self, repository: &Repository) -> Result<Value, FileFault> {
        if all_in(&self.folder).count() > 1 {
            return Err(FileFault::Unusable("is one of several kustomizations in its folder"));
        }
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let located = Input::locate(self.path.clone(), Role::Other, repository);
        let Located::File(file) = self.unless_refused(&name, located) else {
            return Err(FileFault::Unusable("cannot be read"));
        };
        let first = |text: String| document::parse(&text).into_iter().next().transpose();
        let document = file.read_text().and_then(first).map_err(FileFault::Malformed)?;
        Ok(document.map(|document| document.value).unwrap_or_default())
    }

    /// kustomize takes a folder only from a list at the top. Any such list counts here, whatever
    /// its key, because kustomize also takes keys in other spellings.
    fn add_member(&mut self, member: &mut Value, role: Role, repository: &Repository) {
        let Value::Array(items) = member else { return self.add_files(member, role, repository) };
        for item in items {
            match item {
                Value::String(entry) => self.add_entry(entry, role, repository),
                _ => self.add_files(item, role, repository),
            }
        }
    }

    fn add_entry(&mut self, entry: &mut String, role: Role, repository: &Repository) {
        let is_local_url =
            entry.to_ascii_lowercase().trim_start_matches("git::").starts_with("file:");
        let named = repository.join(&self.folder, Path::new(entry));
        let named = if is_local_url { Err(Refusal::Outside) } else { named };
        let located = named.and_then(|named| Input::locate(named, role, repository));
        match self.unless_refused(entry, located) {
            Located::File(file) => self.files.push(file),
            Located::Folder(real) => {
                *entry = relative_path(&self.folder, &real).to_string_lossy().into_owned();
                match in_folder(&real) {
                    Some(_) => self.included.push(real),
                    None => self.transforms = true,
                }
            }
            // It may be a remote base, or a patch that is written in place.
            Located::Missing => self.transforms = true,
        }
    }

    fn add_files(&mut self, settings: &Value, role: Role, repository: &Repository) {
        for found in self.files_named_in(settings, role, repository) {
            match found {
                Ok(file) => self.files.push(file),
                Err(refused) => self.refused.push(refused),
            }
        }
    }

    /// Any text in `settings` may name a file, as `NAME` or as a generator's `KEY=NAME`. Most texts
    /// do not, so one that only looks like a path to the outside is no fault.
    pub(super) fn files_named_in(
        &self,
        settings: &Value,
        role: Role,
        repository: &Repository,
    ) -> Vec<Result<Input, Refused>> {
        let mut texts = Vec::new();
        gather_texts(settings, &mut texts);
        let after_key = texts.iter().filter_map(|text| text.split_once('=')).map(|(_, name)| name);
        let file = |name: &str| {
            let named = repository.join(&self.folder, Path::new(name)).ok()?;
            match Input::locate(named, role, repository) {
                Ok(Located::File(file)) => Some(Ok(file)),
                Ok(Located::Folder(_) | Located::Missing) => None,
                Err(refusal) => Some(Err(self.refusal_of(name, refusal))),
            }
        };
        texts.iter().copied().chain(after_key).filter_map(file).collect()
    }

    /// Notes a refusal of `name`, which then counts as missing.
    fn unless_refused(&mut self, name: &str, located: Result<Located, Refusal>) -> Located {
        located.unwrap_or_else(|refusal| {
            self.refused.push(self.refusal_of(name, refusal));
            Located::Missing
        })
    }

    fn refusal_of(&self, name: &str, refusal: Refusal) -> Refused {
        Refused { definition: self.path.clone(), name: name.to_owned(), refusal }
    }
}

fn gather_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| gather_texts(item, texts)),
        Value::Object(members) => members.values().for_each(|member| gather_texts(member, texts)),
        _ => {}
    }
}

/// The relative path from one real path to another. It starts with `.`, so it is never a URL.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    Path::new(".").components().chain(up).chain(to.components().skip(shared)).collect()
}
