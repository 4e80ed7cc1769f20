//! Seeded damage to manifests.
//!
//! The integration tests include this file too, so it uses nothing else of the crate.

use fastrand::Rng;
use serde_json::{Value, json};

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", " ", "a", "A", "a.b", "a b", "a/b~c", "a,b", "a[0]", "-", ".", "..", "/", "/dev/sda", "0",
    "1", "-1", "0600", "1e999", "NaN", "99999999999999999999", "100%", "1h", "true", "null", "é",
    "İ", "😀", "\u{202e}", "\0", "\n", "\r\n", "\t", "'", "\"", "\\", "#", ": ", "*", "{{", "{{ a }}",
    "{% raw %}", "https://", "https://u:p@a.example.test/a?b#c", "192.0.2.1", "192.0.2.0/32",
    "0.0.0.0/0", "2001:db8::/128", "[2001:db8::1]:65536", "v1.65.0+a", "9999-12-31T23:59:59Z",
];

/// On both sides of the limits of names and labels.
const LENGTHS: [usize; 5] = [63, 64, 253, 254, 1025];
const NUMBERS: [i64; 9] = [0, 1, -1, 2, 4095, 65_536, i32::MAX as i64, i64::MAX, i64::MIN];

/// How many objects to try. `NODEGATE_TEST_EFFORT` multiplies it.
pub(crate) fn rounds(usual: u64) -> u64 {
    usual * std::env::var("NODEGATE_TEST_EFFORT").map_or(1, |factor| factor.parse().unwrap())
}

pub(crate) fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.usize(..choices.len())]
}

pub(crate) fn odd_text(rng: &mut Rng) -> String {
    if rng.u8(..8) == 0 { "a".repeat(*pick(rng, &LENGTHS)) } else { (*pick(rng, TEXTS)).to_owned() }
}

/// Puts `addition` anywhere in `text`.
pub(crate) fn splice(rng: &mut Rng, text: &mut String, addition: &str) {
    text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), addition);
}

/// Makes up to three changes. `schema` is that of the spec or null, and leads to the fields that
/// no example has. The object's `apiVersion` and `kind` stay.
pub(crate) fn mutate(rng: &mut Rng, object: &mut Value, schema: &Value) {
    for _ in 0..rng.u8(1..=3) {
        if rng.bool() && !schema.is_null() {
            set_known_field(rng, &mut object["spec"], schema);
        } else {
            let mut pointers = Vec::new();
            for part in ["metadata", "spec"] {
                list_pointers(&object[part], format!("/{part}"), &mut pointers);
            }
            if let Some(value) = object.pointer_mut(pick::<String>(rng, &pointers)) {
                damage(rng, value);
            }
        }
    }
}

fn list_pointers(value: &Value, pointer: String, found: &mut Vec<String>) {
    for (name, member) in value.as_object().into_iter().flatten() {
        let name = name.replace('~', "~0").replace('/', "~1");
        list_pointers(member, format!("{pointer}/{name}"), found);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list_pointers(item, format!("{pointer}/{index}"), found);
    }
    found.push(pointer);
}

fn damage(rng: &mut Rng, value: &mut Value) {
    match (rng.u8(..4), value) {
        (0, Value::Object(members)) => drop(members.insert(odd_text(rng), anything(rng))),
        (1 | 2, Value::Object(members)) if !members.is_empty() => {
            let name = members.keys().nth(rng.usize(..members.len())).unwrap().clone();
            members.remove(&name);
        }
        (0 | 1, Value::Array(items)) if !items.is_empty() => items.push(pick(rng, items).clone()),
        (0 | 1, Value::String(text)) => {
            let addition = odd_text(rng);
            splice(rng, text, &addition);
        }
        (2, Value::String(text)) => *text = odd_text(rng),
        (_, value) => *value = anything(rng),
    }
}

fn anything(rng: &mut Rng) -> Value {
    match rng.u8(..10) {
        0 | 1 => Value::Null,
        2 => json!(rng.bool()),
        3 => json!(pick(rng, &NUMBERS)),
        4 => pick(rng, &[json!(0.5), json!(1e300), json!(u64::MAX)]).clone(),
        5 => json!([]),
        6 => json!({}),
        7 => json!([anything(rng)]),
        8 => json!({odd_text(rng): anything(rng)}),
        _ => json!(odd_text(rng)),
    }
}

/// Gives some field at or below `value` an odd value of the right type.
fn set_known_field(rng: &mut Rng, value: &mut Value, schema: &Value) {
    match schema["type"].as_str() {
        Some("object") => {
            let fields = Vec::from_iter(schema["properties"].as_object().into_iter().flatten());
            let (name, schema) = match rng.choice(fields) {
                Some((name, schema)) => (name.clone(), schema),
                None => (odd_text(rng), &schema["additionalProperties"]),
            };
            set_known_field(rng, member(value, &name), schema);
        }
        Some("array") => {
            let item = some_item(rng, value);
            set_known_field(rng, item, &schema["items"]);
        }
        Some("string") => *value = json!(odd_text(rng)),
        Some("integer") => *value = json!(pick(rng, &NUMBERS)),
        Some("boolean") => *value = json!(rng.bool()),
        _ => *value = anything(rng),
    }
}

/// A member of `value`, which is made an object if need be.
pub(crate) fn member<'v>(value: &'v mut Value, name: &str) -> &'v mut Value {
    if !value.is_object() {
        *value = json!({});
    }
    &mut value[name]
}

/// An item of `value`, which is made a list of one if need be.
pub(crate) fn some_item<'v>(rng: &mut Rng, value: &'v mut Value) -> &'v mut Value {
    if value.as_array().is_none_or(Vec::is_empty) {
        *value = json!([null]);
    }
    let index = rng.usize(..value.as_array().unwrap().len());
    &mut value[index]
}
