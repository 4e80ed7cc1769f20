//! Reading the objects of Flux and Argo CD, whose fields may still hold placeholders.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Content, Revision, Source, paths};
use crate::syntax::document;

/// The members whose content belongs to a chart, a template or a patch, where null has a meaning.
const OPAQUE: [&str; 5] =
    ["values", "valuesObject", "elements", "patchesStrategicMerge", "patchesJson6902"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Object<Spec> {
    pub metadata: Metadata,
    pub spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub name: Text,
    pub namespace: Text,
    pub labels: BTreeMap<String, Text>,
    pub annotations: BTreeMap<String, Text>,
    pub finalizers: Vec<String>,
}

/// A string, even if it is written as a number or a boolean.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub(super) struct Text(pub String);

impl From<Value> for Text {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        })
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A boolean, or a placeholder for one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Value")]
pub(super) enum Switch {
    #[default]
    Off,
    On,
    Unknown,
}

impl From<Value> for Switch {
    fn from(value: Value) -> Self {
        value.as_bool().map_or(Self::Unknown, |is_on| if is_on { Self::On } else { Self::Off })
    }
}

impl Switch {
    pub(super) fn is_on(self) -> bool {
        self == Self::On
    }

    pub(super) fn may_be_on(self) -> bool {
        self != Self::Off
    }
}

/// `value` as a `T`. As for the API server, a member that is null is absent.
pub(super) fn read<T: DeserializeOwned>(value: &Value) -> Option<T> {
    serde_json::from_value(without_nulls(value)).ok()
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(members) => {
            let kept = |key: &str, member: &Value| {
                if OPAQUE.contains(&key) { member.clone() } else { without_nulls(member) }
            };
            let present = members.iter().filter(|(_, member)| !member.is_null());
            present.map(|(key, member)| (key, kept(key, member))).collect()
        }
        other => other.clone(),
    }
}

pub(super) fn of(object: &Value) -> &Value {
    object.get("spec").unwrap_or(&Value::Null)
}

/// Whether `value` holds only what Go takes for unset.
pub(super) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.iter().all(|(key, it)| is_unset(key, it)),
        Value::Bool(true) | Value::Number(_) => false,
    }
}

/// Among a chart's values, `false` and the empty string are set.
fn is_unset(key: &str, member: &Value) -> bool {
    let values = member.as_object().filter(|_| OPAQUE.contains(&key));
    values.map_or_else(|| is_zero(member), Map::is_empty)
}

/// `value` without the members, at any depth, that are unset.
pub(super) fn without_zeros(value: &Value) -> Value {
    let Value::Object(members) = value else { return value.clone() };
    let kept =
        |key: &str, it: &Value| if OPAQUE.contains(&key) { it.clone() } else { without_zeros(it) };
    let set = members.iter().filter(|(key, it)| !is_unset(key, it));
    set.map(|(key, it)| (key, kept(key, it))).collect()
}

/// The members of `object` that are set.
pub(super) fn set_members(object: Value) -> Map<String, Value> {
    let Value::Object(mut members) = object else { return Map::new() };
    members.retain(|_, member| !is_zero(member));
    members
}

pub(super) fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Whether `text` has a variable whose value is not in view.
pub(super) fn is_unfilled(text: &str) -> bool {
    text.contains("${")
}

/// Merges maps at every depth. Anything else in `over` replaces what `base` has.
pub(super) fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, member) in over {
                merge(base.entry(key).or_insert(Value::Null), member);
            }
        }
        (base, over) => *base = over,
    }
}

/// The first document of a YAML text, or an empty map if it has none.
pub(super) fn parse(text: &str) -> Option<Value> {
    let first = document::parse(text).into_iter().next();
    first.map_or(Some(Map::new().into()), |document| Some(document.ok()?.value))
}

/// What a values file holds, with all its documents merged as Helm merges them.
pub(super) fn parse_values(text: &str) -> Option<Value> {
    let mut values = Value::from(Map::new());
    for document in document::parse(text) {
        merge(&mut values, Some(document.ok()?.value).filter(Value::is_object)?);
    }
    Some(values)
}

/// `PATH=VALUE` for `helm --set-string`, such that the value is taken as it is.
pub(super) fn literal_assignment(path: &str, value: &str) -> String {
    let mut assignment = format!("{path}=");
    for character in value.chars() {
        if "\\,[]{}".contains(character) {
            assignment.push('\\');
        }
        assignment.push(character);
    }
    assignment
}

/// A git repository. A revision that is not in view becomes part of the name, so that a change of
/// it is still seen.
pub(super) fn git_source(url: &str, revision: Revision) -> Source {
    match &revision {
        Revision::Branch(text)
        | Revision::Pinned(text)
        | Revision::Named(text)
        | Revision::Range(text)
            if is_unfilled(text) =>
        {
            Source { name: format!("{url} at {text}"), revision: Revision::Head }
        }
        _ => Source { name: url.to_owned(), revision },
    }
}

/// The revision that a name such as `refs/heads/main` stands for.
pub(super) fn named_revision(name: &str) -> Revision {
    let branch = name.strip_prefix("refs/heads/").map(|it| Revision::Branch(it.into()));
    let tag = || name.strip_prefix("refs/tags/").map(|it| Revision::Pinned(it.into()));
    branch.or_else(tag).unwrap_or_else(|| Revision::Named(name.into()))
}

/// Stands for the files at `path`, which has a variable that is not in view.
pub(super) fn unknown_path(source: Source, path: &str, settings: Value) -> Content {
    Content::Unknown {
        why: "a path in it has a variable whose value is not in view".into(),
        settings,
        folder: Some((source, paths::fixed_start(path))),
    }
}
