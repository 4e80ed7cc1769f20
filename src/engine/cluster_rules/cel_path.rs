//! Reads the paths in kube-cel's errors.
//!
//! kube-cel writes an index in brackets, and joins names with dots even if they hold dots
//! themselves. So only the object can tell how a path is to be read.

use serde_json::Value;

use crate::policy::{FieldPath, Path};

const HERE: Path<'static> = Path::root("");

/// The first step of a path.
struct Step<'a> {
    path: Path<'a>,
    /// What the object has there.
    value: Option<&'a Value>,
    /// The text of the steps that follow.
    rest: &'a str,
}

pub(super) fn field_in(object: &Value, path: &str) -> FieldPath {
    let mut field = FieldPath::default();
    let mut value = object;
    let mut rest = path;
    while !rest.is_empty() {
        let text = rest.strip_prefix('.').unwrap_or(rest);
        let step = bracketed(value, text).unwrap_or_else(|| member(value, text));
        field = field.join(&step.path.into());
        value = step.value.unwrap_or(&Value::Null);
        rest = step.rest;
    }
    field
}

/// The `[0]` or `['key']` with which `text` starts, if it does.
fn bracketed<'a>(parent: &'a Value, text: &'a str) -> Option<Step<'a>> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    Some(match inside.parse::<usize>() {
        Ok(index) if parent.is_array() => {
            Step { path: HERE.index(index), value: parent.get(index), rest }
        }
        _ => {
            let key = inside.trim_matches('\'');
            Step { path: HERE.key(key), value: parent.get(key), rest }
        }
    })
}

/// The longest name at the start of `text` that `parent` has, or else the shortest name.
fn member<'a>(parent: &'a Value, text: &'a str) -> Step<'a> {
    let ends = text.match_indices(['.', '[']).map(|(at, _)| at).chain([text.len()]);
    let mut names = ends.filter_map(|end| text.get(..end)).filter(|name| !name.is_empty());
    let present = names.clone().rfind(|name| parent.get(name).is_some());
    let name = present.or_else(|| names.next()).unwrap_or(text);
    let rest = text.strip_prefix(name).unwrap_or_default();
    Step { path: HERE.member(name), value: parent.get(name), rest }
}
