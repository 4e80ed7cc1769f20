//! The structure of a type, taken from its Rust definition. From it come the CRD's schema and the
//! check that finds every ill-typed or unknown field, where serde would stop at the first.

mod limits;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use limits::Limits;
pub(crate) use limits::Violation;

use super::{FieldPath, Json, Path};

#[derive(Debug)]
pub(crate) struct Shape {
    description: String,
    form: Form,
    /// Few shapes have any.
    limits: Option<Box<Limits>>,
    complete: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Crd,
    Editor,
}

#[derive(Debug)]
enum Form {
    Any,
    Boolean,
    Int32,
    Int64,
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

    fn from_schema(schema: &Value) -> Self {
        let nested = |keyword| Box::new(Self::from_schema(schema.at(keyword)));
        let form = match (schema.text("type"), schema.at("properties").as_object()) {
            ("boolean", _) => Form::Boolean,
            ("integer", _) if schema.text("format") == "int32" => Form::Int32,
            ("integer", _) => Form::Int64,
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
            limits: Limits::deserialize(schema)
                .ok()
                .filter(|l| *l != Limits::default())
                .map(Box::new),
            complete: schema.flag("x-complete"),
        }
    }

    /// A structural schema of types and descriptions only.
    ///
    /// It keeps unknown fields so that they reach the webhook. Left to the API server, a misspelt
    /// field in a patch is a 422, and `kubectl apply --force` then deletes the object.
    pub(crate) fn to_openapi(&self) -> Value {
        self.render(Dialect::Crd)
    }

    /// A JSON Schema for editors, which marks unknown fields and takes null for absent.
    pub(crate) fn to_json_schema(&self) -> Value {
        self.render(Dialect::Editor)
    }

    fn render(&self, dialect: Dialect) -> Value {
        let unknown = || match dialect {
            Dialect::Crd => ("x-kubernetes-preserve-unknown-fields", json!(true)),
            Dialect::Editor => ("additionalProperties", json!(false)),
        };
        let member = |shape: &Self| {
            let mut schema = shape.render(dialect);
            if let Some(name) = schema.get_mut("type").filter(|_| dialect == Dialect::Editor) {
                *name = json!([name.take(), "null"]);
            }
            schema
        };
        let of_type = |name: &str| ("type", json!(name));
        let mut keywords = match &self.form {
            Form::Any if dialect == Dialect::Editor => vec![],
            Form::Any => vec![unknown()],
            Form::Boolean => vec![of_type("boolean")],
            Form::Int32 => vec![of_type("integer"), ("format", json!("int32"))],
            Form::Int64 => vec![of_type("integer"), ("format", json!("int64"))],
            Form::String => vec![of_type("string")],
            Form::List(item) => vec![of_type("array"), ("items", item.render(dialect))],
            Form::Map(item) => vec![of_type("object"), ("additionalProperties", member(item))],
            Form::Record(fields) => {
                let fields = fields.iter().map(|(name, shape)| (name, member(shape))).collect();
                vec![of_type("object"), ("properties", fields), unknown()]
            }
        };
        if !self.description.is_empty() {
            keywords.push(("description", json!(self.description)));
        }
        keywords.into_iter().collect()
    }

    /// Whether it has every field of another project's kind, and not only those that we read. Say
    /// so on the spec's type, with `#[schemars(extend("x-complete" = true))]`.
    pub(crate) fn is_complete(&self) -> bool {
        self.complete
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
        let is_kept = |name: &str| match &self.form {
            Form::Record(fields) => fields.contains_key(name),
            _ => true,
        };
        if let Some(limits) = &self.limits {
            limits.check(value, is_kept, path, &mut |at, why| report(at, Mismatch::Violation(why)));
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
                    } else {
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
            Form::Int32 | Form::Int64 => json!(0),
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
            Self::String => "a string",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Record(_) => "an object",
        }
    }
}
