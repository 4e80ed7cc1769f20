//! What the API server demands of every object outside its spec, for when there is none to ask.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::Value;

use super::{unknown_field, wrong_type};
use crate::policy::{Confidence, Findings, Json, Mismatch, Path, Shape, rules};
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

/// `confidence` is that of the findings about unknown fields.
pub(super) fn check(object: &Value, confidence: Confidence, findings: &mut Findings) {
    ENVELOPE.check(object, Path::root(""), &mut |path, mismatch| match mismatch {
        Mismatch::WrongType { expected, found } => wrong_type(path, expected, found, findings),
        Mismatch::UnknownField { name, known } => {
            unknown_field(path, name, &known, confidence, findings);
        }
        Mismatch::Violation(_) | Mismatch::Null => {}
    });
    check_names(object, findings);
    check_labels(object, findings);
    check_annotations(object, findings);
}

fn check_names(object: &Value, findings: &mut Findings) {
    const SUBDOMAIN: &str = "must be at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at \
         each end";
    let is_blank = |field| object.at(field).is_null() || *object.at(field) == "";
    if is_blank("metadata.name") && is_blank("metadata.generateName") {
        findings.required(&NAME, METADATA.field("name"), "must be set unless generateName is");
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

/// A `generateName` may end in a hyphen, since random letters follow it.
fn start_of_name(text: &str) -> String {
    text.strip_suffix('-').map_or_else(|| text.to_owned(), |start| format!("{start}a"))
}

const WORD: &str =
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

fn check_labels(object: &Value, findings: &mut Findings) {
    let path = METADATA.field("labels");
    for (key, value) in object.at("metadata.labels").as_object().into_iter().flatten() {
        check_key(key, path.key(key), findings);
        if let Some(text) = value.as_str().filter(|text| !labels::is_value(text)) {
            findings.invalid(&LABEL, path.key(key), format!("must be {WORD}")).showing(text);
        }
    }
}

fn check_annotations(object: &Value, findings: &mut Findings) {
    let path = METADATA.field("annotations");
    for (key, _) in object.at("metadata.annotations").as_object().into_iter().flatten() {
        // Unlike a label's prefix, an annotation's may have capitals.
        check_key(&key.to_lowercase(), path.key(key), findings);
    }
}

fn check_key(key: &str, path: Path<'_>, findings: &mut Findings) {
    if !labels::is_key(key) {
        let message = format!("must have as its key an optional prefix and '/', then {WORD}");
        findings.invalid(&LABEL, path, message);
    }
}
