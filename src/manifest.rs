//! Users' files, read as kubectl reads them, with positions.

pub(crate) mod companion;
pub(crate) mod git;
mod helm;
mod input;
mod kustomize;
mod ledger;
mod place;
mod program;
mod relevance;
mod renderer;
mod repository;
#[cfg(test)]
mod tests;
mod tree;
mod unseen;
mod walk;

use serde_json::Value;

use crate::policy::{FieldPath, Json, Packed, Path, Segment};
use crate::syntax::document::{self, Document, OwnedStep, Positions, Repeat, Step};
pub(crate) use crate::syntax::document::{Error, Span};
pub(crate) use input::read_bytes;
use place::Making;
pub(crate) use place::{Place, Spot};
use relevance::mentions_ours;
pub(crate) use repository::check_named;
pub(crate) use tree::{Change, Extent, Options, Side, Tree};
pub(crate) use unseen::Unseen;

/// What one file holds: whatever could be read, and why the rest could not.
#[derive(Default)]
pub(crate) struct File {
    /// The path as it was reached, or `<stdin>`.
    pub name: String,
    pub objects: Vec<Manifest>,
    pub errors: Vec<Error>,
    making: Making,
}

/// A document or an item of a list. It need not be a Kubernetes object.
pub(crate) struct Manifest {
    pub object: Packed,
    /// Empty unless it has an `apiVersion` too.
    kind: Box<str>,
    group: Box<str>,
    name: Box<str>,
    positions: Positions,
    repeats: Vec<Repeat>,
}

pub(crate) struct RepeatedKey {
    pub field: FieldPath,
    /// Where it is first given, or first given a value that is lost.
    pub first: Span,
    pub loses_value: bool,
}

impl File {
    pub(crate) fn unreadable(name: String, errors: Vec<Error>) -> Self {
        Self { name, errors, ..Self::default() }
    }

    pub(crate) fn parse(name: String, text: &str) -> Self {
        let mut file = Self { name, ..Self::default() };
        document::for_each(text, |document| match document {
            Ok(Document { value, positions, repeats }) => file.add(value, positions, repeats),
            Err(error) => file.errors.push(error),
        });
        file.errors.sort_by_key(|error| error.line);
        file
    }

    /// The indexes of the files from which it is rendered, patches first.
    fn sources(&self) -> &[usize] {
        match &self.making {
            Making::Written => &[],
            Making::Rendered { sources, .. } => sources,
        }
    }

    /// Adds the object, or the items if it is a list.
    fn add(&mut self, mut object: Value, positions: Positions, repeats: Vec<Repeat>) {
        let item_kind = object.text("kind").strip_suffix("List").map(str::to_owned);
        let items = object.get_mut("items").filter(|items| items.is_array() || items.is_null());
        let (Some(item_kind), Some(items)) = (item_kind, items) else {
            return self.add_one(&object, positions, repeats);
        };
        let Value::Array(items) = items.take() else { return };
        let placed_items = items.into_iter().zip(positions.items("items"));
        for (index, (mut item, positions)) in placed_items.enumerate() {
            // The API server leaves the type out of a typed list's items.
            let inherits = item.text("kind").is_empty() && item.text("apiVersion").is_empty();
            if let Some(item) = item.as_object_mut().filter(|_| inherits && !item_kind.is_empty()) {
                item.insert("apiVersion".into(), object.at("apiVersion").clone());
                item.insert("kind".into(), item_kind.as_str().into());
            }
            self.add(item, positions, repeats_in_item(&repeats, index));
        }
    }

    fn add_one(&mut self, object: &Value, positions: Positions, repeats: Vec<Repeat>) {
        if let Some(error) = relevance::half_typed(object, &positions) {
            return self.errors.push(error);
        }
        let kind = if object.text("apiVersion").is_empty() { "" } else { object.text("kind") };
        self.objects.push(Manifest {
            object: Packed::new(object),
            kind: kind.into(),
            group: object.group().into(),
            name: object.name().into(),
            positions,
            repeats,
        });
    }
}

/// Those repeated keys of a list that lie in one of its items, with their steps from that item.
fn repeats_in_item(repeats: &[Repeat], index: usize) -> Vec<Repeat> {
    let in_item = |repeat: &Repeat| {
        let item = [OwnedStep::Index(index), OwnedStep::Key("items".to_owned())];
        Some(Repeat { steps: repeat.steps.strip_suffix(&item)?.to_vec(), ..repeat.clone() })
    };
    repeats.iter().filter_map(in_item).collect()
}

impl Manifest {
    /// The text of the whole file.
    pub(crate) fn text(&self) -> &str {
        self.positions.text()
    }

    /// Where the value is written; for an absent field, the key of its nearest ancestor.
    pub(crate) fn locate(&self, path: &FieldPath) -> Span {
        self.positions.locate(path.segments())
    }

    pub(crate) fn locate_key(&self, path: &FieldPath) -> Span {
        self.positions.locate_key(path.segments())
    }

    /// Where line `line` (from 1) of `string`, a block scalar, is written; failing that, the whole value.
    pub(crate) fn locate_line(&self, path: &FieldPath, string: &str, line: usize) -> Span {
        self.positions.locate_line(path.segments(), string, line)
    }

    /// Each key that is given more than once.
    pub(crate) fn repeats(&self) -> Vec<RepeatedKey> {
        const HERE: Path<'static> = Path::root("");
        let step = |step: &OwnedStep| match step {
            OwnedStep::Key(name) => FieldPath::from(HERE.member(name)),
            OwnedStep::Index(index) => HERE.index(*index).into(),
        };
        let mut keys = Vec::<RepeatedKey>::new();
        for repeat in &self.repeats {
            let steps = repeat.steps.iter().rev();
            let field = steps.fold(FieldPath::default(), |path, next| path.join(&step(next)));
            let first = self.positions.span(repeat.first.clone());
            let key = RepeatedKey { field, first, loses_value: repeat.loses_value };
            match keys.iter_mut().find(|known| known.field == key.field) {
                Some(known) if key.loses_value && !known.loses_value => *known = key,
                Some(_) => {}
                None => keys.push(key),
            }
        }
        keys
    }

    /// Whether a forgotten `---` has let this object swallow one of ours.
    fn has_swallowed_ours(&self) -> bool {
        let whole = self.locate(&FieldPath::default());
        self.repeats.iter().any(|repeat| repeat.steps.len() == 1)
            && mentions_ours(self.text().get(whole.bytes).unwrap_or_default())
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
