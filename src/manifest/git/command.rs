//! Starting git on one repository, and taking what it prints.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, ensure};

use crate::manifest::program::SearchPath;
use crate::manifest::repository::Repository;

/// In a hook, these would point git at the hook's repository in the place of the one that is meant.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];
const PIPE_BYTES: usize = 1 << 16;

#[derive(Clone)]
pub(super) struct Git {
    search_path: Arc<SearchPath>,
    program: PathBuf,
    place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    /// The folder that holds `.git`.
    Checkout(PathBuf),
    /// Git's own folder of a submodule, whose files may be gone.
    Module(PathBuf),
    Bare(PathBuf),
}

impl Git {
    /// Git for the user's own checkout. It is `None` if git is not installed.
    pub(super) fn of(repository: &Repository) -> Option<Self> {
        let search_path = Arc::new(SearchPath::outside(repository));
        let program = search_path.find("git")?;
        Some(Self { search_path, program, place: Place::Checkout(repository.root().to_owned()) })
    }

    pub(super) fn at(&self, place: Place) -> Self {
        Self { place, ..self.clone() }
    }

    /// Git starts beside `.git`. Further down, it would take a folder that looks like a bare
    /// repository for the real one, and obey the `config` in it.
    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.search_path.command(&self.program);
        for name in HOOK_VARIABLES {
            command.env_remove(name);
        }
        match &self.place {
            Place::Checkout(root) => command.arg("-C").arg(root),
            Place::Module(folder) => command.env("GIT_DIR", folder).env("GIT_WORK_TREE", folder),
            Place::Bare(folder) => command.env("GIT_DIR", folder),
        };
        command.args(["-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor="]);
        command.args(arguments);
        command
    }

    /// What git prints, if it succeeds.
    pub(super) fn text(&self, arguments: &[&str]) -> Option<String> {
        let output = self.command(arguments).output().ok().filter(|it| it.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    pub(super) fn commit(&self, reference: &str) -> anyhow::Result<String> {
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
}

pub(super) fn path_from(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// A standard input. Unlike a pipe, it cannot fill up while git waits for its output to be read.
pub(super) fn question(bytes: &[u8]) -> io::Result<fs::File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// What a command with `-z` prints.
pub(super) fn records(command: Command) -> anyhow::Result<Vec<Vec<u8>>> {
    stream(command, |output| Ok(output.split(0).collect::<io::Result<_>>()?))
}

/// Lets `read` take git's output as it comes. If that gives up, git is stopped.
pub(super) fn stream<T>(
    mut command: Command,
    read: impl FnOnce(&mut BufReader<ChildStdout>) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut errors = tempfile::tempfile()?;
    let mut child = command.stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?;
    let output = child.stdout.take().context("git has no output")?;
    let outcome = read(&mut BufReader::with_capacity(PIPE_BYTES, output));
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
