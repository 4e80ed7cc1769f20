//! Where a renderer runs its program: on a copy of its inputs, and never on the repository.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::{Failure, Input, Network};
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
    pub network: &'a Network,
}

/// A program that is installed, with a folder to work in.
pub(in crate::manifest) struct Session {
    pub tool: Tool,
    pub scratch: Scratch,
    program: PathBuf,
    search_path: SearchPath,
}

/// A temporary folder that has only what was put there. Its methods take paths from its top.
pub(in crate::manifest) struct Scratch {
    folder: tempfile::TempDir,
    copied_bytes: Cell<u64>,
}

impl Workshop<'_> {
    /// Takes the first of `tools` that is installed.
    pub(in crate::manifest) fn open(&self, tools: &'static [Tool]) -> Result<Session, Failure> {
        let search_path = SearchPath::outside(self.repository);
        let installed = tools.iter().find_map(|tool| Some((*tool, search_path.find(tool.name)?)));
        let (tool, program) = installed.ok_or(Failure::NotInstalled(tools))?;
        let folder = tempfile::Builder::new().prefix("nodegate").tempdir()?;
        let scratch = Scratch { folder, copied_bytes: Cell::new(0) };
        Ok(Session { tool, scratch, program, search_path })
    }
}

impl Session {
    /// Runs the program, and returns what it prints.
    ///
    /// `prepare` gives it its arguments. `explain` names the cause if it refuses its input.
    pub(in crate::manifest) fn run(
        &self,
        prepare: impl FnOnce(&mut Command) -> &mut Command,
        explain: impl FnOnce(&Complaint) -> Failure,
    ) -> Result<String, Failure> {
        let attempt = || {
            let own = tempfile::tempdir_in(self.scratch.folder.path())?;
            let search_path = self.search_path.clone();
            let mut command = search_path.confined_command(&self.program, own.path())?;
            program::run_within_limits(prepare(&mut command))
        };
        let tool = self.tool;
        match attempt() {
            Ok(Outcome::Printed(text)) => Ok(text),
            Ok(Outcome::Failed(complaint)) => Err(match explain(&complaint) {
                cause @ (Failure::Unusable(_) | Failure::FaultyFile { .. }) => {
                    Failure::Rejected { tool, cause: Box::new(cause) }
                }
                other => other,
            }),
            Err(error) => Err(Failure::NotRun { tool, why: error.to_string(), kind: error.kind() }),
        }
    }
}

impl Scratch {
    /// Copies an input to a place that is still free. A link becomes a plain file.
    pub(in crate::manifest) fn copy(&self, input: &Input, path: &Path) -> io::Result<()> {
        self.copied_bytes.set(self.copied_bytes.get() + input.real().metadata()?.len());
        if self.copied_bytes.get() > MOST_BYTES {
            return Err(io::Error::other("its files are over 1 GiB together"));
        }
        let mut copy = fs::File::create_new(self.place_of(path)?)?;
        io::copy(&mut fs::File::open(input.real())?, &mut copy).map(drop)
    }

    /// Writes a file, and returns where it lies.
    pub(in crate::manifest) fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
        let place = self.place_of(path)?;
        fs::write(&place, bytes)?;
        Ok(place)
    }

    /// The absolute form of `path`. The folders above it are made.
    pub(in crate::manifest) fn place_of(&self, path: &Path) -> io::Result<PathBuf> {
        if !is_ordinary(path) {
            return Err(io::Error::other("a path leads out of the repository"));
        }
        let root = std::path::absolute(self.folder.path())?.join("files");
        let place = root.join(path);
        fs::create_dir_all(place.parent().unwrap_or(&root))?;
        Ok(place)
    }
}
