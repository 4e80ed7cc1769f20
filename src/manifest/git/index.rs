//! What the index of a checkout says: which files are tracked, and which are as a commit has them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::command::{Git, Place, path_from, records};
use crate::manifest::repository::{GIT_FOLDER, Repository, is_ordinary};

/// One line of `git ls-files --stage -v`.
pub(super) struct IndexEntry {
    pub path: PathBuf,
    pub id: String,
    pub is_submodule: bool,
    /// It is false in a conflict, and where git has been told not to look at the file.
    is_watched: bool,
}

impl IndexEntry {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut halves = line.splitn(2, |byte| *byte == b'\t');
        let facts = Vec::from_iter(str::from_utf8(halves.next()?).ok()?.split(' '));
        let [tag, mode, id, _stage] = facts.try_into().ok()?;
        let path = path_from(halves.next()?);
        is_ordinary(path).then(|| Self {
            path: path.to_owned(),
            id: id.to_owned(),
            is_submodule: mode == "160000",
            is_watched: tag == "H",
        })
    }
}

/// There are none if git cannot read the checkout.
pub(super) fn entries(git: &Git) -> Vec<IndexEntry> {
    let lines = records(git.command(&["ls-files", "-z", "--stage", "-v"])).unwrap_or_default();
    lines.iter().filter_map(|line| IndexEntry::parse(line)).collect()
}

/// The files that a checkout and its submodules track. Git is asked only when that is needed.
pub(in crate::manifest) struct Tracked<'a> {
    repository: &'a Repository,
    /// The paths in each index, by the real path of its checkout.
    indexes: HashMap<PathBuf, BTreeSet<PathBuf>>,
}

impl<'a> Tracked<'a> {
    pub(in crate::manifest) fn of(repository: &'a Repository) -> Self {
        Self { repository, indexes: HashMap::new() }
    }

    /// Whether git tracks what is at this real path, or something below it.
    pub(in crate::manifest) fn holds(&mut self, path: &Path) -> bool {
        let repository = self.repository;
        let mut above = path.ancestors().skip(1).take_while(|it| it.starts_with(repository.root()));
        let Some(root) = above.find(|it| it.join(GIT_FOLDER).exists()) else { return false };
        let tracked = self.indexes.entry(root.to_owned()).or_insert_with(|| {
            let git = Git::of(repository).map(|git| git.at(Place::Checkout(root.to_owned())));
            git.iter().flat_map(entries).map(|entry| entry.path).collect()
        });
        let inside = path.strip_prefix(root).unwrap_or(path);
        let mut following = tracked.range::<Path, _>((Bound::Included(inside), Bound::Unbounded));
        following.next().is_some_and(|first| first.starts_with(inside))
    }
}

/// If one is the copy of a commit and the other a checkout: the files, from the root, that git
/// would store just as the commit does. Their bytes may differ by line endings, or by a filter.
pub(in crate::manifest) fn unchanged(one: &Repository, other: &Repository) -> HashSet<PathBuf> {
    let ask = || {
        let (stored, work_tree) = match (one.stored(), other.stored()) {
            (Some(stored), None) => (stored, other),
            (None, Some(stored)) => (stored, one),
            _ => return None,
        };
        let git = Git::of(&work_tree.checkout()?)?;
        let modified = modified(&git)?;
        let is_unchanged = |entry: &IndexEntry| {
            entry.is_watched
                && stored.ids.get(&entry.path) == Some(&entry.id)
                && !modified.contains(&entry.path)
        };
        Some(entries(&git).into_iter().filter(is_unchanged).map(|entry| entry.path).collect())
    };
    ask().unwrap_or_default()
}

/// The files that differ from the index. Git would run the filter of a file whose times leave a
/// doubt, so each filter is turned off, and such a file counts as modified.
fn modified(git: &Git) -> Option<HashSet<PathBuf>> {
    let keys = records(git.command(&["config", "-z", "--list", "--name-only"])).ok()?;
    let mut command = git.command(&[]);
    for key in keys.iter().filter(|key| key.starts_with(b"filter.")) {
        // `-c` could not name a key with an equals sign.
        let key = str::from_utf8(key).ok().filter(|key| !key.contains('='))?;
        command.args(["-c", &format!("{key}=")]);
    }
    command.args(["ls-files", "-z", "--modified"]);
    Some(records(command).ok()?.iter().map(|name| path_from(name).to_owned()).collect())
}
