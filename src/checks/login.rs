//! The Secrets that a host or a BMC names, where they are among the input files.

use std::sync::Arc;

use super::secret::SecretExists;
use crate::apis::secret::{Content, SecretFile};
use crate::policy::{Findings, Lookup, Path, Premise, Related, Seen, rules};

rules! {
    /// The Secret does not exist, so the server waits. `audit` reports this. `check` does so only
    /// where the files suggest a slip, such as a Secret of that name in another namespace.
    SECRET_MISSING = warn "secret-missing";
    /// The Secret lacks the key that is read from it, or that key is empty or not base64. Only
    /// `check` sees this, where the Secret is among its files. It is a warning if the key may
    /// never be read.
    SECRET_CONTENT = deny "secret-content";
}

/// A field that names a Secret.
#[derive(Clone, Copy)]
pub(crate) struct NamedSecret<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub field: Path<'a>,
}

/// Whether the files should hold a Secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InFiles {
    /// They hold others like it, so leaving it out would be a slip.
    Expected,
    /// Another tool may make it.
    Optional,
}

/// What the program that logs in to a BMC does with an empty user name or password.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EmptyValue {
    /// Metal3 refuses it.
    Refused,
    /// Rufio passes it on, and some BMCs take it.
    PassedOn,
}

/// Returns the Secret if it is among the files, and reports it if it seems to be missing.
pub(crate) fn find(
    lookup: Lookup<'_>,
    secret: NamedSecret<'_>,
    in_files: InFiles,
    findings: &mut Findings,
) -> Option<Arc<Seen<SecretFile>>> {
    let NamedSecret { namespace, name, field } = secret;
    if name.is_empty() {
        return None;
    }
    if let Some(found) = lookup.get::<SecretFile>(namespace, name).found() {
        return Some(found);
    }
    if lookup.count::<SecretFile>(&SecretFile::name_key(name)) > 0 {
        let message = "names a Secret that these files have only in another namespace";
        findings.not_found(&SECRET_MISSING, field, message);
    } else if in_files == InFiles::Expected {
        let message = "names a Secret that is not in these files, though others like it are";
        findings.not_found(&SECRET_MISSING, field, message);
    } else if lookup.get::<SecretExists>(namespace, name).is_absent() {
        findings
            .not_found(&SECRET_MISSING, field, "names no Secret of this namespace")
            .assuming(Premise::OthersAreSettled)
            .assuming(Premise::IsFromCluster);
    }
    None
}

/// Judges the Secret with a BMC's user name and password, and returns whether it is among the files.
pub(crate) fn check(
    lookup: Lookup<'_>,
    login: NamedSecret<'_>,
    empty_value: EmptyValue,
    findings: &mut Findings,
) -> bool {
    let has_other_logins = lookup.count::<SecretFile>(&SecretFile::login_key(login.namespace)) > 0;
    let in_files = if has_other_logins { InFiles::Expected } else { InFiles::Optional };
    let Some(secret) = find(lookup, login, in_files, findings) else { return false };
    // Another tool fills a Secret that has no keys at all.
    for key in ["username", "password"].into_iter().filter(|_| !secret.entries.is_empty()) {
        let entry = secret.entries.get(key);
        let Some(fault) = LoginFault::of(entry.map(|entry| &entry.content)) else { continue };
        // Certain: baremetal-operator `pkg/hardwareutils/bmc/credentials.go` refuses a missing or
        // empty value in `Validate`.
        // Certain: tinkerbell `rufio/internal/controller/kube.go` requires both keys in
        // `resolveAuthSecretRef`. The API server stores no Secret whose data is not base64.
        let is_certain = match fault {
            LoginFault::Missing | LoginFault::NotBase64 => true,
            LoginFault::Empty => empty_value == EmptyValue::Refused,
            LoginFault::NotText => false,
        };
        let message = format!("names a Secret whose key {key} {}", fault.description());
        let place = entry.map_or_else(|| Path::root("metadata.name").into(), |it| it.field.clone());
        findings
            .invalid(&SECRET_CONTENT, login.field, message)
            .related(Related::of(&secret, place, "the Secret is here"))
            .certain_if(is_certain);
    }
    true
}

/// What is wrong with a user name or a password.
#[derive(Clone, Copy)]
enum LoginFault {
    Missing,
    NotBase64,
    Empty,
    NotText,
}

impl LoginFault {
    fn of(content: Option<&Content>) -> Option<Self> {
        match content {
            None => Some(Self::Missing),
            Some(Content::NotBase64) => Some(Self::NotBase64),
            Some(Content::Unknown) => None,
            Some(Content::Bytes(bytes)) => match str::from_utf8(bytes).map(str::trim) {
                Ok("") => Some(Self::Empty),
                Ok(text) if !text.contains(char::is_control) => None,
                _ => Some(Self::NotText),
            },
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Missing => "is missing",
            Self::NotBase64 => "is not base64; write plain text under stringData",
            Self::Empty => "is empty",
            Self::NotText => "does not decode to text; write plain text under stringData",
        }
    }
}
