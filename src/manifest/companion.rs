//! The files that say how manifests are read, such as the config file and an env file. Each side of
//! a change may have a copy of its own.

use std::path::{Path, PathBuf};

use anyhow::anyhow;

use super::git::Checkout;
use super::input;
use super::repository::{Repository, Target, check_named, real};

pub(crate) struct Companion {
    /// What messages call it.
    pub name: String,
    pub real: PathBuf,
    pub bytes: Vec<u8>,
}

/// What the old side has in the place of a file of the new side.
pub(crate) enum Older {
    /// The file belongs to neither side, so it serves both.
    Shared,
    Absent,
    Copy(Companion),
}

/// The paths that the user has named for each side.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub new: &'a [PathBuf],
    pub old: &'a [PathBuf],
    /// The commit that takes the place of `old`.
    pub base: Option<&'a Checkout>,
}

impl Companion {
    /// A file that the user has named, and that has been read.
    pub(crate) fn named(path: &Path, bytes: Vec<u8>) -> Self {
        Self { name: path.display().to_string(), real: real(path), bytes }
    }

    /// Reads a file that the user has not named, and that must therefore lie in its repository.
    fn within(repository: &Repository, path: &Path, name: String) -> anyhow::Result<Option<Self>> {
        let real = match repository.resolve(path) {
            Ok(Target::File(real)) => real,
            Ok(Target::Folder(_) | Target::Missing) => return Ok(None),
            Err(refusal) => anyhow::bail!("{name} is not read, as it {refusal}"),
        };
        let bytes = input::read(std::fs::File::open(&real))
            .map_err(|error| anyhow!("{name}: {}", error.message))?;
        Ok(Some(Self { name, real, bytes }))
    }

    fn in_folder(repository: &Repository, path: &Path) -> anyhow::Result<Option<Self>> {
        let from_here = path.strip_prefix(std::env::current_dir().unwrap_or_default());
        Self::within(repository, path, from_here.unwrap_or(path).display().to_string())
    }
}

impl From<Option<Companion>> for Older {
    fn from(copy: Option<Companion>) -> Self {
        copy.map_or(Self::Absent, Self::Copy)
    }
}

impl Sides<'_> {
    /// The file of this name at the root of the new side's repository.
    pub(crate) fn new_at_root(self, name: &str) -> anyhow::Result<Option<Companion>> {
        let Some(repository) = self.new_repository() else { return Ok(None) };
        Companion::in_folder(&repository, &repository.root().join(name))
    }

    /// The same for the old side.
    pub(crate) fn old_at_root(self, name: &str) -> anyhow::Result<Older> {
        let Some(repository) = self.new_repository() else { return Ok(Older::Shared) };
        let path = repository.root().join(name);
        if self.base.is_some() { self.in_base(&path) } else { self.in_old_repository(&path) }
    }

    /// The old side's copy of a file that the user has named.
    pub(crate) fn older(self, path: &Path) -> anyhow::Result<Older> {
        if self.base.is_some() {
            return self.in_base(path);
        }
        let file = unresolved(path);
        let below_old = self.new.iter().zip(self.old).find_map(|(new, old)| {
            let inside = file.strip_prefix(real(new)).ok()?;
            (old.is_dir() && check_named(old).is_ok()).then(|| (old, old.join(inside)))
        });
        match below_old {
            Some((old, copy)) => {
                Ok(Companion::in_folder(&Repository::around(old, self.new), &copy)?.into())
            }
            None => self.in_old_repository(&file),
        }
    }

    /// The base commit's copy of a file.
    pub(crate) fn in_base(self, path: &Path) -> anyhow::Result<Older> {
        let Some(checkout) = self.base else { return Ok(Older::Shared) };
        Ok(match checkout.find(path) {
            Ok(Some(copy)) => {
                Companion::within(&checkout.copy, &copy, checkout.shown(&copy))?.into()
            }
            Ok(None) => Older::Absent,
            // The file lies outside the repository.
            Err(_) => Older::Shared,
        })
    }

    fn in_old_repository(self, file: &Path) -> anyhow::Result<Older> {
        let Some(new) = self.new_repository() else { return Ok(Older::Shared) };
        match self.copy_of(&new).zip(file.strip_prefix(new.root()).ok()) {
            Some((old, inside)) => Ok(Companion::in_folder(&old, &old.root().join(inside))?.into()),
            None => Ok(Older::Shared),
        }
    }

    /// A path that is a link out of its checkout is refused, and so it chooses no repository.
    fn new_repository(self) -> Option<Repository> {
        let first = self.new.first().filter(|path| check_named(path).is_ok())?;
        Some(Repository::around(first, &[]))
    }

    /// The old side's repository, if that is another checkout or has the same layout. The folder
    /// around an export of a cluster is neither.
    fn copy_of(self, new: &Repository) -> Option<Repository> {
        let place = |path: &Path, repository: &Repository| {
            real(path).strip_prefix(repository.root()).map(Path::to_owned).ok()
        };
        self.old.iter().filter(|path| check_named(path).is_ok()).find_map(|path| {
            let old = Repository::around(path, self.new);
            let is_copy = Repository::checkout_around(old.root()).is_some()
                || self.new.iter().any(|it| place(it, new) == place(path, &old));
            (is_copy && old.root() != new.root()).then_some(old)
        })
    }
}

/// The real path of the file's folder with the file's own name, even if the file is a link.
fn unresolved(file: &Path) -> PathBuf {
    let folder = real(&Path::new(".").join(file.parent().unwrap_or(file)));
    folder.join(file.file_name().unwrap_or_default())
}
