//! Random histories of edits, reverts, restores, pauses, failures and restarts, in which two
//! leaders may work at once.

use std::cell::RefCell;
use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::metal3::{self, DETACHED, PAUSED, Release};
use super::world::{Reconcile, World, spec};
use crate::apis::metal3::HOST;
use crate::config::Rollout;
use crate::engine::testing::{merged, rounds};
use crate::kinds::node_config::NODE_CONFIG;
use crate::kinds::node_config::hold::{Decision, accepts_decision};
use crate::policy::Json;

const SERVERS: usize = 3;

/// What the user has allowed for one server, kept apart from all that nodegate records.
#[derive(Clone, Default)]
struct Consent {
    /// The highest `reprovision` that is spent. After a rebuild all are, until the host is known.
    spent: Option<i64>,
    is_approved: bool,
    /// Whether a reinstallation or deletion has put the server out of service.
    is_down: bool,
}

#[derive(Default)]
struct Seen {
    wipes: i64,
    queued: usize,
    held: usize,
    replaced: usize,
}

struct History {
    seed: u64,
    random: Rng,
    world: World,
    limit: usize,
    git: Vec<Value>,
    highest: i64,
    consent: Vec<Consent>,
    backup: Vec<Option<Value>>,
    reconciles: Vec<Reconcile>,
    /// By the host's version, and whether it has its Secret. Finding out takes most of the time.
    doomed: RefCell<HashMap<(String, bool), bool>>,
}

impl History {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut world = World::provisioned(SERVERS);
        let limit = random.usize(1..=2);
        world.rollouts = vec![Rollout { max_unavailable: json!(limit), ..Rollout::default() }];
        world.release = if random.bool() { Release::Current } else { Release::BeforeMay2026 };
        Self {
            seed,
            random,
            limit,
            git: vec![spec("first", 0); SERVERS],
            highest: 0,
            consent: vec![Consent { spent: Some(0), ..Consent::default() }; SERVERS],
            backup: (0..SERVERS).map(|index| world.get(HOST, index).cloned()).collect(),
            reconciles: Vec::new(),
            doomed: RefCell::default(),
            world,
        }
    }

    /// Whether Metal3 would wipe or stop the running server, once the user's pauses are lifted.
    fn is_doomed(&self, index: usize) -> bool {
        let Some(host) = self.world.get(HOST, index) else { return false };
        let key =
            (host.text("metadata.resourceVersion").to_owned(), self.world.has_bmc_secret(index));
        *self.doomed.borrow_mut().entry(key).or_insert_with(|| self.simulate_harm(index, host))
    }

    fn simulate_harm(&self, index: usize, host: &Value) -> bool {
        let detached = host.annotation(DETACHED).filter(|value| !value.is_empty());
        let lifted = json!({"metadata": {"annotations": {PAUSED: null, DETACHED: detached}}, "spec": {"online": true}});
        let (before, can_log_in) = (&self.world.servers[index], self.world.has_bmc_secret(index));
        let (mut host, mut server) = (merged(host.clone(), lifted), before.clone());
        for _ in 0..8 {
            let next = metal3::reconcile(self.world.release, &host, can_log_in, &mut server);
            if std::mem::replace(&mut host, next) == host {
                break;
            }
        }
        before.system.is_some() && (server.wipes, server.stops) != (before.wipes, before.stops)
    }

    /// One request of one of the reconciles under way, judged against what the user has allowed.
    fn step_controller(&mut self, index: usize) {
        if self.reconciles.len() < 3 && self.random.u8(0..4) <= 3 - self.reconciles.len() as u8 {
            self.reconciles.extend(self.world.begin(index));
        }
        if self.reconciles.is_empty() {
            return;
        }
        let mut reconcile = self.reconciles.swap_remove(self.random.usize(..self.reconciles.len()));
        for _ in 0..self.random.u8(1..8) {
            if !self.judged_step(&mut reconcile) {
                return;
            }
        }
        self.reconciles.push(reconcile);
    }

    fn judged_step(&mut self, reconcile: &mut Reconcile) -> bool {
        let (index, seed) = (reconcile.index, self.seed);
        // A reconcile cannot know of a revert that comes after it has read the NodeConfig.
        let config = reconcile.observed.config.clone();
        let (was_doomed, before) = (self.is_doomed(index), self.world.get(HOST, index).cloned());
        let goes_on = self.world.step(reconcile);
        let is_doomed = self.is_doomed(index);
        let consent = &mut self.consent[index];
        if is_doomed && !was_doomed {
            let asked = config.at("spec.reprovision").as_i64();
            let is_raised = consent.spent.is_some() && asked > consent.spent;
            let is_deleted =
                config.is_being_deleted() && config.text("spec.deletionPolicy") == "Delete";
            if !std::mem::take(&mut consent.is_approved) {
                assert!(
                    is_raised || is_deleted,
                    "seed {seed}: no consent in {config} for {before:?}"
                );
                let is_stopped = |host: &Value| {
                    [PAUSED, DETACHED].iter().any(|key| host.annotation(key).is_some())
                };
                assert!(!before.as_ref().is_some_and(is_stopped), "seed {seed}: a latent wipe");
                consent.is_down = true;
            }
            consent.spent = consent.spent.map(|spent| spent.max(asked.unwrap_or_default()));
        }
        if let Some(host) = self.world.get(HOST, index).filter(|host| is_known(host)) {
            let recorded = host.annotation("nodegate.io/reprovision").and_then(|n| n.parse().ok());
            consent.spent = consent.spent.max(recorded);
        }
        goes_on
    }

    fn step_metal3(&mut self, index: usize) {
        let (was_doomed, before) = (self.is_doomed(index), self.world.servers[index].clone());
        self.world.step_metal3(index);
        let after = &self.world.servers[index];
        let is_spared = (after.wipes, after.stops) == (before.wipes, before.stops);
        assert!(was_doomed || is_spared, "seed {}: n{index} is harmed unforeseen", self.seed);
    }

    fn check_turns(&mut self) {
        for index in 0..SERVERS {
            let is_back = self.consent[index].is_down
                && self.world.get(HOST, index).is_none_or(|host| {
                    let state = host.text("status.provisioning.state");
                    state.ends_with("provisioned") && !self.is_doomed(index)
                });
            self.consent[index].is_down &= !is_back;
        }
        let down = self.consent.iter().filter(|consent| consent.is_down).count();
        assert!(down <= self.limit, "seed {}: {down} servers are down at once", self.seed);
    }

    fn commit(&mut self, index: usize, spec: Value) {
        self.git[index] = spec.clone();
        if self.world.get(NODE_CONFIG, index).is_some() {
            self.world.edit(index, spec);
        }
    }

    /// With Metal3's Secrets too, a host that lacks its status is wiped whatever nodegate does.
    fn restore(&mut self) {
        self.world.rebuild();
        self.reconciles.clear();
        self.consent = vec![Consent::default(); SERVERS];
        let (has_hosts, has_status) = (self.random.bool(), self.random.bool());
        for index in 0..SERVERS {
            if let Some(host) =
                self.backup[index].clone().filter(|host| has_hosts && is_known(host))
            {
                let lost = if has_status { json!({}) } else { json!({"status": null}) };
                self.world.insert(HOST, merged(host, lost));
            }
            self.world.create(index, self.git[index].clone());
        }
    }

    fn act_as_user(&mut self, index: usize) {
        let image = self.random.choice(["first", "second", "third", "broken"]).unwrap();
        let earlier = spec(image, self.random.i64(0..=self.highest));
        let mark = self.random.bool().then_some("");
        let is_settled = self.world.get(HOST, index).is_some_and(is_known);
        let is_detached = |host: &Value| host.text("status.operationalStatus") == "detached";
        match self.random.u8(0..24) {
            0..=3 => {
                self.highest += 1;
                let raised = spec(image, self.highest);
                (index..SERVERS).for_each(|index| self.commit(index, raised.clone()));
            }
            4 | 5 => self.commit(index, earlier),
            6 => self.commit(index, merged(earlier, json!({"image": null}))),
            7 => self
                .commit(index, merged(earlier, json!({"host": {"externallyProvisioned": true}}))),
            8 => self.commit(index, merged(earlier, json!({"deletionPolicy": "Delete"}))),
            9 => self.world.annotate_host(index, PAUSED, mark),
            10 => self.world.annotate_host(index, DETACHED, mark),
            11 => self.world.locked_out = Vec::from_iter(mark.map(|_| index)),
            12 => self.world.set_login(self.random.u8(0..4) > 0),
            13 => self.backup = (0..SERVERS).map(|i| self.world.get(HOST, i).cloned()).collect(),
            14 => self.restore(),
            15 => self.reconciles.clear(),
            16 if is_settled => self.world.delete(NODE_CONFIG, index),
            // Without its host, a new NodeConfig would ask for a new server.
            17 if is_settled
                && self.world.get(NODE_CONFIG, index).is_none()
                && !self.world.host(index).is_being_deleted() =>
            {
                self.world.create(index, self.git[index].clone());
                self.reconcile_whole(index);
            }
            18 if is_settled
                && is_detached(self.world.host(index))
                && self.world.host(index).annotation(DETACHED) == Some("") =>
            {
                self.world.delete(HOST, index);
                (0..2).for_each(|_| self.world.step_metal3(index));
            }
            19.. if self.world.get(NODE_CONFIG, index).is_some_and(is_waiting) => {
                let is_approved = self.random.u8(0..4) == 0;
                self.consent[index].is_approved |= is_approved;
                self.world
                    .decide(index, if is_approved { Decision::Approve } else { Decision::Adopt });
            }
            _ => {}
        }
    }

    fn reconcile_whole(&mut self, index: usize) {
        if let Some(mut reconcile) = self.world.begin(index) {
            while self.judged_step(&mut reconcile) {}
        }
    }

    fn play(mut self, seen: &mut Seen) {
        for _ in 0..400 {
            let index = self.random.usize(..SERVERS);
            match self.random.u8(0..10) {
                0 => self.act_as_user(index),
                1..=4 => self.step_metal3(index),
                _ => self.step_controller(index),
            }
            self.check_turns();
            if let Some(config) = self.world.get(NODE_CONFIG, index) {
                seen.queued += usize::from(super::super::synced_reason(config) == "Queued");
                seen.held += usize::from(config.flag("status.held"));
                seen.replaced += usize::from(!config.at("status.replacedHost").is_null());
            }
        }
        seen.wipes += self.world.servers.iter().map(|server| server.wipes).sum::<i64>();
    }
}

fn is_known(host: &Value) -> bool {
    host.annotation("nodegate.io/image-handed-to") == Some(host.uid())
}

fn is_waiting(config: &Value) -> bool {
    let reason = super::super::synced_reason(config);
    accepts_decision(config) && matches!(reason, "ProvisioningHeld" | "HostLost")
}

#[test]
fn no_history_harms_a_server_without_consent_or_exceeds_the_turns() {
    let mut seen = Seen::default();
    (0..rounds(40)).for_each(|seed| History::new(seed).play(&mut seen));
    let Seen { wipes, queued, held, replaced } = seen;
    assert!(wipes > 0 && queued > 0 && held > 0 && replaced > 0, "the histories prove too little");
}
