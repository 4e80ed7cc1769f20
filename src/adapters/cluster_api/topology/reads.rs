//! Which inputs a Go template may read. It looks only at the text, so it also answers for a template
//! that cannot be run. It may name too much, and never too little.

use super::Read;
use crate::syntax::placeholder::{Variable, has_helm_action};

pub(super) fn of_template(text: &str) -> Vec<Read> {
    let mut reads = Vec::new();
    // For each open block, whether the dot stands for something else than the whole data in it.
    let mut blocks = Vec::new();
    for words in actions(text).map(words) {
        let keyword = words.first().copied().unwrap_or_default();
        if keyword == "else" {
            blocks.pop();
        }
        let is_dot_whole = !blocks.contains(&true);
        for word in &words {
            if *word == "$" || *word == "." && is_dot_whole {
                reads.push(Read::new());
            } else if let Some(names) = word.strip_prefix('$').unwrap_or(word).strip_prefix('.') {
                reads.extend(
                    (!names.is_empty()).then(|| names.split('.').map(Into::into).collect()),
                );
            }
        }
        match keyword {
            "range" | "with" | "define" | "block" => blocks.push(true),
            "else" => blocks.push(words.get(1) == Some(&"with")),
            "if" => blocks.push(false),
            "end" => _ = blocks.pop(),
            _ => {}
        }
    }
    reads.sort_unstable();
    reads.dedup();
    reads
}

/// What `valueFrom.variable` reads. An index into a list reads the whole list.
pub(super) fn of_variable(path: &str) -> Read {
    let up_to_index = path.split('[').next().unwrap_or_default();
    up_to_index.split('.').map(str::to_owned).collect()
}

/// Whether a tool has yet to fill in a part of the template's logic, and not only of its text.
pub(crate) fn has_variable_in_action(text: &str) -> bool {
    has_helm_action(text) || actions(text).any(|action| Variable::braced(action).is_some())
}

/// The inside of each action that is no comment, without its trim markers.
fn actions(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let all = std::iter::from_fn(move || {
        let (_, opened) = rest.split_once("{{")?;
        let opened = opened.trim_start_matches('-').trim_start();
        let end = if opened.starts_with("/*") { opened.find("*/") } else { end_of_action(opened) };
        let (action, after) = opened.split_at_checked(end.unwrap_or(opened.len()))?;
        rest = after;
        Some(action)
    });
    all.filter(|action| !action.starts_with("/*"))
}

/// Where the closing braces are, leaving out any in quotes.
fn end_of_action(text: &str) -> Option<usize> {
    let mut quote = None;
    let mut signs = text.char_indices();
    while let Some((offset, sign)) = signs.next() {
        match (quote, sign) {
            (None, '}') if text.get(offset..)?.starts_with("}}") => return Some(offset),
            (None, '"' | '`' | '\'') => quote = Some(sign),
            (Some('"' | '\''), '\\') => _ = signs.next(),
            (Some(open), _) if open == sign => quote = None,
            _ => {}
        }
    }
    None
}

/// Names, variables and chains of fields. What is in quotes is split too, which does no harm, except
/// that a quoted dot would seem to read everything.
fn words(action: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || ['_', '.', '$'].contains(&c);
    let pieces = action.split(|c: char| !is_in_word(c) && c != '"');
    let unquoted = pieces.filter(|piece| !piece.starts_with('"') && !piece.ends_with('"'));
    unquoted.filter(|piece| !piece.is_empty()).collect()
}
