use super::*;
use crate::engine::testing::merged;

const VERSION: &str = "example.test/v2";

fn manifest(spec: Value) -> Value {
    json!({"apiVersion": VERSION, "kind": "BareMetalHost", "metadata": {"name": "a"}, "spec": spec})
}

fn entry(manager: &str, operation: &str, spec: Value) -> Value {
    let fields = json!({"f:spec": spec});
    json!({"manager": manager, "operation": operation, "apiVersion": VERSION, "fieldsV1": fields})
}

fn stored(spec: Value, entries: &[Value]) -> Value {
    merged(manifest(spec), json!({"metadata": {"managedFields": entries}}))
}

fn applied(stored: &Value, spec: Value) -> Value {
    over(stored, None, &manifest(spec))["spec"].take()
}

#[test]
fn only_what_the_applier_owns_is_removed() {
    for operation in ["Apply", "Update"] {
        let ours = entry("ci", operation, json!({"f:a": {}, "f:b": {"f:c": {}}}));
        let theirs = entry("autoscaler", "Update", json!({"f:replicas": {}}));
        let spec = json!({"a": "5m0s", "b": {"c": 1, "default": 1}, "replicas": 5});
        let stored = stored(spec.clone(), &[ours, theirs]);
        assert_eq!(applied(&stored, json!({"a": "5m", "b": {"c": 1}})), spec);
        let expected = json!({"a": "6m", "b": {"default": 1}, "replicas": 5});
        assert_eq!(applied(&stored, json!({"a": "6m"})), expected);
    }
}

#[test]
fn a_shared_field_stays_unless_it_is_shared_with_an_earlier_kubectl() {
    for (other, expected) in [("operator", json!(1)), ("kubectl-create", Value::Null)] {
        let ours = entry("flux", "Apply", json!({"f:a": {}, "f:b": {}}));
        let both = [ours, entry(other, "Update", json!({"f:b": {}}))];
        assert_eq!(
            applied(&stored(json!({"a": 1, "b": 1}), &both), json!({"a": 1}))["b"],
            expected
        );
    }
}

#[test]
fn items_with_keys_have_their_own_owners() {
    let item = json!({".": {}, "f:name": {}});
    let pools = json!({r#"k:{"name":"a"}"#: item, r#"k:{"name":"b\u0026"}"#: item});
    let spec = json!({"pools": [{"name": "a", "replicas": 5}, {"name": "b&"}, {"name": "c"}]});
    let stored = stored(spec, &[entry("flux", "Apply", json!({"f:pools": pools}))]);
    let expected = json!([{"name": "a", "replicas": 5}, {"name": "c"}]);
    assert_eq!(applied(&stored, json!({"pools": [{"name": "a"}]}))["pools"], expected);
}

#[test]
fn a_record_in_another_version_does_not_hide_a_dropped_field() {
    let ours = entry("flux", "Apply", json!({"f:a": {}, "f:oldName": {}}));
    let ours = merged(ours, json!({"apiVersion": "example.test/v1"}));
    let stored = stored(json!({"a": 1, "newName": 1, "replicas": 5}), &[ours]);
    assert_eq!(applied(&stored, json!({"a": 1})), json!({"a": 1, "replicas": 5}));
}

#[test]
fn an_unchanged_list_keeps_the_defaults_of_its_items() {
    let (written, completed) =
        (json!({"links": [{"id": 1}]}), json!({"links": [{"id": 1, "mtu": 9}]}));
    let over_last = |last: &Value| {
        over(&manifest(completed.clone()), Some(manifest(last.clone())), &manifest(written.clone()))
    };
    assert_eq!(over_last(&written)["spec"], completed);
    assert_eq!(over_last(&completed)["spec"], written);
}

#[test]
fn a_spare_host_stays_off_if_its_provider_has_switched_it_off() {
    let is_on = |ours: Value, state: &str| {
        let entries =
            [entry("flux", "Apply", ours), entry("capm3", "Update", json!({"f:online": {}}))];
        let host = stored(json!({"online": false, "a": 1}), &entries);
        let host = merged(host, json!({"status": {"provisioning": {"state": state}}}));
        applied(&host, json!({"online": true, "a": 1})).flag("online")
    };
    assert!(!is_on(json!({"f:a": {}}), "available"));
    assert!(is_on(json!({"f:a": {}, "f:online": {}}), "available"));
    assert!(is_on(json!({"f:a": {}}), "provisioned"));
}
