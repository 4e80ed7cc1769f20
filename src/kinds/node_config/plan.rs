//! What to do next for a NodeConfig, as a pure function of what the cluster holds.
//!
//! Each call yields at most one write, and nothing is remembered between calls, so the controller
//! can be killed after any write and carry on from there.

mod deletion;
mod host_spec;
mod installation;
mod ownership;
mod preflight;
mod preview;
mod report;
mod secrets;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::host::Host;
use super::status::Status;
use super::{NODE_CONFIG, NodeConfigSpec, bmc_secret_name};
use crate::kinds::common::event::Event;
use crate::policy::{Json, Resource, View, Write};
use ownership::Standing;
pub(crate) use preflight::{Login, Outcome, Outcomes, Preflight, Targets};
pub(super) use preview::preview;

/// What the cluster holds for one NodeConfig.
#[derive(Clone, Default)]
pub(crate) struct Observed {
    pub config: Value,
    pub host: Option<Value>,
    /// Those of [`secret_names`] that exist.
    pub secrets: BTreeMap<String, Value>,
}

impl Observed {
    pub(crate) fn is_synced(&self) -> bool {
        let conditions = self.config.list("status.conditions");
        conditions.iter().any(|c| c.text("type") == report::SYNCED && c.text("status") == "True")
    }

    /// Takes in the API server's answer to a write.
    pub(crate) fn update(&mut self, resource: Resource, answer: Option<Value>) {
        match resource {
            NODE_CONFIG => self.config = answer.unwrap_or_default(),
            Resource::SECRET => self.secrets.extend(answer.map(|s| (s.name().to_owned(), s))),
            _ => self.host = answer,
        }
    }
}

/// The Secrets that a plan depends on.
pub(crate) fn secret_names(config: &Value) -> BTreeSet<String> {
    let spec = NodeConfigSpec::deserialize(config.at("spec")).unwrap_or_default();
    let referenced = spec.references().into_iter().map(|secret| secret.name.to_owned());
    referenced.chain([config.name().to_owned(), bmc_secret_name(config.name())]).collect()
}

/// What does not change from one write to the next.
pub(crate) struct Premises {
    /// The NodeConfig without unknown fields, and with its defaults, which it lacks if it was
    /// stored while the webhook was off.
    pub defaulted: Value,
    /// Why the rules refuse it, if they do.
    pub refusal: Option<String>,
    /// Who else has a better claim to its server, if anyone.
    pub rival: Option<String>,
    /// Create no host and hand over no image.
    pub hold_provisioning: bool,
    pub preflight: Preflight,
    pub now: Timestamp,
}

pub(crate) struct Step {
    pub write: Write,
    /// To publish once the write has succeeded.
    pub events: Vec<Event>,
    /// Whether this write takes possession of a server.
    pub claims_server: bool,
}

/// Why the host is not as the spec says.
#[derive(Clone)]
pub(crate) struct Obstacle {
    pub reason: &'static str,
    pub message: String,
}

/// Ends the walk through [`Planner::converge`] at the first thing that is not as it should be.
enum Stop {
    Do(Box<Step>),
    Wait(Obstacle),
    Probe(Box<Targets>),
}

type Progress<T = ()> = Result<T, Stop>;

impl Stop {
    fn write(write: Write) -> Self {
        Self::Do(Box::new(Step { write, events: Vec::new(), claims_server: false }))
    }

    fn announce(write: Write, reason: &str, note: &str) -> Self {
        let event = Event { reason: reason.to_owned(), note: note.to_owned(), is_warning: false };
        Self::Do(Box::new(Step { write, events: vec![event], claims_server: false }))
    }

    fn claiming(mut self) -> Self {
        if let Self::Do(step) = &mut self {
            step.claims_server = true;
        }
        self
    }

    fn wait(reason: &'static str, message: impl Into<String>) -> Self {
        Self::Wait(Obstacle { reason, message: message.into() })
    }
}

/// The next write, or `None` if there is nothing to do but wait.
pub(crate) fn next(observed: &Observed, premises: &Premises) -> Option<Step> {
    let planner = Planner::new(observed, premises);
    match planner.converge() {
        Err(Stop::Do(step)) => Some(*step),
        Err(Stop::Wait(obstacle)) => planner.report(Some(&obstacle)),
        Err(Stop::Probe(_)) => None,
        Ok(()) => planner.report(None),
    }
}

/// What has to be tried, and put into the premises, before [`next`] can go on.
pub(crate) fn probes(observed: &Observed, premises: &Premises) -> Option<Targets> {
    if !matches!(premises.preflight, Preflight::Due) {
        return None;
    }
    match Planner::new(observed, premises).converge() {
        Err(Stop::Probe(targets)) => Some(*targets),
        _ => None,
    }
}

/// The write that puts an obstacle met outside the plan into the status.
pub(crate) fn report(
    observed: &Observed,
    premises: &Premises,
    obstacle: &Obstacle,
) -> Option<Step> {
    Planner::new(observed, premises).report(Some(obstacle))
}

/// A host as it arrived, and as it reads.
struct LiveHost<'a> {
    raw: &'a Value,
    view: Host,
}

struct Planner<'a> {
    config: &'a Value,
    spec: NodeConfigSpec,
    status: Status,
    host: Option<LiveHost<'a>>,
    secrets: &'a BTreeMap<String, Value>,
    premises: &'a Premises,
}

impl<'a> Planner<'a> {
    fn new(observed: &'a Observed, premises: &'a Premises) -> Self {
        let mut status = Status::deserialize(observed.config.at("status")).unwrap_or_default();
        status.inherited |= status.ready && status.observed_generation.is_none();
        Self {
            config: &observed.config,
            // A spec that does not decode has a refusal, so the empty one is never acted on.
            spec: NodeConfigSpec::deserialize(premises.defaulted.at("spec")).unwrap_or_default(),
            status,
            host: observed.host.as_ref().map(|raw| LiveHost { raw, view: Host::read(raw) }),
            secrets: &observed.secrets,
            premises,
        }
    }

    fn converge(&self) -> Progress {
        // First what protects a running server, however wrong the spec may be.
        let standing = self.standing();
        if let Standing::Ours(host) = standing {
            self.secure(host)?;
        }
        self.honour_deletion_policy(&standing)?;
        if let Some(refusal) = &self.premises.refusal {
            return Err(Stop::wait("InvalidSpec", refusal));
        }
        self.check_secret_conflicts()?;
        let host = match standing {
            Standing::Ours(host) => host,
            Standing::Missing => return self.create_host(),
            Standing::Adoptable(host) => return self.adopt(host),
            Standing::Barred(obstacle) => return Err(Stop::Wait(obstacle)),
        };
        self.call_off_installation(host)?;
        self.check_same_bmc(host).map_err(Stop::Wait)?;
        self.write_bmc_secret()?;
        let same_server = self.update_host(host)?;
        self.write_user_data()?;
        same_server.map_err(Stop::Wait)?;
        self.install(host)
    }

    fn check_rival(&self) -> Result<(), Obstacle> {
        let Some(rival) = &self.premises.rival else { return Ok(()) };
        let message = format!("the BMC or boot MAC address belongs to {rival}");
        Err(Obstacle { reason: "BmcConflict", message })
    }

    fn check_hold(&self, consequence: &str) -> Progress {
        if !self.premises.hold_provisioning {
            return Ok(());
        }
        let message = format!("nodegate runs with --hold-provisioning; without it, {consequence}");
        Err(Stop::wait("ProvisioningHeld", message))
    }
}
