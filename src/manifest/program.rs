//! Starting the user's own programs, so that a repository has no say in what runs.

use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use super::input;
use super::repository::{Repository, real};
use crate::syntax::document;

const LONGEST_RUN: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const LONGEST_COMPLAINT: u64 = 1 << 16;

const SIGNS_OF_SILENCE: [&str; 8] = [
    "i/o timeout",
    "handshake timeout",
    "s timeout running",
    "Client.Timeout",
    "deadline exceeded",
    "Connection timed out",
    "dial tcp: lookup",
    "Could not resolve host",
];

/// In a hook, these would point the git that a renderer starts at the user's own repository.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

/// The folders of `PATH` to which a repository cannot add a program.
#[derive(Clone)]
pub(super) struct SearchPath(Vec<PathBuf>);

impl SearchPath {
    pub(super) fn outside(repository: &Repository) -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        // An empty or relative entry stands for a place below the working directory.
        let is_outside = |folder: &PathBuf| {
            folder.is_absolute() && !folder.ancestors().any(|it| repository.controls(&real(it)))
        };
        Self(env::split_paths(&path).filter(is_outside).collect())
    }

    pub(super) fn find(&self, name: &str) -> Option<PathBuf> {
        self.0.iter().map(|folder| folder.join(name)).find(|path| is_executable(path))
    }

    /// The program starts in `/`, because version managers such as asdf choose what to run by the
    /// files in the working directory.
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir("/")
            .env("PATH", env::join_paths(&self.0).unwrap_or_default())
            .env("GIT_TERMINAL_PROMPT", "0")
            .stdin(Stdio::null());
        command
    }

    /// A command for a program that may fetch with git, as kustomize does for a remote base. What
    /// it fetches is data too, and nodegate does not see it. So that git reads no local repository,
    /// takes no option from a URL, and runs no filter. Its settings are written into `scratch`.
    pub(super) fn confined_command(
        mut self,
        program: &Path,
        scratch: &Path,
    ) -> io::Result<Command> {
        let template = scratch.join("template");
        fs::create_dir_all(template.join("info"))?;
        fs::write(template.join("info/attributes"), "* -filter\n")?;

        let wrappers = scratch.join("bin");
        fs::create_dir(&wrappers)?;
        let mut executable = fs::OpenOptions::new();
        executable.write(true).create_new(true).mode(0o700);
        executable.open(wrappers.join("git"))?.write_all(include_bytes!("program/git.sh"))?;

        let real_git = self.find("git").unwrap_or_default();
        self.0.insert(0, wrappers);
        let mut command = self.command(program);
        command
            .env("NODEGATE_GIT", real_git)
            .env("GIT_ALLOW_PROTOCOL", "http:https")
            .env("GIT_TEMPLATE_DIR", template)
            .env("TMPDIR", scratch);
        for name in HOOK_VARIABLES {
            command.env_remove(name);
        }
        Ok(command)
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

pub(super) enum Outcome {
    Printed(String),
    Failed(Complaint),
}

/// What a program wrote to standard error. It may quote secrets, so it can be searched but not read.
pub(super) struct Complaint(String);

impl Complaint {
    pub(super) fn mentions(&self, phrase: &str) -> bool {
        self.0.contains(phrase)
    }

    /// The meaning of the first of `causes` that has one of its phrases in the complaint.
    pub(super) fn meaning(&self, causes: &[(&[&str], &'static str)]) -> Option<&'static str> {
        let is_said = |phrases: &[&str]| phrases.iter().any(|phrase| self.mentions(phrase));
        causes.iter().find(|(phrases, _)| is_said(phrases)).map(|(_, meaning)| *meaning)
    }

    /// Whether the program, or the git that it has started, has waited for a host in vain.
    pub(super) fn is_about_silence(&self) -> bool {
        SIGNS_OF_SILENCE.iter().any(|phrase| self.mentions(phrase))
    }
}

/// Runs a program to its end. It is stopped if it takes too long or writes too much.
pub(super) fn run_within_limits(command: &mut Command) -> io::Result<Outcome> {
    let mut output = tempfile::tempfile()?;
    let mut errors = tempfile::tempfile()?;
    command.stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let status = wait_within_limits(command.spawn()?, &output, &errors)?;
    if status.success() {
        output.rewind()?;
        let text = input::read(Ok(output)).and_then(|bytes| document::decode(&bytes));
        return text.map(Outcome::Printed).map_err(|error| io::Error::other(error.message));
    }
    // A version manager's stand-in exits with these if it finds no program to run.
    if matches!(status.code(), Some(126 | 127)) {
        let why = "it does not start outside the repository; give it a global version";
        return Err(io::Error::other(why));
    }
    let mut said = Vec::new();
    errors.rewind()?;
    errors.take(LONGEST_COMPLAINT).read_to_end(&mut said)?;
    Ok(Outcome::Failed(Complaint(String::from_utf8_lossy(&said).into_owned())))
}

fn wait_within_limits(
    mut child: Child,
    output: &fs::File,
    errors: &fs::File,
) -> io::Result<ExitStatus> {
    let start = Instant::now();
    let excess = loop {
        let exited = child.try_wait()?;
        if output.metadata()?.len().max(errors.metadata()?.len()) > input::MAX_BYTES {
            break io::Error::other(format!("it wrote over {} MiB", input::MAX_BYTES >> 20));
        }
        if let Some(status) = exited {
            return Ok(status);
        }
        if start.elapsed() > LONGEST_RUN {
            let why = format!("it took over {} s", LONGEST_RUN.as_secs());
            break io::Error::new(io::ErrorKind::TimedOut, why);
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    child.kill()?;
    child.wait()?;
    Err(excess)
}
