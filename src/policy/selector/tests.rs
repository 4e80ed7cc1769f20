use serde_json::{Value, json};

use super::*;
use crate::checks::selector::{OPERATORS, check};
use crate::policy::{Findings, Path};

fn expression(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})
}

fn parse(selector: Value) -> LabelSelector {
    serde_json::from_value(selector).unwrap()
}

fn rack(value: Option<&str>) -> Labels {
    value.map(|value| ("rack".to_owned(), value.to_owned())).into_iter().collect()
}

fn found(selector: &LabelSelector) -> Vec<String> {
    let mut findings = Findings::default();
    check(selector, Path::root("s"), &mut findings);
    findings.into_vec().iter().map(|f| format!("{} {}", f.rule.name, f.field)).collect()
}

#[test]
fn accepts_and_matches_as_kubernetes_does() {
    for (selector, expected) in [
        (json!({}), [true, true, true]),
        (json!({"matchLabels": {"rack": "a"}}), [true, false, false]),
        (json!({"matchLabels": {"rack": ""}}), [false, true, false]),
        (expression("rack", "In", &["a", "b"]), [true, false, false]),
        (expression("rack", "NotIn", &["a"]), [false, true, true]),
        (expression("rack", "Exists", &[]), [true, true, false]),
        (expression("rack", "DoesNotExist", &[]), [false, false, true]),
    ] {
        let selector = parse(selector);
        assert_eq!(found(&selector), [""; 0]);
        let matched = [Some("a"), Some(""), None].map(|value| selector.matches(&rack(value)));
        assert_eq!(matched, expected, "{selector:?}");
    }
}

#[test]
fn a_malformed_selector_is_reported_and_selects_nothing() {
    for (selector, expected) in [
        (expression("rack", "in", &["a"]), "selector-operator s.matchExpressions[0].operator"),
        (expression("rack", "", &[]), "selector-operator s.matchExpressions[0].operator"),
        (expression("rack", "In", &[]), "selector-values s.matchExpressions[0].values"),
        (expression("rack", "NotIn", &[]), "selector-values s.matchExpressions[0].values"),
        (expression("rack", "Exists", &["a"]), "selector-values s.matchExpressions[0].values"),
        (expression("x", "DoesNotExist", &["a"]), "selector-values s.matchExpressions[0].values"),
        (expression("", "DoesNotExist", &[]), "selector-label s.matchExpressions[0].key"),
        (expression("a b", "DoesNotExist", &[]), "selector-label s.matchExpressions[0].key"),
        (expression("x", "NotIn", &["a", "-"]), "selector-label s.matchExpressions[0].values[1]"),
        (json!({"matchLabels": {"a/b/c": "a"}}), "selector-label s.matchLabels[a/b/c]"),
        (json!({"matchLabels": {"rack": "a b"}}), "selector-label s.matchLabels[rack]"),
    ] {
        let selector = parse(selector);
        assert_eq!(found(&selector), [expected]);
        assert!(!selector.is_empty() && selector.constraints().is_none(), "{selector:?}");
        assert!(!selector.matches(&rack(Some("a"))), "{selector:?}");
    }
}

fn random_selector(random: &mut fastrand::Rng) -> LabelSelector {
    let mut selector = LabelSelector::default();
    for _ in 0..random.usize(0..4) {
        let operator = random.choice(OPERATORS).unwrap();
        let count = if operator.ends_with("In") { random.usize(1..3) } else { 0 };
        selector.match_expressions.push(Expression {
            key: random.char('x'..='y').into(),
            operator: operator.into(),
            values: (0..count).map(|_| random.char('a'..='c').into()).collect(),
        });
    }
    if random.u8(0..4) == 0 {
        selector.match_labels.insert("x".into(), "a".into());
    }
    selector
}

#[test]
fn the_analysis_agrees_with_trying_every_object() {
    let states = [None, Some("a"), Some("b"), Some("c"), Some("other")];
    let label = |key: &str, value: Option<&str>| Some((key.to_owned(), value?.to_owned()));
    let objects: Vec<Labels> = states
        .iter()
        .flat_map(|&x| states.map(|y| label("x", x).into_iter().chain(label("y", y)).collect()))
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (one, other) = (random_selector(&mut random), random_selector(&mut random));
        let (ours, theirs) = (one.constraints().unwrap(), other.constraints().unwrap());
        let matched: Vec<_> = objects.iter().filter(|labels| one.matches(labels)).collect();
        assert_eq!(ours.contradiction().is_some(), matched.is_empty(), "{one:?}");
        let shared = matched.iter().any(|labels| other.matches(labels));
        assert_eq!(ours.overlaps(&theirs), shared, "{one:?} {other:?}");
        if !matched.is_empty() {
            let always = matched.iter().all(|labels| labels.contains_key("x"));
            assert_eq!(ours.demands("x"), always, "{one:?}");
        }
    }
}
