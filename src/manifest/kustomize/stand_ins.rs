//! Generators whose settings stand for what they would make, as those of OpenShift's ZTP can. The
//! settings become a resource, and the engine says which of their edits may destroy machines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::file::{Kustomization, is_kustomization};
use super::{edits, paths};
use crate::delivery;
use crate::engine::{hides_machines, is_about_machines, is_machine_manifest};
use crate::manifest::relevance::mentions_machines_or_deliverer;
use crate::manifest::renderer::{Input, Located, Role};
use crate::manifest::repository::Repository;
use crate::manifest::walk;
use crate::policy::Json;
use crate::syntax::document;

const POLICY_GROUP: &str = "policy.open-cluster-management.io";
/// The one template of a SiteConfig that has nothing to do with the cluster's machines.
const ADD_ONS: &str = "KlusterletAddonConfig";

/// Moves such generators to the resources.
pub(super) fn take(
    kustomization: &mut Kustomization,
    settings: &mut Map<String, Value>,
    repository: &Repository,
) {
    let Some(Value::Array(entries)) = settings.get_mut("generators") else { return };
    let place = Place { folder: kustomization.folder.clone(), repository };
    let mut names = Vec::new();
    entries.retain(|entry| {
        let name = entry.as_str().unwrap_or_default();
        let Some(generators) = place.generators(name) else { return true };
        let mut stands_in = true;
        for generator in &generators {
            let files = place.files_about_machines(generator);
            let is_judged = is_about_machines(generator.group()) && hides_machines(generator);
            stands_in &= is_judged || files.is_empty();
            kustomization.consulted.extend(files);
        }
        names.extend(stands_in.then(|| name.to_owned()));
        !stands_in
    });
    if !names.is_empty() {
        kustomization.has_stand_ins = true;
        edits::append(settings, "resources", names);
    }
}

/// Whether a patch may be meant for an object that a stand-in does not show.
pub(super) fn hide_patches(parts: &[Arc<Kustomization>]) -> bool {
    let patches = |(key, member): (&String, &Value)| {
        let key = paths::folded(key);
        (key.starts_with("patch") || key == "replacements" || key == "transformers")
            && member.as_array().is_some_and(|it| !it.is_empty())
    };
    let mut members = parts.iter().filter_map(|part| part.settings.as_object()).flatten();
    parts.iter().any(|part| part.has_stand_ins) && members.any(patches)
}

/// The folder in which kustomize would run the generators.
struct Place<'a> {
    folder: PathBuf,
    repository: &'a Repository,
}

impl Place<'_> {
    fn locate(&self, name: &Path) -> Option<Located> {
        let named = self.repository.join(&self.folder, name).ok()?;
        Input::locate(named, Role::Unfollowed, self.repository).ok()
    }

    fn file(&self, name: &Path) -> Option<Input> {
        if let Located::File(file) = self.locate(name)? { Some(file) } else { None }
    }

    /// The settings in a file, if they are all of kinds that can stand in.
    fn generators(&self, name: &str) -> Option<Vec<Value>> {
        let can_stand_in = |it: &Value| match it.text("kind") {
            "PolicyGenerator" => it.group() == POLICY_GROUP,
            kind => {
                is_about_machines(it.group()) && (kind == "PolicyGenTemplate" || hides_machines(it))
            }
        };
        let documents = document::parse(&self.file(Path::new(name))?.read_text().ok()?);
        documents.into_iter().map(|it| Some(it.ok()?.value).filter(can_stand_in)).collect()
    }

    /// Extra manifests are not among them, since only an installation reads those.
    fn files_about_machines(&self, generator: &Value) -> Vec<Input> {
        let sources = generator.list("spec.sourceFiles").iter();
        let sources = sources.map(|it| Path::new("source-crs").join(it.text("fileName")));
        let manifests = generator.list("policies").iter().flat_map(|it| it.list("manifests"));
        let wrapped = sources.chain(manifests.map(|it| it.text("path").into()));
        let may_matter = |file: &Input| {
            is_kustomization(file.named())
                || file.read_text().ok().is_none_or(|text| may_make_machines(&text))
        };
        let wrapped = wrapped.flat_map(|name| self.files_at(&name)).filter(may_matter);
        let templates =
            templates_of(generator.at("spec")).filter_map(|it| self.file(Path::new(it)));
        wrapped.chain(templates).collect()
    }

    fn files_at(&self, name: &Path) -> Vec<Input> {
        let Some(Located::Folder(folder)) = self.locate(name) else {
            return Vec::from_iter(self.file(name));
        };
        let located = walk::all_files(&folder, self.repository)
            .into_iter()
            .map(|real| Input::locate(real, Role::Unfollowed, self.repository));
        located
            .filter_map(|it| if let Ok(Located::File(it)) = it { Some(it) } else { None })
            .collect()
    }
}

/// Many kinds of a group with machines make none, such as the settings of KubeVirt's operator.
fn may_make_machines(text: &str) -> bool {
    let does = |object: &Value| {
        is_machine_manifest(object) || hides_machines(object) || delivery::is_mentioned(text)
    };
    let documents = || document::parse(text).into_iter();
    mentions_machines_or_deliverer(text)
        && documents().any(|document| {
            document.ok().is_none_or(|it| it.value.text("kind").is_empty() || does(&it.value))
        })
}

/// The files that shape the objects of a SiteConfig. See `CrTemplateSearch` and `BiosFileSearch` in
/// `ztp/siteconfig-generator` of openshift-kni/cnf-features-deploy.
fn templates_of(site: &Value) -> impl Iterator<Item = &str> {
    let clusters = site.list("clusters");
    let nodes = clusters.iter().flat_map(|cluster| cluster.list("nodes"));
    [site].into_iter().chain(clusters).chain(nodes).flat_map(|level| {
        let templates = level.at("crTemplates").as_object().into_iter().flatten();
        let templates = templates.filter(|(kind, _)| *kind != ADD_ONS).map(|(_, path)| path);
        templates.chain([level.at("biosConfigRef.filePath")]).filter_map(Value::as_str)
    })
}
