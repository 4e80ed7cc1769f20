//! `fmt.Sprintf`, with the complaints that it writes into its result.

use super::{hex, plain, quote, with_go_exponent};
use crate::syntax::go_template::budget::{Budget, Outcome, RARE_CASE};
use crate::syntax::go_template::value::Value;

/// Of a width or a precision.
const MAX_NUMBER: usize = 10_000;

/// One `%` and what follows it.
struct Directive<'f> {
    flags: &'f str,
    width: usize,
    precision: Option<usize>,
    /// N, in `%[N]s`.
    position: Option<usize>,
    verb: char,
}

pub(in crate::syntax::go_template) fn printf(
    format: &str,
    values: &[Value],
    budget: &Budget,
) -> Outcome<String> {
    let (mut text, mut rest) = (String::new(), format);
    let (mut next, mut is_reordered) = (0, false);
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        rest = after;
        let directive = Directive::take(&mut rest).ok_or(RARE_CASE)?;
        if let Some(position) = directive.position {
            next = position.checked_sub(1).filter(|at| *at < values.len()).ok_or(RARE_CASE)?;
            is_reordered = true;
        }
        match values.get(next) {
            _ if directive.verb == '%' => text.push('%'),
            None => text.push_str(&format!("%!{}(MISSING)", directive.verb)),
            Some(value) => {
                budget.weigh(value)?;
                text.push_str(&directive.argument(value, budget)?);
                next += 1;
            }
        }
    }
    text.push_str(rest);
    if next < values.len() && !is_reordered {
        let extra = values.iter().skip(next).map(|value| match value {
            Value::Nil => Ok(plain(value)),
            _ => Ok(format!("{}={}", value.type_name()?, plain(value))),
        });
        text.push_str(&format!("%!(EXTRA {})", extra.collect::<Outcome<Vec<_>>>()?.join(", ")));
    }
    Ok(text)
}

fn take_while<'f>(rest: &mut &'f str, wanted: impl Fn(char) -> bool) -> &'f str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn take_number(rest: &mut &str) -> Option<usize> {
    match take_while(rest, |c| c.is_ascii_digit()) {
        "" => Some(0),
        digits => digits.parse().ok().filter(|number| *number <= MAX_NUMBER),
    }
}

impl<'f> Directive<'f> {
    /// `None` for what we do not format, such as the flags `#` and `*`.
    fn take(rest: &mut &'f str) -> Option<Self> {
        let flags = take_while(rest, |c| "+-0".contains(c));
        let width = take_number(rest)?;
        let (mut precision, mut position) = (None, None);
        if let Some(after) = rest.strip_prefix('.') {
            *rest = after;
            precision = Some(take_number(rest)?);
        }
        if let Some(after) = rest.strip_prefix('[') {
            *rest = after;
            position = Some(take_number(rest)?);
            *rest = rest.strip_prefix(']')?;
        }
        let verb = rest.chars().next().filter(|verb| "%TXbcdefgoqstvx".contains(*verb))?;
        *rest = rest.get(1..)?;
        // Go versions differ on zeros to the left of anything but a number.
        let is_sure = flags.len() < 4 && (!flags.contains('0') || "Xbdefox".contains(verb));
        is_sure.then_some(Self { flags, width, precision, position, verb })
    }

    fn argument(&self, value: &Value, budget: &Budget) -> Outcome<String> {
        budget.spend(self.width)?;
        match (value, self.verb) {
            (Value::Nil, 'v' | 'T') => Ok(self.pad(&plain(value))),
            (_, 'T') => Ok(self.pad(self.truncate(&value.type_name()?))),
            (Value::Nil, verb) => Ok(format!("%!{verb}(<nil>)")),
            _ => self.value(value, budget),
        }
    }

    fn value(&self, value: &Value, budget: &Budget) -> Outcome<String> {
        budget.spend(self.width + self.precision.unwrap_or(0))?;
        match value {
            Value::Missing | Value::Nil => Ok(plain(value)),
            Value::List(list) => {
                let items = list.items.iter().map(|item| self.value(item, budget));
                Ok(format!("[{}]", items.collect::<Outcome<Vec<_>>>()?.join(" ")))
            }
            Value::Map(map) => {
                let entries = map.entries.borrow();
                let entries = entries.iter().map(|(key, item)| {
                    let key = self.value(&Value::Text(key.clone()), budget)?;
                    Ok(format!("{key}:{}", self.value(item, budget)?))
                });
                Ok(format!("map[{}]", entries.collect::<Outcome<Vec<_>>>()?.join(" ")))
            }
            Value::Version(_) if "vsq".contains(self.verb) => self.scalar(&plain(value).into()),
            Value::Version(_) => Err(RARE_CASE),
            scalar => self.scalar(scalar),
        }
    }

    fn scalar(&self, value: &Value) -> Outcome<String> {
        let is_bare = self.flags.is_empty() && self.width == 0 && self.precision.is_none();
        Ok(match (value, self.verb) {
            (Value::Integer(integer, _), 'v' | 'd' | 'b' | 'o' | 'x' | 'X') => {
                self.integer(*integer)?
            }
            (Value::Float(float), 'f') => {
                self.number(&format!("{float:.*}", self.precision.unwrap_or(6)))
            }
            (Value::Float(float), 'e') => {
                self.number(&with_go_exponent(&format!("{float:.*e}", self.precision.unwrap_or(6))))
            }
            (Value::Float(_), 'v' | 'g') if self.precision.is_none() => self.number(&plain(value)),
            (Value::Bool(_), 'v' | 't') => self.pad(&plain(value)),
            (Value::Text(text), 'v' | 's') => self.pad(self.truncate(text)),
            (Value::Text(text), 'q') if !self.flags.contains('+') => {
                self.pad(&quote(self.truncate(text))?)
            }
            (Value::Text(text), 'x') if is_bare => hex(text.as_bytes()),
            (Value::Text(text), 'X') if is_bare => hex(text.as_bytes()).to_uppercase(),
            (Value::Integer(code, _), 'c') if is_bare => {
                u32::try_from(*code).ok().and_then(char::from_u32).ok_or(RARE_CASE)?.to_string()
            }
            (Value::Integer(..), 'q') | (Value::Float(_), 'b' | 'x' | 'X') => {
                return Err(RARE_CASE);
            }
            (_, verb) if is_bare => format!("%!{verb}({}={})", value.kind(), plain(value)),
            _ => return Err(RARE_CASE),
        })
    }

    fn integer(&self, integer: i64) -> Outcome<String> {
        if self.precision.is_some() {
            return Err(RARE_CASE);
        }
        let (sign, size) = (if integer < 0 { "-" } else { "" }, integer.unsigned_abs());
        Ok(self.number(&match self.verb {
            'b' => format!("{sign}{size:b}"),
            'o' => format!("{sign}{size:o}"),
            'x' => format!("{sign}{size:x}"),
            'X' => format!("{sign}{size:X}"),
            _ => integer.to_string(),
        }))
    }

    fn number(&self, text: &str) -> String {
        let (sign, digits) = match text.strip_prefix('-') {
            Some(digits) => ("-", digits),
            None if self.flags.contains('+') && self.verb != 'v' => ("+", text),
            None => ("", text),
        };
        if self.flags.contains('0') && !self.flags.contains('-') {
            return format!("{sign}{digits:0>0$}", self.width.saturating_sub(sign.len()));
        }
        self.pad(&format!("{sign}{digits}"))
    }

    fn truncate<'t>(&self, text: &'t str) -> &'t str {
        let end = self.precision.and_then(|count| text.char_indices().nth(count));
        end.and_then(|(end, _)| text.get(..end)).unwrap_or(text)
    }

    fn pad(&self, text: &str) -> String {
        let width = self.width;
        if self.flags.contains('-') { format!("{text:<width$}") } else { format!("{text:>width$}") }
    }
}
