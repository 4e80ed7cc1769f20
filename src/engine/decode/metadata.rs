//! What the API server demands of every object outside its spec, for when there is none to ask.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::Value;

use super::{unknown_field, wrong_type};
use crate::policy::{Findings, Json, Mismatch, Path, Shape, rules};
use crate::syntax::{labels, names};

rules! {
    /// The API server refuses an object whose name is missing or malformed, or whose namespace is
    /// malformed. This is checked only where there is no API server, as in `check`.
    NAME = enforce "metadata-name";
    /// The API server refuses a malformed label, or a malformed key of an annotation. This is
    /// checked only where there is no API server, as in `check`.
    LABEL = enforce "metadata-label";
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its shape is used")]
struct Envelope {
    api_version: String,
    kind: String,
    metadata: Metadata,
    spec: Value,
    status: Value,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its shape is used")]
struct Metadata {
    name: String,
    generate_name: String,
    namespace: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    finalizers: Vec<String>,
    owner_references: Vec<Value>,
    managed_fields: Vec<Value>,
    uid: String,
    resource_version: String,
    generation: i64,
    self_link: String,
    creation_timestamp: String,
    deletion_timestamp: String,
    deletion_grace_period_seconds: i64,
}

static ENVELOPE: LazyLock<Shape> = LazyLock::new(Shape::of::<Envelope>);

const METADATA: Path<'static> = Path::root("metadata");

pub(super) fn check(object: &Value, strict: bool, findings: &mut Findings) {
    ENVELOPE.check(object, Path::root(""), &mut |path, mismatch| match mismatch {
        Mismatch::WrongType { expected, found } => wrong_type(path, expected, found, findings),
        Mismatch::UnknownField { name, known } => {
            unknown_field(path, name, &known, strict, findings);
        }
        Mismatch::Violation(_) | Mismatch::Null => {}
    });
    check_names(object, findings);
    check_labels(object, findings);
}

fn check_names(object: &Value, findings: &mut Findings) {
    const SUBDOMAIN: &str = "must be at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at \
         each end";
    let is_blank = |field| matches!(object.at(field), Value::Null) || *object.at(field) == "";
    if is_blank("metadata.name") && is_blank("metadata.generateName") {
        findings.required(&NAME, METADATA.field("name"), "must be set, or generateName");
    }
    let mut require = |field, is_valid: fn(&str) -> bool, message| {
        let text = object.at("metadata").text(field);
        if !text.is_empty() && !is_valid(text) {
            findings.invalid(&NAME, METADATA.field(field), message).showing(text);
        }
    };
    require("name", names::is_subdomain, SUBDOMAIN);
    require("generateName", |start| names::is_subdomain(&start_of_name(start)), SUBDOMAIN);
    require(
        "namespace",
        |name| name.len() <= 63 && !name.contains('.') && names::is_subdomain(name),
        "must be at most 63 lower-case letters, digits and inner '-'",
    );
}

/// Random letters follow, so it may end in a hyphen.
fn start_of_name(text: &str) -> String {
    text.strip_suffix('-').map_or_else(|| text.to_owned(), |start| format!("{start}a"))
}

fn check_labels(object: &Value, findings: &mut Findings) {
    const WORD: &str =
        "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";
    for (section, is_label) in [("labels", true), ("annotations", false)] {
        let path = METADATA.field(section);
        for (key, value) in object.at("metadata").at(section).as_object().into_iter().flatten() {
            // Only an annotation's prefix may have capitals.
            if !labels::is_key(&if is_label { key.clone() } else { key.to_lowercase() }) {
                let message =
                    format!("must have as its key an optional prefix and '/', then {WORD}");
                findings.invalid(&LABEL, path.key(key), message);
            }
            if let Some(text) = value.as_str().filter(|text| is_label && !labels::is_value(text)) {
                findings.invalid(&LABEL, path.key(key), format!("must be {WORD}")).showing(text);
            }
        }
    }
}
