//! Finding the manifests below a folder.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::input::{self, is_manifest};
use super::repository::{Refusal, Repository, Target, real};

/// Each path is as it was reached from the folder that was named.
#[derive(Default)]
pub(super) struct Found {
    pub manifests: Vec<PathBuf>,
    pub refused: Vec<(PathBuf, Refusal)>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

#[derive(Clone)]
struct Folder {
    path: PathBuf,
    real: PathBuf,
    /// The `.gitignore` files that apply to it, the outermost first.
    ignored: Vec<Rc<Gitignore>>,
}

struct Walk<'a> {
    repository: &'a Repository,
    excluded: Gitignore,
    /// Folders that links lead to wait at the back, so that a folder is read under its own name.
    waiting: VecDeque<Folder>,
    found: Found,
}

/// The manifests below a folder, by name, without those that `.gitignore` or `excluded` names.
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
    let start = Folder { path: folder.to_owned(), real: real(folder), ignored: Vec::new() };
    let mut walk = Walk {
        repository,
        excluded: patterns.build()?,
        waiting: VecDeque::from([start]),
        found: Found::default(),
    };
    let mut seen = HashSet::new();
    while let Some(mut folder) = walk.waiting.pop_front() {
        if seen.insert(folder.real.clone())
            && let Err(error) = walk.read(&mut folder)
        {
            walk.found.unreadable.push((folder.path, error));
        }
    }
    walk.found.manifests.sort();
    walk.found.refused.sort_by(|(a, _), (b, _)| a.cmp(b));
    Ok(walk.found)
}

impl Walk<'_> {
    fn read(&mut self, folder: &mut Folder) -> io::Result<()> {
        folder.ignored.extend(gitignore_in(folder).map(Rc::new));
        let mut entries = fs::read_dir(&folder.real)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = folder.path.join(entry.file_name());
            let kind = entry.file_type()?;
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            // A link that leads nowhere here may lead to a folder on another machine.
            let may_hold_manifests = is_folder || kind.is_symlink() && !entry.path().exists();
            if !(may_hold_manifests || is_manifest(&path)) || self.skips(folder, &path, is_folder) {
                continue;
            }
            let inner = |real| Folder { path: path.clone(), real, ignored: folder.ignored.clone() };
            if kind.is_dir() {
                self.waiting.push_front(inner(entry.path()));
            } else if kind.is_file() {
                self.found.manifests.push(path);
            } else {
                match self.repository.resolve(&entry.path()) {
                    Ok(Target::Folder(real)) => self.waiting.push_back(inner(real)),
                    Ok(Target::File(_)) => self.found.manifests.push(path),
                    Ok(Target::Missing) => {}
                    Err(refusal) => self.found.refused.push((path, refusal)),
                }
            }
        }
        Ok(())
    }

    fn skips(&self, folder: &Folder, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // `._name` is where macOS keeps a file's attributes.
        let is_hidden = name.starts_with(if is_folder { "." } else { "._" });
        let mut verdicts = folder.ignored.iter().rev().map(|file| file.matched(path, is_folder));
        is_hidden
            || self.excluded.matched(path, is_folder).is_ignore()
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|it| it.is_ignore())
    }
}

/// Like git, this follows no link in the place of that file, and passes over malformed lines.
fn gitignore_in(folder: &Folder) -> Option<Gitignore> {
    let path = folder.real.join(".gitignore");
    fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
    let bytes = input::read(fs::File::open(path)).ok()?;
    let (Ok(text) | Err(text)) = crate::syntax::text::decode(&bytes);
    let mut patterns = GitignoreBuilder::new(&folder.path);
    text.lines().for_each(|line| _ = patterns.add_line(None, line));
    patterns.build().ok()
}
