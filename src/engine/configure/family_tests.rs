//! A family's name keeps its meaning in waivers and in the operator's file.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::config::Config;
use crate::engine::testing::summary;
use crate::engine::{KINDS, Validator, Verdict, verdict};
use crate::policy::waiver::WAIVE;
use crate::policy::{Findings, SPEC, rules};

rules! {
    /// For tests.
    HEIGHT = deny "rack-height" in "rack";
    /// For tests.
    POWER = deny "rack-power" in "rack";
    /// For tests.
    ROOM = deny "room";
}

/// The verdict on an object that breaks each of the three rules, as `VERB RULE`.
fn verdict(waiver: &str, levels: Value) -> Vec<String> {
    let object = json!({"metadata": {"annotations": {WAIVE: waiver}}});
    let config = Config { rules: serde_json::from_value(levels).unwrap(), ..Config::default() };
    let mut findings = Findings::default();
    for rule in RULES {
        findings.invalid(*rule, SPEC.field(&rule.name), "is wrong");
    }
    let verdict = Verdict::new(verdict::grade(findings.into_vec(), &config), &object, &config);
    let without_field = |line: &String| line.rsplit_once(' ').unwrap().0.to_owned();
    let mut lines = Vec::from_iter(summary(&verdict).iter().map(without_field));
    lines.sort();
    lines
}

#[test]
fn a_waiver_lifts_a_whole_family_or_one_of_its_rules() {
    assert_eq!(verdict("rack", json!({})), ["deny room", "warn rack-height", "warn rack-power"]);
    assert_eq!(
        verdict("rack-power", json!({})),
        ["deny rack-height", "deny room", "warn rack-power"]
    );
}

#[test]
fn a_level_for_a_family_applies_to_its_rules() {
    assert_eq!(
        verdict("", json!({"rack": "warn"})),
        ["deny room", "warn rack-height", "warn rack-power"]
    );
    assert_eq!(verdict("", json!({"rack": "off"})), ["deny room"]);
}

#[test]
fn the_level_of_a_rule_wins_over_that_of_its_family() {
    let levels = json!({"rack": "off", "rack-power": "deny"});
    assert_eq!(verdict("", levels), ["deny rack-power", "deny room"]);
    let levels = json!({"rack": "deny", "rack-power": "off"});
    assert_eq!(verdict("", levels), ["deny rack-height", "deny room"]);
}

/// The operator's file and the chart accept a level for a family if any of its rules can have it.
#[test]
fn all_the_rules_that_share_a_name_have_the_same_protection() {
    let mut first_with_name = BTreeMap::new();
    for rule in KINDS.iter().flat_map(Validator::rules).chain(RULES.iter().copied()) {
        for name in rule.names() {
            let first = first_with_name.entry(name).or_insert(rule);
            assert_eq!(rule.protection, first.protection, "{} and {}", rule.name, first.name);
        }
    }
}
