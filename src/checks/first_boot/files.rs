//! The files that are written at first boot.

use std::borrow::{Borrow, Cow};
use std::collections::HashSet;
use std::path::PathBuf;

use super::encoding::{BASE64, Decoder, Error, GZIP, GZIP_BASE64, python_decodes};
use super::templating::Templating;
use crate::model::Text;
use crate::model::bootstrap::File;
use crate::policy::{Findings, rules};
use crate::syntax::ssh_key;

rules! {
    /// cloud-init cannot write a file without a path, at `/` or with a NUL in its path. A relative
    /// path, or one that looks like a directory, is a warning, as the file may end up elsewhere.
    FILE_PATH = deny "file-path";
    /// A path with `..` seldom leads where it seems to.
    FILE_PATH_PARENT = warn "file-path-parent";
    /// One of the two files overwrites the other.
    FILE_DUPLICATE = warn "file-duplicate";
    /// cloud-init would fail to set the owner, and skip every file after this one. Write USER or
    /// USER:GROUP.
    FILE_OWNER = deny "file-owner";
    /// cloud-init replaces a mode that it cannot read with 0644, which lets everyone read the file.
    /// It must be octal, and should be at most 07777.
    FILE_PERMISSIONS = deny "file-permissions";
    /// Every account on the server could read this private key, and ssh refuses to use such a one.
    FILE_KEY_READABLE = warn "file-key-readable";
    /// A file has one source, so the other would be ignored.
    FILE_CONTENT = deny "file-content";
    /// cloud-init writes an empty file, in place of any that the image has at that path.
    FILE_EMPTY = warn "file-empty";
    /// cloud-init would write the file undecoded, or fail and skip every file after it. Stray
    /// characters in base64 are a warning, since it passes over them.
    FILE_ENCODING = deny "file-encoding";
    /// cloud-init inflates each gzip file in memory, and nodegate checks no more than 20 MiB of
    /// them. The rest goes unchecked, so put data of this size in the image.
    FILE_INFLATED_SIZE = warn "file-inflated-size";
}

const DEFAULT_MODE: u32 = 0o644;
const OTHERS_READ: u32 = 0o004;

/// What it means that a file has neither a content nor a Secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NoContent {
    MayBeForgotten,
    /// The object's controller drops an empty content when it stores the object.
    MeansEmpty,
}

pub(crate) fn check(
    files: impl IntoIterator<Item = impl Borrow<File>>,
    no_content: NoContent,
    templating: Templating,
    findings: &mut Findings,
) {
    let mut earlier_paths = HashSet::new();
    let mut decoder = Decoder::new();
    for file in files {
        let file: &File = file.borrow();
        if templating.can_judge(&file.path) {
            check_path(&file.path, findings);
        }
        // As paths, `/etc//a` and `/etc/./a` are equal.
        let path = file.path.as_str();
        if !path.is_empty() && !earlier_paths.insert(PathBuf::from(path)) {
            let message = "should not be the path of an earlier file";
            findings.duplicate(&FILE_DUPLICATE, &file.path, message).showing(path);
        }
        if file.owner.as_str().matches(':').count() > 1 && templating.can_judge(&file.owner) {
            // Certain: cloud-init `cloudinit/util.py` takes all after the first colon for the group
            // in `extract_usergroup`, and no group has a colon in its name.
            findings
                .invalid(&FILE_OWNER, &file.owner, "must be USER or USER:GROUP")
                .showing(file.owner.as_str());
        }
        check_source(file, no_content, findings);
        let content = check_encoding(file, templating, &mut decoder, findings);
        if templating.can_judge(&file.permissions) {
            check_permissions(&file.permissions, &content, findings);
        }
    }
}

// Certain: cloud-init `cloudinit/config/cc_write_files.py` skips a file without a path, and cannot
// open the root or a path with a NUL, in `write_files`. It makes any other path absolute.
fn check_path(field: &Text, findings: &mut Findings) {
    let path = field.as_str();
    let finding = if path.is_empty() {
        findings.required(&FILE_PATH, field, "must say where to write the file");
        return;
    } else if path.contains('\0') {
        findings.invalid(&FILE_PATH, field, "may not contain a NUL character")
    } else if !path.starts_with('/') {
        findings.invalid(&FILE_PATH, field, "should be an absolute path").doubtful()
    } else if matches!(path.rsplit('/').next(), Some("" | "." | "..")) {
        let is_root = path.split('/').all(|name| matches!(name, "" | "." | ".."));
        findings.invalid(&FILE_PATH, field, "must name a file, not a directory").certain_if(is_root)
    } else if path.contains("/../") {
        findings.invalid(&FILE_PATH_PARENT, field, "should not go through '..'")
    } else {
        return;
    };
    finding.showing(path);
}

fn check_source(file: &File, no_content: NoContent, findings: &mut Findings) {
    let has_secret = file.content_from_secret.is_written();
    if has_secret && !file.content.as_str().is_empty() {
        // Certain: cluster-api `bootstrap/kubeadm/webhooks/admission/kubeadmconfig.go` refuses
        // both in `validateFiles`. A NodeConfig has the same fields.
        findings.forbidden(
            &FILE_CONTENT,
            &file.content_from_secret,
            "may not be set beside content",
        );
    } else if !has_secret && !file.content.is_written() && no_content == NoContent::MayBeForgotten {
        findings
            .required(&FILE_EMPTY, &file.content, "should be set, unless contentFrom is")
            .hint(r#"for an empty file, write content: """#);
    }
}

/// Returns as much of the decoded file as is known.
fn check_encoding<'a>(
    file: &'a File,
    templating: Templating,
    decoder: &mut Decoder,
    findings: &mut Findings,
) -> Cow<'a, [u8]> {
    let content = file.content.as_str();
    let Some(encoding) = file.encoding.known() else { return content.as_bytes().into() };
    // Certain: cluster-api `api/bootstrap/kubeadm/v1beta2/kubeadmconfig_types.go` allows no other
    // `Encoding`. A NodeConfig has the same three.
    findings.one_of(&FILE_ENCODING, &file.encoding, encoding, &[BASE64, GZIP, GZIP_BASE64]);
    // Certain: cloud-init `cloudinit/config/cc_write_files.py` fails in `extract_contents` on what
    // Python cannot decode.
    if encoding == GZIP && !content.is_empty() && !file.content_from_secret.is_written() {
        findings
            .invalid(&FILE_ENCODING, &file.content, "is text, so it cannot hold gzip data")
            .hint("use encoding gzip+base64, or take the content from a Secret");
        return Cow::default();
    }
    match decoder.decode(content.as_bytes(), Some(encoding)) {
        Ok(decoded) => return decoded,
        Err(error @ Error::TooLarge) => {
            findings.too_long(&FILE_INFLATED_SIZE, &file.content, error.to_string());
        }
        Err(error) if templating.is_literal(content) => {
            let is_tolerated = matches!(error, Error::Base64) && python_decodes(content);
            findings
                .invalid(&FILE_ENCODING, &file.content, error.to_string())
                .certain_if(!is_tolerated);
        }
        Err(_) => {}
    }
    Cow::default()
}

fn check_permissions(permissions: &Text, content: &[u8], findings: &mut Findings) {
    let parsed = parse_mode(permissions.as_str());
    let Some(mode) = parsed.filter(|&mode| mode <= 0o7777) else {
        let message = r#"must be an octal mode up to 07777, such as "0640""#;
        // Certain: cloud-init `cloudinit/config/cc_write_files.py` drops a mode that is no octal
        // number in `decode_perms`. Of a larger number, the system takes the last four digits.
        findings
            .invalid(&FILE_PERMISSIONS, permissions, message)
            .showing(permissions.as_str())
            .certain_if(parsed.is_none());
        return;
    };
    if mode & OTHERS_READ != 0 && ssh_key::has_private_key(&String::from_utf8_lossy(content)) {
        findings
            .invalid(&FILE_KEY_READABLE, permissions, "should not let others read a private key")
            .hint(r#"set permissions: "0600""#);
    }
}

/// cloud-init reads the mode with Python's `int(text, 8)`.
fn parse_mode(text: &str) -> Option<u32> {
    if text.is_empty() {
        return Some(DEFAULT_MODE);
    }
    let text = text.trim();
    let digits = text.strip_prefix("0o").or_else(|| text.strip_prefix("0O")).unwrap_or(text);
    let digits = digits.replace('_', "");
    u32::from_str_radix(&digits, 8).ok()
}
