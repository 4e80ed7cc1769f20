//! The annotations that Metal3 reads.

use serde_json::Value;

use super::HostReview;
use crate::apis::metal3::{DETACHED, INSPECT, PAUSED, REBOOT, STATUS};
use crate::policy::{Findings, Json, Path, rules};
use crate::syntax::spelling::closest;

rules! {
    /// Metal3 refuses a host whose status, reboot or inspection annotation it cannot read.
    ANNOTATION = deny "host-annotation";
    /// Metal3 does not read this mark as it was meant: it is misspelt, is a label, or counts as true
    /// whatever its value. A host that was meant to be paused or detached is then not protected.
    MARK_MISREAD = warn "host-annotation-misread";
}

const ANNOTATIONS: Path<'static> = Path::root("metadata.annotations");
const LABELS: Path<'static> = Path::root("metadata.labels");
const DETAILS: &str = "inspect.metal3.io/hardwaredetails";
const KNOWN: [&str; 5] = [PAUSED, DETACHED, STATUS, INSPECT, DETAILS];
const HARDWARE_FIELDS: &[&str] =
    &["systemVendor", "firmware", "ramMebibytes", "nics", "storage", "cpu", "hostname"];

pub(super) fn check(review: &HostReview<'_>, findings: &mut Findings) {
    let members = |map| review.request.new.raw.at(map).as_object().into_iter().flatten();
    for (key, value) in members("metadata.annotations") {
        let value = value.as_str().unwrap_or_default();
        if !value.is_empty() {
            check_value(review, key, value, findings);
        }
        check_meaning(key, value, findings);
    }
    for (key, _) in members("metadata.labels").filter(|(key, _)| KNOWN.contains(&key.as_str())) {
        let message = "does nothing as a label; make it an annotation";
        findings.invalid(&MARK_MISREAD, LABELS.key(key), message);
    }
}

fn check_value(review: &HostReview<'_>, key: &str, value: &str, findings: &mut Findings) {
    let field = ANNOTATIONS.key(key);
    let inspection_mode = review.request.new.spec.inspection_mode.as_str();
    let is_reboot = key.split('/').next() == Some(REBOOT);
    // Certain: baremetal-operator `internal/webhooks/metal3.io/v1alpha1/baremetalhost_validation.go`
    // refuses each of these in `validateAnnotations` or `validateInspectionMode`.
    match key {
        INSPECT if value != "disabled" => {
            findings.invalid(&ANNOTATION, field, "must be empty or disabled");
        }
        INSPECT if matches!(inspection_mode, "agent" | "fast") => {
            findings.invalid(&ANNOTATION, field, "may not be disabled beside this inspectionMode");
        }
        DETAILS if !go_object(value).is_some_and(|json| has_only_hardware_fields(&json)) => {
            findings.invalid(&ANNOTATION, field, "must be JSON with the fields of status.hardware");
        }
        DETAILS if !review.new.marks.skips_inspection => {
            findings.invalid(&ANNOTATION, field, "needs inspection to be disabled");
        }
        STATUS if go_object(value).is_none() => {
            findings.invalid(&ANNOTATION, field, "must be the host's status, as JSON");
        }
        _ if is_reboot && !is_reboot_mode(value) => {
            let message = r#"must be empty, or JSON such as {"mode": "hard"}"#;
            findings.invalid(&ANNOTATION, field, message);
        }
        _ => {}
    }
}

/// Reads a JSON object as Go's decoder does, which takes null for one and stops after the first value.
fn go_object(text: &str) -> Option<Value> {
    let first = serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?;
    first.ok().filter(|json| json.is_object() || json.is_null())
}

fn has_only_hardware_fields(json: &Value) -> bool {
    let mut names = json.as_object().into_iter().flatten().map(|(name, _)| name);
    names.all(|name| HARDWARE_FIELDS.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

fn is_reboot_mode(text: &str) -> bool {
    serde_json::from_str(text).is_ok_and(|how: Value| {
        (how.is_object() || how.is_null()) && matches!(how.text("mode"), "" | "hard" | "soft")
    })
}

fn check_meaning(key: &str, value: &str, findings: &mut Findings) {
    let field = ANNOTATIONS.key(key);
    let says_no = ["false", "no", "0"].iter().any(|no| value.eq_ignore_ascii_case(no));
    if [PAUSED, DETACHED].contains(&key) && says_no {
        findings.invalid(&MARK_MISREAD, field, "counts as true whatever its value; remove it");
    }
    if let Some(meant) = meant_by(key) {
        let message = format!("is not read by Metal3; did you mean {meant}?");
        findings.invalid(&MARK_MISREAD, field, message);
    }
}

/// The annotation of Metal3's of which `key` seems to be a misspelling.
fn meant_by(key: &str) -> Option<String> {
    let (domain, name) = key.split_once('/').filter(|_| !KNOWN.contains(&key))?;
    match domain {
        INSPECT if name == "disabled" => Some(format!("{INSPECT}: disabled")),
        "baremetalhost.metal3.io" | "baremetalhosts.metal3.io" | "metal3.io" => {
            let name = closest(name, &["paused", "detached", "status"])?;
            Some(format!("baremetalhost.metal3.io/{name}"))
        }
        _ => None,
    }
}
