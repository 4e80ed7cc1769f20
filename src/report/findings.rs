//! From a verdict to its findings as they are reported, each with its place in the files.

use serde_json::Value;

use super::source::Quoter;
use super::{ObjectResult, Position, RelatedPlace, ReportedFinding, printable, with_hint};
use crate::engine::Verdict;
use crate::manifest::{Place, RepeatedKey, Spot};
use crate::policy::{Confidence, FieldPath, Finding, Json, Related, Severity, rules};
use crate::syntax::envsubst::plain_text;

rules! {
    /// Of a key that is given twice, kubectl keeps only the last, in silence. A forgotten `---`
    /// loses a whole object in that way.
    DUPLICATE_KEY = deny "duplicate-key";
}

/// Finds another object among the files.
type Locate<'a> = dyn Fn(&Related) -> Option<Place<'a>> + 'a;

impl ObjectResult {
    pub(crate) fn new(
        object: &Value,
        verdict: Verdict,
        place: Option<Place<'_>>,
        locate: &Locate<'_>,
    ) -> Self {
        let file = place.map(|place| place.of_field(&FieldPath::default()).file.name.clone());
        let allowed = verdict.allowed();
        let mut findings = match place {
            Some(place) => in_their_manifests(verdict.findings, place, file.as_deref(), locate),
            None => {
                let report = |finding| ReportedFinding::new(finding, None, locate);
                verdict.findings.into_iter().map(report).collect()
            }
        };
        findings.shrink_to_fit();
        Self {
            file,
            kind: object.text("kind").to_owned(),
            namespace: plain_text(object.namespace()),
            name: plain_text(object.name()),
            api_version: object.text("apiVersion").into(),
            uid: object.uid().into(),
            deleted: false,
            allowed,
            omitted: verdict.omitted,
            findings,
            variables: Vec::new(),
        }
    }

    /// Adds a finding for each key that is given twice.
    pub(crate) fn with_repeats(mut self, place: Place<'_>) -> Self {
        for key in place.manifest.repeats() {
            self.allowed &= !key.loses_value;
            self.findings.push(self.repeat_finding(key, place));
        }
        self
    }

    fn repeat_finding(&self, key: RepeatedKey, place: Place<'_>) -> ReportedFinding {
        let RepeatedKey { mut field, first, loses_value } = key;
        let last = place.manifest.locate_key(&field);
        let is_at_root = field.segments().len() == 1;
        let hint = if is_at_root { "is a `---` missing?" } else { "merge the two" };
        if Quoter::new(&place.manifest.object.unpack(), place.manifest).is_secret_key(&field) {
            field.hide_last();
        }
        let earlier = RelatedPlace {
            file: Some(place.file.name.clone()),
            kind: self.kind.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            field: field.to_string(),
            message: "first given here",
            position: Some(Position::from(&first)),
        };
        ReportedFinding {
            rule: (&DUPLICATE_KEY).into(),
            severity: if loses_value { Severity::Error } else { Severity::Warning },
            confidence: if loses_value { Confidence::Certain } else { Confidence::Doubtful },
            would_deny: false,
            is_waived: false,
            field: field.to_string(),
            message: "is given twice, and only the last counts".to_owned(),
            hint: Some(hint.to_owned()),
            file: None,
            position: Some(Position::from(&last)),
            excerpt: None,
            related: vec![earlier],
        }
    }

    pub(crate) fn deleted(self) -> Self {
        Self { deleted: true, ..self }
    }

    pub(crate) fn subject(&self) -> String {
        let operation = if self.deleted { "deleted " } else { "" };
        format!("{operation}{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// Places each finding in the manifest in which its field is written. A finding names its file only
/// if that is not `object_file`.
fn in_their_manifests(
    findings: Vec<Finding>,
    object: Place<'_>,
    object_file: Option<&str>,
    locate: &Locate<'_>,
) -> Vec<ReportedFinding> {
    let placed = findings.into_iter().map(|finding| (object.of_field(&finding.field), finding));
    let placed = Vec::from_iter(placed);
    let mut reported = Vec::new();
    // The findings that lie in one manifest share the work of quoting from it.
    for part in placed.chunk_by(|(a, _), (b, _)| std::ptr::eq(a.manifest, b.manifest)) {
        let Some((source, _)) = part.first() else { continue };
        let written = source.manifest.object.unpack();
        let quoter = Quoter::new(&written, source.manifest);
        let other_file = Some(&*source.file.name).filter(|name| Some(*name) != object_file);
        reported.extend(part.iter().map(|(_, finding)| {
            let quoted = ReportedFinding::new(finding.clone(), Some(&quoter), locate);
            match object.setting_of(&finding.field) {
                // There is no telling what else is secret in a values file, so none of it is quoted.
                Some(Spot { file, line }) => ReportedFinding {
                    file: Some(file).filter(|name| Some(name.as_str()) != object_file),
                    position: Some(Position { line, column: 1 }),
                    excerpt: None,
                    ..quoted
                },
                None => ReportedFinding { file: other_file.map(str::to_owned), ..quoted },
            }
        }));
    }
    reported
}

impl RelatedPlace {
    fn new(related: Related, locate: &Locate<'_>) -> Self {
        let place = locate(&related).map(|place| place.of_field(&related.field));
        let Related { resource, namespace, name, field, note } = related;
        let span = place.map(|place| place.manifest.locate(&field));
        Self {
            file: place.map(|place| place.file.name.clone()),
            kind: resource.kind.to_owned(),
            namespace,
            name,
            field: field.to_string(),
            message: note,
            position: span.as_ref().map(Position::from),
        }
    }

    pub(super) fn sentence(&self) -> String {
        let Self { kind, namespace, name, field, message, .. } = self;
        printable(&format!("{kind} {namespace}/{name}: {field}: {message}"))
    }
}

impl ReportedFinding {
    fn new(mut finding: Finding, source: Option<&Quoter<'_>>, locate: &Locate<'_>) -> Self {
        if source.is_some_and(|source| source.is_outdented(&finding.field)) {
            finding.hide_name();
        }
        let pointer = source.map(|source| match finding.line {
            Some(line) => source.point_inside(&finding.field, line),
            None => source.point_at(&finding.field, &finding.rule),
        });
        let (position, excerpt) = pointer.unzip();
        let related = finding.related.into_iter().map(|other| RelatedPlace::new(other, locate));
        Self {
            rule: finding.rule,
            severity: finding.severity,
            confidence: finding.confidence,
            would_deny: finding.would_deny,
            is_waived: finding.is_waived,
            field: finding.field.to_string(),
            message: finding.message,
            hint: finding.hint,
            file: None,
            position,
            excerpt: excerpt.flatten(),
            related: related.collect(),
        }
    }

    pub(super) fn file<'a>(&'a self, about: &'a ObjectResult) -> Option<&'a str> {
        self.file.as_deref().or(about.file.as_deref())
    }

    /// All but the rule and the place, for formats that take one piece of text.
    pub(super) fn sentence(&self, about: &ObjectResult) -> String {
        let Self { field, message, hint, .. } = self;
        with_hint(&format!("{}: {field}: {message}", about.subject()), hint.as_deref())
    }
}
