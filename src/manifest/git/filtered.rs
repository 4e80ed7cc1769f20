//! Files that git stores through a filter, such as git-crypt's or that of Git LFS. nodegate runs no
//! filter, so it may be unable to read what a commit holds.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Checkout, EntryType, Git, TreeEntry, stream};
use crate::manifest::repository::Target;
use crate::manifest::{input, mentions_ours};

/// What may lie behind a filter, going by the file of the same name in the work tree.
pub(in crate::manifest) enum Hidden {
    OurKinds,
    /// The work tree has lost the file, or has a changed one that cannot be read either.
    Anything,
}

impl Checkout {
    /// What a filter may hide in a file of the copy that shows none of our kinds. `file` is a real path.
    pub(in crate::manifest) fn hidden_in(&self, file: &Path) -> Option<Hidden> {
        let inside =
            file.strip_prefix(self.copy.root()).ok().filter(|it| self.filtered.contains(*it))?;
        let Ok(Target::File(present)) = self.work_tree.resolve(&self.work_tree.root().join(inside))
        else {
            return Some(Hidden::Anything);
        };
        let bytes = |path: &Path| input::read(fs::File::open(path)).ok();
        match input::read_text(&present) {
            _ if bytes(file) == bytes(&present) => None,
            Ok(text) if mentions_ours(&text) => Some(Hidden::OurKinds),
            Ok(text) if text.contains(':') && !text.starts_with(LFS_POINTER) => None,
            _ => Some(Hidden::Anything),
        }
    }
}

const LFS_POINTER: &str = "version https://git-lfs.";

/// The files for which the `.gitattributes` in `copy` name a filter.
pub(super) fn list(
    git: &Git<'_>,
    entries: &[TreeEntry],
    copy: &Path,
) -> anyhow::Result<HashSet<PathBuf>> {
    if !entries.iter().any(|entry| entry.path.ends_with(".gitattributes")) {
        return Ok(HashSet::new());
    }
    let files = entries.iter().filter(|entry| entry.kind == EntryType::File);
    let names =
        files.flat_map(|entry| entry.path.as_os_str().as_bytes().iter().copied().chain([0]));
    let mut question = tempfile::tempfile()?;
    question.write_all(&Vec::from_iter(names))?;
    question.rewind()?;
    let mut command =
        git.command(&["-c", "core.fsmonitor=", "check-attr", "-z", "--stdin", "filter"]);
    // The index does not exist, so only the copy's files count.
    command.env("GIT_WORK_TREE", copy).env("GIT_INDEX_FILE", copy.join(".git")).stdin(question);
    let answers = stream(command, |output| Ok(output.split(0).collect::<io::Result<Vec<_>>>()?))?;
    // Each answer is a path, the attribute's name and its value.
    let named = answers
        .as_chunks::<3>()
        .0
        .iter()
        .filter(|[.., value]| !matches!(value.as_slice(), b"unspecified" | b"unset"));
    Ok(named.map(|[path, ..]| PathBuf::from(OsStr::from_bytes(path))).collect())
}
