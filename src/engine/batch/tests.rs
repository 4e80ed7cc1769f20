use serde_json::json;

use super::*;
use crate::engine::Bundle;
use crate::engine::testing::{merged, summary};
use crate::kinds::node_config::tests::config;
use crate::policy::Json;

const LOOSE: &str = "";
const SWALLOWER: &str = "swallower";

/// In these tests, an object's place is the folder of its kustomization.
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
    for &(folder, document) in documents {
        let kind = if folder == LOOSE { BundleKind::File } else { BundleKind::Kustomization };
        let id = folder.bytes().map(usize::from).sum();
        let bundle = Bundle { id, kind, home: folder.into(), ..Bundle::default() };
        snapshot.add(bundle.into(), "lab", [(folder, document.clone())]);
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
        let deleted = deleted.filter(|member| !member.is_borrowed);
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

fn server(name: &str) -> Value {
    merged(config(json!({})), json!({"metadata": {"name": name}}))
}

#[test]
fn a_conflict_between_two_folders_only_warns_and_one_between_two_sites_is_none() {
    let [a, b, c] = ["a", "b", "c"].map(server);
    let duplicates = |new: Written<'_>| {
        let mut lines = findings(input(&[], new), "NodeConfig");
        lines.retain(|line| line.contains("bmc-duplicate"));
        lines.first().map(|line| line.split(' ').nth(1).unwrap().to_owned())
    };
    assert_eq!(duplicates(&[("east", &a), ("east", &b)]).unwrap(), "deny");
    assert_eq!(duplicates(&[("east", &a), ("west", &b)]).unwrap(), "warn");
    let other_bmc =
        json!({"spec": {"bmc": {"address": "redfish://c.example.test/redfish/v1/Systems/1"}}});
    let c = merged(c, other_bmc);
    assert_eq!(duplicates(&[("east", &a), ("east", &c), ("west", &b), ("west", &c)]), None);
}

#[test]
fn an_object_that_moves_to_another_folder_of_its_cluster_is_updated() {
    let [a, b, c] = ["a", "b", "c"].map(config_map);
    let old = [("east", &a), ("east", &b), ("east", &c)];
    let new = [("east", &a), ("west", &b)];
    assert_eq!(writes(input(&old, &new)), ["update east/a", "update west/b", "delete east/c"]);
}

#[test]
fn folders_with_the_same_machines_are_clusters_of_their_own() {
    let [a, b] = ["a", "b"].map(server);
    let both = [("east", &a), ("west", &a)];
    assert_eq!(writes(input(&both, &both[..1])), ["update east/a", "delete west/a"]);
    assert_eq!(writes(input(&both[..1], &both)), ["update east/a", "create west/a"]);
    let moved = writes(input(&[both[0], both[1], ("east", &b)], &[both[0], both[1], ("west", &b)]));
    assert_eq!(moved, ["update east/a", "update west/a", "create west/b", "delete east/b"]);
}

#[test]
fn a_site_is_renamed_only_if_it_keeps_its_name_or_its_objects() {
    let a = server("a");
    let edited = merged(a.clone(), json!({"spec": {"reprovision": 1}}));
    let old = [("s/east", &a), ("s/west", &a)];
    let last = |new| writes(input(&old, &[old[0], new])).pop().unwrap();
    assert_eq!(last(("s/worst", &a)), "update s/worst/a");
    assert_eq!(last(("s/worst", &edited)), "delete s/west/a");
    let moved = writes(input(&old, &[("t/east", &edited), ("t/west", &edited)]));
    assert_eq!(moved, ["update t/east/a", "update t/west/a"]);
}

#[test]
fn a_site_sees_what_lies_above_it_and_that_is_judged_once() {
    let [a, b] = ["a", "b"].map(server);
    let new = [("s/east", &a), ("s/west", &a), ("spares", &b)];
    assert_eq!(writes(input(&[], &new)), ["create spares/b", "create s/east/a", "create s/west/a"]);
    let lines = findings(input(&[], &new), "NodeConfig");
    assert!(lines.contains(&"s/west: warn bmc-duplicate spec.bmc.address".into()), "{lines:?}");
}

#[test]
fn nothing_is_deleted_while_some_of_the_new_manifests_are_unreadable() {
    let [a, b] = ["a", "b"].map(config_map);
    let broken = input(&[("east", &a), ("east", &b)], &[("east", &a)]);
    assert_eq!(writes(BatchInput { has_unreadable_parts: true, ..broken }), ["update east/a"]);
}

#[test]
fn every_set_is_compared_with_a_cluster_from_which_nothing_is_deleted() {
    let [a, b, c] = ["a", "b", "c"].map(server);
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
