//! A namespace of servers, with models of the API server, the controller and Metal3. nodegate's
//! webhook is bypassed, since the plan must be safe without it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::metal3::{self, Release, Server};
use crate::apis::metal3::{HOST, Host, TURN};
use crate::config::Rollout;
use crate::engine::revalidate;
use crate::engine::testing::merged;
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::Decision;
use crate::kinds::node_config::plan::{self, Inputs, Need, Next, Observed, Obstacle, Preflight};
use crate::kinds::node_config::rollout::count_turns;
use crate::kinds::node_config::tests::config;
use crate::policy::{Inventory, Json, Lookup, Resource, Verb, ViewType, Write};

type Key = (Resource, String);

pub(super) enum Refused {
    Conflict,
    ByMetal3(&'static str),
}

/// A reconcile under way. Dropping it is what a kill does.
pub(super) struct Reconcile {
    pub index: usize,
    pub observed: Observed,
    inputs: Inputs,
}

#[derive(Default)]
pub(super) struct World {
    pub objects: BTreeMap<Key, Value>,
    /// What the last apply set.
    applied: BTreeMap<Key, Value>,
    serial: u64,
    pub servers: Vec<Server>,
    pub release: Release,
    pub is_confirmed: bool,
    pub hold_provisioning: bool,
    pub rollouts: Vec<Rollout>,
    pub rival: Option<String>,
    /// The servers whose BMC refuses the login.
    pub locked_out: Vec<usize>,
}

pub(super) fn name(index: usize) -> String {
    format!("n{index}")
}

pub(super) fn image(name: &str) -> String {
    format!("https://images.example.test/{name}")
}

pub(super) fn spec(image_name: &str, reprovision: i64) -> Value {
    json!({"image": {"url": image(image_name)}, "reprovision": reprovision})
}

fn manifest(index: usize, spec: Value) -> Value {
    let bmc = json!({"address": format!("redfish://bmc-{index}/s/1"), "bootMACAddress": format!("00:00:5e:00:53:{index:02x}")});
    merged(config(merged(json!({"bmc": bmc}), spec)), json!({"metadata": {"name": name(index)}}))
}

/// Removes what an earlier apply set, and neither this one nor anybody since.
fn drop_unapplied(live: &mut Value, before: &Value, now: &Value) {
    let (Some(live), Some(before)) = (live.as_object_mut(), before.as_object()) else { return };
    for (key, was) in before {
        match live.get_mut(key) {
            Some(value) if now[key].is_null() && value == was => drop(live.remove(key)),
            Some(value) => drop_unapplied(value, was, &now[key]),
            None => {}
        }
    }
}

impl World {
    /// A confirmed cluster with no NodeConfigs yet.
    pub(super) fn with(servers: Vec<Server>) -> Self {
        let mut world = Self { servers, is_confirmed: true, ..Self::default() };
        world.set_login(true);
        world
    }

    /// Servers that nodegate has installed with image `first`.
    pub(super) fn provisioned(count: usize) -> Self {
        let mut world = Self::with(vec![Server::default(); count]);
        (0..count).for_each(|index| world.create(index, spec("first", 0)));
        world.run();
        assert_eq!(world.systems(), vec![Some("first"); count]);
        world
    }

    pub(super) fn get(&self, resource: Resource, index: usize) -> Option<&Value> {
        self.objects.get(&(resource, name(index)))
    }

    pub(super) fn config(&self, index: usize) -> &Value {
        self.get(NODE_CONFIG, index).unwrap()
    }

    pub(super) fn host(&self, index: usize) -> &Value {
        self.get(HOST, index).unwrap()
    }

    pub(super) fn condition(&self, index: usize, name: &str) -> &Value {
        let conditions = self.config(index).list("status.conditions");
        conditions.iter().find(|condition| condition.text("type") == name).unwrap()
    }

    pub(super) fn reason(&self, index: usize) -> &str {
        self.condition(index, "Synced").text("reason")
    }

    /// The name of each server's image.
    pub(super) fn systems(&self) -> Vec<Option<&str>> {
        self.servers.iter().map(|server| server.system.as_ref()?.rsplit('/').next()).collect()
    }

    /// Stores an object, and returns it unless that completes its deletion.
    fn store(&mut self, resource: Resource, mut object: Value) -> Option<Value> {
        let key = (resource, object.name().to_owned());
        if object.is_being_deleted() && object.list("metadata.finalizers").is_empty() {
            self.objects.remove(&key);
            self.applied.remove(&key);
            let is_dependent =
                |other: &Value| other.owners().iter().any(|owner| owner["uid"] == object.uid());
            self.objects.retain(|_, other| !is_dependent(other));
            return None;
        }
        if self.objects.get(&key) != Some(&object) {
            self.serial += 1;
            object["metadata"]["resourceVersion"] = json!(format!("v{}", self.serial));
            self.objects.insert(key, object.clone());
        }
        Some(object)
    }

    /// Creates an object, or a copy of one, with a new uid.
    pub(super) fn insert(&mut self, resource: Resource, object: Value) {
        let metadata =
            json!({"uid": format!("u{}", self.serial), "generation": 1, "deletionTimestamp": null});
        self.applied.remove(&(resource, object.name().to_owned()));
        self.store(resource, merged(object, json!({"metadata": metadata})));
    }

    pub(super) fn create(&mut self, index: usize, spec: Value) {
        self.insert(NODE_CONFIG, manifest(index, spec));
    }

    pub(super) fn edit(&mut self, index: usize, spec: Value) {
        let mut config = self.config(index).clone();
        config["spec"] = manifest(index, spec)["spec"].take();
        self.store(NODE_CONFIG, config);
    }

    pub(super) fn patch(&mut self, resource: Resource, index: usize, patch: Value) {
        if let Some(live) = self.get(resource, index) {
            self.store(resource, merged(live.clone(), patch));
        }
    }

    pub(super) fn annotate_host(&mut self, index: usize, key: &str, value: Option<&str>) {
        self.patch(HOST, index, json!({"metadata": {"annotations": {key: value}}}));
    }

    pub(super) fn delete(&mut self, resource: Resource, index: usize) {
        self.patch(
            resource,
            index,
            json!({"metadata": {"deletionTimestamp": "1970-01-01T00:00:00Z"}}),
        );
    }

    pub(super) fn decide(&mut self, index: usize, decision: Decision) {
        self.patch(NODE_CONFIG, index, decision.patch(self.config(index)));
    }

    pub(super) fn set_login(&mut self, is_present: bool) {
        self.objects.remove(&(Resource::SECRET, "login".to_owned()));
        if is_present {
            let data = json!({"username": "dQ==", "password": "cA=="});
            self.insert(Resource::SECRET, json!({"metadata": {"name": "login"}, "data": data}));
        }
    }

    /// Loses the cluster, and makes a new one that holds only the BMCs' login.
    pub(super) fn rebuild(&mut self) {
        self.objects.clear();
        self.applied.clear();
        self.is_confirmed = false;
        self.set_login(true);
    }

    /// The object as `write` would leave it.
    fn admit(&self, write: &Write) -> Result<Value, Refused> {
        let key = (write.resource, write.body.name().to_owned());
        let live = self.objects.get(&key);
        let version = live.map_or("1", |live| live.text("metadata.resourceVersion"));
        if version != write.body.text("metadata.resourceVersion") {
            return Err(Refused::Conflict);
        }
        let new = || json!({"metadata": {"uid": format!("u{}", self.serial)}});
        let mut next = live.cloned().unwrap_or_else(new);
        match (write.verb, self.applied.get(&key)) {
            (Verb::Delete, _) => {
                next["metadata"]["deletionTimestamp"] = json!("1970-01-01T00:00:00Z")
            }
            (Verb::Apply, Some(before)) => drop_unapplied(&mut next, before, &write.body),
            _ => {}
        }
        let next = merged(next, write.body.clone());
        let is_reviewed = write.resource == HOST && write.verb != Verb::Delete;
        let refusal = is_reviewed.then(|| metal3::refusal(self.release, live, &next)).flatten();
        refusal.map_or(Ok(next), |cause| Err(Refused::ByMetal3(cause)))
    }

    fn write(&mut self, write: &Write) -> Result<Option<Value>, Refused> {
        let next = self.admit(write)?;
        if write.verb == Verb::Apply {
            let applied = merged(
                write.body.clone(),
                json!({"metadata": {"uid": null, "resourceVersion": null}}),
            );
            self.applied.insert((write.resource, next.name().to_owned()), applied);
        }
        Ok(self.store(write.resource, next))
    }

    pub(super) fn begin(&self, index: usize) -> Option<Reconcile> {
        let config = self.get(NODE_CONFIG, index)?.clone();
        let now = jiff::Timestamp::UNIX_EPOCH;
        let (defaulted, refusal) = revalidate(&config, &Default::default(), now);
        let mut observed =
            Observed { config, host: self.get(HOST, index).cloned(), ..Observed::default() };
        for wanted in observed.wanted_secrets() {
            if let Some(secret) = self.objects.get(&(Resource::SECRET, wanted.name.clone())) {
                observed.add_secret(wanted, secret.clone(), &mut 0);
            }
        }
        let inputs = Inputs {
            defaulted,
            refusal,
            rival: self.rival.clone(),
            is_confirmed: self.is_confirmed,
            hold_provisioning: self.hold_provisioning,
            preflight: Preflight::Off,
            now,
        };
        Some(Reconcile { index, observed, inputs })
    }

    /// Makes the reconcile's next request, and returns whether it goes on.
    pub(super) fn step(&mut self, Reconcile { observed, inputs, .. }: &mut Reconcile) -> bool {
        match plan::next(observed, inputs) {
            Next::Rest => return false,
            Next::Find(Need::Probes(_)) => unreachable!("preflight is off"),
            Next::Find(Need::DryRun(write)) => match self.admit(&write) {
                Ok(_) => observed.note_dry_run(&write, None),
                Err(Refused::ByMetal3(cause)) => observed.note_dry_run(&write, Some(cause.into())),
                Err(Refused::Conflict) => return false,
            },
            Next::Find(need) => {
                let hosts = self.objects.iter().filter(|((resource, _), host)| {
                    *resource == HOST && host.label(TURN).is_some()
                });
                let hosts: Vec<_> = hosts.map(|(_, host)| host.clone()).collect();
                let mut cache = Inventory::default();
                hosts.iter().for_each(|host| cache.add(&[ViewType::of::<Host>()], host));
                let listed = matches!(need, Need::CurrentTurns).then_some(&*hosts);
                observed.turns =
                    Some(count_turns(&observed.config, &self.rollouts, listed, Lookup(&cache)));
            }
            Next::Do(step) => match self.write(&step.write) {
                Ok(answer) => observed.update(step.write.resource, answer),
                Err(Refused::Conflict) => return false,
                Err(Refused::ByMetal3(cause)) => {
                    let report =
                        plan::report(observed, inputs, &Obstacle::write_refused(HOST.kind, cause));
                    report.map(|step| self.write(&step.write));
                    return false;
                }
            },
        }
        !observed.config.is_null()
    }

    /// Reconciles every NodeConfig until nothing changes.
    pub(super) fn settle(&mut self) {
        let is_quiet = |_| {
            let before = self.serial;
            for index in 0..self.servers.len() {
                let Some(mut reconcile) = self.begin(index) else { continue };
                assert!((0..40).any(|_| !self.step(&mut reconcile)), "the plan never ends");
            }
            self.serial == before
        };
        assert!((0..10).any(is_quiet), "the plans never come to rest");
    }

    pub(super) fn has_bmc_secret(&self, index: usize) -> bool {
        let name = self.get(HOST, index).map_or("", |host| host.text("spec.bmc.credentialsName"));
        self.objects.contains_key(&(Resource::SECRET, name.to_owned()))
    }

    /// One transition of one host.
    pub(super) fn step_metal3(&mut self, index: usize) {
        let Some(host) = self.get(HOST, index).cloned() else { return };
        let can_log_in = self.has_bmc_secret(index) && !self.locked_out.contains(&index);
        let next = metal3::reconcile(self.release, &host, can_log_in, &mut self.servers[index]);
        self.store(HOST, next);
    }

    /// Lets the controller and Metal3 take turns until the server's host is in `state`.
    pub(super) fn run_until(&mut self, index: usize, state: &str) {
        let is_there = |_| {
            self.settle();
            self.step_metal3(index);
            self.get(HOST, index)
                .is_some_and(|host| host.text("status.provisioning.state") == state)
        };
        assert!((0..30).any(is_there), "the host never becomes {state}");
        self.settle();
    }

    /// Lets the controller and Metal3 take turns until both rest, or Metal3 only keeps retrying.
    pub(super) fn run(&mut self) {
        for _ in 0..25 * self.servers.len() {
            self.settle();
            let before = (self.serial, self.objects.len());
            (0..self.servers.len()).for_each(|index| self.step_metal3(index));
            if (self.serial, self.objects.len()) == before {
                return;
            }
        }
        self.settle();
    }
}
