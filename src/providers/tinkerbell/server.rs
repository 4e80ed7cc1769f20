//! What a Hardware, its Rufio Machine and that Machine's Jobs say, and what to do next.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::job::{RufioJob, SEQUENCE, condition_message};
use crate::apis::identity::MachineIdentity;
use crate::apis::rufio::JOB;
use crate::hibernation::machine::{Machine, State, quoted};
use crate::policy::{Json, short_digest};
use crate::providers::HELD_BY;

/// How long a completed Job is believed over the Machine's status. Rufio reads the power every 30
/// minutes, and does not record when it did.
const STATUS_LAG: SignedDuration = SignedDuration::from_mins(35);
/// How long to wait before a Job that has failed is repeated.
const RETRY_PAUSE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PowerStep {
    Wait,
    /// Create a Job with this `powerAction`.
    Run(&'static str),
    /// Remove the mark.
    Release,
}

pub(super) struct RufioServer<'a> {
    pub hardware: &'a Value,
    /// Its Rufio Machine, or null if there is none.
    bmc: &'a Value,
    jobs: Vec<RufioJob<'a>>,
    now: Timestamp,
}

impl<'a> RufioServer<'a> {
    pub(super) fn new(handle: &'a Value, now: Timestamp) -> Self {
        let jobs = handle.list("jobs").iter().map(RufioJob::read).collect();
        Self { hardware: handle.at("hardware"), bmc: handle.at("bmc"), jobs, now }
    }

    pub(super) fn describe(&self) -> Machine {
        let state = match (self.is_on(), self.is_marked()) {
            _ if self.bmc.is_null() => State::Unknown,
            _ if self.running_job().is_some() => State::InTransit,
            (Some(false), true) => State::Stopped,
            (_, true) => State::Halfway,
            _ if self.has_lost_mark() => State::Stopped,
            (Some(false), false) => State::KeptOff,
            (Some(true), false) => State::Running,
            (None, false) => State::Unknown,
        };
        let unstoppable = match self.hardware.text("spec.bmcRef.name") {
            "" => Some("it has no spec.bmcRef".to_owned()),
            name if self.bmc.is_null() => Some(format!("Rufio Machine {name} does not exist")),
            name => (state == State::Unknown).then(|| {
                self.with_bmc_error(format!("Rufio Machine {name} does not know whether it is on"))
            }),
        };
        let power = self.is_on().map_or("unknown", |is_on| if is_on { "on" } else { "off" });
        Machine {
            name: self.hardware.name().to_owned(),
            state,
            provider_state: power.to_owned(),
            trouble: self.trouble().or_else(|| unstoppable.clone()),
            unstoppable,
            identity: MachineIdentity::of_hardware(self.hardware),
            ..Machine::default()
        }
    }

    pub(super) fn towards_off(&self) -> PowerStep {
        match self.failed_job().and_then(|job| job.power_action) {
            Some("soft") => PowerStep::Run("off"),
            Some("off") => self.after_pause("off"),
            _ => PowerStep::Run("soft"),
        }
    }

    pub(super) fn towards_on(&self) -> PowerStep {
        match self.failed_job().and_then(|job| job.power_action) {
            Some("on") => self.after_pause("on"),
            _ if self.is_on() == Some(true) => PowerStep::Release,
            _ => PowerStep::Run("on"),
        }
    }

    pub(super) fn our_jobs(&self) -> impl Iterator<Item = &'a Value> {
        self.jobs.iter().filter(|job| job.is_ours()).map(|job| job.object)
    }

    /// Our Jobs that turn the host off.
    pub(super) fn our_shutdowns(&self) -> impl Iterator<Item = &'a Value> {
        self.jobs.iter().filter(|job| job.is_ours() && job.is_shutdown()).map(|job| job.object)
    }

    /// Whether we turned it off, and a write that replaced the Hardware has since removed the mark.
    pub(super) fn has_lost_mark(&self) -> bool {
        let is_ours = |job: &RufioJob<'_>| job.is_ours() && job.is_shutdown() && job.is_completed;
        !self.is_marked() && self.is_on() == Some(false) && self.last_job().is_some_and(is_ours)
    }

    /// It has no owner, so that deleting the request leaves it to finish.
    pub(super) fn next_job(&self, action: &str) -> Value {
        let number =
            self.jobs.iter().filter_map(|job| job.sequence).max().unwrap_or(0).wrapping_add(1);
        let bmc = self.bmc.name();
        let namespace = self.bmc.namespace();
        // Rufio makes the name a label value, which has room for 63 characters.
        let stem: String = bmc.replace('.', "-").chars().take(26).collect();
        json!({
            "apiVersion": JOB.api_version(),
            "kind": JOB.kind,
            "metadata": {
                "name": format!("nodegate-{stem}-{}-{number}", short_digest(bmc.as_bytes())),
                "namespace": namespace,
                "labels": {"app.kubernetes.io/managed-by": "nodegate"},
                "annotations": {SEQUENCE: number.to_string()},
            },
            "spec": {
                "machineRef": {"name": bmc, "namespace": namespace},
                "tasks": [{"powerAction": action}],
            },
        })
    }

    fn is_marked(&self) -> bool {
        self.hardware.annotation(HELD_BY).is_some()
    }

    fn is_on(&self) -> Option<bool> {
        // A shutdown that timed out may yet happen, and the Machine would not show it.
        if self.failed_job().is_some() {
            return None;
        }
        let is_recent = |job: &&RufioJob<'_>| job.is_completed && self.age(job) < STATUS_LAG;
        let by_job = self.last_job().filter(is_recent).and_then(|job| job.power_action);
        match by_job.unwrap_or(self.bmc.text("status.powerState")) {
            "on" | "cycle" | "reset" => Some(true),
            "off" | "soft" => Some(false),
            _ => None,
        }
    }

    fn trouble(&self) -> Option<String> {
        if let Some(job) = self.running_job() {
            return Some(
                self.with_bmc_error(format!("waiting for Rufio Job {}", job.object.name())),
            );
        }
        if let Some(job) = self.failed_job() {
            let why = quoted(job.failure?);
            return Some(format!("power action {} failed: {why}", job.power_action?));
        }
        self.bmc_error()
    }

    fn bmc_error(&self) -> Option<String> {
        let why = quoted(condition_message(self.bmc, "Contactable", "False")?);
        Some(format!("Rufio cannot reach the BMC: {why}"))
    }

    fn with_bmc_error(&self, symptom: String) -> String {
        match self.bmc_error() {
            Some(error) => format!("{symptom}; {error}"),
            None => symptom,
        }
    }

    /// Other people's Jobs count too, because Rufio would run ours at the same time.
    fn running_job(&self) -> Option<&RufioJob<'a>> {
        self.jobs.iter().find(|job| job.is_running())
    }

    /// The latest that is ours or has set the power.
    fn last_job(&self) -> Option<&RufioJob<'a>> {
        let has_set_power = |job: &RufioJob<'_>| job.is_completed && job.power_action.is_some();
        let jobs = self.jobs.iter().filter(|job| job.is_ours() || has_set_power(job));
        jobs.max_by_key(|job| (job.created, job.last_heard_of, job.sequence))
    }

    fn failed_job(&self) -> Option<&RufioJob<'a>> {
        self.last_job().filter(|job| self.is_marked() && job.failure.is_some())
    }

    fn after_pause(&self, action: &'static str) -> PowerStep {
        let is_due = self.failed_job().is_none_or(|job| self.age(job) >= RETRY_PAUSE);
        if is_due { PowerStep::Run(action) } else { PowerStep::Wait }
    }

    fn age(&self, job: &RufioJob<'_>) -> SignedDuration {
        job.last_heard_of.map_or(SignedDuration::MAX, |then| self.now.duration_since(then))
    }
}
