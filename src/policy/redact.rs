//! Masks credentials in text that somebody else wrote, before it is passed on.

use std::ops::Range;

const MASK: &str = "***";
/// A setting whose name ends in one of these is secret.
const SECRET_NAMES: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "api_key",
    "secret_key",
    "access_key",
    "signature",
];

/// Free text without the credentials and queries of URLs, the values of `password=…` and its kin,
/// authorization headers and private keys. Masking it again changes nothing.
pub(crate) fn redact(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut secrets = Vec::from_iter(private_keys(&lower));
    secrets.extend(user_infos(&lower));
    secrets.extend(queries(&lower));
    secrets.extend(settings(&lower));
    secrets.extend(authorizations(&lower));
    masked(text, secrets)
}

/// One value, which may be a malformed URL, without the parts of a URL that carry credentials.
pub(crate) fn without_credentials(value: &str) -> String {
    let start = value.find("://").map_or(0, |at| at + "://".len());
    let rest = after(value, start);
    let user = if start > 0 { user_info(rest) } else { login_without_scheme(rest) };
    let user = user.map(|length| start..start + length);
    let query = rest.find('?').filter(|&at| after(rest, at).contains('='));
    masked(value, user.into_iter().chain(query.map(|at| start + at + 1..value.len())).collect())
}

fn masked(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| secret.start);
    let mut shown = String::new();
    let mut done = None;
    for Range { start, end } in secrets {
        if done.is_none_or(|done| start > done) {
            shown.push_str(text.get(done.unwrap_or(0)..start).unwrap_or_default());
            shown.push_str(MASK);
        }
        done = done.max(Some(end));
    }
    shown + after(text, done.unwrap_or(0))
}

fn after(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

fn before(text: &str, at: usize) -> &str {
    text.get(..at).unwrap_or_default()
}

/// The length of the user and password with which `address`, a URL without its scheme, starts.
/// An unescaped password may hold any character, so it reaches to the last `@` that could end it.
fn user_info(address: &str) -> Option<usize> {
    let path = address.find('/').unwrap_or(address.len());
    let is_digest = |at: usize| {
        at > path
            && ["@sha256:", "@sha384:", "@sha512:"]
                .iter()
                .any(|it| after(address, at).starts_with(it))
    };
    let at = address.rmatch_indices('@').map(|(at, _)| at).find(|&at| !is_digest(at))?;
    let host = before(address, path);
    let is_in_path = at > path && host.contains('.') && !host.contains([':', '@']);
    (!is_in_path).then_some(at)
}

/// Like [`user_info`], for a text that had no scheme. It may be a mail address, so only a user with
/// a password counts.
fn login_without_scheme(text: &str) -> Option<usize> {
    user_info(text).filter(|length| before(text, *length).contains(':'))
}

/// Each word with its position.
fn words(text: &str, ends_word: impl Fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive(ends_word).scan(0, |next, word| {
        let start = *next;
        *next += word.len();
        Some((start, word))
    })
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`')
}

/// `text` up to `quote`, unless that is escaped, or up to the end of the line.
fn quoted(text: &str, quote: char) -> &str {
    let mut is_escaped = false;
    let ends = |c| !std::mem::replace(&mut is_escaped, c == '\\') && c == quote || c == '\n';
    text.split(ends).next().unwrap_or_default()
}

/// `word` without the punctuation of the sentence around it.
fn bare(word: &str) -> &str {
    word.trim_end_matches(|c: char| c.is_whitespace() || is_quote(c) || "\\)]}>,;:.".contains(c))
}

fn user_infos(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut pieces = words_between(text, "://").peekable();
    while let Some((_, earlier)) = pieces.next() {
        let Some(&(start, rest)) = pieces.peek() else { break };
        // In quotes, a URL that is reported as malformed may have a space in its password.
        let opening = earlier.trim_end_matches(|c: char| c.is_alphanumeric() || "+-.".contains(c));
        let word = rest.split(char::is_whitespace).next().unwrap_or_default();
        let address = match opening.chars().next_back().filter(|&c| is_quote(c)) {
            Some(quote) if !word.contains(quote) && word.contains(':') => quoted(rest, quote),
            _ => word,
        };
        found.extend(user_info(address).map(|length| start..start + length));
    }
    for (start, word) in words(text, |c| c.is_whitespace() || is_quote(c)) {
        // A Kubernetes user may be called `oidc:alice@example.test`.
        let label = || before(text, start).trim_end_matches([' ', '"', '\\', '=', ':']);
        if word.contains('@') && !word.contains("://") && !label().ends_with("user") {
            found.extend(login_without_scheme(word).map(|length| start..start + length));
        }
    }
    found
}

fn words_between<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    text.split(separator).scan(0, |next, piece| {
        let start = *next;
        *next += piece.len() + separator.len();
        Some((start, piece))
    })
}

/// HTTP clients also quote a path and its query without the host.
fn queries(text: &str) -> impl Iterator<Item = Range<usize>> {
    words(text, |c| c.is_whitespace() || c == '"').filter_map(|(start, word)| {
        let word = bare(word);
        let (path, query) = word.split_once('?')?;
        let is_query = query.contains('=') && path.contains('/') || path.contains("://");
        is_query.then(|| start + path.len() + 1..start + word.len())
    })
}

/// `password=x` and `"password": "x"`. A bare `password: x` is how a finding starts.
fn settings(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for name in SECRET_NAMES {
        let mut done = 0;
        for (at, _) in text.match_indices(name) {
            if let Some(value) = (at >= done).then(|| setting(text, at + name.len())).flatten() {
                done = value.end;
                found.push(value);
            }
        }
    }
    found
}

/// The value of the setting whose name ends at `end`.
fn setting(text: &str, end: usize) -> Option<Range<usize>> {
    let rest = after(text, end);
    let member = || rest.trim_start_matches('\\').strip_prefix(is_quote)?.strip_prefix(':');
    let rest = rest.strip_prefix('=').or_else(|| member().map(str::trim_start))?;
    let (rest, value) = if let Some(rest) = rest.strip_prefix("\\\"") {
        (rest, rest.split("\\\"").next()?)
    } else if let Some(quote) = rest.chars().next().filter(|&c| is_quote(c)) {
        (after(rest, 1), quoted(after(rest, 1), quote))
    } else {
        (rest, bare(rest.split(char::is_whitespace).next()?))
    };
    let start = text.len() - rest.len();
    Some(start..start + value.len())
}

fn authorizations(text: &str) -> impl Iterator<Item = Range<usize>> {
    let schemes = text.match_indices("bearer ").chain(text.match_indices("basic "));
    schemes.filter_map(|(at, scheme)| {
        let start = at + scheme.len();
        let is_in_token = |c: char| c.is_ascii_alphanumeric() || "-._~+/=".contains(c);
        let token = bare(after(text, start).split(|c| !is_in_token(c)).next()?);
        let label = before(text, at).trim_end_matches(|c: char| !c.is_alphabetic());
        // Both words also occur in prose.
        let is_token = label.ends_with("authorization")
            || token.len() >= 16 && token.contains(|c: char| c.is_ascii_digit());
        is_token.then(|| start..start + token.len())
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    words_between(text, "-----begin ").skip(1).filter_map(|(start, block)| {
        let (label, rest) = block.split_once("-----")?;
        let start = start + block.len() - rest.len();
        let body = rest.split("-----end ").next()?;
        label.contains("private key").then(|| start..start + body.len())
    })
}

#[cfg(test)]
mod tests;
