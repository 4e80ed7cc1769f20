use serde_json::json;

use super::*;
use crate::engine::testing::{merged, summary};
use crate::kinds::node_config::tests::config;
use crate::policy::Json;

const LOOSE: &str = "";
const SWALLOWER: &str = "swallower";

/// In these tests, an object's place is the name of its set.
impl Provenance for &'static str {
    fn source_file(&self) -> &str {
        self
    }

    fn has_swallowed_ours(&self) -> bool {
        *self == SWALLOWER
    }
}

type Written<'a> = &'a [(&'static str, &'a Value)];

fn snapshot(documents: Written<'_>) -> Snapshot<&'static str> {
    let mut snapshot = Snapshot::default();
    for &(set, document) in documents {
        let key = if set == LOOSE { SetKey::Loose } else { SetKey::RenderedFrom(set.to_owned()) };
        snapshot.add(key, "lab", [(set, document.clone())]);
    }
    snapshot
}

fn input(old: Written<'_>, new: Written<'_>) -> BatchInput<&'static str> {
    BatchInput {
        new: snapshot(new),
        baseline: Baseline::Manifests(snapshot(old)),
        cluster_rules: Snapshot::default(),
        has_unreadable_parts: false,
    }
}

fn with_batch<T>(input: BatchInput<&'static str>, read: impl Fn(&Batch<&'static str>) -> T) -> T {
    read(&Batch::new(input, &Config::default(), "2027-01-01T12:00:00Z".parse().unwrap()))
}

/// What happens to each object, as `VERB SET/NAME`.
fn writes(input: BatchInput<&'static str>) -> Vec<String> {
    let line =
        |verb, member: &Member<_>| format!("{verb} {}/{}", member.place, member.identity.name());
    with_batch(input, |batch| {
        let written = batch.members().map(|(_, member)| match member.old {
            Some(_) => line("update", member),
            None => line("create", member),
        });
        let deleted = batch.sets.iter().flat_map(|set| &set.objects.deleted);
        written.chain(deleted.map(|member| line("delete", member))).collect()
    })
}

/// The findings about the objects of one kind, each after the name of its set.
fn findings(input: BatchInput<&'static str>, kind: &str) -> Vec<String> {
    with_batch(input, |batch| {
        let mut lines = Vec::new();
        for (set, member) in batch.members().filter(|(_, member)| member.identity.kind() == kind) {
            let found = set.judge(member).map(|judgement| summary(&judgement.verdict));
            lines.extend(found.iter().flatten().map(|line| format!("{}: {line}", member.place)));
        }
        lines
    })
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

fn rack(units: Value) -> Value {
    let metadata = json!({"name": "r1"});
    json!({"apiVersion": "example.test/v1", "kind": "Rack", "metadata": metadata, "units": units})
}

fn rack_definition() -> Value {
    let schema = json!({"type": "object", "properties": {"units": {"type": "integer"}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "racks.example.test"},
        "spec": {
            "group": "example.test",
            "scope": "Namespaced",
            "names": {"kind": "Rack", "plural": "racks"},
            "versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

#[test]
fn objects_conflict_only_within_their_set() {
    let server = config(json!({}));
    let twin = merged(server.clone(), json!({"metadata": {"name": "twin"}}));
    let apart = findings(input(&[], &[("east", &server), ("west", &twin)]), "NodeConfig");
    assert_eq!(apart, [""; 0]);
    let together = findings(input(&[], &[("east", &server), ("east", &twin)]), "NodeConfig");
    assert!(together.contains(&"east: deny bmc-duplicate spec.bmc.address".into()), "{together:?}");
}

#[test]
fn an_object_that_moves_to_another_set_is_updated() {
    let [a, b, c] = ["a", "b", "c"].map(config_map);
    let old = [("east", &a), ("east", &b), ("east", &c)];
    let new = [("east", &a), ("west", &b)];
    assert_eq!(writes(input(&old, &new)), ["update east/a", "update west/b", "delete east/c"]);
}

#[test]
fn an_object_that_another_set_already_had_is_deleted_and_not_moved() {
    let [a, b] = ["a", "b"].map(config_map);
    let old = [("east", &a), ("east", &b), ("west", &b)];
    let new = [("east", &a), ("west", &b)];
    assert_eq!(writes(input(&old, &new)), ["update east/a", "update west/b", "delete east/b"]);
}

#[test]
fn a_single_new_set_takes_over_all_the_old_objects() {
    let [a, b] = ["a", "b"].map(config_map);
    let renamed = input(&[(LOOSE, &a), (LOOSE, &b)], &[("east", &a)]);
    let deleted = with_batch(renamed, |batch| {
        Vec::from_iter(batch.sets.iter().map(|set| set.objects.deleted.len()))
    });
    assert_eq!(deleted, [0, 1]);
}

#[test]
fn nothing_is_deleted_while_some_of_the_new_manifests_are_unreadable() {
    let [a, b] = ["a", "b"].map(config_map);
    let broken = input(&[("east", &a), ("east", &b)], &[("east", &a)]);
    assert_eq!(writes(BatchInput { has_unreadable_parts: true, ..broken }), ["update east/a"]);
}

#[test]
fn every_set_is_compared_with_a_cluster_from_which_nothing_is_deleted() {
    let [a, b, c] = ["a", "b", "c"].map(config_map);
    let baseline = Baseline::Cluster(snapshot(&[(LOOSE, &a), (LOOSE, &b)]));
    let live = BatchInput { baseline, ..input(&[], &[("east", &a), ("west", &a), ("west", &c)]) };
    assert_eq!(writes(live), ["update east/a", "update west/a", "create west/c"]);
}

#[test]
fn a_definition_applies_to_its_own_set_unless_it_is_loose_or_named_by_a_flag() {
    let definition = rack_definition();
    let bad = rack(json!("many"));
    let judged_sets = |input| {
        let lines = findings(input, "Rack");
        assert!(lines.iter().all(|line| line.ends_with("crd-schema units")), "{lines:?}");
        Vec::from_iter(lines.iter().map(|line| line.split(':').next().unwrap().to_owned()))
    };
    let beside = |set| input(&[], &[(set, &definition), ("east", &bad), ("west", &bad)]);
    assert_eq!(judged_sets(beside("east")), ["east"]);
    assert_eq!(judged_sets(beside(LOOSE)), ["east", "west"]);
    let cluster_rules = snapshot(&[(LOOSE, &definition)]);
    let by_flag = BatchInput { cluster_rules, ..input(&[], &[("east", &bad), ("west", &bad)]) };
    assert_eq!(judged_sets(by_flag), ["east", "west"]);
}

#[test]
fn a_value_with_a_variable_is_named_and_not_judged() {
    let server = config(json!({"bmc": {"bootMACAddress": "${MAC}"}}));
    with_batch(input(&[], &[(LOOSE, &server)]), |batch| {
        let (set, member) = batch.members().next().unwrap();
        let judgement = set.judge(member).unwrap();
        assert_eq!(summary(&judgement.verdict), [""; 0]);
        assert!(judgement.variables.contains(&"MAC".to_owned()));
    });
}

#[test]
fn deleting_a_server_in_use_is_judged_and_deleting_another_kind_is_not() {
    let host = json!({
        "apiVersion": "metal3.io/v1alpha1",
        "kind": "BareMetalHost",
        "metadata": {"name": "a", "uid": "1", "finalizers": ["baremetalhost.metal3.io"]},
        "spec": {"online": true, "image": {"url": "https://images.example.test/os.raw"}},
        "status": {"provisioning": {"state": "provisioned"}},
    });
    let denied = with_batch(input(&[(LOOSE, &host), (LOOSE, &config_map("b"))], &[]), |batch| {
        let deletions = batch.sets.iter().flat_map(ClusterSet::judge_deletions);
        Vec::from_iter(deletions.map(|(_, it)| (it.object.name().to_owned(), it.verdict.allowed())))
    });
    assert_eq!(denied, [("a".to_owned(), false)]);
}

#[test]
fn what_nothing_judges_is_counted() {
    let agent = json!({"apiVersion": "agent-install.openshift.io/v1beta1", "kind": "Agent"});
    let documents = [
        (LOOSE, &config(json!({}))),
        (LOOSE, &config_map("a")),
        (LOOSE, &config_map("b")),
        (LOOSE, &agent),
        (LOOSE, &json!({"replicas": 3})),
        (SWALLOWER, &config_map("c")),
    ];
    let skipped = with_batch(input(&[], &documents), |batch| {
        let unjudged = batch.members().filter(|(set, member)| set.judge(member).is_none());
        batch.count_skipped(unjudged.map(|(_, member)| member))
    });
    let kinds = [("Agent".to_owned(), 1), ("ConfigMap".to_owned(), 2)].into();
    assert_eq!(skipped, Skipped { documents: 4, kinds, machine_objects: 1 });
}

#[test]
fn only_an_object_without_a_namespace_gets_one() {
    let namespace =
        |metadata| in_namespace(json!({"metadata": metadata}), "lab").namespace().to_owned();
    let written = [json!(null), json!({"namespace": ""}), json!({"namespace": "own"}), json!("x")];
    assert_eq!(written.map(namespace), ["lab", "lab", "own", ""]);
}
