//! The files that the control plane's flags name, against the files that the machine is given.

use std::ffi::OsStr;
use std::path::Path;

use base64::Engine;
use serde_json::Value;

use super::volumes::VOLUME;
use crate::checks::first_boot::encoding::PADDED_BASE64;
use crate::kinds::cluster_api::bootstrap::contains_any;
use crate::kinds::cluster_api::bootstrap::subject::Subject;
use crate::model::Text;
use crate::model::bootstrap::{Argument, File, Format};
use crate::policy::{Findings, Json, rules};
use crate::syntax::document;
use crate::syntax::placeholder::has_placeholder;

rules! {
    /// The API server cannot read this file, and exits.
    FILE = deny "kubeadm-file";
}

/// The flags that name a file in another format than YAML.
const FLAGS_WITHOUT_YAML: [&str; 3] = ["cloud-config", "oidc-ca-file", "token-auth-file"];
/// The lengths in bytes that AES allows for a key.
const KEY_LENGTHS: [usize; 3] = [16, 24, 32];

/// A file that a program reads because of `flag`.
pub(super) struct NamedFile<'a> {
    pub flag: &'a Argument,
    /// Where it lies on the machine.
    pub path: &'a Path,
}

pub(super) fn check(subject: &Subject<'_>, named: &NamedFile<'_>, findings: &mut Findings) {
    let name = named.path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    if subject.may_prepare(name) {
        return;
    }
    let at_path = || subject.files().filter(|file| Path::new(file.path.as_str()) == named.path);
    if at_path().next().is_none() && !may_come_from_elsewhere(subject, name) {
        let message = "names a file that the machine is not given";
        findings.invalid(&VOLUME, &named.flag.value, message).doubtful();
    }
    if let Some(content) = at_path().find_map(File::plain_content) {
        check_content(&named.flag.name, content, findings);
    }
}

/// Whether something else than the list of files may make a file of this `name`.
fn may_come_from_elsewhere(subject: &Subject<'_>, name: &str) -> bool {
    let ending = format!("/{name}");
    let is_in_wrong_folder = subject.files().any(|file| file.path.as_str().ends_with(&ending));
    let may_be_scripted = subject.scripts.mention(name) && !is_in_wrong_folder;
    // kubeadm and Cluster API write certificates themselves.
    may_be_scripted || name.ends_with(".crt") || subject.format() == Format::Unknown
}

fn check_content(flag: &str, content: &Text, findings: &mut Findings) {
    let is_template = contains_any(content.as_str(), &["{{", "{%"]);
    if is_template || FLAGS_WITHOUT_YAML.contains(&flag) {
        return;
    }
    match document::parse(content.as_str()).into_iter().next() {
        Some(Ok(document)) => {
            if let Some(key) = encryption_keys(&document.value).find(|key| !is_sound_key(key)) {
                let message = "must give each encryption key as 16, 24 or 32 bytes in base64";
                // Certain: apiserver `pkg/apis/apiserver/validation/validation_encryption.go`
                // refuses such a key in `validateKeys`.
                findings
                    .invalid(&FILE, content, message)
                    .certain_if(flag == "encryption-provider-config" && !has_placeholder(key));
            }
        }
        Some(Err(error)) => {
            let message = format!("must be YAML, since {flag} names it");
            let finding = findings.invalid(&FILE, content, message).doubtful();
            finding.line = Some(error.line);
        }
        None => {}
    }
}

/// The secret keys in an EncryptionConfiguration.
fn encryption_keys(configuration: &Value) -> impl Iterator<Item = &str> {
    const KEY_LISTS: [&str; 3] = ["aescbc.keys", "aesgcm.keys", "secretbox.keys"];
    let providers = configuration.list("resources").iter().flat_map(|it| it.list("providers"));
    let lists = providers.flat_map(|provider| KEY_LISTS.map(|list| provider.list(list)));
    lists.flatten().map(|key| key.text("secret"))
}

/// Go passes over line breaks in base64.
fn is_sound_key(key: &str) -> bool {
    let decoded = PADDED_BASE64.decode(key.trim().replace(['\r', '\n'], ""));
    decoded.is_ok_and(|bytes| KEY_LENGTHS.contains(&bytes.len()))
}
