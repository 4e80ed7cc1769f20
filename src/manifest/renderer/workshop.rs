//! Where a renderer runs its program: on a copy of its inputs, and never on the repository.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Failure, Input};
use crate::manifest::program::{self, Complaint, Outcome, SearchPath};
use crate::manifest::repository::{Repository, is_ordinary};

const MOST_BYTES: u64 = 1 << 30;

/// A program of the user's, with the word that tells it to render.
#[derive(Clone, Copy, Debug)]
pub(in crate::manifest) struct Tool {
    pub name: &'static str,
    pub verb: &'static str,
}

pub(in crate::manifest) struct Workshop<'a> {
    pub repository: &'a Repository,
}

/// A temporary folder that is laid out like the repository, and has only what was put there.
pub(in crate::manifest) struct Scratch<'a> {
    repository: &'a Repository,
    folder: tempfile::TempDir,
}

impl Workshop<'_> {
    /// Runs the first of `tools` that is installed, and returns what it prints.
    ///
    /// `prepare` fills the scratch folder, and returns the arguments that follow the tool's verb.
    /// `explain` names the cause if the tool refuses its input.
    pub(in crate::manifest) fn run<A: AsRef<OsStr>>(
        &self,
        tools: &'static [Tool],
        prepare: impl FnOnce(&Scratch<'_>) -> io::Result<Vec<A>>,
        explain: impl FnOnce(&Complaint) -> Failure,
    ) -> Result<String, Failure> {
        let search_path = SearchPath::outside(self.repository);
        let installed = tools.iter().find_map(|tool| Some((*tool, search_path.find(tool.name)?)));
        let (tool, program) = installed.ok_or(Failure::NotInstalled(tools))?;
        let attempt = || {
            let folder = tempfile::Builder::new().prefix("nodegate").tempdir()?;
            let scratch = Scratch { repository: self.repository, folder };
            let arguments = prepare(&scratch)?;
            let mut command = search_path.confined_command(&program, scratch.folder.path())?;
            program::run_within_limits(command.arg(tool.verb).args(arguments))
        };
        match attempt() {
            Ok(Outcome::Printed(text)) => Ok(text),
            Ok(Outcome::Failed(complaint)) => {
                Err(Failure::Rejected { tool, cause: Box::new(explain(&complaint)) })
            }
            Err(error) => Err(Failure::NotRun { tool, error }),
        }
    }
}

impl Scratch<'_> {
    /// Copies each input to where its definition names it. A link becomes a plain file.
    pub(in crate::manifest) fn copy<'i>(
        &self,
        inputs: impl IntoIterator<Item = &'i Input>,
    ) -> io::Result<()> {
        let mut copied = HashSet::new();
        let mut bytes = 0;
        for input in inputs.into_iter().filter(|input| copied.insert(input.named())) {
            bytes += input.real().metadata()?.len();
            if bytes > MOST_BYTES {
                return Err(io::Error::other("its files are over 1 GiB together"));
            }
            let mut copy = fs::File::create(self.place_of(input.named())?)?;
            io::copy(&mut fs::File::open(input.real())?, &mut copy)?;
        }
        Ok(())
    }

    /// Puts `text` in the place of the repository's file at `path`.
    pub(in crate::manifest) fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        fs::write(self.place_of(path)?, text)
    }

    /// Where a path of the repository lies in the copy. The folders above it are made.
    pub(in crate::manifest) fn place_of(&self, path: &Path) -> io::Result<PathBuf> {
        let inside = path.strip_prefix(self.repository.root()).ok().filter(|it| is_ordinary(it));
        let inside =
            inside.ok_or_else(|| io::Error::other("a path leads out of the repository"))?;
        let root = self.folder.path().join("files");
        let place = root.join(inside);
        fs::create_dir_all(place.parent().unwrap_or(&root))?;
        Ok(place)
    }
}
