//! Tools that make manifests out of other files, as kustomize and Helm do.
//!
//! A [`Recipe`] names its inputs, and renders them in a [`Workshop`]. The types here keep it within
//! the bounds of `docs/untrusted.md`: an [`Input`] exists only for a file in the repository, a
//! program sees only a copy of the inputs, and a [`Failure`] cannot quote what a program has said.

mod failure;
mod input;
mod network;
#[cfg(test)]
mod tests;
mod workshop;

use std::path::Path;

pub(super) use self::failure::{Failure, FileFault};
pub(super) use self::input::{Input, Located, Refused, Role};
pub(super) use self::network::{Network, Remote};
pub(super) use self::workshop::{Scratch, Session, Tool, Workshop};

/// What one kustomization or one release of a chart is rendered from.
pub(super) trait Recipe: Send + Sync {
    /// Every file on which the result depends, the nearest first.
    fn inputs(&self) -> Vec<&Input>;

    /// The paths that it names and that may not be read. With any of them, it is not rendered.
    fn refused(&self) -> Vec<&Refused>;

    /// The real path of each folder that it includes, at any depth. Those are not applied by
    /// themselves.
    fn included(&self) -> Vec<&Path>;

    /// Whether it means nothing until another folder includes it.
    fn is_fragment(&self) -> bool;

    /// What rendering would fetch.
    fn remotes(&self) -> Vec<&Remote>;

    /// Whether rendering would only join its resources as they are written.
    fn is_plain(&self) -> bool;

    /// Whether it may yield kinds that the text of its inputs does not show.
    fn is_opaque(&self) -> bool;

    /// Whether it may compose names otherwise than by joining words of its inputs end to end.
    fn joins_names(&self) -> bool;

    /// Its objects, as one stream of YAML.
    fn render(&self, workshop: &Workshop<'_>) -> Result<String, Failure>;
}
