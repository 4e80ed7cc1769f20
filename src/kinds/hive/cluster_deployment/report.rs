//! A ClusterDeployment's status, in Hive's form. That form has no fields for what the state machine
//! must remember, so [`progress`] works it out from the times of the two conditions.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::CLUSTER_DEPLOYMENT;
use super::stored::{HiveCondition, StoredStatus};
use crate::apis::condition::Condition;
use crate::hibernation::Power;
use crate::hibernation::phase::{HIBERNATING_CONDITION, Phase, READY_CONDITION};
use crate::hibernation::transition::{PowerStatus, Progress};
use crate::policy::{Json, Write};

pub(crate) struct Report {
    pub state: String,
    /// Hibernating and Ready.
    pub conditions: [Condition; 2],
}

/// The phase, and the message of the condition that describes it.
pub(crate) fn stated(deployment: &Value) -> (Phase, &str) {
    let status = StoredStatus::read(deployment);
    (status.phase, PowerConditions::of(&status).moving.message)
}

/// The conditions Hibernating and Ready, by the part that each has in the present phase.
struct PowerConditions<'a> {
    /// It changes with each phase on the way to the wanted state.
    moving: HiveCondition<'a>,
    /// It was set when that way began, and has not changed since.
    still: HiveCondition<'a>,
}

impl<'a> PowerConditions<'a> {
    fn of(status: &StoredStatus<'a>) -> Self {
        let ready = status.condition(READY_CONDITION);
        let hibernating = status.condition(HIBERNATING_CONDITION);
        match status.phase.heading() {
            Some(Power::Running) => Self { moving: ready, still: hibernating },
            _ => Self { moving: hibernating, still: ready },
        }
    }
}

pub(crate) fn progress(deployment: &Value, now: Timestamp) -> Progress {
    let status = StoredStatus::read(deployment);
    let phase = status.phase;
    let PowerConditions { moving, still } = PowerConditions::of(&status);
    // If the machines have drifted from a settled state, work began when its condition turned false.
    let unsettled = moving.transitioned_at().filter(|_| !phase.is_settled());
    Progress {
        phase,
        phase_since: moving.probed_at().unwrap_or(now),
        wanted: phase.heading(),
        began: still.probed_at().max(unsettled).unwrap_or(now),
    }
}

impl Report {
    pub(crate) fn of(PowerStatus { phase, reason, message }: &PowerStatus) -> Self {
        Self { state: phase.name(), conditions: phase.conditions(*reason, message) }
    }

    pub(super) fn unsupported() -> Self {
        Self::kept_running("Unsupported", "machines cannot be stopped on this platform")
    }

    pub(super) fn awaiting_sync_sets() -> Self {
        const REASON: &str = "SyncSetsNotApplied";
        Self { state: REASON.to_owned(), ..Self::kept_running(REASON, "waiting for the SyncSets") }
    }

    fn kept_running(reason: &str, message: &str) -> Self {
        let Self { state, conditions: [_, ready] } =
            Self::of(&PowerStatus::settled(Power::Running));
        Self {
            state,
            conditions: [Condition::unmet(HIBERNATING_CONDITION, reason, message), ready],
        }
    }

    /// The write that stores this report, unless the status has it already. It keeps the
    /// conditions of Hive's other controllers, and their order.
    pub(crate) fn write(&self, deployment: &Value, now: Timestamp) -> Option<Write> {
        let now = format!("{now:.0}");
        let stored = StoredStatus::read(deployment);
        let is_resuming =
            |phase: Phase| phase.heading() == Some(Power::Running) && !phase.is_settled();
        let begins_resume = is_resuming(Phase::parse(&self.state)) && !is_resuming(stored.phase);
        let mut conditions = stored.conditions.to_vec();
        for new in &self.conditions {
            // A ClusterPool times a resume from Hibernating's last transition, and deletes a
            // cluster that takes too long. So each resume must set that time anew.
            let restarts_clock = begins_resume && new.name == HIBERNATING_CONDITION;
            let old = stored.condition(&new.name);
            let same_status = old.status == new.status;
            let is_same = same_status && old.reason == new.reason && old.message == new.message;
            if is_same && !restarts_clock {
                continue;
            }
            let probed = old.last_probe_time.filter(|_| is_same);
            let since = old.last_transition_time.filter(|_| same_status && !restarts_clock);
            let written = json!({
                "type": new.name,
                "status": new.status,
                "reason": new.reason,
                "message": new.message,
                "lastProbeTime": probed.unwrap_or(&now),
                "lastTransitionTime": since.unwrap_or(&now),
            });
            match conditions.iter_mut().find(|it| HiveCondition::read(it).name == new.name) {
                Some(condition) => *condition = written,
                None => conditions.push(written),
            }
        }
        let mut status = deployment.at("status").clone();
        json_patch::merge(
            &mut status,
            &json!({"powerState": self.state, "conditions": conditions}),
        );
        Write::status(CLUSTER_DEPLOYMENT, deployment, &status)
    }
}
