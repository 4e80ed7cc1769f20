//! Where a finding is in its file, and how much of that line may be shown.
//!
//! An excerpt holds one key and its value, and nothing else of the line. Comments and neighbours in
//! flow style or JSON are left out unread, so that only one value has to be judged safe.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::{Position, printable};
use crate::checks::secret::SECRET_REFERENCE;
use crate::engine::{Secrets, is_about_field_name};
use crate::manifest::{Manifest, Span};
use crate::policy::{FieldPath, Path, Rule, redact, without_credentials};

const MASK: &str = "***";
const LEFT_OUT: &str = "…";
/// How many characters of a key or a value are shown.
const LONGEST: usize = 100;
const DEEPEST_INDENT: usize = 40;

/// Annotations hold whole copies of the object, such as kubectl's last-applied.
const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");

/// A line, in three parts.
pub(super) struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

/// Finds the fields of one object in its file, and quotes them.
pub(crate) struct Quoter<'a> {
    object: &'a Value,
    manifest: &'a Manifest,
    secrets: OnceCell<Secrets<'a>>,
    spill: OnceCell<Option<usize>>,
}

impl<'a> Quoter<'a> {
    pub(crate) fn new(object: &'a Value, manifest: &'a Manifest) -> Self {
        Self { object, manifest, secrets: OnceCell::new(), spill: OnceCell::new() }
    }

    /// Whether `field` may be a line of a secret text that lacks its indentation.
    pub(super) fn is_outdented(&self, field: &FieldPath) -> bool {
        let is_after = |spill| self.manifest.locate_key(field).bytes.start >= spill;
        self.secrets().is_unknown(field) && self.spill().is_some_and(is_after)
    }

    /// Points at a line inside a field's text, and shows none of it.
    pub(super) fn point_inside(
        &self,
        field: &FieldPath,
        line: usize,
    ) -> (Position, Option<Excerpt>) {
        let text = self.value(field).and_then(Value::as_str).unwrap_or_default();
        (Position::from(&self.manifest.locate_line(field, text, line)), None)
    }

    /// Points at the field, or at the nearest thing to it that the file has.
    pub(super) fn point_at(&self, field: &FieldPath, rule: &Rule) -> (Position, Option<Excerpt>) {
        let shown = self.nearest(field);
        let key = self.has_key(&shown).then(|| self.manifest.locate_key(&shown));
        let value = self.manifest.locate(&shown);
        let scalar = self.value(&shown).filter(|v| !v.is_object() && !v.is_array());
        // What an unknown field holds could be anything, such as a misspelt key's password.
        let is_about_value = shown == *field && !is_about_field_name(rule);
        let (at, excerpt) = match (scalar.filter(|_| is_about_value), &key) {
            (Some(scalar), _) => {
                let is_secret = *rule == SECRET_REFERENCE || self.is_secret(field);
                let text =
                    if is_secret { Some(MASK.into()) } else { self.spelling(scalar, &value) };
                (&value, text.and_then(|text| self.with_value(key.as_ref(), &value, &text)))
            }
            (None, Some(key)) => (key, self.with_key(key)),
            (None, None) => (&value, None),
        };
        let excerpt = excerpt.filter(|_| !self.is_secret_key(&shown));
        (Position::from(at), excerpt)
    }

    fn value(&self, field: &FieldPath) -> Option<&'a Value> {
        field.find(self.object)
    }

    fn has_key(&self, field: &FieldPath) -> bool {
        !field.segments().is_empty() && self.value(&field.parent()).is_some_and(Value::is_object)
    }

    fn nearest(&self, field: &FieldPath) -> FieldPath {
        let mut present = field.clone();
        while !present.segments().is_empty() && !present.is_written_in(self.object) {
            present = present.parent();
        }
        // A list item or a document has no key of its own, so its first one stands for it.
        let members = self.value(&present).and_then(Value::as_object);
        let names = members.filter(|_| !self.has_key(&present)).into_iter().flat_map(|m| m.keys());
        let paths = names.map(|name| present.clone().join(&Path::root("").member(name).into()));
        paths.min_by_key(|path| self.manifest.locate_key(path).bytes.start).unwrap_or(present)
    }

    fn secrets(&self) -> &Secrets<'a> {
        self.secrets.get_or_init(|| Secrets::of(self.object))
    }

    fn is_secret(&self, field: &FieldPath) -> bool {
        let annotations = FieldPath::from(ANNOTATIONS);
        field.starts_with(&annotations)
            || annotations.starts_with(field)
            || self.secrets().hides_value(field)
    }

    /// Whether the field's name may be secret text. YAML makes a key of a command with `: ` in it,
    /// and of a file's line that lacks its indentation.
    pub(super) fn is_secret_key(&self, field: &FieldPath) -> bool {
        field.ends_in_secret()
            || self.has_key(field) && self.secrets().is_in_secret_field(&field.parent())
            || self.secrets().hides_name(field)
            || self.is_outdented(field)
    }

    /// Where the first unknown field starts that directly follows a secret block of text.
    fn spill(&self) -> Option<usize> {
        *self.spill.get_or_init(|| {
            let unknown = self.secrets().unknown();
            let starts: HashSet<_> =
                unknown.map(|field| self.manifest.locate_key(field).bytes.start).collect();
            let next = |block| {
                let rest = self.manifest.text().get(self.manifest.locate(block).bytes.end..)?;
                let (_, rest) = rest.split_once('\n')?;
                let is_filler =
                    |line: &&str| line.trim().is_empty() || line.trim().starts_with('#');
                let skipped: usize =
                    rest.split_inclusive('\n').take_while(is_filler).map(str::len).sum();
                Some(self.manifest.text().len() - rest.get(skipped..)?.trim_start().len())
            };
            self.secrets().blocks().filter_map(next).filter(|at| starts.contains(at)).min()
        })
    }

    /// A scalar as it is written, unless that would show credentials.
    fn spelling(&self, scalar: &Value, at: &Span) -> Option<String> {
        let masked = scalar.as_str().map(|text| redact(&without_credentials(text)));
        let masked = masked.filter(|masked| scalar != masked);
        masked.or_else(|| self.token(at).map(str::to_owned))
    }

    fn token(&self, at: &Span) -> Option<&'a str> {
        self.manifest.text().get(at.bytes.clone()).filter(|text| !text.starts_with(['{', '[']))
    }

    fn with_value(&self, key: Option<&Span>, value: &Span, text: &str) -> Option<Excerpt> {
        let labelled = key.filter(|key| key.line == value.line).and_then(|key| {
            let gap = self.manifest.text().get(key.bytes.end..value.bytes.start)?;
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
        let before = self.manifest.text().get(..at.bytes.start)?;
        let rest = before.trim_end_matches([' ', '\t', '-']);
        let margin = before.strip_prefix(rest)?;
        let is_whole = (rest.is_empty() || rest.ends_with('\n')) && margin.len() <= DEEPEST_INDENT;
        Some(if is_whole { printable(margin) } else { format!("{LEFT_OUT} ") })
    }

    /// Whether the line has more than a comment from here on.
    fn continues(&self, offset: usize) -> bool {
        let (before, rest) = self.manifest.text().split_at_checked(offset).unwrap_or_default();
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
