use serde_json::{Value, json};

use crate::engine::testing::{Case, merged};
use crate::policy::Json;

const REQUESTED_BY: &str = "nodegate.io/requested-by";
const UNSUPPORTED: &str = "hive-platform spec.powerState";

fn installed(patch: Value) -> Value {
    let base = json!({
        "apiVersion": "hive.openshift.io/v1",
        "kind": "ClusterDeployment",
        "metadata": {"namespace": "lab", "name": "dev"},
        "spec": {
            "installed": true,
            "platform": {"aws": {"region": "eu-west-1", "credentialsSecretRef": {"name": "aws"}}},
            "clusterMetadata": {"infraID": "dev-x7k2p", "adminKubeconfigSecretRef": {"name": "admin"}},
        },
        "status": {"powerState": "Running", "installedTimestamp": "2026-12-01T00:00:00Z"},
    });
    merged(base, patch)
}

fn edit(old: Value, spec: Value) -> Case {
    Case::update(old.clone(), merged(old, json!({"spec": spec}))).offline()
}

fn hibernate(old: Value) -> Case {
    edit(old, json!({"powerState": "Hibernating"}))
}

fn on(platform: &str) -> Value {
    installed(json!({"spec": {"platform": {"aws": null, platform: {}}}}))
}

fn annotated(object: Value, key: &str, value: &str) -> Value {
    merged(object, json!({"metadata": {"annotations": {key: value}}}))
}

#[test]
fn the_hub_itself_may_not_sleep() {
    let beside = |case: Case, infra_id: &str| {
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "hub-1"}});
        let machine = format!("openshift-machine-api/{infra_id}-master-0");
        case.with(annotated(node, "machine.openshift.io/machine", &machine))
    };
    let dev = || installed(json!({}));
    beside(hibernate(dev()), "dev-x7k2p").finds(&["deny own-node spec.powerState"]);
    beside(edit(dev(), json!({"hibernateAfter": "8h"})), "dev-x7k2p")
        .finds(&["deny own-node spec.hibernateAfter"]);
    beside(edit(dev(), json!({"powerState": "Running"})), "dev-x7k2p").is_clean();
    beside(hibernate(dev()), "hub-q4z8n").is_clean();
}

#[test]
fn hibernates_only_where_hive_can() {
    for old in [installed(json!({})), on("gcp"), on("ibmcloud")] {
        hibernate(old).is_clean();
    }
    hibernate(on("baremetal")).finds(&[&format!("deny {UNSUPPORTED}")]);
    edit(on("baremetal"), json!({"powerState": "Running"})).is_clean();
    edit(on("none"), json!({"hibernateAfter": "8h"}))
        .finds(&["warn hive-platform spec.hibernateAfter"]);
}

#[test]
fn fake_clusters_and_pool_members_may_hibernate_anywhere() {
    hibernate(annotated(on("vsphere"), "hive.openshift.io/fake-cluster", "true")).is_clean();
    let member = merged(on("vsphere"), json!({"spec": {"clusterPoolRef": {"poolName": "ci"}}}));
    hibernate(member).finds(&[&format!("warn {UNSUPPORTED}")]);
}

#[test]
fn an_installed_cluster_needs_its_metadata_to_sleep_but_not_to_wake() {
    let nameless = installed(json!({"spec": {"clusterMetadata": null}}));
    hibernate(nameless.clone()).finds(&["deny hive-metadata spec.clusterMetadata.infraID"]);
    edit(nameless, json!({"powerState": "Running"}))
        .finds(&["warn hive-metadata spec.clusterMetadata.infraID"]);

    hibernate(on("azure"))
        .finds(&["deny hive-metadata spec.clusterMetadata.platform.azure.resourceGroupName"]);
    let group = json!({"clusterMetadata": {"platform": {"azure": {"resourceGroupName": "dev"}}}});
    hibernate(merged(on("azure"), json!({"spec": group}))).is_clean();

    hibernate(installed(json!({"spec": {"installed": false, "clusterMetadata": null}})))
        .finds(&["warn hive-not-installed spec.powerState"]);
}

#[test]
fn says_nothing_unless_a_power_field_changes() {
    let faulty = json!({"spec": {"powerState": "Hibernating", "hibernateAfter": "1m"}});
    let old = merged(on("baremetal"), faulty);
    edit(old.clone(), json!({"preserveOnDelete": true, "hibernateAfter": "1m0s"})).is_clean();
    Case::create(old)
        .finds(&[&format!("deny {UNSUPPORTED}"), "warn hibernate-after spec.hibernateAfter"]);
}

#[test]
fn power_fields_must_be_readable() {
    let set = |spec| edit(installed(json!({})), spec);
    set(json!({"powerState": "Off"})).finds(&["deny power-state spec.powerState"]);
    set(json!({"powerState": "", "hibernateAfter": "10m"})).is_clean();
    set(json!({"hibernateAfter": "0s"})).finds(&["warn hibernate-after spec.hibernateAfter"]);
    for text in ["1d", "9999999h"] {
        set(json!({"hibernateAfter": text})).finds(&["deny hibernate-after spec.hibernateAfter"]);
    }
}

#[test]
fn warns_of_pauses_and_of_misspelt_flags() {
    for (name, value, rule) in [
        ("reconcile-pause", "true", Some("hive-paused")),
        ("powerstate-pause", "1", Some("hive-paused")),
        ("relocate", "move/outgoing", Some("hive-paused")),
        ("powerstate-pause", "yes", Some("hive-flag")),
        ("powerstate-pause", "false", None),
        ("infra-disabled", "true", None),
    ] {
        let key = format!("hive.openshift.io/{name}");
        let case = hibernate(annotated(installed(json!({})), &key, value));
        match rule {
            Some(rule) => case.finds(&[&format!("warn {rule} metadata.annotations[{key}]")]),
            None => case.is_clean(),
        }
    }
}

#[test]
fn warns_of_a_reversal_in_mid_transition() {
    let at = |wanted, state| {
        installed(json!({"spec": {"powerState": wanted}, "status": {"powerState": state}}))
    };
    let resume = |old| edit(old, json!({"powerState": "Running"}));
    hibernate(at("Running", "WaitingForNodes")).finds(&["warn hive-reversal spec.powerState"]);
    resume(at("Hibernating", "Stopping")).finds(&["warn hive-reversal spec.powerState"]);
    resume(at("Hibernating", "Hibernating")).is_clean();
    resume(at("", "WaitingForNodes")).is_clean();
}

#[test]
fn warns_within_a_day_of_the_install() {
    let since = |time| hibernate(installed(json!({"status": {"installedTimestamp": time}})));
    since("2026-12-31T12:00:01Z").finds(&["warn hive-young-cluster spec.powerState"]);
    since("2026-12-31T12:00:00Z").is_clean();
}

#[test]
fn reports_missing_secrets_only_to_those_who_could_look() {
    let new = installed(json!({"spec": {"powerState": "Hibernating"}}));
    let case = || Case::update(installed(json!({})), new.clone());
    let secret = |name| {
        let metadata = json!({"namespace": "lab", "name": name});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    };
    case().finds(&[
        "warn hive-secret-missing spec.platform.aws.credentialsSecretRef.name",
        "warn hive-secret-missing spec.clusterMetadata.adminKubeconfigSecretRef.name",
    ]);
    case().with(secret("aws")).with(secret("admin")).is_clean();
    case().access(|_| Some(false)).is_clean();
}

#[test]
fn asks_about_secrets_only_when_the_cluster_is_to_sleep_or_wake() {
    let with = |spec| installed(json!({"spec": spec}));
    let (awake, asleep) = (with(json!({})), with(json!({"powerState": "Hibernating"})));
    let timed = with(json!({"hibernateAfter": "8h"}));
    for case in [
        Case::create(timed.clone()),
        Case::update(awake.clone(), timed),
        Case::update(awake.clone(), with(json!({"powerState": "Running"}))),
        edit(asleep.clone(), json!({"hibernateAfter": "8h"})),
    ] {
        case.access(|access| panic!("asked for {access:?}")).is_clean();
    }
    for case in [Case::create(asleep.clone()), Case::update(asleep, awake)] {
        assert!(case.messages().contains("no such Secret"));
    }
}

#[test]
fn records_only_who_changed_the_power_state() {
    let requester = |case: Case| case.stored().annotation(REQUESTED_BY).map(str::to_owned);
    let by = |user| annotated(installed(json!({})), REQUESTED_BY, user);
    assert_eq!(requester(hibernate(by("bob"))).as_deref(), Some("alice"));
    assert_eq!(requester(edit(by("bob"), json!({"hibernateAfter": "8h"}))).as_deref(), Some("bob"));
    assert_eq!(requester(Case::update(by("bob"), by("eve"))).as_deref(), Some("bob"));
    assert_eq!(requester(Case::update(by("bob"), installed(json!({})))).as_deref(), Some("bob"));
    assert_eq!(requester(Case::update(installed(json!({})), by("eve"))), None);
    assert_eq!(requester(Case::create(by("eve"))), None);
}
