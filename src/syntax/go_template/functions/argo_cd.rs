//! What Argo CD adds, in `applicationset/utils/template_functions.go` and `utils.go`.

use serde_json::Value as Json;

use super::strings::change_case;
use super::{Call, Table};
use crate::syntax::document;
use crate::syntax::go_template::budget::{Outcome, RARE_CASE, VALUE_COST, WRONG_TYPE};
use crate::syntax::go_template::format;
use crate::syntax::go_template::value::{IntegerType, Numbers, Value};

/// Past this column, go-yaml may fold a string at a space.
const FOLDING_COLUMN: usize = 80;

pub(super) const FUNCTIONS: Table = &[
    ("normalize", |call| Ok(normalize(&call.text()?)?.into())),
    ("slugify", slugify),
    ("fromYaml", |call| from_yaml(call, Json::is_object)),
    ("fromYamlArray", |call| from_yaml(call, Json::is_array)),
    ("toYaml", |call| {
        let (value, mut text) = (call.any()?, String::new());
        write_yaml(&value, 0, &mut text)?;
        Ok(text.into())
    }),
];

/// Mirrors `SanitizeName`.
fn normalize(name: &str) -> Outcome<String> {
    let allowed = |c| if matches!(c, 'a'..='z' | '0'..='9' | '.') { c } else { '-' };
    let name =
        String::from_iter(change_case(name, char::to_lowercase)?.chars().map(allowed).take(253));
    Ok(name.trim_matches(['-', '.']).to_owned())
}

/// Mirrors `SlugifyName`, and `MakeLang` of gosimple/slug.
fn slugify(call: &mut Call<'_>) -> Outcome {
    let (most, cuts_at_word, name) = match call.rest(Call::any)?.as_slice() {
        [] => return Ok("".into()),
        [Value::Text(name)] => (50, true, normalize(name)?),
        [Value::Integer(most, IntegerType::Int), Value::Text(name)] => {
            (*most, true, normalize(name)?)
        }
        [Value::Integer(most, IntegerType::Int), Value::Bool(smart), .., Value::Text(name)] => {
            (*most, *smart, normalize(name)?)
        }
        _ => return Err(WRONG_TYPE),
    };
    let most = usize::try_from(most).ok().filter(|most| *most > 0).ok_or(RARE_CASE)?;
    let name = name.get(..most).filter(|_| !cuts_at_word).unwrap_or(&name);
    let slug = Vec::from_iter(name.split(['-', '.']).filter(|word| !word.is_empty())).join("-");
    let end = slug.get(..=most).map_or(slug.len(), |start| start.rfind('-').unwrap_or(most));
    Ok(slug.get(..end).unwrap_or_default().into())
}

fn from_yaml(call: &mut Call<'_>, is_expected: fn(&Json) -> bool) -> Outcome {
    let text = call.text()?;
    call.budget().spend_each(text.len(), 4 * VALUE_COST)?;
    // Aliases can make a value far larger than its text, and Go reads only the first document.
    let has_alias = text.contains('&') && text.contains('*');
    let has_several = text.trim_start_matches("---\n").lines().any(|line| line.starts_with("---"));
    if has_alias || has_several {
        return Err(RARE_CASE);
    }
    match document::parse(&text).as_slice() {
        [Ok(only)] if is_expected(&only.value) => {
            Ok(Value::from_json(&only.value, Numbers::Floats))
        }
        _ => Err(RARE_CASE),
    }
}

/// As sigs.k8s.io/yaml writes it, for values that need no folding or escapes. The first line's
/// margin has been written.
fn write_yaml(value: &Value, margin: usize, text: &mut String) -> Outcome<()> {
    let new_line = |margin| format!("\n{}", " ".repeat(margin));
    match value {
        Value::List(list) if value.is_true() => {
            for (position, item) in list.items.iter().enumerate() {
                text.extend((position > 0).then(|| new_line(margin)));
                text.push_str("- ");
                write_yaml(item, margin + 2, text)?;
            }
        }
        Value::Map(map) if value.is_true() => {
            let entries = map.entries.borrow();
            if !entries.keys().is_sorted_by(|one, next| is_surely_before(one, next)) {
                return Err(RARE_CASE);
            }
            for (position, (key, item)) in entries.iter().enumerate() {
                text.extend((position > 0).then(|| new_line(margin)));
                write_string(Some(&**key).filter(|key| key.len() < 100).ok_or(RARE_CASE)?, text)?;
                let inner = if matches!(item, Value::List(_)) { margin } else { margin + 2 };
                let is_block = matches!(item, Value::List(_) | Value::Map(_)) && item.is_true();
                text.push_str(&if is_block {
                    format!(":{}", new_line(inner))
                } else {
                    ": ".to_owned()
                });
                write_yaml(item, inner, text)?;
            }
        }
        Value::List(list) => text.push_str(if list.is_nil { "null" } else { "[]" }),
        Value::Map(_) => text.push_str("{}"),
        Value::Missing | Value::Nil => text.push_str("null"),
        Value::Text(_) | Value::Version(_) => write_string(&format::plain(value), text)?,
        // The value passes through JSON, which makes an integer of a whole float.
        Value::Float(float) if float.fract() == 0.0 && (1.0..1e15).contains(&float.abs()) => {
            text.push_str(&float.to_string())
        }
        Value::Float(float) if float.abs() >= 1e15 || *float == 0.0 && float.is_sign_negative() => {
            return Err(RARE_CASE);
        }
        Value::Bool(_) | Value::Integer(..) | Value::Float(_) => {
            text.push_str(&format::plain(value))
        }
    }
    Ok(())
}

/// Whether go-yaml keeps two keys in the order of their bytes. It puts letters last, and compares
/// runs of digits as numbers.
fn is_surely_before(one: &str, next: &str) -> bool {
    let shared = one.bytes().zip(next.bytes()).take_while(|(a, b)| a == b).count();
    let digits = |key: &str| key.bytes().skip(shared).take_while(u8::is_ascii_digit).count();
    match (one.as_bytes().get(shared), next.as_bytes().get(shared)) {
        (Some(_), Some(b)) if b.is_ascii_alphabetic() => true,
        (Some(a), Some(_)) => {
            !a.is_ascii_alphabetic() && digits(one) == digits(next) && digits(one) < 10
        }
        _ => true,
    }
}

fn write_string(string: &str, text: &mut String) -> Outcome<()> {
    let column = text.rsplit('\n').next().map_or(0, str::len);
    let may_fold = string.contains(' ')
        && column + string.len() + string.matches('\'').count() >= FOLDING_COLUMN;
    let is_like_time = string.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
        && (string.contains(':') || string.find('-') == Some(4));
    if may_fold || is_like_time || string == "<<" || !string.chars().all(|c| matches!(c, ' '..='~'))
    {
        return Err(RARE_CASE);
    }
    let has_indicator = string.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| string.starts_with(start))
        || matches!(string, "-" | "?")
        || string.ends_with([' ', ':'])
        || string.contains(": ")
        || string.contains(" #");
    if has_indicator {
        text.push_str(&format!("'{}'", string.replace('\'', "''")));
    } else if document::is_plain_string(string) {
        text.push_str(string);
    } else {
        text.push_str(&format!("\"{string}\""));
    }
    Ok(())
}
