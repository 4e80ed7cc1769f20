//! The bounds of what is checked. A repository is data: none of its links or paths may lead
//! nodegate to a file outside it.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use super::git::Stored;

/// Git lets no commit write to a path with this name, so a repository cannot forge or move it.
pub(super) const GIT_FOLDER: &str = ".git";

#[derive(Clone)]
pub(crate) struct Repository {
    /// The real path of the folder from which files are read.
    root: PathBuf,
    /// The user's own checkout. It differs from `root` for the copy of a commit.
    work_tree: PathBuf,
    /// What the commit says, for the copy of one.
    stored: Option<Arc<Stored>>,
}

/// What a path in a repository leads to, by its real path.
pub(super) enum Target {
    File(PathBuf),
    Folder(PathBuf),
    Missing,
}

/// Why a path is not followed. Each reads as the end of a sentence about the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("leads out of the repository")]
    Outside,
    /// It would mean something else on each machine, and in the copy of a commit.
    #[error("is an absolute path")]
    Absolute,
    /// Reading a pipe or a device may never end.
    #[error("is neither a file nor a folder")]
    Special,
}

impl Repository {
    /// The repository of a path that the user has named. Where that is in no git checkout, it is
    /// the copy of the repository of one of `like`, or the working directory, or the folder itself.
    pub(super) fn around(named: &Path, like: &[PathBuf]) -> Self {
        let path = real(named);
        let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(&path);
        Self::checkout_around(folder).unwrap_or_else(|| {
            let copied = like.iter().filter_map(|original| root_of_copy(&path, original));
            let working = env::current_dir().ok().filter(|it| path.starts_with(it));
            // The root and the home folder hold far more than one project.
            let is_project =
                |it: &PathBuf| it.parent().is_some() && Some(it) != env::home_dir().as_ref();
            let outermost = copied.chain(working).filter(is_project).min();
            Self::at(outermost.unwrap_or_else(|| folder.to_owned()))
        })
    }

    /// The git checkout that holds `path`, which must be a real path.
    pub(super) fn checkout_around(path: &Path) -> Option<Self> {
        let root = path.ancestors().find(|folder| folder.join(GIT_FOLDER).exists())?;
        Some(Self::at(root.to_owned()))
    }

    fn at(root: PathBuf) -> Self {
        Self { work_tree: root.clone(), root, stored: None }
    }

    /// The same repository, with its files read from the copy of a commit at `root`.
    pub(super) fn copied_to(&self, root: PathBuf, stored: Stored) -> Self {
        Self { root, work_tree: self.work_tree.clone(), stored: Some(Arc::new(stored)) }
    }

    /// It is `None` unless this is the copy of a commit.
    pub(super) fn stored(&self) -> Option<&Stored> {
        self.stored.as_deref()
    }

    /// The user's own checkout, if there is one.
    pub(super) fn checkout(&self) -> Option<Self> {
        self.work_tree.join(GIT_FOLDER).exists().then(|| Self::at(self.work_tree.clone()))
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// The end of a sentence about a path, with a remedy if only a guess has set the bounds.
    pub(super) fn explain(&self, refusal: Refusal) -> String {
        if refusal == Refusal::Outside && !self.work_tree.join(GIT_FOLDER).exists() {
            let root = self.root.display();
            return format!(
                "leads out of {root}; without git, run nodegate in a folder that holds both"
            );
        }
        refusal.to_string()
    }

    /// Whether whoever wrote the repository may have written what is at this real path.
    pub(super) fn controls(&self, path: &Path) -> bool {
        path.starts_with(&self.root) || path.starts_with(&self.work_tree)
    }

    /// Git's own folder counts as outside, because it holds the checkout's credentials.
    fn holds(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(is_ordinary)
    }

    /// Follows the links in `path`.
    pub(super) fn resolve(&self, path: &Path) -> Result<Target, Refusal> {
        match fs::canonicalize(path) {
            Ok(target) if !self.holds(&target) => Err(Refusal::Outside),
            Ok(target) if target.is_file() => Ok(Target::File(target)),
            Ok(target) if target.is_dir() => Ok(Target::Folder(target)),
            Ok(_) => Err(Refusal::Special),
            // The answer must not depend on what this machine happens to have outside.
            Err(_) => {
                if let Some((link, folder)) = fs::read_link(path).ok().zip(path.parent()) {
                    self.join(&real(folder), &link).map_err(|_| Refusal::Outside)?;
                }
                Ok(Target::Missing)
            }
        }
    }

    /// `name` as seen from `folder`, a real path in the repository. As kustomize does, it takes
    /// `..` by the text, before any link is followed.
    pub(super) fn join(&self, folder: &Path, name: &Path) -> Result<PathBuf, Refusal> {
        let mut joined = folder.to_owned();
        for component in name.components() {
            match component {
                Component::CurDir => {}
                Component::Normal(part) => joined.push(part),
                Component::ParentDir if joined != self.root => _ = joined.pop(),
                Component::ParentDir => return Err(Refusal::Outside),
                Component::RootDir | Component::Prefix(_) => return Err(Refusal::Absolute),
            }
        }
        if self.holds(&joined) { Ok(joined) } else { Err(Refusal::Outside) }
    }
}

/// If `copy` ends as `original` does below its repository's root, the folder above that end.
fn root_of_copy(copy: &Path, original: &Path) -> Option<PathBuf> {
    let repository = Repository::around(original, &[]);
    let original = real(original);
    let inside = original.strip_prefix(repository.root()).ok().filter(|it| copy.ends_with(it))?;
    copy.ancestors().nth(inside.components().count()).filter(|it| it.is_dir()).map(Path::to_owned)
}

/// Whether a relative path only leads downwards, and not into git's own folder.
pub(super) fn is_ordinary(path: &Path) -> bool {
    path.components()
        .all(|it| matches!(it, Component::Normal(name) if !name.eq_ignore_ascii_case(GIT_FOLDER)))
}

/// The user may name any path. But a commit can put a link in the place of a path in a checkout,
/// and such a link must lead to something in that checkout.
pub(crate) fn check_named(named: &Path) -> Result<(), Refusal> {
    let absolute = std::path::absolute(named).unwrap_or_else(|_| named.to_owned());
    for link in absolute.ancestors().filter(|it| it.is_symlink()) {
        let checkout = link.parent().and_then(|folder| Repository::checkout_around(&real(folder)));
        let target = checkout.map(|checkout| checkout.resolve(link)).transpose()?;
        // A link to a pipe of this process, such as /dev/stdin, has no real path and yet opens.
        if matches!(target, Some(Target::Missing)) && link.exists() {
            return Err(Refusal::Outside);
        }
    }
    Ok(())
}

/// The real path of the part that exists, with the rest added.
pub(super) fn real(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let found = absolute
        .ancestors()
        .find_map(|part| Some(part.canonicalize().ok()?.join(absolute.strip_prefix(part).ok()?)));
    found.unwrap_or(absolute).components().collect()
}
