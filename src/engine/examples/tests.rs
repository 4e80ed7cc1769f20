use std::collections::BTreeSet;

use super::{File, judge, judge_converted, of};
use crate::engine::testing::upgrade::{Age, age, upgraded};
use crate::engine::testing::{assert_alike, summary};
use crate::engine::{KINDS, Validator, validator_for};

fn files() -> impl Iterator<Item = (&'static Validator, File)> {
    let with_file =
        |validator| (validator, of(validator).unwrap_or_else(|error| panic!("{error}")));
    // A kind with two versions has its examples in one of them.
    KINDS.iter().map(with_file).filter(|(validator, file): &(&Validator, File)| {
        file.base["apiVersion"] == validator.profile.resource.api_version()
    })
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

#[test]
fn each_example_holds_in_the_newer_version_too() {
    for (validator, File { base, rules }) in files().filter(|(_, it)| age(&it.base) == Age::Older) {
        let newer = validator_for(&upgraded(&base)).unwrap();
        for example in rules.values() {
            for side in [&example.bad, &example.good] {
                assert_alike(
                    &judge(validator, &base, example, side).unwrap(),
                    &judge_converted(newer, &base, example, side, upgraded).unwrap(),
                    &upgraded(&side.apply(&base)),
                );
            }
        }
    }
}
