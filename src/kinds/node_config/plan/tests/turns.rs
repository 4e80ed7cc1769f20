use super::metal3::{DETACHED, PAUSED};
use super::*;
use crate::config::Rollout;

fn commit(world: &mut World, spec: &Value) {
    (0..world.servers.len()).for_each(|index| world.edit(index, spec.clone()));
}

#[test]
fn a_broken_image_costs_one_server_and_a_revert_or_a_correction_ends_it() {
    for release in RELEASES {
        for (next, image, wipes) in
            [(spec("first", 0), "first", 0), (spec("second", 1), "second", 1)]
        {
            let mut world = World::provisioned(3);
            world.release = release;
            commit(&mut world, &spec("broken", 1));
            world.run();
            assert_eq!(world.systems(), [None, Some("first"), Some("first")]);
            assert_eq!(world.reason(2), "Queued");
            assert!(world.condition(2, "Synced").text("message").starts_with("waiting for n0 "));

            commit(&mut world, &next);
            world.run();
            assert_eq!((world.systems(), world.servers[2].wipes), (vec![Some(image); 3], wipes));
            assert!((0..3).all(|index| world.reason(index) == "Synced"));
            assert!((0..3).all(|index| world.host(index).label("nodegate.io/turn").is_none()));
        }
    }
}

#[test]
fn a_raise_tries_an_image_again_that_metal3_has_given_up_on() {
    let mut world = World::provisioned(1);
    commit(&mut world, &spec("broken", 1));
    (0..2).for_each(|_| world.run());
    assert_eq!(world.host(0).text("status.errorMessage"), "retry limit reached");
    commit(&mut world, &spec("broken", 2));
    world.run_until(0, "provisioning");
    assert_eq!(world.host(0).at("status.provisioningFailCount"), 0);
}

#[test]
fn a_claim_does_not_outlive_its_node_config() {
    let mut world = World::provisioned(1);
    commit(&mut world, &merged(spec("first", 0), json!({"deletionPolicy": "Delete"})));
    world.settle();
    world.delete(NODE_CONFIG, 0);
    world.patch(HOST, 0, json!({"metadata": {"labels": {"nodegate.io/turn": "claimed"}}}));
    world.patch(NODE_CONFIG, 0, json!({"spec": {"deletionPolicy": "Retain"}}));
    world.run();
    assert_eq!((world.get(NODE_CONFIG, 0), world.host(0).label("nodegate.io/turn")), (None, None));
}

#[test]
fn rollouts_set_how_many_go_at_once() {
    let mut world = World::provisioned(3);
    world.rollouts = vec![Rollout { max_unavailable: json!(2), ..Rollout::default() }];
    commit(&mut world, &spec("broken", 1));
    world.run();
    assert_eq!(world.systems(), [None, None, Some("first")]);
}

#[test]
fn a_host_that_cannot_proceed_is_passed_over_and_a_revert_withdraws_it() {
    let marked = |key: &str, value: Value| json!({"metadata": {"annotations": {key: value}}});
    let mark = |key| (marked(key, json!("")), marked(key, Value::Null));
    let offline = (json!({"spec": {"online": false}}), json!({"spec": {"online": true}}));
    for (stop, lift) in [mark(PAUSED), mark(DETACHED), mark("reboot.metal3.io/nodegate"), offline] {
        for (last, image) in [(spec("first", 0), "first"), (spec("second", 1), "second")] {
            let mut world = World::provisioned(2);
            world.patch(HOST, 0, stop.clone());
            commit(&mut world, &spec("second", 1));
            world.run();
            assert_eq!(
                (world.systems(), world.reason(0)),
                (vec![Some("first"), Some("second")], "Queued")
            );
            world.edit(0, last);
            world.patch(HOST, 0, lift.clone());
            world.run();
            assert_eq!((world.systems()[0], world.reason(0)), (Some(image), "Synced"), "{stop}");
        }
    }
}

#[test]
fn pausing_a_failed_server_does_not_pass_its_turn_on_but_deleting_its_host_does() {
    let mut world = World::provisioned(2);
    commit(&mut world, &spec("broken", 1));
    world.run();
    world.annotate_host(0, PAUSED, Some(""));
    world.run();
    assert_eq!(world.systems(), [None, Some("first")]);
    world.annotate_host(0, PAUSED, None);
    world.delete(HOST, 0);
    world.run();
    assert_eq!(world.systems(), [None, None]);
}

#[test]
fn deletions_take_turns_and_retain_withdraws_one() {
    let mut world = World::provisioned(3);
    commit(&mut world, &merged(spec("first", 0), json!({"deletionPolicy": "Delete"})));
    world.settle();
    (0..3).for_each(|index| world.delete(NODE_CONFIG, index));
    world.settle();
    assert_eq!([0, 1, 2].map(|index| world.reason(index)), ["Deleting", "Queued", "Queued"]);
    world.patch(NODE_CONFIG, 2, json!({"spec": {"deletionPolicy": "Retain"}}));
    world.run();
    assert_eq!(world.systems(), [None, None, Some("first")]);
    assert!((0..3).all(|index| world.get(NODE_CONFIG, index).is_none()));
}

#[test]
fn servers_whose_hosts_were_lost_take_turns_too() {
    let mut world = World::provisioned(2);
    world.objects.retain(|(resource, _), _| *resource != HOST);
    commit(&mut world, &spec("broken", 1));
    world.run();
    assert_eq!((world.systems(), world.reason(1)), (vec![None, Some("first")], "Queued"));
}

#[test]
fn two_leaders_at_any_pace_never_share_a_turn() {
    for lead in 2..9 {
        for follow in 2..9 {
            let mut world = World::provisioned(2);
            commit(&mut world, &spec("second", 1));
            let mut reconciles = [0, 1].map(|index| world.begin(index));
            for (index, steps) in [(0, lead), (1, follow), (0, 40), (1, 40)] {
                for _ in 0..steps {
                    reconciles[index].take_if(|reconcile| !world.step(reconcile));
                }
            }
            let is_ordered =
                |index: &usize| world.host(*index).text("spec.image.url") == image("second");
            assert!((0..2).filter(is_ordered).count() < 2, "after {lead} and {follow} requests");
        }
    }
}
