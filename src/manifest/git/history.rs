//! The remotes, branches and tags of the user's checkout, and what a source's revision means there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::address::Address;
use super::command::{self, Git};
use super::{Checkout, Origin, versions};
use crate::delivery::Revision;
use crate::manifest::repository::Repository;

pub(super) const BRANCHES: &str = "refs/heads/";
pub(super) const TAGS: &str = "refs/tags/";
/// How many edits of one file are searched.
const MOST_EDITS: &str = "--max-count=200";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::manifest) enum Resolved {
    /// It follows the branch into which the change is merged, so it delivers the files at hand.
    Followed,
    /// The full id of the commit that it delivers.
    Commit(String),
    Unknown,
}

pub(in crate::manifest) struct History {
    git: Git,
    work_tree: Repository,
    base: Option<String>,
    remotes: OnceLock<Vec<Address>>,
    references: OnceLock<References>,
    resolved: Mutex<HashMap<Revision, Resolved>>,
}

#[derive(Default)]
struct References {
    /// The id of each, by its full name.
    ids: BTreeMap<String, String>,
    /// The names of the branches that count as followed, wherever their tips are.
    followed: HashSet<String>,
    is_shallow: bool,
}

impl History {
    /// It is `None` without a checkout or without git.
    pub(in crate::manifest) fn of(work_tree: &Repository, base: Option<&str>) -> Option<Self> {
        let work_tree = work_tree.checkout()?;
        Some(Self {
            git: Git::of(&work_tree)?,
            work_tree,
            base: base.map(str::to_owned),
            remotes: OnceLock::new(),
            references: OnceLock::new(),
            resolved: Mutex::default(),
        })
    }

    /// A remote that is a local path does not count, as it does not say where the repository lives.
    pub(in crate::manifest) fn has_remotes(&self) -> bool {
        self.remotes().iter().any(|remote| !remote.host.is_empty())
    }

    pub(in crate::manifest) fn is_remote(&self, url: &str) -> bool {
        self.remotes().contains(&Address::of(url))
    }

    /// Whether a remote's path ends as this URL's does, as that of a fork or a mirror would.
    pub(in crate::manifest) fn has_remote_named_like(&self, url: &str) -> bool {
        let address = Address::of(url);
        address.name().is_some() && self.remotes().iter().any(|it| it.name() == address.name())
    }

    /// To take a followed branch for another one would hide a wipe, while the reverse only counts
    /// too many. So whatever may be followed is.
    pub(in crate::manifest) fn resolve(&self, revision: &Revision) -> Resolved {
        let mut known = self.resolved.lock().unwrap_or_else(PoisonError::into_inner);
        let resolve = || match revision {
            Revision::Head => Resolved::Followed,
            Revision::Branch(name) => self.branch(name),
            Revision::Pinned(name) => self.pinned(name).map_or(Resolved::Unknown, Resolved::Commit),
            Revision::Named(name) => match self.branch(name) {
                Resolved::Followed => Resolved::Followed,
                branch => self.pinned(name).map_or(branch, Resolved::Commit),
            },
            Revision::Range(range) => {
                self.highest(range).map_or(Resolved::Unknown, Resolved::Commit)
            }
        };
        known.entry(revision.clone()).or_insert_with(resolve).clone()
    }

    /// Copies a commit. Its files are shown as `shown_as:path`.
    pub(in crate::manifest) fn checkout(
        &self,
        commit: &str,
        shown_as: &str,
    ) -> anyhow::Result<Checkout> {
        let commit = self.git.commit(commit)?;
        Checkout::of_commit(&self.git, &commit, shown_as, Origin::Own(&self.work_tree))
    }

    /// The last commit up to the base that has changed what `meaning` makes of a file. If the history
    /// is cut short before that, it is the earliest one that is searched. Only first parents count,
    /// since a cluster sees no other commits.
    pub(in crate::manifest) fn last_change<T: PartialEq>(
        &self,
        file: &Path,
        meaning: impl Fn(&str) -> T,
    ) -> Option<String> {
        let (base, file) = (self.git.commit(self.base.as_deref()?).ok()?, file.to_str()?);
        let list =
            ["--literal-pathspecs", "rev-list", "--first-parent", MOST_EDITS, &base, "--", file];
        let commits = self.git.text(&list)?;
        let at = |commit: &str| {
            self.git.text(&["cat-file", "blob", &format!("{commit}:{file}")]).map(|it| meaning(&it))
        };
        let present = Some(at(&base)?);
        commits.lines().take_while(|commit| at(commit) == present).last().map(str::to_owned)
    }

    /// The files at or below `paths` that the base has otherwise than `commit`, an id of git's own.
    pub(in crate::manifest) fn edited_since(
        &self,
        commit: &str,
        paths: &[&Path],
    ) -> Option<Vec<PathBuf>> {
        let base = self.git.commit(self.base.as_deref()?).ok()?;
        let mut diff = self.git.command(&["--literal-pathspecs", "diff-tree", "-r", "-z"]);
        diff.args(["--name-only", "--no-renames", "--no-textconv", "--no-ext-diff"]);
        diff.args([commit, &base, "--"]).args(paths.iter().map(|it| Path::new(".").join(it)));
        let names = command::records(diff).ok()?;
        Some(names.iter().map(|name| command::path_from(name).to_owned()).collect())
    }

    /// Each URL counts as it is written, and as `insteadOf` rewrites it.
    fn remotes(&self) -> &[Address] {
        self.remotes.get_or_init(|| {
            let written = self.git.text(&["config", "--get-regexp", r"^remote\..*\.url$"]);
            let rewritten = self.git.text(&["remote", "--verbose"]);
            let lines = written.iter().chain(&rewritten).flat_map(|text| text.lines());
            lines.filter_map(|line| line.split_whitespace().nth(1)).map(Address::of).collect()
        })
    }

    fn references(&self) -> &References {
        self.references.get_or_init(|| References::read(&self.git, self.base.as_deref()))
    }

    fn branch(&self, name: &str) -> Resolved {
        let name = name.strip_prefix(BRANCHES).unwrap_or(name);
        if matches!(name, "" | "HEAD" | "main" | "master")
            || self.references().followed.contains(name)
        {
            return Resolved::Followed;
        }
        let references = self.references();
        let tips = references.tips(name);
        let Some(first) = tips.first() else { return Resolved::Unknown };
        let Ok(base) = self.git.commit(self.base.as_deref().unwrap_or("HEAD")) else {
            return Resolved::Unknown;
        };
        // Git exits with 0 for an ancestor, and with 1 for any other commit.
        let codes = Vec::from_iter(tips.iter().map(|tip| {
            let mut command = self.git.command(&["merge-base", "--is-ancestor", &base, tip]);
            command.output().ok()?.status.code()
        }));
        if codes.contains(&Some(0)) {
            Resolved::Followed
        } else if references.is_shallow || codes.iter().any(|code| *code != Some(1)) {
            Resolved::Unknown
        } else {
            Resolved::Commit((*first).to_owned())
        }
    }

    /// The commit of a tag, of a full reference other than a branch, or of an id.
    fn pinned(&self, name: &str) -> Option<String> {
        let name = without_digest_prefix(name);
        let ids = &self.references().ids;
        let full = ids.get(name).filter(|_| branch_of(name).is_none());
        if let Some(id) = full.or_else(|| ids.get(&format!("{TAGS}{name}"))) {
            return self.git.commit(id).ok();
        }
        let start = name.to_ascii_lowercase();
        let is_id = start.len() >= 4 && start.chars().all(|it| it.is_ascii_hexdigit());
        // A branch may have such a name too.
        is_id.then(|| self.git.commit(&start).ok())?.filter(|id| id.starts_with(&start))
    }

    /// A shallow clone has only some of the tags.
    fn highest(&self, range: &str) -> Option<String> {
        let references = Some(self.references()).filter(|it| !it.is_shallow)?;
        let tags = references.ids.keys().filter_map(|name| name.strip_prefix(TAGS));
        self.pinned(&format!("{TAGS}{}", versions::highest(range, tags)?))
    }
}

impl References {
    fn read(git: &Git, base: Option<&str>) -> Self {
        let mut references = Self::default();
        let listed = git.text(&["for-each-ref", "--format=%(objectname) %(refname) %(symref)"]);
        for line in listed.iter().flat_map(|text| text.lines()) {
            let mut words = line.split(' ');
            let Some((id, name)) = words.next().zip(words.next()) else { continue };
            references.ids.insert(name.to_owned(), id.to_owned());
            // A remote's `HEAD` points at its default branch.
            references.followed.extend(words.next().and_then(branch_of).map(str::to_owned));
        }
        for name in base.into_iter().chain(["HEAD"]) {
            // `prod~1` names a branch too.
            let name = name.split(['~', '^']).next().unwrap_or(name);
            let arguments =
                ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name];
            let full = git.text(&arguments);
            references.followed.extend(full.as_deref().and_then(branch_of).map(str::to_owned));
        }
        let shallow = git.text(&["rev-parse", "--is-shallow-repository"]);
        references.is_shallow = shallow.as_deref() != Some("false");
        references
    }

    /// The tips of the branches of this name. Origin's is first and the local one last, since a
    /// cluster sees only what has been pushed.
    fn tips(&self, branch: &str) -> Vec<&str> {
        let named = self.ids.iter().filter(|(name, _)| branch_of(name) == Some(branch));
        let mut named = Vec::from_iter(named);
        named.sort_by_key(|(name, _)| {
            (!name.starts_with("refs/remotes/origin/"), name.starts_with(BRANCHES))
        });
        named.into_iter().map(|(_, id)| id.as_str()).collect()
    }
}

/// The name of a local or remote branch, from its full name.
fn branch_of(reference: &str) -> Option<&str> {
    let of_remote = || Some(reference.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    reference.strip_prefix(BRANCHES).or_else(of_remote)
}

/// Flux writes a commit as `main@sha1:ID`.
pub(super) fn without_digest_prefix(name: &str) -> &str {
    let id = ["sha1:", "sha256:"].iter().find_map(|prefix| name.rsplit_once(prefix));
    id.map_or(name, |(_, id)| id)
}
