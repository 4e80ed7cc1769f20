//! Kustomizations: which files they use, and building them with the user's own program.
//!
//! kustomize never sees the repository. It builds a copy that holds only the files which were
//! found to lie inside, with each kustomization written anew from what nodegate has read of it.

mod build;
mod charts;
mod edits;
mod failure;
mod file;
mod generated;
mod paths;
mod plugins;
mod stand_ins;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use self::build::post_render;
use self::file::Kustomization;
pub(super) use self::file::{in_folder, is_kustomization};
use self::plugins::PluginNeeds;
use super::helm::Installation;
use super::renderer::{Failure, Input, Recipe, Refused, Remote, Workshop};
use super::repository::Repository;
use crate::delivery::Overlay;

const DEEPEST: usize = 100;
/// kustomize builds a folder once for each way that leads to it, so a few can take for ever.
const MOST_BUILDS: usize = 10_000;

#[derive(Default)]
pub(super) struct Kustomize {
    /// Every kustomization that has been read without edits, by the real path of its folder.
    known: HashMap<PathBuf, Arc<Kustomization>>,
}

/// A kustomization with all that it includes.
#[derive(Default)]
struct Stack {
    /// Each kustomization once, and before those that it includes.
    parts: Vec<Arc<Kustomization>>,
    /// Why they cannot be built together, if it is so.
    tangle: Option<&'static str>,
    /// How many builds each folder takes. It is `None` while the folder's own are being counted.
    builds: HashMap<PathBuf, Option<usize>>,
    plugins: PluginNeeds,
}

impl Kustomize {
    /// Reads the kustomization in `folder`, a real path, with all those that it includes.
    /// `overlay` is what Flux or Argo CD makes of it.
    pub(super) fn recipe(
        &mut self,
        folder: &Path,
        overlay: Option<&Overlay>,
        repository: &Repository,
    ) -> Box<dyn Recipe> {
        let own = match overlay {
            Some(_) => Arc::new(Kustomization::read(folder, overlay, repository)),
            None => self.get(folder, repository),
        };
        let mut stack = Stack::default();
        if self.add(&mut stack, own, repository, 0) > MOST_BUILDS {
            stack.tangle = Some("its folders are included over 10,000 times");
        }
        stack.plugins = PluginNeeds::of(&stack.parts, repository);
        Box::new(stack)
    }

    fn get(&mut self, folder: &Path, repository: &Repository) -> Arc<Kustomization> {
        let known = self.known.entry(folder.to_owned());
        known.or_insert_with(|| Arc::new(Kustomization::read(folder, None, repository))).clone()
    }

    /// Adds `part` and what it includes to `stack`, and returns how many builds it takes.
    fn add(
        &mut self,
        stack: &mut Stack,
        part: Arc<Kustomization>,
        repository: &Repository,
        depth: usize,
    ) -> usize {
        match stack.builds.get(&part.folder) {
            Some(Some(builds)) => return *builds,
            Some(None) => stack.tangle = Some("its folders include each other in a circle"),
            None if depth > DEEPEST => stack.tangle = Some("its folders are nested over 100 deep"),
            None => {
                stack.parts.push(part.clone());
                stack.builds.insert(part.folder.clone(), None);
                let inner = part.included.iter().map(|folder| {
                    let next = self.get(folder, repository);
                    self.add(stack, next, repository, depth + 1)
                });
                let builds = inner.fold(1, usize::saturating_add);
                stack.builds.insert(part.folder.clone(), Some(builds));
                return builds;
            }
        }
        0
    }
}

impl Stack {
    /// The kustomization that includes all the others.
    fn own(&self) -> Option<&Kustomization> {
        self.parts.first().map(Arc::as_ref)
    }

    fn charts(&self) -> impl Iterator<Item = &Installation> {
        self.parts.iter().flat_map(|part| &part.charts)
    }

    /// What kustomize itself fetches.
    fn remote_bases(&self) -> Vec<&Remote> {
        self.parts.iter().flat_map(|part| &part.remotes).chain(&self.plugins.remotes).collect()
    }

    /// Whether kustomize cannot get as far as to build it.
    fn is_broken(&self) -> bool {
        self.tangle.is_some() || self.parts.iter().any(|part| part.fault.is_some())
    }
}

impl Recipe for Stack {
    fn inputs(&self) -> Vec<&Input> {
        let of_parts = self.parts.iter().flat_map(|part| {
            let of_charts = part.charts.iter().flat_map(Recipe::inputs);
            part.consulted.iter().chain(&part.files).chain(&part.borrowed).chain(of_charts)
        });
        of_parts.chain(&self.plugins.files).collect()
    }

    fn refused(&self) -> Vec<&Refused> {
        let own = self.parts.iter().flat_map(|part| &part.refused);
        own.chain(self.charts().flat_map(Recipe::refused)).collect()
    }

    fn included(&self) -> Vec<&Path> {
        let own =
            self.parts.iter().flat_map(|part| part.included.iter().chain(&part.chart_folders));
        own.map(PathBuf::as_path).chain(self.charts().flat_map(Recipe::included)).collect()
    }

    fn is_fragment(&self) -> bool {
        self.own().is_some_and(Kustomization::is_component)
    }

    fn remotes(&self) -> Vec<&Remote> {
        self.remote_bases().into_iter().chain(self.charts().flat_map(Recipe::remotes)).collect()
    }

    fn is_plain(&self) -> bool {
        !self.is_broken() && !self.parts.iter().any(|part| part.transforms)
    }

    fn is_opaque(&self) -> bool {
        self.parts.iter().any(|part| part.fault.is_some())
            || self.plugins.has_foreign_generator
            || !self.remote_bases().is_empty()
            || self.charts().any(Recipe::is_opaque)
    }

    fn joins_names(&self) -> bool {
        self.is_opaque()
            || self.charts().next().is_some()
            || self.plugins.joins_names
            || self.parts.iter().any(|part| part.joins_names)
    }

    fn render(&self, workshop: &Workshop<'_>) -> Result<String, Failure> {
        build::build(self, workshop)
    }
}
