//! JSON of any depth.
//!
//! The API server stores objects nested far deeper than serde_json reads. One such object would
//! cost a review its uid, or stop a whole list from being cached, so we cut it off instead.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess};
use serde_json::{Map, Value};

/// Values nested deeper than this read as null.
pub(crate) const MAX_DEPTH: usize = 64;

/// The annotation in which `kubectl apply` keeps a copy of the manifest.
pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A Kubernetes object, cut off at [`MAX_DEPTH`] and without `metadata.managedFields` and
/// [`LAST_APPLIED`], which are most of it and which hardly anything here reads.
#[derive(Clone, Default)]
pub(crate) struct Trimmed(pub Value);

impl<'de> Deserialize<'de> for Trimmed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Level { depth: 0, place: Place::Object }.deserialize(deserializer).map(Self)
    }
}

#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    Object,
    Metadata,
    Annotations,
    Elsewhere,
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            // serde_json skips a value without recursing.
            return IgnoredAny::deserialize(deserializer).map(|_| Value::Null);
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> serde::de::Visitor<'de> for Level {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let below = Self { depth: self.depth + 1, place: Place::Elsewhere };
        std::iter::from_fn(|| list.next_element_seed(below).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(name) = map.next_key::<String>()? {
            let place = match (self.place, name.as_str()) {
                (Place::Metadata, "managedFields") | (Place::Annotations, LAST_APPLIED) => {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
                (Place::Object, "metadata") => Place::Metadata,
                (Place::Metadata, "annotations") => Place::Annotations,
                _ => Place::Elsewhere,
            };
            members.insert(name, map.next_value_seed(Self { depth: self.depth + 1, place })?);
        }
        Ok(Value::Object(members))
    }
}

/// How many keys and values `text` holds, without building any. An empty list or object counts
/// twice.
pub(crate) fn count_values(text: &[u8]) -> usize {
    let mut count = 1;
    let mut in_string = false;
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'[' | b'{' | b',' | b':' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn drops_only_the_objects_own_bookkeeping() {
        let metadata = json!({"managedFields": [], "annotations": {LAST_APPLIED: "{}", "a": "b"}});
        let spec = json!({"metadata": metadata, "all": [null, true, -1, 1.5, "x"]});
        let object = json!({"metadata": metadata, "spec": spec});
        let Trimmed(read) = serde_json::from_str(&object.to_string()).unwrap();
        assert_eq!(read, json!({"metadata": {"annotations": {"a": "b"}}, "spec": spec}));
    }

    #[test]
    fn counts_values_but_not_what_strings_hold() {
        assert_eq!(count_values(br#"{"a": [1, null], "b": true}"#), 7);
        assert_eq!(count_values(br#"["{[,:", "\",,,", "\\", 1]"#), 5);
    }

    #[test]
    fn cuts_off_deep_nesting() {
        let nested = |depth, inner| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
        let Trimmed(read) = serde_json::from_str(&nested(100_000, "1")).unwrap();
        assert_eq!(read.to_string(), nested(MAX_DEPTH + 1, "null"));
    }
}
