//! What a Hardware, its Rufio Machine and that Machine's Jobs say, and what to do next.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::apis::identity::MachineIdentity;
use crate::apis::rufio::JOB;
use crate::hibernation::machine::{Machine, State, quoted};
use crate::policy::{Json, short_digest};
use crate::providers::HELD_BY;

/// Counts a Machine's Jobs, and tells ours from others.
const SEQUENCE: &str = "nodegate.io/sequence";
/// Rufio reads a Machine's power every 30 minutes, and does not record when.
const STATUS_LAG: SignedDuration = SignedDuration::from_mins(35);
/// From the start of a Job that failed to the next of its kind.
const RETRY_PAUSE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Wait,
    /// Create a Job with this `powerAction`.
    Run(&'static str),
    /// Remove the mark.
    Release,
}

pub(super) struct Server<'a> {
    pub hardware: &'a Value,
    /// Null if there is none.
    bmc: &'a Value,
    jobs: &'a [Value],
    now: Timestamp,
}

impl<'a> Server<'a> {
    pub(super) fn new(handle: &'a Value, now: Timestamp) -> Self {
        let (hardware, bmc) = (handle.at("hardware"), handle.at("bmc"));
        Self { hardware, bmc, jobs: handle.list("jobs"), now }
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

    pub(super) fn towards_off(&self) -> Step {
        match self.failed_job().and_then(power_action) {
            Some("soft") => Step::Run("off"),
            Some("off") => self.after_pause("off"),
            _ => Step::Run("soft"),
        }
    }

    pub(super) fn towards_on(&self) -> Step {
        match self.failed_job().and_then(power_action) {
            Some("on") => self.after_pause("on"),
            _ if self.is_on() == Some(true) => Step::Release,
            _ => Step::Run("on"),
        }
    }

    pub(super) fn our_jobs(&self) -> impl Iterator<Item = &'a Value> {
        self.jobs.iter().filter(|job| sequence(job).is_some())
    }

    /// Our Jobs that turn the host off.
    pub(super) fn our_shutdowns(&self) -> impl Iterator<Item = &'a Value> {
        self.our_jobs().filter(|job| is_shutdown(job))
    }

    /// Whether we turned it off, and a write that replaced the Hardware has since removed the mark.
    pub(super) fn has_lost_mark(&self) -> bool {
        let is_ours =
            |job: &Value| sequence(job).is_some() && is_shutdown(job) && is_completed(job);
        !self.is_marked() && self.is_on() == Some(false) && self.last_job().is_some_and(is_ours)
    }

    /// It has no owner, so that deleting the request leaves it to finish.
    pub(super) fn next_job(&self, action: &str) -> Value {
        let number = self.our_jobs().filter_map(sequence).max().unwrap_or(0).wrapping_add(1);
        let (bmc, namespace) = (self.bmc.name(), self.bmc.namespace());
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
        let is_news = |job: &&Value| is_completed(job) && self.age(job) < STATUS_LAG;
        let by_job = self.last_job().filter(is_news).and_then(power_action);
        match by_job.unwrap_or(self.bmc.text("status.powerState")) {
            "on" | "cycle" | "reset" => Some(true),
            "off" | "soft" => Some(false),
            _ => None,
        }
    }

    fn trouble(&self) -> Option<String> {
        if let Some(job) = self.running_job() {
            return Some(self.with_bmc_error(format!("waiting for Rufio Job {}", job.name())));
        }
        if let Some(job) = self.failed_job() {
            let why = quoted(condition(job, "Failed", "True")?.text("message"));
            return Some(format!("power action {} failed: {why}", power_action(job)?));
        }
        self.bmc_error()
    }

    fn bmc_error(&self) -> Option<String> {
        let why = quoted(condition(self.bmc, "Contactable", "False")?.text("message"));
        Some(format!("Rufio cannot reach the BMC: {why}"))
    }

    fn with_bmc_error(&self, symptom: String) -> String {
        match self.bmc_error() {
            Some(error) => format!("{symptom}; {error}"),
            None => symptom,
        }
    }

    /// Anyone's: Rufio would run a second one beside it.
    fn running_job(&self) -> Option<&'a Value> {
        self.jobs.iter().find(|job| !is_completed(job) && !is_failed(job))
    }

    /// The latest that is ours or has set the power.
    fn last_job(&self) -> Option<&'a Value> {
        let counts = |job: &&Value| {
            sequence(job).is_some() || (is_completed(job) && power_action(job).is_some())
        };
        let order = |job: &&Value| (time(job, CREATED), last_heard_of(job), sequence(job));
        self.jobs.iter().filter(counts).max_by_key(order)
    }

    fn failed_job(&self) -> Option<&'a Value> {
        self.last_job().filter(|job| self.is_marked() && is_failed(job))
    }

    fn after_pause(&self, action: &'static str) -> Step {
        let is_due = self.failed_job().is_none_or(|job| self.age(job) >= RETRY_PAUSE);
        if is_due { Step::Run(action) } else { Step::Wait }
    }

    fn age(&self, job: &Value) -> SignedDuration {
        last_heard_of(job).map_or(SignedDuration::MAX, |then| self.now.duration_since(then))
    }
}

const CREATED: &str = "metadata.creationTimestamp";

fn time(job: &Value, field: &str) -> Option<Timestamp> {
    job.text(field).parse().ok()
}

fn last_heard_of(job: &Value) -> Option<Timestamp> {
    ["status.completionTime", "status.startTime", CREATED].iter().find_map(|at| time(job, at))
}

fn sequence(job: &Value) -> Option<u32> {
    job.annotation(SEQUENCE)?.parse().ok()
}

/// The last of its tasks that changes the power.
fn power_action(job: &Value) -> Option<&str> {
    let mut actions = job.list("spec.tasks").iter().map(|task| task.text("powerAction"));
    actions.rfind(|action| !matches!(*action, "" | "status"))
}

fn is_shutdown(job: &Value) -> bool {
    matches!(power_action(job), Some("soft" | "off"))
}

fn condition<'a>(object: &'a Value, of_type: &str, status: &str) -> Option<&'a Value> {
    let conditions = object.list("status.conditions");
    conditions.iter().find(|c| c.text("type") == of_type && c.text("status") == status)
}

fn is_completed(job: &Value) -> bool {
    condition(job, "Completed", "True").is_some()
}

fn is_failed(job: &Value) -> bool {
    condition(job, "Failed", "True").is_some()
}
