//! Listing the objects of a commit, and writing them into a folder.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, ensure};

use super::command::{Git, path_from, question, stream};
use crate::manifest::repository::is_ordinary;

const MOST_BYTES: u64 = 2 << 30;
const MOST_ENTRIES: usize = 500_000;
const MOST_THREADS: usize = 4;
const SMALLEST_SHARE: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryType {
    Folder,
    File,
    Link,
    Submodule,
}

/// One line of `git ls-tree --long`.
pub(super) struct TreeEntry {
    pub kind: EntryType,
    pub id: String,
    size: u64,
    pub path: PathBuf,
}

impl TreeEntry {
    fn parse(line: &[u8], folder: &Path) -> Option<Self> {
        let mut halves = line.splitn(2, |byte| *byte == b'\t');
        let facts = Vec::from_iter(str::from_utf8(halves.next()?).ok()?.split_whitespace());
        let [mode, object_type, id, size] = facts.try_into().ok()?;
        let (kind, size) = match (object_type, mode) {
            ("blob", "120000") => (EntryType::Link, size.parse().ok()?),
            ("blob", _) => (EntryType::File, size.parse().ok()?),
            ("commit", _) => (EntryType::Submodule, 0),
            _ => (EntryType::Folder, 0),
        };
        let path = folder.join(path_from(halves.next()?));
        is_ordinary(&path).then(|| Self { kind, id: id.to_owned(), size, path })
    }
}

/// What one commit holds, and the git that can print it.
pub(super) struct Listing {
    pub git: Git,
    pub entries: Vec<TreeEntry>,
}

impl Listing {
    pub(super) fn of_kind(&self, kind: EntryType) -> impl Iterator<Item = &TreeEntry> {
        self.entries.iter().filter(move |entry| entry.kind == kind)
    }
}

/// How much a commit and its submodules have listed so far.
#[derive(Default)]
pub(super) struct Budget {
    entries: usize,
    bytes: u64,
}

/// Lists a commit as if it lay in `folder`. It stops at the limit, because a few trees that repeat
/// each other list without end.
pub(super) fn list(
    git: &Git,
    commit: &str,
    folder: &Path,
    budget: &mut Budget,
) -> anyhow::Result<Listing> {
    let command = git.command(&["ls-tree", "-r", "-t", "-z", "--long", "--full-tree", commit]);
    stream(command, |output| {
        let mut entries = Vec::new();
        for line in output.split(0) {
            let line = line?;
            let entry = TreeEntry::parse(&line, folder)
                .context("the commit has a path or an object that git would not check out")?;
            budget.entries += 1;
            budget.bytes += entry.size + line.len() as u64;
            entries.push(entry);
            ensure!(
                budget.entries <= MOST_ENTRIES && budget.bytes <= MOST_BYTES,
                "the commit of --base may have at most 500,000 files and folders, of 2 GiB; \
                 check out a part, and give it as --old"
            );
        }
        Ok(Listing { git: git.clone(), entries })
    })
}

/// Folders come first and links last, so that nothing is written through a link. A submodule that
/// is not listed becomes an empty folder, as it does in a clone.
pub(super) fn write(listings: &[Listing], root: &Path) -> anyhow::Result<()> {
    let entries = listings.iter().flat_map(|listing| &listing.entries);
    let folders = entries.filter_map(|entry| match entry.kind {
        EntryType::Folder | EntryType::Submodule => Some(entry.path.as_path()),
        EntryType::File | EntryType::Link => entry.path.parent(),
    });
    for folder in BTreeSet::from_iter(folders) {
        fs::create_dir_all(root.join(folder))?;
    }
    for kind in [EntryType::File, EntryType::Link] {
        for listing in listings {
            let blobs = Vec::from_iter(listing.of_kind(kind));
            in_shares(&blobs, |share| write_blobs(&listing.git, share, root))?;
        }
    }
    Ok(())
}

/// Most of the time goes into making and removing files, which several cores can do at once.
pub(super) fn in_shares<T: Sync>(
    files: &[T],
    work: impl Fn(&[T]) -> anyhow::Result<()> + Sync,
) -> anyhow::Result<()> {
    let cores = thread::available_parallelism().map_or(1, |it| it.get().min(MOST_THREADS));
    let shares = files.chunks(files.len().div_ceil(cores).max(SMALLEST_SHARE));
    thread::scope(|scope| {
        let threads = Vec::from_iter(shares.map(|share| scope.spawn(|| work(share))));
        threads.into_iter().try_for_each(|it| it.join().ok().context("a thread has failed")?)
    })
}

fn write_blobs(git: &Git, blobs: &[&TreeEntry], root: &Path) -> anyhow::Result<()> {
    let ids = String::from_iter(blobs.iter().flat_map(|entry| [&entry.id, "\n"]));
    let mut command = git.command(&["cat-file", "--batch", "--buffer"]);
    command.stdin(question(ids.as_bytes())?);
    stream(command, |output| {
        blobs.iter().try_for_each(|entry| {
            write_blob(output, entry, root).with_context(|| entry.path.display().to_string())
        })
    })
}

/// Takes one answer of `git cat-file --batch`: a line about the object, its bytes, and a line end.
fn write_blob(output: &mut impl BufRead, entry: &TreeEntry, root: &Path) -> anyhow::Result<()> {
    let mut heading = String::new();
    output.read_line(&mut heading)?;
    ensure!(heading == format!("{} blob {}\n", entry.id, entry.size), "git does not have it");
    let mut content = output.take(entry.size);
    let path = root.join(&entry.path);
    if entry.kind == EntryType::Link {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        std::os::unix::fs::symlink(path_from(&target), path)?;
    } else {
        io::copy(&mut content, &mut fs::File::create(path)?)?;
    }
    Ok(output.read_exact(&mut [0])?)
}
