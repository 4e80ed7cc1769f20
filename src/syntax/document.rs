//! YAML and JSON, read as kubectl reads them, with the position of every value.
//!
//! No serde format gives kubectl's answers for scalars, keys and merges, or keeps positions beside
//! an untyped value, so both are built here from the events of a YAML parser.

mod complaint;
mod json;
mod scalar;
mod source;
mod template;
#[cfg(test)]
mod tests;
mod tree;
mod yaml;

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use self::source::LineIndex;
pub(crate) use self::template::placeholder;
use self::tree::{Content, Node};

/// One YAML document, or one JSON value of a stream.
#[derive(Clone)]
pub(crate) struct Document {
    pub value: Value,
    pub positions: Positions,
}

/// Where the parts of a value are written.
#[derive(Clone)]
pub(crate) struct Positions {
    root: Arc<Node>,
    source: Arc<LineIndex>,
}

/// One step of a path into a document.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// A stretch of the text, which may cover several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    /// Of the start, from 1.
    pub line: usize,
    /// Of the start, from 1, in characters.
    pub column: usize,
    pub bytes: Range<usize>,
}

/// Why a file or a document cannot be read. It never quotes the content, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Error {
    pub message: String,
    pub hint: Option<String>,
    pub line: usize,
    pub column: usize,
}

/// An [`Error`] that knows only its byte offset.
struct Fault {
    offset: usize,
    message: String,
    hint: Option<&'static str>,
}

/// A file's text, with positions in mind: YAML takes a lone carriage return for a line end.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Error> {
    let decoded = super::text::decode(bytes);
    let (Ok(text) | Err(text)) = &decoded;
    // UTF-16 without a byte order mark is valid UTF-8, with a NUL beside each ASCII character.
    let unreadable = decoded.is_err().then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
    if let Some(offset) = unreadable.or_else(|| text.find('\0')) {
        let message = "the text is neither UTF-8 nor UTF-16 with a byte order mark";
        return Err(
            LineIndex::new(text).error(Fault::new(offset, message).hint("save it as UTF-8"))
        );
    }
    Ok(if text.contains('\n') { text.to_string() } else { text.replace('\r', "\n") })
}

/// Reads every document that is not empty. A broken one does not hide the others.
pub(crate) fn parse(text: &str) -> Vec<Result<Document, Error>> {
    let source = Arc::new(LineIndex::new(text));
    let (mut roots, rest) = json::read(text, 0);
    roots.extend(yaml::read(text, rest));
    let documents = roots.into_iter().map(|root| {
        let root = root.map_err(|fault| source.error(fault))?;
        let value = root.to_value();
        Ok(Document { value, positions: Positions { root, source: Arc::clone(&source) } })
    });
    documents.filter(|read| !matches!(read, Ok(Document { value: Value::Null, .. }))).collect()
}

impl Document {
    /// See [`Positions::locate_key`].
    pub(crate) fn locate_key<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>>,
    ) -> Span {
        self.positions.locate_key(path)
    }
}

impl Positions {
    /// Where the value is written, which for an alias is at its anchor. An empty value gives its
    /// key, and an absent one the key of its nearest ancestor.
    pub(crate) fn locate<'a>(&self, path: impl IntoIterator<Item = impl Into<Step<'a>>>) -> Span {
        let (key, node) = self.walk(path);
        let written = node.map(|node| node.bytes.clone()).filter(|bytes| !bytes.is_empty());
        self.source.span(written.unwrap_or(key))
    }

    /// Where the key is written. A list item or a whole document gives its first key.
    pub(crate) fn locate_key<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>>,
    ) -> Span {
        self.source.span(self.walk(path).0)
    }

    /// Where line `line` (from 1) of a string is written, if that is a line of the file too, as in
    /// a `|` block. Otherwise where the whole value is.
    pub(crate) fn locate_line<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>> + Clone,
        line: usize,
    ) -> Span {
        let found = self.walk(path.clone()).1.and_then(|node| {
            let Content::Scalar(Value::String(string)) = &node.content else { return None };
            self.source.line_of_string(node.bytes.clone(), string, line)
        });
        found.unwrap_or_else(|| self.locate(path))
    }

    /// The positions of the value at `path`, as a document of its own.
    pub(crate) fn below<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>>,
    ) -> Option<Self> {
        let root = Arc::clone(self.walk(path).1?);
        Some(Self { root, source: Arc::clone(&self.source) })
    }

    /// The last key on the way that exists, and the node at the end if there is one.
    fn walk<'a>(
        &self,
        path: impl IntoIterator<Item = impl Into<Step<'a>>>,
    ) -> (Range<usize>, Option<&Arc<Node>>) {
        let (mut key, mut node) = (self.root.head.clone(), &self.root);
        for step in path {
            let next = match (&node.content, step.into()) {
                (Content::Map(members), Step::Key(name)) => {
                    members.get(name).map(|member| (&member.key, &member.value))
                }
                (Content::List(items), Step::Index(index)) => {
                    items.get(index).map(|item| (&item.head, item))
                }
                _ => None,
            };
            let Some((next_key, next_node)) = next else { return (key, None) };
            (key, node) = (next_key.clone(), next_node);
        }
        (key, Some(node))
    }
}

impl<'a> From<&'a str> for Step<'a> {
    fn from(name: &'a str) -> Self {
        Self::Key(name)
    }
}

impl Fault {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), hint: None }
    }

    fn hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }
}
