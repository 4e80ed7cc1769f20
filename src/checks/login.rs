//! The Secrets that a host or a BMC names, where they are among the input files.

use std::sync::Arc;

use super::secret::SecretExists;
use crate::apis::secret::{Content, SecretFile};
use crate::policy::{FieldPath, Findings, Json, Origin, Path, Related, Request, Seen, rules};

rules! {
    /// The Secret does not exist, so the server waits. `audit` reports this. `check` does so only
    /// where the files suggest a slip, such as a Secret of that name in another namespace.
    SECRET_MISSING = warn "secret-missing";
    /// The Secret lacks the key that is read from it, or that key is empty or not base64. Only
    /// `check` sees this, where the Secret is among its files. It is a warning if the key may
    /// never be read.
    SECRET_CONTENT = deny "secret-content";
}

/// The Secret, if it is among the files. `is_expected` if it would be a slip to leave it out.
pub(crate) fn find<S>(
    request: &Request<'_, S>,
    (namespace, name): (&str, &str),
    field: &FieldPath,
    is_expected: bool,
    findings: &mut Findings,
) -> Option<Arc<Seen<SecretFile>>> {
    let lookup = request.lookup;
    let message = match request.caller.origin {
        _ if name.is_empty() => return None,
        // Objects arrive in any order.
        Origin::Webhook { .. } => return None,
        Origin::Stored if lookup.get::<SecretExists>(namespace, name).is_absent() => {
            "names no Secret of this namespace"
        }
        Origin::Stored => return None,
        Origin::File => match lookup.get::<SecretFile>(namespace, name).found() {
            Some(secret) => return Some(secret),
            None if lookup.count::<SecretFile>(&SecretFile::name_key(name)) > 0 => {
                "names a Secret that these files have only in another namespace"
            }
            None if is_expected => {
                "names a Secret that is not in these files, though others like it are"
            }
            None => return None,
        },
    };
    findings.not_found(&SECRET_MISSING, field.clone(), message);
    None
}

/// Judges the Secret with a BMC's user name and password, and returns whether it is among the files.
pub(crate) fn check<S>(
    request: &Request<'_, S>,
    id @ (namespace, _): (&str, &str),
    field: Path<'_>,
    findings: &mut Findings,
) -> bool {
    let has_others = request.caller.origin == Origin::File
        && request.lookup.count::<SecretFile>(&SecretFile::login_key(namespace)) > 0;
    let Some(secret) = find(request, id, &field.into(), has_others, findings) else { return false };
    // Rufio passes an empty name or password on, and some BMCs take it.
    let is_for_metal3 = request.new.raw.text("kind") == "BareMetalHost";
    // Another tool fills a Secret that has no keys at all.
    for key in ["username", "password"].into_iter().filter(|_| !secret.entries.is_empty()) {
        let entry = secret.entries.get(key);
        // Certain: baremetal-operator `pkg/hardwareutils/bmc/credentials.go` refuses a missing or
        // empty value in `Validate`.
        // Certain: tinkerbell `rufio/internal/controller/kube.go` requires both keys in
        // `resolveAuthSecretRef`. The API server stores no Secret whose data is not base64.
        let (fault, is_certain) = match entry.map(|entry| &entry.content) {
            None => ("is missing", true),
            Some(Content::NotBase64) => ("is not base64; write plain text under stringData", true),
            Some(Content::Bytes(bytes)) => match str::from_utf8(bytes).map(str::trim) {
                Ok("") => ("is empty", is_for_metal3),
                Ok(text) if !text.contains(char::is_control) => continue,
                _ => ("does not decode to text; write plain text under stringData", false),
            },
            Some(Content::Unknown) => continue,
        };
        let place = entry.map_or_else(|| Path::root("metadata.name").into(), |it| it.field.clone());
        findings
            .invalid(&SECRET_CONTENT, field, format!("names a Secret whose key {key} {fault}"))
            .related(Related::of(&secret, place, "the Secret is here"))
            .certain_if(is_certain);
    }
    true
}
