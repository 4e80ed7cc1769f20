//! What `check` and `plan` make of changes for which the cluster asks for consent.

use super::*;
use crate::harness::{Output, binary, run};

const UID: &str = "3f1c9a52-7b0e-4d6a-8c21-5e9f0b7d4a13";

fn compare(command: &str, old: &[&Value], new: &[&Value]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let bystander = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let server = server("bystander", "192.0.2.99", IMAGE, 0);
    for (name, objects) in [("old.yaml", old), ("new.yaml", new)] {
        let all = objects.iter().copied().chain([&bystander, &server]);
        let text = String::from_iter(all.map(|object| format!("---\n{object}\n")));
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    run(binary().current_dir(&folder).args([command, "new.yaml", "--old=old.yaml"]), "")
}

#[track_caller]
fn assert_ends(output: &Output, code: i32, text: &str) {
    assert!(output.code == Some(code) && output.stdout.contains(text), "expected {text}: {output}");
}

fn server(name: &str, address: &str, image: &str, reprovision: i64) -> Value {
    let bmc = json!({"address": address, "credentialsName": "login"});
    let image = json!({"url": image, "checksum": "a".repeat(64)});
    json!({
        "apiVersion": "bootstrap.tmax.io/v1alpha1",
        "kind": "NodeConfig",
        "metadata": {"name": name, "namespace": "racks"},
        "spec": {"bmc": bmc, "image": image, "reprovision": reprovision},
    })
}

#[test]
fn a_halted_rollout_can_be_corrected_or_reverted_and_the_plan_counts_that() {
    let at = |image, reprovision| server("n1", "192.0.2.1", image, reprovision);
    let halted = at(BROKEN_IMAGE, 1);
    for way_out in [at(OTHER_IMAGE, 1), at(IMAGE, 0)] {
        assert_ends(&compare("check", &[&halted], &[&way_out]), 0, "warning[reprovision-required]");
        assert_ends(&compare("plan", &[&halted], &[&way_out]), 0, "wipes up to 1 machine");
    }
    let unraised = compare("check", &[&at(IMAGE, 0)], &[&at(OTHER_IMAGE, 0)]);
    assert_ends(&unraised, 1, "error[reprovision-required]");
}

fn consenting(object: &Value, value: &str) -> Value {
    merged(
        object.clone(),
        json!({"metadata": {"annotations": {"nodegate.io/allow-delete": value}}}),
    )
}

fn object(version: &str, kind: &str, metadata: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": metadata})
}

fn host() -> Value {
    let bmc = json!({"address": "192.0.2.1", "credentialsName": "login"});
    let spec = json!({"online": true, "bmc": bmc, "customDeploy": {"method": "install"}});
    let metadata = json!({"name": "h1", "namespace": "lab"});
    merged(object("metal3.io/v1alpha1", "BareMetalHost", metadata), json!({"spec": spec}))
}

#[test]
fn only_a_uid_or_a_date_allows_a_deletion_of_any_kind() {
    let tomorrow = crate::harness::tomorrow();
    let labels = json!({"v1alpha1.tinkerbell.org/ownerName": "m"});
    let claimed = json!({"name": "h2", "namespace": "lab", "labels": labels});
    let definition = json!({"name": "baremetalhosts.metal3.io"});
    let host = host();
    for (deleted, kept) in [
        (host.clone(), None),
        (object("tinkerbell.org/v1alpha1", "Hardware", claimed), None),
        (object("v1", "Namespace", json!({"name": "lab"})), Some(&host)),
        (object("apiextensions.k8s.io/v1", "CustomResourceDefinition", definition), Some(&host)),
    ] {
        let kept = Vec::from_iter(kept);
        let delete =
            |command, object: &Value| compare(command, &[&[object], &*kept].concat(), &kept);
        for command in ["check", "plan"] {
            assert_ends(
                &delete(command, &consenting(&deleted, "true")),
                1,
                "does not hold its uid",
            );
            for value in [UID, &tomorrow] {
                assert_ends(&delete(command, &consenting(&deleted, value)), 0, "0 denied");
            }
        }
        let exported = merged(deleted, json!({"metadata": {"uid": UID.replace('3', "4")}}));
        assert_ends(&delete("check", &consenting(&exported, UID)), 1, "jsonpath='{.metadata.uid}'");
    }
}

#[test]
fn a_namespace_passes_its_consent_on_only_when_it_goes_too() {
    let namespace = consenting(&object("v1", "Namespace", json!({"name": "lab"})), UID);
    let old = [&namespace, &host()];
    assert_ends(&compare("check", &old, &[]), 0, "0 denied");
    assert_ends(&compare("check", &old, &[&namespace]), 1, "error[deletion-guard]");
}
