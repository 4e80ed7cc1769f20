//! The JSON Patch from an object to its defaulted form.

use serde::Serialize;
use serde_json::Value;

/// One operation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Edit {
    /// On a member that exists, such as a null or one of our annotations, this replaces it.
    Add { path: String, value: Value },
    /// Only ever of something that nodegate wrote.
    Remove { path: String },
}

pub(super) fn between(from: &Value, to: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    compare(from, to, "", &mut edits);
    edits
}

fn compare(from: &Value, to: &Value, pointer: &str, edits: &mut Vec<Edit>) {
    let below = |name: &str| match name.contains(['~', '/']) {
        true => [pointer, &name.replace('~', "~0").replace('/', "~1")].join("/"),
        false => [pointer, name].join("/"),
    };
    match (from, to) {
        (Value::Object(from), Value::Object(to)) => {
            let gone = from.keys().filter(|name| !to.contains_key(*name));
            edits.extend(gone.map(|name| Edit::Remove { path: below(name) }));
            for (name, value) in to.iter().filter(|(name, value)| from.get(*name) != Some(value)) {
                compare(from.get(name).unwrap_or(&Value::Null), value, &below(name), edits);
            }
        }
        // A draft edits inside list items, or fills an empty list as a whole.
        (Value::Array(from), Value::Array(to)) if from.len() == to.len() => {
            for (index, (from, to)) in from.iter().zip(to).enumerate().filter(|(_, (a, b))| a != b)
            {
                compare(from, to, &below(&index.to_string()), edits);
            }
        }
        _ => edits.push(Edit::Add { path: pointer.to_owned(), value: to.clone() }),
    }
}
