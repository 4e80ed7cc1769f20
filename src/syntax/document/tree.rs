//! The tree that both formats are read into. An alias shares its anchor's node, so what it would
//! expand to is known before anything is copied.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::Fault;
use super::scalar::Scalar;

/// How deep lists and maps may be nested.
pub(super) const MAX_DEPTH: usize = 128;

const MOST_REPEATS: usize = 20;

/// A string counts as one more value for each time it is this long.
const BYTES_PER_VALUE: usize = 64;

pub(super) struct Node {
    pub content: Content,
    pub bytes: Range<usize>,
    /// What stands for the node when it has no key: the first key of a map, or else all of it.
    pub head: Range<usize>,
    /// How many values it expands to.
    pub size: usize,
    height: usize,
}

pub(super) enum Content {
    Scalar(Value),
    List(Vec<Arc<Node>>),
    Map(BTreeMap<String, Member>),
}

#[derive(Clone)]
pub(super) struct Member {
    pub key: Range<usize>,
    pub value: Arc<Node>,
}

/// A document, and the keys in it that are given twice.
pub(super) type Root = (Arc<Node>, Vec<Repeat>);

/// One step of a path into a document, kept beyond the reading of it.
#[derive(Clone, PartialEq)]
pub(crate) enum OwnedStep {
    Key(String),
    Index(usize),
}

/// A key that is given twice in one map.
#[derive(Clone)]
pub(crate) struct Repeat {
    /// The way to the key, from the inside out.
    pub steps: Vec<OwnedStep>,
    /// Where the key is first written.
    pub first: Range<usize>,
    /// Whether the earlier value holds anything, and differs from the later one.
    pub loses_value: bool,
}

impl Repeat {
    /// Inserts `member`. The repeats from `since` on were found inside it.
    pub(super) fn insert(
        members: &mut BTreeMap<String, Member>,
        name: String,
        member: Member,
        repeats: &mut Vec<Self>,
        since: usize,
    ) {
        if let Some(earlier) = members.get(&name).filter(|_| repeats.len() < MOST_REPEATS) {
            let differs = earlier.value.size != member.value.size
                || earlier.value.to_value() != member.value.to_value();
            let loses_value = differs && !earlier.value.is_empty();
            repeats.push(Self { steps: Vec::new(), first: earlier.key.clone(), loses_value });
        }
        for repeat in repeats.iter_mut().skip(since) {
            repeat.steps.push(OwnedStep::Key(name.clone()));
        }
        members.insert(name, member);
    }
}

impl Node {
    pub(super) fn scalar(scalar: Scalar, bytes: Range<usize>) -> Result<Arc<Self>, Fault> {
        let value = scalar.into_value().ok_or_else(|| {
            Fault::new(bytes.start, "a number must be finite").hint("quote it if it is text")
        })?;
        Self::new(Content::Scalar(value), bytes)
    }

    pub(super) fn new(content: Content, bytes: Range<usize>) -> Result<Arc<Self>, Fault> {
        let mut size = 1;
        let mut height = 0;
        let mut head = bytes.clone();
        let mut add = |name: &str, child: &Self| {
            size += child.size + name.len() / BYTES_PER_VALUE;
            height = height.max(child.height + 1);
        };
        match &content {
            Content::Scalar(value) => size += value.as_str().map_or(0, str::len) / BYTES_PER_VALUE,
            Content::List(items) => items.iter().for_each(|item| add("", item)),
            Content::Map(members) => {
                members.iter().for_each(|(name, member)| add(name, &member.value));
                // Merged keys are written elsewhere.
                let keys = members.values().map(|member| &member.key);
                let own = keys.filter(|key| bytes.contains(&key.start));
                head = own.min_by_key(|key| key.start).cloned().unwrap_or(head);
            }
        }
        check_depth(height, bytes.start)?;
        Ok(Arc::new(Self { content, bytes, head, size, height }))
    }

    fn is_empty(&self) -> bool {
        match &self.content {
            Content::Scalar(value) => value.is_null() || value == "",
            Content::List(items) => items.is_empty(),
            Content::Map(members) => members.values().all(|member| member.value.is_empty()),
        }
    }

    pub(super) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Map(members) => {
                members.iter().map(|(name, member)| (name, member.value.to_value())).collect()
            }
        }
    }
}

pub(super) fn check_depth(depth: usize, offset: usize) -> Result<(), Fault> {
    if depth > MAX_DEPTH { Err(too_deep(offset)) } else { Ok(()) }
}

pub(super) fn too_deep(offset: usize) -> Fault {
    Fault::new(offset, format!("values may be nested at most {MAX_DEPTH} deep"))
}
