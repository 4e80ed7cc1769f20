use serde_json::{Value, json};

use super::world::*;
use crate::apis::consent::ALLOW_DELETE;

const WARNED: [&str; 1] = ["warn machine-deletion metadata.name"];

/// Runs `check` for a Machine and for its provider's machine.
fn each(check: impl Fn(&World, &dyn Fn(&str) -> String)) {
    for (world, kind) in worlds().iter().flat_map(|it| [(it, "Machine"), (it, "Metal3Machine")]) {
        check(world, &|name| format!("{kind} {name}"));
    }
}

fn sick(world: &World, name: &str) -> World {
    let conditions = json!([{"type": "NodeHealthy", "status": "False"}]);
    world.set(&format!("Machine {name}"), "status.conditions", conditions)
}

#[test]
fn one_machine_goes_with_a_warning_that_names_its_server() {
    each(|world, id| {
        for name in ["w-1", "cp-1"] {
            assert_eq!(world.delete(&id(name)), WARNED);
            assert_eq!(world.never_up().delete(&id(name)), PASSES);
        }
        assert!(said(&world.deletion_of(&world.get(&id("w-1")))).contains("wipe server host-w-1"));
    });
}

#[test]
fn a_second_of_the_same_group_needs_consent() {
    each(|world, id| {
        for going in ["Machine w-2", "Metal3Machine w-2"] {
            let world = world.deleting(going);
            assert_eq!(world.delete(&id("w-1")), DELETION_DENIED, "{going}");
            assert_eq!(world.delete(&id("cp-1")), WARNED, "{going}");
            assert_eq!(world.set(&id("w-1"), ALLOW_DELETE, json!(SOON)).delete(&id("w-1")), PASSES);
            assert_eq!(world.by(UNKNOWN_PROVIDER).delete(&id("w-1")), PASSES);
            assert_eq!(world.deleting("MachineSet").delete("Machine w-1"), PASSES);
            assert_eq!(world.deleting("Machine w-1").delete(&id("w-1")), PASSES);
        }
        let never_joined =
            world.set("Machine w-2", "status", json!({"phase": "Deleting", "nodeRef": null}));
        assert_eq!(never_joined.deleting("Machine w-2").delete(&id("w-1")), WARNED);
    });
}

#[test]
fn etcd_keeps_its_quorum_and_the_control_plane_its_last_machine() {
    each(|world, id| {
        let told = |world: &World| said(&world.deletion_of(&world.get(&id("cp-1"))));
        let two = world.without("Machine cp-3");
        assert!(told(&two).contains("quorum"));
        assert!(told(&two.without("Machine cp-2")).contains("the last of its control plane"));
        assert!(told(&sick(world, "cp-2")).contains("quorum"));
        assert_eq!(sick(world, "cp-1").delete(&id("cp-1")), WARNED);
        assert_eq!(sick(&two, "cp-1").delete(&id("cp-1")), WARNED);
        let without_etcd = json!({"rke.cattle.io/control-plane-role": "true"});
        assert_eq!(two.set("Machine", "metadata.labels", without_etcd).delete(&id("cp-1")), WARNED);
    });
}

#[test]
fn machines_of_etcd_alone_have_a_quorum_too() {
    for label in ["cluster.x-k8s.io/etcd-cluster", "rke.cattle.io/etcd-role"] {
        let etcd = |world: World, id| world.set(id, "metadata.labels", json!({label: "a"}));
        let [world, _] = worlds();
        let world = ["Machine w-1", "Machine w-2"].into_iter().fold(world, etcd);
        let apart = world.set(
            "Machine",
            "metadata.labels",
            json!({"cluster.x-k8s.io/control-plane": null}),
        );
        assert_eq!(apart.delete("Machine w-1"), DELETION_DENIED);
        assert_eq!(etcd(apart, "Machine w-3").delete("Machine w-1"), WARNED);
    }
}

#[test]
fn what_only_passes_a_deletion_on_gets_not_even_one_machine() {
    each(|world, id| {
        assert_eq!(world.by(COLLECTOR).delete(&id("w-1")), DELETION_DENIED);
        assert_eq!(world.deleting("Namespace").delete(&id("w-1")), DELETION_DENIED);
        assert_eq!(world.by(COLLECTOR).deleting("Cluster").delete(&id("w-1")), PASSES);
    });
}

#[test]
fn a_provider_machine_that_no_machine_uses_may_go() {
    for world in worlds() {
        let orphan = world.set("Metal3Machine w-1", "metadata.ownerReferences", Value::Null);
        assert_eq!(orphan.delete("Metal3Machine w-1"), WARNED);
        assert_eq!(orphan.without("Machine w-1").delete("Metal3Machine w-1"), PASSES);
    }
}

#[test]
fn no_machine_goes_while_the_others_cannot_be_read() {
    each(|world, id| assert!(!world.unreadable().deletion_of(&world.get(&id("w-1"))).allowed()));
}
