//! From raw JSON to a kind's typed spec, reporting what does not fit instead of failing.

mod metadata;
#[cfg(test)]
mod tests;
mod upstream;

use serde_json::Value;

pub(super) use upstream::drop_repeats;

use crate::policy::{
    Caller, FieldPath, Finding, Findings, Json, Kind, Mismatch, Object, Origin, Path, Profile,
    Rule, SPEC, Shape, rules,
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
    /// keeps and ignores those, and `check` at most warns.
    UNKNOWN_FIELD = deny "unknown-field";
    /// No real manifest nests 64 levels deep, and reading one that does could exhaust the stack.
    NESTING_DEPTH = enforce "nesting-depth";
}

/// The rules by which objects of this kind are read.
pub(super) fn rules_for(profile: &Profile) -> impl Iterator<Item = &'static &'static Rule> {
    let upstream = if profile.definition.is_none() { upstream::RULES } else { &[] };
    RULES.iter().chain(metadata::RULES).chain(upstream)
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

pub(super) fn decode<'a, K: Kind>(
    raw: &'a Value,
    shape: &Shape,
    caller: Caller<'_>,
) -> Decoded<'a, K> {
    let is_ours = K::PROFILE.definition.is_some();
    // Forks and newer releases add fields to upstream's kinds.
    let strict = caller.strict && is_ours;
    let mut findings = Findings::default();
    if caller.origin == Origin::File {
        metadata::check(raw, strict, &mut findings);
    }
    let mut unreadable = Vec::new();
    let mut needs_salvage = false;
    let spec = raw.at("spec");
    if !spec.is_null() {
        shape.check(spec, SPEC, &mut |path, mismatch| match mismatch {
            Mismatch::WrongType { expected, found } => {
                wrong_type(path, expected, found, &mut findings);
                unreadable.push(path.into());
                needs_salvage = true;
            }
            Mismatch::UnknownField { name, known }
                if is_ours || caller.origin == Origin::File && shape.is_complete() =>
            {
                let finding = unknown_field(path, name, &known, strict, &mut findings);
                if let Some(home) = shape.home_of(name, SPEC) {
                    finding.hint(format!("it belongs under {home}"));
                }
            }
            Mismatch::UnknownField { name, known } if caller.origin == Origin::File => {
                upstream::near_miss(path, name, &known, &mut findings);
            }
            Mismatch::Violation(violation) if caller.origin == Origin::File && !is_ours => {
                upstream::violated(path, violation, &mut findings);
            }
            Mismatch::UnknownField { .. } | Mismatch::Violation(_) => {}
            Mismatch::Null => needs_salvage = true,
        });
    }
    for (name, value) in raw.as_object().into_iter().flatten() {
        if let Some(below) = too_deep(value, 1) {
            let message = format!("must not nest more than {MAX_DEPTH} levels deep");
            let path = FieldPath::from(Path::root(name)).join(&below).truncated(6);
            findings.too_long(&NESTING_DEPTH, path, message);
        }
    }

    let spec = typed(spec, shape, needs_salvage).unwrap_or_else(|| {
        // Serde's own message would quote the value, which may be secret.
        findings.invalid(&FIELD_TYPE, SPEC, "holds a value that cannot be read");
        unreadable.push(SPEC.into());
        K::default()
    });
    Decoded { object: Object { spec, raw }, findings, unreadable }
}

/// The object that [`decode`] gives, without looking for findings.
pub(super) fn read<'a, K: Kind>(raw: &'a Value, shape: &Shape) -> Object<'a, K> {
    let (spec, mut needs_salvage) = (raw.at("spec"), false);
    shape.check(spec, SPEC, &mut |_, mismatch| {
        needs_salvage |= matches!(mismatch, Mismatch::WrongType { .. } | Mismatch::Null);
    });
    Object { spec: typed(spec, shape, needs_salvage).unwrap_or_default(), raw }
}

fn typed<K: Kind>(spec: &Value, shape: &Shape, needs_salvage: bool) -> Option<K> {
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
    strict: bool,
    findings: &'f mut Findings,
) -> &'f mut Finding {
    let finding = findings.forbidden(&UNKNOWN_FIELD, path, "is not a known field");
    finding.certain_if(strict);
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
