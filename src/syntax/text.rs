//! Bytes as text.

use std::borrow::Cow;

/// Reads UTF-8, or UTF-16 with a byte order mark, as kubectl does, and drops the mark. In the
/// error, U+FFFD stands for what could not be read.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(text) } else { Ok(text) }
}
