//! One kustomization, and the files and folders that it names.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{charts, edits, generated, paths, plugins, stand_ins};
use crate::delivery::Overlay;
use crate::manifest::helm::Installation;
use crate::manifest::renderer::{Failure, FileFault, Input, Located, Refused, Remote, Role};
use crate::manifest::repository::{Refusal, Repository};
use crate::policy::Json;

const NAMES: [&str; 3] = [USUAL_NAME, "kustomization.yml", "Kustomization"];
pub(super) const USUAL_NAME: &str = "kustomization.yaml";
/// The keys that only say what the file is, or join resources.
const PLAIN_KEYS: [&str; 6] =
    ["apiVersion", "kind", "metadata", "resources", "bases", "components"];
/// kustomize leaves an object with this annotation out of its result.
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
/// The folder, beside the copy of a kustomization, for the files that nodegate brings there.
pub(super) const ANNEX: &str = ".nodegate-annex";

pub(in crate::manifest) fn is_kustomization(path: &Path) -> bool {
    NAMES.iter().any(|name| path.ends_with(name))
}

fn all_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).filter(|path| path.symlink_metadata().is_ok())
}

pub(in crate::manifest) fn in_folder(folder: &Path) -> Option<PathBuf> {
    all_in(folder).next()
}

/// The role of the files that are named under a folded key.
fn role_under(key: &str) -> Role {
    match key {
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
    /// What its copy says. Each file and folder is named by where it lies in the copy.
    pub settings: Value,
    /// The files that only nodegate reads, the kustomization itself first.
    pub consulted: Vec<Input>,
    /// The files that it names in its own folder.
    pub files: Vec<Input>,
    /// The files that it names elsewhere in the repository. Their copies lie in the [`ANNEX`], so
    /// that kustomize can go on refusing every file outside the folder.
    pub borrowed: Vec<Input>,
    /// The real paths of the folders that it includes.
    pub included: Vec<PathBuf>,
    /// The settings of the plug-ins that it lists.
    pub plugins: Vec<plugins::Entry>,
    pub charts: Vec<Installation>,
    /// The real paths of those charts that lie in the repository.
    pub chart_folders: Vec<PathBuf>,
    pub remotes: Vec<Remote>,
    pub refused: Vec<Refused>,
    /// Why it cannot be built, if that is known beforehand.
    pub fault: Option<Failure>,
    /// Whether building it gives more than its resources as they are written.
    pub transforms: bool,
    pub joins_names: bool,
    /// Whether the settings of a generator stand for the objects that it would make.
    pub has_stand_ins: bool,
}

impl Kustomization {
    pub(super) fn read(folder: &Path, overlay: Option<&Overlay>, repository: &Repository) -> Self {
        let path = in_folder(folder).unwrap_or_else(|| folder.join(USUAL_NAME));
        let mut this = Self { folder: folder.to_owned(), path, ..Self::default() };
        if let Err(failure) = this.fill(overlay, repository) {
            this.fault = Some(failure);
        }
        this
    }

    pub(super) fn is_component(&self) -> bool {
        self.settings.text("kind") == "Component"
    }

    fn fill(&mut self, overlay: Option<&Overlay>, repository: &Repository) -> Result<(), Failure> {
        let mut settings = match overlay {
            Some(overlay) if overlay.generates && in_folder(&self.folder).is_none() => {
                generated::settings(self, &overlay.ignored, repository)?
            }
            _ => self.parse(repository)?,
        };
        if let Some(overlay) = overlay {
            edits::apply(&mut settings, &overlay.edits);
        }
        stand_ins::take(self, &mut settings, repository);
        let is_empty = |it: &Value| it.is_null() || it.as_array().is_some_and(Vec::is_empty);
        self.transforms =
            settings.iter().any(|(key, it)| !PLAIN_KEYS.contains(&key.as_str()) && !is_empty(it));
        plugins::drop_secret_generators(self, &mut settings, repository);
        for (key, member) in &mut settings {
            self.add_member(&paths::folded(key), member, repository);
        }
        let outcome = charts::take(self, &mut settings, repository);
        // kustomize refuses a kustomization that says nothing, but not an empty list.
        edits::append(&mut settings, "resources", Vec::<Value>::new());
        self.settings = Value::Object(settings);
        outcome
    }

    fn parse(&mut self, repository: &Repository) -> Result<Map<String, Value>, Failure> {
        let path = self.path.clone();
        let fault =
            |why| Failure::FaultyFile { file: path.clone(), fault: FileFault::Unusable(why) };
        match all_in(&self.folder).count() {
            0 => return Err(fault("does not exist")),
            1 => {}
            _ => return Err(fault("is one of several kustomizations in its folder")),
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Located::File(file) = self.locate(&name, Role::Settings, repository) else {
            return Err(fault("cannot be read"));
        };
        let settings = file.read_settings();
        self.consulted.push(file);
        match settings? {
            Value::Object(settings) => Ok(settings),
            Value::Null => Ok(Map::new()),
            _ => Err(fault("is not a mapping")),
        }
    }

    fn add_member(&mut self, key: &str, member: &mut Value, repository: &Repository) {
        self.joins_names |= key == "vars" && !member.is_null()
            || key == "replacements" && plugins::splits_values(&member.to_string());
        paths::visit_member(key, member, &mut |name| self.add_name(key, name, repository));
    }

    /// Follows one name under a folded `key`, and changes it to the name in the copy.
    fn add_name(&mut self, key: &str, name: &mut String, repository: &Repository) {
        let remote = paths::remote(name);
        let takes_folders = role_under(key) == Role::Resource || plugins::KEYS.contains(&key);
        let located = match paths::is_web_url(name) {
            true => Located::Missing,
            false => self.locate(name, role_under(key), repository),
        };
        let plugin = match located {
            Located::File(file) => {
                self.transforms = self.transforms
                    || file.read_text().is_ok_and(|text| text.contains(LOCAL_CONFIG));
                self.joins_names |= key == "replacements"
                    && file.read_text().is_ok_and(|text| plugins::splits_values(&text));
                *name = self.name_in_copy(&file, repository).to_string_lossy().into_owned();
                let is_own = file.named().starts_with(&self.folder);
                if is_own { &mut self.files } else { &mut self.borrowed }.push(file.clone());
                plugins::Entry::File(file)
            }
            Located::Folder(real) if takes_folders && remote.is_none() => {
                *name = relative_path(&self.folder, &real).to_string_lossy().into_owned();
                match in_folder(&real) {
                    Some(_) => self.included.push(real.clone()),
                    None => self.transforms = true,
                }
                plugins::Entry::Folder(real)
            }
            // It is remote, or missing, or something that is written in place.
            _ => {
                self.transforms = true;
                self.remotes.extend(remote);
                plugins::Entry::InPlace(name.clone())
            }
        };
        if plugins::KEYS.contains(&key) {
            self.plugins.push(plugin);
        }
    }

    /// The path from the copy of the folder to the copy of a file that it names.
    pub(super) fn name_in_copy(&self, file: &Input, repository: &Repository) -> PathBuf {
        let named = file.named();
        match named.strip_prefix(&self.folder) {
            // With this start, it is never a URL.
            Ok(inside) => Path::new(".").join(inside),
            Err(_) => Path::new(ANNEX).join(named.strip_prefix(repository.root()).unwrap_or(named)),
        }
    }

    /// What `name` leads to from the folder. A refusal is noted, and then counts as missing.
    pub(super) fn locate(&mut self, name: &str, role: Role, repository: &Repository) -> Located {
        let named = repository.join(&self.folder, Path::new(name));
        let named = if paths::is_local_url(name) { Err(Refusal::Outside) } else { named };
        named.and_then(|named| Input::locate(named, role, repository)).unwrap_or_else(|refusal| {
            let definition = self.path.clone();
            self.refused.push(Refused { definition, name: name.to_owned(), refusal });
            Located::Missing
        })
    }
}

/// The relative path from one real path to another. It starts with `.`, so it is never a URL.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    Path::new(".").components().chain(up).chain(to.components().skip(shared)).collect()
}
