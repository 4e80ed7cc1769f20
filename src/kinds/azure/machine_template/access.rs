//! Who may log in to the machine, and as whom it acts in Azure.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::spec::Machine;
use super::{AzureTemplateSpec, MACHINE};
use crate::checks::immutability;
use crate::kinds::azure::capz;
use crate::policy::{Draft, Findings, Json, Path, Request, rules};
use crate::syntax::ssh_key;

rules! {
    /// sshPublicKey is a line of authorized_keys, encoded once more in base64. The provider
    /// refuses a key that is pasted as it is.
    KEY = deny "azure-template-ssh-key";
    /// The provider replaces an empty sshPublicKey with a generated key, on each apply, and then
    /// refuses its own change. nodegate keeps the stored key if it can tell that the manifest has
    /// none. With Helm or server-side apply it cannot, if the provider's webhook comes first.
    BLANK_KEY = warn "azure-template-blank-ssh-key";
    /// systemAssignedIdentityRole needs the identity SystemAssigned, a definitionID and a scope.
    /// A template cannot name the role assignment, because each machine needs its own.
    ROLE = deny "azure-template-identity-role";
}

const KEY_FIELD: Path<'static> = Path::root("spec.template.spec.sshPublicKey");

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A manifest without a key asks for a generated one, and the stored template has that.
pub(super) fn keep_stored_key(request: &Request<'_, AzureTemplateSpec>, draft: &mut Draft<'_>) {
    let Some(old) = request.old else { return };
    let stored = &old.spec.machine().ssh_public_key;
    let given = &request.new.spec.machine().ssh_public_key;
    // The provider's webhook usually comes first, and has then generated another already.
    let was_generated_again = || {
        let applied = request.new.annotation(LAST_APPLIED).map(serde_json::from_str::<Value>);
        looks_generated(given) && matches!(applied, Some(Ok(manifest)) if has_blank_key(&manifest))
    };
    if !stored.is_empty()
        && given != stored
        && !immutability::is_topology_dry_run(request)
        && (given.is_empty() || was_generated_again())
    {
        draft.keep_stored(KEY_FIELD, stored.as_str());
    }
}

/// The provider makes RSA keys without a comment.
fn looks_generated(encoded: &str) -> bool {
    let line = String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap_or_default());
    line.is_ok_and(|line| line.strip_prefix("ssh-rsa ").is_some_and(|key| !key.contains(' ')))
}

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    check_key(&machine.ssh_public_key, findings);
    let path = MACHINE.field("userAssignedIdentities");
    capz::check_identities(&machine.identity, &machine.user_assigned_identities, path, findings);
    check_role(machine, findings);
}

/// Whether the key is written as `""`, rather than left out.
fn has_blank_key(template: &Value) -> bool {
    template.at("spec.template.spec.sshPublicKey") == ""
}

pub(super) fn check_blank_key(template: &Value, findings: &mut Findings) {
    if has_blank_key(template) {
        findings
            .invalid(&BLANK_KEY, KEY_FIELD, "is empty, so the provider may refuse a second apply")
            .hint("leave the field out, or give a key");
    }
}

fn check_key(encoded: &str, findings: &mut Findings) {
    // Go's decoder skips line breaks and ignores spare bits, and its parser takes any good line.
    const BASE64: GeneralPurpose =
        GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
    let has_key = |text: &str| ssh_key::entries(text).any(ssh_key::is_authorized_key);
    let decoded = BASE64.decode(encoded.replace(['\r', '\n'], "")).unwrap_or_default();
    let decoded = String::from_utf8_lossy(&decoded);
    if encoded.is_empty() || has_key(&decoded) {
        return;
    }
    let finding = findings.invalid(&KEY, KEY_FIELD, "must be an SSH public key in padded base64");
    if has_key(encoded) {
        finding.hint("encode the whole line, as `base64 < KEY.pub` does");
    } else if ssh_key::has_private_key(encoded) || ssh_key::has_private_key(&decoded) {
        finding.hint("this is a private key, so use the .pub file beside it");
    }
}

fn check_role(machine: &Machine, findings: &mut Findings) {
    const NAMED: &str = "may not be set in a template, since each machine needs its own";
    if !machine.role_assignment_name.is_empty() {
        findings.forbidden(&ROLE, MACHINE.field("roleAssignmentName"), NAMED);
    }
    let Some(role) = &machine.system_assigned_identity_role else { return };
    let path = MACHINE.field("systemAssignedIdentityRole");
    if machine.identity != "SystemAssigned" {
        findings.forbidden(&ROLE, path, "may be set only when identity is SystemAssigned");
    }
    if !role.name.is_empty() {
        findings.forbidden(&ROLE, path.field("name"), NAMED);
    }
    for (name, value) in [("definitionID", &role.definition_id), ("scope", &role.scope)] {
        if value.is_empty() {
            findings.required(&ROLE, path.field(name), "must be set");
        }
    }
}
