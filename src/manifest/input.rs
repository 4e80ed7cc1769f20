//! Finding and reading the files that the arguments name.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;

use super::Error;

const MAX_MEBIBYTES: u64 = 64;
pub(super) const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub(super) fn is_manifest(path: &Path) -> bool {
    EXTENSIONS.iter().any(|known| path.extension().unwrap_or_default().eq_ignore_ascii_case(known))
}

/// The manifests below a folder, by name, without those that `.gitignore` or `excluded` names.
pub(super) fn below(
    folder: &Path,
    excluded: &[String],
) -> anyhow::Result<Vec<Result<PathBuf, String>>> {
    let mut overrides = OverrideBuilder::new(folder);
    for pattern in excluded {
        overrides.add(&format!("!{}", pattern.trim_start_matches("./")))?;
    }
    let mut walk = WalkBuilder::new(folder);
    // A checkout of a ref has no `.git`, and must read like the work tree.
    walk.standard_filters(false)
        .git_ignore(true)
        .require_git(false)
        .follow_links(true)
        .overrides(overrides.build()?);
    walk.sort_by_file_name(Ord::cmp).filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
        // `._name` is where macOS keeps a file's attributes.
        !name.starts_with(if is_folder { "." } else { "._" })
    });
    let found = walk.build().filter_map(|entry| match entry {
        // A pipe would never end.
        Ok(entry) => (entry.file_type().is_some_and(|it| it.is_file())
            && is_manifest(entry.path()))
        .then(|| Ok(entry.into_path())),
        // Dangling links and loops of links hold nothing.
        Err(error) => error
            .io_error()
            .filter(|it| it.kind() == io::ErrorKind::PermissionDenied)
            .map(|_| Err(error.to_string())),
    });
    Ok(found.collect())
}

/// A file, or standard input for `-`.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    if path == Path::new("-") {
        read(Ok(io::stdin().lock()))
    } else {
        read(std::fs::File::open(path))
    }
}

pub(super) fn read(reader: io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let length = reader.and_then(|reader| reader.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if length.map_err(|error| fault(format!("cannot be read: {error}"), None))? as u64 > MAX_BYTES {
        return Err(fault(format!("a file may be at most {MAX_MEBIBYTES} MiB"), Some("split it")));
    }
    Ok(bytes)
}

pub(super) fn fault(message: String, hint: Option<&str>) -> Error {
    Error { message, hint: hint.map(str::to_owned), line: 1, column: 1 }
}
