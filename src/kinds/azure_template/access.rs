//! Who may log in to the machine, and as whom it acts in Azure.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use serde_json::Value;

use super::MACHINE;
use super::spec::Machine;
use crate::kinds::common::capz;
use crate::policy::{Findings, Json, Path, rules};
use crate::syntax::ssh_key;

rules! {
    /// sshPublicKey is a line of authorized_keys, encoded once more in base64. The provider
    /// refuses a key that is pasted as it is.
    KEY = deny "azure-template-ssh-key";
    /// The provider replaces an empty sshPublicKey with a generated key. When the manifest is
    /// applied again it generates another, and then refuses its own change. nodegate sees the empty
    /// string only in `check`, or if its webhook is the only one.
    BLANK_KEY = warn "azure-template-blank-ssh-key";
    /// systemAssignedIdentityRole needs the identity SystemAssigned, a definitionID and a scope.
    /// A template cannot name the role assignment, because each machine needs its own.
    ROLE = deny "azure-template-identity-role";
}

const KEY_FIELD: Path<'static> = Path::root("spec.template.spec.sshPublicKey");

pub(super) fn check(machine: &Machine, findings: &mut Findings) {
    check_key(&machine.ssh_public_key, findings);
    let path = MACHINE.field("userAssignedIdentities");
    capz::check_identities(&machine.identity, &machine.user_assigned_identities, path, findings);
    check_role(machine, findings);
}

/// Whether the key is written as `""`, rather than left out.
pub(super) fn has_blank_key(template: &Value) -> bool {
    template.at("spec.template.spec.sshPublicKey") == ""
}

pub(super) fn check_blank_key(template: &Value, findings: &mut Findings) {
    if has_blank_key(template) {
        findings
            .invalid(&BLANK_KEY, KEY_FIELD, "is empty, so the provider would refuse a second apply")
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
