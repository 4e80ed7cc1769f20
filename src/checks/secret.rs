//! References to Secrets in an object's own namespace.

use serde_json::Value;

use crate::policy::{Findings, Path, Reading, Resource, View, rules};
use crate::syntax::names;

rules! {
    /// No Secret can have such a name or key, so the reference could never be resolved. A
    /// NodeConfig may not refer to its own name either, which its user data takes.
    SECRET_REFERENCE = deny "secret-reference";
}

/// That a Secret exists. Its contents are never read during admission.
pub(crate) struct SecretExists;

impl View for SecretExists {
    const RESOURCE: Resource = Resource::SECRET;
    const READING: Reading = Reading::LiveMetadata;

    fn read(_: &Value) -> Self {
        Self
    }
}

/// Reports a name that no Secret can have, and returns whether it is well formed.
///
/// A malformed one is not quoted: it may be the secret itself, pasted in the wrong place.
pub(crate) fn check_name(name: &str, field: Path<'_>, findings: &mut Findings) -> bool {
    // Certain: apimachinery `pkg/util/validation/validation.go` defines the names of Secrets in
    // `IsDNS1123Subdomain`.
    let well_formed = names::is_subdomain(name);
    if name.is_empty() {
        findings.required(&SECRET_REFERENCE, field, "must name a Secret in this namespace");
    } else if !well_formed {
        let message = "must be a Secret's name: lower-case letters, digits, '-' and '.'";
        findings.invalid(&SECRET_REFERENCE, field, message);
    }
    well_formed
}

pub(crate) fn check_key(key: &str, field: Path<'_>, findings: &mut Findings) {
    // Certain: apimachinery `pkg/util/validation/validation.go` defines the keys of Secrets in
    // `IsConfigMapKey`.
    if key.is_empty() {
        findings.required(&SECRET_REFERENCE, field, "must name a key of the Secret");
    } else if !names::is_data_key(key) {
        let message = "must be a Secret's key: letters, digits, '-', '_' and '.'";
        findings.invalid(&SECRET_REFERENCE, field, message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::engine::testing::Case;
    use crate::kinds::node_config::tests::config;

    #[test]
    fn a_reference_needs_a_name_and_a_key_that_a_secret_can_have() {
        let referring_to = |name: &str, key: &str| {
            let from = json!({"secret": {"name": name, "key": key}});
            Case::create(config(json!({"files": [{"path": "/etc/motd", "contentFrom": from}]})))
        };
        referring_to("motd", "text").is_clean();
        for (name, key, field) in [
            ("", "text", "name"),
            ("Motd", "text", "name"),
            ("motd", "", "key"),
            ("motd", "a/b", "key"),
        ] {
            let finding = format!("deny secret-reference spec.files[0].contentFrom.secret.{field}");
            referring_to(name, key).finds(&[&finding]);
        }
    }
}
