use serde_json::{Value, json};

use super::{Mismatch, Shape};
use crate::policy::{FieldPath, SPEC};

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn sample() -> Shape {
    Shape::from_schema(&object(json!({
        "files": {"type": "array", "items": object(json!({"append": {"type": "boolean"}}))},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        "open": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        "surge": {"x-kubernetes-int-or-string": true},
    })))
}

#[test]
fn a_pointer_leads_through_lists_and_maps_but_not_into_open_fields() {
    let shape = sample();
    let type_at = |steps: &[&str]| shape.at(steps).and_then(Shape::type_name);
    assert_eq!(type_at(&["files", "-", "append"]), Some("boolean"));
    assert_eq!(type_at(&["labels", "any"]), Some("string"));
    assert_eq!(type_at(&["open"]), Some("object"));
    assert_eq!(type_at(&["surge"]), None);
    assert!(shape.at(&["open", "any"]).is_none());

    assert!(shape.has(&["open", "any", "deeper"]) && shape.has(&["files", "0", "append"]));
    assert!(!shape.has(&["files", "0", "other"]) && !shape.has(&["labels", "any", "deeper"]));

    let collections = shape.fields().filter(|(_, field)| field.is_collection());
    assert_eq!(Vec::from_iter(collections.map(|(name, _)| name)), ["files", "labels"]);
}

fn violations(schema: &Value, value: &Value) -> Vec<String> {
    let mut found = Vec::new();
    Shape::from_schema(schema).check(value, SPEC, &mut |path, mismatch| {
        if let Mismatch::Violation(violation) = mismatch {
            let doubt = if violation.certain { "" } else { " in the latest release" };
            found.push(format!("{} {}{doubt}", FieldPath::from(path), violation.requirement));
        }
    });
    found
}

#[track_caller]
fn limit(schema: Value, good: Value, bad: Value, expected: &str) {
    assert_eq!(violations(&schema, &good), [""; 0]);
    assert_eq!(violations(&schema, &bad), [expected]);
}

#[test]
fn bounds_apply_to_numbers_texts_lists_and_objects() {
    limit(json!({"minimum": 1}), json!(1), json!(0), "spec must be at least 1");
    limit(json!({"maximum": 1}), json!(1), json!(2), "spec must be at most 1");
    limit(json!({"minLength": 1}), json!("a"), json!(""), "spec must have at least one character");
    limit(
        json!({"maxLength": 2}),
        json!("éé"),
        json!("abc"),
        "spec must have at most 2 characters",
    );
    limit(json!({"minItems": 1}), json!([1]), json!([]), "spec must have at least one item");
    limit(json!({"maxItems": 1}), json!([1]), json!([1, 2]), "spec must have at most one item");
    let keys = json!({
        "type": "object", "minProperties": 1, "maxProperties": 1, "properties": {"a": {}, "b": {}},
    });
    limit(keys.clone(), json!({"new": 1}), json!({"a": null}), "spec must have at least one key");
    limit(
        keys,
        json!({"a": 1, "new": 1}),
        json!({"a": 1, "b": 1}),
        "spec must have at most one key",
    );
}

#[test]
fn items_may_have_to_differ() {
    let expected = "spec[1] must not repeat an earlier item";
    limit(json!({"uniqueItems": true}), json!([1, 2]), json!([1, 1]), expected);
    limit(
        json!({"x-kubernetes-list-map-keys": ["name", "value"]}),
        json!([{"name": "a", "value": 1}, {"name": "a", "value": 2}, {}, {}]),
        json!([{"name": "a", "value": 1}, {"name": "a", "value": 1}]),
        "spec[1].name must not repeat an earlier item's name and value",
    );
}

#[test]
fn a_placeholder_may_become_anything() {
    limit(json!({"enum": ["", "on"]}), json!("${STATE}"), json!("off"), "spec must be one of on");
    limit(
        json!({"required": ["a"]}),
        json!({"${KEY}": 1}),
        json!({"a": null}),
        "spec.a must be set",
    );
    let either = json!({"x-kubernetes-int-or-string": true});
    limit(either, json!("${SURGE}"), json!(0.5), "spec must be an integer or a string");
}

#[test]
fn the_latest_release_is_asked_only_if_some_release_accepts_the_value() {
    let schema = json!({"maximum": 9, "x-latest": {"maximum": 5}});
    limit(schema.clone(), json!(5), json!(6), "spec must be at most 5 in the latest release");
    limit(schema, json!(5), json!(10), "spec must be at most 9");
}
