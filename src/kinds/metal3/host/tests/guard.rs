use serde_json::{Value, json};

use super::{IMAGE, host};
use crate::apis::metal3::{DETACHED, PAUSED};
use crate::engine::testing::{Case, merged, summary};

pub(super) const NEXT: &str = "https://images.example.test/next.qcow2";
const UID: &str = "3f1c9a52-7b0e-4d6a-8c21-5e9f0b7d4a13";

pub(super) fn running(change: Value) -> Value {
    let status = json!({"operationalStatus": "OK", "provisioning": {"state": "provisioned", "image": {"url": IMAGE}}});
    merged(host(json!({"metadata": {"uid": "u"}, "status": status})), change)
}

pub(super) fn marked(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

pub(super) fn state(name: &str) -> Value {
    json!({"status": {"provisioning": {"state": name, "image": null}}})
}

pub(super) fn edit(old: &Value, change: Value) -> Case {
    Case::update(old.clone(), merged(old.clone(), change))
}

#[test]
fn only_the_edits_that_wipe_are_denied() {
    let deploy = json!({"customDeploy": {"method": "a"}});
    let deployed = running(
        json!({"spec": merged(json!({}), deploy.clone()), "status": {"provisioning": deploy}}),
    );
    let external = merged(
        running(state("externally provisioned")),
        json!({"spec": {"externallyProvisioned": true}}),
    );
    let (new_url, plain) = (json!({"image": {"url": NEXT}}), running(json!({})));
    let installing = running(state("provisioning"));
    let failing = merged(installing.clone(), json!({"status": {"provisioningFailCount": 1}}));
    for (old, spec, field) in [
        (&plain, new_url.clone(), Some("image.url")),
        (&running(marked(PAUSED, "")), new_url.clone(), Some("image.url")),
        (&plain, json!({"image": null, "customDeploy": {"method": "a"}}), Some("image.url")),
        (&deployed, json!({"customDeploy": null}), Some("customDeploy.method")),
        (
            &external,
            json!({"externallyProvisioned": false, "image": null}),
            Some("externallyProvisioned"),
        ),
        (&plain, json!({"customDeploy": {"method": "a"}}), None),
        (&plain, json!({"image": {"checksum": "b".repeat(64)}}), None),
        (&external, json!({"externallyProvisioned": false}), Some("externallyProvisioned")),
        (&external, new_url.clone(), None),
        (&running(state("available")), new_url.clone(), None),
        (&installing, new_url.clone(), Some("image.url")),
        (&installing, json!({"image": null}), Some("image.url")),
        (&installing, json!({"description": "a"}), None),
        (&failing, new_url, None),
        (&failing, json!({"image": null}), None),
    ] {
        let expected = field.map(|field| format!("deny wipe-guard spec.{field}"));
        edit(old, json!({"spec": spec})).finds(&Vec::from_iter(expected.as_deref()));
    }
    let status = json!({"status": {"provisioning": {"image": {"url": NEXT}}}});
    edit(&plain, status).finds(&["deny wipe-guard status.provisioning"]);
}

#[test]
fn ending_the_pause_of_a_deleted_host_in_use_needs_consent() {
    let deleted = json!({"metadata": {"uid": UID, "deletionTimestamp": "2027-01-01T00:00:00Z"}});
    let stuck = merged(running(marked(PAUSED, "")), deleted);
    let unpause = || json!({"metadata": {"annotations": {PAUSED: null}}});
    edit(&stuck, unpause()).finds(&[&format!("deny wipe-guard metadata.annotations[{PAUSED}]")]);
    let raised =
        json!({"metadata": {"annotations": {PAUSED: null, "nodegate.io/allow-wipe": "1"}}});
    edit(&stuck, raised).is_clean();
    edit(&merged(stuck.clone(), marked("nodegate.io/allow-delete", UID)), unpause()).is_clean();
    edit(&merged(stuck.clone(), state("available")), unpause()).is_clean();
    edit(&stuck, json!({"metadata": {"finalizers": null}})).is_clean();
}

#[test]
fn consent_works_once_and_cannot_be_waived() {
    let old = running(marked("nodegate.io/allow-wipe", "1"));
    let with = |key, value| {
        edit(&old, merged(marked(key, value), json!({"spec": {"image": {"url": NEXT}}})))
    };
    with("nodegate.io/allow-wipe", "2").is_clean();
    for (key, value) in [
        ("nodegate.io/allow-wipe", "1"),
        ("nodegate.io/allow-wipe", "0"),
        ("nodegate.io/waive", "wipe-guard"),
    ] {
        with(key, value).finds(&["deny wipe-guard spec.image.url"]);
    }
}

#[test]
fn a_host_is_released_only_while_its_consumer_is_being_deleted() {
    let old = running(json!({"spec": {"consumerRef": {"kind": "Metal3Machine", "name": "m"}}}));
    let consumer = |deleted: Option<&str>| {
        let metadata = json!({"namespace": "lab", "name": "m", "deletionTimestamp": deleted});
        json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "Metal3Machine", "metadata": metadata})
    };
    let release = || edit(&old, json!({"spec": {"image": null, "online": false}}));
    release().with(consumer(Some("2027-01-01T00:00:00Z"))).is_clean();
    release().with(consumer(None)).finds(&["deny wipe-guard spec.image.url"]);
    release().finds(&["deny wipe-guard spec.image.url"]);
}

#[test]
fn deleting_needs_consent_unless_metal3_has_let_go() {
    let detached =
        |how| merged(marked(DETACHED, how), json!({"status": {"operationalStatus": "detached"}}));
    for (change, is_denied) in [
        (json!({}), true),
        (state("externally provisioned"), true),
        (marked("nodegate.io/allow-delete", "another"), true),
        (marked(PAUSED, ""), true),
        (marked(DETACHED, ""), true),
        (detached(r#"{"deleteAction":"delay"}"#), true),
        (detached(""), false),
        (marked("nodegate.io/allow-delete", "u"), false),
        (marked("nodegate.io/allow-delete", "2026-12-31"), true),
        (marked("nodegate.io/allow-delete", "2027-01-01"), false),
        (marked("nodegate.io/allow-delete", "2027-01-31"), false),
        (marked("nodegate.io/allow-delete", "2027-02-01"), true),
        (marked("nodegate.io/allow-delete", "2027-01-15T00:00:00"), true),
        (marked("clusterctl.cluster.x-k8s.io/delete-for-move", ""), true),
        (state("provisioning"), true),
        (state("available"), false),
    ] {
        let verdict = Case::create(running(change.clone())).verdict_on_delete();
        assert_eq!(
            summary(&verdict),
            Vec::from_iter(is_denied.then_some("deny deletion-guard metadata.name")),
            "{change}"
        );
    }
}

#[test]
fn a_namespaces_deletion_goes_to_its_end_although_its_date_lapses() {
    for (began, is_denied) in [("2026-12-31T23:59:59Z", false), ("2027-01-01T00:00:00Z", true)] {
        let metadata = json!({"name": "lab", "deletionTimestamp": began});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        let namespace = merged(namespace, marked("nodegate.io/allow-delete", "2026-12-31"));
        let verdict = Case::create(running(json!({}))).with(namespace).verdict_on_delete();
        assert_eq!(verdict.allowed(), !is_denied, "{began}");
    }
}

#[test]
fn in_a_file_an_image_counts_as_installed() {
    edit(&host(json!({})), json!({"spec": {"image": {"url": NEXT}}}))
        .in_file()
        .finds(&["deny wipe-guard spec.image.url"]);
    let deleted = |change| summary(&Case::create(host(change)).in_file().verdict_on_delete());
    assert_eq!(deleted(json!({})), ["deny deletion-guard metadata.name"]);
    assert_eq!(deleted(json!({"spec": {"image": null}})), ["warn deletion-guard metadata.name"]);
    for not_a_uid in ["true", "", &UID.to_uppercase(), &UID.replace('-', "")] {
        let findings = deleted(marked("nodegate.io/allow-delete", not_a_uid));
        assert_eq!(findings, ["deny deletion-guard metadata.name"], "{not_a_uid}");
    }
    assert!(deleted(marked("nodegate.io/allow-delete", UID)).is_empty());
}

#[test]
fn in_a_cluster_a_host_without_a_status_has_nothing_installed() {
    edit(&host(json!({})), json!({"spec": {"image": {"url": NEXT}}})).is_clean();
    assert!(Case::create(host(json!({}))).verdict_on_delete().findings.is_empty());
}

#[test]
fn deleting_a_namespace_names_each_loss() {
    let named = |object, name: &str| merged(object, json!({"metadata": {"name": name}}));
    let labels = json!({"v1alpha1.tinkerbell.org/ownerName": "m"});
    let metadata = json!({"namespace": "lab", "name": "d", "labels": labels});
    let case = Case::create(
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab"}}),
    )
    .with(named(running(json!({})), "a"))
    .with(named(host(json!({})), "b"))
    .with(named(running(state("externally provisioned")), "c"))
    .with(
        json!({"apiVersion": "tinkerbell.org/v1alpha1", "kind": "Hardware", "metadata": metadata}),
    );
    let said = |case: &Case| {
        Vec::from_iter(case.verdict_on_delete().findings.into_iter().map(|it| it.message))
    };
    let rest = "and switch off lab/c, and lose track of lab/d";
    assert_eq!(said(&case), [format!("deleting it would wipe lab/a, {rest}")]);
    assert_eq!(said(&case.in_file()), [format!("deleting it would wipe lab/a, lab/b, {rest}")]);
}

#[test]
fn a_host_in_use_changes_its_state_only_where_its_spec_or_its_deletion_calls_for_that() {
    let plain = running(json!({}));
    let ordered = running(json!({"spec": {"image": null}}));
    let deleted = running(json!({"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}));
    let external = running(json!({"spec": {"externallyProvisioned": true}}));
    for change in [state("available"), state("deprovisioning"), json!({"status": null})] {
        edit(&plain, change.clone()).finds(&["deny wipe-guard status.provisioning"]);
        edit(&merged(external.clone(), state("externally provisioned")), change.clone())
            .finds(&["deny wipe-guard status.provisioning"]);
        edit(&plain, change.clone()).in_file().is_clean();
        edit(&ordered, change.clone()).is_clean();
        edit(&deleted, change).is_clean();
    }
    edit(&external, state("externally provisioned")).is_clean();
    edit(&running(state("provisioning")), state("deprovisioning")).is_clean();
}

#[test]
fn rebooting_a_host_in_use_gets_a_warning() {
    for key in ["reboot.metal3.io", "reboot.metal3.io/mine"] {
        let warning = format!("warn host-power-off metadata.annotations[{key}]");
        edit(&running(json!({})), marked(key, "")).finds(&[&warning]);
        edit(&running(state("available")), marked(key, "")).is_clean();
    }
}

#[test]
fn a_value_that_consents_to_nothing_is_pointed_out_when_it_is_written() {
    for (key, ignored, counted) in [
        ("nodegate.io/allow-delete", "true", "u"),
        ("nodegate.io/allow-delete", "2027-02-01", "2027-01-31"),
        ("nodegate.io/allow-delete", "2026-02-30", "2026-02-28"),
        ("nodegate.io/allow-wipe", "yes", "1"),
    ] {
        let warning = format!("warn consent-ignored metadata.annotations[{key}]");
        edit(&running(json!({})), marked(key, ignored)).finds(&[&warning]);
        edit(&running(json!({})), marked(key, counted)).is_clean();
        edit(&running(marked(key, ignored)), json!({"spec": {"description": "a"}})).is_clean();
    }
}

#[test]
fn no_patch_is_printed_that_would_be_masked_or_would_do_less_than_the_edit() {
    let said = |change| {
        let change = merged(json!({"spec": {"image": {"url": NEXT}}}), change);
        edit(&running(json!({})), change).messages()
    };
    let applied = marked("kubectl.kubernetes.io/last-applied-configuration", "{}");
    assert!(said(applied).contains("kubectl patch baremetalhosts.metal3.io h1 -n lab"));
    for change in [
        json!({"spec": {"image": {"checksum": "https://ops:hunter2@images.example.test/SHA256SUMS"}}}),
        json!({"spec": {"image": {"checksum": "https://images.example.test/SHA256SUMS?hunter2"}}}),
        json!({"spec": {"image": {"url": format!("{NEXT}?signature=hunter2")}}}),
        json!({"spec": {"description": "password=hunter2"}}),
        marked(PAUSED, ""),
    ] {
        let said = said(change);
        let hint = said.lines().find(|line| line.contains("[wipe-guard]")).unwrap();
        assert!(hint.ends_with("to \"1\" in the same edit [wipe-guard]"), "{hint}");
    }
}

#[test]
fn no_name_is_masked_in_a_command_or_runs_as_one() {
    let hint = |case: Case| case.verdict_on_delete().findings.remove(0).hint.unwrap();
    let names = json!({"namespace": "basic", "name": "rack-7-server-21-basic", "uid": UID});
    let said = hint(Case::create(running(json!({"metadata": names}))));
    let command =
        format!("rack-7-server-21-basic -n basic --overwrite nodegate.io/allow-delete={UID}");
    assert!(said.ends_with(&command), "{said}");
    let said = hint(Case::create(host(json!({"metadata": {"name": "a; reboot"}}))).in_file());
    assert!(said.contains("metal3.io NAME -n lab") && !said.contains("reboot"), "{said}");
}
