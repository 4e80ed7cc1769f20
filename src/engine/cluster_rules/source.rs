//! Where a CRD comes from, and so how sure it is that the cluster has this very one.

use std::path::Path;

use serde_json::Value;

/// An object that is a rule of the cluster, or that such rules read.
#[derive(Clone)]
pub(crate) struct Source {
    pub object: Value,
    pub file: String,
    pub given: Given,
}

#[derive(Clone, Copy)]
pub(crate) enum Given {
    /// A kustomization applies it together with the objects.
    WithTheObjects,
    /// `--crds` or `--policies` names it.
    ByFlag,
    /// It is a file somewhere in the input.
    Loose,
}

/// From the weakest claim to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// Repositories keep old copies, and those of other clusters.
    InAnotherFolder,
    /// It lies in the object's folder or above it, at this depth.
    AboveTheObject(usize),
    ByFlag,
    WithTheObjects,
}

impl Standing {
    /// The standing of a CRD in `crd_file`, for an object in `object_file`.
    pub(super) fn of(given: Given, crd_file: &str, object_file: &str) -> Self {
        let folder = |file| {
            let file = Path::new(file).strip_prefix(".").unwrap_or(Path::new(file));
            file.parent().unwrap_or(file)
        };
        match given {
            Given::WithTheObjects => Self::WithTheObjects,
            Given::ByFlag => Self::ByFlag,
            Given::Loose if folder(object_file).starts_with(folder(crd_file)) => {
                Self::AboveTheObject(folder(crd_file).components().count())
            }
            Given::Loose => Self::InAnotherFolder,
        }
    }
}
