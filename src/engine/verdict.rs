//! The outcome of a review, after the operator's settings and the object's waivers.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;

use super::{KINDS, Secrets, Validator};
use crate::checks::guard::is_about_wipe;
use crate::config::Config;
use crate::policy::waiver::Waivers;
use crate::policy::{
    Confidence, ConsentRecord, Finding, Json, Protection, Rule, Severity, SoftenedBy,
};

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
    /// The consent that the write gives or relies on.
    pub trail: Vec<ConsentRecord>,
}

impl Verdict {
    pub(super) fn new(mut findings: Vec<Finding>, object: &Value, config: &Config) -> Self {
        #[cfg(test)]
        super::sites::record(&findings, object);
        let trail = take_lifted(&mut findings);
        let waived = waive(&mut findings, &Waivers::of(object, config.settings()));
        super::decode::drop_repeats(&mut findings);
        // A Namespace lies in itself.
        let namespace =
            if object.text("kind") == "Namespace" { object.name() } else { object.namespace() };
        if config.only_warns(namespace) {
            for finding in findings.iter_mut().filter(|it| !is_always_enforced(&it.rule, config)) {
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
        Self { findings, omitted, waived, trail }
    }

    /// Adds what another review has said of the same write.
    pub(super) fn and(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        self.findings.sort_by_key(|finding| finding.severity);
        Self { omitted: self.omitted + other.omitted, ..self }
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

/// Takes out the denials that consent has lifted, and returns the records of that.
fn take_lifted(findings: &mut Vec<Finding>) -> Vec<ConsentRecord> {
    let lifted = findings.extract_if(.., |finding| finding.consent.is_some());
    let record = |finding: Finding| {
        let harm = format!("{}: {}", finding.field, finding.message);
        Some(ConsentRecord { harm, ..*finding.consent? })
    };
    lifted.filter_map(record).collect()
}

/// A guard against wipes that the operator has set to `deny` denies in warn mode too.
pub(super) fn is_always_enforced(rule: &Rule, config: &Config) -> bool {
    is_about_wipe(rule) && config.insists_on(rule)
}

/// Whether a guard denies in this namespace.
pub(super) fn is_enforced(guard: &Rule, namespace: &str, config: &Config) -> bool {
    config.severity(guard, guard.severity) == Some(Severity::Error)
        && (!config.only_warns(namespace) || is_always_enforced(guard, config))
}

/// Gives each finding the severity that the operator has set for its rule.
pub(super) fn grade(mut findings: Vec<Finding>, config: &Config) -> Vec<Finding> {
    findings.retain_mut(|finding| {
        // `deny` makes a warning rule deny. It does not overrule the doubt of a rule that denies.
        let is_doubtful = finding.confidence == Confidence::Doubtful
            && (finding.rule.severity == Severity::Error
                || is_doubt_of_family(&finding.rule, config));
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

/// Whether this warning rule is the doubtful part of a family that denies, and the operator has set
/// only the family's level. That name means what it did while the family was one rule.
fn is_doubt_of_family(rule: &Rule, config: &Config) -> bool {
    static DENYING_NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let rules = KINDS.iter().flat_map(Validator::rules);
        rules.filter(|rule| rule.severity == Severity::Error).flat_map(Rule::names).collect()
    });
    let is_set_by_family =
        |family: &str| config.rules.contains_key(family) && !config.rules.contains_key(&*rule.name);
    rule.family.is_some_and(|family| is_set_by_family(family) && DENYING_NAMES.contains(family))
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
    use crate::policy::{Findings, SPEC};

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

    #[test]
    fn denying_a_family_does_not_deny_what_it_only_warned_about_as_one_rule() {
        let rules = || KINDS.iter().flat_map(Validator::rules);
        let denies =
            |family| rules().any(|it| it.family == Some(family) && it.severity == Severity::Error);
        let severity = |rule: &'static Rule, name: &str| {
            let mut findings = Findings::default();
            findings.invalid(rule, SPEC, "is wrong");
            let config =
                Config { rules: [(name.into(), "deny".into())].into(), ..Config::default() };
            grade(findings.into_vec(), &config)[0].severity
        };
        let warning = |of_denying_family: bool| {
            let fits =
                |it: &&Rule| it.family.is_some_and(|family| denies(family) == of_denying_family);
            rules().filter(|rule| rule.severity == Severity::Warning).find(fits).unwrap()
        };
        let (doubtful, suspicious) = (warning(true), warning(false));
        assert_eq!(severity(doubtful, doubtful.family.unwrap()), Severity::Warning);
        assert_eq!(severity(doubtful, &doubtful.name), Severity::Error);
        assert_eq!(severity(suspicious, suspicious.family.unwrap()), Severity::Error);
    }

    #[test]
    fn a_controller_heeds_a_rule_that_is_kept_in_a_family_that_is_off() {
        let rule =
            |name| KINDS.iter().flat_map(Validator::rules).find(|it| it.name == name).unwrap();
        let levels = [("host-setting", "off"), ("host-raid", "deny"), ("unknown-waiver", "deny")];
        let rules = levels.map(|(name, level)| (name.into(), level.into())).into();
        let config = Config { rules, ..Config::default() }.for_controllers();
        let severity = |name| config.severity(rule(name), rule(name).severity);
        assert_eq!(severity("host-raid"), Some(Severity::Error));
        assert_eq!(severity("host-root-device"), None);
        assert_eq!(severity("unknown-waiver"), Some(Severity::Warning));
    }
}
