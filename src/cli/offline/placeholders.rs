//! Values that clusterctl, Flux or envsubst has yet to fill in.

use serde_json::Value;

use crate::checks::guard::is_about_wipe;
use crate::engine::Verdict;
use crate::policy::Finding;
use crate::syntax::document::variable_name;

/// Drops what is said of such values, and returns the variables in them.
pub(super) fn excuse(verdict: &mut Verdict, object: &Value) -> Vec<String> {
    let variable = |finding: &Finding| {
        let text =
            finding.field.find(object)?.as_str().filter(|text| !text.trim_end().contains('\n'))?;
        // A change wipes whatever the variables turn out to be.
        variable_name(text).filter(|_| !is_about_wipe(&finding.rule)).map(str::to_owned)
    };
    let mut variables = Vec::new();
    verdict.findings.retain(|finding| variable(finding).map(|name| variables.push(name)).is_none());
    variables
}
