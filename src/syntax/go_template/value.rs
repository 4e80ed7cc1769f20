//! Go's values, with as much of their types as a template can notice.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;

use super::budget::{Outcome, RARE_CASE, Stop};
use super::version::Version;

#[derive(Clone)]
pub(super) enum Value {
    /// What a key that does not exist gives: the zero `reflect.Value`.
    Missing,
    /// A null in a list or a map. It becomes `Missing` at the end of a command.
    Nil,
    Bool(bool),
    Integer(i64, IntegerType),
    /// Always finite.
    Float(f64),
    Text(Rc<str>),
    List(Rc<List>),
    Map(Rc<Map>),
    Version(Rc<Version>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IntegerType {
    Int,
    Int64,
    Uint8,
    Uint64,
}

/// The type of what a list or a map holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    Any,
    Text,
    Int,
    List,
    /// One of the two, and JSON does not say which.
    AnyOrText,
}

pub(super) struct List {
    pub items: Vec<Value>,
    pub element: Element,
    /// A nil slice is empty, but equals `nil` and is `null` in JSON.
    pub is_nil: bool,
    /// Shared by the slices of one array.
    pub order_is_unknown: Rc<Cell<bool>>,
}

pub(super) type Entries = BTreeMap<Rc<str>, Value>;

pub(super) struct Map {
    pub entries: RefCell<Entries>,
    pub element: Element,
}

/// How the program that runs the template holds its numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Numbers {
    /// As `json.Unmarshal` gives them.
    Floats,
    AsWritten,
}

impl List {
    pub(super) fn new(element: Element, items: Vec<Value>) -> Self {
        Self { items, element, is_nil: false, order_is_unknown: Rc::default() }
    }

    pub(super) fn in_order(&self) -> Outcome<&[Value]> {
        if self.order_is_unknown.get() {
            return Err(Stop::Unsupported("depends on an order that can differ from run to run"));
        }
        Ok(&self.items)
    }
}

impl Map {
    pub(super) fn get(&self, key: &str) -> Option<Value> {
        self.entries.borrow().get(key).cloned()
    }
}

impl Value {
    pub(super) fn from_json(json: &Json, numbers: Numbers) -> Self {
        let convert = |json| Self::from_json(json, numbers);
        match json {
            Json::Null => Self::Nil,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => match number.as_i64() {
                Some(integer) if numbers == Numbers::AsWritten => Self::int(integer),
                _ => Self::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items.iter().map(convert)),
            Json::Object(map) => {
                Self::map(map.iter().map(|(key, item)| (key.as_str().into(), convert(item))))
            }
        }
    }

    pub(super) fn int(integer: i64) -> Self {
        Self::Integer(integer, IntegerType::Int)
    }

    pub(super) fn int64(integer: i64) -> Self {
        Self::Integer(integer, IntegerType::Int64)
    }

    pub(super) fn count(count: usize) -> Self {
        Self::int(count.try_into().unwrap_or(i64::MAX))
    }

    pub(super) fn float(float: f64) -> Outcome {
        if float.is_finite() { Ok(Self::Float(float)) } else { Err(RARE_CASE) }
    }

    pub(super) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        List::new(Element::Any, items.into_iter().collect()).into()
    }

    pub(super) fn texts(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        List::new(Element::Text, items.into_iter().map(Into::into).collect()).into()
    }

    pub(super) fn nil_list(element: Element) -> Self {
        List { is_nil: true, ..List::new(element, Vec::new()) }.into()
    }

    pub(super) fn map(entries: impl IntoIterator<Item = (Rc<str>, Self)>) -> Self {
        Self::map_of(Element::Any, entries.into_iter().collect())
    }

    pub(super) fn map_of(element: Element, entries: Entries) -> Self {
        Self::Map(Rc::new(Map { entries: RefCell::new(entries), element }))
    }

    pub(super) fn is_nil(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    pub(super) fn length(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.len()),
            Self::List(list) => Some(list.items.len()),
            Self::Map(map) => Some(map.entries.borrow().len()),
            _ => None,
        }
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Integer(integer, _) => *integer != 0,
            Self::Float(float) => *float != 0.0,
            other => other.length() != Some(0),
        }
    }

    /// As `reflect.Kind` prints.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Integer(_, IntegerType::Int) => "int",
            Self::Integer(_, IntegerType::Int64) => "int64",
            Self::Integer(_, IntegerType::Uint8) => "uint8",
            Self::Integer(_, IntegerType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Version(_) => "ptr",
        }
    }

    /// As `%T` prints.
    pub(super) fn type_name(&self) -> Outcome<String> {
        let name = |element| match element {
            Element::Any => Ok("interface {}"),
            Element::Text => Ok("string"),
            Element::Int => Ok("int"),
            Element::List => Ok("[]interface {}"),
            Element::AnyOrText => Err(RARE_CASE),
        };
        Ok(match self {
            Self::Missing | Self::Nil => "<nil>".to_owned(),
            Self::List(list) => format!("[]{}", name(list.element)?),
            Self::Map(map) => format!("map[string]{}", name(map.element)?),
            Self::Version(_) => "*semver.Version".to_owned(),
            scalar => scalar.kind().to_owned(),
        })
    }

    /// As `reflect.DeepEqual`.
    pub(super) fn deep_equal(&self, other: &Self) -> Outcome<bool> {
        fn all<'v>(pairs: impl Iterator<Item = (&'v Value, &'v Value)>) -> Outcome<bool> {
            let mut verdicts = pairs.map(|(one, other)| one.deep_equal(other));
            verdicts.find(|verdict| *verdict != Ok(true)).unwrap_or(Ok(true))
        }
        if self.kind() != other.kind() || self.length() != other.length() {
            return Ok(false);
        }
        Ok(match (self, other) {
            (Self::Bool(one), Self::Bool(other)) => one == other,
            (Self::Integer(one, _), Self::Integer(other, _)) => one == other,
            (Self::Float(one), Self::Float(other)) => one == other,
            (Self::Text(one), Self::Text(other)) => one == other,
            (Self::Version(one), Self::Version(other)) => one.original == other.original,
            _ if self.type_name()? != other.type_name()? => false,
            (Self::List(one), Self::List(other)) => {
                one.is_nil == other.is_nil && all(one.items.iter().zip(&other.items))?
            }
            (Self::Map(one), Self::Map(other)) => {
                let (one, other) = (one.entries.borrow(), other.entries.borrow());
                one.keys().eq(other.keys()) && all(one.values().zip(other.values()))?
            }
            _ => self.is_nil(),
        })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(Rc::new(list))
    }
}
