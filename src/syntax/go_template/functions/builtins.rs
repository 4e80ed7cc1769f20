//! The functions of Go's `text/template/funcs.go`. The evaluator runs `and` and `or` itself.

use std::cmp::Ordering;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Call, Table};
use crate::syntax::go_template::budget::{
    OUT_OF_RANGE, Outcome, RARE_CASE, Stop, WRONG_COUNT, WRONG_TYPE,
};
use crate::syntax::go_template::format;
use crate::syntax::go_template::value::{Element, IntegerType, Value};

const INCOMPARABLE: Stop = Stop::Fails("is given values whose types cannot be compared");

pub(super) const FUNCTIONS: Table = &[
    ("not", |call| Ok((!call.shallow()?.is_true()).into())),
    ("len", |call| call.shallow()?.length().map(Value::count).ok_or(WRONG_TYPE)),
    ("index", index),
    ("call", |_| Err(WRONG_TYPE)),
    ("eq", eq),
    ("ne", |call| Ok((!equal(&comparand(call)?, &comparand(call)?)?).into())),
    ("lt", |call| Ok(order(call)?.is_lt().into())),
    ("le", |call| Ok(order(call)?.is_le().into())),
    ("gt", |call| Ok(order(call)?.is_gt().into())),
    ("ge", |call| Ok(order(call)?.is_ge().into())),
    ("print", |call| Ok(format::print(&call.rest(Call::any)?).into())),
    ("println", |call| {
        let words = Vec::from_iter(call.rest(Call::any)?.iter().map(format::plain));
        Ok((words.join(" ") + "\n").into())
    }),
    ("printf", |call| {
        Ok(format::printf(&call.text()?, &call.rest(Call::any)?, call.budget())?.into())
    }),
    ("html", html),
    ("js", js),
    ("urlquery", |call| {
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
        Ok(utf8_percent_encode(&unescaped(call)?, ESCAPED).to_string().replace("%20", "+").into())
    }),
];

fn index(call: &mut Call<'_>) -> Outcome {
    let mut item = Some(call.shallow()?).filter(|item| !item.is_nil()).ok_or(WRONG_TYPE)?;
    for key in call.rest(comparand)? {
        let position = |at: i64| usize::try_from(at).map_err(|_| OUT_OF_RANGE);
        item = match (&item, key) {
            (Value::List(list), Value::Integer(at, _)) => {
                list.in_order()?.get(position(at)?).ok_or(OUT_OF_RANGE)?.clone()
            }
            (Value::Text(text), Value::Integer(at, _)) => {
                let byte = text.as_bytes().get(position(at)?).ok_or(OUT_OF_RANGE)?;
                Value::Integer((*byte).into(), IntegerType::Uint8)
            }
            (Value::Map(map), Value::Text(key)) => match (map.get(&key), map.element) {
                (Some(found), _) => found,
                (None, Element::Text) => "".into(),
                (None, Element::AnyOrText) => return Err(RARE_CASE),
                (None, _) => Value::Nil,
            },
            _ => return Err(WRONG_TYPE),
        };
    }
    Ok(item)
}

/// An argument of which only a string is read to its end.
fn comparand(call: &mut Call<'_>) -> Outcome {
    let value = call.shallow()?;
    if let Value::Text(text) = &value {
        call.budget().spend(text.len())?;
    }
    Ok(value)
}

fn eq(call: &mut Call<'_>) -> Outcome {
    let (first, others) = (comparand(call)?, call.rest(comparand)?);
    if others.is_empty() {
        return Err(WRONG_COUNT);
    }
    let mut verdicts = others.iter().map(|other| equal(&first, other));
    verdicts.find(|verdict| *verdict != Ok(false)).unwrap_or(Ok(false)).map(Value::Bool)
}

fn equal(one: &Value, other: &Value) -> Outcome<bool> {
    let is_nil =
        |value: &Value| value.is_nil() || matches!(value, Value::List(list) if list.is_nil);
    match (one, other) {
        _ if one.is_nil() || other.is_nil() => Ok(is_nil(one) && is_nil(other)),
        (Value::List(a), Value::List(b)) if a.is_nil || b.is_nil => Ok(a.is_nil == b.is_nil),
        (Value::Bool(one), Value::Bool(other)) => Ok(one == other),
        (Value::Version(_), Value::Version(_)) => Err(RARE_CASE),
        _ => compare(one, other).map(Ordering::is_eq),
    }
}

fn order(call: &mut Call<'_>) -> Outcome<Ordering> {
    compare(&comparand(call)?, &comparand(call)?)
}

fn compare(one: &Value, other: &Value) -> Outcome<Ordering> {
    match (one, other) {
        (Value::Integer(one, _), Value::Integer(other, _)) => Ok(one.cmp(other)),
        (Value::Float(one), Value::Float(other)) => one.partial_cmp(other).ok_or(RARE_CASE),
        (Value::Text(one), Value::Text(other)) => Ok(one.cmp(other)),
        _ => Err(INCOMPARABLE),
    }
}

/// The text that an escaping function works on, which can make it six times as long.
fn unescaped(call: &mut Call<'_>) -> Outcome<String> {
    let printable = |value: Value| if value.is_nil() { format::NO_VALUE.into() } else { value };
    let text = format::print(&Vec::from_iter(call.rest(Call::any)?.into_iter().map(printable)));
    call.budget().spend_each(text.len(), 6)?;
    Ok(text)
}

fn html(call: &mut Call<'_>) -> Outcome {
    let escapes = [
        ('&', "&amp;"),
        ('"', "&#34;"),
        ('\'', "&#39;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('\0', "\u{fffd}"),
    ];
    Ok(escapes.iter().fold(unescaped(call)?, |text, (from, to)| text.replace(*from, to)).into())
}

fn js(call: &mut Call<'_>) -> Outcome {
    let mut escaped = String::new();
    for c in unescaped(call)?.chars() {
        match c {
            '\\' | '\'' | '"' => escaped.extend(['\\', c]),
            '<' | '>' | '&' | '=' | ..' ' => escaped.push_str(&format!("\\u{:04X}", u32::from(c))),
            _ if c.is_ascii() || format::is_printable(c) => escaped.push(c),
            _ => return Err(RARE_CASE),
        }
    }
    Ok(escaped.into())
}
