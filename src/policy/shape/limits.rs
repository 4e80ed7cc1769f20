//! What another project's CRD demands of a value beyond its type.
//!
//! State them on the kind's types as `#[schemars(extend("enum" = ["a", "b"]))]`, `range`, `length`
//! and so on. They never reach a CRD of ours.

use serde::Deserialize;
use serde_json::Value;

use crate::policy::{Cause, Path};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Limits {
    #[serde(rename = "enum")]
    values: Vec<String>,
    /// Values that only some releases accept.
    #[serde(rename = "x-enum-in-some-releases")]
    disputed_values: Vec<String>,
    /// Whether some releases have none of these limits.
    #[serde(rename = "x-in-some-releases")]
    disputed: bool,
    required: Vec<String>,
    minimum: Option<i64>,
    maximum: Option<i64>,
    min_length: Option<i64>,
    max_length: Option<i64>,
    min_items: Option<i64>,
    max_items: Option<i64>,
    max_properties: Option<i64>,
}

/// A limit that a value does not keep.
pub(crate) struct Violation<'a> {
    pub cause: Cause,
    pub requirement: String,
    /// The value, if it is meant to be one of a few words and so is no secret.
    pub word: Option<&'a str>,
    /// Whether every release refuses it.
    pub certain: bool,
}

impl Limits {
    /// `is_kept` tells which members of an object survive the API server's pruning.
    pub(super) fn check(
        &self,
        value: &Value,
        is_kept: impl Fn(&str) -> bool,
        path: Path<'_>,
        report: &mut impl FnMut(Path<'_>, Violation<'_>),
    ) {
        let violation = |cause, requirement| Violation {
            cause,
            requirement,
            word: None,
            certain: !self.disputed,
        };
        let count = |n: usize| i64::try_from(n).ok();
        let (size, least, most, unit) = match value {
            Value::Number(number) => (number.as_i64(), self.minimum, self.maximum, ""),
            Value::String(text) => {
                if !self.values.is_empty() && !self.values.contains(text) {
                    let requirement = format!("must be one of {}", self.values.join(", "));
                    let mut violation = violation(Cause::NotSupported, requirement);
                    violation.certain &= !self.disputed_values.contains(text);
                    report(path, Violation { word: Some(text), ..violation });
                }
                let length = self.min_length.or(self.max_length).map(|_| text.chars().count());
                (length.and_then(count), self.min_length, self.max_length, "character")
            }
            Value::Array(items) => (count(items.len()), self.min_items, self.max_items, "item"),
            Value::Object(members) => {
                let is_given = |name: &str| members.get(name).is_some_and(|v| !v.is_null());
                for name in self.required.iter().filter(|name| !is_given(name)) {
                    report(path.field(name), violation(Cause::Required, "must be set".to_owned()));
                }
                let kept = || members.keys().filter(|name| is_given(name) && is_kept(name)).count();
                (self.max_properties.and_then(|_| count(kept())), None, self.max_properties, "key")
            }
            Value::Null | Value::Bool(_) => return,
        };
        let (side, bound) = match (size, least, most) {
            (Some(size), Some(least), _) if size < least => ("at least", least),
            (Some(size), _, Some(most)) if size > most => ("at most", most),
            _ => return,
        };
        let requirement = match (unit, bound) {
            ("", _) => format!("must be {side} {bound}"),
            (_, 1) => format!("must have {side} one {unit}"),
            _ => format!("must have {side} {bound} {unit}s"),
        };
        report(path, violation(Cause::Invalid, requirement));
    }
}
