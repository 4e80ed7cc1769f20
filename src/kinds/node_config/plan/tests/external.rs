use super::*;

fn external() -> Value {
    json!({"host": {"externallyProvisioned": true}})
}

fn running() -> World {
    World::with(vec![Server::running(&image("theirs"))])
}

#[test]
fn an_external_server_is_really_reinstalled_with_consent() {
    for release in RELEASES {
        let mut world = running();
        (world.release, world.is_confirmed) = (release, false);
        world.create(0, external());
        world.run();
        assert_eq!(ready(&world).0, "True");
        for (reprovision, system) in [(0, "theirs"), (1, "first")] {
            world.edit(0, spec("first", reprovision));
            world.run();
            assert_eq!((world.servers[0].wipes, world.systems()[0]), (reprovision, Some(system)));
        }
        assert_eq!(world.reason(0), "Synced");
    }
}

#[test]
fn a_revert_while_the_host_is_being_replaced_keeps_the_server() {
    for steps in 0..3 {
        let mut world = running();
        world.release = Release::BeforeMay2026;
        world.create(0, external());
        world.run();
        world.edit(0, spec("first", 1));
        for _ in 0..=steps {
            world.settle();
            world.step_metal3(0);
        }
        world.edit(0, external());
        world.run();
        assert_eq!(world.servers[0], Server::running(&image("theirs")), "after {steps} steps");
        assert_eq!((world.reason(0), ready(&world).0), ("Synced", "True"));
    }
}

#[test]
fn a_revert_after_the_wipe_does_not_pass_an_empty_server_off_as_ready() {
    for release in RELEASES {
        let mut world = running();
        world.release = release;
        world.create(0, external());
        world.run();
        world.edit(0, spec("broken", 1));
        world.run_until(0, "deprovisioning");
        world.edit(0, external());
        world.run();
        assert_eq!((world.systems()[0], ready(&world).0), (None, "False"), "{release:?}");
        assert!(!world.host(0).flag("spec.externallyProvisioned"));

        world.edit(0, spec("first", 1));
        world.run();
        assert_eq!((world.systems()[0], world.reason(0)), (Some("first"), "Synced"));
    }
}

#[test]
fn a_server_is_not_wiped_for_an_image_that_metal3_refuses() {
    let mut world = running();
    world.create(0, external());
    world.run();
    let waiver = json!({"metadata": {"annotations": {"nodegate.io/waive": "image-url"}}});
    world.patch(NODE_CONFIG, 0, waiver);
    world.edit(0, spec("100%.img", 1));
    world.run();
    assert_eq!((world.systems()[0], world.reason(0)), (Some("theirs"), "WriteRefused"));
}

#[test]
fn a_server_declared_external_while_it_is_registering_is_untouched() {
    let unfinished = json!({"host": {"networkData": {"name": "missing"}}});
    for first in [spec("first", 0), unfinished] {
        let mut world = running();
        world.create(0, first);
        world.run_until(0, "registering");
        world.edit(0, external());
        world.run();
        assert_eq!(world.servers[0], Server::running(&image("theirs")));
        assert!(world.host(0).flag("spec.online") && ready(&world).0 == "True");

        world.patch(HOST, 0, json!({"spec": {"online": false}}));
        world.settle();
        assert!(!world.host(0).flag("spec.online"), "from then on, power is the user's");
    }
}

#[test]
fn a_server_declared_external_during_inspection_keeps_its_disks() {
    let raid = json!({"host": {"raid": {"softwareRAIDVolumes": [{"level": "1"}]}}});
    let mut world = running();
    world.create(0, merged(spec("first", 0), raid.clone()));
    world.run_until(0, "inspecting");
    world.edit(0, merged(external(), raid));
    world.run();
    assert_eq!((world.systems()[0], world.reason(0)), (Some("theirs"), "Synced"));
}

#[test]
fn a_host_that_metal3_installed_is_not_marked_external() {
    let mut world = World::provisioned(1);
    let before = world.host(0).at("spec").clone();
    world.edit(0, merged(spec("second", 0), external()));
    world.settle();
    assert_eq!(*world.host(0).at("spec"), before);
}
