//! YAML as libyaml reads it, with every scalar as its text and every duplicate key kept.
//!
//! Go's YAML parser descends from libyaml, and accepts indentation that YAML 1.2 forbids. Judging
//! its input by a stricter parser would deny workflows that run.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use libyaml_safer::{Event, EventData, Parser, ScalarStyle};

const MAX_DEPTH: usize = 64;
/// Problems on which Go's fork and libyaml do not always agree.
const DIFFERENCES: &[&str] = &["tag", "directive", "unexpected ':'", "YAML document"];

pub(crate) struct Node {
    pub bytes: Range<usize>,
    pub content: Content,
}

pub(crate) enum Content {
    Null,
    /// `is_text` if quotes or a block make it a string whatever it looks like.
    Scalar {
        text: String,
        is_text: bool,
    },
    List(Vec<Rc<Node>>),
    Map(Vec<(Rc<Node>, Rc<Node>)>),
}

pub(crate) enum Error {
    /// `problem` is libyaml's own wording, which never quotes the text.
    Syntax {
        offset: usize,
        problem: &'static str,
    },
    TooDeep,
    NotChecked,
}

/// The first document; the rest is not looked at.
pub(crate) fn parse(text: &str) -> Result<Rc<Node>, Error> {
    // The port has assertions that odd input could trip.
    let parsed = std::panic::catch_unwind(|| {
        let mut parser = Parser::new();
        // It cannot finish a block scalar that ends without a line break.
        let ended = format!("{text}\n");
        parser.set_input(ended.as_bytes());
        let mut reader = Reader { parser, anchors: HashMap::new() };
        loop {
            let event = reader.next()?;
            match event.data {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
                EventData::StreamEnd => {
                    return Ok(Rc::new(Node { bytes: 0..0, content: Content::Null }));
                }
                _ => return reader.node(event, 0)?.ok_or(Error::NotChecked),
            }
        }
    });
    // Go's fork lets a tab indent some comments.
    let is_comment = |rest: &str| rest.trim_start_matches(['\t', ' ']).starts_with('#');
    match parsed {
        Ok(Err(Error::Syntax { offset, .. })) if text.get(offset..).is_some_and(is_comment) => {
            Err(Error::NotChecked)
        }
        parsed => parsed.unwrap_or(Err(Error::NotChecked)),
    }
}

struct Reader<'t> {
    parser: Parser<&'t [u8]>,
    anchors: HashMap<String, Rc<Node>>,
}

fn offset(index: u64) -> usize {
    index.try_into().unwrap_or(usize::MAX)
}

impl Reader<'_> {
    fn next(&mut self) -> Result<Event, Error> {
        self.parser.parse().map_err(|error| match error.problem_mark() {
            Some(mark) if !DIFFERENCES.iter().any(|words| error.problem().contains(words)) => {
                Error::Syntax { offset: offset(mark.index), problem: error.problem() }
            }
            _ => Error::NotChecked,
        })
    }

    /// `None` at the end of a list or a map.
    fn node(&mut self, event: Event, depth: usize) -> Result<Option<Rc<Node>>, Error> {
        let bytes = offset(event.start_mark.index)..offset(event.end_mark.index);
        let (anchor, content) = match event.data {
            _ if depth > MAX_DEPTH => return Err(Error::TooDeep),
            EventData::Alias { anchor } => {
                return self.anchors.get(&anchor).cloned().map(Some).ok_or(Error::NotChecked);
            }
            EventData::Scalar { tag: Some(_), .. } => return Err(Error::NotChecked),
            EventData::Scalar { anchor, value, style, .. } => {
                let is_text = style != ScalarStyle::Plain;
                let is_null = !is_text && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                (
                    anchor,
                    if is_null { Content::Null } else { Content::Scalar { text: value, is_text } },
                )
            }
            EventData::SequenceStart { anchor, .. } => {
                (anchor, Content::List(self.children(depth)?))
            }
            EventData::MappingStart { anchor, .. } => {
                let mut children = self.children(depth)?.into_iter();
                let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
                (anchor, Content::Map(pairs.collect()))
            }
            _ => return Ok(None),
        };
        let node = Rc::new(Node { bytes, content });
        self.anchors.extend(anchor.map(|name| (name, node.clone())));
        Ok(Some(node))
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Rc<Node>>, Error> {
        let mut child = || self.next().and_then(|event| self.node(event, depth + 1));
        std::iter::from_fn(|| child().transpose()).collect()
    }
}
