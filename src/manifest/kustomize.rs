//! Kustomizations: which files they use, and building them with the user's own program.
//!
//! kustomize never sees the repository. It builds a copy that holds only the files which were
//! found to lie inside, with each kustomization written anew from what nodegate has read of it.

mod build;
mod failure;
mod file;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::file::Kustomization;
use super::renderer::{Failure, Input, Need, Recipe, Refused, Rendered, Renderer, Role, Workshop};
use super::repository::Repository;

const DEEPEST: usize = 100;
/// kustomize builds a folder once for each way that leads to it, so a few can take for ever.
const MOST_BUILDS: usize = 10_000;

#[derive(Default)]
pub(super) struct Kustomize {
    /// Every kustomization that has been read, by the real path of its folder.
    known: HashMap<PathBuf, Rc<Kustomization>>,
}

/// A kustomization with all that it includes.
#[derive(Default)]
struct Overlay {
    /// Each kustomization once, and before those that it includes.
    parts: Vec<Rc<Kustomization>>,
    /// Why they cannot be built together, if it is so.
    tangle: Option<&'static str>,
    /// How many builds each folder takes. It is `None` while the folder's own are being counted.
    builds: HashMap<PathBuf, Option<usize>>,
}

impl Renderer for Kustomize {
    fn claims(&self, file: &Path) -> bool {
        file::is_kustomization(file)
    }

    fn definition_in(&self, folder: &Path) -> Option<PathBuf> {
        file::in_folder(folder)
    }

    fn read(&mut self, folder: &Path, repository: &Repository) -> Box<dyn Recipe> {
        let mut overlay = Overlay::default();
        if self.add(&mut overlay, folder, repository, 0) > MOST_BUILDS {
            overlay.tangle = Some("its folders are included over 10,000 times");
        }
        Box::new(overlay)
    }
}

impl Kustomize {
    fn get(&mut self, folder: &Path, repository: &Repository) -> Rc<Kustomization> {
        let known = self.known.entry(folder.to_owned());
        known.or_insert_with(|| Rc::new(Kustomization::read(folder, repository))).clone()
    }

    /// Adds `folder` and what it includes to `overlay`, and returns how many builds it takes.
    fn add(
        &mut self,
        overlay: &mut Overlay,
        folder: &Path,
        repository: &Repository,
        depth: usize,
    ) -> usize {
        match overlay.builds.get(folder) {
            Some(Some(builds)) => return *builds,
            Some(None) => overlay.tangle = Some("its folders include each other in a circle"),
            None if depth > DEEPEST => {
                overlay.tangle = Some("its folders are nested over 100 deep")
            }
            None => {
                let part = self.get(folder, repository);
                overlay.parts.push(part.clone());
                overlay.builds.insert(folder.to_owned(), None);
                let inner =
                    part.included.iter().map(|next| self.add(overlay, next, repository, depth + 1));
                let builds = inner.fold(1, usize::saturating_add);
                overlay.builds.insert(folder.to_owned(), Some(builds));
                return builds;
            }
        }
        0
    }
}

impl Overlay {
    /// The kustomization that includes all the others.
    fn own(&self) -> Option<&Kustomization> {
        self.parts.first().map(Rc::as_ref)
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &Input> {
        self.parts.iter().flat_map(|part| &part.files).filter(move |file| file.role() == role)
    }

    /// The patches, and then the resources that they change.
    fn sources(&self) -> Vec<PathBuf> {
        let resources = || self.with_role(Role::Resource).map(Input::real);
        let is_resource: HashSet<_> = resources().collect();
        let patches = self.with_role(Role::Patch).map(Input::real);
        let patches = patches.filter(|patch| !is_resource.contains(patch));
        patches.chain(resources()).map(Path::to_owned).collect()
    }
}

impl Recipe for Overlay {
    fn inputs(&self) -> Vec<&Input> {
        self.parts.iter().flat_map(|part| &part.files).collect()
    }

    fn refused(&self) -> Vec<&Refused> {
        self.parts.iter().flat_map(|part| &part.refused).collect()
    }

    fn included(&self) -> Vec<&Path> {
        self.parts.iter().flat_map(|part| &part.included).map(PathBuf::as_path).collect()
    }

    fn is_fragment(&self) -> bool {
        self.own().is_some_and(Kustomization::is_component)
    }

    fn need(&self) -> Need {
        if self.parts.iter().any(|part| part.fault.is_some()) {
            // There is no telling what a kustomization holds that cannot be read.
            Need::Always
        } else if self.tangle.is_some() || self.parts.iter().any(|part| part.transforms) {
            Need::IfItHasOurKinds
        } else {
            Need::Never
        }
    }

    fn render(&self, workshop: &Workshop<'_>) -> Result<Vec<Rendered>, Failure> {
        Ok(vec![Rendered { text: build::build(self, workshop)?, sources: self.sources() }])
    }

    fn loss(&self) -> &'static str {
        "its patches are skipped"
    }
}
