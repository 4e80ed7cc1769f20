//! Users' files, read as kubectl reads them, with positions.

mod input;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde_json::Value;

use crate::policy::{FieldPath, Json, Segment};
use crate::syntax::document::{self, Document, Positions, Step};
pub(crate) use crate::syntax::document::{Error, Span, placeholder};

/// What one file holds: whatever could be read, and why the rest could not.
pub(crate) struct File {
    /// The path as it was reached, or `<stdin>`.
    pub name: String,
    /// The decoded text, which spans refer to.
    pub text: String,
    pub objects: Vec<Manifest>,
    pub errors: Vec<Error>,
}

/// A document or an item of a list. It need not be a Kubernetes object.
#[derive(Clone)]
pub(crate) struct Manifest {
    pub object: Value,
    positions: Positions,
}

/// Where an object is written.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub file: &'a File,
    pub manifest: &'a Manifest,
}

impl AsRef<str> for Place<'_> {
    fn as_ref(&self) -> &str {
        &self.file.name
    }
}

/// Reads files, the manifests below folders, and standard input for `-`; each of them once.
pub(crate) fn read(paths: &[PathBuf]) -> Vec<File> {
    let files = input::find(paths).into_iter().map(|input| {
        let name = input.name();
        match input.read().and_then(|bytes| document::decode(&bytes)) {
            Ok(text) => File::parse(name, text),
            Err(error) => {
                File { name, text: String::new(), objects: Vec::new(), errors: vec![error] }
            }
        }
    });
    files.collect()
}

impl File {
    pub(crate) fn parse(name: String, text: String) -> Self {
        let documents = document::parse(&text);
        let mut file = Self { name, text, objects: Vec::new(), errors: Vec::new() };
        for document in documents {
            match document {
                Ok(Document { value, positions }) => file.add(value, positions),
                Err(error) => file.errors.push(error),
            }
        }
        file
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = Place<'_>> {
        self.objects.iter().map(|manifest| Place { file: self, manifest })
    }

    /// Adds the object, or the items if it is a list.
    fn add(&mut self, mut object: Value, positions: Positions) {
        let item_kind = object.text("kind").strip_suffix("List").map(str::to_owned);
        let items = object.get_mut("items").filter(|items| items.is_array() || items.is_null());
        let (Some(item_kind), Some(items)) = (item_kind, items) else {
            return self.objects.push(Manifest { object, positions });
        };
        let Value::Array(items) = items.take() else { return };
        for (index, mut item) in items.into_iter().enumerate() {
            // The API server leaves the type out of a typed list's items.
            let inherits = item.text("kind").is_empty() && item.text("apiVersion").is_empty();
            if let Some(item) = item.as_object_mut().filter(|_| inherits && !item_kind.is_empty()) {
                item.insert("apiVersion".into(), object.at("apiVersion").clone());
                item.insert("kind".into(), item_kind.as_str().into());
            }
            if let Some(positions) = positions.below([Step::Key("items"), Step::Index(index)]) {
                self.add(item, positions);
            }
        }
    }
}

impl Manifest {
    /// Where the value is written; for an absent field, the key of its nearest ancestor.
    pub(crate) fn locate(&self, path: &FieldPath) -> Span {
        self.positions.locate(path.segments())
    }

    pub(crate) fn locate_key(&self, path: &FieldPath) -> Span {
        self.positions.locate_key(path.segments())
    }

    /// Where line `line` (from 1) of a block scalar is written; failing that, the whole value.
    pub(crate) fn locate_line(&self, path: &FieldPath, line: usize) -> Span {
        self.positions.locate_line(path.segments(), line)
    }
}

impl<'a> From<&'a Segment> for Step<'a> {
    fn from(segment: &'a Segment) -> Self {
        match segment {
            Segment::Field(name) | Segment::Key(name) | Segment::Hidden(name) => Self::Key(name),
            Segment::Index(index) => Self::Index(*index),
        }
    }
}
