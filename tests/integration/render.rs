//! `nodegate render`.

use serde_json::{Value, json};

use crate::harness::{Cluster, Output, binary, documents, example, run};

fn render(objects: &[Value], args: &[&str]) -> Output {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    run(binary().arg("render").args(args), &list.to_string())
}

/// The good example, with every way of holding a secret. Each secret has `hunter` in it.
fn secretive() -> Vec<Value> {
    let mut objects = example("node-config/good.yaml");
    let from = |key| json!({"secret": {"name": "worker-1-login", "key": key}});
    objects[0]["stringData"] = json!({"username": "admin", "password": "hunter1", "a": "hunter2"});
    objects[0]["data"] = json!({"b": "YUhWdWRHVnlNdz09"});
    let spec = &mut objects[1]["spec"];
    spec["ntp"] = Value::Null;
    spec["image"]["url"] = json!("https://images.example.test/a.qcow2?token=hunter4");
    spec["users"][0]["passwd"] = json!("$6$salt$hunter5");
    spec["files"] = json!([
        {"path": "/a", "contentFrom": from("a")},
        {"path": "/b", "contentFrom": from("b"), "encoding": "base64"},
        {"path": "/c", "content": "hunter6", "permissions": "0600"},
        {"path": "/d", "content": "for all to read"},
    ]);
    objects
}

#[test]
fn shows_what_the_controller_writes() {
    let ns = Cluster::shared().namespace();
    let mut objects = secretive();
    objects[1]["spec"]["bmc"] = json!({"address": format!("{}.example.test", ns.name), "credentialsName": "worker-1-login"});
    objects.iter().for_each(|object| drop(ns.create(object).admitted()));
    ns.wait_for_condition("nodeconfig/worker-1", "Synced", "True");

    let output = render(&objects, &["--show-secrets", "--namespace", &ns.name]).succeeded();
    let [host, secrets @ ..] = &documents(&output.stdout)[..] else { panic!("{output}") };
    let live = ns.get("baremetalhost/worker-1");
    let mut live_spec = live["spec"].clone();
    // Metal3's own CRD fills this in.
    live_spec.as_object_mut().unwrap().remove("automatedCleaningMode");
    assert_eq!(host["spec"], live_spec);
    assert_eq!(host["metadata"]["labels"], live["metadata"]["labels"]);
    assert_eq!(secrets.len(), 2);
    for secret in secrets {
        for (key, value) in secret["stringData"].as_object().unwrap() {
            assert_eq!(*value, ns.secret_value(secret["metadata"]["name"].as_str().unwrap(), key));
        }
    }
}

#[test]
fn masks_secrets_unless_asked() {
    let mut objects = secretive();
    let mut inline = objects[1].clone();
    inline["metadata"]["name"] = json!("inline");
    inline["spec"]["bmc"] =
        json!({"address": "a.example.test", "username": "u", "password": "hunter7"});
    objects.push(inline);
    let output = render(&objects, &[]).succeeded();
    let all = output.to_string();
    assert!(!all.contains("hunter") && !all.contains("aHVudGVy"), "{output}");
    assert!(output.stdout.contains("content: for all to read"), "{output}");
    assert_eq!(documents(&output.stdout).len(), 6);
}

#[test]
fn a_secret_that_is_not_given_has_placeholders() {
    let output = render(&secretive()[1..], &["--show-secrets"]).succeeded();
    for shown in ["not in the input:\n#   worker-1-login", "<b of Secret worker-1-login>"] {
        assert!(output.stdout.contains(shown), "{output}");
    }
}

#[test]
fn says_why_an_object_is_not_rendered() {
    let denied = render(&example("node-config/bad.yaml"), &[]).failed_with(&["boot-mac"]);
    assert_eq!((denied.code, &*denied.stdout), (Some(1), ""));
    let mut objects = secretive();
    objects[0]["data"] = Value::Null;
    assert_eq!(render(&objects, &[]).failed_with(&[r#"has no key "b""#]).code, Some(2));
}
