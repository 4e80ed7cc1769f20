//! The plan against models of the API server and of Metal3.

mod external;
mod histories;
mod holds;
#[path = "../../../../tests/metal3/mod.rs"]
mod metal3;
mod turns;
mod world;

use serde_json::{Value, json};

use self::metal3::{Release, Server};
use self::world::{World, image, spec};
use crate::apis::metal3::HOST;
use crate::engine::testing::merged;
use crate::kinds::node_config::NODE_CONFIG;
use crate::policy::{Json, Resource};

const RELEASES: [Release; 2] = [Release::Current, Release::BeforeMay2026];

fn ready(world: &World) -> (&str, &str) {
    let condition = world.condition(0, "Ready");
    (condition.text("status"), condition.text("reason"))
}

#[test]
fn each_raise_reinstalls_exactly_once_with_the_same_image_or_another() {
    let mut world = World::provisioned(1);
    for (image, reprovision) in [("first", 1), ("second", 2), ("second", 3)] {
        world.edit(0, spec(image, reprovision));
        world.run();
        assert_eq!((world.servers[0].wipes, world.systems()[0]), (reprovision, Some(image)));
        assert_eq!(world.reason(0), "Synced");
    }
}

#[test]
fn ready_means_provisioned_and_healthy() {
    let mut world = World::with(vec![Server::default()]);
    world.locked_out = vec![0];
    world.create(0, spec("first", 0));
    world.run();
    assert_eq!(ready(&world), ("False", "HostError"));
    assert_eq!(world.config(0).text("status.host.error"), "registration error");
    assert!(world.config(0).flag("status.ready"), "that keeps tmax's meaning");
    world.locked_out.clear();
    world.run_until(0, "provisioning");
    assert_eq!(ready(&world), ("False", "Provisioning"));
    world.run();
    assert_eq!(ready(&world), ("True", "Ready"));

    world.edit(0, spec("broken", 1));
    world.settle();
    assert_eq!(world.host(0).text("status.provisioning.state"), "provisioned");
    assert_eq!(ready(&world), ("False", "Provisioning"), "the wipe is ordered");
    world.run();
    assert_eq!(ready(&world), ("False", "HostError"));
}

#[test]
fn a_new_image_during_an_installation_is_really_installed() {
    let mut world = World::with(vec![Server::default()]);
    world.create(0, spec("first", 0));
    world.run_until(0, "provisioning");
    world.edit(0, spec("second", 1));
    world.run();
    assert_eq!((world.systems()[0], world.reason(0)), (Some("second"), "Synced"));
}

#[test]
fn an_image_that_is_corrected_during_a_reinstallation_is_the_one_installed() {
    for state in ["deprovisioning", "available", "provisioning"] {
        for mistaken in ["first", "second"] {
            let mut world = World::provisioned(1);
            world.edit(0, spec(mistaken, 1));
            world.run_until(0, state);
            world.edit(0, spec("third", 1));
            world.run();
            let outcome = (world.systems()[0], world.servers[0].wipes, world.reason(0));
            assert_eq!(outcome, (Some("third"), 1, "Synced"), "{state}");
        }
    }
}

#[test]
fn a_reinstallation_called_off_by_hand_does_not_block_the_next() {
    let mut world = World::provisioned(1);
    let image = world.host(0).at("spec.image").clone();
    world.edit(0, spec("first", 1));
    world.settle();
    assert_eq!(world.reason(0), "Reinstalling");
    world.patch(HOST, 0, json!({"spec": {"image": image}}));
    for (reprovision, wipes) in [(1, 0), (2, 1)] {
        world.edit(0, spec("first", reprovision));
        world.run();
        assert_eq!((world.servers[0].wipes, world.reason(0)), (wipes, "Synced"));
    }
}

#[test]
fn a_host_recorded_without_its_uid_gets_it_later() {
    const HANDED_TO: &str = "nodegate.io/image-handed-to";
    let mut world = World::provisioned(1);
    world.annotate_host(0, HANDED_TO, None);
    world.settle();
    assert_eq!(world.host(0).annotation(HANDED_TO), Some(world.host(0).uid()));
}

#[test]
fn a_server_taken_while_its_host_waited_gets_no_image() {
    let mut world = World::with(vec![Server::default()]);
    world.create(0, json!({"host": {"networkData": {"name": "missing"}}}));
    world.settle();
    world.edit(0, json!({}));
    for (rival, reason) in [(Some("another host"), "BmcConflict"), (None, "Synced")] {
        world.rival = rival.map(str::to_owned);
        world.settle();
        assert_eq!(world.reason(0), reason);
        assert_eq!(world.host(0).at("spec.image").is_null(), rival.is_some());
    }
}

#[test]
fn policy_delete_needs_the_finalizer_and_the_hosts_own_bmc() {
    for (edit, host_stays) in [
        (json!({}), false),
        (json!({"metadata": {"finalizers": ["foregroundDeletion"]}}), true),
        (json!({"spec": {"bmc": {"address": "other"}}}), true),
    ] {
        let mut world = World::provisioned(1);
        world.edit(0, merged(spec("first", 0), json!({"deletionPolicy": "Delete"})));
        world.settle();
        world.delete(NODE_CONFIG, 0);
        world.patch(NODE_CONFIG, 0, edit);
        world.run();
        assert_eq!(world.get(HOST, 0).is_some(), host_stays);
        let finalizers =
            world.get(NODE_CONFIG, 0).map_or(&[][..], |c| c.list("metadata.finalizers"));
        assert!(!finalizers.contains(&json!("nodegate.io/delete-host")));
    }
}

#[test]
fn a_spec_for_another_server_changes_neither_host_nor_secrets() {
    let derived = |world: &World| -> Vec<Value> {
        let objects = world.objects.iter().filter(|((resource, _), _)| *resource != NODE_CONFIG);
        objects.map(|(_, object)| object.clone()).collect()
    };
    let mut world = World::provisioned(1);
    let before = derived(&world);
    world.edit(
        0,
        json!({
            "bmc": {"address": "other", "username": "a", "password": "b"},
            "cloudInitCommands": ["true"],
            "host": {"rootDeviceHints": {"deviceName": "/dev/sdb"}},
        }),
    );
    world.patch(NODE_CONFIG, 0, json!({"spec": {"bmc": {"credentialsName": null}}}));
    world.settle();
    assert_eq!((derived(&world), world.reason(0)), (before, "HostDiffers"));
}

#[test]
fn a_bmc_name_with_a_port_gets_the_scheme_that_metal3_needs() {
    let mut world = World::with(vec![Server::default()]);
    world.create(0, merged(spec("first", 0), json!({"bmc": {"address": "bmc1.example.test:623"}})));
    world.run();
    assert_eq!(world.host(0).text("spec.bmc.address"), "ipmi://bmc1.example.test:623");
    assert_eq!((world.systems()[0], world.reason(0)), (Some("first"), "Synced"));
}

#[test]
fn a_secret_that_the_host_stops_using_loses_metal3s_finalizer() {
    let mut world = World::provisioned(1);
    let finalizers = json!(["baremetalhost.metal3.io/secret", "example.test/other"]);
    world.insert(
        Resource::SECRET,
        json!({"metadata": {"name": "ramdisk", "finalizers": finalizers}}),
    );
    let named = json!({"host": {"preprovisioningNetworkDataName": "ramdisk"}});
    for (host, left) in [(named, 2), (json!({}), 1)] {
        world.edit(0, merged(spec("first", 0), host));
        world.settle();
        let secret = &world.objects[&(Resource::SECRET, "ramdisk".to_owned())];
        assert_eq!(secret.list("metadata.finalizers").len(), left);
    }
    assert_eq!(world.host(0).annotation("nodegate.io/former-secrets"), None);
}

#[test]
fn secrets_take_no_more_memory_than_user_data_can_use() {
    let read = |used_size: usize| {
        let from = |index| json!({"path": format!("/{index}"), "contentFrom": {"secret": {"name": format!("s{index}"), "key": "used"}}});
        let files = Value::from_iter((0..400).map(from));
        let config = crate::kinds::node_config::tests::config(json!({"files": files}));
        let (mut observed, mut used) = (super::Observed { config, ..Default::default() }, 0);
        let data = json!({"used": "A".repeat(used_size), "other": "A".repeat(100_000)});
        for wanted in observed.wanted_secrets().into_iter().skip(2) {
            if !observed.has_too_much_data {
                observed.add_secret(wanted, json!({"data": data}), &mut used);
            }
        }
        (observed.has_too_much_data, json!(observed.secrets).to_string().len())
    };
    assert!(matches!(read(4), (false, ..100_000)));
    assert!(matches!(read(1 << 20), (true, ..5_000_000)));
}
