//! Manifests have no status, and get the verdicts that their running cluster would give.

use serde_json::{Value, json};

use super::world::*;
use crate::apis::consent::{ALLOW_DELETE, ALLOW_WIPE};
use crate::config::Config;
use crate::engine::testing::summary;
use crate::engine::{Change, Member, ObjectSet};

/// The objects that people write, as they write them.
fn manifests(world: &World) -> World {
    let world = ["Machine", "Metal3Machine", "MachineSet"]
        .iter()
        .fold(world.clone(), |it, kind| it.without(kind));
    let mut world = world.set("MachinePool", "spec.providerIDList", Value::Null);
    let written =
        json!({"status": null, "metadata": {"uid": null, "labels": null, "ownerReferences": null}});
    world.objects.iter_mut().for_each(|it| json_patch::merge(it, &written));
    world
}

/// The guard's findings, each after the kind of its object.
fn check(old: &World, new: &World) -> Vec<String> {
    let members = |world: &World| world.objects.iter().map(|it| Member::new("", it)).collect();
    let (config, now) = (Config::default(), "2027-01-01T12:00:00Z".parse().unwrap());
    let set = ObjectSet::new(members(new), members(old), true, &config, now);
    let of_edits = set.members.iter().map(|member| {
        let (new, old) = (member.object.unpack(), member.old.as_ref().map(|it| it.unpack()));
        (member, set.guard(Change { new: &new, old: old.as_ref() }))
    });
    let verdicts = of_edits.chain(set.deleted.iter().map(|it| (it, set.judge_deletion(it))));
    let lines = verdicts.flat_map(|(member, verdict)| {
        let found = verdict.iter().flat_map(summary);
        Vec::from_iter(found.map(|line| format!("{}: {line}", member.identity.kind())))
    });
    lines.collect()
}

#[test]
fn what_a_change_deletes_is_taken_to_be_in_use() {
    for old in worlds().iter().map(manifests) {
        for kind in [
            "Cluster",
            "AcmeCluster",
            "AcmeControlPlane",
            "MachineDeployment",
            "MachinePool",
            "AcmeMachinePool",
            "Namespace",
        ] {
            assert_eq!(
                check(&old, &old.without(kind)),
                [format!("{kind}: {}", DELETION_DENIED[0])]
            );
            let consenting = old.set("Cluster", ALLOW_DELETE, json!(SOON));
            assert_eq!(check(&consenting, &consenting.without(kind)), PASSES, "{kind}");
        }
        // Consent has to be there before, since Flux and Argo CD may prune first.
        let late = old.set("Cluster", ALLOW_DELETE, json!(SOON)).without("MachineDeployment");
        assert_eq!(check(&old, &late).len(), 1);
        let empty = old.set("MachineDeployment", "spec.replicas", json!(0));
        assert_eq!(check(&empty, &empty.without("MachineDeployment")), PASSES);
    }
}

#[test]
fn a_cluster_speaks_for_the_parts_that_go_with_it() {
    for old in worlds().iter().map(manifests) {
        let new = old.without("Cluster").without("MachineDeployment").without("AcmeControlPlane");
        assert_eq!(check(&old, &new), [format!("Cluster: {}", DELETION_DENIED[0])]);
        let alone = old.without("Cluster");
        for kind in ["MachineDeployment", "AcmeControlPlane", "Namespace"] {
            assert_eq!(check(&alone, &alone.without(kind)).len(), 1, "{kind}");
        }
    }
}

#[test]
fn an_edit_is_judged_by_the_numbers_that_are_written() {
    for old in worlds().iter().map(manifests) {
        let to = |replicas| old.set("MachineDeployment", "spec.replicas", replicas);
        assert_eq!(
            check(&old, &to(json!(1))),
            ["MachineDeployment: deny wipe-guard spec.replicas"]
        );
        assert_eq!(
            check(&old, &to(json!(2))),
            ["MachineDeployment: warn machine-rollout spec.replicas"]
        );
        assert_eq!(
            check(&old, &to(json!(0)).set("MachineDeployment", ALLOW_WIPE, json!("1"))),
            PASSES
        );
        assert_eq!(check(&old, &old), PASSES);
    }
}

#[test]
fn an_export_of_a_cluster_that_never_came_up_may_go() {
    for old in worlds() {
        assert_eq!(check(&old, &old.without("Cluster")).len(), 1);
        assert_eq!(check(&old.never_up(), &old.never_up().without("Cluster")), PASSES);
    }
}
