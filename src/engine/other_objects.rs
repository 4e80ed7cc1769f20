//! At admission, a fault that depends on another object is only a warning.
//!
//! The other object may be about to change too. Flux tries a whole commit as a dry run before it
//! writes any of it, so a commit that changes both objects would be refused for ever.

use crate::config::Config;
use crate::policy::{Finding, Protection};

/// Judging again doubles the memory that the findings take, so an object with more is left denied.
const MOST_FINDINGS: usize = 1000;

/// Turns into warnings the errors that are not among those that `alone` finds, which judges the
/// same write with nothing known of the cluster. What guards against lasting harm goes on denying,
/// and so does a rule that the operator has set to `deny`.
pub(super) fn soften(findings: &mut [Finding], config: &Config, alone: impl Fn() -> Vec<Finding>) {
    let may_soften = |finding: &Finding| {
        finding.is_error()
            && finding.rule.protection == Protection::Waivable
            && !finding.is_irreversible
            && !config.insists_on(&finding.rule)
    };
    if findings.len() > MOST_FINDINGS || !findings.iter().any(may_soften) {
        return;
    }
    let alone = alone();
    let own = alone.iter().filter(|finding| finding.is_error());
    let own = std::collections::HashSet::<_>::from_iter(own.map(Finding::subject));
    for finding in findings.iter_mut().filter(|finding| may_soften(finding)) {
        finding.certain_if(own.contains(&finding.subject()));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::checks::immutability::IMMUTABLE;
    use crate::engine::testing::{Case, summary};
    use crate::policy::{Findings, SPEC};

    fn hardware(name: &str, spec: Value) -> Value {
        let metadata = json!({"namespace": "lab", "name": name});
        json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata, "spec": spec})
    }

    fn reports(case: &Case, start: &str) -> bool {
        summary(&case.verdict()).iter().any(|line| line.starts_with(start))
    }

    fn beside_its_twin(spec: impl Fn(u8) -> Value) -> Case {
        Case::create(hardware("a", spec(1))).with(hardware("b", spec(2)))
    }

    #[test]
    fn a_conflict_is_denied_in_files_or_where_the_operator_insists() {
        let case = || {
            beside_its_twin(|number| {
                let ip = json!({"address": "192.0.2.10", "netmask": "255.255.255.0"});
                let dhcp = json!({"mac": format!("00:00:5e:00:53:0{number}"), "ip": ip});
                json!({"interfaces": [{"dhcp": dhcp, "netboot": {"allowPXE": true}}]})
            })
        };
        assert!(reports(&case(), "warn hardware-duplicate"));
        assert!(reports(&case().in_file(), "deny hardware-duplicate"));
        let insisting = case().config(&json!({"rules": {"hardware-duplicate": "deny"}}));
        assert!(reports(&insisting, "deny hardware-duplicate"));
    }

    #[test]
    fn an_object_with_very_many_findings_is_not_judged_again() {
        let is_left_denied = |count| {
            let mut findings = Findings::default();
            (0..count).for_each(|_| _ = findings.invalid(&IMMUTABLE, SPEC, "is wrong"));
            let mut findings = findings.into_vec();
            super::soften(&mut findings, &Default::default(), Vec::new);
            findings.iter().all(|finding| finding.is_error())
        };
        assert_eq!([1000, 1001].map(is_left_denied), [false, true]);
    }

    #[test]
    fn a_conflict_that_would_wipe_the_other_server_is_denied_at_admission_too() {
        let case = beside_its_twin(|_| json!({"agentID": "one"}));
        assert!(reports(&case, "deny hardware-duplicate-agent spec.agentID"));
    }
}
