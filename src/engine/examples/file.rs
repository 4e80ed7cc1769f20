//! The format of a kind's `examples.yaml`; "Adding a rule" in `docs/architecture.md` explains it.
//!
//! The integration tests include this file too, so it uses nothing else of the crate.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    /// An object about which no rule has anything to say.
    pub base: Value,
    /// By the rule's name.
    pub rules: BTreeMap<String, Example>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    /// Where the rule reports on the bad side.
    pub field: String,
    pub bad: Patch,
    /// The base object itself, if absent.
    #[serde(default)]
    pub good: Patch,
    /// Makes both sides updates of this.
    pub old: Option<Patch>,
    /// All that the cluster holds. If absent, that is unknown.
    pub with: Option<Vec<Value>>,
    /// The name of an object to which the caller has no access.
    pub forbidden: Option<String>,
    /// The operator's file.
    pub config: Option<Value>,
    #[serde(default)]
    pub during: Operation,
    /// Other rules that cannot help reporting too.
    #[serde(default)]
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests care"))]
    pub also: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Operation {
    #[default]
    Write,
    /// A write of which only the webhook can tell.
    WebhookWrite,
    /// A write that the mutating webhook has not seen.
    UndefaultedWrite,
    /// Files, among which is something that the webhook does not read.
    Check,
    /// A write as the guard of Cluster API's machines judges it.
    Guard,
    Delete,
    Audit,
}

/// JSON merge patches, each under the path of field names at which it applies.
#[derive(Default, Deserialize)]
pub(crate) struct Patch(pub BTreeMap<String, Value>);

impl Patch {
    pub(crate) fn apply(&self, base: &Value) -> Value {
        self.apply_with(base, repeat)
    }

    /// `repeat` gives the value for `{$repeat: VALUE, times: N}`.
    pub(crate) fn apply_with(&self, base: &Value, repeat: fn(&Value, usize) -> Value) -> Value {
        let mut object = base.clone();
        for (path, value) in &self.0 {
            json_patch::merge(&mut object, &nested(path, expand(value, repeat)));
        }
        object
    }
}

/// An object with nothing but `value` at `path`.
pub(crate) fn nested(path: &str, value: Value) -> Value {
    path.rsplit('.').fold(value, |inner, name| json!({name: inner}))
}

fn expand(value: &Value, repeat: fn(&Value, usize) -> Value) -> Value {
    let times = value.get("times").and_then(Value::as_u64).and_then(|n| n.try_into().ok());
    match (value, value.get("$repeat").zip(times)) {
        (_, Some((part, times))) => repeat(part, times),
        (Value::Array(items), _) => items.iter().map(|item| expand(item, repeat)).collect(),
        (Value::Object(members), _) => {
            members.iter().map(|(name, member)| (name, expand(member, repeat))).collect()
        }
        _ => value.clone(),
    }
}

/// A text or list grows longer, and an object deeper.
fn repeat(part: &Value, times: usize) -> Value {
    match part {
        Value::String(text) => text.repeat(times).into(),
        Value::Array(items) => std::iter::repeat_n(items, times).flatten().cloned().collect(),
        Value::Object(members) => (0..times)
            .fold(json!({}), |inner, _| members.keys().map(|name| (name, inner.clone())).collect()),
        _ => part.clone(),
    }
}
