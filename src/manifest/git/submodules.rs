//! Submodules: the commits that are pinned, and where the user's checkout keeps their objects.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::command::{Git, Place, question, stream};
use super::index;
use super::objects::{self, Budget, EntryType, Listing};
use crate::manifest::repository::{GIT_FOLDER, Repository, real};

const MOST_SUBMODULES: usize = 1000;

#[derive(Clone)]
pub(in crate::manifest) struct Pin {
    pub commit: String,
    /// Whether the submodule's folder holds the files of that commit.
    pub is_at_hand: bool,
}

/// A commit with its submodules.
pub(super) struct Filled {
    pub listings: Vec<Listing>,
    pub pins: BTreeMap<PathBuf, Pin>,
}

/// Adds what the submodules of `top` hold, and theirs, as far as `work_tree` has their objects.
pub(super) fn fill(
    top: Listing,
    work_tree: Option<&Repository>,
    budget: &mut Budget,
) -> anyhow::Result<Filled> {
    let git = top.git.clone();
    let mut filled = Filled { listings: Vec::new(), pins: BTreeMap::new() };
    let mut level = vec![top];
    while !level.is_empty() {
        let pinned = level.iter().flat_map(|listing| listing.of_kind(EntryType::Submodule));
        let pinned = BTreeMap::from_iter(pinned.map(|it| (it.path.clone(), it.id.clone())));
        filled.listings.append(&mut level);
        let holders = work_tree.map(|it| holders(&git, it.root(), &pinned)).unwrap_or_default();
        for (path, commit) in pinned {
            // The files of one that the user has not checked out would all seem to be deleted.
            let is_left_out = work_tree.is_some_and(|it| is_empty_folder(&it.root().join(&path)));
            let holder = holders.get(&commit).filter(|_| !is_left_out);
            if let Some(holder) = holder {
                ensure!(
                    filled.listings.len() + level.len() <= MOST_SUBMODULES,
                    "a commit may have at most 1,000 submodules; check it out, and give it as --old"
                );
                level.push(objects::list(holder, &commit, &path, budget)?);
            }
            filled.pins.insert(path, Pin { commit, is_at_hand: holder.is_some() });
        }
    }
    Ok(filled)
}

fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether a submodule is checked out at this path, and no link leads there.
fn is_checked_out(path: &Path) -> bool {
    path.join(GIT_FOLDER).exists() && real(path) == path
}

/// For each pinned commit that is at hand, a git that has it. An id stands for its content, so any
/// will do, and `.gitmodules` with its names and URLs is never read.
fn holders(git: &Git, root: &Path, pinned: &BTreeMap<PathBuf, String>) -> HashMap<String, Git> {
    let mut holders = HashMap::new();
    if pinned.is_empty() {
        return holders;
    }
    let in_place = pinned.keys().map(|path| root.join(path)).filter(|path| is_checked_out(path));
    for folder in in_place.map(|path| path.join(GIT_FOLDER)).chain(module_folders(git, root)) {
        let wanted = pinned.values().filter(|commit| !holders.contains_key(*commit));
        let wanted = String::from_iter(wanted.flat_map(|commit| [commit, "\n"]));
        if wanted.is_empty() {
            break;
        }
        let module = git.at(Place::Module(folder));
        let found = commits_among(&module, &wanted).unwrap_or_default();
        holders.extend(found.into_iter().map(|commit| (commit, module.clone())));
    }
    holders
}

/// `ids` has one id a line.
fn commits_among(git: &Git, ids: &str) -> anyhow::Result<Vec<String>> {
    let mut command = git.command(&["cat-file", "--batch-check=%(objecttype) %(objectname)"]);
    // A partial clone would ask its remote for the commits of other submodules.
    command.env("GIT_NO_LAZY_FETCH", "1").stdin(question(ids.as_bytes())?);
    let lines = stream(command, |output| Ok(output.lines().collect::<io::Result<Vec<_>>>()?))?;
    Ok(lines.iter().filter_map(|line| line.strip_prefix("commit ")).map(str::to_owned).collect())
}

/// The repositories below `.git/modules`, where git also keeps the submodules that have been removed.
fn module_folders(git: &Git, root: &Path) -> Vec<PathBuf> {
    let top = git.text(&["rev-parse", "--git-path", "modules"]);
    let mut waiting = Vec::from_iter(top.map(|path| root.join(path)));
    let mut found = Vec::new();
    while let Some(folder) = waiting.pop() {
        if folder.join("HEAD").is_file() {
            waiting.push(folder.join("modules"));
            found.push(folder);
        } else {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
            waiting.extend(folders.map(|entry| entry.path()));
        }
    }
    found
}

/// The submodules of a commit's copy or of a checkout, nested ones too, by their paths from the root.
pub(in crate::manifest) fn pins(repository: &Repository) -> BTreeMap<PathBuf, Pin> {
    if let Some(stored) = repository.stored() {
        return stored.pins.clone();
    }
    let mut pins = BTreeMap::new();
    let Some(git) = repository.checkout().as_ref().and_then(Git::of) else { return pins };
    let mut waiting = vec![PathBuf::new()];
    while let Some(parent) = waiting.pop() {
        let entries = index::entries(&git.at(Place::Checkout(repository.root().join(&parent))));
        for entry in entries.into_iter().filter(|entry| entry.is_submodule) {
            let path = parent.join(entry.path);
            let folder = repository.root().join(&path);
            // Changing the branch leaves a submodule at its former commit.
            let head = is_checked_out(&folder)
                .then(|| git.at(Place::Checkout(folder)).commit("HEAD").ok())
                .flatten();
            waiting.extend(head.is_some().then(|| path.clone()));
            let is_at_hand = head.as_ref() == Some(&entry.id);
            pins.insert(path, Pin { commit: entry.id, is_at_hand });
        }
    }
    pins
}
