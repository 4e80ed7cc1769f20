//! The answer to an AdmissionReview.
//!
//! kube's own type cannot carry causes, and sends the patch as an array of numbers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::request::{API_VERSION, KIND};
use super::trail;
use crate::engine::Verdict;
use crate::policy::{Edit, Finding};

/// Past this many characters in all, the API server cuts warnings short and then drops them.
const WARNING_BUDGET: usize = 4000;

/// What a review came to. A denial cannot carry a patch, and the uid is added on the way out.
pub(super) enum Response {
    Patched(Vec<Edit>),
    Judged {
        verdict: Verdict,
        subject: Subject,
    },
    /// Admitted without being looked at, with a warning that says so.
    Unchecked(String),
    /// nodegate could not decide, and so denies.
    Failed(String),
}

/// The object that a verdict is about.
pub(super) struct Subject {
    pub group: String,
    pub kind: String,
    pub name: String,
    pub denial: Denial,
}

/// The status with which a write is denied.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Denial {
    /// 422, to which `kubectl apply --force` reacts by deleting the object and creating it again.
    Invalid,
    /// 403, for objects whose deletion does harm.
    Forbidden,
}

impl Response {
    /// One word for logs and metrics.
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::Patched(edits) if !edits.is_empty() => "patched",
            Self::Judged { verdict, .. } if !verdict.allowed() => "denied",
            Self::Judged { verdict, .. } if verdict.would_deny() => "would-deny",
            Self::Patched(_) | Self::Judged { .. } => "allowed",
            Self::Unchecked(_) => "unchecked",
            Self::Failed(_) => "failed",
        }
    }

    pub(super) fn into_body(self, uid: &str) -> Vec<u8> {
        let mut response = Body { uid, ..Body::default() };
        match self {
            Self::Patched(edits) if edits.is_empty() => {}
            Self::Patched(edits) => {
                response.patch_type = Some("JSONPatch");
                response.patch = Some(STANDARD.encode(to_json(&edits)));
            }
            Self::Unchecked(warning) => response.warnings.push(warning),
            Self::Failed(message) => {
                response.status = Some(failure(500, "InternalError", &message, Value::Null));
            }
            Self::Judged { verdict, subject } => {
                response.warnings = warnings(&verdict);
                response.audit_annotations = audit_annotations(&verdict);
                response.status = (!verdict.allowed()).then(|| denial(&verdict, &subject));
            }
        }
        response.allowed = response.status.is_none();
        to_json(&Answer { api_version: API_VERSION, kind: KIND, response })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Body<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    audit_annotations: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    // Room for most answers and patches.
    let mut text = Vec::with_capacity(1000);
    // Only a map whose keys are not text can fail, and there is none here.
    serde_json::to_writer(&mut text, value).map_or_else(|_| Vec::new(), |()| text)
}

fn failure(code: u16, reason: &str, message: &str, details: Value) -> Value {
    json!({"status": "Failure", "code": code, "reason": reason, "message": message, "details": details})
}

/// kubectl shows either the causes or the message, so each is complete on its own.
fn denial(verdict: &Verdict, Subject { group, kind, name, denial }: &Subject) -> Value {
    let cause = |finding: &Finding| {
        let (reason, _) = finding.cause.wording();
        json!({"reason": reason, "field": finding.field.to_string(), "message": finding.detail()})
    };
    let causes: Vec<Value> = verdict.errors().map(cause).collect();
    let lines: Vec<String> = verdict.errors().map(Finding::to_string).collect();
    let list = match lines.as_slice() {
        [only] => format!(" {only}"),
        _ if *denial == Denial::Forbidden => format!("\n* {}", lines.join("\n* ")),
        _ => format!(" [{}]", lines.join(", ")),
    };
    let qualified = if group.is_empty() { kind.clone() } else { format!("{kind}.{group}") };
    let message = format!("{qualified} {name:?} is invalid:{list}");
    let details = json!({"group": group, "kind": kind, "name": name, "causes": causes});
    match denial {
        Denial::Forbidden => failure(403, "Forbidden", &message, details),
        Denial::Invalid => failure(422, "Invalid", &message, details),
    }
}

fn audit_annotations(verdict: &Verdict) -> Map<String, Value> {
    let waived = (!verdict.waived.is_empty())
        .then(|| ("waived".to_owned(), json!(verdict.waived.join(","))));
    let consents = trail::audit_annotations(&verdict.trail).filter(|_| verdict.allowed());
    waived.into_iter().chain(consents).collect()
}

fn warnings(verdict: &Verdict) -> Vec<String> {
    let mut spent = 0;
    let fits = |warning: &String| {
        spent += warning.chars().count();
        spent <= WARNING_BUDGET
    };
    let mut shown: Vec<_> = verdict.warnings().map(Finding::to_string).take_while(fits).collect();
    let unshown = verdict.omitted + verdict.warnings().count() - shown.len();
    if unshown > 0 {
        shown.push(format!("{unshown} more findings are not shown"));
    }
    shown
}
