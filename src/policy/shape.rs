//! The structure of a value, taken from a Rust type or from a JSON Schema. From it come the schemas
//! of our CRDs, and the check that finds every ill-typed or unknown field where serde would stop at
//! the first.

mod limits;
mod render;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

pub(crate) use limits::Violation;
use limits::{Limits, Subject};

use super::{FieldPath, Json, Path};

#[derive(Debug)]
pub(crate) struct Shape {
    description: String,
    form: Form,
    /// Only the shapes of other projects' kinds have any.
    limits: Option<Box<Limits>>,
    /// Whether an object may have members beyond those that are listed.
    keeps_unknown: bool,
}

#[derive(Debug)]
enum Form {
    Any,
    Boolean,
    Int32,
    Int64,
    Number,
    String,
    List(Box<Shape>),
    Map(Box<Shape>),
    Record(BTreeMap<String, Shape>),
}

/// How a value departs from its shape.
pub(crate) enum Mismatch<'a> {
    WrongType {
        expected: &'static str,
        found: &'a Value,
    },
    UnknownField {
        name: &'a str,
        known: Vec<&'a str>,
    },
    Violation(Violation<'a>),
    /// A member that is null, which means the same as leaving it out.
    Null,
}

impl Shape {
    pub(crate) fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::openapi3().with(|s| s.inline_subschemas = true);
        Self::from_schema(settings.into_generator().into_root_schema_for::<T>().as_value())
    }

    /// Reads a structural schema, which has no references.
    pub(crate) fn from_schema(schema: &Value) -> Self {
        let nested = |keyword| Box::new(Self::from_schema(schema.at(keyword)));
        let form = match (schema.text("type"), schema.at("properties").as_object()) {
            ("boolean", _) => Form::Boolean,
            ("integer", _) if schema.text("format") == "int32" => Form::Int32,
            ("integer", _) => Form::Int64,
            ("number", _) => Form::Number,
            ("string", _) => Form::String,
            ("array", _) => Form::List(nested("items")),
            ("object", None) => Form::Map(nested("additionalProperties")),
            ("object", Some(fields)) => Form::Record(
                fields.iter().map(|(name, s)| (name.clone(), Self::from_schema(s))).collect(),
            ),
            _ => Form::Any,
        };
        Self {
            description: schema.text("description").replace('\n', " "),
            form,
            limits: Limits::from_schema(schema).map(Box::new),
            keeps_unknown: schema.flag("x-kubernetes-preserve-unknown-fields"),
        }
    }

    /// The shape at the end of a JSON pointer's steps. Any step enters a list's item or a map's
    /// value. `None` if there is no such field, or if nothing is known of it.
    pub(crate) fn at(&self, steps: &[&str]) -> Option<&Self> {
        steps.iter().try_fold(self, |shape, step| shape.step(step))
    }

    /// Whether a value can have something at the end of these steps. Below a field that keeps
    /// unknown fields, or is of any type, it can have anything.
    pub(crate) fn has(&self, steps: &[&str]) -> bool {
        let Some((first, rest)) = steps.split_first() else { return true };
        match self.step(first) {
            Some(below) => below.has(rest),
            None => self.keeps_unknown || matches!(self.form, Form::Any),
        }
    }

    fn step(&self, step: &str) -> Option<&Self> {
        match &self.form {
            Form::Record(fields) => fields.get(step),
            Form::Map(_) if self.keeps_unknown => None,
            Form::List(item) | Form::Map(item) => Some(item),
            _ => None,
        }
    }

    /// The type as JSON Schema names it, or `None` if several types are allowed.
    pub(crate) fn type_name(&self) -> Option<&'static str> {
        match self.form {
            Form::Any => None,
            Form::Boolean => Some("boolean"),
            Form::Int32 | Form::Int64 => Some("integer"),
            Form::Number => Some("number"),
            Form::String => Some("string"),
            Form::List(_) => Some("array"),
            Form::Map(_) | Form::Record(_) => Some("object"),
        }
    }

    /// Whether it is a list or a map.
    pub(crate) fn is_collection(&self) -> bool {
        match self.form {
            Form::List(_) => true,
            Form::Map(_) => !self.keeps_unknown,
            _ => false,
        }
    }

    /// The fields of an object. A list, a map or a plain value has none.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = if let Form::Record(fields) = &self.form { Some(fields) } else { None };
        fields.into_iter().flatten().map(|(name, shape)| (name.as_str(), shape))
    }

    /// Whether it is an object with a field of this name.
    pub(crate) fn has_field(&self, name: &str) -> bool {
        matches!(&self.form, Form::Record(fields) if fields.contains_key(name))
    }

    /// Where below `path` a field of this name belongs, if there is exactly one such place.
    pub(crate) fn home_of(&self, name: &str, path: Path<'_>) -> Option<FieldPath> {
        let Form::Record(fields) = &self.form else { return None };
        let here = fields.contains_key(name).then(|| path.into());
        let below =
            fields.iter().filter_map(|(field, shape)| shape.home_of(name, path.field(field)));
        let mut homes = here.into_iter().chain(below);
        homes.next().filter(|_| homes.next().is_none())
    }

    /// Calls `report` for every place where `value` departs from this shape.
    pub(crate) fn check(
        &self,
        value: &Value,
        path: Path<'_>,
        report: &mut impl FnMut(Path<'_>, Mismatch<'_>),
    ) {
        if !self.form.admits(value) {
            return report(path, Mismatch::WrongType { expected: self.form.noun(), found: value });
        }
        if let Some(limits) = &self.limits {
            let subject = Subject { value, path, is_kept: &|name| self.has(&[name]) };
            limits.check(subject, &mut |at, why| report(at, Mismatch::Violation(why)));
        }
        match (&self.form, value) {
            (Form::List(item), Value::Array(items)) => {
                path.items(items).for_each(|(path, value)| item.check(value, path, report));
            }
            (Form::Map(item), Value::Object(members)) => {
                for (key, value) in members {
                    item.check_member(value, path.key(key), report);
                }
            }
            (Form::Record(fields), Value::Object(members)) => {
                for (name, value) in members {
                    if let Some(field) = fields.get(name) {
                        field.check_member(value, path.field(name), report);
                    } else if !self.keeps_unknown {
                        let known = fields.keys().map(String::as_str).collect();
                        report(path.member(name), Mismatch::UnknownField { name, known });
                    }
                }
            }
            _ => {}
        }
    }

    fn check_member(
        &self,
        value: &Value,
        path: Path<'_>,
        report: &mut impl FnMut(Path<'_>, Mismatch<'_>),
    ) {
        if value.is_null() { report(path, Mismatch::Null) } else { self.check(value, path, report) }
    }

    /// `value` without its nulls, and with an empty value wherever the type is wrong, so that it
    /// decodes and list items keep their places.
    pub(crate) fn salvage(&self, value: &Value) -> Value {
        let members = value.as_object().into_iter().flatten().filter(|(_, v)| !v.is_null());
        match &self.form {
            Form::List(item) => {
                value.as_array().into_iter().flatten().map(|v| item.salvage(v)).collect()
            }
            Form::Map(item) => members.map(|(key, v)| (key, item.salvage(v))).collect(),
            Form::Record(fields) => {
                members.filter_map(|(name, v)| Some((name, fields.get(name)?.salvage(v)))).collect()
            }
            form if form.admits(value) => value.clone(),
            Form::Boolean => json!(false),
            Form::Int32 | Form::Int64 | Form::Number => json!(0),
            Form::String | Form::Any => json!(""),
        }
    }
}

impl Form {
    fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Boolean => value.is_boolean(),
            Self::Int32 => value.as_i64().is_some_and(|number| i32::try_from(number).is_ok()),
            Self::Int64 => value.is_i64(),
            Self::Number => value.is_number(),
            Self::String => value.is_string(),
            Self::List(_) => value.is_array(),
            Self::Map(_) | Self::Record(_) => value.is_object(),
        }
    }

    fn noun(&self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::Boolean => "true or false",
            Self::Int32 => "a 32-bit integer",
            Self::Int64 => "an integer",
            Self::Number => "a number",
            Self::String => "a string",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Record(_) => "an object",
        }
    }
}
