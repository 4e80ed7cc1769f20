//! The values of which the model is made. Each knows where it was written, or would have been.
//!
//! Two values are equal if they say the same, wherever they stand. So an object can be compared
//! with its earlier self in another API version.

use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

use super::Location;
use crate::policy::FieldPath;
use crate::policy::selector::Labels;
use crate::syntax::placeholder::{has_placeholder, may_equal};

/// What the author wrote in one field.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Written<T> {
    #[default]
    Absent,
    Known(T),
    /// Something that is not of the field's type, such as `${COUNT}` in place of a number. It is
    /// kept only so that two such values can be told apart.
    Unknown(Box<Value>),
}

/// A value and its place. A finding can be reported at it, even if it is absent.
#[derive(Clone, Debug)]
pub(crate) struct At<T> {
    pub written: Written<T>,
    pub location: Location,
}

pub(crate) type Text = At<String>;
pub(crate) type List<T> = At<Vec<T>>;

impl<T> At<T> {
    pub(crate) fn known(&self) -> Option<&T> {
        match &self.written {
            Written::Known(value) => Some(value),
            Written::Absent | Written::Unknown(_) => None,
        }
    }

    pub(crate) fn get(&self) -> Option<T>
    where
        T: Copy,
    {
        self.known().copied()
    }

    /// Whether the field is there at all, even if it is empty or cannot be read.
    pub(crate) fn is_written(&self) -> bool {
        !matches!(self.written, Written::Absent)
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.written, Written::Unknown(_))
    }

    /// Changes the value, if it is known.
    pub(crate) fn edit(&mut self, edit: impl FnOnce(&mut T)) {
        if let Written::Known(value) = &mut self.written {
            edit(value);
        }
    }
}

impl Text {
    /// The text as it is written, with any placeholders. It is empty if there is none.
    pub(crate) fn as_str(&self) -> &str {
        self.known().map_or("", String::as_str)
    }

    /// Whether it is written and not empty. To a Go program, an empty text is the same as none.
    pub(crate) fn is_set(&self) -> bool {
        self.is_unknown() || !self.as_str().is_empty()
    }

    /// Whether some tool has yet to fill in a part of it.
    pub(crate) fn has_placeholder(&self) -> bool {
        has_placeholder(self.as_str())
    }

    /// Whether it equals `other`, or could once the placeholders of both are filled in.
    pub(crate) fn may_equal(&self, other: &str) -> bool {
        may_equal(self.as_str(), other)
    }

    /// Whether two versions of Kubernetes differ. A leading `v` is ignored, since Cluster API adds
    /// it.
    pub(crate) fn is_other_version_than(&self, other: &Self) -> bool {
        self.as_str().trim_start_matches('v') != other.as_str().trim_start_matches('v')
    }
}

impl At<bool> {
    pub(crate) fn is_true(&self) -> bool {
        self.get() == Some(true)
    }
}

impl<T> List<T> {
    pub(crate) fn items(&self) -> &[T] {
        self.known().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items().iter()
    }
}

impl<'a, T> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// Labels or annotations.
impl At<Labels> {
    pub(crate) fn entries(&self) -> &Labels {
        static NONE: Labels = Labels::new();
        self.known().unwrap_or(&NONE)
    }

    pub(crate) fn value_of(&self, key: &str) -> Option<&str> {
        self.entries().get(key).map(String::as_str)
    }

    /// One entry, as a value with a place of its own.
    pub(crate) fn entry(&self, key: &str) -> Text {
        At {
            written: self.entries().get(key).cloned().map_or(Written::Absent, Written::Known),
            location: Location::key(Arc::new(self.location.clone()), key),
        }
    }
}

/// For what a provider or an API version does not have.
impl<T> Default for At<T> {
    fn default() -> Self {
        Self { written: Written::Absent, location: Location::default() }
    }
}

impl<T: PartialEq> PartialEq for At<T> {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl<T> From<&At<T>> for FieldPath {
    fn from(value: &At<T>) -> Self {
        (&value.location).into()
    }
}

/// Several fields under one name. They have their places even if the block itself is absent.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block<T> {
    pub fields: T,
    pub is_written: bool,
    pub location: Location,
}

impl<T> Deref for Block<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fields
    }
}

impl<T: PartialEq> PartialEq for Block<T> {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields
    }
}

impl<T> From<&Block<T>> for FieldPath {
    fn from(block: &Block<T>) -> Self {
        (&block.location).into()
    }
}
