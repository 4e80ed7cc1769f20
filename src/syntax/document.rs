//! YAML and JSON, read as kubectl reads them, with the position of every value.
//!
//! No serde format gives kubectl's answers for scalars, keys and merges, or keeps positions beside
//! an untyped value, so both are built here from the events of a YAML parser.

mod complaint;
mod json;
mod positions;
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

pub(crate) use self::positions::Positions;
use self::source::LineIndex;
pub(crate) use self::tree::{OwnedStep, Repeat};

/// One YAML document, or one JSON value of a stream.
#[derive(Clone)]
pub(crate) struct Document {
    pub value: Value,
    pub positions: Positions,
    /// The keys that are given twice.
    pub repeats: Vec<Repeat>,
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
    /// Whether the text fails to parse because it is a template that nothing has rendered.
    pub is_template: bool,
}

impl Error {
    /// An error at the start of the text.
    pub(crate) fn new(message: impl Into<String>, hint: Option<&str>) -> Self {
        let hint = hint.map(str::to_owned);
        Self { message: message.into(), hint, line: 1, column: 1, is_template: false }
    }
}

/// An [`Error`] that knows only its byte offset.
struct Fault {
    offset: usize,
    message: String,
    hint: Option<&'static str>,
    is_template: bool,
}

/// A file's text. If its lines end in lone carriage returns, which YAML allows, those become line
/// feeds, so that positions are counted rightly.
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

/// Whether this text is a string without quotes too, rather than a number, a boolean or null.
pub(crate) fn is_plain_string(text: &str) -> bool {
    matches!(scalar::Scalar::plain(text), scalar::Scalar::String(_))
}

/// Reads every document that is not empty. A broken one does not hide the others.
pub(crate) fn parse(text: &str) -> Vec<Result<Document, Error>> {
    let mut documents = Vec::new();
    for_each(text, |document| documents.push(document));
    documents
}

/// Like [`parse`], with one document in memory at a time.
pub(crate) fn for_each(text: &str, mut take: impl FnMut(Result<Document, Error>)) {
    let source = Arc::new(LineIndex::new(text));
    let mut convert = |read: Result<tree::Root, Fault>| match read {
        Ok((root, repeats)) => {
            let value = root.to_value();
            if !value.is_null() {
                take(Ok(Document {
                    value,
                    positions: Positions::new(&root, source.clone()),
                    repeats,
                }));
            }
        }
        Err(fault) => take(Err(source.error(fault))),
    };
    let rest = json::read(text, &mut convert);
    yaml::read(text, rest, &mut convert);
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

impl<'a> From<&'a str> for Step<'a> {
    fn from(name: &'a str) -> Self {
        Self::Key(name)
    }
}

impl Fault {
    fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), hint: None, is_template: false }
    }

    fn hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }
}
