//! Image checksums as Metal3 takes them: a hex digest, or the URL of a checksum file.

use url::Url;

/// Each algorithm, with the length of its digest in hex.
const ALGORITHMS: [(&str, usize); 3] = [("sha512", 128), ("sha256", 64), ("md5", 32)];

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Checksum {
    Digest { algorithm: &'static str },
    File(Url),
}

impl Checksum {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if text.chars().all(|c| c.is_ascii_hexdigit()) {
            let (algorithm, _) = ALGORITHMS.into_iter().find(|(_, len)| *len == text.len())?;
            return Some(Self::Digest { algorithm });
        }
        absolute_url(text, &["http", "https", "ftp"]).map(Self::File)
    }

    /// Certain for a digest. For a file it is a guess from the name, such as `SHA256SUMS`.
    pub(crate) fn algorithm(&self) -> Option<&'static str> {
        match self {
            Self::Digest { algorithm } => Some(algorithm),
            Self::File(url) => {
                let name = url.path().rsplit('/').next()?.to_ascii_lowercase();
                // The last mention wins, as in `os-md5-free.img.sha256sum`.
                let mentions =
                    ALGORITHMS.into_iter().filter_map(|(a, _)| Some((name.rfind(a)?, a)));
                mentions.max().map(|(_, algorithm)| algorithm)
            }
        }
    }
}

/// Parses `SCHEME://HOST…`, without the repairs that a browser would make and Metal3 does not.
pub(crate) fn absolute_url(text: &str, schemes: &[&str]) -> Option<Url> {
    let (_, rest) = text.split_once("://")?;
    let repaired = rest.starts_with('/') || text.trim() != text || text.contains(char::is_control);
    Url::parse(text)
        .ok()
        .filter(|url| !repaired && url.has_host() && schemes.contains(&url.scheme()))
}
