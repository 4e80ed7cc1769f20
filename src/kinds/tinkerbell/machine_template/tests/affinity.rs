use super::*;

#[track_caller]
fn affinity(required: &[Value], preferred: &[Value], expected: &[&str]) {
    let term = |selector: &Value| json!({"labelSelector": selector});
    let weighted = |selector| json!({"weight": 10, "hardwareAffinityTerm": term(selector)});
    let machine = json!({"hardwareAffinity": {
        "required": Vec::from_iter(required.iter().map(term)),
        "preferred": Vec::from_iter(preferred.iter().map(weighted)),
    }});
    finds(&without_fleet(template(machine)), "hardwareAffinity.", expected);
}

fn label(key: &str, value: &str) -> Value {
    json!({"matchLabels": {key: value}})
}

fn expression(key: &str, operator: &str, values: &[&str]) -> Value {
    json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]})
}

fn in_rack_a_but_not(value: &str) -> Value {
    merged(label("rack", "a"), expression("rack", "NotIn", &[value]))
}

#[test]
fn rejects_a_malformed_selector_in_either_list() {
    affinity(
        &[expression("rack", "in", &["a"]), expression("rack", "In", &[])],
        &[label("rack", "a"), label("disk", "fast ssd")],
        &[
            "deny selector-operator required[0].labelSelector.matchExpressions[0].operator",
            "deny selector-values required[1].labelSelector.matchExpressions[0].values",
            "deny selector-label preferred[1].hardwareAffinityTerm.labelSelector.matchLabels[disk]",
        ],
    );
}

#[test]
fn rejects_a_contradiction_only_if_no_other_term_can_match() {
    affinity(&[in_rack_a_but_not("b")], &[], &[]);
    let never = in_rack_a_but_not("a");
    let beside_another = [never.clone(), label("rack", "b")];
    affinity(&beside_another, &[], &["warn affinity-unsatisfiable required[0].labelSelector"]);
    affinity(&[never], &[], &["deny affinity-unsatisfiable required[0].labelSelector"]);
}

#[test]
fn rejects_a_term_that_only_claimed_hardware_matches() {
    let owner = "v1alpha1.tinkerbell.org/ownerName";
    for selector in [label(owner, "machine-1"), expression(owner, "Exists", &[])] {
        affinity(&[selector], &[], &["deny affinity-unsatisfiable required[0].labelSelector"]);
    }
    affinity(
        &[expression(owner, "DoesNotExist", &[]), expression(owner, "NotIn", &["a"])],
        &[],
        &[],
    );
}

#[test]
fn warns_of_an_empty_term_only_beside_others() {
    let mixed = [label("rack", "a"), json!({"matchLabels": {}})];
    affinity(&mixed, &[], &["warn affinity-empty-term required[1].labelSelector"]);
    affinity(&[json!({}), json!({})], &[], &[]);
}

#[test]
fn warns_of_preferences_that_one_host_can_share() {
    affinity(&[], &[label("rack", "a"), label("rack", "b")], &[]);
    affinity(&[], &[label("rack", "a"), expression("rack", "NotIn", &["a"])], &[]);
    let shared = [label("rack", "a"), label("rack", "b"), label("ssd", "true")];
    affinity(&[], &shared, &["warn affinity-overlap preferred[2]"]);
}

#[test]
fn checks_the_syntax_of_preferences_that_are_too_many_to_compare() {
    let mut terms: Vec<_> = (0..32).map(|rack| label("rack", &rack.to_string())).collect();
    terms.extend([label("ssd", "true"), label("x", "-")]);
    let path = "preferred[33].hardwareAffinityTerm.labelSelector.matchLabels[x]";
    affinity(&[], &terms, &[&format!("deny selector-label {path}")]);
}
