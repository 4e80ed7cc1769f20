//! Finding the files that differ between two folders.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{ChangedFile, Folder, Form};
use crate::manifest::git::{self, Pin};
use crate::manifest::input;
use crate::manifest::walk::{self, Entry};

/// A pointer of Git LFS is shorter than this.
const POINTER_BYTES: u64 = 1024;

/// What has been added, removed or changed, by path.
pub(in crate::manifest) fn changed_files(old: &Folder<'_>, new: &Folder<'_>) -> Vec<ChangedFile> {
    let comparison = Comparison {
        old_root: old.repository.root(),
        new_root: new.repository.root(),
        unchanged: git::unchanged(old.repository, new.repository),
    };
    let (before, after) = (entries(old), entries(new));
    let paths = before.keys().chain(after.keys().filter(|path| !before.contains_key(*path)));
    let changed =
        paths.filter_map(|path| comparison.change(path, before.get(path), after.get(path)));
    let mut changed = Vec::from_iter(changed.chain(missing_submodules(old, new)));
    changed.sort_by(|a, b| a.path.cmp(&b.path));
    changed
}

fn entries(folder: &Folder<'_>) -> HashMap<PathBuf, Entry> {
    let keyed = |entry: Entry| Some((entry.path.strip_prefix(folder.path).ok()?.to_owned(), entry));
    walk::all_entries(folder.path, folder.repository).into_iter().filter_map(keyed).collect()
}

struct Comparison<'a> {
    old_root: &'a Path,
    new_root: &'a Path,
    /// The files that git knows to be the same, from the roots.
    unchanged: HashSet<PathBuf>,
}

impl Comparison<'_> {
    fn change(&self, path: &Path, old: Option<&Entry>, new: Option<&Entry>) -> Option<ChangedFile> {
        if old.zip(new).is_some_and(|(old, new)| self.is_same(old, new)) {
            return None;
        }
        let is_file = old.into_iter().chain(new).all(|entry| entry.file.is_some());
        Some(ChangedFile {
            path: path.to_owned(),
            old: old.and_then(|entry| entry.file.clone()),
            new: new.and_then(|entry| entry.file.clone()),
            form: if is_file { Form::File } else { Form::Link },
        })
    }

    fn is_same(&self, old: &Entry, new: &Entry) -> bool {
        old.link == new.link
            && match (&old.file, &new.file) {
                (Some(old), Some(new)) => {
                    self.is_same_to_git(old, new) || has_same_content(old, new).unwrap_or(false)
                }
                (old, new) => old == new,
            }
    }

    fn is_same_to_git(&self, old: &Path, new: &Path) -> bool {
        let inside = old.strip_prefix(self.old_root).ok().filter(|it| self.unchanged.contains(*it));
        inside.is_some() && inside == new.strip_prefix(self.new_root).ok()
    }
}

fn has_same_content(old: &Path, new: &Path) -> io::Result<bool> {
    let (old, new) = (fs::File::open(old)?, fs::File::open(new)?);
    let old_length = old.metadata()?.len();
    if old_length == new.metadata()?.len() {
        return has_same_bytes(BufReader::new(old), BufReader::new(new));
    }
    let bytes = |file| input::read(Ok(file)).unwrap_or_default();
    Ok(old_length < POINTER_BYTES && git::points_at(&bytes(old), &bytes(new)))
}

fn has_same_bytes(mut one: impl BufRead, mut other: impl BufRead) -> io::Result<bool> {
    loop {
        let (a, b) = (one.fill_buf()?, other.fill_buf()?);
        let length = a.len().min(b.len());
        if length == 0 || a.get(..length) != b.get(..length) {
            return Ok(a.is_empty() && b.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

/// The submodules whose change does not show in their files.
fn missing_submodules(old: &Folder<'_>, new: &Folder<'_>) -> Vec<ChangedFile> {
    let (before, after) = (pins(old), pins(new));
    let is_missing = |path: &&PathBuf| {
        let sides = [before.get(*path), after.get(*path)];
        let [old_commit, new_commit] = sides.map(|pin| pin.map(|pin| &pin.commit));
        old_commit != new_commit && sides.iter().flatten().any(|pin| !pin.is_at_hand)
    };
    let changed = |path: &PathBuf| ChangedFile {
        path: path.clone(),
        old: None,
        new: None,
        form: Form::Submodule,
    };
    let paths = BTreeSet::from_iter(before.keys().chain(after.keys()));
    paths.into_iter().filter(is_missing).map(changed).collect()
}

/// The submodules by their paths from the folder. One that holds the folder has the path `.`.
fn pins(folder: &Folder<'_>) -> HashMap<PathBuf, Pin> {
    let start = folder.path_from_root(Path::new(""));
    let keyed = |(path, pin): (PathBuf, Pin)| {
        let inside = if start.starts_with(&path) {
            Path::new(".")
        } else {
            path.strip_prefix(&start).ok()?
        };
        Some((inside.to_owned(), pin))
    };
    git::pins(folder.repository).into_iter().filter_map(keyed).collect()
}
