//! What a template gives, and from which of its lines.

#[derive(Default)]
pub(crate) struct Output {
    pub text: String,
    /// In the order of their offsets.
    pieces: Vec<Piece>,
}

struct Piece {
    offset: usize,
    line: usize,
    source: TextSource,
}

/// Where a piece of the output comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TextSource {
    Template,
    Data,
}

impl Output {
    /// The template's line from which the byte at `offset` came.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        let after = self.pieces.partition_point(|piece| piece.offset <= offset);
        self.pieces.get(after.saturating_sub(1)).map_or(1, |piece| piece.line)
    }

    /// Whether any of these bytes came from the data rather than from the template.
    pub(crate) fn is_computed(&self, bytes: std::ops::Range<usize>) -> bool {
        let first = self.pieces.partition_point(|piece| piece.offset <= bytes.start);
        let pieces = self.pieces.iter().skip(first.saturating_sub(1));
        let mut within = pieces.take_while(|piece| piece.offset < bytes.end);
        within.any(|piece| piece.source == TextSource::Data)
    }

    /// Appends text that can be traced.
    pub(super) fn push(&mut self, text: &str, line: usize, source: TextSource) {
        self.pieces.push(Piece { offset: self.text.len(), line, source });
        self.text.push_str(text);
    }
}
