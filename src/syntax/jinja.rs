//! Jinja source, read as cloud-init's Jinja2 reads it: with `trim_blocks` and the `do` statement.
//!
//! minijinja has no stable lexer and takes a slightly different language, so text is split into
//! tags here, and minijinja judges only the expressions on which the two agree.

mod grammar;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use grammar::Grammar;

/// Why Jinja2 is certain to refuse a text. It quotes none of the text, which may be secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {fault}")]
pub(crate) struct Error {
    line: usize,
    fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("`{0}` is missing")]
    Missing(&'static str),
    #[error("a string is not closed")]
    OpenString,
    #[error("the expression is malformed")]
    Expression,
    #[error("Jinja has no such statement")]
    UnknownStatement,
    #[error("the statement belongs to no open block")]
    StrayStatement,
    #[error("it nests more than {} levels deep", grammar::DEEPEST)]
    TooDeep,
}

/// A text, split into what Jinja acts on and what must come out as it went in.
pub(crate) struct Template<'a>(Vec<Piece<'a>>);

enum Piece<'a> {
    Text(&'a str),
    /// Text between `{% raw %}` and `{% endraw %}`.
    Raw(&'a str),
    /// An expression, statement or comment, with the white space that it swallows.
    Tag(&'a str),
}

/// Whether Jinja would see the start of a tag anywhere in `text`.
pub(crate) fn has_tag(text: &str) -> bool {
    find_opening(text, opens_tag).is_some()
}

impl<'a> Template<'a> {
    /// A template that expands to `text`, whatever it holds.
    pub(crate) fn literal(text: &'a str) -> Self {
        Self(vec![Piece::Text(text)])
    }

    /// Takes all of `text` for Jinja.
    pub(crate) fn parse(text: &'a str) -> Result<Self, Error> {
        Self::split(text, opens_tag)
    }

    /// Takes for Jinja only the `{{ expressions }}` whose start is `wanted`.
    pub(crate) fn parse_only(text: &'a str, wanted: fn(&str) -> bool) -> Result<Self, Error> {
        Self::split(text, |rest| {
            rest.strip_prefix("{{").is_some_and(|rest| wanted(after_sign(rest).trim_start()))
        })
    }

    fn split(text: &'a str, opens: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let locate = |rest: usize, fault| {
            let before = text.bytes().take(text.len() - rest);
            Error { line: 1 + before.filter(|&byte| byte == b'\n').count(), fault }
        };
        let mut grammar = Grammar::default();
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some(at) = find_opening(rest, &opens) {
            let (before, tag) = rest.split_at(at);
            let failed = |fault| locate(tag.len(), fault);
            let raw = after_keyword(tag, "raw").filter(|end| !end.starts_with('+'));
            let after = match raw {
                Some(end) => after_closing(end, "%}", LineBreak::Kept),
                None => after_tag(tag, &mut grammar).map_err(failed)?,
            };
            rest = cut(&mut pieces, Piece::Text, rest, before, after);
            if raw.is_some() {
                let (body, after) = raw_body(rest).map_err(failed)?;
                rest = cut(&mut pieces, Piece::Raw, rest, body, after);
            }
        }
        grammar.finish().map_err(|(rest, fault)| locate(rest, fault))?;
        pieces.push(Piece::Text(rest));
        Ok(Self(pieces))
    }

    /// Whether the text comes out as it is.
    pub(crate) fn is_literal(&self) -> bool {
        self.0.iter().all(|piece| matches!(piece, Piece::Text(_)))
    }

    /// The insides of its `{{ expressions }}`.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Tag(tag) => {
                Some(after_sign(tag.trim().strip_prefix("{{")?.strip_suffix("}}")?).trim())
            }
            _ => None,
        })
    }

    /// Source in which the tags are as written and all else is safe from Jinja, even if a tag
    /// follows it.
    pub(crate) fn source(&self) -> String {
        let mut source = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Tag(tag) => source.push_str(tag),
                Piece::Text(text) => protect(&mut source, text),
                Piece::Raw(text) if text.contains(is_fragile) => {
                    source.push_str("{% endraw %}\n");
                    protect(&mut source, text);
                    source.push_str("{% raw %}");
                }
                Piece::Raw(text) => source.push_str(text),
            }
        }
        source
    }
}

fn opens_tag(text: &str) -> bool {
    matches!(text.as_bytes(), [b'{', b'{' | b'%' | b'#', ..])
}

fn find_opening(text: &str, opens: impl Fn(&str) -> bool) -> Option<usize> {
    text.match_indices('{').map(|(at, _)| at).find(|&at| opens(text.split_at(at).1))
}

/// Records `before` and the tag that lies between it and `after` in `whole`, and returns `after`.
fn cut<'a>(
    pieces: &mut Vec<Piece<'a>>,
    kind: fn(&'a str) -> Piece<'a>,
    whole: &'a str,
    before: &'a str,
    after: &'a str,
) -> &'a str {
    let strips = whole.as_bytes().get(before.len() + "{%".len()) == Some(&b'-');
    let kept = if strips { before.trim_end_matches(is_space) } else { before };
    let (text, tag) = whole.split_at(whole.len() - after.len()).0.split_at(kept.len());
    pieces.extend([kind(text), Piece::Tag(tag)]);
    after
}

/// Checks the tag with which `tag` starts, and returns what follows it.
fn after_tag<'a>(tag: &'a str, grammar: &mut Grammar) -> Result<&'a str, Fault> {
    let (opening, body) = tag.split_at("{%".len());
    let body = after_sign(body);
    match opening {
        "{{" => Ok(after_closing(grammar.expression(body)?, "}}", LineBreak::Kept)),
        "{%" => Ok(after_closing(grammar.statement(body)?, "%}", LineBreak::Swallowed)),
        _ => {
            let (comment, _) = body.split_once("#}").ok_or(Fault::Missing("#}"))?;
            let comment = comment.strip_suffix(['-', '+']).unwrap_or(comment);
            Ok(after_closing(body.split_at(comment.len()).1, "#}", LineBreak::Swallowed))
        }
    }
}

/// The text of a raw block, and what follows its `{% endraw %}`.
fn raw_body(text: &str) -> Result<(&str, &str), Fault> {
    let end = text.match_indices("{%").find_map(|(at, _)| {
        let (body, tag) = text.split_at(at);
        Some((body, after_closing(after_keyword(tag, "endraw")?, "%}", LineBreak::Swallowed)))
    });
    end.ok_or(Fault::Missing("endraw"))
}

/// If `tag` starts with `{% keyword %}`, the rest of it from the closing delimiter on.
fn after_keyword<'a>(tag: &'a str, keyword: &str) -> Option<&'a str> {
    let body = after_sign(tag.strip_prefix("{%")?).trim_start_matches(is_space);
    let end = body.strip_prefix(keyword)?.trim_start_matches(is_space);
    after_sign(end).starts_with("%}").then_some(end)
}

/// What becomes of a line break that directly follows a tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineBreak {
    Kept,
    Swallowed,
}

/// Skips the closing delimiter with which `end` starts, and the white space that goes with it.
fn after_closing<'a>(end: &'a str, closing: &str, line_break: LineBreak) -> &'a str {
    let after = after_sign(end).strip_prefix(closing).unwrap_or_default();
    if end.starts_with('-') {
        after.trim_start_matches(is_space)
    } else if line_break == LineBreak::Swallowed && !end.starts_with('+') {
        after.strip_prefix("\r\n").or_else(|| after.strip_prefix(['\r', '\n'])).unwrap_or(after)
    } else {
        after
    }
}

/// Skips the `-` or `+` that controls the white space beside a tag.
fn after_sign(text: &str) -> &str {
    text.strip_prefix(['-', '+']).unwrap_or(text)
}

/// White space to Python, which counts the four ASCII separators too.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Jinja turns these into `\n`: all versions `\r`, and old ones whatever Python splits lines at.
fn is_fragile(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{2028}' | '\u{2029}')
}

/// Writes `text`, with a string expression in place of whatever Jinja would act on.
fn protect(source: &mut String, text: &str) {
    let is_special = |c| c == '{' || is_fragile(c);
    let mut rest = text;
    while let Some(at) = rest.find(is_special) {
        let (plain, tail) = rest.split_at(at);
        let (run, tail) = tail.split_at(tail.find(|c| !is_special(c)).unwrap_or(tail.len()));
        source.push_str(plain);
        rest = tail;
        if run == "{" && tail.starts_with(|c| c != '%' && c != '#') {
            source.push('{');
            continue;
        }
        source.push_str("{{ \"");
        for c in run.chars() {
            match c {
                '{' => source.push(c),
                '\r' => source.push_str("\\r"),
                _ => drop(write!(source, "\\u{:04x}", u32::from(c))),
            }
        }
        source.push_str("\" }}");
    }
    source.push_str(rest);
}
