//! Where one side's files lie, and which of them the user has asked about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Side;
use super::loader::STDIN;
use crate::manifest::repository::{Refusal, Repository, check_named, real};

pub(super) struct Scope {
    /// A file has the same path from here on both sides of a change.
    pub top: PathBuf,
    /// The real paths of the arguments, and of what links in them lead to.
    named: HashSet<PathBuf>,
    excluded: Vec<Patterns>,
    unrelated: Patterns,
}

/// The repository of an argument, with the folders in it from which a deliverer's path may start.
pub(super) struct Ground {
    pub repository: Arc<Repository>,
    /// The likeliest comes first. A copy of a repository may lie in a folder of another.
    pub starts: Vec<PathBuf>,
}

impl Scope {
    pub(super) fn new(side: Side<'_>, top: PathBuf) -> anyhow::Result<Self> {
        let named: HashSet<_> = HashSet::from_iter(side.paths.iter().map(|path| real(path)));
        let mut excluded = vec![Patterns::new(&top, &side.options.excluded_from_root)?];
        for folder in named.iter().filter(|_| !side.options.excluded.is_empty()) {
            excluded.push(Patterns::new(folder, &side.options.excluded)?);
        }
        let unrelated = Patterns::new(Path::new(""), &side.options.unrelated)?;
        Ok(Self { top, named, excluded, unrelated })
    }

    /// The path by which both sides know a real path.
    pub(super) fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.top).unwrap_or(path)
    }

    pub(super) fn is_named(&self, real: &Path) -> bool {
        real.ancestors().any(|above| self.named.contains(above))
    }

    pub(super) fn add_named(&mut self, real: &Path) {
        if !self.is_named(real) {
            self.named.insert(real.to_owned());
        }
    }

    pub(super) fn is_excluded(&self, real: &Path) -> bool {
        self.excluded.iter().any(|patterns| patterns.matches(real))
    }

    /// Whether the user has said that this chart, remote or relative path holds no machines.
    pub(super) fn is_unrelated(&self, name: impl AsRef<Path>) -> bool {
        self.unrelated.matches(name.as_ref())
    }

    pub(super) fn ground(&self, argument: &Path, repository: Repository) -> Ground {
        let argument = real(argument);
        let folders = [self.top.as_path()].into_iter().chain(argument.ancestors());
        let inside = folders.filter(|it| it.starts_with(repository.root()) && it.is_dir());
        Ground { starts: inside.map(Path::to_owned).collect(), repository: Arc::new(repository) }
    }
}

/// `like` are the new paths, of which these may be an older copy.
pub(super) fn repository_of(
    argument: &Path,
    side: Side<'_>,
    like: &[PathBuf],
) -> Result<Repository, Refusal> {
    match side.checkout {
        Some(checkout) => checkout.copy.resolve(argument).map(|_| checkout.copy.clone()),
        None => check_named(argument).map(|()| Repository::around(argument, like)),
    }
}

/// The top of a side that is compared with nothing, or with a commit.
pub(super) fn root_of(side: Side<'_>) -> PathBuf {
    let first = side.paths.first().map_or(Path::new(STDIN), PathBuf::as_path);
    match side.checkout {
        Some(checkout) => checkout.copy.root().to_owned(),
        None => Repository::around(first, &[]).root().to_owned(),
    }
}

/// The tops of the two sides of a change.
pub(super) struct Tops {
    pub old: PathBuf,
    pub new: PathBuf,
}

impl Tops {
    /// For `/tmp/old/sites/a` and `/src/fleet/sites/a`, these are `/tmp/old` and `/src/fleet`.
    pub(super) fn of(old: Side<'_>, new: Side<'_>) -> Self {
        if let Some(checkout) = old.checkout {
            return Self { old: root_of(old), new: checkout.work_tree_root().to_owned() };
        }
        let old_root = old.paths.first().map(|first| Repository::around(first, new.paths));
        let old_root = old_root.map(|it| it.root().to_owned()).unwrap_or_default();
        let new_root = root_of(new);
        let mut tops = Self { old: common_ancestor(old.paths), new: common_ancestor(new.paths) };
        let is_below = |top: &Path, root: &Path| top != root && top.starts_with(root);
        while tops.old.file_name() == tops.new.file_name()
            && is_below(&tops.old, &old_root)
            && is_below(&tops.new, &new_root)
        {
            tops.old.pop();
            tops.new.pop();
        }
        tops
    }
}

fn common_ancestor(paths: &[PathBuf]) -> PathBuf {
    let shared = |one: PathBuf, other: PathBuf| {
        one.ancestors().find(|above| other.starts_with(above)).unwrap_or(&one).to_owned()
    };
    paths.iter().map(|path| real(path)).reduce(shared).unwrap_or_default()
}

/// Lines of a `.gitignore` in some folder.
struct Patterns {
    folder: PathBuf,
    lines: Gitignore,
}

impl Patterns {
    fn new(folder: &Path, lines: &[String]) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        for line in lines {
            builder.add_line(None, line.trim_start_matches("./"))?;
        }
        Ok(Self { folder: folder.to_owned(), lines: builder.build()? })
    }

    /// Whether a line matches the path, or a folder above it.
    fn matches(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.folder).ok().filter(|inside| !inside.has_root());
        inside.is_some_and(|it| self.lines.matched_path_or_any_parents(it, true).is_ignore())
    }
}
