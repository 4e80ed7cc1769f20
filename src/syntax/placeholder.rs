//! Parts of a text that some tool has yet to fill in.

/// Whether some tool has yet to fill in a variable, so that the value cannot be judged.
pub(crate) fn has_placeholder(text: &str) -> bool {
    let is_variable =
        |rest: &str| rest.starts_with(|c: char| c.is_ascii_uppercase() || "{(_".contains(c));
    text.split('$').skip(1).any(is_variable)
        || ["{{", "@@", "%%", "PROVIDER_ID"].iter().any(|mark| text.contains(mark))
        || text.split_once('<').is_some_and(|(_, rest)| rest.contains('>'))
}

/// Whether two texts are equal, or could be once their placeholders are filled in.
pub(crate) fn may_equal(one: &str, other: &str) -> bool {
    one == other || has_placeholder(one) || has_placeholder(other)
}
