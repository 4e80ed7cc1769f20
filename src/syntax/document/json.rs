//! A stream of JSON values. serde_json checks the syntax and reads the scalars; this only follows
//! the brackets, to learn the positions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Deserializer, Value};

use super::Fault;
use super::scalar::Scalar;
use super::tree::{Content, Member, Node, OwnedStep, Repeat, Root, check_depth};

/// Reads JSON objects for as long as there are any, and returns where it stopped.
/// Like kubectl we take the rest for YAML, which also begins with `{` at times.
pub(super) fn read(text: &str, take: &mut dyn FnMut(Result<Root, Fault>)) -> usize {
    let mut start = 0;
    while text.get(start..).is_some_and(|rest| rest.trim_ascii_start().starts_with('{')) {
        let mut reader = Reader { text, offset: start, repeats: Vec::new() };
        let Ok((IgnoredAny, bytes)) = reader.clone().take() else { break };
        take(reader.node(1).map(|root| (root, reader.repeats)));
        start = bytes.end;
    }
    start
}

#[derive(Clone)]
struct Reader<'a> {
    text: &'a str,
    offset: usize,
    repeats: Vec<Repeat>,
}

impl Reader<'_> {
    fn node(&mut self, depth: usize) -> Result<Arc<Node>, Fault> {
        let Some(bracket @ (b'[' | b'{')) = self.peek() else { return self.scalar() };
        let start = self.offset;
        check_depth(depth, start)?;
        self.offset += 1;
        let mut items = Vec::new();
        let mut members = BTreeMap::new();
        while !matches!(self.peek(), Some(b']' | b'}')) {
            let since = self.repeats.len();
            if bracket == b'[' {
                items.push(self.node(depth + 1)?);
                self.repeats
                    .iter_mut()
                    .skip(since)
                    .for_each(|repeat| repeat.steps.push(OwnedStep::Index(items.len() - 1)));
            } else {
                let (name, key) = self.take()?;
                let member = Member { key, value: self.node(depth + 1)? };
                Repeat::insert(&mut members, name, member, &mut self.repeats, since);
            }
        }
        self.offset += 1;
        let content = if bracket == b'[' { Content::List(items) } else { Content::Map(members) };
        Node::new(content, start..self.offset)
    }

    fn scalar(&mut self) -> Result<Arc<Node>, Fault> {
        let (value, bytes) = self.take::<Value>()?;
        match value.as_f64() {
            Some(number) if !value.is_i64() => Node::scalar(Scalar::Float(number), bytes),
            _ => Node::new(Content::Scalar(value), bytes),
        }
    }

    /// Moves to the next bracket or scalar, and returns its first byte.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.offset) {
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',' | b':') => self.offset += 1,
                byte => return byte.copied(),
            }
        }
    }

    fn take<T: DeserializeOwned>(&mut self) -> Result<(T, Range<usize>), Fault> {
        let start = self.offset;
        let mut values = Deserializer::from_str(self.text.get(start..).unwrap_or("")).into_iter();
        let value = values.next().and_then(Result::ok).ok_or_else(|| {
            Fault::new(start, "invalid JSON: a number out of range, or half a surrogate pair")
        })?;
        self.offset += values.byte_offset();
        Ok((value, start..self.offset))
    }
}
