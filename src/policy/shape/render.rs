//! A shape as a schema: for one of our CRDs, or for an editor.

use serde_json::{Map, Value, json};

use super::{Form, Shape};

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Crd,
    Editor,
}

impl Shape {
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
        let mut schema = Map::new();
        let mut set = |keyword: &str, value: Value| _ = schema.insert(keyword.to_owned(), value);
        if let Some(name) = self.type_name() {
            set("type", json!(name));
        }
        match &self.form {
            Form::Int32 => set("format", json!("int32")),
            Form::Int64 => set("format", json!("int64")),
            Form::List(item) => set("items", item.render(dialect)),
            Form::Map(item) => set("additionalProperties", item.render_member(dialect)),
            Form::Record(_) => {
                let fields = self.fields().map(|(name, it)| (name, it.render_member(dialect)));
                set("properties", fields.collect());
            }
            Form::Any | Form::Boolean | Form::Number | Form::String => {}
        }
        match (&self.form, dialect) {
            (Form::Any | Form::Record(_), Dialect::Crd) => {
                set("x-kubernetes-preserve-unknown-fields", json!(true));
            }
            (Form::Record(_), Dialect::Editor) => set("additionalProperties", json!(false)),
            _ => {}
        }
        if !self.description.is_empty() {
            set("description", json!(self.description));
        }
        schema.into()
    }

    fn render_member(&self, dialect: Dialect) -> Value {
        let mut schema = self.render(dialect);
        if let Some(name) = schema.get_mut("type").filter(|_| dialect == Dialect::Editor) {
            *name = json!([name.take(), "null"]);
        }
        schema
    }
}
