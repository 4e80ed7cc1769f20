//! Whether a value fits the schema that a ClusterClass gives its variable.
//!
//! Patterns, formats and CEL are left to Cluster API. A `Shape` cannot do this job, because the
//! schema is a user's: its types, names and listed values may themselves hold placeholders, and its
//! defaults and fractional bounds count.

use serde_json::{Map, Value};

use crate::policy::{FieldPath, Json, Path};
use crate::syntax::placeholder::has_placeholder;

const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// Reports each place at or below `at` where `value` departs from `schema`. No message quotes the
/// value, which may be secret.
pub(crate) fn check_value(
    value: &Value,
    at: &FieldPath,
    schema: &Value,
    report: &mut dyn FnMut(FieldPath, String),
) {
    let mut report = |below: Path<'_>, message| report(at.clone().join(&below.into()), message);
    Expected::of(schema).check(value, Path::root(""), &mut report);
}

/// The type of `value` as JSON Schema names it, or an empty text for null.
pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() != 0.0) => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

type Report<'r> = dyn FnMut(Path<'_>, String) + 'r;

/// The schema of one part of the value.
#[derive(Clone, Copy)]
struct Expected<'a> {
    schema: &'a Value,
    /// Whether this schema, or that of a list around it, allows unknown members.
    keeps_unknown: bool,
}

impl<'a> Expected<'a> {
    fn of(schema: &'a Value) -> Self {
        Self { schema, keeps_unknown: schema.flag(KEEPS_UNKNOWN) }
    }

    fn of_items(self) -> Self {
        let items = Self::of(self.schema.at("items"));
        Self { keeps_unknown: self.keeps_unknown || items.keeps_unknown, ..items }
    }

    fn check(self, value: &Value, path: Path<'_>, report: &mut Report<'_>) {
        if value.is_null() || value.as_str().is_some_and(has_placeholder) {
            return;
        }
        // Certain: cluster-api `internal/topology/variables/cluster_variable_validation.go` refuses each of these in `ValidateClusterVariable`.
        if !self.admits_type_of(value) {
            let wanted = self.schema.text("type");
            report(path, format!("must be of type {wanted}, not {}", type_of(value)));
        } else if !self.may_list(value) {
            report(path, "must be one of the values that the class lists".to_owned());
        } else if value.as_f64().is_some_and(|number| self.is_out_of_bounds(number)) {
            report(path, "must be within the bounds that the class gives".to_owned());
        } else if let Some(members) = value.as_object() {
            self.check_members(members, path, report);
        } else if let Some(items) = value.as_array() {
            path.items(items).for_each(|(path, item)| self.of_items().check(item, path, report));
        }
    }

    fn admits_type_of(self, value: &Value) -> bool {
        match self.schema.text("type") {
            "" => true,
            "number" => value.is_number(),
            wanted => wanted == type_of(value) || has_placeholder(wanted),
        }
    }

    fn may_list(self, value: &Value) -> bool {
        let listed = self.schema.list("enum");
        listed.is_empty() || listed.iter().any(|listed| may_be_same(listed, value))
    }

    fn is_out_of_bounds(self, number: f64) -> bool {
        let bound = |keyword| self.schema.at(keyword).as_f64();
        bound("minimum").is_some_and(|least| number < least)
            || bound("maximum").is_some_and(|most| number > most)
    }

    fn check_members(self, members: &Map<String, Value>, path: Path<'_>, report: &mut Report<'_>) {
        let properties = self.schema.at("properties");
        let declared = properties.as_object().into_iter().flat_map(Map::keys);
        let are_names_known = !members.keys().chain(declared).any(|name| has_placeholder(name));
        // Certain: cluster-api `internal/topology/variables/cluster_variable_validation.go` refuses missing and unknown members in `ValidateClusterVariable`.
        for name in self.schema.list("required").iter().filter_map(Value::as_str) {
            let has_default = properties.get(name).is_some_and(|it| it.get("default").is_some());
            let is_missing = !members.contains_key(name) && !has_default;
            if is_missing && are_names_known && !has_placeholder(name) {
                report(path, format!("must have {name}"));
            }
        }
        let is_closed = !self.keeps_unknown && properties.is_object() && are_names_known;
        for (name, member) in members {
            match properties.get(name).or(self.schema.get("additionalProperties")) {
                Some(schema) => Self::of(schema).check(member, path.member(name), report),
                None if is_closed => {
                    report(path.member(name), "is not in the variable's schema".to_owned());
                }
                None => {}
            }
        }
    }
}

/// Defaults may yet change what an object or a list holds, so only other values can differ.
fn may_be_same(listed: &Value, value: &Value) -> bool {
    match (listed, value) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Object(_), Value::Object(_)) | (Value::Array(_), Value::Array(_)) => true,
        _ => listed == value || listed.as_str().is_some_and(has_placeholder),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::policy::SPEC;

    #[track_caller]
    fn refuses(schema: Value, good: Value, bad: Value, expected: &str) {
        let said = |value: &Value| {
            let mut lines = Vec::new();
            let mut note = |field, message| lines.push(format!("{field} {message}"));
            check_value(value, &SPEC.into(), &schema, &mut note);
            lines
        };
        assert_eq!(said(&good), [""; 0]);
        assert_eq!(said(&bad), [expected]);
    }

    #[test]
    fn a_plain_value_must_have_its_type_and_keep_its_limits() {
        let number = json!({"type": "number", "maximum": 1.5});
        refuses(
            number.clone(),
            json!("${N}"),
            json!("1"),
            "spec must be of type number, not string",
        );
        refuses(number, json!(1), json!(2), "spec must be within the bounds that the class gives");
        let expected = "spec must be one of the values that the class lists";
        refuses(json!({"enum": [1.0]}), json!(1), json!(2), expected);
    }

    #[test]
    fn an_object_must_have_the_members_of_its_schema() {
        let item = json!({"required": ["a", "b"], "properties": {"a": {}, "b": {"default": 1}}});
        let list = json!({"items": item});
        refuses(list.clone(), json!([{"a": 1}]), json!([{}]), "spec[0] must have a");
        let expected = "spec[0].c is not in the variable's schema";
        refuses(list, json!([{"${NAME}": 1}]), json!([{"a": 1, "c": 1}]), expected);
        let open = json!({"items": item, KEEPS_UNKNOWN: true});
        refuses(open, json!([{"a": 1, "c": 1}]), json!([{"c": 1}]), "spec[0] must have a");
    }
}
