//! Files that git stores through a filter, such as git-crypt's or that of Git LFS. nodegate runs no
//! filter, so it may be unable to read what a commit holds.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Checkout;
use super::command::{Git, path_from, question, records};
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
        let present = self.work_tree.as_ref().map(|it| it.resolve(&it.root().join(inside)));
        let Some(Ok(Target::File(present))) = present else {
            return Some(Hidden::Anything);
        };
        let bytes = |path: &Path| input::read(fs::File::open(path)).ok();
        match input::read_text(&present) {
            _ if bytes(file) == bytes(&present) => None,
            Ok(text) if mentions_ours(&text) => Some(Hidden::OurKinds),
            Ok(text) if text.contains(':') && !is_pointer(&text) => None,
            _ => Some(Hidden::Anything),
        }
    }
}

/// Whether this is what Git LFS stores in the place of a file.
pub(in crate::manifest) fn is_pointer(text: &str) -> bool {
    text.starts_with("version https://git-lfs.")
}

/// Whether `pointer` is what Git LFS stores for `content`.
pub(in crate::manifest) fn points_at(pointer: &[u8], content: &[u8]) -> bool {
    str::from_utf8(pointer).ok().filter(|text| is_pointer(text)).is_some_and(|text| {
        let digest = ring::digest::digest(&ring::digest::SHA256, content);
        let digits = String::from_iter(digest.as_ref().iter().map(|byte| format!("{byte:02x}")));
        text.lines().any(|line| line.strip_prefix("oid sha256:") == Some(&digits))
    })
}

/// Those of the files for which the `.gitattributes` in `copy` name a filter.
pub(super) fn list(git: &Git, files: &[&PathBuf], copy: &Path) -> anyhow::Result<HashSet<PathBuf>> {
    let names_filter = |path: &Path| {
        let bytes = input::read(fs::File::open(copy.join(path)));
        bytes.ok().is_none_or(|bytes| String::from_utf8_lossy(&bytes).contains("filter"))
    };
    if !files.iter().any(|path| path.ends_with(".gitattributes") && names_filter(path)) {
        return Ok(HashSet::new());
    }
    // Git reads the attributes of a folder once only if its files follow each other.
    let names = BTreeSet::from_iter(files.iter().map(|path| path.as_os_str().as_bytes()));
    let names = Vec::from_iter(names.into_iter().flat_map(|name| name.iter().copied().chain([0])));
    let mut command = git.command(&["check-attr", "-z", "--stdin", "filter"]);
    // The index does not exist, so only the copy's files count.
    command.env("GIT_WORK_TREE", copy).env("GIT_INDEX_FILE", copy.join(".git"));
    command.stdin(question(&names)?);
    let answers = records(command)?;
    // Each answer is a path, the attribute's name and its value.
    let named = answers
        .as_chunks::<3>()
        .0
        .iter()
        .filter(|[.., value]| !matches!(value.as_slice(), b"unspecified" | b"unset"));
    Ok(named.map(|[path, ..]| path_from(path).to_owned()).collect())
}
