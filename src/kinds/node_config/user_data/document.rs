//! Writes a cloud-config document.
//!
//! A YAML crate cannot do this, because cloud-init runs Jinja over the text before it parses it.
//! Quoting an expression would alter it, and a quote or line break in its value would break the
//! document. So a template is written as it is, inside a call of a macro that quotes the *result*.

use std::borrow::Cow;
use std::fmt::Write;

use crate::syntax::jinja::{self, Template};

const HEADER: &str = "#cloud-config\n";

/// Every escape of Python's `unicode_escape` is also one of YAML's. Jinja's `tojson` would not do:
/// it writes an emoji as two surrogates, which PyYAML does not join. The macro ends the line,
/// since `trim_blocks` takes the line break after `endcall`.
const JINJA_HEADER: &str = r#"## template: jinja
#cloud-config
{% macro yaml_string() %}
"{{ caller().encode("unicode_escape").decode() | replace('"', '\\"') }}"
{% endmacro %}
"#;

const INDENT: &str = "  ";

/// How many bytes cloud-init searches for a MIME header.
const SNIFFED: usize = 4096;

pub(super) enum Node<'a> {
    Bool(bool),
    /// Arrives byte for byte.
    Text(Cow<'a, str>),
    /// Arrives expanded.
    Template(Template<'a>),
    List(Vec<Node<'a>>),
    Map(Vec<(&'static str, Node<'a>)>),
}

impl<'a> Node<'a> {
    pub(super) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    /// Nothing if there are no items, as cloud-init's schema refuses empty lists.
    pub(super) fn list(items: impl IntoIterator<Item = Self>) -> Option<Self> {
        let items = Vec::from_iter(items);
        (!items.is_empty()).then_some(Self::List(items))
    }

    /// A map of those entries that have a value.
    pub(super) fn map(entries: impl IntoIterator<Item = (&'static str, Option<Self>)>) -> Self {
        Self::Map(entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
    }
}

pub(super) struct Document<'a> {
    pub root: Node<'a>,
    /// Must be set if there is a template in `root`.
    pub jinja: bool,
}

impl Document<'_> {
    pub(super) fn write(&self) -> String {
        let header = if self.jinja { JINJA_HEADER } else { HEADER };
        let mut writer = Writer { out: header.to_owned(), jinja: self.jinja };
        writer.node(&self.root, 0);
        let mut text = writer.out;
        if looks_like_mail(&text) && !text.is_ascii() {
            let padding = format!("# Keeps this from being read as MIME.{}\n", " ".repeat(SNIFFED));
            text.insert_str(header.len(), &padding);
        }
        text
    }
}

/// cloud-init gives such user data to a mail parser, which garbles all that is not ASCII.
fn looks_like_mail(text: &str) -> bool {
    const MARK: &[u8] = b"mime-version:";
    text.as_bytes().windows(MARK.len()).take(SNIFFED).any(|at| at.eq_ignore_ascii_case(MARK))
}

struct Writer {
    out: String,
    jinja: bool,
}

impl Writer {
    /// Starts where the cursor is, indents further lines to `depth`, and ends the last one.
    fn node(&mut self, node: &Node<'_>, depth: usize) {
        match node {
            Node::Bool(value) => self.line(if *value { "true" } else { "false" }),
            Node::Text(text) => self.text(text, depth),
            Node::Template(template) => self.template(template),
            Node::List(items) => {
                for item in items {
                    self.indent(depth);
                    self.out.push_str("- ");
                    self.node(item, depth + 1);
                }
            }
            Node::Map(entries) if entries.is_empty() => self.line("{}"),
            Node::Map(entries) => {
                for (key, value) in entries {
                    self.indent(depth);
                    self.out.push_str(key);
                    let nests = matches!(value, Node::List(_) | Node::Map(_));
                    self.out.push_str(if nests { ":\n" } else { ": " });
                    self.indent(depth + 1);
                    self.node(value, depth + 1);
                }
            }
        }
    }

    fn text(&mut self, text: &str, depth: usize) {
        if self.jinja && jinja::has_tag(text) {
            self.template(&Template::literal(text));
        } else if is_plain(text) {
            self.line(text);
        } else if fits_a_block(text) {
            self.block(text, depth);
        } else {
            self.quoted(text);
        }
    }

    fn template(&mut self, template: &Template<'_>) {
        let source = template.source();
        self.out.push_str("{% call yaml_string() %}");
        // Jinja's `trim_blocks` drops the first line break after a tag. This one is there to be
        // dropped, so that a line break at the start of the source survives.
        if source.contains('\n') {
            self.out.push('\n');
        }
        self.out.push_str(&source);
        self.line("{% endcall %}");
    }

    fn block(&mut self, text: &str, depth: usize) {
        self.out.push('|');
        // The parser would count white space at the start of the text as indentation.
        if text.starts_with([' ', '\t', '\n']) {
            let _ = write!(self.out, "{}", INDENT.len());
        }
        self.line(match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.ends_with('\n') => "+",
            Some(_) => "",
        });
        for line in text.lines() {
            if !line.is_empty() {
                self.indent(depth);
            }
            self.line(line);
        }
    }

    fn quoted(&mut self, text: &str) {
        self.out.push('"');
        for c in text.chars() {
            match c {
                '"' | '\\' => self.out.extend(['\\', c]),
                '\n' | '\r' | '\t' => self.out.extend(c.escape_default()),
                _ if is_printable(c) => self.out.push(c),
                _ => drop(write!(self.out, "\\u{:04x}", u32::from(c))),
            }
        }
        self.line("\"");
    }

    /// Indents, if the cursor is at the start of a line.
    fn indent(&mut self, depth: usize) {
        if self.out.ends_with('\n') {
            self.out.extend(std::iter::repeat_n(INDENT, depth));
        }
    }

    fn line(&mut self, text: &str) {
        self.out.push_str(text);
        self.out.push('\n');
    }
}

/// Whether YAML 1.1 reads `text`, unquoted, as that string. Numbers, dates and its other types
/// all start with something other than a letter, but for a few words.
fn is_plain(text: &str) -> bool {
    const WORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn fits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.trim().is_empty()
        && text.chars().all(|c| is_printable(c) || matches!(c, '\n' | '\t'))
}

/// Whether PyYAML takes `c` as it is, rather than refusing it or seeing a line break.
fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
