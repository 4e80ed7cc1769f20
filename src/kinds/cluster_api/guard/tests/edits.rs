use serde_json::{Value, json};

use super::world::*;
use crate::apis::consent::{ALLOW_DELETE, ALLOW_WIPE};
use crate::policy::ConsentStep;

const WORKERS: &str = "MachineDeployment workers";
const DENIED: [&str; 1] = ["deny wipe-guard spec.replicas"];
const WARNED: [&str; 1] = ["warn machine-rollout spec.replicas"];
const POOLS: &str = "spec.topology.workers.machineDeployments";

fn pool(replicas: Value) -> Value {
    let pool = json!({"class": "w", "name": "workers", "replicas": replicas});
    json!([crate::policy::without_nulls(&pool)])
}

#[test]
fn taking_over_half_of_a_group_needs_a_raise_in_the_same_update() {
    for world in worlds() {
        for (id, half) in [
            (WORKERS, 2),
            ("MachineSet workers-a", 2),
            ("AcmeControlPlane cp", 2),
            ("MachinePool pool", 1),
        ] {
            let to =
                |world: &World, replicas: u64| world.edit(id, json!({"spec.replicas": replicas}));
            assert_eq!(to(&world, half - 1), DENIED, "{id}");
            assert_eq!(to(&world, half), WARNED, "{id}");
            assert_eq!(to(&world, 9), PASSES, "{id}");
            assert!(world.never_up().update(id, json!({"spec.replicas": 0})).allowed(), "{id}");
            assert_eq!(
                world.edit(id, json!({"spec.replicas": 0, ALLOW_WIPE: "1"})),
                PASSES,
                "{id}"
            );
            assert_eq!(to(&world.set(id, ALLOW_WIPE, json!("1")), 0), DENIED, "{id}");
            assert_eq!(to(&world.set("Cluster", ALLOW_DELETE, json!(SOON)), 0), DENIED, "{id}");
            assert_eq!(to(&world.never_up().unreadable(), 0)[0], DENIED[0], "{id}");
        }
        assert_eq!(world.edit("AcmeControlPlane cp", json!({"spec.replicas": null})), DENIED);
    }
}

#[test]
fn the_denial_prints_the_same_update_with_consent() {
    let world = worlds()[0].set(WORKERS, ALLOW_WIPE, json!("4"));
    let told = said(&world.update(WORKERS, json!({"spec.replicas": 1})));
    assert!(told.contains("would wipe 3 of the 4 machines in use (host-w-1, host-w-2,"), "{told}");
    let patch = json!({"metadata": {"annotations": {ALLOW_WIPE: "5"}, "uid": UID}, "spec": {"replicas": 1}});
    assert!(told.contains(&format!("workers -n lab --type=merge -p '{patch}'")), "{told}");

    let secret = json!({"spec.replicas": 1, "spec.agentConfig.token": "hunter2"});
    assert!(!said(&world.update("AcmeControlPlane cp", secret)).contains("hunter2"));
}

#[test]
fn a_scale_up_that_has_found_no_servers_can_be_taken_back() {
    for world in worlds() {
        let stuck = world.set(WORKERS, "spec.replicas", json!(20));
        assert!(stuck.update(WORKERS, json!({"spec.replicas": 4})).allowed());
        assert_eq!(stuck.edit(WORKERS, json!({"spec.replicas": 3})), DENIED);
    }
}

#[test]
fn the_replicas_of_a_hosted_control_plane_are_no_machines() {
    let hosted = worlds()[0].set("AcmeControlPlane", "spec.infrastructureTemplate", Value::Null);
    assert_eq!(hosted.edit("AcmeControlPlane cp", json!({"spec.replicas": 1})), PASSES);
}

#[test]
fn a_topology_loses_over_half_by_a_number_or_by_a_pool() {
    for world in worlds().map(|it| it.with_topology()) {
        let edit = |edits| world.edit("Cluster edge", edits);
        let denied = |field: &str| [format!("deny wipe-guard spec.topology.{field}")];
        assert_eq!(
            edit(json!({POOLS: pool(json!(1))})),
            denied("workers.machineDeployments[0].replicas")
        );
        assert_eq!(
            edit(json!({POOLS: pool(Value::Null)})),
            denied("workers.machineDeployments[0].replicas")
        );
        assert_eq!(edit(json!({"spec.topology.workers": null})), denied("workers"));
        assert_eq!(
            edit(json!({"spec.topology.controlPlane.replicas": null})),
            denied("controlPlane.replicas")
        );
        assert!(world.update("Cluster edge", json!({POOLS: pool(json!(2))})).allowed());
        assert_eq!(edit(json!({"spec.topology.workers": null, ALLOW_WIPE: "1"})), PASSES);
        assert!(
            world
                .never_up()
                .update("Cluster edge", json!({"spec.topology.workers": null}))
                .allowed()
        );

        let by_hand = world.set("Cluster", POOLS, pool(Value::Null));
        assert!(!by_hand.update("Cluster edge", json!({POOLS: pool(json!(1))})).allowed());
    }
}

#[test]
fn an_autoscalers_bounds_excuse_its_scaling_and_a_dropped_number() {
    for world in worlds() {
        let bounded = world.set(WORKERS, MIN, json!("1")).set(WORKERS, MAX, json!("9"));
        let to =
            |world: World, replicas: Value| world.edit(WORKERS, json!({"spec.replicas": replicas}));
        let autoscaler = bounded.by(UNKNOWN_PROVIDER);
        assert_eq!(to(autoscaler.through_scale(), json!(1)), PASSES);
        assert_eq!(to(autoscaler.through_scale(), json!(0)), DENIED);
        assert_eq!(to(autoscaler, json!(1)), DENIED);
        assert_eq!(to(bounded.through_scale(), json!(1)), DENIED);
        assert_eq!(to(world.by(UNKNOWN_PROVIDER).through_scale(), json!(1)), DENIED);
        assert_eq!(to(bounded.by(FLUX), Value::Null), PASSES);
        assert_eq!(to(bounded.set(WORKERS, MIN, json!("0")).by(FLUX), json!(0)), DENIED);
    }
}

#[test]
fn a_controller_scales_what_is_generated_or_left_to_it() {
    for world in worlds() {
        let empty =
            |world: &World, id| world.by(UNKNOWN_PROVIDER).edit(id, json!({"spec.replicas": 0}));
        assert_eq!(empty(&world, "MachineSet workers-a"), PASSES);
        assert_eq!(empty(&world, WORKERS), DENIED);
        assert_eq!(empty(&world.with_topology(), WORKERS), PASSES);
        let managed =
            |by| world.set("MachinePool", "cluster.x-k8s.io/replicas-managed-by", json!(by));
        assert_eq!(empty(&managed("external-autoscaler"), "MachinePool pool"), PASSES);
        assert_eq!(empty(&managed("false"), "MachinePool pool"), DENIED);
    }
}

#[test]
fn a_rollout_is_told_with_its_number_and_its_field() {
    let upgrade = || json!({"spec.template.spec.version": "v1.34.1"});
    for world in worlds() {
        let told = said(&world.update(WORKERS, upgrade()));
        assert_eq!(told, "spec.template.spec.version: replaces 4 machines [machine-rollout]\n");
        assert_eq!(world.edit(WORKERS, json!({"spec.minReadySeconds": 5})), PASSES);
        let shrinking = world.set(WORKERS, "spec.replicas", json!(2));
        assert_eq!(shrinking.edit(WORKERS, json!({"spec.replicas": 3})), PASSES);
        assert_eq!(world.set(WORKERS, "spec.paused", json!(true)).edit(WORKERS, upgrade()), PASSES);
        let exempt = world.config(&json!({"guard": {"exempt": [{"namespaces": ["lab"]}]}}));
        assert_eq!(exempt.edit(WORKERS, upgrade()), PASSES);
        assert_eq!(exempt.edit(WORKERS, json!({"spec.replicas": 0})), PASSES);
    }
}

#[test]
fn lifting_a_pause_is_told_only_over_outdated_machines() {
    for world in worlds() {
        let paused = world.without("MachinePool").without("AcmeControlPlane").set(
            "Cluster",
            "spec.paused",
            json!(true),
        );
        let resume = |up_to_date: u64| {
            let world = paused.set(WORKERS, "status.upToDateReplicas", json!(up_to_date));
            said(&world.update("Cluster edge", json!({"spec.paused": false})))
        };
        assert!(
            resume(1).starts_with("spec.paused: replaces 3 machines of MachineDeployment workers")
        );
        assert_eq!(resume(4), "");
        let moved_here = paused.set(WORKERS, "status", Value::Null);
        assert_eq!(moved_here.edit("Cluster edge", json!({"spec.paused": false})), PASSES);
    }
}

#[test]
fn a_backup_ends_a_pause_without_consent_and_an_edit_under_the_pause_counts_at_once() {
    let strict = json!({"guard": {"rollouts": "deny"}});
    for world in worlds().map(|it| it.config(&strict).set("Cluster", "spec.paused", json!(true))) {
        let topology = world.with_topology();
        let resume = |world: &World| world.update("Cluster edge", json!({"spec.paused": false}));
        assert_eq!(said(&resume(&world)), "");
        assert_eq!(said(&resume(&topology)), "");
        assert!(!resume(&topology.set(WORKERS, "status.upToDateReplicas", json!(1))).allowed());

        let told = said(&world.update(WORKERS, json!({"spec.template.spec.version": "v1.34.1"})));
        assert!(told.contains("replaces 4 machines (once it is no longer paused)"), "{told}");
        let upgrade = json!({"spec.topology.version": "v1.34.1"});
        assert!(!topology.update("Cluster edge", upgrade).allowed());
    }
}

#[test]
fn the_operator_can_make_every_rollout_need_a_raise() {
    for world in worlds().map(|it| it.config(&json!({"guard": {"rollouts": "deny"}}))) {
        assert_eq!(world.edit(WORKERS, json!({"spec.replicas": 3})), DENIED);
        let version = "spec.template.spec.version";
        assert_eq!(
            world.edit(WORKERS, json!({version: "v1.34.1"})),
            [format!("deny wipe-guard {version}")]
        );
        assert_eq!(world.edit(WORKERS, json!({version: "v1.34.1", ALLOW_WIPE: "1"})), PASSES);
        assert_eq!(world.edit(WORKERS, json!({"spec.replicas": 5})), PASSES);
    }
}

#[test]
fn consent_is_recorded_when_it_is_given_and_a_value_that_is_none_is_told_so() {
    for world in worlds() {
        let steps =
            |edits| Vec::from_iter(world.update(WORKERS, edits).trail.iter().map(|it| it.step));
        assert_eq!(steps(json!({ALLOW_DELETE: SOON})), [ConsentStep::Given]);
        assert_eq!(
            steps(json!({ALLOW_WIPE: "1", "spec.replicas": 0})),
            [ConsentStep::Given, ConsentStep::Used]
        );
        assert_eq!(steps(json!({ALLOW_DELETE: "true"})), []);
        for (id, key) in
            [(WORKERS, ALLOW_WIPE), (WORKERS, ALLOW_DELETE), ("Namespace lab", ALLOW_DELETE)]
        {
            let expected = format!("warn consent-ignored metadata.annotations[{key}]");
            assert_eq!(world.edit(id, json!({key: "true"})), [expected]);
        }
    }
}
