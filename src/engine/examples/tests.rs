use std::collections::BTreeSet;

use super::{File, judge, of};
use crate::engine::testing::summary;
use crate::engine::{Gate, KINDS};

fn files() -> impl Iterator<Item = (&'static Gate, File)> {
    KINDS.iter().map(|gate| (gate, of(gate).unwrap_or_else(|error| panic!("{error}"))))
}

#[test]
fn every_rule_has_an_example() {
    let mut seen = BTreeSet::from_iter(files().flat_map(|(_, file)| file.rules.into_keys()));
    let mut advice = String::new();
    for gate in KINDS.iter() {
        for rule in gate.rules().filter(|rule| seen.insert(rule.name.to_owned())) {
            advice += &format!(
                "\nIn the examples.yaml of {}, add under `rules`:\n  {}:\n    field: spec.FIELD\n    \
                 bad: {{spec.FIELD: WRONG}}\n    good: {{spec.FIELD: RIGHT}}\n",
                gate.profile.resource.kind, rule.name,
            );
        }
    }
    assert!(advice.is_empty(), "{advice}\nThen run `make generate`. See docs/architecture.md.");
}

#[test]
fn each_bad_example_breaks_its_rule_alone_and_each_good_one_none() {
    let mut faults = Vec::new();
    for (gate, File { base, rules }) in files() {
        for (name, example) in &rules {
            let Some(rule) = gate.rules().find(|rule| rule.name == name) else {
                faults.push(format!("{name} is no rule of {}", gate.profile.resource.kind));
                continue;
            };
            let verb =
                if rule.severity == crate::policy::Severity::Error { "deny" } else { "warn" };
            let reported = vec![format!("{verb} {name} {}", example.field)];
            for (word, side, expected) in
                [("bad", &example.bad, reported), ("good", &example.good, Vec::new())]
            {
                let mut verdict = judge(gate, &base, example, side).unwrap();
                assert!(word == "bad" || verdict.allowed() || example.also.is_empty(), "{name}");
                verdict.findings.retain(|found| !example.also.iter().any(|r| r == found.rule.name));
                let found = summary(&verdict);
                if found != expected {
                    faults.push(format!("{name}, {word}: expected {expected:?}, found {found:?}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
