//! Sprig's functions for JSON, base64 and digests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest;
use serde_json::Value as Json;

use super::{Call, Table};
use crate::syntax::go_template::budget::{Outcome, RARE_CASE, Stop, VALUE_COST};
use crate::syntax::go_template::format;
use crate::syntax::go_template::value::{Numbers, Value};

pub(super) const FUNCTIONS: Table = &[
    ("b64enc", |call| Ok(STANDARD.encode(&*call.text()?).into())),
    ("b64dec", |call| {
        // For bad input, Sprig gives the text of Go's error.
        let bytes =
            STANDARD.decode(call.text()?.replace(['\r', '\n'], "")).map_err(|_| RARE_CASE)?;
        Ok(String::from_utf8(bytes).map_err(|_| RARE_CASE)?.into())
    }),
    ("sha1sum", |call| sum(call, &digest::SHA1_FOR_LEGACY_USE_ONLY)),
    ("sha256sum", |call| sum(call, &digest::SHA256)),
    ("sha512sum", |call| sum(call, &digest::SHA512)),
    ("adler32sum", |call| {
        let add = |(low, high): (u32, u32), byte| {
            let low = (low + u32::from(byte)) % 65521;
            (low, (high + low) % 65521)
        };
        let (low, high) = call.text()?.bytes().fold((1, 0), add);
        Ok((high << 16 | low).to_string().into())
    }),
    ("toJson mustToJson", |call| Ok(escape_html(&to_json(call, None)?).into())),
    ("toPrettyJson mustToPrettyJson", |call| Ok(escape_html(&to_json(call, Some(0))?).into())),
    ("toRawJson mustToRawJson", |call| Ok(to_json(call, None)?.into())),
    ("fromJson", |call| Ok(from_json(call)?.unwrap_or(Value::Nil))),
    ("mustFromJson", |call| {
        from_json(call)?.ok_or(Stop::Fails("is given a string that is not JSON"))
    }),
];

fn sum(call: &mut Call<'_>, algorithm: &'static digest::Algorithm) -> Outcome {
    Ok(format::hex(digest::digest(algorithm, call.text()?.as_bytes()).as_ref()).into())
}

/// `None` for what is not JSON.
fn from_json(call: &mut Call<'_>) -> Outcome<Option<Value>> {
    let text = call.text()?;
    call.budget().spend_each(text.len(), VALUE_COST)?;
    match serde_json::from_str(&text) {
        Ok(json) => Ok(Some(Value::from_json(&json, Numbers::Floats))),
        // Go also reads deeper nesting and half of a surrogate pair, and some of a huge number's text.
        Err(_) if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() => Err(RARE_CASE),
        Err(_) => Ok(None),
    }
}

fn to_json(call: &mut Call<'_>, depth: Option<usize>) -> Outcome<String> {
    let mut text = String::new();
    write_json(&call.any()?, depth, &mut text);
    call.budget().spend(text.len())?;
    Ok(text.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029"))
}

fn escape_html(json: &str) -> String {
    json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}

/// As `json.Marshal`, or with a depth as `json.MarshalIndent`.
fn write_json(value: &Value, depth: Option<usize>, text: &mut String) {
    match value {
        Value::List(list) if !list.is_nil => {
            write_members(['[', ']'], list.items.iter().map(|item| (None, item)), depth, text);
        }
        Value::Map(map) => {
            let entries = map.entries.borrow();
            write_members(
                ['{', '}'],
                entries.iter().map(|(key, item)| (Some(&**key), item)),
                depth,
                text,
            );
        }
        Value::Missing | Value::Nil | Value::List(_) => text.push_str("null"),
        Value::Text(_) | Value::Version(_) => {
            text.push_str(&Json::from(format::plain(value)).to_string())
        }
        Value::Float(float) if *float == 0.0 || (1e-6..1e21).contains(&float.abs()) => {
            text.push_str(&float.to_string())
        }
        Value::Float(float) => {
            text.push_str(&format!("{float:e}").replace('e', "e+").replace("+-", "-"))
        }
        Value::Bool(_) | Value::Integer(..) => text.push_str(&format::plain(value)),
    }
}

fn write_members<'v>(
    [open, close]: [char; 2],
    members: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
    depth: Option<usize>,
    text: &mut String,
) {
    let new_line = |depth: Option<usize>| depth.map(|depth| format!("\n{}", "  ".repeat(depth)));
    let inside = depth.map(|depth| depth + 1);
    text.push(open);
    for (key, item) in members {
        text.extend(new_line(inside));
        if let Some(key) = key {
            text.push_str(&format!("{}:", Json::from(key)));
            text.extend(depth.map(|_| ' '));
        }
        write_json(item, inside, text);
        text.push(',');
    }
    if text.ends_with(',') {
        text.pop();
        text.extend(new_line(depth));
    }
    text.push(close);
}
