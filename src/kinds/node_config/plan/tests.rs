//! The plan against a model of the API server and of Metal3, interrupted at random. The tests
//! against a real API server cover single stories; this covers their combinations.

use serde_json::{Value, json};

use super::{Observed, Preflight, Premises, next};
use crate::engine::testing::merged;
use crate::engine::vet;
use crate::kinds::node_config::tests::config;
use crate::kinds::node_config::{HOST, NODE_CONFIG};
use crate::policy::{Json, Resource, Verb};

#[derive(Default)]
struct World {
    cluster: Observed,
    serial: u64,
    /// Whether the server's disk holds a system.
    running: bool,
    /// The image that was last written to it.
    written: String,
    wipes: i64,
    rival: Option<String>,
}

impl World {
    fn identified(&mut self, object: Value) -> Value {
        self.serial += 1;
        merged(object, json!({"metadata": {"uid": self.serial.to_string(), "generation": 1}}))
    }

    fn create(&mut self, spec: Value) {
        self.cluster.config = self.identified(config(spec));
    }

    fn edit(&mut self, spec: Value) {
        self.cluster.config["spec"] = config(spec)["spec"].take();
    }

    fn set_login(&mut self, present: bool) {
        let login = json!({"metadata": {"name": "login"}, "data": {"username": "dQ==", "password": "cA=="}});
        self.cluster.secrets.remove("login");
        self.cluster.secrets.extend(present.then(|| ("login".to_owned(), login)));
    }

    /// Makes one write, if the plan has one.
    fn step(&mut self) -> bool {
        let now = jiff::Timestamp::UNIX_EPOCH;
        let (defaulted, refusal) = vet(&self.cluster.config, &Default::default(), now);
        let premises = Premises {
            defaulted,
            refusal,
            rival: self.rival.clone(),
            hold_provisioning: false,
            preflight: Preflight::Off,
            now,
        };
        let Some(step) = next(&self.cluster, &premises) else { return false };
        let write = step.write;
        if write.verb == Verb::Delete {
            assert!(write.resource == HOST && self.cluster.config.is_being_deleted());
            self.cluster.host = None;
            return true;
        }
        let live = match write.resource {
            NODE_CONFIG => Some(self.cluster.config.clone()),
            Resource::SECRET => self.cluster.secrets.get(write.body.name()).cloned(),
            _ => self.cluster.host.clone(),
        };
        let live = live.unwrap_or_else(|| self.identified(json!({})));
        self.cluster.update(write.resource, Some(merged(live, write.body)));
        true
    }

    fn settle(&mut self) {
        assert!((0..20).any(|_| !self.step()), "the plan never ends");
    }

    fn run_metal3(&mut self) {
        let Some(host) = &mut self.cluster.host else { return };
        let wanted = host.text("spec.image.url").to_owned();
        let state = match host.text("status.provisioning.state") {
            "provisioned" if wanted == host.text("status.provisioning.image.url") => return,
            "externally provisioned" if host.flag("spec.externallyProvisioned") => return,
            "externally provisioned" | "provisioning" if !wanted.is_empty() => {
                // Metal3 takes the server to have this image, whichever was written.
                host["status"] =
                    json!({"provisioning": {"state": "provisioned", "image": {"url": wanted}}});
                return;
            }
            "provisioning" | "provisioned" | "externally provisioned" => "deprovisioning",
            "available" if !wanted.is_empty() && host.flag("spec.online") => "provisioning",
            _ => "available",
        };
        if state != "available" {
            self.wipes += i64::from(self.running);
            self.running = state == "provisioning";
            self.written = wanted;
        }
        host["status"] = json!({"provisioning": {"state": state}});
    }

    fn run_everything(&mut self) {
        for _ in 0..7 {
            self.settle();
            self.run_metal3();
        }
    }

    fn host(&self) -> &Value {
        self.cluster.host.as_ref().unwrap()
    }

    fn reason(&self) -> &str {
        let conditions = self.cluster.config.list("status.conditions");
        conditions.iter().find(|c| c.text("type") == "Synced").unwrap().text("reason")
    }

    fn set_state(&mut self, state: &str) {
        self.cluster.host.as_mut().unwrap()["status"] = json!({"provisioning": {"state": state}});
    }

    fn provisioned() -> Self {
        let mut world = Self::default();
        world.set_login(true);
        world.create(spec(0, 0));
        world.run_everything();
        assert!(world.running && world.cluster.is_synced());
        world
    }
}

fn spec(image: u8, reprovision: i64) -> Value {
    json!({"image": {"url": format!("https://images.example.test/{image}")}, "reprovision": reprovision})
}

#[test]
fn each_raise_reinstalls_exactly_once_with_the_same_image_or_another() {
    let mut world = World::provisioned();
    for (image, reprovision) in [(0, 1), (1, 2), (1, 3)] {
        world.edit(spec(image, reprovision));
        world.run_everything();
        assert_eq!((world.wipes, world.running), (reprovision, true));
        assert!(world.cluster.is_synced());
    }
}

#[test]
fn a_new_image_during_an_installation_is_really_installed() {
    let mut world = World::provisioned();
    world.set_state("provisioning");
    world.edit(spec(1, 1));
    world.run_everything();
    assert_eq!((&*world.written, world.reason()), ("https://images.example.test/1", "Synced"));
}

#[test]
fn a_reinstallation_called_off_by_hand_does_not_block_the_next() {
    let mut world = World::provisioned();
    let image = world.host().at("spec.image").clone();
    world.edit(spec(0, 1));
    world.settle();
    assert_eq!(world.reason(), "Reinstalling");
    world.cluster.host.as_mut().unwrap()["spec"]["image"] = image;
    for (reprovision, wipes) in [(1, 0), (2, 1)] {
        world.edit(spec(0, reprovision));
        world.run_everything();
        assert_eq!((world.wipes, world.reason()), (wipes, "Synced"));
    }
}

#[test]
fn a_restored_host_without_status_keeps_its_image() {
    let mut world = World::provisioned();
    let copy = world.host().clone();
    world.cluster.host = Some(world.identified(copy));
    world.create(spec(1, 0));
    for state in ["", "registering"] {
        world.set_state(state);
        world.settle();
        assert_eq!(world.host().text("spec.image.url"), "https://images.example.test/0");
    }
}

#[test]
fn a_host_recorded_without_its_uid_gets_it_later() {
    const HANDED_TO: &str = "nodegate.io/image-handed-to";
    let mut world = World::provisioned();
    let unstamped = json!({"metadata": {"annotations": {HANDED_TO: null}}});
    world.cluster.host = Some(merged(world.host().clone(), unstamped));
    world.settle();
    assert_eq!(world.host().annotation(HANDED_TO), Some(world.host().uid()));
}

#[test]
fn a_server_taken_while_its_host_waited_gets_no_image() {
    let mut world = World::default();
    world.set_login(true);
    world.create(json!({"host": {"networkData": {"name": "missing"}}}));
    world.settle();
    world.edit(json!({}));
    for (rival, reason) in [(Some("another host"), "BmcConflict"), (None, "Synced")] {
        world.rival = rival.map(str::to_owned);
        world.settle();
        assert_eq!(world.reason(), reason);
        assert_eq!(world.host().at("spec.image").is_null(), rival.is_some());
    }
}

#[test]
fn policy_delete_needs_the_finalizer_and_the_hosts_own_bmc() {
    for (edit, host_stays) in [
        (json!({}), false),
        (json!({"metadata": {"finalizers": ["foregroundDeletion"]}}), true),
        (json!({"spec": {"bmc": {"address": "other"}}}), true),
    ] {
        let mut world = World::provisioned();
        world.edit(merged(spec(0, 0), json!({"deletionPolicy": "Delete"})));
        world.settle();
        let deleted = json!({"metadata": {"deletionTimestamp": "1970-01-01T00:00:00Z"}});
        world.cluster.config = merged(world.cluster.config.take(), merged(deleted, edit));
        world.settle();
        assert_eq!(world.cluster.host.is_some(), host_stays);
        let finalizers = world.cluster.config.list("metadata.finalizers");
        assert!(!finalizers.contains(&json!("nodegate.io/delete-host")));
    }
}

#[test]
fn a_host_from_an_older_backup_does_not_use_consent_again() {
    let mut world = World::provisioned();
    let backup = world.host().clone();
    world.edit(spec(0, 1));
    world.run_everything();
    world.cluster.host = Some(world.identified(backup));
    world.create(spec(0, 1));
    world.run_everything();
    assert_eq!(world.wipes, 1);
    world.edit(spec(0, 2));
    world.run_everything();
    assert_eq!((world.wipes, world.running), (2, true));
}

fn external() -> Value {
    json!({"host": {"externallyProvisioned": true}})
}

#[test]
fn an_external_server_is_really_reinstalled_with_consent() {
    let mut world = World { running: true, ..World::default() };
    world.set_login(true);
    world.create(external());
    world.settle();
    world.set_state("externally provisioned");
    for (reprovision, wipes) in [(0, 0), (1, 1)] {
        world.edit(spec(0, reprovision));
        world.run_everything();
        assert_eq!((world.wipes, world.running), (wipes, true));
    }
    assert!(world.cluster.is_synced());
}

#[test]
fn a_server_declared_external_before_it_got_an_image_is_not_switched_off() {
    let mut world = World::default();
    world.set_login(true);
    world.create(json!({"host": {"networkData": {"name": "missing"}}}));
    world.settle();
    assert!(!world.host().flag("spec.online"));
    world.edit(external());
    world.settle();
    assert!(world.host().flag("spec.online") && world.host().flag("spec.externallyProvisioned"));

    world.cluster.host.as_mut().unwrap()["spec"]["online"] = json!(false);
    world.settle();
    assert!(!world.host().flag("spec.online"), "from then on, power is the user's");
}

#[test]
fn a_server_declared_external_during_inspection_is_not_installed() {
    let mut world = World { running: true, ..World::default() };
    world.set_login(true);
    world.create(spec(0, 0));
    world.settle();
    world.set_state("inspecting");
    world.edit(external());
    world.run_everything();
    assert_eq!((world.wipes, world.running), (0, true));
}

#[test]
fn a_host_that_metal3_installed_is_not_marked_external() {
    let mut world = World::provisioned();
    let before = world.host().at("spec").clone();
    world.edit(merged(spec(1, 0), external()));
    world.settle();
    assert_eq!(*world.host().at("spec"), before);
}

#[test]
fn a_spec_for_another_server_changes_neither_host_nor_secrets() {
    let mut world = World::provisioned();
    let before = world.cluster.clone();
    world.edit(json!({
        "bmc": {"address": "other", "credentialsName": null, "username": "a", "password": "b"},
        "cloudInitCommands": ["true"],
        "host": {"rootDeviceHints": {"deviceName": "/dev/sdb"}},
    }));
    world.settle();
    assert_eq!((&world.cluster.host, &world.cluster.secrets), (&before.host, &before.secrets));
    assert_eq!(world.reason(), "HostDiffers");
}

#[test]
fn no_history_wipes_more_often_than_reprovision_was_raised() {
    let mut wipes = 0;
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::provisioned();
        let mut highest = 0;
        for _ in 0..40 {
            let edited = spec(random.u8(0..3), random.i64(0..=highest));
            match random.u8(0..16) {
                0 if seed % 2 == 0 => {
                    highest += 1;
                    world.edit(spec(random.u8(0..3), highest));
                }
                1 | 2 => world.edit(edited),
                3 => world.edit(merged(edited, json!({"image": null}))),
                4 => world.edit(merged(edited, json!({"bmc": {"address": "other"}}))),
                // With the host gone too, a new NodeConfig is a request for a new server.
                5 if world
                    .cluster
                    .host
                    .as_ref()
                    .is_some_and(|h| h.annotation("nodegate.io/reprovision").is_some()) =>
                {
                    world.create(edited);
                    world.step();
                }
                6 => world.set_login(random.bool()),
                7 if random.u8(0..4) == 0 && !world.cluster.config.at("status.host").is_null() => {
                    world.cluster.host = None;
                }
                8..=10 => world.run_metal3(),
                _ => drop(world.step()),
            }
            assert!(world.wipes <= highest, "seed {seed}");
        }
        world.run_everything();
        assert!(world.wipes <= highest, "seed {seed}");
        let claimed = world.cluster.host.as_ref().map(|h| h.text("status.provisioning.image.url"));
        assert!(claimed.is_none_or(|url| url.is_empty() || url == world.written), "seed {seed}");
        wipes += world.wipes;
    }
    assert!(wipes > 0, "the model never wipes, so it proves nothing");
}
