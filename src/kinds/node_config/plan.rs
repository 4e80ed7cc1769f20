//! What to do next for a NodeConfig, as a pure function of what the cluster holds.
//!
//! Each call yields at most one write, and nothing is remembered between calls, so the controller
//! can be killed after any write and carry on from there.

mod deletion;
mod external;
mod former_secrets;
mod hold;
mod host_spec;
mod installation;
mod live_host;
mod observed;
mod ownership;
mod preflight;
mod preview;
mod report;
mod secrets;
#[cfg(test)]
mod tests;
mod turn;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::NodeConfigSpec;
use super::rollout::Turns;
use super::status::Status;
use super::stored::StoredSpec;
use crate::apis::event::Event;
use crate::policy::{Json, Write};
pub(crate) use hold::PROVISIONING_HELD;
use live_host::LiveHost;
pub(crate) use observed::Observed;
pub(super) use ownership::objection_despite_adoption;
use ownership::{HOST_UNAVAILABLE, Ownership};
pub(crate) use preflight::{
    Login, Preflight, ProbeResult, ProbeResults, RETRY, Targets, is_login_refused,
};
pub(super) use preview::preview;
pub(super) use report::synced_reason;
pub(crate) use report::{EXPECTED, SYNCED, synced};
pub(crate) use turn::QUEUED;

/// What does not change from one write to the next.
pub(crate) struct Inputs {
    /// The NodeConfig without unknown fields, and with its defaults, which it lacks if it was
    /// stored while the webhook was off.
    pub defaulted: Value,
    /// Why the rules refuse it, if they do.
    pub refusal: Option<String>,
    /// Who else has a better claim to its server, if anyone.
    pub rival: Option<String>,
    /// Whether new servers may be installed without approval.
    pub is_confirmed: bool,
    /// Whether `--hold-provisioning` is set, so that no host is created and no image is handed
    /// over.
    pub hold_provisioning: bool,
    pub preflight: Preflight,
    pub now: Timestamp,
}

pub(crate) struct Step {
    pub write: Write,
    /// The events to publish once the write has succeeded.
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

impl Obstacle {
    pub(crate) fn write_refused(kind: &str, cause: &str) -> Self {
        Self { reason: "WriteRefused", message: format!("cannot write the {kind}: {cause}") }
    }
}

/// What the controller has to find out before the plan can go on.
pub(crate) enum Need {
    /// The results of probing these targets, to be put in [`Inputs::preflight`].
    Probes(Box<Targets>),
    /// Whether this write would be accepted, to be told to [`Observed::note_dry_run`].
    DryRun(Box<Write>),
    /// Who holds a turn according to the cache, to be put in [`Observed::turns`].
    CachedTurns,
    /// The same, but listed from the API server.
    CurrentTurns,
}

pub(crate) enum Next {
    Do(Box<Step>),
    Find(Need),
    /// There is nothing to do but wait.
    Rest,
}

/// Ends the walk through [`Planner::converge`] at the first thing that is not as it should be.
enum Stop {
    Do(Box<Step>),
    Wait(Obstacle),
    Need(Need),
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self::Wait(obstacle)
    }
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

pub(crate) fn next(observed: &Observed, inputs: &Inputs) -> Next {
    let planner = Planner::new(observed, inputs);
    let outcome = match planner.converge() {
        at_rest @ (Ok(()) | Err(Stop::Wait(_))) => planner.drop_claim().and(at_rest),
        busy => busy,
    };
    let obstacle = match outcome {
        Err(Stop::Do(step)) => return Next::Do(step),
        Err(Stop::Need(need)) => return Next::Find(need),
        Err(Stop::Wait(obstacle)) => Some(obstacle),
        Ok(()) => None,
    };
    planner.report(obstacle.as_ref()).map_or(Next::Rest, |step| Next::Do(Box::new(step)))
}

/// The write that puts an obstacle met outside the plan into the status.
pub(crate) fn report(observed: &Observed, inputs: &Inputs, obstacle: &Obstacle) -> Option<Step> {
    Planner::new(observed, inputs).report(Some(obstacle))
}

struct Planner<'a> {
    /// The NodeConfig as it was read. Writes are made against it.
    config: &'a Value,
    /// The fields of its spec that count even while the rules refuse the rest.
    stored: StoredSpec<'a>,
    /// Its spec with the defaults.
    spec: NodeConfigSpec,
    status: Status,
    host: Option<LiveHost<'a>>,
    secrets: &'a BTreeMap<String, Value>,
    has_too_much_data: bool,
    turns: Option<&'a Turns>,
    dry_runs: &'a BTreeMap<String, Option<String>>,
    inputs: &'a Inputs,
}

impl<'a> Planner<'a> {
    fn new(observed: &'a Observed, inputs: &'a Inputs) -> Self {
        let mut status = Status::deserialize(observed.config.at("status")).unwrap_or_default();
        // tmax's operator sets `ready` without an `observedGeneration`, which nodegate never does.
        status.inherited |= status.ready && status.observed_generation.is_none();
        Self {
            config: &observed.config,
            stored: StoredSpec::read(&observed.config),
            // A spec that does not decode has a refusal, so the empty one is never acted on.
            spec: NodeConfigSpec::deserialize(inputs.defaulted.at("spec")).unwrap_or_default(),
            status,
            host: observed.host.as_ref().map(LiveHost::read),
            secrets: &observed.secrets,
            has_too_much_data: observed.has_too_much_data,
            turns: observed.turns.as_ref(),
            dry_runs: &observed.dry_runs,
            inputs,
        }
    }

    /// Goes through everything that must hold, in order, and stops at the first thing that does
    /// not.
    fn converge(&self) -> Progress {
        // The steps that protect a running server come first, because they must happen however
        // wrong the spec is.
        let ownership = self.ownership();
        let own_host = ownership.own_host();
        if let Some(host) = own_host {
            self.secure(host)?;
            self.end_turn(host)?;
        }
        self.honour_deletion_policy(&ownership)?;
        if let Some(refusal) = &self.inputs.refusal {
            return Err(Stop::wait("InvalidSpec", refusal));
        }
        self.check_secret_conflicts()?;
        own_host.map_or(Ok(()), |host| self.check_not_deleted(host))?;
        if let Ownership::Barred(obstacle) = &ownership
            && obstacle.reason == HOST_UNAVAILABLE
        {
            return Err(obstacle.clone().into());
        }
        self.check_held(own_host)?;
        let host = match ownership {
            Ownership::Ours(host) => host,
            Ownership::Missing => return self.create_host(),
            Ownership::Adoptable(host) => return self.adopt(host),
            Ownership::Barred(obstacle) => return Err(obstacle.into()),
        };
        self.use_decision(host)?;
        self.check_not_erased(host)?;
        self.stop_installation(host)?;
        self.check_same_bmc(host)?;
        self.write_bmc_secret()?;
        let refused_move = self.update_host(host)?;
        self.release_former_secrets(host)?;
        self.write_first_boot()?;
        // A host that stands for another server than the spec names must not be installed.
        if let Some(obstacle) = refused_move {
            return Err(obstacle.into());
        }
        self.install(host)?;
        self.check_external(host)
    }

    /// Why the API server, or Metal3's webhook behind it, would refuse `write`, if it would.
    fn dry_run(&self, write: Write) -> Progress<Option<&str>> {
        match self.dry_runs.get(&write.body.to_string()) {
            Some(refusal) => Ok(refusal.as_deref()),
            None => Err(Stop::Need(Need::DryRun(Box::new(write)))),
        }
    }

    fn check_accepted(&self, write: Write) -> Progress {
        let kind = write.resource.kind;
        self.dry_run(write)?
            .map_or(Ok(()), |cause| Err(Obstacle::write_refused(kind, cause).into()))
    }

    fn check_rival(&self) -> Result<(), Obstacle> {
        let Some(rival) = &self.inputs.rival else { return Ok(()) };
        let message = format!("the BMC or boot MAC address belongs to {rival}");
        Err(Obstacle { reason: "BmcConflict", message })
    }
}
