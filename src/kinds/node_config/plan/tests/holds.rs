use super::metal3::PAUSED;
use super::*;
use crate::checks::confirmation::Confirmation;
use crate::kinds::node_config::hold::{Decision, awaits_decision, foreign_host};

/// Two running servers whose NodeConfigs have been applied to a new cluster.
fn rebuilt() -> World {
    let mut world = World::provisioned(2);
    world.rebuild();
    (0..2).for_each(|index| world.create(index, spec("first", 3)));
    world
}

fn is_untouched(world: &World, index: usize) -> bool {
    let server = &world.servers[index];
    (server.wipes, server.stops) == (0, 0)
}

#[test]
fn a_rebuilt_cluster_writes_nothing_and_confirming_it_releases_nothing() {
    let mut world = rebuilt();
    world.run();
    world.is_confirmed = true;
    world.run();
    assert_eq!(world.objects.len(), 3, "two NodeConfigs and the login");
    assert_eq!(world.reason(0), "ProvisioningHeld");
}

#[test]
fn an_approval_installs_one_server_once() {
    let mut world = rebuilt();
    world.decide(0, Decision::Approve);
    let approvals = world.config(0).at("metadata.annotations").clone();
    world.patch(NODE_CONFIG, 1, json!({"metadata": {"annotations": approvals}}));
    world.run();
    assert_eq!((world.servers[0].wipes, world.reason(0)), (1, "Synced"));
    assert!(is_untouched(&world, 1), "the approval has another object's uid");

    world.objects.retain(|(resource, _), _| *resource != HOST);
    world.run();
    assert_eq!((world.servers[0].wipes, world.get(HOST, 0)), (1, None));
}

#[test]
fn an_adopted_server_is_untouched_until_reprovision_is_raised() {
    for release in RELEASES {
        let mut world = rebuilt();
        world.release = release;
        world.decide(0, Decision::Adopt);
        world.run();
        assert_eq!((world.reason(0), ready(&world).0), ("Synced", "True"));
        world.create(0, spec("second", 3));
        world.run();
        assert!(is_untouched(&world, 0) && world.reason(0) == "ReprovisionRequired");

        world.edit(0, spec("second", 4));
        world.run();
        let outcome = (world.systems()[0], world.servers[0].wipes, world.reason(0));
        assert_eq!(outcome, (Some("second"), 1, "Synced"), "{release:?}");
    }
}

#[test]
fn a_restored_host_without_status_gets_no_secret_until_there_is_a_decision() {
    for (is_confirmed, hold_provisioning) in [(false, false), (true, false), (true, true)] {
        for (decision, wipes) in [(Decision::Adopt, 0), (Decision::Approve, 1)] {
            let mut world = World::provisioned(1);
            let copy = merged(world.host(0).clone(), json!({"status": null}));
            world.rebuild();
            (world.is_confirmed, world.hold_provisioning) = (is_confirmed, hold_provisioning);
            world.insert(HOST, copy);
            world.create(0, spec("second", 0));
            world.run();
            assert!(!world.has_bmc_secret(0) && world.reason(0) == "ProvisioningHeld");
            assert_eq!(world.host(0).text("spec.image.url"), image("first"));

            world.decide(0, decision);
            world.run();
            assert!(!hold_provisioning || is_untouched(&world, 0));
            world.hold_provisioning = false;
            world.run();
            let server = &world.servers[0];
            assert_eq!((server.wipes, server.stops, ready(&world).0), (wipes, wipes, "True"));
        }
    }
}

#[test]
fn a_host_that_is_restored_with_its_status_needs_no_step_and_no_old_consent_counts() {
    let mut world = World::provisioned(1);
    let backup = world.host(0).clone();
    world.edit(0, spec("first", 1));
    world.run();
    world.rebuild();
    let paused = json!({"metadata": {"annotations": {PAUSED: ""}}, "status": null});
    world.insert(HOST, merged(backup.clone(), paused));
    world.create(0, spec("first", 1));
    world.run();
    world.patch(
        HOST,
        0,
        json!({"metadata": {"annotations": {PAUSED: null}}, "status": backup["status"]}),
    );
    world.run();
    assert_eq!((world.servers[0].wipes, world.reason(0)), (1, "Synced"));
    world.edit(0, spec("first", 2));
    world.run();
    assert_eq!((world.servers[0].wipes, world.systems()[0]), (2, Some("first")));
}

#[test]
fn a_backup_from_the_middle_of_a_reinstallation_does_not_repeat_it() {
    for state in ["deprovisioning", "available", "provisioning"] {
        let mut world = World::provisioned(1);
        world.edit(0, spec("first", 1));
        world.run_until(0, state);
        let backup = world.host(0).clone();
        world.run();
        world.rebuild();
        world.is_confirmed = true;
        world.insert(HOST, backup);
        world.create(0, spec("first", 1));
        world.run();
        assert_eq!((world.servers[0].wipes, world.reason(0)), (1, "ProvisioningHeld"), "{state}");
    }
}

#[test]
fn consent_that_an_earlier_host_used_does_not_count_on_the_next() {
    let mut world = World::provisioned(1);
    world.edit(0, spec("first", 1));
    world.run();
    world.objects.retain(|(resource, _), _| *resource != HOST);
    world.edit(0, spec("first", 0));
    world.decide(0, Decision::Adopt);
    world.run();
    world.edit(0, spec("first", 1));
    world.run();
    assert_eq!((world.servers[0].wipes, world.reason(0)), (1, "Synced"));
}

#[test]
fn the_mark_goes_when_the_host_turns_out_to_be_running() {
    let mut world = World::provisioned(1);
    let mark = json!({"metadata": {"annotations": {"nodegate.io/held": "restored"}}});
    world.patch(NODE_CONFIG, 0, mark);
    world.settle();
    assert_eq!(world.config(0).annotation("nodegate.io/held"), None);
}

#[test]
fn no_decision_is_asked_for_that_could_not_take_effect() {
    let external = json!({"spec": {"image": null, "externallyProvisioned": true}});
    for (made_by_hand, can_be_adopted) in [(json!({}), false), (external, true)] {
        let mut world = World::provisioned(1);
        let untied = json!({"metadata": {"annotations": null}, "spec": {"consumerRef": null}});
        let host = merged(merged(world.host(0).clone(), untied), made_by_hand);
        world.rebuild();
        world.insert(HOST, host);
        world.create(0, spec("first", 0));
        world.settle();
        assert_eq!(world.reason(0), "HostUnavailable");
        assert_eq!(foreign_host(world.config(0)).is_none(), can_be_adopted);
        assert_eq!(awaits_decision(world.config(0), Confirmation::Unconfirmed), can_be_adopted);
    }
}
