//! Checksum files, as `sha256sum` and its BSD cousins write them.

use super::checksum::Checksum;

/// Whether `file` is one digest, or has a line that gives one for the file `name`.
pub(crate) fn covers(file: &[u8], name: &str) -> bool {
    let (Ok(text) | Err(text)) = super::text::decode(file);
    let text = text.trim();
    let is_ours = |(digest, path): (&str, &str)| {
        is_digest(digest) && path.strip_prefix("./").unwrap_or(path) == name
    };
    is_digest(text)
        || text.lines().map(str::trim).flat_map(|l| [gnu(l), bsd(l)]).flatten().any(is_ours)
}

fn is_digest(text: &str) -> bool {
    matches!(Checksum::parse(text), Some(Checksum::Digest { .. }))
}

/// `DIGEST  name` or `DIGEST *name`.
fn gnu(line: &str) -> Option<(&str, &str)> {
    let (digest, path) = line.split_once([' ', '\t'])?;
    Some((digest, path.trim_start().trim_start_matches('*')))
}

/// `SHA256 (name) = DIGEST`.
fn bsd(line: &str) -> Option<(&str, &str)> {
    let (path, digest) = line.split_once(" (")?.1.rsplit_once(") = ")?;
    Some((digest, path))
}

#[cfg(test)]
mod tests {
    fn covers(text: &str) -> bool {
        super::covers(text.replace('#', &"a".repeat(64)).as_bytes(), "os.img")
    }

    #[test]
    fn accepts_each_form() {
        for text in [
            "#",
            "\u{feff}#\r\n",
            "#  os.img",
            "# *os.img\n",
            "#  other.img\r\n#  ./os.img\r\n",
            "-----BEGIN PGP SIGNED MESSAGE-----\n\nSHA256 (os.img) = #\n",
        ] {
            assert!(covers(text), "{text:?}");
        }
    }

    #[test]
    fn rejects_other_names_and_what_is_no_digest() {
        for text in [
            "",
            "#\n#",
            "#  other.img",
            "#  my-os.img",
            "#  os.img.gz",
            "#a  os.img",
            "SHA256 (other.img) = #",
            "SHA256 (os.img) = soon",
            "<html>os.img</html>",
        ] {
            assert!(!covers(text), "{text:?}");
        }
    }
}
