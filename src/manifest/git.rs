//! The files of a git commit, in a folder of their own. The repository is only read.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

const MOST_BYTES: u64 = 2 << 30;
const MOST_ENTRIES: usize = 500_000;

pub(crate) struct Checkout {
    folder: tempfile::TempDir,
    /// The real path of the work tree's root.
    root: PathBuf,
    reference: String,
}

fn git(folder: &Path, index: Option<&Path>, arguments: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new("git");
    command
        .current_dir(folder)
        .args(arguments)
        .env("GIT_LFS_SKIP_SMUDGE", "1")
        .envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    let output = command.output().context("--base needs git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

/// Stops reading at the limit, because a few trees that repeat each other list without end.
fn fits(root: &Path, commit: &str) -> anyhow::Result<bool> {
    let mut command = Command::new("git");
    command.current_dir(root).args(["ls-tree", "-r", "-t", "-l", commit]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let lines = BufReader::new(child.stdout.take().context("git has no output")?).split(b'\n');
    let mut bytes = 0;
    let fits = lines.map_while(Result::ok).enumerate().all(|(count, line)| {
        let line = String::from_utf8_lossy(&line);
        bytes += line.split_whitespace().nth(3).and_then(|size| size.parse().ok()).unwrap_or(0);
        count < MOST_ENTRIES && bytes <= MOST_BYTES
    });
    child.kill()?;
    child.wait()?;
    Ok(fits)
}

/// The real path of the part that exists, with the rest added.
fn real(path: &Path) -> anyhow::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let found = absolute
        .ancestors()
        .find_map(|part| Some(part.canonicalize().ok()?.join(absolute.strip_prefix(part).ok()?)));
    Ok(found.unwrap_or(absolute).components().collect())
}

impl Checkout {
    /// Of the repository that holds `path`.
    pub(crate) fn new(reference: &str, path: &Path) -> anyhow::Result<Self> {
        let path = real(path)?;
        let inside = path.ancestors().find(|it| it.is_dir()).unwrap_or(&path);
        let root = real(Path::new(&git(inside, None, &["rev-parse", "--show-toplevel"])?))?;
        let commit = git(
            &root,
            None,
            &["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")],
        );
        let commit = commit.ok().with_context(|| {
            format!("{reference:?} is no commit of this repository; a shallow clone may lack it")
        })?;
        ensure!(
            fits(&root, &commit)?,
            "{reference:?} may have at most 500,000 files and folders, of 2 GiB; \
             check out a part, and give it as --old"
        );
        let folder = tempfile::Builder::new().prefix("nodegate").tempdir()?;
        let index = folder.path().join("index");
        git(&root, Some(&index), &["-c", "core.sparseCheckout=false", "read-tree", &commit])?;
        git(
            &root,
            Some(&index),
            &["checkout-index", "--all", &format!("--prefix={}/files/", folder.path().display())],
        )?;
        Ok(Self { folder, root, reference: reference.to_owned() })
    }

    fn files(&self) -> PathBuf {
        real(&self.folder.path().join("files")).unwrap_or_default()
    }

    /// Where a path of the work tree is in the commit, if it is there.
    pub(crate) fn find(&self, path: &Path) -> anyhow::Result<Option<PathBuf>> {
        let inside = real(path)?.strip_prefix(&self.root).map(|it| self.files().join(it));
        Ok(Some(
            inside.ok().with_context(|| format!("{} is outside the repository", path.display()))?,
        )
        .filter(|it| it.exists()))
    }

    /// As git names it.
    pub(crate) fn shown(&self, path: &Path) -> String {
        format!("{}:{}", self.reference, path.strip_prefix(self.files()).unwrap_or(path).display())
    }
}
