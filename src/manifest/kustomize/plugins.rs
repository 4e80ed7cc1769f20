//! The plug-ins that kustomizations list. kustomize runs only those that are built into it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::file::Kustomization;
use super::{edits, paths};
use crate::manifest::renderer::{Input, Located, Remote, Role};
use crate::manifest::repository::Repository;
use crate::policy::Json;
use crate::syntax::document;

/// The keys under which a kustomization lists the settings of plug-ins.
pub(super) const KEYS: [&str; 3] = ["generators", "transformers", "validators"];
/// The `apiVersion` of the plug-ins that are part of kustomize.
const BUILT_IN: &str = "builtin";
/// The kinds of the generators that decrypt Secrets.
const SECRET_GENERATORS: [&str; 2] = ["ksops", "SopsSecretGenerator"];
/// The keys with which a kustomization cannot change which files a plug-in's settings name.
const HARMLESS_KEYS: [&str; 8] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "namespace",
    "namePrefix",
    "nameSuffix",
];

/// Where the settings of some plug-ins are.
pub(super) enum Entry {
    File(Input),
    /// They are what the kustomization in this folder yields.
    Folder(PathBuf),
    InPlace(String),
}

/// What the plug-ins of some kustomizations read.
#[derive(Default)]
pub(super) struct PluginNeeds {
    pub files: Vec<Input>,
    pub remotes: Vec<Remote>,
    pub joins_names: bool,
    /// Whether one of them is no part of kustomize, and so may yield anything.
    pub has_foreign_generator: bool,
}

/// Whether the text of some replacements may cut values into parts.
pub(super) fn splits_values(text: &str) -> bool {
    paths::folded(text).contains("delimiter")
}

impl PluginNeeds {
    pub(super) fn of(parts: &[Arc<Kustomization>], repository: &Repository) -> Self {
        let mut needs = Self::default();
        for part in parts {
            for entry in &part.plugins {
                let texts = match entry {
                    Entry::File(file) => vec![file.read_text().unwrap_or_default()],
                    Entry::Folder(folder) => needs.texts_below(folder, parts),
                    Entry::InPlace(text) if paths::remote(text).is_some() => {
                        needs.add_unknown_remote();
                        continue;
                    }
                    Entry::InPlace(text) => vec![text.clone()],
                };
                for document in texts.iter().flat_map(|text| document::parse(text)) {
                    match document {
                        Ok(document) => needs.add(document.value, &part.folder, repository),
                        Err(_) => needs.add_unknown_remote(),
                    }
                }
            }
        }
        needs
    }

    /// Settings that nodegate does not see as kustomize will may name any URL.
    fn add_unknown_remote(&mut self) {
        self.remotes.push(Remote { host: String::new(), name: "plug-in settings".to_owned() });
    }

    /// The texts of the resources that the kustomization in `folder` joins.
    fn texts_below(&mut self, folder: &Path, parts: &[Arc<Kustomization>]) -> Vec<String> {
        let (mut waiting, mut seen, mut texts) = (vec![folder], HashSet::new(), Vec::new());
        while let Some(folder) = waiting.pop() {
            let part = parts.iter().find(|part| part.folder == folder);
            let Some(part) = part.filter(|_| seen.insert(folder)) else { continue };
            let mut keys = part.settings.as_object().into_iter().flat_map(Map::keys);
            let is_seen = part.remotes.is_empty() && part.charts.is_empty();
            if !is_seen || keys.any(|key| !HARMLESS_KEYS.contains(&key.as_str())) {
                self.add_unknown_remote();
            }
            let files = part.files.iter().chain(&part.borrowed);
            texts.extend(files.filter_map(|file| file.read_text().ok()));
            waiting.extend(part.included.iter().map(PathBuf::as_path));
        }
        texts
    }

    /// The files that settings name lie beside the kustomization that lists the plug-in, wherever
    /// the settings are written.
    fn add(&mut self, mut settings: Value, folder: &Path, repository: &Repository) {
        let items = settings.as_array().map_or(settings.list("items"), Vec::as_slice);
        items.iter().for_each(|item| self.add(item.clone(), folder, repository));
        let (version, kind) = (settings.text("apiVersion"), settings.text("kind"));
        self.has_foreign_generator |= kind == "HelmChartInflationGenerator"
            || !version.is_empty() && version != BUILT_IN && !kind.ends_with("List");
        self.joins_names |= splits_values(&settings.to_string());
        paths::visit_settings(&mut settings, &mut |name| {
            if paths::is_web_url(name) {
                return self.remotes.extend(paths::remote(name));
            }
            // kustomize itself refuses what is not in the copy.
            let named = repository.join(folder, Path::new(name));
            let located = named.and_then(|named| Input::locate(named, Role::Other, repository));
            if let Ok(Located::File(file)) = located {
                self.joins_names |= file.read_text().is_ok_and(|text| splits_values(&text));
                self.files.push(file);
            }
        });
    }
}

/// Takes out the generators that decrypt Secrets. A file of theirs that shows another kind of
/// object becomes a resource or a patch, as it is written.
pub(super) fn drop_secret_generators(
    kustomization: &mut Kustomization,
    settings: &mut Map<String, Value>,
    repository: &Repository,
) {
    let Some(Value::Array(entries)) = settings.get_mut("generators") else { return };
    let mut names = Vec::new();
    entries.retain(|entry| {
        let generators =
            secret_generators(entry.as_str().unwrap_or_default(), kustomization, repository);
        let Some(generators) = generators else { return true };
        for mut generator in generators {
            paths::visit_settings(&mut generator, &mut |name| names.push(name.clone()));
        }
        false
    });
    for name in names {
        let Located::File(file) = kustomization.locate(&name, Role::Other, repository) else {
            continue;
        };
        let documents = document::parse(&file.read_text().unwrap_or_default());
        let objects = || documents.iter().flatten().map(|document| &document.value);
        if !objects().any(is_of_another_kind) {
            kustomization.consulted.push(file);
        } else if let Some(patches) = objects().map(as_patch).collect::<Option<Vec<_>>>() {
            edits::append(settings, "patches", patches);
            kustomization.transforms = true;
            kustomization.consulted.push(file);
        } else {
            edits::append(settings, "resources", [name]);
        }
    }
}

/// The settings that `entry` stands for, if they are all those of generators of Secrets.
fn secret_generators(
    entry: &str,
    kustomization: &mut Kustomization,
    repository: &Repository,
) -> Option<Vec<Value>> {
    let named = repository.join(&kustomization.folder, Path::new(entry));
    let file = match named.and_then(|named| Input::locate(named, Role::Other, repository)) {
        Ok(Located::File(file)) => Some(file),
        _ => None,
    };
    let text = file.as_ref().map_or(Ok(entry.to_owned()), Input::read_text).ok()?;
    let generator = |document: Result<document::Document, _>| {
        document.ok().map(|it| it.value).filter(|it| SECRET_GENERATORS.contains(&it.text("kind")))
    };
    let generators = document::parse(&text).into_iter().map(generator).collect::<Option<_>>()?;
    kustomization.consulted.extend(file);
    Some(generators)
}

fn is_of_another_kind(object: &Value) -> bool {
    let kind = object.text("kind");
    let is_object = !kind.is_empty() && !object.name().is_empty();
    is_object && kind != "Secret" && !kind.starts_with("ENC[")
}

/// A generated object may be meant for the resource of its name, and is then no second one.
fn as_patch(object: &Value) -> Option<Value> {
    match object.annotation("kustomize.config.k8s.io/behavior")? {
        "merge" => Some(json!({"patch": object.to_string()})),
        "replace" => Some(as_replacement(object)),
        _ => None,
    }
}

/// kustomize ignores `$patch: replace` at the top of an object, so each field is replaced by itself.
fn as_replacement(object: &Value) -> Value {
    let fields = object.as_object().into_iter().flatten().filter(|(key, _)| *key != "metadata");
    let operations =
        fields.map(|(key, it)| json!({"op": "add", "path": format!("/{key}"), "value": it}));
    let [kind, namespace, name] = [object.text("kind"), object.namespace(), object.name()];
    json!({
        "target": {"kind": kind, "namespace": namespace, "name": regex::escape(name)},
        "patch": Value::from_iter(operations).to_string(),
    })
}
