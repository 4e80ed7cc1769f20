//! Reading a packed chart. Nothing of it is written to disk.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use super::chart::is_packed;
use crate::manifest::renderer::Failure;

/// helm itself unpacks no more than this.
const MOST_BYTES: u64 = 100 << 20;
const DEEPEST: usize = 10;

/// A file of a chart.
pub(super) struct Entry {
    /// From the folder above the outermost chart.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The files in an archive and in the archives of its dependencies, as if it were unpacked to the
/// folder `place`.
pub(super) fn unpack(archive: &[u8], place: &Path) -> Result<Vec<Entry>, Failure> {
    let (mut entries, mut bytes_left) = (Vec::new(), MOST_BYTES);
    add(archive, place, DEEPEST, &mut bytes_left, &mut entries)
        .map_err(|_| Failure::Unusable("a chart's archive is broken, or holds over 100 MiB"))?;
    Ok(entries)
}

fn add(
    archive: &[u8],
    place: &Path,
    levels_left: usize,
    bytes_left: &mut u64,
    entries: &mut Vec<Entry>,
) -> io::Result<()> {
    let levels_left = levels_left.checked_sub(1).ok_or(io::ErrorKind::InvalidData)?;
    let mut unpacked = Vec::new();
    let length = GzDecoder::new(archive).take(*bytes_left + 1).read_to_end(&mut unpacked)?;
    *bytes_left = bytes_left.checked_sub(length as u64).ok_or(io::ErrorKind::FileTooLarge)?;
    for entry in tar::Archive::new(unpacked.as_slice()).entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let path = place.join(PathBuf::from_iter(entry.path()?.iter().skip(1)));
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        match is_packed(&path) {
            true => add(&bytes, &path, levels_left, bytes_left, entries)?,
            false => entries.push(Entry { path, bytes }),
        }
    }
    Ok(())
}
