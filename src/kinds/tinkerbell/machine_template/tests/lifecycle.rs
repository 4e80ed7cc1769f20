use super::*;
use crate::policy::Caller;

fn with_metadata(object: &Value, metadata: Value) -> Value {
    merged(object.clone(), json!({"metadata": metadata}))
}

fn owner(api_version: &str, kind: &str) -> Value {
    json!({"ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": "lab"}]})
}

fn edit(old: Value, new: Value) -> Case {
    Case::update(template(old), template(new))
}

fn selecting(labels: Value) -> Value {
    json!({"hardwareAffinity": {"required": [{"labelSelector": {"matchLabels": labels}}]}})
}

fn preparing(action: Value) -> Value {
    json!({"bootOptions": {"bootMode": "customboot", "custombootConfig": {"preparingActions": [action]}}})
}

fn faulty() -> Value {
    template(json!({"hardwareName": "a", "bootOptions": {"bootMode": "iso"}}))
}

#[test]
fn rejects_an_edit_and_names_the_field() {
    for (field, value) in [
        ("imageLookupFormat", "a.gz"),
        ("imageLookupBaseRegistry", "a"),
        ("imageLookupOSDistro", "ubuntu"),
        ("imageLookupOSVersion", "a"),
        ("templateOverride", "{{ toYaml . }}"),
    ] {
        let expected = format!("deny template-immutable {field}");
        finds(&edit(json!({}), json!({field: value})), "", &[&expected]);
        finds(&edit(json!({field: value}), json!({})), "", &[&expected]);
    }
}

#[test]
fn names_the_innermost_field_of_the_first_difference() {
    let label = "hardwareAffinity.required[0].labelSelector.matchLabels[example.test/ssd]";
    let action = "bootOptions.custombootConfig.preparingActions[0]";
    let media = |url| preparing(json!({"virtualMediaAction": {"kind": "CD", "mediaURL": url}}));
    let pxe = |efi| preparing(json!({"bootDevice": {"device": "pxe", "efiBoot": efi}}));
    for (old, new, path) in [
        (selecting(json!({})), selecting(json!({"example.test/ssd": ""})), label.to_owned()),
        (json!({}), selecting(json!({"rack": "a"})), "hardwareAffinity.required".to_owned()),
        (media("a"), media("b"), format!("{action}.virtualMediaAction.mediaURL")),
        (
            pxe(false),
            merged(pxe(true), json!({"imageLookupOSVersion": "a"})),
            format!("{action}.bootDevice.efiBoot"),
        ),
    ] {
        finds(&edit(old, new), "", &[&format!("deny template-immutable {path}")]);
    }
}

#[test]
fn advises_a_new_template_and_shows_no_value() {
    let workflow = |text| json!({"templateOverride": text});
    let messages = edit(workflow("hunter1"), workflow("hunter2")).messages();
    assert!(messages.contains("new name") && !messages.contains("hunter"), "{messages}");
}

#[test]
fn accepts_another_spelling_of_the_same_spec() {
    for (one, other) in [
        (json!({}), json!({"imageLookupFormat": "", "templateOverride": null})),
        (json!({}), json!({"bootOptions": {"custombootConfig": {"postActions": []}}})),
        (json!({}), json!({"hardwareAffinity": {"required": []}})),
        (selecting(json!(null)), selecting(json!({}))),
        (
            preparing(json!({"bootDevice": {"device": "pxe"}})),
            preparing(json!({"bootDevice": {"device": "pxe", "persistent": false}})),
        ),
        (json!({"ipamPoolRef": {"name": "a"}}), json!({"ipamPoolRef": {"name": "b"}})),
    ] {
        edit(one.clone(), other.clone()).is_clean();
        edit(other, one).is_clean();
    }
}

#[test]
fn accepts_an_edit_only_as_the_topology_controllers_dry_run() {
    let (old, new) = (template(json!({})), template(json!({"imageLookupOSDistro": "ubuntu"})));
    let marked =
        with_metadata(&new, json!({"annotations": {"topology.cluster.x-k8s.io/dry-run": ""}}));
    let dry_run = Caller { dry_run: true, ..Caller::default() };
    let denied = ["deny template-immutable imageLookupOSDistro"];
    finds(&Case::update(old.clone(), new).caller(dry_run), "", &denied);
    finds(&Case::update(old.clone(), marked.clone()), "", &denied);
    Case::update(old, marked).caller(dry_run).is_clean();
}

#[test]
fn the_default_never_counts_as_an_edit() {
    let manifest = template(preparing(json!({"virtualMediaAction": {}})));
    let stored = without_fleet(manifest.clone()).stored();
    let again = Case::update(stored.clone(), manifest.clone());
    again.is_clean();
    assert_eq!(again.stored(), stored);

    // A CRD that does not require the field can hold a template that never got the default.
    let adopted = with_metadata(&manifest, owner("cluster.x-k8s.io/v1beta2", "Cluster"));
    let adoption = Case::update(manifest, adopted.clone());
    assert!(adoption.verdict().allowed());
    assert_eq!(adoption.stored(), adopted);
}

#[test]
fn other_rules_only_warn_on_update() {
    let warned =
        ["warn template-machine-identity hardwareName", "warn iso-url-required bootOptions.isoURL"];
    let labelled = with_metadata(&faulty(), json!({"labels": {"a": "b"}}));
    finds(&Case::update(faulty(), labelled), "", &warned);
    let edited = [&warned[..], &["deny template-immutable bootOptions.bootMode"]].concat();
    finds(&Case::update(template(json!({})), faulty()), "", &edited);
}

#[test]
fn a_moved_template_is_denied_only_what_the_provider_denies() {
    let cluster = owner("cluster.x-k8s.io/v1beta2", "Cluster");
    let generated =
        merged(cluster.clone(), json!({"labels": {"topology.cluster.x-k8s.io/owned": ""}}));
    for (metadata, verb) in [
        (cluster, "warn"),
        (owner("cluster.x-k8s.io/v1beta1", "ClusterClass"), "warn"),
        (generated, "deny"),
        (owner("cluster.x-k8s.io/v1beta2", "MachineSet"), "deny"),
        (owner("example.test/v1", "Cluster"), "deny"),
    ] {
        let url = format!("{verb} iso-url-required bootOptions.isoURL");
        let case = without_fleet(with_metadata(&faulty(), metadata));
        finds(&case, "", &["deny template-machine-identity hardwareName", &url]);
    }
}
