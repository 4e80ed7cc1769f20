//! The files of a git commit, in a folder of their own.
//!
//! Git only lists objects and prints them. It checks nothing out, so no hook, filter or monitor
//! runs.

mod filtered;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use anyhow::{Context, ensure};

pub(super) use self::filtered::Hidden;
use super::program::SearchPath;
use super::repository::{Repository, check_named, is_ordinary, real};

const MOST_BYTES: u64 = 2 << 30;
const MOST_ENTRIES: usize = 500_000;

pub(crate) struct Checkout {
    /// The copy is removed with this.
    _folder: tempfile::TempDir,
    work_tree: Repository,
    pub(super) copy: Repository,
    reference: String,
    /// The files that the commit stores through a filter, by their paths in it.
    filtered: HashSet<PathBuf>,
}

impl Checkout {
    /// Copies the commit `reference` of the repository that holds `path`.
    pub(crate) fn new(reference: &str, path: &Path) -> anyhow::Result<Self> {
        check_named(path).with_context(|| path.display().to_string())?;
        let work_tree = Repository::checkout_around(&real(path)).with_context(|| {
            format!("--base needs git, and {} is in no checkout", path.display())
        })?;
        let git = Git::of(&work_tree)?;
        let entries = git.list(&git.commit(reference)?)?;
        let folder = tempfile::Builder::new().prefix("nodegate").tempdir()?;
        let copy = work_tree.copied_to(real(folder.path()));
        git.write(&entries, copy.root()).with_context(|| format!("cannot copy {reference:?}"))?;
        let filtered = filtered::list(&git, &entries, copy.root())?;
        Ok(Self { _folder: folder, work_tree, copy, reference: reference.to_owned(), filtered })
    }

    /// Where a path of the work tree is in the commit, if it is there. The work tree's own links
    /// are not followed, since the commit may have had something else in their place.
    pub(crate) fn find(&self, path: &Path) -> anyhow::Result<Option<PathBuf>> {
        let absolute = std::path::absolute(path)?;
        let below_root = |start: &Path| {
            let rest = absolute.strip_prefix(start).ok().filter(|rest| is_ordinary(rest))?;
            Some(real(start).strip_prefix(self.work_tree.root()).ok()?.join(rest))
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum EntryType {
    Folder,
    File,
    Link,
}

/// One line of `git ls-tree --long`.
struct TreeEntry {
    kind: EntryType,
    id: String,
    size: u64,
    path: PathBuf,
}

impl TreeEntry {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut halves = line.splitn(2, |byte| *byte == b'\t');
        let facts = Vec::from_iter(str::from_utf8(halves.next()?).ok()?.split_whitespace());
        let [mode, object_type, id, size] = facts.try_into().ok()?;
        let (kind, size) = match (object_type, mode) {
            ("blob", "120000") => (EntryType::Link, size.parse().ok()?),
            ("blob", _) => (EntryType::File, size.parse().ok()?),
            // A submodule becomes an empty folder, as it does in a clone.
            _ => (EntryType::Folder, 0),
        };
        let path = PathBuf::from(OsStr::from_bytes(halves.next()?));
        is_ordinary(&path).then(|| Self { kind, id: id.to_owned(), size, path })
    }
}

struct Git<'a> {
    search_path: SearchPath,
    program: PathBuf,
    root: &'a Path,
}

impl<'a> Git<'a> {
    fn of(repository: &'a Repository) -> anyhow::Result<Self> {
        let search_path = SearchPath::outside(repository);
        let program = search_path.find("git").context("--base needs git")?;
        Ok(Self { search_path, program, root: repository.root() })
    }

    /// Git starts beside `.git`. Further down, it would take a folder that looks like a bare
    /// repository for the real one, and obey the `config` in it.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.search_path.command(&self.program);
        command.arg("-C").arg(self.root).args(["-c", "safe.bareRepository=explicit"]);
        command.args(arguments);
        command
    }

    fn commit(&self, reference: &str) -> anyhow::Result<String> {
        let name = format!("{reference}^{{commit}}");
        let arguments = ["rev-parse", "--quiet", "--verify", "--end-of-options", &name];
        let output = self.command(&arguments).output().context("cannot start git")?;
        // With `--quiet`, git's code 1 means that there is no such commit.
        ensure!(
            output.status.code() != Some(1),
            "{reference:?} is no commit of this repository; a shallow clone may lack it"
        );
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Stops at the limit, because a few trees that repeat each other list without end.
    fn list(&self, commit: &str) -> anyhow::Result<Vec<TreeEntry>> {
        stream(self.command(&["ls-tree", "-r", "-t", "-z", "--long", commit]), |output| {
            let mut entries = Vec::new();
            let mut bytes = 0;
            for line in output.split(0) {
                let line = line?;
                let entry = TreeEntry::parse(&line)
                    .context("the commit has a path or an object that git would not check out")?;
                bytes += entry.size + line.len() as u64;
                entries.push(entry);
                ensure!(
                    entries.len() <= MOST_ENTRIES && bytes <= MOST_BYTES,
                    "the commit of --base may have at most 500,000 files and folders, of 2 GiB; \
                     check out a part, and give it as --old"
                );
            }
            Ok(entries)
        })
    }

    /// Folders come first and links last, so that nothing is written through a link.
    fn write(&self, entries: &[TreeEntry], root: &Path) -> anyhow::Result<()> {
        let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
        let blobs = Vec::from_iter(of_kind(EntryType::File).chain(of_kind(EntryType::Link)));
        let parents = blobs.iter().filter_map(|entry| entry.path.parent());
        let folders = of_kind(EntryType::Folder).map(|entry| entry.path.as_path()).chain(parents);
        std::collections::BTreeSet::from_iter(folders)
            .into_iter()
            .try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;

        let mut ids = tempfile::tempfile()?;
        ids.write_all(String::from_iter(blobs.iter().map(|it| format!("{}\n", it.id))).as_bytes())?;
        ids.rewind()?;
        let mut command = self.command(&["cat-file", "--batch", "--buffer"]);
        command.stdin(ids);
        stream(command, |output| {
            blobs.iter().try_for_each(|entry| {
                write_blob(output, entry, root).with_context(|| entry.path.display().to_string())
            })
        })
    }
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
        std::os::unix::fs::symlink(OsStr::from_bytes(&target), path)?;
    } else {
        io::copy(&mut content, &mut fs::File::create(path)?)?;
    }
    Ok(output.read_exact(&mut [0])?)
}

/// Lets `read` take git's output as it comes. If that gives up, git is stopped.
fn stream<T>(
    mut command: Command,
    read: impl FnOnce(&mut BufReader<ChildStdout>) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut errors = tempfile::tempfile()?;
    let mut child = command.stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?;
    let outcome = read(&mut BufReader::new(child.stdout.take().context("git has no output")?));
    if outcome.is_err() {
        child.kill()?;
    }
    // There is no code if git has been stopped by a signal.
    let status = child.wait()?;
    if status.success() || status.code().is_none() && outcome.is_err() {
        return outcome;
    }
    errors.rewind()?;
    anyhow::bail!("git failed: {}", io::read_to_string(errors)?.trim())
}
