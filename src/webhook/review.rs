//! AdmissionReview on the wire.
//!
//! Written here because kube's own types lose the uid when an object does not decode, cannot
//! carry causes, and send the patch as an array of numbers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::engine::{self, Gate, Verdict};
use crate::policy::{Edit, Finding, Resource};

const API_VERSION: &str = "admission.k8s.io/v1";
const KIND: &str = "AdmissionReview";

/// Past this many characters in all, the API server cuts warnings short and then drops them.
const WARNING_BUDGET: usize = 4000;

#[derive(Debug, thiserror::Error)]
#[error("the body is not an {API_VERSION} {KIND}: {0}")]
pub(crate) struct NotAReview(String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    api_version: String,
    kind: String,
    #[serde(borrow)]
    request: Request<'a>,
}

/// The objects stay unparsed here, so that nothing in them can cost us the uid.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<'a> {
    pub uid: String,
    pub kind: GroupVersionKind,
    pub operation: Operation,
    #[serde(default)]
    pub sub_resource: String,
    #[serde(default)]
    pub namespace: String,
    #[serde(default)]
    pub user_info: k8s_openapi::api::authentication::v1::UserInfo,
    #[serde(borrow)]
    pub object: Option<&'a RawValue>,
    #[serde(borrow)]
    pub old_object: Option<&'a RawValue>,
    pub dry_run: Option<bool>,
    options: Option<Options>,
}

#[derive(Deserialize)]
pub(super) struct GroupVersionKind {
    #[serde(default)]
    pub group: String,
    pub version: String,
    pub kind: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    field_validation: Option<String>,
}

impl<'a> Request<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, NotAReview> {
        let Envelope { api_version, kind, request } =
            serde_json::from_slice(body).map_err(|error| NotAReview(error.to_string()))?;
        let (needs_new, needs_old) = match request.operation {
            Operation::Create => (true, false),
            Operation::Update => (true, true),
            Operation::Delete => (false, true),
            Operation::Connect => (false, false),
        };
        let fault = if api_version != API_VERSION || kind != KIND {
            "it has another apiVersion or kind"
        } else if request.uid.is_empty() {
            "request.uid is empty"
        } else if needs_new && request.object.is_none() {
            "request.object is missing"
        } else if needs_old && request.old_object.is_none() {
            "request.oldObject is missing"
        } else {
            return Ok(request);
        };
        Err(NotAReview(fault.to_owned()))
    }

    pub(super) fn gate(&self) -> Option<&'static Gate> {
        engine::gate(&self.kind.group, &self.kind.version, &self.kind.kind)
    }

    pub(super) fn is_strict(&self) -> bool {
        self.options.as_ref().is_some_and(|o| o.field_validation.as_deref() == Some("Strict"))
    }
}

/// What a review came to. A denial cannot carry a patch, and the uid is added on the way out.
pub(super) enum Outcome {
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
    pub resource: Resource,
    pub name: String,
    /// Deny with 403 rather than 422.
    pub forbid: bool,
}

impl Outcome {
    /// One word for logs and metrics.
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::Patched(edits) if !edits.is_empty() => "patched",
            Self::Judged { verdict, .. } if !verdict.allowed() => "denied",
            Self::Patched(_) | Self::Judged { .. } => "allowed",
            Self::Unchecked(_) => "unchecked",
            Self::Failed(_) => "failed",
        }
    }

    pub(super) fn into_body(self, uid: &str) -> Vec<u8> {
        let mut response = Response { uid, ..Response::default() };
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
                response.audit_annotations = (!verdict.waived.is_empty())
                    .then(|| json!({"waived": verdict.waived.join(",")}));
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
    response: Response<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_annotations: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
}

/// Only a map whose keys are not text can fail, and there is none here.
fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

fn failure(code: u16, reason: &str, message: &str, details: Value) -> Value {
    json!({"status": "Failure", "code": code, "reason": reason, "message": message, "details": details})
}

/// kubectl shows either the causes or the message, so each is complete on its own.
fn denial(verdict: &Verdict, Subject { resource, name, forbid }: &Subject) -> Value {
    let cause = |finding: &Finding| {
        let (reason, _) = finding.cause.wording();
        json!({"reason": reason, "field": finding.field.to_string(), "message": finding.detail()})
    };
    let causes: Vec<Value> = verdict.errors().map(cause).collect();
    let lines: Vec<String> = verdict.errors().map(Finding::to_string).collect();
    let list = match lines.as_slice() {
        [only] => format!(" {only}"),
        _ if *forbid => format!("\n* {}", lines.join("\n* ")),
        _ => format!(" [{}]", lines.join(", ")),
    };
    let Resource { group, kind, .. } = resource;
    let message = format!("{kind}.{group} {name:?} is invalid:{list}");
    let details = json!({"group": group, "kind": kind, "name": name, "causes": causes});
    let (code, reason) = if *forbid { (403, "Forbidden") } else { (422, "Invalid") };
    failure(code, reason, &message, details)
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
