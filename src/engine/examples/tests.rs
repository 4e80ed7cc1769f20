use std::collections::BTreeSet;

use super::{File, judge, of};
use crate::engine::testing::summary;
use crate::engine::{KINDS, Validator};

fn files() -> impl Iterator<Item = (&'static Validator, File)> {
    // The stack's kinds have other fields in each version, and examples in one.
    let is_written_for = |profile: &crate::policy::Profile| {
        !profile.fails_open
            || profile
                .examples
                .contains(&format!("base:\n  apiVersion: {}", profile.resource.api_version()))
    };
    KINDS
        .iter()
        .filter(move |validator| is_written_for(&validator.profile))
        .map(|validator| (validator, of(validator).unwrap_or_else(|error| panic!("{error}"))))
}

#[test]
fn every_rule_has_an_example() {
    let mut seen = BTreeSet::from_iter(files().flat_map(|(_, file)| file.rules.into_keys()));
    let mut advice = String::new();
    for validator in KINDS.iter() {
        for rule in validator.rules().filter(|rule| seen.insert(rule.name.to_string())) {
            advice += &format!(
                "\nIn the examples.yaml of {}, add under `rules`:\n  {}:\n    field: spec.FIELD\n    \
                 bad: {{spec.FIELD: WRONG}}\n    good: {{spec.FIELD: RIGHT}}\n",
                validator.profile.resource.kind, rule.name,
            );
        }
    }
    assert!(advice.is_empty(), "{advice}\nThen run `make generate`. See docs/architecture.md.");
}

#[test]
fn each_bad_example_breaks_its_rule_alone_and_each_good_one_none() {
    let mut faults = Vec::new();
    for (validator, File { base, rules }) in files() {
        for (name, example) in &rules {
            let Some(rule) = validator.rules().find(|rule| rule.name == *name) else {
                faults.push(format!("{name} is no rule of {}", validator.profile.resource.kind));
                continue;
            };
            let verb =
                if rule.severity == crate::policy::Severity::Error { "deny" } else { "warn" };
            let reported = vec![format!("{verb} {name} {}", example.field)];
            for (word, side, expected) in
                [("bad", &example.bad, reported), ("good", &example.good, Vec::new())]
            {
                let mut verdict = judge(validator, &base, example, side).unwrap();
                assert!(word == "bad" || verdict.allowed() || example.also.is_empty(), "{name}");
                verdict
                    .findings
                    .retain(|found| !example.also.iter().any(|r| *r == found.rule.name));
                let found = summary(&verdict);
                if found != expected {
                    faults.push(format!("{name}, {word}: expected {expected:?}, found {found:?}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
