//! The AdmissionReview contract, on the wire.

use serde_json::{Value, json};

use crate::harness::{Cluster, decode};

fn node_config(spec: Value) -> Value {
    let mut object = json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": "n1"},
        "spec": {
            "bmc": {"address": "wire.example.test", "username": "admin", "password": "hunter2"},
            "image": {"url": "oci://images.example.test/os:1"},
        },
    });
    json_patch::merge(&mut object["spec"], &spec);
    object
}

fn review(object: &Value, old: Option<&Value>) -> Value {
    let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "the-uid",
        "kind": {"group": group, "version": version, "kind": object["kind"]},
        "namespace": "wire",
        "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "object": object,
        "oldObject": old,
        "fromTheFuture": true,
    }})
}

fn answer(path: &str, body: impl ToString) -> Value {
    let mut answer = Cluster::shared_nodegate().client().post(path, body.to_string()).json();
    assert_eq!(answer["apiVersion"], "admission.k8s.io/v1");
    assert_eq!(answer["kind"], "AdmissionReview");
    assert_eq!(answer["response"]["uid"], "the-uid");
    assert!(!answer.to_string().contains("hunter2"));
    answer["response"].take()
}

#[test]
fn a_patch_only_adds_and_a_second_pass_has_none() {
    let mut object = node_config(json!({"unknown": {"kept": 0.1}}));
    let response = answer("/mutate", review(&object, None));
    assert_eq!(response["patchType"], "JSONPatch");
    let patch: Value = serde_json::from_str(&decode(&response["patch"])).unwrap();
    let record = json!({"nodegate.io/defaulted": "spec.bmc.bootMode,spec.deletionPolicy"});
    assert_eq!(
        patch,
        json!([
            {"op": "add", "path": "/metadata/annotations", "value": record},
            {"op": "add", "path": "/spec/bmc/bootMode", "value": "UEFI"},
            {"op": "add", "path": "/spec/deletionPolicy", "value": "Retain"},
        ])
    );
    json_patch::patch(&mut object, &serde_json::from_value::<json_patch::Patch>(patch).unwrap())
        .unwrap();
    assert_eq!(
        answer("/mutate", review(&object, None)),
        json!({"uid": "the-uid", "allowed": true})
    );
}

#[test]
fn a_denied_create_is_a_native_invalid_status_and_a_denied_update_is_forbidden() {
    let bad = node_config(json!({"reprovision": -1}));
    let detail = "Invalid value: must not be negative [reprovision]";
    let mut status = json!({
        "status": "Failure",
        "code": 422,
        "reason": "Invalid",
        "message": format!(r#"NodeConfig.bootstrap.tmax.io "n1" is invalid: spec.reprovision: {detail}"#),
        "details": {"group": "bootstrap.tmax.io", "kind": "NodeConfig", "name": "n1", "causes": [
            {"reason": "FieldValueInvalid", "field": "spec.reprovision", "message": detail},
        ]},
    });
    assert_eq!(answer("/validate", review(&bad, None))["status"], status);
    json_patch::merge(&mut status, &json!({"code": 403, "reason": "Forbidden"}));
    assert_eq!(answer("/validate", review(&bad, Some(&node_config(json!({})))))["status"], status);
    assert_eq!(answer("/validate", review(&bad, Some(&bad)))["allowed"], true);
}

#[test]
fn a_waiver_leaves_an_audit_annotation() {
    let mut object = node_config(json!({"reprovision": -1}));
    object["metadata"]["annotations"] = json!({"nodegate.io/waive": "reprovision"});
    let response = answer("/validate", review(&object, None));
    assert_eq!(response["allowed"], true);
    assert_eq!(response["auditAnnotations"], json!({"waived": "reprovision"}));
}

#[test]
fn an_ill_typed_or_bottomless_object_is_denied_by_field_and_can_be_repaired() {
    let bottomless = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    for (value, rule) in [("7", "field-type"), (&bottomless, "nesting-depth")] {
        let bad = node_config(json!({"ntp": "VALUE"}));
        let body = |review: Value| review.to_string().replace(r#""VALUE""#, value);
        let status = answer("/validate", body(review(&bad, None)))["status"].take();
        let message = status["message"].as_str().unwrap();
        assert!(message.contains("spec.ntp") && message.contains(rule), "{message}");
        assert_eq!(answer("/mutate", body(review(&bad, None)))["allowed"], true);

        let good = node_config(json!({}));
        assert_eq!(answer("/mutate", body(review(&bad, Some(&good))))["status"]["code"], 403);
        assert_eq!(answer("/validate", body(review(&good, Some(&bad))))["allowed"], true);
    }
}

#[test]
fn unknown_kinds_and_versions_are_admitted_with_a_warning() {
    for (api_version, kind) in
        [("example.test/v1", "Widget"), ("bootstrap.tmax.io/v9", "NodeConfig")]
    {
        let object = json!({"apiVersion": api_version, "kind": kind, "spec": 7});
        let warning = format!("nodegate does not know {api_version} {kind}: not checked");
        for path in ["/mutate", "/validate"] {
            let expected = json!({"uid": "the-uid", "allowed": true, "warnings": [warning]});
            assert_eq!(answer(path, review(&object, None)), expected);
        }
    }
}
