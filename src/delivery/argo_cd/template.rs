//! The two template syntaxes of an ApplicationSet, after `applicationset/utils/utils.go`.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::delivery::spec::{self, Text};
use crate::syntax::go_template::{self, Dialect};

/// How many bytes of parameters and Applications one ApplicationSet may make.
const MOST_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    /// `{{path.basename}}`, with parameters that are all strings.
    Plain,
    Go {
        missing_key_is_error: bool,
    },
}

pub(super) struct Templates {
    pub syntax: Syntax,
    bytes: Cell<usize>,
}

impl Templates {
    pub(super) fn new(syntax: Syntax) -> Self {
        Self { syntax, bytes: Cell::new(0) }
    }

    /// Counts work, and fails once there has been too much.
    pub(super) fn charge(&self, bytes: usize) -> Result<(), String> {
        self.bytes.set(self.bytes.get().saturating_add(bytes));
        if self.bytes.get() > MOST_BYTES { Err("it generates over 64 MiB".into()) } else { Ok(()) }
    }

    /// Fills every key and every string of `template`.
    pub(super) fn fill(&self, template: &Value, parameters: &Value) -> Result<Value, String> {
        self.charge(size_of::<Value>())?;
        match template {
            Value::String(text) => self.fill_text(text, parameters).map(Value::String),
            Value::Array(items) => items.iter().map(|item| self.fill(item, parameters)).collect(),
            Value::Object(members) => (members.iter())
                .map(|(key, it)| Ok((self.fill_text(key, parameters)?, self.fill(it, parameters)?)))
                .collect(),
            other => Ok(other.clone()),
        }
    }

    pub(super) fn fill_text(&self, text: &str, parameters: &Value) -> Result<String, String> {
        self.fill_as(self.syntax, text, parameters)
    }

    /// Like [`Self::fill_text`], but a text stays as it is if it needs parameters that come later.
    pub(super) fn fill_early(&self, text: &str, parameters: &Value) -> String {
        let syntax = match self.syntax {
            Syntax::Plain => Syntax::Plain,
            Syntax::Go { .. } => Syntax::Go { missing_key_is_error: true },
        };
        self.fill_as(syntax, text, parameters).unwrap_or_else(|_| text.to_owned())
    }

    fn fill_as(&self, syntax: Syntax, text: &str, parameters: &Value) -> Result<String, String> {
        self.charge(text.len())?;
        match syntax {
            _ if !text.contains("{{") => Ok(text.to_owned()),
            Syntax::Plain => self.fill_plain(text, parameters),
            Syntax::Go { missing_key_is_error } => {
                let dialect = Dialect::ApplicationSet { missing_key_is_error };
                let filled = go_template::render(text, parameters, dialect)
                    .map_err(|error| error.to_string())?;
                self.charge(filled.len()).map(|()| filled)
            }
        }
    }

    /// A tag that names no parameter stays as it is.
    fn fill_plain(&self, mut rest: &str, parameters: &Value) -> Result<String, String> {
        let mut filled = String::new();
        while let Some((before, after)) = rest.split_once("{{")
            && let Some((tag, following)) = after.split_once("}}")
        {
            filled += before;
            match parameters.get(tag.trim()).and_then(Value::as_str) {
                Some(value) => {
                    self.charge(value.len())?;
                    filled += value;
                }
                None => filled.extend(["{{", tag, "}}"]),
            }
            rest = following;
        }
        Ok(filled + rest)
    }

    /// Nested parameters in the shape that the syntax needs.
    pub(super) fn shaped(&self, parameters: Value) -> Value {
        match self.syntax {
            Syntax::Plain => flattened(&parameters).into_iter().collect(),
            Syntax::Go { .. } => parameters,
        }
    }

    /// Adds the `values` of a generator, which may use its other parameters.
    pub(super) fn with_values(
        &self,
        mut parameters: Value,
        values: &BTreeMap<String, Text>,
    ) -> Result<Value, String> {
        if !values.is_empty() {
            let filled = values.iter().map(|(key, it)| Ok((key, self.fill_text(it, &parameters)?)));
            let filled = filled.collect::<Result<Value, String>>()?;
            spec::merge(
                &mut parameters,
                self.shaped(Map::from_iter([("values".into(), filled)]).into()),
            );
        }
        Ok(parameters)
    }
}

/// Each scalar as text, by its path with dots.
pub(super) fn flattened(parameters: &Value) -> BTreeMap<String, String> {
    fn add(value: &Value, path: &str, flat: &mut BTreeMap<String, String>) {
        let below =
            |step: &str| if path.is_empty() { step.into() } else { format!("{path}.{step}") };
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, it)| add(it, &below(key), flat))
            }
            Value::Array(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, it)| add(it, &below(&at.to_string()), flat));
            }
            Value::Null => drop(flat.insert(path.into(), "<nil>".into())),
            scalar => drop(flat.insert(path.into(), Text::from(scalar.clone()).0)),
        }
    }
    let mut flat = BTreeMap::new();
    add(parameters, "", &mut flat);
    flat
}
