//! `files[].encoding`: reading a file's content as cloud-init will.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use flate2::bufread::GzDecoder;

pub(crate) const BASE64: &str = "base64";
pub(crate) const GZIP: &str = "gzip";
pub(crate) const GZIP_BASE64: &str = "gzip+base64";

/// How many times its own size gzip data is inflated. Text seldom reaches half of this; a bomb
/// reaches a thousand.
const MOST_INFLATION: usize = 20;

/// Python wants the padding, but ignores the spare bits before it.
const PYTHON_BASE64: GeneralPurpose = GeneralPurpose::new(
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
}

/// The file that `content` stands for, or its start if it inflates beyond reason.
pub(crate) fn decode<'a>(
    content: &'a [u8],
    encoding: Option<&str>,
) -> Result<Cow<'a, [u8]>, Error> {
    Ok(match encoding {
        Some(BASE64) => from_base64(content)?.into(),
        Some(GZIP) => inflate(content)?.into(),
        Some(GZIP_BASE64) => inflate(&from_base64(content)?)?.into(),
        _ => content.into(),
    })
}

fn from_base64(text: &[u8]) -> Result<Vec<u8>, Error> {
    let joined: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    PYTHON_BASE64.decode(joined).map_err(|_| Error::Base64)
}

/// Like Python, takes any number of members, each of which may be padded with zeros.
fn inflate(mut rest: &[u8]) -> Result<Vec<u8>, Error> {
    // More than the limit is refused for its size, whatever it holds.
    let most = rest.len().min(super::LIMIT) * MOST_INFLATION;
    let mut file = Vec::new();
    while !rest.is_empty() && file.len() < most {
        let mut member = GzDecoder::new(&mut rest).take((most - file.len()) as u64);
        member.read_to_end(&mut file).map_err(|_| Error::Gzip)?;
        while let [0, after @ ..] = rest {
            rest = after;
        }
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::super::LIMIT;
    use super::*;

    #[test]
    fn a_larger_bomb_inflates_no_further() {
        let mut member = Vec::new();
        let zeros = std::io::repeat(0).take(1 << 16);
        flate2::read::GzEncoder::new(zeros, Default::default()).read_to_end(&mut member).unwrap();
        let bomb = member.repeat(2 * LIMIT / member.len());
        assert_eq!(decode(&bomb, Some(GZIP)).unwrap().len(), LIMIT * MOST_INFLATION);
    }
}
