//! Where a finding is in its file, and how much of that line may be shown.
//!
//! An excerpt holds one key and its value, and nothing else of the line. Comments and neighbours in
//! flow style or JSON are left out unread, so that only one value has to be judged safe.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::{Position, printable};
use crate::kinds::common::secret::SECRET_REFERENCE;
use crate::manifest::{self, File, Manifest, Span};
use crate::policy::{FieldPath, Path, Rule, without_credentials};

const MASK: &str = "***";
const LEFT_OUT: &str = "…";
/// In characters, of a key or a value.
const LONGEST: usize = 100;
const DEEPEST_INDENT: usize = 40;

/// Of every kind. Annotations hold whole copies of the object, such as kubectl's last-applied.
const ALWAYS_SECRET: &[&str] = &["metadata.annotations"];

/// A line, in three parts.
pub(super) struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

/// An object as its file has it.
pub(in crate::cli) struct Source<'a> {
    pub(super) file: &'a File,
    manifest: &'a Manifest,
    secret_fields: &'static [&'static str],
    /// An alias can put a secret in any field.
    secret_values: OnceCell<HashSet<&'a str>>,
}

impl<'a> Source<'a> {
    pub(in crate::cli) fn new(
        file: &'a File,
        manifest: &'a Manifest,
        secret_fields: &'static [&'static str],
    ) -> Self {
        Self { file, manifest, secret_fields, secret_values: OnceCell::new() }
    }

    pub(super) fn placeholder_at(&self, field: &FieldPath) -> Option<&'static str> {
        manifest::placeholder(self.value(field)?.as_str()?)
    }

    /// Points at a line inside a field's text, and shows none of it.
    pub(super) fn point_inside(
        &self,
        field: &FieldPath,
        line: usize,
    ) -> (Position, Option<Excerpt>) {
        let at = self.manifest.locate_line(field, line);
        (Position { line: at.line, column: at.column }, None)
    }

    /// Points at the field, or at the nearest thing to it that the file has.
    pub(super) fn point_at(&self, field: &FieldPath, rule: &Rule) -> (Position, Option<Excerpt>) {
        let shown = self.nearest(field);
        let key = self.has_key(&shown).then(|| self.manifest.locate_key(&shown));
        let value = self.manifest.locate(&shown);
        let scalar = self.value(&shown).filter(|v| !v.is_object() && !v.is_array());
        // What an unknown field holds could be anything, such as a misspelt key's password.
        let is_about_value = shown == *field && rule.name != "unknown-field";
        let (at, excerpt) = match (scalar.filter(|_| is_about_value), &key) {
            (Some(scalar), _) => {
                let is_secret = *rule == SECRET_REFERENCE || self.is_secret(field, scalar);
                let text =
                    if is_secret { Some(MASK.into()) } else { self.spelling(scalar, &value) };
                (&value, text.and_then(|text| self.with_value(key.as_ref(), &value, &text)))
            }
            (None, Some(key)) => (key, self.with_key(key)),
            (None, None) => (&value, None),
        };
        let excerpt = excerpt.filter(|_| !shown.ends_in_value());
        (Position { line: at.line, column: at.column }, excerpt)
    }

    fn value(&self, field: &FieldPath) -> Option<&'a Value> {
        field.find(&self.manifest.object)
    }

    fn has_key(&self, field: &FieldPath) -> bool {
        !field.segments().is_empty() && self.value(&field.parent()).is_some_and(Value::is_object)
    }

    fn nearest(&self, field: &FieldPath) -> FieldPath {
        let mut present = field.clone();
        while !present.segments().is_empty() && !present.is_written_in(&self.manifest.object) {
            present = present.parent();
        }
        // A list item or a document has no key of its own, so its first one stands for it.
        let members = self.value(&present).and_then(Value::as_object);
        let names = members.filter(|_| !self.has_key(&present)).into_iter().flat_map(|m| m.keys());
        let paths = names.map(|name| present.clone().join(&Path::root("").member(name).into()));
        paths.min_by_key(|path| self.manifest.locate_key(path).bytes.start).unwrap_or(present)
    }

    fn is_secret(&self, field: &FieldPath, value: &Value) -> bool {
        let field = field.without_indexes();
        // Text in place of a block, as in `bmc: admin:password`, may be any part of that block.
        let overlaps = |secret: &&str| {
            let secret = FieldPath::from(Path::root(secret));
            field.starts_with(&secret) || secret.starts_with(&field)
        };
        self.secret_fields.iter().chain(ALWAYS_SECRET).any(overlaps)
            || value.as_str().is_some_and(|text| self.secret_values().contains(text))
    }

    fn secret_values(&self) -> &HashSet<&'a str> {
        fn collect<'v>(value: &'v Value, fields: &str, found: &mut HashSet<&'v str>) {
            let (name, rest) = fields.split_once('.').unwrap_or((fields, ""));
            match value {
                Value::Array(items) => items.iter().for_each(|item| collect(item, fields, found)),
                Value::String(text) if fields.is_empty() && !text.is_empty() => {
                    found.insert(text);
                }
                _ => value.get(name).into_iter().for_each(|member| collect(member, rest, found)),
            }
        }
        self.secret_values.get_or_init(|| {
            let mut found = HashSet::new();
            self.secret_fields.iter().for_each(|f| collect(&self.manifest.object, f, &mut found));
            found
        })
    }

    /// A scalar as it is written, unless that would show credentials.
    fn spelling(&self, scalar: &Value, at: &Span) -> Option<String> {
        let masked = scalar.as_str().map(without_credentials).filter(|masked| scalar != masked);
        masked.or_else(|| self.token(at).map(str::to_owned))
    }

    fn token(&self, at: &Span) -> Option<&'a str> {
        self.file.text.get(at.bytes.clone()).filter(|text| !text.starts_with(['{', '[']))
    }

    fn with_value(&self, key: Option<&Span>, value: &Span, text: &str) -> Option<Excerpt> {
        let labelled = key.filter(|key| key.line == value.line).and_then(|key| {
            let gap = self.file.text.get(key.bytes.end..value.bytes.start)?;
            let gap = if gap == ":" { ":" } else { ": " };
            Some(format!("{}{}{gap}", self.margin(key)?, clipped(self.token(key)?)))
        });
        let before = labelled.or_else(|| self.margin(value))?;
        let after =
            if self.continues(value.bytes.end) { format!(" {LEFT_OUT}") } else { "".into() };
        Some(Excerpt { before, marked: clipped(text), after })
    }

    fn with_key(&self, key: &Span) -> Option<Excerpt> {
        let has_more = self.continues(key.bytes.end + ":".len());
        let after = if has_more { format!(": {LEFT_OUT}") } else { ":".to_owned() };
        Some(Excerpt { before: self.margin(key)?, marked: clipped(self.token(key)?), after })
    }

    /// The start of the line, if that is only indentation and dashes.
    fn margin(&self, at: &Span) -> Option<String> {
        let before = self.file.text.get(..at.bytes.start)?;
        let rest = before.trim_end_matches([' ', '\t', '-']);
        let margin = before.strip_prefix(rest)?;
        let is_whole = (rest.is_empty() || rest.ends_with('\n')) && margin.len() <= DEEPEST_INDENT;
        Some(if is_whole { printable(margin) } else { format!("{LEFT_OUT} ") })
    }

    /// Whether the line has more than a comment from here on.
    fn continues(&self, offset: usize) -> bool {
        let (before, rest) = self.file.text.split_at_checked(offset).unwrap_or_default();
        let next = rest.chars().find(|c| !matches!(c, ' ' | '\t' | ','));
        !before.ends_with('\n') && next.is_some_and(|c| !matches!(c, '\r' | '\n' | '#'))
    }
}

/// The start of the first line.
fn clipped(text: &str) -> String {
    let text = text.trim_end();
    let start: String = text.lines().next().unwrap_or_default().chars().take(LONGEST).collect();
    printable(&start) + if start.len() < text.len() { LEFT_OUT } else { "" }
}
