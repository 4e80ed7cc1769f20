//! What a command has found, and the formats in which it is told. The types here are the JSON.

mod findings;
mod github;
pub(crate) mod guard;
pub(crate) mod output;
pub(crate) mod plan;
pub(crate) mod policy_report;
mod sarif;
mod sheet;
mod source;
pub(crate) mod status;
mod text;

use std::collections::BTreeMap;
use std::io::Write;
use std::process::ExitCode;

use serde::{Serialize, Serializer};

pub(crate) use self::sheet::{Cell, CellColumn};
use self::source::Excerpt;
use crate::manifest::{File, Span};
use crate::policy::{Confidence, RuleRef, Severity, redact};
use crate::report::output::{print, print_documents, print_json, print_styled};
use crate::syntax::text::first_few;

/// The summary names no more skipped kinds than this, so that it stays short.
const MOST_KINDS_NAMED: usize = 12;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    Text,
    /// For scripts
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// PolicyReports of wgpolicyk8s.io, for kubectl apply
    Policyreport,
}

/// How text is arranged.
#[derive(Clone, Copy)]
pub(crate) enum Grouping {
    ByObject,
    ByRule,
}

#[derive(Clone, Copy)]
pub(crate) enum ExitStatus {
    Admitted = 0,
    Denied = 1,
    Unreadable = 2,
}

impl From<ExitStatus> for ExitCode {
    fn from(outcome: ExitStatus) -> Self {
        Self::from(outcome as u8)
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Report {
    pub results: Vec<ObjectResult>,
    pub errors: Vec<Unreadable>,
    /// How many documents were of other kinds.
    pub skipped: usize,
    #[serde(rename = "skippedKinds", skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped_kinds: BTreeMap<String, usize>,
    /// What may be ours, and has not been checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// What the reader should know, and what is no fault.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// How many of the skipped objects describe machines.
    #[serde(rename = "skippedMachineObjects", skip_serializing_if = "is_zero")]
    pub skipped_machine_objects: usize,
    /// This and the next are only known of a cluster.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<guard::GuardedCluster>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub consents: Vec<guard::StandingConsent>,
    /// Whether a skipped machine object, a note and a warning that is not waived are failures.
    #[serde(skip)]
    pub is_strict: bool,
}

/// The verdict on one object.
#[derive(Serialize)]
pub(crate) struct ObjectResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    kind: String,
    namespace: String,
    name: String,
    #[serde(skip)]
    api_version: Box<str>,
    #[serde(skip)]
    uid: Box<str>,
    /// Whether this is about its deletion. Its places are then in the old files.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    pub allowed: bool,
    findings: Vec<ReportedFinding>,
    /// How many more findings there were.
    #[serde(skip_serializing_if = "is_zero")]
    omitted: usize,
    /// The variables that kept some of its values from being judged.
    #[serde(skip)]
    pub variables: Vec<String>,
}

/// A finding and its place.
#[derive(Serialize)]
struct ReportedFinding {
    #[serde(serialize_with = "by_name")]
    rule: RuleRef,
    #[serde(serialize_with = "severity_word")]
    severity: Severity,
    #[serde(serialize_with = "confidence_word")]
    confidence: Confidence,
    /// Whether it is a warning only because of `mode: warn`.
    #[serde(rename = "wouldDeny", skip_serializing_if = "std::ops::Not::not")]
    would_deny: bool,
    #[serde(rename = "waived", skip_serializing_if = "std::ops::Not::not")]
    is_waived: bool,
    field: String,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// The file that holds the field, if that is not the object's own, as with a patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(flatten)]
    position: Option<Position>,
    #[serde(skip)]
    excerpt: Option<Excerpt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<RelatedPlace>,
}

/// A field of another object that is involved in a finding.
#[derive(Serialize)]
struct RelatedPlace {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    kind: String,
    namespace: String,
    name: String,
    field: String,
    message: &'static str,
    #[serde(flatten)]
    position: Option<Position>,
}

/// A place in a file. The line and the column count from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Position {
    line: usize,
    column: usize,
}

impl From<&Span> for Position {
    fn from(span: &Span) -> Self {
        Self { line: span.line, column: span.column }
    }
}

/// Input that could not be read, and so was not judged.
#[derive(Serialize)]
pub(crate) struct Unreadable {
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

fn by_name<S: Serializer>(rule: &RuleRef, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&rule.name)
}

fn confidence_word<S: Serializer>(value: &Confidence, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(value.word())
}

fn severity_word<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(severity.word())
}

impl Report {
    pub(crate) fn print(&self, format: Format, grouping: Grouping) -> anyhow::Result<ExitStatus> {
        match format {
            Format::Text => print_styled(text::write(self, grouping))?,
            Format::Json => print_json(self)?,
            Format::Sarif => print_json(&sarif::log(self)?)?,
            Format::Github => print(&github::write(self))?,
            Format::Policyreport => {
                print_documents(&self.policy_reports())?;
                self.errors.iter().for_each(|error| eprintln!("error: {}", error.sentence()));
            }
        }
        Ok(self.outcome())
    }

    /// Prints the report to standard error, unless it has nothing to say. It is for a command whose
    /// output is something else.
    pub(crate) fn print_aside(&self) -> ExitStatus {
        let has_findings = self.findings().next().is_some();
        if has_findings || !self.errors.is_empty() || !self.unchecked.is_empty() {
            let text = String::from_iter(text::write(self, Grouping::ByObject));
            // There is nowhere left to report a failure to.
            let _ = anstream::stderr().write_all(text.as_bytes());
        }
        self.outcome()
    }

    fn outcome(&self) -> ExitStatus {
        if !self.errors.is_empty() {
            ExitStatus::Unreadable
        } else if self.is_strict && !self.is_clean() {
            ExitStatus::Denied
        } else if self.results.iter().all(|judged| judged.allowed) {
            ExitStatus::Admitted
        } else {
            ExitStatus::Denied
        }
    }

    fn is_clean(&self) -> bool {
        self.unchecked.is_empty()
            && self.skipped_machine_objects == 0
            && self.findings().all(|(_, finding)| finding.is_waived)
    }

    fn findings(&self) -> impl Iterator<Item = (&ObjectResult, &ReportedFinding)> {
        self.results.iter().flat_map(|judged| judged.findings.iter().map(move |r| (judged, r)))
    }

    pub(crate) fn summary(&self) -> String {
        let denied = self.results.iter().filter(|judged| !judged.allowed).count();
        let warnings = self.findings().filter(|(_, r)| r.severity == Severity::Warning).count();
        let objects = count(self.results.len(), "object");
        let warnings = count(warnings, "warning");
        let mut summary = format!("{objects} checked: {denied} denied, {warnings}");
        if self.skipped > 0 {
            summary += &format!("; {} of other kinds skipped", self.skipped);
        }
        if !self.skipped_kinds.is_empty() {
            summary += &format!(" ({})", self.commonest_skipped_kinds());
        }
        if self.skipped_machine_objects > 0 {
            summary +=
                &format!("; {} not judged", count(self.skipped_machine_objects, "machine object"));
        }
        if !self.unchecked.is_empty() {
            summary += &format!("; {} on what is not checked", count(self.unchecked.len(), "note"));
        }
        if !self.errors.is_empty() {
            summary += &format!("; {} in reading the input", count(self.errors.len(), "error"));
        }
        summary
    }

    fn commonest_skipped_kinds(&self) -> String {
        let mut kinds = Vec::from_iter(&self.skipped_kinds);
        kinds.sort_by_key(|(_, number)| std::cmp::Reverse(**number));
        let counted = kinds.iter().map(|(kind, number)| format!("{number} {}", printable(kind)));
        first_few(&Vec::from_iter(counted), MOST_KINDS_NAMED)
    }
}

impl Unreadable {
    pub(crate) fn new(file: Option<&File>, message: String) -> Self {
        let message = redact(&message);
        Self { file: file.map(|file| file.name.clone()), message, hint: None, position: None }
    }

    pub(crate) fn parts_of(file: &File) -> impl Iterator<Item = Self> {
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
pub(crate) fn printable(text: &str) -> String {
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
    let path = std::path::Path::new(file);
    let path = path.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(path);
    let path = path.strip_prefix(".").unwrap_or(path);
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
