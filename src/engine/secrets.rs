//! Which parts of an object may hold secret text, and so are kept out of findings and reports.
//!
//! A slip of YAML can move such text out of its field. A comma in an unquoted password, or a line
//! of a file that lacks its indentation, becomes the name of an unknown field.

mod flags;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Validator, validator_for};
use crate::apis::schema;
use crate::policy::{
    Effect, FieldPath, Finding, Json, Mismatch, Path, Resource, SPEC, Segment, redact,
};
use crate::syntax::spelling::closest;

const TOP_LEVEL: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];

pub(crate) struct Secrets<'a> {
    object: &'a Value,
    /// The kind's secret fields, without list indexes.
    fields: Vec<FieldPath>,
    /// What the object has in those fields.
    written: Vec<(FieldPath, &'a Value)>,
    /// The secret texts. A YAML alias can put one of them in any other field.
    texts: HashSet<&'a str>,
    /// The blocks that have a secret in them, each with whether a text of several lines is a member.
    holders: HashMap<FieldPath, bool>,
    strays: StrayFields,
}

/// The fields of an object that its kind does not declare.
#[derive(Default)]
struct StrayFields {
    /// Those of the spec and of the top level that are no misspelling of a known field.
    unknown: HashSet<FieldPath>,
    /// All those of the spec, misspelt or not. Nothing is known of what they hold.
    undeclared: HashSet<FieldPath>,
}

impl StrayFields {
    fn of(object: &Value, validator: &Validator) -> Self {
        let mut strays = Self::default();
        validator.shape.check(object.at("spec"), SPEC, &mut |path, mismatch| {
            if let Mismatch::UnknownField { name, known } = mismatch {
                strays.undeclared.insert(path.into());
                if !is_misspelling(name, &known) {
                    strays.unknown.insert(path.into());
                }
            }
        });
        // The CRD also names the fields inside blocks that the kind's type does not look into.
        let Resource { group, version, kind, .. } = validator.profile.resource;
        if let Some(crd) = schema::of_spec(group, version, kind) {
            crd.check(object.at("spec"), SPEC, &mut |path, mismatch| {
                if let Mismatch::UnknownField { name, known } = mismatch
                    && !is_misspelling(name, &known)
                {
                    strays.unknown.insert(path.into());
                }
            });
        }
        for name in object.as_object().into_iter().flat_map(|members| members.keys()) {
            if !is_misspelling(name, &TOP_LEVEL) {
                strays.unknown.insert(Path::root("").member(name).into());
            }
        }
        strays
    }
}

impl<'a> Secrets<'a> {
    pub(crate) fn of(object: &'a Value) -> Self {
        let validator = validator_for(object);
        let names = validator.map_or(&[][..], |validator| validator.profile.secret_fields);
        let mut written = Vec::new();
        names.iter().for_each(|name| collect(object, Path::root(""), name, &mut written));

        let mut holders = HashMap::new();
        for (field, value) in &written {
            for length in 0..field.segments().len() {
                let is_member = length + 1 == field.segments().len();
                *holders.entry(field.clone().truncated(length)).or_default() |=
                    is_member && is_block(value);
            }
        }

        let mut texts = Vec::from_iter(written.iter().filter_map(|(_, value)| value.as_str()));
        flags::collect_values(object.at("spec"), &mut texts);

        let with_secrets = validator.filter(|_| !names.is_empty());
        let strays = with_secrets.map(|it| StrayFields::of(object, it)).unwrap_or_default();
        Self {
            object,
            fields: names.iter().map(|name| Path::root(name).into()).collect(),
            texts: texts.into_iter().collect(),
            written,
            holders,
            strays,
        }
    }

    /// Whether what is written at `field` may be a secret.
    pub(crate) fn hides_value(&self, field: &FieldPath) -> bool {
        let named = field.without_indexes();
        // A finding on an item with `name` and `value` quotes the value.
        let text = field.find(self.object).and_then(|it| it.get("value").unwrap_or(it).as_str());
        // Text in place of a block, as in `bmc: admin:password`, may be any part of that block.
        self.fields.iter().any(|secret| secret.starts_with(&named))
            || self.is_in_secret_field(field)
            || refers_to_secret(field)
            || flags::hides_value(field, self.object)
            || self.is_in_undeclared_field(field)
            || text.is_some_and(|text| is_login_with_password(&named, text))
            || text.is_some_and(|text| !text.is_empty() && self.texts.contains(text))
    }

    fn is_in_undeclared_field(&self, field: &FieldPath) -> bool {
        (1..=field.segments().len())
            .any(|depth| self.strays.undeclared.contains(&field.clone().truncated(depth)))
    }

    /// Whether the last name in `field` may be a piece of a secret.
    pub(crate) fn hides_name(&self, field: &FieldPath) -> bool {
        if flags::hides_name(field, self.object) {
            return true;
        }
        if self.is_unknown(field) && self.is_in_secret_field(&field.parent()) {
            return true;
        }
        let Some(&is_beside_block) = self.holders.get(&field.parent()) else { return false };
        let is_like_a_field = match field.segments().last() {
            Some(Segment::Field(name)) => {
                name.starts_with(|c: char| c.is_ascii_lowercase())
                    && name.chars().all(|c| c.is_ascii_alphabetic())
                    && field.find(self.object).is_some()
            }
            _ => false,
        };
        self.is_unknown(field) && (is_beside_block || !is_like_a_field)
    }

    pub(crate) fn is_unknown(&self, field: &FieldPath) -> bool {
        self.strays.unknown.contains(field)
    }

    pub(crate) fn unknown(&self) -> impl Iterator<Item = &FieldPath> {
        self.strays.unknown.iter()
    }

    /// Whether `field` is a secret field or lies inside one.
    pub(crate) fn is_in_secret_field(&self, field: &FieldPath) -> bool {
        let named = field.without_indexes();
        self.fields.iter().any(|secret| named.starts_with(secret))
    }

    /// The secret texts that may have been written over several lines.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &FieldPath> {
        self.written.iter().filter(|(_, value)| is_block(value)).map(|(field, _)| field)
    }

    /// Takes out of `finding` whatever may be secret.
    pub(super) fn mask(&self, finding: &mut Finding) {
        // Inside a secret block, a rule knows which members are harmless.
        if self.hides_value(&finding.field) && !self.is_in_secret_field(&finding.field) {
            finding.value = None;
        }
        if self.hides_name(&finding.field) {
            finding.hide_name();
        }
        finding.value = finding.value.as_deref().map(redact);
        finding.message = redact(&finding.message);
        finding.hint = finding.hint.as_deref().map(redact);
    }
}

/// Hides the names in a plan's causes that may be pieces of a secret in one of `objects`.
pub(super) fn mask_causes<'a>(effect: &mut Effect, objects: impl Iterator<Item = &'a Value>) {
    for secrets in objects.map(Secrets::of) {
        for cause in effect.causes.iter_mut().filter(|cause| secrets.hides_name(&cause.field)) {
            cause.field.hide_last();
        }
    }
}

/// Finds what lies at `names`, through any lists on the way.
fn collect<'v>(
    value: &'v Value,
    path: Path<'_>,
    names: &str,
    found: &mut Vec<(FieldPath, &'v Value)>,
) {
    let (name, rest) = names.split_once('.').unwrap_or((names, ""));
    match value {
        Value::Array(items) => {
            path.items(items).for_each(|(path, item)| collect(item, path, names, found));
        }
        _ if names.is_empty() => found.push((path.into(), value)),
        _ => value.get(name).into_iter().for_each(|it| collect(it, path.field(name), rest, found)),
    }
}

/// A block scalar is empty if all of its lines lack their indentation.
fn is_block(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.is_empty() || text.contains('\n'))
}

/// `password1234` starts like a known name, and is no misspelling of it.
fn is_misspelling(name: &str, known: &[&str]) -> bool {
    name.chars().all(|c| c.is_ascii_alphabetic() || c == '_' || c == '-')
        && closest(name, known).is_some()
}

/// Whether a user's name has a password stuck to it, as in `name: admin:password`.
fn is_login_with_password(field: &FieldPath, text: &str) -> bool {
    let is_login = match field.segments() {
        [.., list, member] => list.name() == Some("users") && member.name() == Some("name"),
        _ => false,
    };
    is_login && text.contains(':')
}

/// A field that names a Secret invites the secret itself, as in `credentialsName: PASSWORD`.
fn refers_to_secret(field: &FieldPath) -> bool {
    field.segments().iter().any(|segment| {
        matches!(segment, Segment::Field(name) if name.starts_with("credential")
            || name.ends_with("From")
            || name.to_ascii_lowercase().contains("secret"))
    })
}
