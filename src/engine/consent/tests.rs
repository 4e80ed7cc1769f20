//! Each wipe with the consent that counts for it, beside the consent that does not.

use serde_json::json;

use super::*;
use crate::config::Config;
use crate::engine::examples::nested;
use crate::engine::testing::merged;
use crate::kinds::cluster_api::tests::stack;

const SOON: &str = "2027-01-20";

/// What the wipes lack, each as `KIND ANNOTATION`. The clock is at 2027-01-01.
fn missing(old: &[Value], new: &[Value], has_consent: bool) -> String {
    missing_under(&Config::default(), old, new, has_consent)
}

fn missing_under(config: &Config, old: &[Value], new: &[Value], has_consent: bool) -> String {
    let members = |objects: &[Value]| {
        let member = |object| {
            let mut member = Member::new("", object);
            member.bundle = crate::engine::Bundle { has_consent, ..Default::default() }.into();
            member
        };
        objects.iter().map(member).collect()
    };
    let now = "2027-01-01T12:00:00Z".parse().unwrap();
    let set = ObjectSet::new(members(new), members(old), true, config, now);
    let consents = Consents::of(&set);
    let wipes = Vec::from_iter(set.plan().into_iter().filter(|it| it.effect.action.wipes()));
    assert!(!wipes.is_empty(), "the change wipes nothing");
    let mut lines =
        Vec::from_iter(wipes.iter().filter_map(|crate::engine::Planned { member, effect }| {
            let Consent::Missing { on, annotation } = consents.to(member, effect.action) else {
                return None;
            };
            Some(match annotation {
                Annotation::AllowWipe(number) => format!("{} wipe {number}", on.kind()),
                Annotation::AllowDelete(date) => format!("{} delete {date}", on.kind()),
            })
        }));
    lines.dedup();
    lines.join(", ")
}

/// Each edit is under a kind and a dotted path, or `wipe` or `delete` for those annotations. A kind
/// alone deletes its objects.
fn edited(objects: &[Value], edits: &Value) -> Vec<Value> {
    let mut objects = objects.to_vec();
    for (place, value) in edits.as_object().unwrap() {
        let Some((kind, path)) = place.split_once(' ') else {
            objects.retain(|object| object["kind"] != **place);
            continue;
        };
        let patch = match path {
            "wipe" | "delete" => {
                json!({"metadata": {"annotations": {format!("nodegate.io/allow-{path}"): value}}})
            }
            _ => nested(path, value.clone()),
        };
        let object = objects.iter_mut().find(|object| object["kind"] == kind).unwrap();
        *object = merged(object.take(), patch);
    }
    objects
}

/// Rows of edits that both sides have, edits of the change, what is missing, and whether a raise on
/// the object that delivers them is enough.
#[track_caller]
fn assert_rows(objects: &[Value], rows: Value) {
    for row in rows.as_array().unwrap() {
        let old = edited(objects, &row[0]);
        let new = edited(&old, &row[1]);
        assert_eq!(missing(&old, &new, false), row[2], "{row}");
        assert_eq!(missing(&old, &new, true).is_empty(), row[3], "{row}");
    }
}

fn object(version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": "a", "namespace": "lab"}, "spec": spec})
}

fn namespace() -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "lab"}})
}

#[test]
fn a_rollout_takes_a_raise_on_the_group_its_cluster_or_its_deliverer() {
    let (version, next) = ("KubeadmControlPlane spec.version", "v1.34.0");
    let workers = "MachineDeployment spec.template.spec.version";
    assert_rows(
        &stack(),
        json!([
            [{}, {version: next, workers: next}, "Cluster wipe 1", true],
            [{}, {version: next, workers: next, "Cluster wipe": "1"}, "", true],
            [{}, {version: next, "KubeadmControlPlane wipe": "1"}, "", true],
            [{}, {version: next, "MachineDeployment wipe": "1"}, "Cluster wipe 1", true],
            [{}, {version: next, "Cluster wipe": "true"}, "Cluster wipe 1", true],
            [{"Cluster wipe": "4"}, {version: next}, "Cluster wipe 5", true],
            [{"Cluster wipe": "4"}, {version: next, "Cluster wipe": "3"}, "Cluster wipe 5", true],
            [{"Cluster delete": SOON}, {version: next}, "Cluster wipe 1", true],
            [{"Cluster": null}, {version: next}, "KubeadmControlPlane wipe 1", true],
        ]),
    );
}

#[test]
fn taking_over_half_of_a_group_needs_a_raise_on_that_group() {
    let replicas = "MachineDeployment spec.replicas";
    assert_rows(
        &stack(),
        json!([
            [{}, {replicas: 6}, "Cluster wipe 1", true],
            [{}, {replicas: 6, "Cluster wipe": "1"}, "", true],
            [{}, {replicas: 5, "Cluster wipe": "1"}, "MachineDeployment wipe 1", false],
            [{}, {replicas: null}, "MachineDeployment wipe 1", false],
            [{}, {replicas: 0, "MachineDeployment wipe": "1"}, "", true],
        ]),
    );
    let pools = "Cluster spec.topology.workers.machineDeployments";
    let pool = |replicas: u64| json!([{"class": "w", "name": "a", "replicas": replicas}]);
    let topology = json!({"class": "k", "version": "v1.33.4", "controlPlane": {"replicas": 3}});
    assert_rows(
        &[object("cluster.x-k8s.io/v1beta1", "Cluster", json!({"topology": topology}))],
        json!([
            [{pools: pool(4)}, {pools: pool(2)}, "Cluster wipe 1", true],
            [{pools: pool(4)}, {pools: pool(1)}, "Cluster wipe 1", false],
            [{pools: pool(4)}, {pools: []}, "Cluster wipe 1", false],
            [{pools: pool(4)}, {pools: [], "Cluster wipe": "1"}, "", true],
        ]),
    );
}

#[test]
fn a_deletion_needs_allow_delete_before_the_change() {
    let (group, cluster) = ("MachineDeployment delete 2027-01-15", "Cluster delete 2027-01-15");
    assert_rows(
        &[stack(), vec![namespace()]].concat(),
        json!([
            [{}, {"MachineDeployment": null}, group, false],
            [{"MachineDeployment delete": SOON}, {"MachineDeployment": null}, "", true],
            [{"MachineDeployment delete": "true"}, {"MachineDeployment": null}, group, false],
            [{"MachineDeployment delete": "2026-12-31"}, {"MachineDeployment": null}, group, false],
            [{"Cluster delete": SOON}, {"MachineDeployment": null}, "", true],
            [{}, {"MachineDeployment": null, "Cluster delete": SOON}, group, false],
            [{}, {"MachineDeployment": null, "Cluster wipe": "1"}, group, false],
            [{"Namespace delete": SOON}, {"MachineDeployment": null}, group, false],
            [{}, {"Cluster": null}, cluster, false],
            [{"Cluster delete": SOON}, {"Cluster": null}, "", true],
            [{"MachineDeployment delete": SOON, "KubeadmControlPlane delete": SOON}, {"Cluster": null}, cluster, false],
            [{}, {"Namespace": null}, "Namespace delete 2027-01-15", false],
            [{"Namespace delete": SOON}, {"Namespace": null}, "", true],
        ]),
    );
}

#[test]
fn a_server_needs_the_consent_of_its_guard() {
    let image = json!({"url": "https://images.example.test/a"});
    let spec = json!({"online": true, "bmc": {"address": "bmc.example.test"}, "image": image});
    let (url, other) = ("BareMetalHost spec.image.url", "https://images.example.test/b");
    assert_rows(
        &[object("metal3.io/v1alpha1", "BareMetalHost", spec.clone())],
        json!([
            [{}, {url: other}, "BareMetalHost wipe 1", false],
            [{}, {url: other, "BareMetalHost wipe": "1"}, "", true],
            [{}, {"BareMetalHost": null}, "BareMetalHost delete 2027-01-15", false],
            [{"BareMetalHost delete": SOON}, {"BareMetalHost": null}, "", true],
        ]),
    );
    assert_rows(
        &[object("bootstrap.tmax.io/v1alpha1", "NodeConfig", spec), namespace()],
        json!([
            [{}, {"NodeConfig spec.reprovision": 1}, "", true],
            [{"NodeConfig spec.deletionPolicy": "Delete"}, {"NodeConfig": null}, "", true],
            [{}, {"Namespace": null}, "Namespace delete 2027-01-15", false],
        ]),
    );
}

#[test]
fn a_deletion_that_no_guard_denies_also_takes_a_raise_on_its_deliverer() {
    assert_rows(
        &[object("cluster.k8s.io/v1alpha1", "MachineDeployment", json!({"replicas": 2}))],
        json!([
            [{}, {"MachineDeployment": null}, "MachineDeployment delete 2027-01-15", true],
            [{"MachineDeployment delete": SOON}, {"MachineDeployment": null}, "", true],
        ]),
    );
}

#[test]
fn an_exempt_cluster_needs_no_consent() {
    let exempt = json!({"guard": {"exempt": [{"selector": {"matchLabels": {"life": "short"}}}]}});
    let config = crate::engine::configure(&exempt, Timestamp::UNIX_EPOCH).ok().unwrap();
    for (life, expected) in [("short", ""), ("long", "MachineDeployment delete 2027-01-15")] {
        let old = edited(&stack(), &json!({"Cluster metadata.labels.life": life}));
        let new = edited(&old, &json!({"MachineDeployment": null}));
        assert_eq!(missing_under(&config, &old, &new, false), expected);
    }
}

#[test]
fn infrastructure_that_goes_without_its_cluster_is_a_wipe() {
    assert_rows(
        &stack(),
        json!([
            [{}, {"Metal3Cluster": null}, "Metal3Cluster delete 2027-01-15", false],
            [{"Cluster delete": SOON}, {"Metal3Cluster": null}, "", true],
            [{}, {"Metal3Cluster": null, "Cluster": null}, "Cluster delete 2027-01-15", false],
        ]),
    );
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "metal3clusters.infrastructure.cluster.x-k8s.io"},
        "spec": {"group": "infrastructure.cluster.x-k8s.io", "names": {"kind": "Metal3Cluster"}},
    });
    let old = [stack(), vec![definition]].concat();
    assert_eq!(missing(&old, &stack(), false), "CustomResourceDefinition delete 2027-01-15");
}
