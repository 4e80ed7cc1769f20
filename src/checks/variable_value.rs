//! A class's variables and their schemas. Patterns, formats and CEL are left to Cluster API.

use serde_json::Value;

use crate::kinds::cluster_api::matching::may_equal;
use crate::kinds::cluster_api::review::has_placeholder;
use crate::policy::{Field, Json};

const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

type Report<'a> = dyn FnMut(&Field<'_>, String) + 'a;

pub(crate) fn schema<'a>(class: &'a Value, name: &str) -> Option<&'a Value> {
    let variable =
        class.list("spec.variables").iter().find(|variable| variable.text("name") == name);
    Some(variable?.at("schema.openAPIV3Schema"))
}

/// Whether the class may define `name`, if only through an extension.
pub(crate) fn may_define(class: &Value, name: &str) -> bool {
    super::patches::has_extension(class)
        || class.list("spec.variables").iter().any(|it| may_equal(it.text("name"), name))
}

pub(super) fn type_of(value: &Value) -> &'static str {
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

/// No message quotes the value, which may be secret.
pub(crate) fn check_value(value: &Field<'_>, schema: &Value, report: &mut Report<'_>) {
    check_part(value, schema, false, report);
}

/// `is_open` says that a list around the value keeps the unknown fields of its items.
fn check_part(value: &Field<'_>, schema: &Value, is_open: bool, report: &mut Report<'_>) {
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
            .is_some_and(|(bound, number)| number.partial_cmp(&bound) == Some(side))
    };
    let is_open = is_open || schema.flag(KEEPS_UNKNOWN);
    // Certain: cluster-api `internal/topology/variables/cluster_variable_validation.go` refuses each of these in `ValidateClusterVariable`.
    if !wanted.is_empty() && !may_equal(wanted, found) && (wanted, found) != ("number", "integer") {
        report(value, format!("must be of type {wanted}, not {found}"));
    } else if !allowed.is_empty() && !allowed.iter().any(|it| may_be_same(it, value.value)) {
        report(value, "must be one of the values that the class lists".to_owned());
    } else if is_beyond("minimum", std::cmp::Ordering::Less)
        || is_beyond("maximum", std::cmp::Ordering::Greater)
    {
        report(value, "must be within the bounds that the class gives".to_owned());
    } else if found == "object" {
        check_members(value, schema, is_open, report);
    } else {
        value.items().for_each(|item| check_part(&item, schema.at("items"), is_open, report));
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

fn check_members(value: &Field<'_>, schema: &Value, is_open: bool, report: &mut Report<'_>) {
    let properties = schema.at("properties");
    let has_unfilled_name = |object: &Value| {
        object.as_object().is_some_and(|members| members.keys().any(|name| has_placeholder(name)))
    };
    let are_names_known = !has_unfilled_name(value.value) && !has_unfilled_name(properties);
    // Certain: cluster-api `internal/topology/variables/cluster_variable_validation.go` refuses missing and unknown members in `ValidateClusterVariable`.
    for name in schema.list("required").iter().filter_map(Value::as_str) {
        let given = value.value.get(name).or(properties.get(name).and_then(|it| it.get("default")));
        if given.is_none() && are_names_known && !has_placeholder(name) {
            report(value, format!("must have {name}"));
        }
    }
    for (name, member) in value.members() {
        match properties.get(name).or(schema.get("additionalProperties")) {
            Some(schema) => check_value(&member, schema, report),
            None if is_open || !properties.is_object() || !are_names_known => {}
            None => report(&member, "is not in the variable's schema".to_owned()),
        }
    }
}
