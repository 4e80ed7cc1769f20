//! From raw JSON to a kind's typed spec, reporting what does not fit instead of failing.

mod metadata;
#[cfg(test)]
mod tests;
mod unknown;
mod upstream;

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde_json::Value;

use unknown::Shapes;
pub(super) use upstream::drop_repeats;

use crate::apis::schema;
use crate::policy::{
    Caller, Confidence, FieldPath, Finding, Findings, Json, Mismatch, Object, Origin, Path,
    Profile, Resource, Rule, SPEC, Shape, rules,
};
use crate::syntax::json::MAX_DEPTH;
use crate::syntax::spelling::closest;

rules! {
    /// A value of the wrong type cannot be read, so no other rule could vouch for it. On create,
    /// the API server's schema check may report it first.
    FIELD_TYPE = enforce "field-type";
    /// A misspelt field has no effect, and its author is left thinking that it has. As in
    /// Kubernetes, it is an error under strict field validation (kubectl's default) and otherwise a
    /// warning. Other projects' kinds may have fields that nodegate does not know. The webhook
    /// keeps and ignores those, and `check` only warns, since a fork or a newer release may have
    /// added them.
    UNKNOWN_FIELD = deny "unknown-field";
    /// No real manifest nests 64 levels deep, and reading one that does could exhaust the stack.
    NESTING_DEPTH = enforce "nesting-depth";
}

/// The rules by which objects of this kind are read.
pub(super) fn rules_for(profile: &Profile) -> impl Iterator<Item = &'static &'static Rule> {
    let is_ours = profile.definition.is_some();
    let upstream = upstream::RULES.iter().chain(unknown::RULES).filter(move |_| !is_ours);
    RULES.iter().chain(metadata::RULES).chain(upstream)
}

/// Whether the rule reports the name of a field, so that its value has no part in the finding.
pub(crate) fn is_about_field_name(rule: &Rule) -> bool {
    *rule == UNKNOWN_FIELD || unknown::RULES.contains(&rule)
}

/// Whether an API server refuses what this rule denies, with or without nodegate.
pub(super) fn is_about_schema(rule: &Rule) -> bool {
    [&FIELD_TYPE, &upstream::UPSTREAM_SCHEMA].iter().chain(metadata::RULES).any(|it| *it == rule)
}

pub(super) struct Decoded<'a, K> {
    pub object: Object<'a, K>,
    pub findings: Findings,
    /// Fields that read as empty because their type is wrong.
    pub unreadable: Vec<FieldPath>,
}

/// Reads `raw` by `shape`. The file of another project's kind is also held to that project's CRD.
pub(super) fn decode<'a, K: DeserializeOwned + Default>(
    raw: &'a Value,
    shape: &Shape,
    profile: &Profile,
    caller: Caller<'_>,
) -> Decoded<'a, K> {
    let is_ours = profile.definition.is_some();
    let is_file = caller.origin == Origin::File;
    // Forks and newer releases add fields to other projects' kinds.
    let confidence =
        if caller.strict && is_ours { Confidence::Certain } else { Confidence::Doubtful };
    let mut reader = Reader::default();
    if is_file {
        metadata::check(raw, confidence, &mut reader.findings);
    }
    let spec = raw.at("spec");
    if !spec.is_null() {
        let Resource { group, version, kind, .. } = profile.resource;
        let crd = if is_file { schema::of_spec(group, version, kind) } else { None };
        let unknown = match crd {
            _ if is_ours => UnknownFields::All(confidence),
            None if is_file => UnknownFields::NearMisses,
            _ => UnknownFields::Ignored,
        };
        reader.check(spec, shape, unknown);
        if let Some(crd) = crd {
            reader.check_against_crd(raw, &Shapes { resource: profile.resource, crd, read: shape });
        }
    }
    check_depth(raw, &mut reader.findings);

    let Reader { mut findings, mut unreadable, needs_salvage } = reader;
    let spec = typed(spec, shape, needs_salvage).unwrap_or_else(|| {
        // Serde's own message would quote the value, which may be secret.
        findings.invalid(&FIELD_TYPE, SPEC, "holds a value that cannot be read");
        unreadable.push(SPEC.into());
        K::default()
    });
    Decoded { object: Object { spec, raw }, findings, unreadable }
}

/// Which of the fields that a shape lacks are reported.
#[derive(Clone, Copy)]
enum UnknownFields {
    All(Confidence),
    /// The shape has only the fields that we read, so most others are right.
    NearMisses,
    Ignored,
}

/// What has been found out about a spec so far.
#[derive(Default)]
struct Reader {
    findings: Findings,
    unreadable: Vec<FieldPath>,
    needs_salvage: bool,
}

impl Reader {
    fn check(&mut self, spec: &Value, shape: &Shape, unknown: UnknownFields) {
        shape.check(spec, SPEC, &mut |path, mismatch| match (mismatch, unknown) {
            (Mismatch::WrongType { expected, found }, _) => {
                wrong_type(path, expected, found, &mut self.findings);
                self.unreadable.push(path.into());
                self.needs_salvage = true;
            }
            (Mismatch::Null, _) => self.needs_salvage = true,
            (Mismatch::UnknownField { name, known }, UnknownFields::All(confidence)) => {
                let finding = unknown_field(path, name, &known, confidence, &mut self.findings);
                unknown::hint_at_home(finding, name, shape);
            }
            (Mismatch::UnknownField { name, known }, UnknownFields::NearMisses) => {
                unknown::near_miss(path, name, &known, &mut self.findings);
            }
            (Mismatch::UnknownField { .. } | Mismatch::Violation(_), _) => {}
        });
    }

    /// Adds what the CRD would refuse, apart from the wrong types that are reported already.
    fn check_against_crd(&mut self, raw: &Value, shapes: &Shapes<'_>) {
        let unreadable = HashSet::<_>::from_iter(self.unreadable.iter().map(FieldPath::segments));
        let findings = &mut self.findings;
        shapes.crd.check(raw.at("spec"), SPEC, &mut |path, mismatch| {
            let is_reported = || FieldPath::from(path).prefixes().any(|at| unreadable.contains(at));
            match mismatch {
                Mismatch::Null => {}
                _ if is_reported() => {}
                Mismatch::WrongType { expected, found } => {
                    wrong_type(path, expected, found, findings);
                }
                Mismatch::UnknownField { name, known } => {
                    // The API server drops a null, whatever its name.
                    if FieldPath::from(path).find(raw).is_some() {
                        unknown::check(path, name, &known, shapes, findings);
                    }
                }
                Mismatch::Violation(violation) => upstream::violated(path, violation, findings),
            }
        });
    }
}

fn check_depth(raw: &Value, findings: &mut Findings) {
    const NAMES_SHOWN: usize = 6;
    for (name, value) in raw.as_object().into_iter().flatten() {
        if let Some(below) = too_deep(value, 1) {
            let message = format!("must not nest more than {MAX_DEPTH} levels deep");
            let path = FieldPath::from(Path::root(name)).join(&below).truncated(NAMES_SHOWN);
            findings.too_long(&NESTING_DEPTH, path, message);
        }
    }
}

/// The object that [`decode`] gives, without looking for findings.
pub(super) fn read<'a, K: DeserializeOwned + Default>(
    raw: &'a Value,
    shape: &Shape,
) -> Object<'a, K> {
    let spec = raw.at("spec");
    let mut needs_salvage = false;
    shape.check(spec, SPEC, &mut |_, mismatch| {
        needs_salvage |= matches!(mismatch, Mismatch::WrongType { .. } | Mismatch::Null);
    });
    Object { spec: typed(spec, shape, needs_salvage).unwrap_or_default(), raw }
}

fn typed<K: DeserializeOwned + Default>(
    spec: &Value,
    shape: &Shape,
    needs_salvage: bool,
) -> Option<K> {
    if needs_salvage || spec.is_null() {
        K::deserialize(&shape.salvage(spec)).ok()
    } else {
        K::deserialize(spec).ok()
    }
}

fn wrong_type(path: Path<'_>, expected: &str, found: &Value, findings: &mut Findings) {
    let noun = match found {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    };
    let finding = findings.invalid(&FIELD_TYPE, path, format!("must be {expected}, not {noun}"));
    if expected == "a string" && (found.is_boolean() || found.is_number()) {
        finding.hint(format!("quote this value, or YAML reads it as {noun}"));
    }
}

fn unknown_field<'f>(
    path: Path<'_>,
    name: &str,
    known: &[&str],
    confidence: Confidence,
    findings: &'f mut Findings,
) -> &'f mut Finding {
    let finding = findings.forbidden(&UNKNOWN_FIELD, path, "is not a known field");
    finding.certain_if(confidence == Confidence::Certain);
    if let Some(meant) = closest(name, known) {
        finding.hint(format!("did you mean {meant}?"));
    }
    finding
}

/// The way from `value` to something that lies too deep.
fn too_deep(value: &Value, depth: usize) -> Option<FieldPath> {
    const HERE: Path<'static> = Path::root("");
    let deeper = |value| too_deep(value, depth + 1);
    let via = |step: Path<'_>, below| FieldPath::from(step).join(&below);
    match value {
        _ if depth > MAX_DEPTH => Some(FieldPath::default()),
        Value::Array(items) => {
            HERE.items(items).find_map(|(at, item)| Some(via(at, deeper(item)?)))
        }
        Value::Object(members) => members
            .iter()
            .find_map(|(name, member)| deeper(member).map(|below| via(HERE.member(name), below))),
        _ => None,
    }
}

pub(super) fn is_ill_typed(raw: &Value, shape: &Shape) -> bool {
    let mut ill_typed = false;
    if let Some(spec) = FieldPath::from(SPEC).find(raw) {
        shape.check(spec, SPEC, &mut |_, mismatch| {
            ill_typed |= matches!(mismatch, Mismatch::WrongType { .. });
        });
    }
    ill_typed
}
