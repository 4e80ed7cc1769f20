//! From byte offsets to lines and columns.

use std::ops::Range;

use super::{Error, Fault, Span};

/// A lookup scans at most this many bytes, even in a file that is one long line.
const STRIDE: usize = 256;

pub(super) struct LineIndex {
    pub text: String,
    /// The line and column of every [`STRIDE`]th byte.
    marks: Vec<(usize, usize)>,
}

impl LineIndex {
    pub(super) fn new(text: &str) -> Self {
        let mut marks = vec![(1, 1)];
        marks.extend(text.as_bytes().chunks(STRIDE).scan((1, 1), |position, chunk| {
            *position = advance(*position, chunk);
            Some(*position)
        }));
        Self { text: text.to_owned(), marks }
    }

    pub(super) fn span(&self, bytes: Range<usize>) -> Span {
        let stride = bytes.start / STRIDE;
        let mark = self.marks.get(stride).copied().unwrap_or((1, 1));
        let between = self.text.as_bytes().get(stride * STRIDE..bytes.start).unwrap_or_default();
        let (line, column) = advance(mark, between);
        Span { line, column, bytes }
    }

    pub(super) fn error(&self, fault: Fault) -> Error {
        let Span { line, column, .. } = self.span(fault.offset..fault.offset);
        let is_template = fault.is_template;
        Error { line, column, is_template, ..Error::new(fault.message, fault.hint) }
    }

    /// Finds line `line` of `string`, which is written at `bytes`, if it stands there unchanged.
    pub(super) fn line_of_string(
        &self,
        bytes: Range<usize>,
        string: &str,
        line: usize,
    ) -> Option<Span> {
        let wanted = string.lines().nth(line.checked_sub(1)?)?.trim();
        // A block's span starts at its first line that is not empty.
        let skipped = string.lines().take_while(|line| line.is_empty()).count();
        let (start, written) =
            lines(self.text.get(..bytes.end)?, bytes.start).nth(line.checked_sub(skipped + 1)?)?;
        let start = start + written.len() - written.trim_start().len();
        (written.trim() == wanted).then(|| self.span(start..start + wanted.len()))
    }
}

/// The lines from `start` on, each with its offset and its line end.
pub(super) fn lines(text: &str, start: usize) -> impl Iterator<Item = (usize, &str)> {
    text.get(start..).unwrap_or_default().split_inclusive('\n').scan(start, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

fn advance(from: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(from, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        // These continue a character.
        0x80..=0xbf => (line, column),
        _ => (line, column + 1),
    })
}
