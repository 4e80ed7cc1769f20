//! Values that some tool has yet to fill in.

use serde_json::Value;

use crate::policy::Finding;
use crate::syntax::placeholder::has_placeholder;

pub(super) fn drop_findings_at_placeholders(findings: &mut Vec<Finding>, object: &Value) {
    findings.retain(|finding| {
        let text = finding.field.find(object).and_then(Value::as_str).unwrap_or_default();
        finding.allows_for_placeholders || !has_placeholder(text)
    });
}
