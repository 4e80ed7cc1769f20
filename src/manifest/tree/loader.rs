//! Reads files into a tree, each of them once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Options, Tree};
use crate::manifest::git::{Checkout, Hidden};
use crate::manifest::{Error, File, input, mentions_ours, relevance};
use crate::syntax::{document, envsubst};

pub(super) const STDIN: &str = "-";

pub(super) struct Loader<'a> {
    pub options: &'a Options,
    pub side: Side<'a>,
    pub tree: Tree,
    /// The files that have been read, by their real paths.
    loaded: HashMap<PathBuf, Loaded>,
}

/// Where the paths lie that are read.
#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    /// The user's files. They may be an older copy of those at `like`.
    Files {
        like: &'a [PathBuf],
    },
    Commit(&'a Checkout),
}

/// Which of a file's faults are errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interest {
    /// All of them, because the user has asked for this very file.
    Named,
    /// Only those in documents of the kinds that nodegate judges.
    IfOurs,
}

/// A file that has been read.
#[derive(Clone, Copy)]
pub(super) struct Loaded {
    /// Where it is among the tree's files.
    pub index: usize,
    pub mentions_ours: bool,
}

impl<'a> Loader<'a> {
    pub(super) fn new(options: &'a Options, side: Side<'a>) -> Self {
        Self { options, side, tree: Tree::default(), loaded: HashMap::new() }
    }

    /// The name of a file for the reader. One below the working directory is named from there.
    pub(super) fn shown(&self, path: &Path) -> String {
        let from_here = || path.strip_prefix(std::env::current_dir().unwrap_or_default());
        match self.side {
            Side::Commit(checkout) => checkout.shown(path),
            Side::Files { .. } => from_here().unwrap_or(path).display().to_string(),
        }
    }

    pub(super) fn add_unreadable(&mut self, path: &Path, message: String) {
        self.tree.files.push(File::unreadable(self.shown(path), vec![Error::new(message, None)]));
    }

    /// Adds a renderer's output as a file with this name, and returns its index.
    pub(super) fn add_rendered(&mut self, name: &str, text: &str, sources: &[&Path]) -> usize {
        let sources = sources.iter().filter_map(|path| self.loaded.get(*path));
        let sources = sources.map(|source| source.index).collect();
        self.tree.files.push(File { sources, ..self.parse(name.to_owned(), text) });
        self.tree.files.len() - 1
    }

    /// A patch need not be a whole object, and its renderer says what is wrong with one.
    pub(super) fn load_patch(&mut self, real: &Path) -> Loaded {
        let loaded = self.load(real, real, Interest::IfOurs);
        if let Some(file) = self.tree.files.get_mut(loaded.index) {
            file.errors.clear();
        }
        loaded
    }

    pub(super) fn load(&mut self, path: &Path, real: &Path, interest: Interest) -> Loaded {
        if let Some(loaded) = self.loaded.get(real) {
            return *loaded;
        }
        let (name, bytes) = if path == Path::new(STDIN) {
            ("<stdin>".to_owned(), input::read_bytes(path))
        } else {
            (self.shown(path), input::read(std::fs::File::open(path)))
        };
        let (mut file, mentions_ours) = match decode(bytes) {
            Ok(text) => (self.manifests(name, path, &text, interest), mentions_ours(&text)),
            Err(Undecodable { error, mentions_ours }) => {
                let is_error = interest == Interest::Named || mentions_ours;
                (File::unreadable(name, Vec::from_iter(is_error.then_some(error))), mentions_ours)
            }
        };
        if !mentions_ours {
            self.report_filter(real, &mut file);
        }
        file.objects.shrink_to_fit();
        let loaded = Loaded { index: self.tree.files.len(), mentions_ours };
        self.tree.files.push(file);
        self.loaded.insert(real.to_owned(), loaded);
        loaded
    }

    /// A file that a commit stores through a filter may hold more than it shows.
    fn report_filter(&mut self, real: &Path, file: &mut File) {
        const WHY: &str = "is not read, as git stores it through a filter";
        const REMEDY: &str = "check that commit out, and give it as --old";
        let Side::Commit(checkout) = self.side else { return };
        match checkout.hidden_in(real) {
            Some(Hidden::OurKinds) => file.errors = vec![Error::new(WHY, Some(REMEDY))],
            Some(Hidden::Anything) => self.tree.miss(format!("{} {WHY}; {REMEDY}", file.name)),
            None => {}
        }
    }

    fn manifests(&mut self, name: String, path: &Path, text: &str, interest: Interest) -> File {
        let mut file = self.parse(name, text);
        match interest {
            Interest::Named => file.errors.extend(relevance::no_manifest(&file, path)),
            Interest::IfOurs => {
                self.tree.unchecked.extend(relevance::keep_ours(&mut file, path, text));
            }
        }
        file
    }

    fn parse(&self, name: String, text: &str) -> File {
        if self.options.variables.is_empty() {
            return File::parse(name, text);
        }
        match envsubst::fill_manifests(text, &self.options.variables) {
            Ok(filled) => File::parse(name, &filled),
            Err(excess) => {
                // The error is about the whole file, so it has no line.
                let error = Error { line: 0, ..Error::new(excess.to_string(), None) };
                File::unreadable(name, vec![error])
            }
        }
    }
}

struct Undecodable {
    error: Error,
    /// True also if there is no telling.
    mentions_ours: bool,
}

fn decode(bytes: Result<Vec<u8>, Error>) -> Result<String, Undecodable> {
    let bytes = bytes.map_err(|error| Undecodable { error, mentions_ours: true })?;
    document::decode(&bytes).map_err(|error| {
        let mentions_ours = mentions_ours(&String::from_utf8_lossy(&bytes).replace('\0', ""));
        Undecodable { error, mentions_ours }
    })
}
