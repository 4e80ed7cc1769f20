//! Sprig's `strings.go`.

use super::lists::to_texts;
use super::{Call, Table};
use crate::syntax::go_template::budget::{OUT_OF_RANGE, Outcome, RARE_CASE, Stop, VALUE_COST};
use crate::syntax::go_template::format;
use crate::syntax::go_template::value::{Element, Value};

pub(super) const FUNCTIONS: Table = &[
    ("hello", |_| Ok("Hello!".into())),
    ("toString", |call| Ok(format::plain(&call.any()?).into())),
    ("trim", |call| Ok(call.text()?.trim().into())),
    ("trimAll trimall", |call| {
        let (characters, text) = (call.text()?, call.text()?);
        call.budget().spend_each(text.len(), characters.len() / VALUE_COST)?;
        Ok(text.trim_matches(|c| characters.contains(c)).into())
    }),
    ("trimPrefix", |call| {
        two(call, |prefix, text| text.strip_prefix(prefix).unwrap_or(text).into())
    }),
    ("trimSuffix", |call| {
        two(call, |suffix, text| text.strip_suffix(suffix).unwrap_or(text).into())
    }),
    ("contains", |call| two(call, |part, text| text.contains(part).into())),
    ("hasPrefix", |call| two(call, |prefix, text| text.starts_with(prefix).into())),
    ("hasSuffix", |call| two(call, |suffix, text| text.ends_with(suffix).into())),
    ("upper", |call| Ok(change_case(&call.text()?, char::to_uppercase)?.into())),
    ("lower", |call| Ok(change_case(&call.text()?, char::to_lowercase)?.into())),
    ("title", |call| {
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        Ok(change_initials(&ascii(call)?, ends_word, char::to_ascii_uppercase).into())
    }),
    ("untitle", |call| {
        Ok(change_initials(&ascii(call)?, char::is_whitespace, char::to_ascii_lowercase).into())
    }),
    ("nospace", |call| Ok(ascii(call)?.replace(char::is_whitespace, "").into())),
    ("initials", |call| {
        Ok(String::from_iter(ascii(call)?.split_whitespace().filter_map(|word| word.get(..1)))
            .into())
    }),
    ("snakecase", |call| separate_words(&call.text()?, '_')),
    ("kebabcase", |call| separate_words(&call.text()?, '-')),
    ("camelcase", camel_case),
    ("quote", |call| words(call, format::quote)),
    ("squote", |call| words(call, |word| Ok(format!("'{word}'")))),
    ("cat", |call| words(call, |word| Ok(word.to_owned()))),
    ("indent", |call| Ok(indent(call)?.into())),
    ("nindent", |call| Ok(format!("\n{}", indent(call)?).into())),
    ("repeat", |call| {
        let (count, text) = (count(call)?, call.text()?);
        call.budget().spend_each(count, text.len())?;
        Ok(text.repeat(count).into())
    }),
    ("replace", |call| {
        let (old, new, text) = (call.text()?, call.text()?, call.text()?);
        call.budget().spend_each(text.matches(&*old).count(), 1 + new.len())?;
        Ok(text.replace(&*old, &new).into())
    }),
    ("plural", |call| {
        let (one, many) = (call.text()?, call.text()?);
        Ok(Value::Text(if call.int()? == 1 { one } else { many }))
    }),
    ("trunc", |call| {
        let (keep, text) = (call.int()?, call.text()?);
        let end = length(&text);
        if keep < 0 {
            bytes(&text, (end + keep).max(0), end)
        } else {
            bytes(&text, 0, keep.min(end))
        }
    }),
    ("substr", |call| {
        let (start, end, text) = (call.int()?, call.int()?, call.text()?);
        let runs_to_end = start >= 0 && !(0..=length(&text)).contains(&end);
        bytes(&text, start.max(0), if runs_to_end { length(&text) } else { end })
    }),
    ("abbrev", |call| {
        let (width, text) = (call.int()?, call.text()?);
        if width < 4 || length(&text) <= width {
            return Ok(Value::Text(text));
        }
        Ok((format::plain(&bytes(&text, 0, width - 3)?) + "...").into())
    }),
    ("join", |call| {
        let (separator, texts) = (call.text()?, to_texts(&call.any()?));
        call.budget().spend_each(texts.len(), separator.len())?;
        Ok(texts.join(&separator).into())
    }),
    ("splitList", |call| {
        let separator = call.text()?;
        Ok(Value::texts(split(call, &separator, usize::MAX)?))
    }),
    ("split", |call| {
        let separator = call.text()?;
        Ok(numbered(split(call, &separator, usize::MAX)?))
    }),
    ("splitn", |call| {
        let (separator, most) = (call.text()?, call.int()?.try_into().unwrap_or(usize::MAX));
        Ok(numbered(split(call, &separator, most)?))
    }),
];

fn two(call: &mut Call<'_>, function: fn(&str, &str) -> Value) -> Outcome {
    Ok(function(&call.text()?, &call.text()?))
}

/// A string for a function of which we know only what it does to ASCII.
fn ascii(call: &mut Call<'_>) -> Outcome<std::rc::Rc<str>> {
    Some(call.text()?).filter(|text| text.is_ascii()).ok_or(RARE_CASE)
}

fn count(call: &mut Call<'_>) -> Outcome<usize> {
    call.int()?.try_into().map_err(|_| Stop::Fails("is given a negative count"))
}

fn length(text: &str) -> i64 {
    text.len().try_into().unwrap_or(i64::MAX)
}

/// Go cuts by bytes, also in the middle of a character.
fn bytes(text: &str, start: i64, end: i64) -> Outcome {
    match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) if start <= end && end <= text.len() => {
            text.get(start..end).map(Value::from).ok_or(RARE_CASE)
        }
        _ => Err(OUT_OF_RANGE),
    }
}

/// Go maps each character to one other, where Rust may give several.
pub(super) fn change_case<C: ExactSizeIterator<Item = char>>(
    text: &str,
    change: fn(char) -> C,
) -> Outcome<String> {
    let only = |mut changed: C| changed.next().filter(|_| changed.len() == 0).ok_or(RARE_CASE);
    text.chars().map(change).map(only).collect()
}

fn change_initials(text: &str, ends_word: fn(char) -> bool, change: fn(&char) -> char) -> String {
    let previous = std::iter::once(' ').chain(text.chars());
    text.chars()
        .zip(previous)
        .map(|(c, previous)| if ends_word(previous) { change(&c) } else { c })
        .collect()
}

const CONNECTORS: [char; 3] = ['-', '_', ' '];

/// As `camelCaseToLowerCase` of huandu/xstrings, for letters and connectors only.
fn separate_words(text: &str, connector: char) -> Outcome {
    let mut result = String::new();
    let mut previous = connector;
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        let precedes_lower = characters.peek().is_some_and(char::is_ascii_lowercase);
        let starts_word =
            previous.is_ascii_lowercase() || previous.is_ascii_uppercase() && precedes_lower;
        match c {
            'A'..='Z' if starts_word => result.extend([connector, c.to_ascii_lowercase()]),
            'A'..='Z' | 'a'..='z' => result.push(c.to_ascii_lowercase()),
            _ if CONNECTORS.contains(&c) => result.push(connector),
            _ => return Err(RARE_CASE),
        }
        previous = c;
    }
    Ok(result.into())
}

/// For words in lower case with one connector between them.
fn camel_case(call: &mut Call<'_>) -> Outcome {
    let text = call.text()?;
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9'));
    if !text.split(CONNECTORS).all(is_plain) {
        return Err(RARE_CASE);
    }
    Ok(change_initials(&text, |c| CONNECTORS.contains(&c), char::to_ascii_uppercase)
        .replace(CONNECTORS, "")
        .into())
}

/// The arguments other than nil, with spaces between them.
fn words(call: &mut Call<'_>, wrap: fn(&str) -> Outcome<String>) -> Outcome {
    let words = to_texts(&Value::list(call.rest(Call::any)?));
    Ok(words.iter().map(|word| wrap(word)).collect::<Outcome<Vec<_>>>()?.join(" ").into())
}

fn indent(call: &mut Call<'_>) -> Outcome<String> {
    let (width, text) = (count(call)?, call.text()?);
    call.budget().spend_each(text.split('\n').count(), width.saturating_add(1))?;
    let margin = " ".repeat(width);
    Ok(format!("{margin}{}", text.replace('\n', &format!("\n{margin}"))))
}

/// As `strings.SplitN`, on the next argument.
fn split(call: &mut Call<'_>, separator: &str, most: usize) -> Outcome<Vec<Value>> {
    let text = call.text()?;
    call.budget().spend_each(text.matches(separator).count(), 2 * VALUE_COST)?;
    Ok(match separator {
        "" => text
            .splitn(most.saturating_add(1), "")
            .filter(|part| !part.is_empty())
            .map(Value::from)
            .collect(),
        _ => text.splitn(most, separator).map(Value::from).collect(),
    })
    .map(|parts| if most == 0 { Vec::new() } else { parts })
}

fn numbered(parts: Vec<Value>) -> Value {
    let keys = (0..).map(|position: usize| format!("_{position}").into());
    Value::map_of(Element::Text, keys.zip(parts).collect())
}
