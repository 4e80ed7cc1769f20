//! `files[].encoding`: reading a file's content as cloud-init will.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use flate2::bufread::GzDecoder;

pub(crate) const BASE64: &str = "base64";
pub(crate) const GZIP: &str = "gzip";
pub(crate) const GZIP_BASE64: &str = "gzip+base64";

/// What the gzip files of one object may inflate to, together. Text seldom grows tenfold, and
/// user data holds 1 MiB; a bomb grows a thousandfold.
const MOST_INFLATED: usize = 20 << 20;

/// Python and Go want the padding, but ignore the spare bits before it.
pub(crate) const PADDED_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// Each message states the requirement.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("must be base64, as the file's encoding says")]
    Base64,
    #[error("must hold complete gzip data, as the file's encoding says")]
    Gzip,
    #[error("must inflate to at most {} MiB, together with the files before it", MOST_INFLATED >> 20)]
    TooLarge,
}

/// Decodes the files of one object.
pub(crate) struct Decoder {
    /// How much more may be inflated.
    room: usize,
}

impl Decoder {
    pub(crate) fn new() -> Self {
        Self { room: MOST_INFLATED }
    }

    /// The file that `content` stands for.
    pub(crate) fn decode<'a>(
        &mut self,
        content: &'a [u8],
        encoding: Option<&str>,
    ) -> Result<Cow<'a, [u8]>, Error> {
        Ok(match encoding {
            Some(BASE64) => from_base64(content)?.into(),
            Some(GZIP) => self.inflate(content)?.into(),
            Some(GZIP_BASE64) => self.inflate(&from_base64(content)?)?.into(),
            _ => content.into(),
        })
    }

    /// Like Python, takes any number of members, each of which may be padded with zeros.
    fn inflate(&mut self, mut rest: &[u8]) -> Result<Vec<u8>, Error> {
        let mut file = Vec::new();
        while !rest.is_empty() {
            let before = file.len();
            let room = self.room;
            let read = GzDecoder::new(&mut rest).take(room as u64 + 1).read_to_end(&mut file);
            // Damaged data counts too, since inflating it has taken as long.
            self.room = room.saturating_sub(file.len() - before);
            if read.map_err(|_| Error::Gzip)? > room {
                return Err(Error::TooLarge);
            }
            while let [0, after @ ..] = rest {
                rest = after;
            }
        }
        Ok(file)
    }
}

fn from_base64(text: &[u8]) -> Result<Vec<u8>, Error> {
    let joined: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    PADDED_BASE64.decode(joined).map_err(|_| Error::Base64)
}

/// Whether Python gets something out of `text` as base64, even if it is malformed. It passes over
/// other ASCII characters and stops at the first complete padding.
pub(crate) fn python_decodes(text: &str) -> bool {
    // Base64 comes in groups of four characters, of which the last two may be padding.
    let mut in_group = 0;
    let mut padding = 0;
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"+/".contains(&byte) {
            in_group = (in_group + 1) % 4;
            padding = 0;
        } else if byte == b'=' && in_group >= 2 {
            padding += 1;
            if in_group + padding == 4 {
                return text.is_ascii();
            }
        }
    }
    in_group == 0 && text.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::node_config::user_data::tests::gzip;

    #[test]
    fn files_share_the_room_to_the_byte() {
        let (mut decoder, file) = (Decoder { room: 30 }, gzip(&[0; 10]));
        assert_eq!(decoder.decode(&file.repeat(2), Some(GZIP)).unwrap().len(), 20);
        assert!(decoder.decode(&file, Some(GZIP)).is_ok());
        assert!(matches!(decoder.decode(&gzip(&[0]), Some(GZIP)), Err(Error::TooLarge)));
    }
}
