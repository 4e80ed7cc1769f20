//! Where a person has written an object and its fields. For what is rendered, that may be a patch,
//! a values file, a template, or the object that delivers it.

use std::path::Path as FilePath;
use std::sync::Arc;

use serde_json::Value;

use super::{File, Manifest, input};
use crate::engine::batch::Provenance;
use crate::policy::{FieldPath, Path, Segment};

/// A shorter value is too common to be recognised without its key.
const SHORTEST_TELLING_VALUE: usize = 4;

/// Where an object is.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub file: &'a File,
    pub manifest: &'a Manifest,
    files: &'a [File],
    trace: &'a Trace,
}

/// How a file has come about.
#[derive(Clone, Default)]
pub(super) enum Making {
    #[default]
    Written,
    Rendered {
        /// The indexes of the files that went into it, patches first.
        sources: Vec<usize>,
        template: Option<Passage>,
    },
}

/// What leads from the objects of a bundle back to the lines that decide them.
#[derive(Default)]
pub(super) struct Trace {
    /// Values files, kustomizations and the deliverer. One that overrides another comes before it.
    pub settings: Vec<Passage>,
    /// The lines of its inputs that the change edits, this side's first.
    pub edits: Vec<Line>,
}

/// A file, or one object in it.
#[derive(Clone)]
pub(super) struct Passage {
    pub file: String,
    first_line: usize,
    pub text: Arc<str>,
}

/// A line that is neither blank nor a comment. Its text may be secret, and is never shown.
#[derive(Clone)]
pub(super) struct Line {
    pub file: String,
    number: usize,
    text: String,
}

/// A line of a file, from 1.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Spot {
    pub file: String,
    pub line: usize,
}

impl AsRef<str> for Place<'_> {
    fn as_ref(&self) -> &str {
        &self.file.name
    }
}

impl Provenance for Place<'_> {
    fn source_file(&self) -> &str {
        &self.of_field(&FieldPath::default()).file.name
    }

    fn has_swallowed_ours(&self) -> bool {
        self.manifest.has_swallowed_ours()
    }
}

impl Making {
    pub(super) fn unknown() -> Self {
        Self::Rendered { sources: Vec::new(), template: None }
    }
}

impl<'a> Place<'a> {
    /// The documents of those `files` that have these indexes.
    pub(super) fn all_in(
        files: &'a [File],
        indexes: &'a [usize],
        trace: &'a Trace,
    ) -> impl Iterator<Item = Self> {
        let chosen = indexes.iter().filter_map(move |index| files.get(*index));
        chosen.flat_map(move |file| {
            file.objects.iter().map(move |manifest| Self { file, manifest, files, trace })
        })
    }

    pub(super) fn nth(
        files: &'a [File],
        file: usize,
        manifest: usize,
        trace: &'a Trace,
    ) -> Option<Self> {
        let file = files.get(file)?;
        Some(Self { file, manifest: file.objects.get(manifest)?, files, trace })
    }

    /// The manifest in which a person wrote this field, or else the rest of the object. For what is
    /// not rendered from manifests, that is this one.
    pub(crate) fn of_field(self, field: &FieldPath) -> Self {
        self.with_value_of(field).or(self.sources().pop()).unwrap_or(self)
    }

    /// The source that gives the field its value just as it is rendered.
    fn with_value_of(self, field: &FieldPath) -> Option<Self> {
        let mut sources = self.sources();
        // A patch repeats the name only to say which object it changes.
        if sources.is_empty() || field.starts_with(&Path::root("metadata.name").into()) {
            return sources.pop();
        }
        let rendered = self.manifest.object.unpack();
        let value = field.find(&rendered)?;
        sources
            .into_iter()
            .find(|source| field.find(&source.manifest.object.unpack()) == Some(value))
    }

    /// The patches and the resource from which this object is rendered, in that order.
    fn sources(self) -> Vec<Self> {
        let all = Self::all_in(self.files, self.file.sources(), self.trace);
        let mut alike =
            Vec::from_iter(all.filter(|source| source.manifest.kind == self.manifest.kind));
        let likeness = |source: &Self| likeness(&source.manifest.name, &self.manifest.name);
        let best = alike.iter().filter_map(likeness).max();
        alike.retain(|source| best.is_some() && likeness(source) == best);
        alike
    }

    /// Where a field is set, if that is in no manifest of the object.
    pub(crate) fn setting_of(self, field: &FieldPath) -> Option<Spot> {
        let Making::Rendered { template, .. } = &self.file.making else { return None };
        if self.with_value_of(field).is_some() {
            return None;
        }
        let rendered = self.manifest.object.unpack();
        let value = field.find(&rendered).and_then(as_text);
        let in_template = template.as_ref().and_then(|it| it.line_of(field, &self.manifest.kind));
        let source = self.sources().pop().map(|source| source.manifest.object.unpack());
        let written = source.as_ref().and_then(|source| field.find(source)?.as_str());
        let expression = written.or(in_template.as_ref().map(Line::value)).unwrap_or_default();
        let is_literal = in_template.is_some() && value.as_deref() == Some(expression);
        let set = value.filter(|_| !is_literal).and_then(|value| {
            let lines = self.trace.settings.iter().flat_map(|passage| passage.lines(|_| true));
            best_line(lines, &value, expression, last_key(field))
        });
        let deliverer =
            || self.trace.settings.first().filter(|_| source.is_none()).map(Passage::start);
        set.or(in_template).map(Spot::from).or_else(deliverer)
    }

    /// The line whose edit has changed a field, or has added or removed the whole object.
    pub(crate) fn cause_of(self, field: &FieldPath) -> Spot {
        let edits = &self.trace.edits;
        let set = self.setting_of(field);
        let source = self.of_field(field);
        let written =
            Spot { file: source.file.name.clone(), line: source.manifest.locate_key(field).line };
        let is_edited = match &set {
            Some(set) => edits.iter().any(|line| line.file == set.file && line.number == set.line),
            None => edits.iter().any(|line| line.file == written.file),
        };
        let is_in_place =
            matches!(self.file.making, Making::Written) && !field.segments().is_empty();
        if is_edited || is_in_place {
            return set.unwrap_or(written);
        }
        let rendered = self.manifest.object.unpack();
        let value =
            field.find(&rendered).and_then(as_text).unwrap_or(self.manifest.name.to_string());
        let is_part = |line: &&Line| !line.value().is_empty() && value.contains(line.value());
        let edited = edits.iter().find(is_part).or(edits.first());
        edited.cloned().map(Spot::from).or(set).unwrap_or(written)
    }
}

/// How much of a rendered name a written one explains, if it can have become that. An overlay may
/// put a prefix and a suffix around it, and a variable may stand for anything.
fn likeness(written: &str, rendered: &str) -> Option<usize> {
    let mut pieces = written.split("${");
    let first = pieces.next();
    let after_variables = pieces.map(|piece| piece.split_once('}').map_or("", |(_, rest)| rest));
    let mut fixed = first.into_iter().chain(after_variables);
    fixed.try_fold(0, |length, piece| rendered.contains(piece).then_some(length + piece.len()))
}

/// The line that most likely sets `value`. `expression` is what a manifest or a template has in its
/// place, and names the variables that it is made of.
fn best_line(
    lines: impl Iterator<Item = Line>,
    value: &str,
    expression: &str,
    key: &str,
) -> Option<Line> {
    let is_computed = expression.contains("${") || expression.contains("{{");
    let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names = Vec::from_iter(names.filter(|name| is_computed && !name.is_empty()));
    let rank = |line: &Line| {
        let is_same = line.value() == value;
        if names.contains(&line.key()) && !line.value().is_empty() && value.contains(line.value()) {
            Some(0)
        } else if is_same && line.key() == key {
            Some(1)
        } else if names.iter().any(|name| *name == line.key()) && expression.contains("${") {
            Some(2)
        } else {
            let is_telling = value.len() >= SHORTEST_TELLING_VALUE || line.key() == "value";
            (is_same && is_telling).then_some(3)
        }
    };
    let ranked = lines.filter_map(|line| Some((rank(&line)?, line)));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, line)| line)
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn keys(field: &FieldPath) -> impl DoubleEndedIterator<Item = &str> {
    field.segments().iter().filter_map(|segment| match segment {
        Segment::Field(name) | Segment::Key(name) | Segment::Hidden(name) => Some(&**name),
        Segment::Index(_) => None,
    })
}

fn last_key(field: &FieldPath) -> &str {
    keys(field).next_back().unwrap_or_default()
}

impl Passage {
    /// `real` must lie in its repository.
    pub(super) fn of_file(name: String, real: &FilePath) -> Self {
        Self { file: name, first_line: 1, text: input::read_text(real).unwrap_or_default().into() }
    }

    /// For an object that is rendered from a template, this is the template.
    pub(super) fn of_object(place: Place<'_>) -> Option<Self> {
        if let Making::Rendered { template, .. } = &place.file.making {
            return template.clone();
        }
        let span = place.manifest.locate(&FieldPath::default());
        let text = place.manifest.text().get(span.bytes)?.into();
        Some(Self { file: place.file.name.clone(), first_line: span.line, text })
    }

    /// Those of its lines that `is_wanted` takes.
    pub(super) fn lines(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Line> {
        let numbered = self.text.lines().zip(self.first_line..);
        let says_something = |text: &str| !matches!(text.trim().chars().next(), None | Some('#'));
        let wanted = numbered
            .filter(move |(text, _)| says_something(text) && *text != "---" && is_wanted(text));
        wanted.map(|(text, number)| Line { file: self.file.clone(), number, text: text.to_owned() })
    }

    fn start(&self) -> Spot {
        Spot { file: self.file.clone(), line: self.first_line }
    }

    /// The line of a template that has as much of the field's path as any, in an object of this kind.
    fn line_of(&self, field: &FieldPath, kind: &str) -> Option<Line> {
        let lines = Vec::from_iter(self.lines(|_| true));
        let is_start = |line: &Line| line.text.starts_with("kind:") && line.value() == kind;
        let mut rest = lines.iter().skip(lines.iter().position(is_start).unwrap_or_default());
        let first = rest.next()?;
        let found = keys(field).map_while(|key| rest.find(|line| line.key() == key));
        Some(found.last().unwrap_or(first).clone())
    }
}

impl Line {
    /// What stands before the colon of `key: value`, or the equals sign of `KEY=value`.
    fn key(&self) -> &str {
        let text = self.text.trim_start_matches([' ', '\t', '-']);
        text.split([':', '=']).next().unwrap_or_default().trim_matches(['"', '\''])
    }

    fn value(&self) -> &str {
        let text = self.text.trim_start_matches([' ', '\t', '-']);
        let text = text.split(" #").next().unwrap_or_default();
        let value = text.split_once(": ").or(text.split_once('=')).map_or(text, |(_, value)| value);
        value.trim().trim_end_matches(',').trim_matches(['"', '\''])
    }
}

impl From<Line> for Spot {
    fn from(line: Line) -> Self {
        Self { file: line.file, line: line.number }
    }
}
