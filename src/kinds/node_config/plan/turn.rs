//! Taking a turn before a running server is wiped.
//!
//! A host first gets the label, then the holders are listed, and only then is it wiped, by a write
//! that fails if the host has changed. Of two claimants at least one therefore sees the other, even
//! if one of them is a former leader.

use serde_json::{Value, json};

use super::{LiveHost, Need, Planner, Progress, Stop};
use crate::apis::metal3::{DETACHED, HOST, PAUSED, TURN, Turn};
use crate::kinds::node_config::rollout::Turns;
use crate::policy::{Json, Write};
use crate::syntax::text::first_few;

pub(crate) const QUEUED: &str = "Queued";
/// How many holders a message names. More would not help the reader.
const MOST_NAMED: usize = 5;
/// The values of a host's `status.errorType` with which Metal3 cannot reach the BMC.
const REGISTRATION_ERRORS: [&str; 2] = ["registration error", "provisioned registration error"];

/// The merge patch that sets or removes the label.
pub(super) fn labelled(turn: Option<Turn>) -> Value {
    json!({"metadata": {"labels": {TURN: turn.map(Turn::label)}}})
}

fn set_turn(host: &LiveHost<'_>, turn: Option<Turn>) -> Stop {
    Stop::write(Write::merge(HOST, host.raw, labelled(turn)))
}

fn passed_over(why: &str) -> Progress {
    Err(Stop::wait(QUEUED, format!("passed over while the host {why}")))
}

fn queued(turns: &Turns) -> Stop {
    let holders = first_few(&turns.holders, MOST_NAMED);
    Stop::wait(QUEUED, format!("waiting for {holders} to be ready or gone"))
}

impl Planner<'_> {
    pub(super) fn check_not_paused(&self, host: &LiveHost<'_>) -> Progress {
        if host.raw.annotation(PAUSED).is_some() { passed_over("is paused") } else { Ok(()) }
    }

    /// Waits while the host is paused or detached. Metal3 would act on a write only later, when the
    /// user may have reverted the change that caused it.
    pub(super) fn check_active(&self, host: &LiveHost<'_>) -> Progress {
        self.check_not_paused(host)?;
        let is_detached = host.view.detached || host.raw.annotation(DETACHED).is_some();
        if is_detached { passed_over("is detached") } else { Ok(()) }
    }

    /// Waits while Metal3 could erase the server but not install it. The server would be left
    /// empty, and would keep its turn.
    pub(super) fn check_can_install(&self, host: &LiveHost<'_>) -> Progress {
        self.check_active(host)?;
        if host.is_asleep {
            passed_over("is asleep")
        } else if !host.is_online {
            passed_over("is offline")
        } else if REGISTRATION_ERRORS.contains(&host.view.error.as_str()) {
            passed_over("has a registration error")
        } else {
            Ok(())
        }
    }

    /// Stops early, before any probe or request, while the last count shows no free turn.
    pub(super) fn check_queue(&self, host: Option<&LiveHost<'_>>) -> Progress {
        let Some(turns) = self.turns else { return Err(Stop::Need(Need::CachedTurns)) };
        if !turns.are_all_held() {
            return Ok(());
        }
        // A host that has the label but finds no free turn gives the label back. Otherwise two
        // claimants could wait for each other for ever.
        match host.filter(|host| host.view.turn.is_some()) {
            None => Err(queued(turns)),
            Some(host) if turns.is_current => Err(set_turn(host, None)),
            Some(_) => Err(Stop::Need(Need::CurrentTurns)),
        }
    }

    /// Succeeds only if it is this server's turn, so that the very next write may wipe it.
    pub(super) fn take_turn(&self, host: Option<&LiveHost<'_>>) -> Progress {
        self.check_queue(host)?;
        if !self.turns.is_some_and(|turns| turns.is_current) {
            return Err(Stop::Need(Need::CurrentTurns));
        }
        match host.filter(|host| !host.view.holds_turn()) {
            Some(host) => Err(set_turn(host, Some(Turn::Claimed))),
            None => Ok(()),
        }
    }

    pub(super) fn end_turn(&self, host: &LiveHost<'_>) -> Progress {
        let is_over = host.view.turn.is_some() && !host.view.holds_turn();
        if is_over { Err(set_turn(host, None)) } else { Ok(()) }
    }

    /// Gives back a turn that was claimed but not used. It is called when the plan has come to
    /// rest.
    pub(super) fn drop_claim(&self) -> Progress {
        let is_unused =
            |host: &&LiveHost<'_>| host.view.turn == Some(Turn::Claimed) && !host.view.is_leaving;
        self.host.as_ref().filter(is_unused).map_or(Ok(()), |host| Err(set_turn(host, None)))
    }
}
