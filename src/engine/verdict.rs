//! The outcome of a review, after the operator's settings and the object's waivers.

use serde_json::Value;

use super::Secrets;
use crate::config::Config;
use crate::policy::waiver::Waivers;
use crate::policy::{Confidence, Finding, Json, Protection, Severity, SoftenedBy};

/// More would bury the reader, and bloat the response.
const MAX_FINDINGS: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Verdict {
    /// Errors first.
    pub findings: Vec<Finding>,
    /// How many more there were.
    pub omitted: usize,
    /// The rules that would have denied the object but for its waiver.
    pub waived: Vec<String>,
}

impl Verdict {
    pub(super) fn new(mut findings: Vec<Finding>, object: &Value, config: &Config) -> Self {
        #[cfg(test)]
        super::sites::record(&findings, object);
        let waived = waive(&mut findings, &Waivers::of(object, config.settings()));
        super::decode::drop_repeats(&mut findings);
        // A Namespace lies in itself.
        let namespace =
            if object.text("kind") == "Namespace" { object.name() } else { object.namespace() };
        if config.only_warns(namespace) {
            for finding in &mut findings {
                if finding.soften(SoftenedBy::Operator) {
                    finding.would_deny = true;
                    finding.message.insert_str(0, "would be denied: ");
                }
            }
        }
        findings.sort_by_key(|finding| (finding.severity, !finding.would_deny));
        let omitted = findings.len().saturating_sub(MAX_FINDINGS);
        findings.truncate(MAX_FINDINGS);
        if !findings.is_empty() {
            let secrets = Secrets::of(object);
            findings.iter_mut().for_each(|finding| secrets.mask(finding));
        }
        Self { findings, omitted, waived }
    }

    pub(crate) fn allowed(&self) -> bool {
        self.errors().next().is_none()
    }

    /// Whether only `mode: warn` has let something through.
    pub(crate) fn would_deny(&self) -> bool {
        self.findings.iter().any(|finding| finding.would_deny)
    }

    pub(crate) fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_error())
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_error())
    }
}

/// Gives each finding the severity that the operator has set for its rule.
pub(super) fn grade(mut findings: Vec<Finding>, config: &Config) -> Vec<Finding> {
    findings.retain_mut(|finding| {
        // `deny` turns a warning rule into a denying one. It does not overrule a denying rule's doubt.
        let is_doubtful =
            finding.rule.severity == Severity::Error && finding.confidence == Confidence::Doubtful;
        match config.severity(&finding.rule, finding.severity) {
            Some(Severity::Error) if !is_doubtful => finding.severity = Severity::Error,
            Some(Severity::Error) => {}
            Some(Severity::Warning) => _ = finding.soften(SoftenedBy::Operator),
            None => return finding.is_error() && !finding.soften(SoftenedBy::Operator),
        }
        true
    });
    findings
}

fn waive(findings: &mut [Finding], waivers: &Waivers<'_>) -> Vec<String> {
    let mut waived = Vec::new();
    for finding in findings.iter_mut().filter(|finding| waivers.names(&finding.rule)) {
        finding.is_waived = finding.rule.protection == Protection::Waivable;
        if finding.soften(SoftenedBy::Author) {
            waived.push(finding.rule.name.to_string());
        } else if finding.is_error() {
            finding.message.push_str(" (this rule cannot be waived)");
        }
    }
    waived.sort_unstable();
    waived.dedup();
    waived
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;
    use crate::policy::waiver::WAIVE;
    use crate::policy::{Findings, Rule, SPEC};

    #[test]
    fn a_rule_that_is_made_at_run_time_is_graded_and_waived_like_any_other() {
        let name = format!("site-{}", 1);
        let (severity, protection) = (Severity::Error, Protection::Waivable);
        let rule = Arc::new(Rule {
            name: name.clone().into(),
            family: None,
            severity,
            protection,
            why: "".into(),
        });
        let is_allowed = |object: Value, config: Config| {
            let mut findings = Findings::default();
            findings.invalid(rule.clone(), SPEC, "is wrong");
            Verdict::new(grade(findings.into_vec(), &config), &object, &config).allowed()
        };
        let softened =
            Config { rules: [(name.clone(), "warn".into())].into(), ..Config::default() };
        assert!(!is_allowed(json!({}), Config::default()));
        assert!(is_allowed(json!({}), softened));
        assert!(is_allowed(json!({"metadata": {"annotations": {WAIVE: name}}}), Config::default()));
    }
}
