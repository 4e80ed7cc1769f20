//! Where the parts of a value are written, in a few bytes for each. The values are not kept.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::source::LineIndex;
use super::tree::{Content, Node};
use super::{Span, Step};

#[derive(Clone)]
pub(crate) struct Positions {
    /// Each value, followed by all that is below it.
    spots: Box<[Spot]>,
    source: Arc<LineIndex>,
}

#[derive(Clone)]
struct Spot {
    /// A digest of its key, or its index.
    step: u64,
    /// What stands for it: its key, or else its start.
    key: Range<u32>,
    value: Range<u32>,
    /// How many spots it has, its own included.
    size: u32,
}

/// How far a path leads into a document.
#[derive(Default)]
struct Reached {
    /// The last key on the way that exists.
    key: Range<usize>,
    /// The value at the end of the path, if there is one.
    value: Option<Range<usize>>,
}

fn digest(step: Step<'_>) -> u64 {
    match step {
        Step::Index(index) => index as u64,
        Step::Key(name) => {
            let mut hasher = DefaultHasher::new();
            hasher.write(name.as_bytes());
            hasher.finish()
        }
    }
}

/// Files are far smaller than 4 GiB.
fn narrow(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

fn flatten(node: &Node, step: u64, key: &Range<usize>, spots: &mut Vec<Spot>) {
    let at = spots.len();
    let range = |bytes: &Range<usize>| narrow(bytes.start)..narrow(bytes.end);
    spots.push(Spot { step, key: range(key), value: range(&node.bytes), size: 0 });
    match &node.content {
        Content::Scalar(_) => {}
        Content::List(items) => {
            items.iter().zip(0..).for_each(|(item, index)| flatten(item, index, &item.head, spots))
        }
        Content::Map(members) => {
            members.iter().for_each(|(name, member)| {
                flatten(&member.value, digest(Step::Key(name)), &member.key, spots)
            });
        }
    }
    let size = narrow(spots.len() - at);
    spots.get_mut(at).into_iter().for_each(|spot| spot.size = size);
}

/// The spots of each member or item of the first.
fn children(spots: &[Spot]) -> impl Iterator<Item = &[Spot]> {
    let mut rest = spots.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let child;
        (child, rest) = rest.split_at_checked(rest.first()?.size as usize)?;
        Some(child)
    })
}

impl Positions {
    pub(super) fn new(root: &Node, source: Arc<LineIndex>) -> Self {
        let mut spots = Vec::new();
        flatten(root, 0, &root.head, &mut spots);
        Self { spots: spots.into(), source }
    }

    pub(crate) fn span(&self, bytes: Range<usize>) -> Span {
        self.source.span(bytes)
    }

    /// The whole file.
    pub(crate) fn text(&self) -> &str {
        &self.source.text
    }

    /// Where the value is written, which for an alias is at its anchor. An empty value gives its
    /// key, and an absent one the key of its nearest ancestor.
    pub(crate) fn locate<'a>(&self, path: impl IntoIterator<Item = impl Into<Step<'a>>>) -> Span {
        let Reached { key, value } = self.walk(path);
        self.span(value.filter(|bytes| !bytes.is_empty()).unwrap_or(key))
    }

    /// Where the key is written. A list item or a whole document gives its first key.
    pub(crate) fn locate_key<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>>,
    ) -> Span {
        self.span(self.walk(path).key)
    }

    /// Where line `line` (from 1) of `string`, the value at `path`, is written, if that is a line of
    /// the file too, as in a `|` block. Otherwise where the whole value is.
    pub(crate) fn locate_line<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>> + Clone,
        string: &str,
        line: usize,
    ) -> Span {
        let found = self
            .walk(path.clone())
            .value
            .and_then(|bytes| self.source.line_of_string(bytes, string, line));
        found.unwrap_or_else(|| self.locate(path))
    }

    /// The positions of each item of the list under `key`, as a document of its own.
    pub(crate) fn items(&self, key: &str) -> impl Iterator<Item = Self> {
        let list = children(&self.spots)
            .find(|child| child.first().is_some_and(|spot| spot.step == digest(Step::Key(key))));
        list.into_iter()
            .flat_map(children)
            .map(|spots| Self { spots: spots.into(), source: self.source.clone() })
    }

    fn walk<'a>(&self, path: impl IntoIterator<Item = impl Into<Step<'a>>>) -> Reached {
        let mut spots = &*self.spots;
        let is_whole = path.into_iter().map(|step| digest(step.into())).all(|step| {
            let child =
                children(spots).find(|child| child.first().is_some_and(|spot| spot.step == step));
            child.map(|child| spots = child).is_some()
        });
        let widen = |bytes: &Range<u32>| bytes.start as usize..bytes.end as usize;
        spots
            .first()
            .map(|spot| Reached {
                key: widen(&spot.key),
                value: is_whole.then(|| widen(&spot.value)),
            })
            .unwrap_or_default()
    }
}
