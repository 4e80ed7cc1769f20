//! Tools that make manifests out of other files, as kustomize does.
//!
//! A renderer names its inputs, and renders them in a [`Workshop`]. The types here keep it within
//! the bounds of `docs/untrusted.md`: an [`Input`] exists only for a file in the repository, a
//! program sees only a copy of the inputs, and a [`Failure`] cannot quote what a program has said.

mod failure;
mod input;
mod workshop;

use std::path::{Path, PathBuf};

pub(super) use self::failure::{Failure, FileFault};
pub(super) use self::input::{Input, Located, Refused, Role};
pub(super) use self::workshop::{Scratch, Tool, Workshop};
use super::kustomize::Kustomize;
use super::repository::Repository;

/// Every renderer.
pub(super) fn all() -> Vec<Box<dyn Renderer>> {
    vec![Box::<Kustomize>::default()]
}

/// One tool. A folder is the tool's if it holds a definition, such as a `kustomization.yaml`.
pub(super) trait Renderer {
    /// Whether this file is a definition.
    fn claims(&self, file: &Path) -> bool;

    /// The definition that a folder holds.
    fn definition_in(&self, folder: &Path) -> Option<PathBuf>;

    /// Reads the definition in `folder`, a real path, with all those that it includes. It may be
    /// asked about one folder many times.
    fn read(&mut self, folder: &Path, repository: &Repository) -> Box<dyn Recipe>;
}

/// What one folder is rendered from.
pub(super) trait Recipe {
    /// The files that go into it, the nearest first.
    fn inputs(&self) -> Vec<&Input>;

    /// The paths that it names and that may not be read. With any of them, it is not rendered.
    fn refused(&self) -> Vec<&Refused>;

    /// The real path of each folder that it includes, at any depth. Those are not applied by
    /// themselves.
    fn included(&self) -> Vec<&Path> {
        Vec::new()
    }

    /// Whether it means nothing until another folder includes it.
    fn is_fragment(&self) -> bool {
        false
    }

    fn need(&self) -> Need;

    fn render(&self, workshop: &Workshop<'_>) -> Result<Vec<Rendered>, Failure>;

    /// What the user loses if it cannot be rendered. It continues "is not built, so".
    fn loss(&self) -> &'static str;
}

impl dyn Recipe {
    /// The real paths of the inputs with this role, the nearest first.
    pub(super) fn files(&self, role: Role) -> impl Iterator<Item = &Path> {
        self.inputs().into_iter().filter(move |input| input.role() == role).map(Input::real)
    }
}

/// Whether a folder has to be rendered. One that is not stands for its resources as they are written.
#[derive(Clone, Copy)]
pub(super) enum Need {
    /// Rendering would only join its resources together.
    Never,
    /// Only if one of its resources or patches mentions a kind that nodegate judges.
    IfItHasOurKinds,
    /// Its inputs do not show which kinds it yields.
    Always,
}

/// Some of a renderer's output.
pub(super) struct Rendered {
    /// A stream of YAML or JSON documents.
    pub text: String,
    /// The real paths of the inputs in which people wrote these objects. One that overrides another
    /// comes before it. A finding points into the first that has the value at fault.
    pub sources: Vec<PathBuf>,
}
