//! Values as text, as Go's `fmt` and `strconv` write them.

mod printf;

pub(super) use self::printf::printf;
use super::budget::{Outcome, RARE_CASE};
use super::value::Value;

pub(super) const NO_VALUE: &str = "<no value>";

/// As `%v`.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Missing | Value::Nil => "<nil>".to_owned(),
        Value::Bool(truth) => truth.to_string(),
        Value::Integer(integer, _) => integer.to_string(),
        Value::Float(float) if *float == 0.0 || (1e-4..1e6).contains(&float.abs()) => {
            float.to_string()
        }
        Value::Float(float) => with_go_exponent(&format!("{float:e}")),
        Value::Text(text) => text.to_string(),
        Value::Version(version) => version.to_string(),
        Value::List(list) => {
            format!("[{}]", Vec::from_iter(list.items.iter().map(plain)).join(" "))
        }
        Value::Map(map) => {
            let entries = map.entries.borrow();
            let entries = entries.iter().map(|(key, item)| format!("{key}:{}", plain(item)));
            format!("map[{}]", Vec::from_iter(entries).join(" "))
        }
    }
}

/// Gives Rust's exponent a sign and two digits.
fn with_go_exponent(scientific: &str) -> String {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

/// As `fmt.Sprint`, which puts a space between two values unless one is a string.
pub(super) fn print(values: &[Value]) -> String {
    let mut text = String::new();
    let mut follows_text = true;
    for value in values {
        let is_text = matches!(value, Value::Text(_));
        if !is_text && !follows_text {
            text.push(' ');
        }
        text.push_str(&plain(value));
        follows_text = is_text;
    }
    text
}

/// Whether Go surely prints a character as it is. It escapes some that Rust's tables cannot tell.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '¡'..='¬' | '®'..='ͷ' | 'Α'..='Ρ' | 'Σ'..='ԯ' | '‐'..='‧' | '€' | 'ぁ'..='ゖ' | 'ァ'..='ヿ' | '一'..='龥')
}

/// As `strconv.Quote`.
pub(super) fn quote(text: &str) -> Outcome<String> {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\x07'..='\r' => {
                quoted.push('\\');
                quoted.extend("abtnvfr".chars().nth(c as usize - 7));
            }
            _ if c.is_ascii_control() => quoted.push_str(&format!("\\x{:02x}", u32::from(c))),
            _ if is_printable(c) => quoted.push(c),
            _ => return Err(RARE_CASE),
        }
    }
    Ok(quoted + "\"")
}

pub(super) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
