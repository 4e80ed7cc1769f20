//! A class's variables and their schemas. Patterns, formats and CEL are left to Cluster API.

use serde_json::Value;

use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Field, Json};

pub(crate) fn schema<'a>(class: &'a Value, name: &str) -> Option<&'a Value> {
    let variable =
        class.list("spec.variables").iter().find(|variable| variable.text("name") == name);
    Some(variable?.at("schema.openAPIV3Schema"))
}

pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// No message quotes the value, which may be secret.
pub(crate) fn check_value(
    value: &Field<'_>,
    schema: &Value,
    report: &mut dyn FnMut(&Field<'_>, String),
) {
    let (wanted, found) = (schema.text("type"), type_of(value.value));
    if found.is_empty() || has_placeholder(value.str()) {
        return;
    }
    let (allowed, number) = (schema.list("enum"), value.value.as_f64());
    let is_beyond = |bound: &str, side| {
        schema
            .at(bound)
            .as_f64()
            .zip(number)
            .is_some_and(|(bound, number)| number.total_cmp(&bound) == side)
    };
    if !wanted.is_empty() && wanted != found && (wanted, found) != ("number", "integer") {
        report(value, format!("must be of type {wanted}, not {found}"));
    } else if !allowed.is_empty() && !allowed.contains(value.value) {
        report(value, "must be one of the values that the class lists".to_owned());
    } else if is_beyond("minimum", std::cmp::Ordering::Less)
        || is_beyond("maximum", std::cmp::Ordering::Greater)
    {
        report(value, "must be within the bounds that the class gives".to_owned());
    } else if found == "object" {
        let properties = schema.at("properties");
        for name in schema.list("required").iter().filter_map(Value::as_str) {
            if value
                .value
                .get(name)
                .or(properties.get(name).and_then(|it| it.get("default")))
                .is_none()
            {
                report(value, format!("must have {name}"));
            }
        }
        let is_open =
            schema.flag("x-kubernetes-preserve-unknown-fields") || !properties.is_object();
        for (name, member) in value.members() {
            match properties.get(name).or(schema.get("additionalProperties")) {
                Some(schema) => check_value(&member, schema, report),
                None if is_open => {}
                None => report(&member, "is not in the variable's schema".to_owned()),
            }
        }
    } else {
        value.items().for_each(|item| check_value(&item, schema.at("items"), report));
    }
}
