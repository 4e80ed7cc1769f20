//! What a command has found, and the formats in which it is told. The types here are the JSON.

mod github;
mod sarif;
mod source;
mod text;

use std::io::Write;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use serde::{Serialize, Serializer};
use serde_json::Value;

use self::source::Excerpt;
pub(super) use self::source::Source;
use super::output::print;
use crate::engine::Verdict;
use crate::manifest::File;
use crate::policy::{Finding, Json, Severity, redact};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    /// For people
    Text,
    /// For scripts
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// How text is arranged.
#[derive(Clone, Copy)]
pub(super) enum Grouping {
    ByObject,
    ByRule,
}

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Admitted = 0,
    Denied = 1,
    Unreadable = 2,
}

impl From<Outcome> for ExitCode {
    fn from(outcome: Outcome) -> Self {
        Self::from(outcome as u8)
    }
}

#[derive(Serialize)]
pub(super) struct Report {
    pub results: Vec<Judged>,
    pub errors: Vec<Unreadable>,
    /// How many documents were of other kinds.
    pub skipped: usize,
}

/// The verdict on one object.
#[derive(Serialize)]
pub(super) struct Judged {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    kind: String,
    namespace: String,
    name: String,
    pub allowed: bool,
    findings: Vec<Remark>,
    /// How many more findings there were.
    #[serde(skip_serializing_if = "is_zero")]
    omitted: usize,
}

/// A finding and its place.
#[derive(Serialize)]
struct Remark {
    rule: &'static str,
    #[serde(skip)]
    why: &'static str,
    #[serde(serialize_with = "as_word")]
    severity: Severity,
    field: String,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(flatten)]
    position: Option<Position>,
    #[serde(skip)]
    excerpt: Option<Excerpt>,
}

/// Both count from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Position {
    line: usize,
    column: usize,
}

/// Input that could not be read, and so was not judged.
#[derive(Serialize)]
pub(super) struct Unreadable {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(flatten)]
    position: Option<Position>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn as_word<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(severity.word())
}

impl Report {
    pub(super) fn print(&self, format: Format, grouping: Grouping) -> anyhow::Result<Outcome> {
        print(&match format {
            Format::Text => {
                let is_plain = AutoStream::choice(&std::io::stdout()) == ColorChoice::Never;
                let text = text::write(self, grouping);
                if is_plain { anstream::adapter::strip_str(&text).to_string() } else { text }
            }
            Format::Json => serde_json::to_string_pretty(self)? + "\n",
            Format::Sarif => format!("{:#}\n", sarif::log(self)),
            Format::Github => github::write(self),
        })?;
        Ok(self.outcome())
    }

    /// For a command whose output is something else: tells standard error, if there is cause.
    pub(super) fn print_aside(&self) -> Outcome {
        if !self.errors.is_empty() || self.remarks().next().is_some() {
            // There is nowhere left to report a failure to.
            let _ = anstream::stderr().write_all(text::write(self, Grouping::ByObject).as_bytes());
        }
        self.outcome()
    }

    fn outcome(&self) -> Outcome {
        if !self.errors.is_empty() {
            Outcome::Unreadable
        } else if self.results.iter().all(|judged| judged.allowed) {
            Outcome::Admitted
        } else {
            Outcome::Denied
        }
    }

    fn remarks(&self) -> impl Iterator<Item = (&Judged, &Remark)> {
        self.results.iter().flat_map(|judged| judged.findings.iter().map(move |r| (judged, r)))
    }

    fn summary(&self) -> String {
        let denied = self.results.iter().filter(|judged| !judged.allowed).count();
        let warnings = self.remarks().filter(|(_, r)| r.severity == Severity::Warning).count();
        let (objects, warnings) = (count(self.results.len(), "object"), count(warnings, "warning"));
        let mut summary = format!("{objects} checked: {denied} denied, {warnings}");
        if self.skipped > 0 {
            summary += &format!("; {} of other kinds skipped", self.skipped);
        }
        if !self.errors.is_empty() {
            summary += &format!("; {} in reading the input", count(self.errors.len(), "error"));
        }
        summary
    }
}

impl Judged {
    pub(super) fn new(object: &Value, verdict: Verdict, source: Option<&Source<'_>>) -> Self {
        Self {
            file: source.map(|source| source.file.name.clone()),
            kind: object.text("kind").to_owned(),
            namespace: object.namespace().to_owned(),
            name: object.name().to_owned(),
            allowed: verdict.allowed(),
            omitted: verdict.omitted,
            findings: verdict.findings.into_iter().map(|f| Remark::new(f, source)).collect(),
        }
    }

    pub(super) fn subject(&self) -> String {
        format!("{} {}/{}", self.kind, self.namespace, self.name)
    }
}

impl Remark {
    fn new(mut finding: Finding, source: Option<&Source<'_>>) -> Self {
        if source.is_some_and(|source| source.is_outdented(&finding.field)) {
            finding.hide_name();
        }
        let Finding { rule, severity, field, message, line, hint, .. } = finding;
        let (position, excerpt) = source
            .map(|source| match line {
                Some(line) => source.point_inside(&field, line),
                None => source.point_at(&field, rule),
            })
            .unzip();
        let placeholder = source.and_then(|source| source.placeholder_at(&field));
        Self {
            rule: rule.name,
            why: rule.why,
            severity,
            field: field.to_string(),
            message,
            hint: placeholder.map(str::to_owned).or(hint),
            position,
            excerpt: excerpt.flatten(),
        }
    }

    /// All but the rule and the place, for formats that take one piece of text.
    fn sentence(&self, about: &Judged) -> String {
        let Self { field, message, hint, .. } = self;
        with_hint(&format!("{}: {field}: {message}", about.subject()), hint.as_deref())
    }
}

impl Unreadable {
    pub(super) fn new(file: Option<&File>, message: String) -> Self {
        let message = redact(&message);
        Self { file: file.map(|file| file.name.clone()), message, hint: None, position: None }
    }

    pub(super) fn parts_of(file: &File) -> impl Iterator<Item = Self> {
        file.errors.iter().map(|error| Self {
            hint: error.hint.clone(),
            position: (error.line > 0)
                .then_some(Position { line: error.line, column: error.column }),
            ..Self::new(Some(file), error.message.clone())
        })
    }

    fn sentence(&self) -> String {
        with_hint(&self.message, self.hint.as_deref())
    }
}

fn with_hint(message: &str, hint: Option<&str>) -> String {
    printable(&hint.map_or_else(|| message.to_owned(), |hint| format!("{message}; {hint}")))
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `text` without what could move a terminal's cursor, end a line or reverse its direction.
pub(super) fn printable(text: &str) -> String {
    let replace = |c: char| match c {
        '\t' => ' ',
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(replace).collect()
}

/// A file's name as code hosts want it: from the working directory, which is the checkout.
fn from_checkout(file: &str) -> String {
    let (path, here) = (std::path::Path::new(file), std::env::current_dir().unwrap_or_default());
    let path = path.strip_prefix(here).unwrap_or(path);
    let path = path.strip_prefix(".").unwrap_or(path);
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
