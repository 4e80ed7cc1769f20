//! What to make of the YAML parser's errors.

use serde_saphyr::granit_parser::ErrorKind;

use super::Fault;
use super::tree::too_deep;

/// Stands in for a `-` that ends a value in brackets.
pub(super) const DASH: &str = "x";

/// kubectl reads `[tar, -]` and `"a"#comment`, which YAML 1.2 forbids. For these, this is what to
/// write over the start of `after` so that the parser goes on and every position stays as it is.
pub(super) fn replacement(kind: &ErrorKind, after: &str) -> Option<&'static str> {
    match (kind, after.as_bytes()) {
        (ErrorKind::PlainScalarStartsWithDashFlowIndicator, [b'-', ..]) => Some(DASH),
        (_, [b'#', b' '..=b'~', ..]) if is_about_comment(kind) => Some(" #"),
        (_, [b'#', b'\r' | b'\n', ..]) if is_about_comment(kind) => Some(" "),
        _ => None,
    }
}

fn is_about_comment(kind: &ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::CommentNotSeparated
            | ErrorKind::InvalidTrailingSingleQuotedScalar
            | ErrorKind::InvalidTrailingDoubleQuotedScalar
    )
}

/// `before` and `after` are the document on either side of `offset`.
pub(super) fn explain(kind: &ErrorKind, offset: usize, before: &str, after: &str) -> Fault {
    let line_start = before.rsplit('\n').next().unwrap_or_default();
    let line = format!("{line_start}{}", after.lines().next().unwrap_or_default());
    let has_tab = line.trim_start_matches(' ').starts_with('\t');
    // The parser takes such a space for text, and may notice only on the next line.
    let has_no_break_space =
        before.rsplit('\n').take(2).chain([line.as_str()]).any(|line| line.contains('\u{a0}'));
    let fault = match kind {
        ErrorKind::RecursionLimitExceeded => return too_deep(offset),
        // The parser's own message shows the character.
        ErrorKind::UnexpectedCharacter { .. } => {
            Fault::new(offset, "invalid YAML: unexpected character")
        }
        _ => Fault::new(offset, format!("invalid YAML: {kind}")),
    };
    fault.hint(match kind {
        _ if line.starts_with("```") => "remove the Markdown code fence",
        _ if has_no_break_space => "replace the no-break space (U+00A0) here or on the line above",
        _ if has_tab => "indent with spaces, not tabs",
        ErrorKind::UnexpectedCharacter { .. } => "quote the value",
        ErrorKind::UnknownAnchor => "an anchor ends at `---`; quote a value that starts with `*`",
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => {
            "check the indentation, and quote a value that contains `: `"
        }
        _ => "check the indentation, quotes and brackets here and just above",
    })
}
