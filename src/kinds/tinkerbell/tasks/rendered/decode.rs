//! YAML nodes as typed records, read as leniently as Tinkerbell's decoder reads them.

use std::collections::{BTreeMap, HashSet};

use super::{Checker, UNKNOWN_KEY, YAML};
use crate::policy::Path;
use crate::syntax::libyaml::{Content, Node};

/// Aliases can make a small text stand for a huge tree.
const MAX_VISITS: usize = 20_000;
const MAX_MERGE_DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Type {
    Text,
    Seconds,
    TextList,
    TextMap,
    Records,
    Record(Members),
}

/// The keys that a record may have, each with its type.
pub(super) type Members = &'static [(&'static str, Type)];

/// A mapping whose types are right, with its merges made and its nulls dropped.
pub(super) struct Record<'n> {
    pub node: &'n Node,
    pub members: BTreeMap<&'n str, &'n Node>,
}

pub(super) fn text(node: &Node) -> Option<&str> {
    match &node.content {
        Content::Scalar { text, .. } => Some(text),
        Content::Null => Some(""),
        Content::List(_) | Content::Map(_) => None,
    }
}

/// An unquoted number, in any of the bases that YAML 1.1 has a prefix for.
pub(super) fn seconds(node: &Node) -> Option<f64> {
    let Content::Scalar { text, is_text: false } = &node.content else { return None };
    let digits = text.replace('_', "").to_lowercase();
    let based = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        u32::from_str_radix(digits.trim_start_matches(['+', '-']).strip_prefix(prefix)?, radix).ok()
    });
    based.map(f64::from).or(digits.parse().ok())
}

impl<'n> Record<'n> {
    /// The value of `key`, or else the record itself, as the place to report on.
    pub(super) fn at(&self, key: &str) -> &'n Node {
        self.members.get(key).copied().unwrap_or(self.node)
    }

    pub(super) fn text(&self, key: &str) -> &'n str {
        self.members.get(key).and_then(|node| text(node)).unwrap_or_default()
    }

    pub(super) fn items(&self, key: &str) -> Vec<&'n Node> {
        let Some(Node { content: Content::List(items), .. }) = self.members.get(key) else {
            return Vec::new();
        };
        items
            .iter()
            .map(|item| &**item)
            .filter(|item| !matches!(item.content, Content::Null))
            .collect()
    }
}

// Certain: tinkerbell `tink/controller/internal/workflow/types.go` gives the types, and its YAML
// decoder refuses any other type and a repeated key.
impl Checker<'_> {
    /// Counts one value with `count` items, and gives `None` once too many have been read.
    pub(super) fn visit(&mut self, count: usize) -> Option<()> {
        self.visits += count + 1;
        self.is_past_limits |= self.visits > MAX_VISITS;
        (!self.is_past_limits).then_some(())
    }

    /// The pairs of a mapping, its own before those that it merges.
    fn pairs<'n>(
        &mut self,
        node: &'n Node,
        path: Path<'_>,
        depth: usize,
    ) -> Option<Vec<(&'n Node, &'n Node)>> {
        let pairs = match &node.content {
            Content::Null => return Some(Vec::new()),
            Content::Map(pairs) if depth < MAX_MERGE_DEPTH => pairs,
            Content::Map(_) => {
                self.is_past_limits = true;
                return None;
            }
            _ => {
                self.fault(&YAML, node, path, "must be a mapping");
                return None;
            }
        };
        self.visit(pairs.len())?;
        let mut seen = HashSet::new();
        let mut own = Vec::new();
        let mut merged = Vec::new();
        for (key, value) in pairs {
            if text(key).is_some_and(|name| !seen.insert(name)) {
                self.fault(&YAML, key, path, "must not have a key twice");
            }
            match (text(key), &value.content) {
                (Some("<<"), Content::List(maps)) => {
                    for map in maps {
                        merged.extend(self.pairs(map, path, depth + 1)?);
                    }
                }
                (Some("<<"), _) => merged.extend(self.pairs(value, path, depth + 1)?),
                _ => own.push((&**key, &**value)),
            }
        }
        merged.retain(|(key, _)| text(key).is_some_and(|name| seen.insert(name)));
        own.extend(merged);
        Some(own)
    }

    /// `None` if a type is wrong, since other findings would then only be noise.
    pub(super) fn record<'n>(
        &mut self,
        node: &'n Node,
        keys: Members,
        path: Path<'_>,
    ) -> Option<Record<'n>> {
        let mut members = BTreeMap::new();
        let mut is_readable = true;
        for (key, value) in self.pairs(node, path, 0)? {
            match keys.iter().find(|(name, _)| Some(*name) == text(key)) {
                None => self.fault(&UNKNOWN_KEY, key, path, "has a key that Tinkerbell ignores"),
                Some(_) if matches!(value.content, Content::Null) => {}
                Some((name, wanted)) => {
                    is_readable &= self.check_type(value, *wanted, path.field(name)).is_some();
                    members.insert(*name, value);
                }
            }
        }
        is_readable.then_some(Record { node, members })
    }

    fn check_type(&mut self, node: &Node, wanted: Type, path: Path<'_>) -> Option<()> {
        let is_compound = |node: &&Node| text(node).is_none();
        let (culprit, message) = match (wanted, &node.content) {
            (Type::Text, _) => (Some(node).filter(is_compound), "must be a string"),
            (Type::Seconds, _) => {
                (seconds(node).is_none().then_some(node), "must be a number of seconds, unquoted")
            }
            (Type::Records, Content::List(_)) => return Some(()),
            (Type::TextList, Content::List(items)) => {
                self.visit(items.len())?;
                (items.iter().map(|item| &**item).find(is_compound), "must list strings")
            }
            (Type::Records | Type::TextList, _) => (Some(node), "must be a list"),
            (Type::TextMap, _) => {
                let mut values = self.pairs(node, path, 0)?.into_iter().map(|(_, value)| value);
                (values.find(is_compound), "must have strings as its values")
            }
            (Type::Record(keys), _) => return self.record(node, keys, path).map(drop),
        };
        let Some(culprit) = culprit else { return Some(()) };
        self.fault(&YAML, culprit, path, message);
        None
    }

    /// [`Self::pairs`] of a mapping whose faults have been reported.
    pub(super) fn pairs_again<'n>(
        &mut self,
        node: &'n Node,
        path: Path<'_>,
    ) -> Option<Vec<(&'n Node, &'n Node)>> {
        let reported = std::mem::take(self.findings);
        let pairs = self.pairs(node, path, 0);
        *self.findings = reported;
        pairs
    }
}
