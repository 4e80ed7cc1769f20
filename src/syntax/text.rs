//! Plain text: reading it from bytes, and wording a list or a number.

use std::borrow::Cow;

/// Reads UTF-8, or UTF-16 with a byte order mark, as kubectl does, and drops the mark. In the
/// error, U+FFFD stands for what could not be read.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Cow<'_, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(text) } else { Ok(text) }
}

/// Names at most `most` things and counts the rest, as in `a, b and 3 more`.
pub(crate) fn first_few(names: &[impl AsRef<str>], most: usize) -> String {
    let named = Vec::from_iter(names.iter().take(most).map(AsRef::as_ref)).join(", ");
    match names.len().saturating_sub(most) {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}

/// As in `1 machine` or `3 machines`.
pub(crate) fn machines(count: u64) -> String {
    format!("{count} machine{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_short_and_counted() {
        assert_eq!(first_few(&[""; 0], 2), "");
        assert_eq!(first_few(&["a", "b"], 2), "a, b");
        assert_eq!(first_few(&["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
