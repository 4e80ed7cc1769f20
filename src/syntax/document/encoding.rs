//! The encodings that editors and shells save text in.

use super::source::Source;
use super::{Error, Fault};

/// Decodes UTF-8 or UTF-16, with or without a byte order mark, and drops the mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Error> {
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => Err(String::new()),
        // Without a mark, the first character tells: in YAML and JSON it is all but always ASCII.
        [0xff, 0xfe, ..] | [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, ..] => utf16(bytes, u16::from_be_bytes),
        _ => std::str::from_utf8(bytes).map(str::to_owned).map_err(|_| {
            bytes.utf8_chunks().next().map(|chunk| chunk.valid().to_owned()).unwrap_or_default()
        }),
    };
    text.map(without_mark).map(with_line_feeds).map_err(|readable| {
        let readable = without_mark(readable);
        let fault = Fault::new(readable.len(), "the text is neither UTF-8 nor UTF-16");
        Source::new(&readable).error(fault.hint("save the file as UTF-8"))
    })
}

/// The error is the text before the fault.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let Ok(character) = character else { return Err(text) };
        text.push(character);
    }
    if odd.is_empty() { Ok(text) } else { Err(text) }
}

fn without_mark(mut text: String) -> String {
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    text
}

/// YAML takes a lone carriage return for a line end, so positions must count it as one too.
fn with_line_feeds(text: String) -> String {
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}
