//! Where the source of a deliverer is at hand: in the files that are read, in a commit of this
//! repository, or in another repository.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::part::Fault;
use super::scope::Ground;
use crate::delivery::{Revision, Source};
use crate::manifest::git::{self, Checkout, History, Resolved};
use crate::manifest::renderer::{Network, Remote};
use crate::manifest::repository::Repository;
use crate::manifest::walk;

/// So many commits are checked out as soon as a source is pinned to them, to see what they deliver
/// in turn. Further ones are checked out only if their source changes.
const MOST_EAGER_CHECKOUTS: usize = 8;
const GIT_SOURCE_NOT_IN_VIEW: &str = "GitRepository ";
const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

/// The sources of both sides of a change.
#[derive(Default)]
pub(super) struct Sources {
    history: Option<History>,
    /// The tops of both sides. A folder that the change deletes is still this repository's.
    tops: Vec<PathBuf>,
    /// It is false during a first pass, in which no deliverer can find its source yet.
    pub knows_what_is_in_view: bool,
    /// The names of the sources that have some folder here.
    matched: HashSet<String>,
    commits: HashMap<String, Rc<Checkout>>,
    /// The commit of each source that is pinned to one of this repository.
    pins: HashMap<Source, String>,
    fetched: HashMap<Source, Rc<Checkout>>,
    resolved: HashMap<Revision, Resolved>,
    listings: HashMap<PathBuf, Rc<[PathBuf]>>,
}

/// The files of a source.
pub(super) struct AtHand {
    /// A real path.
    pub root: PathBuf,
    pub repository: Arc<Repository>,
    /// The copy in which they lie, unless they are the files of this side.
    pub checkout: Option<Rc<Checkout>>,
    pub assumption: Assumption,
}

/// What has been taken on trust in choosing a source's files.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Assumption {
    /// Its name, if only its path says that it is this repository.
    name: Option<String>,
    /// Its revision, if the files at hand stand for one that has a name.
    revision: Option<String>,
    /// Whether that revision may well be another than the one that is changed.
    pub is_doubtful: bool,
    /// Whether it is another revision of this repository, so that it ignores the files at hand.
    pub is_pinned: bool,
}

impl Assumption {
    /// Whether the source has changed in a way that the files at hand do not show.
    pub(super) fn hides_change_to(&self, new: &Self) -> bool {
        let is_usual = |name: &str| USUAL_BRANCHES.contains(&name);
        let is_same_revision = match (&self.revision, &new.revision) {
            (Some(name), None) | (None, Some(name)) => is_usual(name),
            (old, new) => old == new,
        };
        let is_same_repository = match (&self.name, &new.name) {
            // A source that comes into view and is this repository is what it was taken for.
            (Some(name), None) | (None, Some(name)) => name.starts_with(GIT_SOURCE_NOT_IN_VIEW),
            (old, new) => old == new,
        };
        !is_same_repository || !is_same_revision
    }
}

impl Sources {
    pub(super) fn new(history: Option<History>, tops: Vec<PathBuf>) -> Self {
        Self { history, tops, ..Self::default() }
    }

    pub(super) fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// `None` if the source has to be fetched or checked out first. `path` is wanted of it.
    pub(super) fn at_hand(
        &mut self,
        source: &Source,
        path: &str,
        ground: &Ground,
    ) -> Option<AtHand> {
        let is_remote = self.history.as_ref().is_some_and(|it| it.is_remote(&source.name));
        let by_path = self.start_with(path, ground);
        let start = match by_path.filter(|_| is_remote || self.is_ours(source, path)) {
            Some(start) => start,
            None if is_remote => ground.starts.first()?.clone(),
            None => return self.fetched.get(source).map(|it| in_copy(it, Assumption::default())),
        };
        let name = (!is_remote).then(|| source.name.clone());
        let resolved = self.resolve(&source.revision);
        if let Resolved::Commit(commit) = &resolved {
            self.pins.insert(source.clone(), commit.clone());
            if self.commits.len() < MOST_EAGER_CHECKOUTS {
                self.check_out(commit, &source.revision).ok()?;
            }
            let assumption = Assumption { name, is_pinned: true, ..Assumption::default() };
            return self.commits.get(commit).map(|checkout| in_copy(checkout, assumption));
        }
        let assumption = Assumption {
            name,
            revision: name_of(&source.revision).map(str::to_owned),
            is_doubtful: matches!(resolved, Resolved::Unknown),
            is_pinned: false,
        };
        Some(AtHand {
            root: start,
            repository: ground.repository.clone(),
            checkout: None,
            assumption,
        })
    }

    /// Whether a source that has `path` here is taken for this repository. Every repository has a
    /// root, so for that path its name has to fit as well.
    fn is_ours(&mut self, source: &Source, path: &str) -> bool {
        if Path::new(path).file_name().is_some() {
            self.matched.insert(source.name.clone());
        }
        let is_url = git::host_of(&source.name).is_some();
        let remotes = self.history.as_ref().filter(|history| history.has_remotes());
        self.matched.contains(&source.name)
            || self.knows_what_is_in_view && source.name.starts_with(GIT_SOURCE_NOT_IN_VIEW)
            || is_url && remotes.is_some_and(|it| it.has_remote_named_like(&source.name))
            || is_url
                && remotes.is_none()
                && !self.matched.iter().any(|it| git::host_of(it).is_some())
    }

    /// The folder from which `path` leads to something, on this side of the change or the other.
    fn start_with(&self, path: &str, ground: &Ground) -> Option<PathBuf> {
        let has_it = |start: &PathBuf| {
            let joined = ground.repository.join(start, Path::new(path.trim_start_matches('/')));
            let Ok(joined) = joined else { return false };
            let inside = self.tops.iter().filter_map(|top| joined.strip_prefix(top).ok());
            let mut twins =
                inside.flat_map(|inside| self.tops.iter().map(move |top| top.join(inside)));
            joined.exists() || twins.any(|twin| twin.exists())
        };
        ground.starts.iter().find(|start| has_it(start)).cloned()
    }

    fn resolve(&mut self, revision: &Revision) -> Resolved {
        let ask = || match (&self.history, name_of(revision)) {
            (Some(history), _) => history.resolve(revision),
            (None, Some(name)) if !USUAL_BRANCHES.contains(&name) => Resolved::Unknown,
            (None, _) => Resolved::Followed,
        };
        self.resolved.entry(revision.clone()).or_insert_with(ask).clone()
    }

    fn check_out(&mut self, commit: &str, revision: &Revision) -> anyhow::Result<()> {
        if let Some(history) = self.history.as_ref().filter(|_| !self.commits.contains_key(commit))
        {
            let checkout = history.checkout(commit, name_of(revision).unwrap_or(commit))?;
            self.commits.insert(commit.to_owned(), Rc::new(checkout));
        }
        Ok(())
    }

    /// Brings a source that is not at hand. `remote` is where it would be fetched from.
    pub(super) fn bring(
        &mut self,
        source: &Source,
        remote: &Remote,
        network: &Network,
        near: &Repository,
    ) -> Result<(), Fault> {
        let fault = |why: String, way_out: &str| Fault { why, way_out: way_out.to_owned() };
        if let Some(commit) = self.pins.get(source).cloned() {
            return self.check_out(&commit, &source.revision).map_err(|error| {
                let why = format!("its revision cannot be checked out: {error:#}");
                fault(why, "fetch the whole history")
            });
        }
        if remote.host.is_empty() {
            let why = "its source is no git repository that is in view";
            return Err(fault(why.to_owned(), "add that source to the files"));
        }
        if let Err(refusal) = network.admit(&[remote]) {
            return Err(fault(refusal.explain(&|_| String::new()), &refusal.way_out()));
        }
        if !self.fetched.contains_key(source) {
            let checkout = git::fetch(&source.name, &source.revision, near).map_err(|error| {
                let why = format!("{} cannot be fetched: {error:#}", remote.name);
                fault(why, "let git reach it, with its credentials")
            })?;
            self.fetched.insert(source.clone(), Rc::new(checkout));
        }
        Ok(())
    }

    /// The hosts from which sources have been fetched.
    pub(super) fn hosts(&self) -> impl Iterator<Item = String> {
        self.fetched.keys().filter_map(|source| git::host_of(&source.name))
    }

    /// The real paths of all the files below a folder.
    pub(super) fn list(&mut self, folder: &Path, repository: &Repository) -> Rc<[PathBuf]> {
        let listing = self.listings.entry(folder.to_owned());
        listing.or_insert_with(|| walk::all_files(folder, repository).into()).clone()
    }
}

/// Where a source would be fetched from, and what a user would call it. Credentials are left out.
pub(super) fn remote_of(source: &Source) -> Remote {
    let Some(host) = git::host_of(&source.name) else {
        let name = source.name.split_whitespace().take(2).last().unwrap_or_default();
        return Remote { host: String::new(), name: name.to_owned() };
    };
    let path = source.name.rsplit('@').next().unwrap_or_default().rsplit("://").next();
    let path = path.unwrap_or_default().split(['?', '#']).next().unwrap_or_default();
    Remote { host, name: path.trim_end_matches('/').trim_end_matches(".git").replace(':', "/") }
}

fn in_copy(checkout: &Rc<Checkout>, assumption: Assumption) -> AtHand {
    AtHand {
        root: checkout.copy.root().to_owned(),
        repository: Arc::new(checkout.copy.clone()),
        checkout: Some(checkout.clone()),
        assumption,
    }
}

fn name_of(revision: &Revision) -> Option<&str> {
    match revision {
        Revision::Head => None,
        Revision::Branch(name)
        | Revision::Pinned(name)
        | Revision::Named(name)
        | Revision::Range(name) => Some(name),
    }
}
