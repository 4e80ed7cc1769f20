use serde_json::{Value, json};

use super::{ClusterRules, Given, Source};
use crate::engine::Change;
use crate::engine::testing::{merged, summary};
use crate::policy::Packed;

fn rack(spec: Value) -> Value {
    let metadata = json!({"name": "a", "namespace": "lab"});
    json!({"apiVersion": "example.test/v1", "kind": "Rack", "metadata": metadata, "spec": spec})
}

/// The CRD of racks, with these keywords in the schema of their spec.
fn crd(keywords: Value) -> Value {
    let spec =
        merged(json!({"type": "object", "properties": {"units": {"type": "integer"}}}), keywords);
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "spec": {
            "group": "example.test",
            "names": {"kind": "Rack", "plural": "racks"},
            "versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

fn with_cel(rule: &str) -> Value {
    crd(json!({"x-kubernetes-validations": [{"rule": rule}]}))
}

/// The CRD, a policy on racks and its binding, each with a patch of its spec.
fn policy(policy: Value, binding: Value) -> Vec<Value> {
    let any = ["*"];
    let racks =
        json!({"operations": any, "apiGroups": any, "apiVersions": any, "resources": ["racks"]});
    let policy = merged(json!({"matchConstraints": {"resourceRules": [racks]}}), policy);
    let binding = merged(json!({"policyName": "size", "validationActions": ["Deny"]}), binding);
    vec![
        crd(json!({})),
        json!({"kind": "ValidatingAdmissionPolicy", "metadata": {"name": "size"}, "spec": policy}),
        json!({"kind": "ValidatingAdmissionPolicyBinding", "spec": binding}),
    ]
}

/// The findings, each followed by its message. The input also has the ConfigMap `lab/limits`.
fn judge(rules: &[Value], object: &Value) -> Vec<String> {
    let source =
        |it: &Value| Source { object: it.clone(), file: "rules.yaml".into(), given: Given::ByFlag };
    let find = |wanted: [&str; 4]| {
        (wanted == ["", "ConfigMap", "lab", "limits"]).then(|| Packed::new(&json!({"most": 42})))
    };
    let rules = ClusterRules::new(rules.iter().map(source).collect());
    let verdict = rules.judge(Change { new: object, old: None }, "rack.yaml", None, &find).unwrap();
    let lines = summary(&verdict).into_iter().zip(&verdict.findings);
    lines.map(|(line, finding)| format!("{line} {}", finding.message)).collect()
}

#[track_caller]
fn refuses(rules: &[Value], good: Value, bad: Value, expected: &str) {
    assert_eq!(judge(rules, &rack(good)), [""; 0]);
    assert_eq!(judge(rules, &rack(bad)), [expected]);
}

#[test]
fn an_object_is_held_to_the_schema_of_its_crd() {
    let rules = [crd(json!({"required": ["units"]}))];
    for (bad, expected) in [
        (json!({"units": null}), "spec.units must be set"),
        (json!({"units": "42"}), "spec.units must be of type integer"),
        (json!({"units": 42, "colour": "red"}), "spec.colour is not a known field"),
    ] {
        refuses(&rules, json!({"units": 42}), bad, &format!("deny crd-schema {expected}"));
    }
    let unserved = merged(rack(json!({})), json!({"apiVersion": "example.test/v2"}));
    let expected = "deny crd-schema apiVersion is not a version that the CRD serves";
    assert_eq!(judge(&rules, &unserved), [expected]);
}

#[test]
fn the_items_of_a_set_or_a_map_must_differ() {
    let port = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let list = |keywords| {
        let ports = merged(json!({"type": "array", "items": port}), keywords);
        [crd(json!({"properties": {"ports": ports}}))]
    };
    let ports =
        |name, speed| json!({"ports": [{"name": "a", "speed": 1}, {"name": name, "speed": speed}]});
    let expected = "deny crd-schema spec.ports[1] repeats an earlier item";
    refuses(
        &list(json!({"x-kubernetes-list-type": "set"})),
        ports("a", 2),
        ports("a", 1),
        expected,
    );
    let map = json!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]});
    refuses(&list(map), ports("b", 1), ports("a", 2), expected);
}

#[test]
fn a_cel_rule_of_a_crd_is_reported_at_its_field() {
    let rule = json!({"rule": "self > 0", "message": "must be positive"});
    let count = json!({"type": "integer", "x-kubernetes-validations": [rule]});
    let counts =
        json!({"type": "object", "additionalProperties": {"type": "array", "items": count}});
    refuses(
        &[crd(json!({"properties": {"counts": counts}}))],
        json!({"counts": {"a.b": [1]}}),
        json!({"counts": {"a.b": [1, 0]}}),
        "deny crd-schema spec.counts[a.b][1] must be positive",
    );
}

#[test]
fn what_a_crd_does_not_let_us_evaluate_is_a_warning() {
    let expected = "warn not-evaluated spec is not known to pass its CRD's rule self.units > 0";
    refuses(&[with_cel("self.units > 0")], json!({"units": 1}), json!({}), expected);
    for (crd, reason) in [
        (crd(json!({"$ref": "#"})), "schema is over 3 MiB, has a $ref or cannot be compiled"),
        (with_cel("lists.range(9999999999) == []"), "CEL rules are beyond nodegate's limits"),
    ] {
        let expected = format!("warn not-evaluated kind has a CRD whose {reason}");
        assert_eq!(judge(&[crd], &rack(json!({}))), [expected]);
    }
}

#[test]
fn a_policy_denies_or_warns_in_its_own_words() {
    let rule = "object.spec.units <= 42";
    let computed = "'has ' + string(object.spec.units)";
    for (validation, action, expected) in [
        (json!({"message": "is tall"}), "Deny", "deny policy/size metadata.name is tall"),
        (json!({"messageExpression": computed}), "Warn", "warn policy/size metadata.name has 48"),
        (json!({}), "Deny", &format!("deny policy/size metadata.name fails: {rule}")),
    ] {
        let validations = json!({"validations": [merged(validation, json!({"expression": rule}))]});
        let rules = policy(validations, json!({"validationActions": [action]}));
        refuses(&rules, json!({"units": 42}), json!({"units": 48}), expected);
    }
}

#[test]
fn a_policy_compares_optional_fields_by_their_values() {
    let validation =
        json!({"expression": "object.spec.?units == object.spec.?slots", "message": "differ"});
    let rules = policy(json!({"validations": [validation]}), json!({}));
    let expected = "deny policy/size metadata.name differ";
    refuses(&rules, json!({}), json!({"units": 42}), expected);
    let same = json!({"expression": "object.spec.?units == optional.of(42)", "message": "differ"});
    let rules = policy(json!({"validations": [same]}), json!({}));
    refuses(&rules, json!({"units": 42}), json!({"units": 48}), expected);
}

#[test]
fn a_policy_reads_its_parameters_variables_and_conditions() {
    let spec = json!({
        "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
        "matchConditions": [{"expression": "has(object.spec.units)"}],
        "variables": [{"name": "spare", "expression": "params.most - object.spec.units"}],
        "validations": [{"expression": "variables.spare >= 0", "message": "is tall"}],
    });
    let reading = |name| policy(spec.clone(), json!({"paramRef": {"name": name}}));
    let tall = json!({"units": 48});
    refuses(&reading("limits"), json!({}), tall.clone(), "deny policy/size metadata.name is tall");
    let expected = "warn not-evaluated metadata.name is not known to pass policy/size: \
        its parameters are not in the input, by name";
    assert_eq!(judge(&reading("absent"), &rack(tall)), [expected]);
}

#[test]
fn a_policy_that_selects_by_labels_needs_the_namespace() {
    let never = json!({"validations": [{"expression": "false", "message": "is refused"}]});
    let selector = json!({"namespaceSelector": {"matchLabels": {"site": "a"}}});
    let rules = policy(never, json!({"matchResources": selector}));
    let at_site = |site| {
        let metadata = json!({"name": "lab", "labels": {"site": site}});
        let namespace = json!({"kind": "Namespace", "metadata": metadata});
        judge(&[rules.clone(), vec![namespace]].concat(), &rack(json!({})))
    };
    assert_eq!(at_site("a"), ["deny policy/size metadata.name is refused"]);
    assert_eq!(at_site("b"), [""; 0]);
    let expected = "warn not-evaluated metadata.name is not known to pass policy/size: \
        it selects by the labels of a Namespace that is not in the input";
    assert_eq!(judge(&rules, &rack(json!({}))), [expected]);
}
