//! Finding and reading the files that the arguments name.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Error;

const MAX_MEBIBYTES: u64 = 64;
const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub(super) enum Input {
    Stdin,
    File(PathBuf),
    UnreadableFolder(PathBuf, io::Error),
}

/// The inputs in the order of the arguments, and by name within a folder.
pub(super) fn find(paths: &[PathBuf]) -> Vec<Input> {
    let mut search = Search::default();
    for path in paths {
        if path != Path::new("-") {
            search.visit(path);
        } else if !search.found.iter().any(|input| matches!(input, Input::Stdin)) {
            search.found.push(Input::Stdin);
        }
    }
    search.found
}

#[derive(Default)]
struct Search {
    found: Vec<Input>,
    /// Real paths, of folders too, which ends any loop of links.
    seen: HashSet<PathBuf>,
}

impl Search {
    fn visit(&mut self, path: &Path) {
        if !self.seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())) {
            return;
        }
        if !path.is_dir() {
            return self.found.push(Input::File(path.to_owned()));
        }
        match entries(path) {
            Ok(entries) => {
                entries.iter().filter(|path| is_wanted(path)).for_each(|path| self.visit(path));
            }
            Err(error) => self.found.push(Input::UnreadableFolder(path.to_owned(), error)),
        }
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn is_wanted(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = path.extension().unwrap_or_default();
    let is_manifest = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => !name.starts_with('.'),
        // A pipe would never end, and `._name` is where macOS keeps a file's attributes.
        Ok(metadata) => is_manifest && metadata.is_file() && !name.starts_with("._"),
        // A broken link is reported, unless it is hidden, as an editor's lock is.
        Err(_) => is_manifest && !name.starts_with('.'),
    }
}

impl Input {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Stdin => "<stdin>".to_owned(),
            Self::File(path) | Self::UnreadableFolder(path, _) => path.display().to_string(),
        }
    }

    pub(super) fn read(self) -> Result<Vec<u8>, Error> {
        match self {
            Self::Stdin => read_limited(io::stdin().lock()),
            Self::File(path) => read_limited(fs::File::open(path).map_err(unreadable)?),
            Self::UnreadableFolder(_, error) => Err(unreadable(error)),
        }
    }
}

fn read_limited(reader: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    if reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_BYTES {
        let message = format!("a file may be at most {MAX_MEBIBYTES} MiB");
        return Err(Error { message, hint: Some("split it".to_owned()), line: 1, column: 1 });
    }
    Ok(bytes)
}

fn unreadable(error: io::Error) -> Error {
    Error { message: format!("cannot be read: {error}"), hint: None, line: 1, column: 1 }
}
