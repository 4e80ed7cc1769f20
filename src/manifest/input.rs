//! Reading a file, up to a limit.

use std::io::{self, Read};
use std::path::Path;

use super::Error;
use super::repository::check_named;
use crate::syntax::document;

const MAX_MEBIBYTES: u64 = 64;
pub(super) const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub(super) fn is_manifest(path: &Path) -> bool {
    EXTENSIONS.iter().any(|known| path.extension().unwrap_or_default().eq_ignore_ascii_case(known))
}

/// A file that the user has named, or standard input for `-`.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    if path == Path::new("-") {
        return read(Ok(io::stdin().lock()));
    }
    check_named(path)
        .map_err(|refusal| Error::new(format!("is not read, as it {refusal}"), None))?;
    read(std::fs::File::open(path))
}

/// The text of a file that is known to lie in its repository.
pub(super) fn read_text(path: &Path) -> Result<String, Error> {
    document::decode(&read(std::fs::File::open(path))?)
}

pub(super) fn read(reader: io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let length = reader.and_then(|reader| reader.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    let length = length.map_err(|error| Error::new(format!("cannot be read: {error}"), None))?;
    if length as u64 > MAX_BYTES {
        return Err(Error::new(
            format!("a file may be at most {MAX_MEBIBYTES} MiB"),
            Some("split it"),
        ));
    }
    Ok(bytes)
}
