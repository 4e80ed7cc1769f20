//! What git knows: the files of a commit in a folder of their own, revisions, and the index.
//!
//! Git only lists, prints and fetches objects. It checks nothing out, so no hook, filter or monitor
//! runs.

mod address;
mod command;
mod fetch;
mod filtered;
mod history;
mod index;
mod objects;
mod submodules;
#[cfg(test)]
pub(super) mod tests;
mod versions;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Context;

pub(super) use self::address::host_of;
use self::command::Git;
pub(super) use self::fetch::fetch;
pub(super) use self::filtered::{Hidden, is_pointer, points_at};
pub(super) use self::history::{History, Resolved};
pub(super) use self::index::{Tracked, unchanged};
use self::objects::{Budget, EntryType};
pub(super) use self::submodules::{Pin, pins};
use super::repository::{Repository, check_named, is_ordinary, real};

pub(crate) struct Checkout {
    /// The copy is removed with this.
    _folder: tempfile::TempDir,
    /// It is `None` for a commit of another repository.
    work_tree: Option<Repository>,
    pub(super) copy: Repository,
    reference: String,
    /// The files that the commit stores through a filter, by their paths in it.
    filtered: HashSet<PathBuf>,
}

/// What a commit says beyond the files of its copy. Paths start at the root.
pub(super) struct Stored {
    /// The id of each file's content.
    ids: HashMap<PathBuf, String>,
    pins: BTreeMap<PathBuf, Pin>,
}

/// Whose commit is copied.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Own(&'a Repository),
    Fetched { near: &'a Repository },
}

impl Checkout {
    /// Copies the commit `reference` of the repository that holds `path`.
    pub(crate) fn new(reference: &str, path: &Path) -> anyhow::Result<Self> {
        check_named(path).with_context(|| path.display().to_string())?;
        let work_tree = Repository::checkout_around(&real(path)).with_context(|| {
            format!("--base needs git, and {} is in no checkout", path.display())
        })?;
        let git = Git::of(&work_tree).context("--base needs git")?;
        Self::of_commit(&git, &git.commit(reference)?, reference, Origin::Own(&work_tree))
    }

    /// `commit` is an id that git has printed.
    fn of_commit(
        git: &Git,
        commit: &str,
        shown_as: &str,
        origin: Origin<'_>,
    ) -> anyhow::Result<Self> {
        let (near, work_tree) = match origin {
            Origin::Own(work_tree) => (work_tree, Some(work_tree)),
            Origin::Fetched { near } => (near, None),
        };
        let mut budget = Budget::default();
        let top = objects::list(git, commit, Path::new(""), &mut budget)?;
        let filled = submodules::fill(top, work_tree, &mut budget)?;
        let folder = tempfile::Builder::new().prefix("nodegate").tempdir()?;
        let root = real(folder.path());
        objects::write(&filled.listings, &root)
            .with_context(|| format!("cannot copy {shown_as:?}"))?;

        let entries = filled.listings.into_iter().flat_map(|listing| listing.entries);
        let files = entries.filter(|entry| entry.kind == EntryType::File);
        let ids = HashMap::from_iter(files.map(|entry| (entry.path, entry.id)));
        Ok(Self {
            _folder: folder,
            work_tree: work_tree.cloned(),
            reference: shown_as.to_owned(),
            filtered: filtered::list(git, &Vec::from_iter(ids.keys()), &root)?,
            copy: near.copied_to(root, Stored { ids, pins: filled.pins }),
        })
    }

    pub(super) fn reference(&self) -> &str {
        &self.reference
    }

    /// For a commit of another repository, this is the copy's own root.
    pub(super) fn work_tree_root(&self) -> &Path {
        self.work_tree.as_ref().unwrap_or(&self.copy).root()
    }

    /// Where a path of the work tree is in the commit, if it is there. The work tree's own links
    /// are not followed, since the commit may have had something else in their place.
    pub(crate) fn find(&self, path: &Path) -> anyhow::Result<Option<PathBuf>> {
        let absolute = std::path::absolute(path)?;
        let work_tree = self.work_tree.as_ref().unwrap_or(&self.copy);
        let below_root = |start: &Path| {
            let rest = absolute.strip_prefix(start).ok().filter(|rest| is_ordinary(rest))?;
            Some(real(start).strip_prefix(work_tree.root()).ok()?.join(rest))
        };
        let inside = (absolute.ancestors().filter_map(below_root).last())
            .with_context(|| format!("{} is outside the repository", path.display()))?;
        let there = PathBuf::from_iter(self.copy.root().join(inside).components());
        Ok(Some(there).filter(|it| it.exists() || it.is_symlink()))
    }

    /// The name of a file in the copy as git writes it, such as `main:a.yaml`.
    pub(super) fn shown(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.copy.root()).unwrap_or(path);
        format!("{}:{}", self.reference, inside.display())
    }
}

impl Drop for Checkout {
    /// This only saves time. Whatever is left goes with the temporary folder.
    fn drop(&mut self) {
        let mut files = Vec::from_iter(self.copy.stored().into_iter().flat_map(|it| it.ids.keys()));
        files.sort_unstable_by_key(|path| path.as_os_str());
        _ = objects::in_shares(&files, |share| {
            Ok(share
                .iter()
                .try_for_each(|path| std::fs::remove_file(self.copy.root().join(path)))?)
        });
    }
}
