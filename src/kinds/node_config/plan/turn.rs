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
/// More would not help the reader.
const MOST_NAMED: usize = 5;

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

    /// Metal3 would act on an edit only later, when the user may have reverted it.
    pub(super) fn check_active(&self, host: &LiveHost<'_>) -> Progress {
        self.check_not_paused(host)?;
        let is_detached = host.view.detached || host.raw.annotation(DETACHED).is_some();
        if is_detached { passed_over("is detached") } else { Ok(()) }
    }

    /// A server that cannot be installed would be left empty, and would keep its turn.
    pub(super) fn check_can_install(&self, host: &LiveHost<'_>) -> Progress {
        self.check_active(host)?;
        let annotations = host.raw.at("metadata.annotations").as_object().into_iter().flatten();
        let is_asleep =
            annotations.into_iter().any(|(key, _)| key.starts_with("reboot.metal3.io/"));
        match () {
            () if is_asleep => passed_over("is asleep"),
            () if !host.raw.flag("spec.online") => passed_over("is offline"),
            () if host.view.error.ends_with("registration error") => {
                passed_over("has a registration error")
            }
            () => Ok(()),
        }
    }

    /// Stops early, before any probe or request, while the last count shows no free turn.
    pub(super) fn check_queue(&self, host: Option<&LiveHost<'_>>) -> Progress {
        let Some(turns) = self.turns else { return Err(Stop::Need(Need::CachedTurns)) };
        if !turns.are_all_held() {
            return Ok(());
        }
        // Two holders that wait for each other would wait for ever.
        match host.filter(|host| host.view.turn.is_some()) {
            None => Err(queued(turns)),
            Some(host) if turns.is_current => Err(set_turn(host, None)),
            Some(_) => Err(Stop::Need(Need::CurrentTurns)),
        }
    }

    /// Returns once the very next write may wipe the server.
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

    /// For when the plan has come to rest without using the claim.
    pub(super) fn drop_claim(&self) -> Progress {
        let is_unused =
            |host: &&LiveHost<'_>| host.view.turn == Some(Turn::Claimed) && !host.view.is_leaving;
        self.host.as_ref().filter(is_unused).map_or(Ok(()), |host| Err(set_turn(host, None)))
    }
}
