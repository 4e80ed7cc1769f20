//! A Secret's bytes as the value of the field that names it.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::checks::first_boot::encoding::{self, Decoder};
use crate::syntax::{ssh_key, text};

/// What is wrong with a Secret's value. Each message states the requirement.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("must be UTF-8 text")]
    NotText,
    #[error("must be one line with a password hash")]
    NotOneLine,
    #[error("must hold public keys, not a private key")]
    PrivateKey,
    #[error("must fit, with the values before it, into the 1 MiB of user data")]
    NoRoom,
    #[error(transparent)]
    Encoding(#[from] encoding::Error),
}

/// A file's bytes as text that YAML can carry, and the encoding which that text then has.
pub(super) fn content<'a>(
    bytes: &'a [u8],
    declared: Option<&'a str>,
    decoder: &mut Decoder,
) -> Result<(Cow<'a, str>, Option<&'a str>), Unusable> {
    match decoder.decode(bytes, declared) {
        // nodegate's limit on the unpacked size does not apply here. cloud-init has no such limit,
        // and a Secret has no way to waive a rule.
        Ok(_) | Err(encoding::Error::TooLarge) => {}
        Err(error) => return Err(error.into()),
    }
    let in_base64 = |encoding| (BASE64_STANDARD.encode(bytes).into(), Some(encoding));
    Ok(match (declared, str::from_utf8(bytes)) {
        (Some(encoding::GZIP), _) => in_base64(encoding::GZIP_BASE64),
        // Escapes would make a run of zeros, which is valid UTF-8, far larger than base64 does.
        (_, Ok(text)) if !text.contains('\0') => (text.into(), declared),
        (None, _) => in_base64(encoding::BASE64),
        (Some(_), _) => return Err(Unusable::NotText),
    })
}

/// Without the final line break that editors and shells add.
fn plain_text(bytes: &[u8]) -> Result<String, Unusable> {
    Ok(text::decode(bytes).map_err(|_| Unusable::NotText)?.trim().to_owned())
}

pub(super) fn hash(bytes: &[u8]) -> Result<String, Unusable> {
    let hash = plain_text(bytes)?;
    if hash.is_empty() || hash.contains(char::is_control) {
        return Err(Unusable::NotOneLine);
    }
    Ok(hash)
}

pub(super) fn keys(bytes: &[u8]) -> Result<Vec<String>, Unusable> {
    let text = plain_text(bytes)?;
    if ssh_key::has_private_key(&text) {
        return Err(Unusable::PrivateKey);
    }
    Ok(ssh_key::entries(&text).map(str::to_owned).collect())
}
