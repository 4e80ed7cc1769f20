//! The files that a renderer may read.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Failure, FileFault};
use crate::manifest::repository::{Refusal, Repository, Target};
use crate::manifest::{Error, input};
use crate::syntax::document;

/// What a file is to the folder that uses it. No such file is also applied by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::manifest) enum Role {
    /// It holds whole objects.
    Resource,
    /// It holds changes to objects, and need not be a valid manifest.
    Patch,
    /// It is a kustomization, or holds a chart's values.
    Settings,
    /// It is a chart's template.
    Template,
    /// A plug-in makes machines with it, so no rendering shows what its change does.
    Unfollowed,
    /// It holds something else, such as what a generator reads.
    Other,
}

/// A file that is known to lie in the repository. Only [`Input::locate`] makes one.
#[derive(Clone)]
pub(in crate::manifest) struct Input {
    named: PathBuf,
    real: PathBuf,
    role: Role,
}

/// What a path in a definition leads to.
pub(in crate::manifest) enum Located {
    File(Input),
    /// With its real path.
    Folder(PathBuf),
    Missing,
}

/// A path that a definition names, and that is not followed.
pub(in crate::manifest) struct Refused {
    pub definition: PathBuf,
    /// The path as the definition writes it.
    pub name: String,
    pub refusal: Refusal,
}

impl Input {
    /// Follows the links in `named`, which [`Repository::join`] has made of a name in a definition.
    pub(in crate::manifest) fn locate(
        named: PathBuf,
        role: Role,
        repository: &Repository,
    ) -> Result<Located, Refusal> {
        Ok(match repository.resolve(&named)? {
            Target::File(real) => Located::File(Self { named, real, role }),
            Target::Folder(real) => Located::Folder(real),
            Target::Missing => Located::Missing,
        })
    }

    /// Its path before any link is followed.
    pub(in crate::manifest) fn named(&self) -> &Path {
        &self.named
    }

    pub(in crate::manifest) fn real(&self) -> &Path {
        &self.real
    }

    pub(in crate::manifest) fn role(&self) -> Role {
        self.role
    }

    pub(in crate::manifest) fn read_text(&self) -> Result<String, Error> {
        input::read_text(&self.real)
    }

    /// The first document of a file of settings. It is null if there is none.
    pub(in crate::manifest) fn read_settings(&self) -> Result<Value, Failure> {
        let first = |text: String| document::parse(&text).into_iter().next().transpose();
        match self.read_text().and_then(first) {
            Ok(document) => Ok(document.map(|document| document.value).unwrap_or_default()),
            Err(error) => Err(Failure::FaultyFile {
                file: self.real.clone(),
                fault: FileFault::Malformed(error),
            }),
        }
    }
}
