//! Steps of [`super::release`]: what nodegate and its users may do.

use serde_json::{Value, json};

use super::helm::{merged, only};
use super::release::{CONFIGURATIONS, Release};
use super::{printed_webhooks, switches, text};
use crate::harness::{Namespace, Nodegate, eventually};

const AS_NODEGATE: &str = "--as=system:serviceaccount:nodegate-system:nodegate";

/// Each question is the arguments of `kubectl auth can-i`.
#[track_caller]
fn assert_access(who: &Namespace, allowed: &[&str], refused: &[&str]) {
    for (questions, answer) in [(allowed, "yes"), (refused, "no")] {
        for question in questions {
            let args = Vec::from_iter(["auth", "can-i"].into_iter().chain(question.split(' ')));
            eventually(&format!("{answer} to {question}"), || {
                who.kubectl(&args).stdout.trim_end() == answer
            });
        }
    }
}

#[track_caller]
pub(super) fn assert_sufficient(nodegate: &Nodegate) {
    let log = nodegate.logs();
    assert!(!log.contains("is forbidden"), "the chart lacks a rule:\n{log}");
}

pub(super) fn users_get_roles(Release { cluster, .. }: &Release) {
    let ns = cluster.namespace();
    // Without a controller manager nothing is aggregated, so ours are bound directly.
    let prefix = if cluster.has_controller_manager() { "" } else { "nodegate-" };
    let [viewer, editor] = ["view", "edit"].map(|role| {
        let (name, user) = (format!("--clusterrole={prefix}{role}"), format!("--user={role}"));
        ns.kubectl(&["create", "rolebinding", role, &name, &user]).succeeded();
        ns.with(&[&format!("--as={role}")])
    });
    assert_access(
        &editor,
        &["create nodeconfigs", "get nodeconfigs", "patch hibernationrequests"],
        &["patch nodeconfigs --subresource=status", "patch baremetalhosts"],
    );
    assert_access(
        &viewer,
        &["list hibernationrequests"],
        &["patch hibernationrequests", "get nodeconfigs"],
    );
}

pub(super) fn only_the_ca_bundle_can_be_written(Release { cluster, home }: &Release) {
    let admin = home.with(&["--dry-run=server"]);
    let nodegate = admin.with(&[AS_NODEGATE]);
    let denial = "may change only caBundle";
    let add = |who: &Namespace, name: &str, path: &str, value: &Value| {
        let patch = json!([{"op": "add", "path": path, "value": value}]).to_string();
        who.kubectl(&["patch", name, "--type=json", "-p", &patch])
    };
    let selector = json!({"matchLabels": {"a": "b"}});
    let everything = json!(["*"]);
    let changes = json!({
        "admissionReviewVersions": ["v1beta1"],
        "clientConfig": {"url": "https://example.test"},
        "failurePolicy": "Ignore",
        "matchConditions": [{"name": "never", "expression": "false"}],
        "matchPolicy": "Exact",
        "name": "other.example.test",
        "namespaceSelector": selector,
        "objectSelector": selector,
        "reinvocationPolicy": "Never",
        "rules": [{
            "apiGroups": [""], "apiVersions": everything, "operations": everything,
            "resources": ["secrets"],
        }],
        "sideEffects": "NoneOnDryRun",
        "timeoutSeconds": 1,
    });
    let api = cluster.kubectl(&["get", "--raw=/openapi/v3/apis/admissionregistration.k8s.io/v1"]);
    let schemas = api.succeeded().json()["components"]["schemas"].take();
    let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": "default", "uid": "1"});

    for (name, phase) in CONFIGURATIONS.into_iter().zip(["Mutating", "Validating"]) {
        eventually("the policy to be in force", || {
            add(&nodegate, name, "/webhooks", &json!([])).stderr.contains(denial)
        });
        add(&nodegate, name, "/webhooks/0/clientConfig/caBundle", &json!("YQ==")).admitted();
        add(&admin, name, "/webhooks/0/timeoutSeconds", &json!(1)).admitted();

        // The API server lists the fields, so that one from a newer Kubernetes fails this test.
        let schema = &schemas[format!("io.k8s.api.admissionregistration.v1.{phase}Webhook")];
        for field in schema["properties"].as_object().unwrap().keys() {
            let value = changes.get(field).unwrap_or_else(|| panic!("the policy lacks {field}"));
            let is_so_already = cluster.get(name)["webhooks"][0][field] == *value;
            let value =
                if is_so_already && field == "sideEffects" { &json!("None") } else { value };
            add(&nodegate, name, &format!("/webhooks/0/{field}"), value).denied_with(&[denial]);
        }
        let first = cluster.get(name)["webhooks"][0].take();
        for (path, value) in [
            ("/webhooks/-", merged(first, &json!({"name": "more.example.test"}))),
            ("/webhooks/1/clientConfig/service/name", json!("other")),
            ("/metadata/labels/a", json!("b")),
            ("/metadata/annotations/a", json!("b")),
            ("/metadata/finalizers", json!(["example.test/stay"])),
        ] {
            add(&nodegate, name, path, &value).denied_with(&[denial]);
        }
        // OwnerReferencesPermissionEnforcement may answer before the policy does.
        add(&nodegate, name, "/metadata/ownerReferences", &json!([owner]))
            .denied_with(&["is forbidden"]);
        nodegate.delete(name).failed_with(&["cannot delete"]);
    }

    for configuration in printed_webhooks() {
        nodegate.create(&configuration).failed_with(&["cannot create"]);
        let other = format!("{}/other", text(&configuration["kind"]));
        assert_access(&home.with(&[AS_NODEGATE]), &[], &[&format!("patch {other}")]);
    }
}

pub(super) fn only_the_confirmation_can_be_written(Release { home, .. }: &Release) {
    let nodegate = home.with(&["--dry-run=server", AS_NODEGATE]);
    let mark = |verb, mark| nodegate.kubectl(&[verb, "namespace/kube-system", "--overwrite", mark]);
    let denial = "only its own annotations";
    eventually("the policy to be in force", || mark("label", "a=b").stderr.contains(denial));
    mark("annotate", "a=b").denied_with(&[denial]);
    mark("annotate", "nodegate.io/confirmed=another").admitted();
    assert_access(&home.with(&[AS_NODEGATE]), &[], &["patch namespace/default"]);
}

fn only_annotations_can_be_written_on_hardware(release: &Release) {
    let admin = release.cluster.namespace();
    let metadata = json!({"name": "a", "labels": {"v1alpha1.tinkerbell.org/ownerName": "m"}});
    let hardware =
        json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata});
    let _server = release.serve();
    admin.create(&hardware).succeeded();
    let nodegate = admin.with(&["--dry-run=server", AS_NODEGATE]);
    let mark = |verb, mark| nodegate.kubectl(&[verb, "hardware/a", mark]);
    let denial = "only its own annotations";
    eventually("the policy to be in force", || mark("label", "a=b").stderr.contains(denial));
    mark("label", "v1alpha1.tinkerbell.org/ownerName-").denied_with(&[denial]);
    mark("annotate", "nodegate.io/used-consents={}").admitted();
}

pub(super) fn follow_the_switches(release: &Release) {
    let at_home = release.home.with(&[AS_NODEGATE]);
    let elsewhere = release.cluster.namespace().with(&[AS_NODEGATE]);
    let patch_webhooks = format!("patch {}", CONFIGURATIONS[0]);

    release.upgrade(&merged(only(&[], &[]), &json!({"certificates": {"mode": "certManager"}})));
    assert_access(&at_home, &[], &[&patch_webhooks, "get secret/nodegate-tls", "create secrets"]);

    release.upgrade(&only(&[], &[]));
    assert_access(
        &at_home,
        &[&patch_webhooks, "update secret/nodegate-tls"],
        &["get secret/other", "list secrets", "create leases"],
    );
    assert_access(
        &elsewhere,
        &[],
        &["get secrets", "list nodeconfigs", "create subjectaccessreviews"],
    );

    release.upgrade(&json!({"guardOnly": true}));
    let writes = ["create secrets", "patch secrets", "update secret/other", "create leases"];
    assert_access(&at_home, &["update secret/nodegate-tls"], &writes);
    assert_access(
        &elsewhere,
        &["list machines.cluster.x-k8s.io"],
        &[&writes[..], &["list secrets", "patch baremetalhosts"]].concat(),
    );
    only_annotations_can_be_written_on_hardware(release);
    release.home.delete("secret/nodegate-tls").succeeded();
    assert_sufficient(&release.serve());

    // Being ready takes every cache, so each switch must bring all that its own views need.
    let start_with = |values: Value| {
        release.upgrade(&values);
        assert_sufficient(&release.serve());
    };
    for kind in switches("kinds") {
        start_with(only(&[&kind], &[]));
        assert_access(&elsewhere, &[], &["list secrets", "patch baremetalhosts"]);
    }
    for controller in switches("controllers") {
        start_with(only(&[&controller], &[&controller]));
        assert_access(&at_home, &["update lease/nodegate"], &["update lease/other"]);
    }
}
