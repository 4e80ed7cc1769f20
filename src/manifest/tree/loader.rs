//! Reads files, each of them once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Side;
use crate::manifest::git::{Checkout, Hidden};
use crate::manifest::repository::real;
use crate::manifest::{Error, File, Unseen, input, mentions_ours, relevance};
use crate::syntax::{document, envsubst};

pub(super) const STDIN: &str = "-";

pub(super) struct Loader<'a> {
    side: Side<'a>,
    pub files: Vec<File>,
    /// The indexes of the files that have been read, by their real paths.
    loaded: HashMap<PathBuf, usize>,
    real_paths: HashMap<usize, PathBuf>,
    /// How each file that an argument leads to was reached, by its real path.
    reached_as: HashMap<PathBuf, PathBuf>,
    /// The copies of other revisions and repositories from which files are read.
    copies: Vec<Rc<Checkout>>,
    /// The first fault of each file that is broken, and yet has none of the kinds that nodegate judges.
    damage: HashMap<usize, Error>,
    remarks: Vec<Remark>,
}

/// Something that the reader has to know about a file.
struct Remark {
    /// It is made only if this file turns out to count.
    file: Option<usize>,
    note: String,
    unseen: Option<Unseen>,
}

/// Which of a file's faults are errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Interest {
    /// All of them, because the user has asked for this very file.
    Named,
    /// Only those in documents of the kinds that nodegate judges.
    IfOurs,
}

/// What a loader has read and remarked.
pub(super) struct Loaded {
    pub files: Vec<File>,
    pub notes: Vec<String>,
    pub unseen: Vec<Unseen>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(side: Side<'a>) -> Self {
        Self {
            side,
            files: Vec::new(),
            loaded: HashMap::new(),
            real_paths: HashMap::new(),
            reached_as: HashMap::new(),
            copies: Vec::new(),
            damage: HashMap::new(),
            remarks: Vec::new(),
        }
    }

    /// The name of a file for the reader. One below the working directory is named from there.
    pub(super) fn shown(&self, path: &Path) -> String {
        let mut copies = self.copies.iter().map(Rc::as_ref);
        let copy = copies.find(|it| path.starts_with(it.copy.root())).or(self.side.checkout);
        if let Some(checkout) = copy {
            return checkout.shown(path);
        }
        let path = self.reached_as.get(path).map_or(path, PathBuf::as_path);
        let from_here = path.strip_prefix(std::env::current_dir().unwrap_or_default());
        from_here.unwrap_or(path).display().to_string()
    }

    /// Returns the real path of a file, which from now on is shown as `path`.
    pub(super) fn note_name(&mut self, path: &Path) -> PathBuf {
        let real = real(path);
        self.reached_as.entry(real.clone()).or_insert_with(|| path.to_owned());
        real
    }

    pub(super) fn note_copy(&mut self, copy: Rc<Checkout>) {
        if !self.copies.iter().any(|known| Rc::ptr_eq(known, &copy)) {
            self.copies.push(copy);
        }
    }

    /// `None` for what a renderer has made.
    pub(super) fn real_path(&self, index: usize) -> Option<&Path> {
        self.real_paths.get(&index).map(PathBuf::as_path)
    }

    pub(super) fn index_of(&self, real: &Path) -> Option<usize> {
        self.loaded.get(real).copied()
    }

    pub(super) fn damage_of(&self, real: &Path) -> Option<&Error> {
        self.damage.get(&self.index_of(real)?)
    }

    pub(super) fn add(&mut self, file: File) -> usize {
        self.files.push(file);
        self.files.len() - 1
    }

    pub(super) fn add_unreadable(&mut self, path: &Path, message: String) {
        self.add(File::unreadable(self.shown(path), vec![Error::new(message, None)]));
    }

    /// Says that something which may hold machines has not been seen. `what` continues `subject`.
    pub(super) fn miss(&mut self, subject: String, what: String, way_out: &str) {
        self.remarks.push(Remark::missing(None, subject, what, way_out));
    }

    /// Reads a file that is an argument, and returns its text unless it has been read before.
    pub(super) fn load_named(&mut self, path: &Path, interest: Interest) -> Option<String> {
        let real = self.note_name(path);
        (!self.loaded.contains_key(&real)).then(|| self.read(path, &real, interest).1)
    }

    /// Returns the index of the file.
    pub(super) fn load(&mut self, real: &Path) -> usize {
        self.index_of(real).unwrap_or_else(|| self.read(real, real, Interest::IfOurs).0)
    }

    /// A patch need not be a whole object, and its renderer says what is wrong with one.
    pub(super) fn load_patch(&mut self, real: &Path) -> usize {
        let index = self.load(real);
        if let Some(file) = self.files.get_mut(index) {
            file.errors.clear();
        }
        index
    }

    /// Returns the file's index and its text.
    fn read(&mut self, path: &Path, real: &Path, interest: Interest) -> (usize, String) {
        let (name, bytes) = if path == Path::new(STDIN) {
            ("<stdin>".to_owned(), input::read_bytes(path))
        } else {
            (self.shown(real), input::read(std::fs::File::open(path)))
        };
        let (mut file, text) = match decode(bytes) {
            Ok(text) => (self.manifests(name, path, &text, interest), text),
            Err(Undecodable { error, mentions_ours }) => {
                let is_error = interest == Interest::Named || mentions_ours;
                (File::unreadable(name, Vec::from_iter(is_error.then_some(error))), String::new())
            }
        };
        if file.errors.is_empty() && !mentions_ours(&text) {
            self.report_filter(real, &mut file);
        }
        file.objects.shrink_to_fit();
        let index = self.add(file);
        self.loaded.insert(real.to_owned(), index);
        self.real_paths.insert(index, real.to_owned());
        (index, text)
    }

    /// A file that a commit stores through a filter may hold more than it shows.
    fn report_filter(&mut self, real: &Path, file: &mut File) {
        const WHY: &str = "is not read, as git stores it through a filter";
        const REMEDY: &str = "check that commit out, and give it as --old";
        match self.side.checkout.and_then(|checkout| checkout.hidden_in(real)) {
            Some(Hidden::OurKinds) => file.errors = vec![Error::new(WHY, Some(REMEDY))],
            Some(Hidden::Anything) => {
                let index = Some(self.files.len());
                self.remarks.push(Remark::missing(index, file.name.clone(), WHY.into(), REMEDY));
            }
            None => {}
        }
    }

    fn manifests(&mut self, name: String, path: &Path, text: &str, interest: Interest) -> File {
        let mut file = self.parse(name, text);
        match interest {
            Interest::Named => file.errors.extend(relevance::no_manifest(&file, path)),
            Interest::IfOurs => {
                let index = Some(self.files.len());
                let note = relevance::keep_ours(&mut file, path, text);
                self.remarks.extend(note.map(|note| Remark { file: index, note, unseen: None }));
                if !file.errors.is_empty() && !mentions_ours(text) {
                    self.damage
                        .extend(file.errors.drain(..).next().map(|it| (self.files.len(), it)));
                }
            }
        }
        file
    }

    /// Parses a text with the variables that the user has given.
    pub(super) fn parse(&self, name: String, text: &str) -> File {
        let variables = &self.side.options.variables;
        if variables.is_empty() {
            return File::parse(name, text);
        }
        match envsubst::fill_manifests(text, variables) {
            Ok(filled) => File::parse(name, &filled),
            Err(excess) => {
                // The error is about the whole file, so it has no line.
                let error = Error { line: 0, ..Error::new(excess.to_string(), None) };
                File::unreadable(name, vec![error])
            }
        }
    }

    /// Some files have been read only to see where they lead. Nothing is said of one unless it is
    /// among `used`, or `is_named` takes its real path.
    pub(super) fn finish(
        mut self,
        used: &HashSet<usize>,
        is_named: impl Fn(&Path) -> bool,
    ) -> Loaded {
        let is_aside =
            |(index, real): &(&usize, &PathBuf)| !used.contains(index) && !is_named(real);
        let aside: HashSet<_> =
            self.real_paths.iter().filter(is_aside).map(|(it, _)| *it).collect();
        for (_, file) in self.files.iter_mut().enumerate().filter(|(it, _)| aside.contains(it)) {
            file.errors.clear();
        }
        self.remarks.retain(|remark| remark.file.is_none_or(|file| !aside.contains(&file)));
        Loaded {
            files: self.files,
            unseen: self.remarks.iter().filter_map(|remark| remark.unseen.clone()).collect(),
            notes: self.remarks.into_iter().map(|remark| remark.note).collect(),
        }
    }
}

impl Remark {
    fn missing(file: Option<usize>, subject: String, what: String, way_out: &str) -> Self {
        let note = format!("{subject} {what}; {way_out}");
        let unseen = Unseen::new(&subject, format!("it {what}"), way_out);
        Self { file, note, unseen: Some(unseen) }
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
