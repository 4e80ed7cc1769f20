//! Finding the files below a folder.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::Tracked;
use super::input::{self, is_manifest};
use super::repository::{GIT_FOLDER, Refusal, Repository, Target, real};

/// Each path is as it was reached from the folder that was named.
#[derive(Default)]
pub(super) struct Found {
    pub manifests: Vec<PathBuf>,
    pub refused: Vec<(PathBuf, Refusal)>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

/// A file, or a link to anything.
pub(super) struct Entry {
    /// The path as it was reached from the folder that was named.
    pub path: PathBuf,
    /// The real path of the file, if it is one or leads to one in the repository.
    pub file: Option<PathBuf>,
    /// What it says, if it is a link.
    pub link: Option<PathBuf>,
}

struct Folder {
    path: PathBuf,
    real: PathBuf,
    /// The `.gitignore` files that apply to it, the outermost first.
    ignored: Vec<Rc<Gitignore>>,
    /// Whether it is read only for the tracked files in it.
    is_ignored: bool,
}

enum Wanted {
    Manifests { excluded: Gitignore },
    Everything,
}

struct Walk<'a> {
    repository: &'a Repository,
    wanted: Wanted,
    tracked: Tracked<'a>,
    /// Folders that links lead to wait at the back, so that a folder is read under its own name.
    waiting: VecDeque<Folder>,
    entries: Vec<Entry>,
    found: Found,
}

/// The manifests below a folder, by name, without those that git ignores or `excluded` names.
/// Each folder is read once, however many links lead to it.
pub(super) fn below(
    folder: &Path,
    excluded: &[String],
    repository: &Repository,
) -> Result<Found, ignore::Error> {
    let mut patterns = GitignoreBuilder::new(folder);
    for pattern in excluded {
        patterns.add_line(None, pattern.trim_start_matches("./"))?;
    }
    let mut walk = Walk::new(repository, Wanted::Manifests { excluded: patterns.build()? });
    walk.run(folder, Vec::new());
    walk.found.refused.sort_by(|(a, _), (b, _)| a.cmp(b));
    Ok(Found { manifests: sorted_files(walk.entries), ..walk.found })
}

/// Every file below a folder that would be in a commit of it, by name. Each path starts with `folder`.
pub(super) fn all_files(folder: &Path, repository: &Repository) -> Vec<PathBuf> {
    sorted_files(all_entries(folder, repository))
}

/// The same with the links, in no order.
pub(super) fn all_entries(folder: &Path, repository: &Repository) -> Vec<Entry> {
    let Ok(Target::Folder(real)) = repository.resolve(folder) else { return Vec::new() };
    let mut walk = Walk::new(repository, Wanted::Everything);
    let above = real.ancestors().skip(1).take_while(|it| it.starts_with(repository.root()));
    let mut ignored = Vec::from_iter(above.filter_map(|it| walk.gitignore_in(it)));
    ignored.reverse();
    // Whoever names a folder that git knows nothing of, such as one of rendered files, means it.
    if !ignored.is_empty() && !walk.tracked.holds(&real) {
        ignored.clear();
    }
    walk.run(folder, ignored);
    walk.entries
}

fn sorted_files(entries: Vec<Entry>) -> Vec<PathBuf> {
    let files = entries.into_iter().filter(|entry| entry.file.is_some());
    let mut paths = Vec::from_iter(files.map(|entry| entry.path));
    paths.sort();
    paths
}

impl<'a> Walk<'a> {
    fn new(repository: &'a Repository, wanted: Wanted) -> Self {
        Self {
            repository,
            wanted,
            tracked: Tracked::of(repository),
            waiting: VecDeque::new(),
            entries: Vec::new(),
            found: Found::default(),
        }
    }

    fn run(&mut self, start: &Path, ignored: Vec<Rc<Gitignore>>) {
        let (path, real) = (start.to_owned(), real(start));
        self.waiting.push_back(Folder { path, real, ignored, is_ignored: false });
        let mut seen = HashSet::new();
        while let Some(mut folder) = self.waiting.pop_front() {
            if seen.insert(folder.real.clone())
                && let Err(error) = self.read(&mut folder)
            {
                self.found.unreadable.push((folder.path, error));
            }
        }
    }

    fn read(&mut self, folder: &mut Folder) -> io::Result<()> {
        let mut entries = fs::read_dir(&folder.real)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        // A submodule has only its own rules.
        if entries.iter().any(|entry| entry.file_name() == GIT_FOLDER) {
            folder.ignored.clear();
            folder.is_ignored = false;
        }
        folder.ignored.extend(self.gitignore_in(&folder.real));
        entries.iter().try_for_each(|entry| self.visit(folder, entry))
    }

    fn visit(&mut self, folder: &Folder, entry: &fs::DirEntry) -> io::Result<()> {
        let (path, place) = (folder.path.join(entry.file_name()), entry.path());
        let kind = entry.file_type()?;
        if !self.wanted.includes(&path, kind) {
            return Ok(());
        }
        let is_ignored = folder.ignores(&place, kind);
        if is_ignored && !self.tracked.holds(&place) {
            return Ok(());
        }
        let inner = |real, is_ignored| Folder {
            path: path.clone(),
            real,
            ignored: folder.ignored.clone(),
            is_ignored,
        };
        if kind.is_dir() {
            self.waiting.push_front(inner(place, is_ignored));
        } else if kind.is_file() {
            self.entries.push(Entry { path, file: Some(place), link: None });
        } else {
            let mut file = None;
            match self.repository.resolve(&place) {
                Ok(Target::Folder(real)) => self.waiting.push_back(inner(real, false)),
                Ok(Target::File(real)) => file = Some(real),
                Ok(Target::Missing) => {}
                Err(refusal) => self.found.refused.push((path.clone(), refusal)),
            }
            self.entries.push(Entry { path, file, link: fs::read_link(place).ok() });
        }
        Ok(())
    }

    /// Like git, this follows no link in the place of that file, and passes over malformed lines.
    /// All that is in the copy of a commit is tracked, so there it counts for nothing.
    fn gitignore_in(&self, real: &Path) -> Option<Rc<Gitignore>> {
        if self.repository.stored().is_some() {
            return None;
        }
        let path = real.join(".gitignore");
        fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
        let bytes = input::read(fs::File::open(path)).ok()?;
        let (Ok(text) | Err(text)) = crate::syntax::text::decode(&bytes);
        let mut patterns = GitignoreBuilder::new(real);
        text.lines().for_each(|line| _ = patterns.add_line(None, line));
        patterns.build().ok().map(Rc::new)
    }
}

impl Folder {
    /// Whether a `.gitignore` names the entry at `place`, which is in the real folder.
    fn ignores(&self, place: &Path, kind: fs::FileType) -> bool {
        let above = self.ignored.iter().rev().filter(|file| place.starts_with(file.path()));
        let mut verdicts = above.map(|file| file.matched(place, is_folder(place, kind)));
        self.is_ignored || verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}

impl Wanted {
    fn includes(&self, path: &Path, kind: fs::FileType) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Self::Manifests { excluded } = self else {
            return !name.eq_ignore_ascii_case(GIT_FOLDER);
        };
        let is_folder = is_folder(path, kind);
        // A link that leads nowhere here may lead to a folder on another machine.
        let may_hold_manifests = is_folder || kind.is_symlink() && !path.exists();
        // `._name` is where macOS keeps a file's attributes.
        let is_hidden = name.starts_with(if is_folder { "." } else { "._" });
        (may_hold_manifests || is_manifest(path) || name == "Kustomization")
            && !is_hidden
            && !excluded.matched(path, is_folder).is_ignore()
    }
}

fn is_folder(path: &Path, kind: fs::FileType) -> bool {
    kind.is_dir() || kind.is_symlink() && path.is_dir()
}
